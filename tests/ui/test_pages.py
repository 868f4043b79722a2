import csv
import io
import json
import os
import threading
import time
from dataclasses import replace

import pytest
from streamlit.testing.v1 import AppTest

import rte
from rte.inference.engine import create_engine
from rte.resources import cache_directory
from rte.systems.lexical.system import LexicalSystem
from rte.systems.neural.system import NeuralSystem
from rte.ui import jobs
from rte.verification import batches

pytestmark = pytest.mark.slow

PAIRS_CSV = "t,h,label,OK\nIt rained hard.,It rained.,,yes\nIt rained.,Cats purr.,,no\n"


def test_inspect_page_opens_with_default_example(open_app):
    app = open_app()
    assert "whale" in app.text_areas[0]
    assert "✓ Entailment" in app.html
    assert app.accuracy == f"{rte.evaluate('rte3-dev').accuracy:.3f}"


def test_slider_updates_accuracy_without_rescoring(open_app, monkeypatch):
    app = open_app()
    expected = rte.evaluate("rte3-dev", votes=4).accuracy
    monkeypatch.setattr(LexicalSystem, "predict_with_evidence", None)
    monkeypatch.setattr(LexicalSystem, "score_pairs", None)
    assert app.set_value("slider", "Votes", 4).accuracy == f"{expected:.3f}"


def test_stale_widget_message_is_ignored(open_app):
    app = open_app(query_params={"set": "starter"})
    app.find_widget("slider", "Unigram").set_value(0.0)
    app.find_widget("text_area", "Text").set_value("")
    stale_states = app.app_test._tree.get_widget_states()
    app.find_widget("slider", "Unigram").set_value(0.75)
    app.find_widget("text_area", "Text").set_value("A whale swam.")
    app.select_option("System", "Commitments").select_option(
        "Example", app.find_widget("selectbox", "Example").options[1]
    )
    expected = app.query_params, app.text_areas, app.slider_values
    for widget in stale_states.widgets:
        if widget.id.rpartition("-")[2].startswith("system"):
            widget.string_value = "Commitments"  # this widget is not replaced, so the browser sends its new value
    app.app_test._run(stale_states)
    assert (app.query_params, app.text_areas, app.slider_values) == expected


def test_default_system_depends_on_page_until_selected(open_app):
    app = open_app("verify")
    assert app.find_widget("selectbox", "System").value == "Neural model"
    assert app.switch_page("inspect").find_widget("selectbox", "System").value == "Lexical vote"
    assert app.set_value("slider", "Votes", 3).switch_page("verify").find_widget("slider", "Votes").value == 3


def test_empty_hypothesis_shows_error_and_preserves_text(open_app):
    app = open_app().set_value("text_area", "Hypothesis", "...")
    assert "hypothesis is empty" in app.messages
    assert "whale" in app.text_areas[0]
    assert float(app.accuracy) > 0.6


def paste_pair(app, text, hypothesis):
    return app.set_value("text_area", "Text", text).set_value("text_area", "Hypothesis", hypothesis)


def test_pasted_pair_survives_editing_an_error(open_app):
    pasted = ("My own text.", "My own claim.")
    app = paste_pair(open_app(), *pasted)
    pasted_params = app.query_params
    app.switch_page("errors").click_button("Inspect")
    error, error_params = app.text_areas, app.query_params
    edited, edited_params = app.set_value("text_area", "Hypothesis", "Edited.").text_areas, app.query_params
    assert app.go_back("inspect", error_params).text_areas == error
    assert app.go_back("inspect", pasted_params).text_areas == pasted
    assert app.go_back("inspect", edited_params).text_areas == edited
    option = next(option for option in app.find_widget("selectbox", "Your pairs").options if "My own claim" in option)
    assert app.select_option("Your pairs", option).text_areas == pasted


def test_edited_pair_keeps_task_and_new_pair_has_none(open_app, rte3_dev_pairs):
    pair = next(pair for pair in rte3_dev_pairs if pair.task == "QA")
    app = open_app(query_params={"set": "rte3-dev", "pair": f"rte3-dev.{pair.id}", "lexical.QA.votes": "6"})
    paste_pair(app, f"{pair.text} It rained.", f"Surely {pair.hypothesis}")
    assert "settings for task QA" in app.html
    assert "settings for task QA" in app.set_value("text_area", "Hypothesis", "Owls sing.").html
    assert "settings for other tasks" in app.set_value("text_area", "Text", "Owls sing at dusk.").html
    assert app.find_widget("selectbox", "Settings for").value == "Other tasks"


def test_stop_before_first_chunk_offers_resume(open_app, monkeypatch):
    scoring_allowed, score_pairs = threading.Event(), NeuralSystem.score_pairs
    monkeypatch.setattr(
        NeuralSystem, "score_pairs", lambda system, pairs: scoring_allowed.wait(60) and score_pairs(system, pairs)
    )
    app = open_app("data", {"system": "neural"}).upload_file("Upload", "mine.csv", PAIRS_CSV)
    assert app.click_button("Score 2").click_button("Stop").find_widget("button", "Resume at 0 of 2 pairs")
    scoring_allowed.set()


def test_slice_table_has_numeric_columns(open_app):
    table = open_app("errors").app_test.dataframe[0].value
    assert table["Pairs"].tolist() == [row.pairs for row in rte.slices("rte3-dev").slices]
    assert table["Accuracy"].dtype.kind == table["Difference"].dtype.kind == "f"


def test_tune_table_and_sidebar_round_alike(open_app):
    app = open_app("tune", {"system": "commitments"})
    default_accuracy = app.accuracy
    html = " ".join(app.click_button("Tune").html.split())
    assert f"<td>Default settings</td><td>{default_accuracy}</td>" in html
    assert f"(optimistic)</td><td>{app.accuracy}</td>" in html


def test_prediction_pickers_resolve_columns_and_labels(open_app, starter_pairs):
    rows = "".join(
        f"{pair.id},{pair.label},LABEL_{index % 2}\n" for index, pair in reversed(list(enumerate(starter_pairs)))
    )
    app = open_app("data", {"set": "starter"}).upload_file(
        "Upload your own system", "run.csv", f"ref,label,bert\n{rows}"
    )
    assert "which column holds the predictions" in app.messages
    assert "unknown label" in app.select_option("Prediction column", "bert").messages
    app.select_option("` LABEL_0 ` means", "no entailment").select_option("` LABEL_1 ` means", "entailment")
    expected = rte.evaluate(starter_pairs, predictions=[bool(index % 2) for index in range(len(starter_pairs))])
    assert app.accuracy == f"{expected.accuracy:.3f}"
    caption = "Read with labels from column 'bert', joined to the pairs by the ids in column 'ref'."
    assert caption in [element.value for element in app.app_test.caption]


def test_downloaded_predictions_uploaded_as_pairs_keep_gold_labels(open_app):
    app = open_app("data", {"set": "starter", "system": "commitments"})
    expected = app.accuracy
    assert app.upload_file("Upload", *app.download_file("CSV")).run().accuracy == expected
    assert "input_label" in app.html


def test_commitments_page_explains_unconfirmed_entailment(open_app):
    app = open_app("commitments", {"set": "starter", "pair": "rte3-dev.67"})
    assert "✓ Entailment" in app.html and "✓ the same" not in app.html
    assert "accepts this commitment despite a conflict" in app.html


def test_commitments_page_shows_commitment_system_slider(open_app):
    app = open_app("commitments", {"set": "starter"})
    assert [slider.label for slider in app.app_test.sidebar.slider] == ["Confidence cut-off"]
    assert "✗ No entailment" in app.set_value("slider", "Confidence", 0.99).html
    assert app.switch_page("inspect").find_widget("selectbox", "System").value == "Lexical vote"


def test_tune_page_lists_changed_verdicts_and_resets(open_app):
    app = open_app("tune")
    default_accuracy = app.accuracy
    fixed_count, regressed_count = (
        len(table.value) for table in app.set_value("slider", "Votes", 3).app_test.dataframe
    )
    assert (fixed_count - regressed_count) / 800 == pytest.approx(
        float(app.accuracy) - float(default_accuracy), abs=1e-3
    )
    assert (app.click_button("Reset").slider_values[-1], app.accuracy) == (2, default_accuracy)


def test_per_task_tuning_applies_selected_task_settings(open_app):
    app = open_app("tune").set_value("toggle", "Per task", True).click_button("Tune")
    assert f"{rte.tune('rte3-dev', per_task=True).cross_validated_accuracy:.3f}" in app.html
    assert app.find_widget("selectbox", "Settings for").value == "IE"
    app.select_option("Settings for", "QA").set_value("slider", "Votes", 6).switch_page("errors").switch_page("tune")
    settings = rte.Settings.parse(app.download_file("Save settings")[1].encode(), name="saved")
    assert (app.find_widget("selectbox", "Settings for").value, settings.per_task["QA"].votes) == ("QA", 6)
    assert (
        app.app_test.main.metric[0].value == f"{rte.evaluate('rte3-dev', settings=settings).by_task['QA'].accuracy:.3f}"
    )

    app = open_app(query_params=app.query_params | {"pair": "rte3-dev.471"})
    app.set_value("text_area", "Text", f"{app.text_areas[0]} ")
    assert "Judged with the settings for task QA." in app.html
    assert "6 needed" in app.html


def test_invalid_settings_file_leaves_settings_unchanged(open_app):
    app = open_app("tune").upload_file(
        "Load settings", "good.json", rte.Settings.create_default().replace_values(votes=5).to_json()
    )
    assert "bad.json" in app.upload_file("Load settings", "bad.json", "{").messages
    other_model_settings = rte.Settings.create_default("neural").model_copy(update={"model": "someone/else"})
    assert (
        "Whoever starts the app"
        in app.upload_file("Load settings", "other.json", other_model_settings.to_json()).messages
    )
    assert app.slider_values[-1] == 5


def test_errors_page_filters_and_exports_matching_rows(open_app):
    app = open_app("errors").set_value("multiselect", "Tasks", ["QA"])
    confusion = rte.evaluate("rte3-dev").by_task["QA"].confusion
    counts = [int(metric.value) for metric in app.app_test.main.metric[2:]]
    assert counts == [confusion["no_entailment"]["entailment"], confusion["entailment"]["no_entailment"]]
    name, content = app.download_file("Export")
    assert (name, len(list(csv.DictReader(io.StringIO(content))))) == ("rte3-dev-lexical-errors.csv", sum(counts))
    assert app.set_value("text_input", "Containing", "xylophone").find_widget("button", "Export") is None


def test_ambiguous_upload_is_resolved_with_selectboxes(open_app):
    app = open_app("data").upload_file(
        "Upload", "mine.csv", "a;b;label\nIt rained hard.;It rained.;1\nIt rained.;Cats purr.;0\n"
    )
    assert "no column for the text" in app.messages
    assert "--" not in app.messages
    for label, option in (("Text", "a"), ("Hypothesis", "b"), ("1 means", "entailment"), ("0 means", "no entailment")):
        app.select_option(label, option)
    assert not app.messages
    assert app.switch_page("tune").accuracy == "1.000"


def test_label_column_change_reuses_scores(open_app, monkeypatch):
    app = (
        open_app("data", {"system": "neural"})
        .upload_file("Upload", "mine.csv", PAIRS_CSV)
        .click_button("Score 2 pairs")
    )
    app.wait_for_scores()
    monkeypatch.setattr(NeuralSystem, "score_pairs", None)
    assert app.select_option("Label", "OK").accuracy == "1.000"


def test_background_scoring_does_not_block_other_sessions(open_app, monkeypatch):
    permits, score_pairs = threading.Semaphore(0), NeuralSystem.score_pairs

    def score_with_permit(system, pairs):
        assert "on day" not in pairs[0].text or permits.acquire(timeout=60)
        return score_pairs(system, pairs)

    def release_chunk_and_wait(app, expected_text):
        permits.release()
        while expected_text not in app.run().html + " ".join(button.label for button in app.app_test.button):
            time.sleep(0.05)
        return app

    monkeypatch.setattr(NeuralSystem, "score_pairs", score_with_permit)
    monkeypatch.setattr(NeuralSystem, "spec", replace(NeuralSystem.spec, chunk_size=2))
    rows = "".join(f"It rained on day {day}.,It rained.,yes\n" for day in range(6))
    app = (
        open_app("data", {"system": "neural"})
        .upload_file("Upload", "mine.csv", f"t,h,label\n{rows}")
        .click_button("Score 6")
    )
    release_chunk_and_wait(app.switch_page("tune"), "So far, on the first 2")
    assert app.app_test.sidebar.metric[0].label == "Accuracy on the first 2"
    assert app.find_widget("button", "Tune") is None  # tuning requires scores for the whole dataset

    other_app = open_app(query_params={"system": "neural"}).set_value(
        "text_area", "Hypothesis", "A whale was in the Thames."
    )
    assert "✓ Entailment" in other_app.html
    assert other_app.find_widget("button", "Stop") is None

    release_chunk_and_wait(app.switch_page("search").click_button("Stop").switch_page("errors"), "Resume at 4 of 6")
    permits.release()
    assert app.click_button("Resume").wait_for_scores().accuracy == "1.000"


def test_background_scoring_error_is_shown_and_retryable(open_app, monkeypatch):
    def raise_disk_full(system, pairs):
        raise rte.ResourceError("The disk is full.")

    app = open_app("data", {"system": "neural"}).upload_file("Upload", "mine.csv", PAIRS_CSV.replace(",,", ",no,"))
    with monkeypatch.context() as patch:
        patch.setattr(NeuralSystem, "score_pairs", raise_disk_full)
        assert "The disk is full." in app.click_button("Score 2").wait_for_scores().run().messages
    assert app.click_button("Score 2").wait_for_scores().run().accuracy == "0.500"


def test_slice_filter_persists_after_reload(open_app):
    app = open_app("errors", {"slice": "task=IE + high overlap"})
    assert app.app_test.dataframe[0].value["Slice"][0] == rte.slices("rte3-dev").slices[0].name
    expected = rte.find_errors("rte3-dev", slice=["task=IE", "high overlap"])
    assert app.reload().find_widget("button", "Export").label == f"Export {len(expected.errors)}"
    assert app.click_button("Slice:").app_test.main.metric[0].value == "800"


def test_uploaded_predictions_apply_only_to_their_dataset(open_app, starter_pairs):
    rows = "".join(f"{pair.id};{int(index > 0)}\n" for index, pair in enumerate(starter_pairs))
    app = open_app("data", {"set": "starter"}).upload_file(
        "Upload your own system", "run.csv", f"ID;Prediction\n{rows}"
    )
    assert "ambiguous" in app.messages
    app.select_option("0 means", "no entailment").select_option("1 means", "entailment")
    expected = rte.evaluate(starter_pairs, system=lambda pairs: [pair != starter_pairs[0] for pair in pairs])
    assert (app.find_widget("selectbox", "System").value, app.accuracy) == ("run.csv", f"{expected.accuracy:.3f}")
    assert "false negative" in app.switch_page("errors").html
    assert "run.csv" in app.click_button("Inspect").html
    assert "Evidence: lexical" in app.set_value("text_area", "Hypothesis", "Owls sing.").html
    assert "needs scores" in app.switch_page("tune").messages
    assert "Use a function" in app.switch_page("probes").messages
    app.switch_page("results").set_value("button_group", "View", "Compare two").select_option(
        "B", "run.csv, current settings"
    )
    assert "Slices on which they differ" in app.html
    assert "Upload them again" in app.reload().messages
    assert "run.csv" not in app.select_option("Data set", "rte3-dev").find_widget("selectbox", "System").options


def test_custom_function_renders_probes_and_reloads(open_app, tmp_path, monkeypatch):
    def wait_for_text(app, text):
        while text not in app.run().html:
            time.sleep(0.05)
        return app

    script_path = tmp_path / "mine.py"
    script_path.write_text("def judge(pairs):\n    return [0.91] * len(pairs)\n")
    monkeypatch.setenv("RTE_FUNCTIONS", f"{script_path}:judge")
    app = wait_for_text(open_app(query_params={"set": "starter"}), "entailment 0.91")
    assert "✓ entailment ⚠" in " ".join(app.set_value("toggle", "Try variations", True).html.split())
    app.select_option("System", "mine.py:judge").set_value("slider", "Confidence", 0.6)
    assert (
        len(wait_for_text(app.switch_page("probes").click_button("Probe with"), "fails on").app_test.dataframe[0].value)
        > 0
    )
    script_path.write_text("def judge(pairs):\n    return [0.12] * len(pairs)\n")
    assert "entailment 0.12" in app.switch_page("inspect").html
    assert app.reload().slider_values == [0.6]


def test_download_filename_matches_active_dataset(open_app):
    app = open_app("data").upload_file("Upload", "first.csv", PAIRS_CSV).upload_file("Upload", "second.csv", PAIRS_CSV)
    assert {widget.value for widget in app.app_test.selectbox if widget.label == "Data set"} == {"second.csv"}
    name, content = app.upload_file("Upload", "refused.csv", "a,b\n").download_file("JSON Lines")
    assert (name, json.loads(content.splitlines()[1])["h"]) == ("second-lexical-predictions.jsonl", "Cats purr.")
    assert app.click_button("Remove").find_widget("selectbox", "Data set").value == "second.csv"
    assert app.click_button("Remove").download_file("TAC run")[0] == "rte3-dev-lexical-run.txt"


def test_app_error_messages_omit_cli_options(open_app):
    app = open_app("data").upload_file("Upload", "mine.csv", "id,t,h\ndoc 0,It rained.,It rained.\n")
    assert "which has a space. Download CSV" in app.click_button("TAC run").messages
    assert "On the Data page" in app.switch_page("results").messages
    assert not {"`", "-"} & set(app.messages)


def test_compared_settings_file_persists_across_navigation(open_app):
    app = open_app("results", {"view": "compare", "B": "file"})
    app.upload_file(
        "Settings file for B", "strict.json", rte.Settings.create_default().replace_values(votes=6).to_json()
    )
    query_params, first_row = app.query_params, app.app_test.dataframe[0].value.iloc[0]
    app.go_back("inspect", query_params | {"pair": f"rte3-dev.{first_row['id']}", "from": "compare"})
    assert all(text in app.html for text in ("B: strict.json", "✓ Entailment", "✗ No entailment", "6 needed"))
    assert app.go_back("results", query_params).app_test.dataframe[0].value.iloc[0]["id"] == first_row["id"]


@pytest.mark.parametrize(("page", "label"), [("verify", "Add source files"), ("search", "Your own collection")])
def test_file_uploads_accumulate_and_are_listed(open_app, page, label):
    app = open_app(page, {"system": "lexical"})
    app.upload_file(label, "one.txt", "Owls sing.").upload_file(label, "two.txt", "Cats purr.").switch_page(
        "data"
    ).switch_page(page)
    app.upload_file(label, "three.txt", "Dogs bark.")
    app.set_value("text_area", "Answer" if page == "verify" else "Hypotheses", "Owls sing.\nCats purr.\nDogs bark.")
    assert all(f"{name}.txt" in app.html for name in ("one", "two", "three"))
    assert "3 of 3 claims" in app.html or app.html.count("✓ 1 entailing") == 3
    assert "one.txt" not in app.click_button("Remove").html


def test_report_download_includes_pending_edit(open_app):
    app = open_app("verify", {"system": "lexical"})
    app.find_widget("text_area", "Answer").set_value("Penguins juggle.")
    assert "Penguins" in app.download_file("Report")[1]


def test_upload_is_not_cached_or_shared(open_app, home):
    app = open_app("data")
    initial_entries = set(home.glob("scores/*"))
    app.upload_file("Upload", "mine.csv", "t,h,label\nSecret plans leaked.,Plans burned.,yes\n").switch_page(
        "errors"
    ).click_button("Inspect")
    assert set(home.glob("scores/*")) == initial_entries
    assert "mine.csv" not in open_app("data").find_widget("selectbox", "Data set").options


def test_restart_does_not_load_spacy(open_app, run_python):
    open_app()
    code = f"""
import os, sys
from streamlit.testing.v1 import AppTest
session = AppTest.from_file({str(cache_directory.get_bundled_path("app.py"))!r}, default_timeout=60).run()
print(float(session.sidebar.metric[0].value) > 0.6, "spacy" in sys.modules)"""
    assert run_python(code) == "True False"


def test_verify_batch_persists_across_pages(open_app):
    app = open_app("verify", {"system": "lexical"}).set_value("button_group", "Mode", "A batch")
    rows = "user_input,retrieved_contexts,response\nWho?,\"['Owls sing.']\",Owls sing.\nWho?,[],Cats purr.\n"
    assert "1 of 2 answers fail" in app.upload_file("A table of answers", "ragas.csv", rows).html
    assert app.switch_page("inspect").switch_page("verify").app_test.dataframe[0].value["Supported"].tolist() == [1, 0]
    assert len(app.download_file("Results")[1].splitlines()) == 2


def test_proof_renders_automatically_and_classifier_persists(open_app):
    app = open_app().select_option("System", "Neural model")
    assert "The proof" in app.html
    assert "What fails" in app.set_value("text_area", "Hypothesis", "A whale died in the River Seine.").html
    app = app.switch_page("commitments").select_option("Classifier", "Neural model")
    assert "How the model decides" in app.html and "What fails" in app.html
    assert app.reload().find_widget("selectbox", "Classifier").value == "Neural model"


def test_back_to_landing_page_restores_example(open_app):
    app = open_app()
    example = app.text_areas
    assert paste_pair(app, "My own text.", "My own claim.").go_back("inspect", {}).text_areas == example


def test_failed_batch_resumes_at_failed_row(open_app, monkeypatch):
    answers, verify_row = [], batches.verify_row

    def fail_second_call(engine, row):
        answers.append(row.answer)
        if len(answers) == 2:
            raise rte.ResourceError("The disk is full.")
        return verify_row(engine, row)

    monkeypatch.setattr(batches, "verify_row", fail_second_call)
    app = open_app("verify", {"system": "lexical"}).set_value("button_group", "Mode", "A batch")
    rows = "source,answer\nOwls sing.,Owls sing.\nOwls sing.,Cats purr.\n"
    assert "The disk is full." in app.upload_file("A table of answers", "batch.csv", rows).messages
    assert "1 of 2 answers fail" in app.run().html
    assert answers == ["Owls sing.", "Cats purr.", "Cats purr."]


def test_model_download_is_shared_and_retried(open_app, monkeypatch):
    finish_allowed, downloaded, attempts = threading.Event(), threading.Event(), []

    def download_model(system):
        attempts.append(system)
        assert finish_allowed.wait(60)
        if len(attempts) == 1:
            raise rte.ResourceError("The connection was reset.")
        downloaded.set()

    def wait_for_download(app):
        jobs._download_jobs[attempts[0]].wait_until_stopped(60)
        return app.run()

    monkeypatch.setattr(jobs, "_download_jobs", {})
    monkeypatch.setattr(NeuralSystem, "load_resources", download_model)
    monkeypatch.setattr(NeuralSystem, "is_downloaded", lambda system: downloaded.is_set())
    first_app, second_app = open_app("verify"), open_app("verify")
    assert first_app.click_button("Download").app_test.get("progress")
    assert second_app.click_button("Download").app_test.get("progress")
    finish_allowed.set()
    assert "The connection was reset." in wait_for_download(first_app).messages
    assert len(attempts) == 1
    assert wait_for_download(first_app.click_button("Download")).find_widget("button", "Report")


def test_compared_settings_file_may_use_unselected_classifier(open_app):
    app = open_app("results", {"view": "compare", "B": "file", "set": "starter"})
    settings = create_engine(classifier="neural", model=os.environ["RTE_NEURAL_MODEL"]).settings
    app.upload_file("Settings file for B", "neural.json", settings.to_json())
    assert app.app_test.session_state.state.results_page.settings_files["B"].settings == settings


def test_multiselect_selects_second_of_duplicate_labels():
    def render_widget():
        from rte.ui.components import widgets

        widgets.render_multiselect("Tasks", {"a": "same", "b": "same"}, ["b"], print, name="tasks")

    assert AppTest.from_function(render_widget).run().multiselect[0].value == ["same (2)"]


def test_errors_page_filters_by_voter_and_text_length(open_app):
    app = open_app("errors").set_value("multiselect", "Methods that voted", ["Unigram"])
    app.set_value("slider", "Words in the text", (20, 40))
    error_filter = app.app_test.session_state.state.errors_page.filter
    assert (error_filter.fired_voters, error_filter.word_count_range) == (("unigram",), (20, 40))


def test_ambiguous_batch_is_resolved_with_selectbox(open_app):
    app = open_app("verify", {"system": "lexical"}).set_value("button_group", "Mode", "A batch")
    rows = "source,answer,response\nOwls sing.,Owls sing.,Cats purr.\n"
    assert "could be in any of the columns" in app.upload_file("A table of answers", "batch.csv", rows).messages
    assert "answers fail" not in app.html
    assert "1 of 1 answers fail" in app.select_option("Column for the answer", "response").html
