"""The run time of every feature through the Python API, the CLI and the app, on a small and a large input.

The API and the app are timed with their models loaded, as they are after first use. CLI times include process start.
"""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from streamlit.testing.v1 import AppTest

import rte
from benchmarks.pages import create_app, find_text_area, get_session_state
from benchmarks.timing import (
    Row,
    load_news_sentences,
    load_test_pairs,
    make_collection,
    make_distinct_pairs,
    make_news_text,
    measure_process,
    measure_seconds,
)
from rte.ui.state.page_state import ComparisonSide

_SYSTEMS = ("lexical", "commitments", "neural")


def _measure_feature(
    feature: str, size: str, api_call: Callable[[], object], cli_arguments: list[object], page_seconds: float
) -> Row:
    """Time `api_call` and the CLI command, and return a row that also has `page_seconds`."""
    api_seconds, cli_seconds = measure_seconds(api_call), measure_process("-m", "rte", *cli_arguments).seconds
    times = {"Python": api_seconds, "CLI": cli_seconds, "page": page_seconds}
    return {"feature": feature, "input": size} | {name: f"{seconds:.2g} s" for name, seconds in times.items()}


def _time_pair_entry(app: AppTest, text: str, hypothesis: str) -> float:
    app.run()
    find_text_area(app, "Text").set_value(text)
    find_text_area(app, "Hypothesis").set_value(hypothesis)
    return measure_seconds(app.run)


def _benchmark_pair_features(text: str, hypothesis: str, size: str) -> Iterator[Row]:
    for system in _SYSTEMS:
        page_seconds = _time_pair_entry(create_app("inspect", system=system), text, hypothesis)
        api_call = partial(rte.judge, text, hypothesis, system=system)
        cli_arguments: list[object] = ["judge", text, hypothesis, "--system", system]
        yield _measure_feature(f"judge, {system}", size, api_call, cli_arguments, page_seconds)
    page_seconds = _time_pair_entry(create_app("commitments"), text, hypothesis)
    yield _measure_feature("commitments", size, lambda: rte.commitments(text), ["commitments", text], page_seconds)


def _benchmark_dataset_features(directory: Path, pair_count: int) -> Iterator[Row]:
    pairs, size = make_distinct_pairs(pair_count), f"{pair_count:,} pairs"
    path, settings_path = directory / "pairs.jsonl", directory / "s.json"
    rte.write_pairs(pairs, path)
    page_seconds = measure_seconds(lambda: create_app("data", pair_count=pair_count))
    cli_arguments: list[object] = ["predict", path, "--system", "lexical", "--no-cache"]
    yield _measure_feature(
        "predict, lexical", size, lambda: list(rte.predict(pairs, system="lexical")), cli_arguments, page_seconds
    )

    rte.evaluate(pairs, cache=True)
    app = create_app("results", pair_count=pair_count)
    page_seconds = measure_seconds(app.run)
    yield _measure_feature(
        "eval, scores cached", size, lambda: rte.evaluate(pairs, cache=True), ["eval", path], page_seconds
    )
    yield _measure_feature(
        "ablate, scores cached", size, lambda: rte.ablate(pairs, cache=True), ["ablate", path], page_seconds
    )

    app.switch_page("pages/tune.py").run()
    page_seconds = measure_seconds(next(button for button in app.button if button.label == "Tune").click().run)
    cli_arguments = ["tune", path, "--out", settings_path]
    yield _measure_feature(
        "tune, scores cached", size, lambda: rte.tune(pairs, cache=True), cli_arguments, page_seconds
    )

    app.switch_page("pages/results.py")
    results_state = get_session_state(app).results_page
    results_state.sides["B"] = ComparisonSide("lexical", "default")
    results_state.is_comparing = True
    api_call = partial(rte.compare, pairs, "lexical", rte.Settings.load(settings_path), cache=True)
    cli_arguments = ["compare", path, "--system", "lexical", "--settings", settings_path]
    yield _measure_feature("compare, scores cached", size, api_call, cli_arguments, measure_seconds(app.run))


def _benchmark_error_analysis(directory: Path, pair_count: int) -> Iterator[Row]:
    pairs, path, size = make_distinct_pairs(pair_count), directory / "pairs.jsonl", f"{pair_count:,} pairs"
    rte.write_pairs(pairs, path)
    rte.slices(path, cache=True)
    app = create_app("errors", pair_count=pair_count)
    get_session_state(app).dataset.get_slicer()
    page_seconds = measure_seconds(app.run)
    yield _measure_feature(
        "slices, tags cached", size, lambda: rte.slices(path, cache=True), ["slices", path], page_seconds
    )
    yield _measure_feature(
        "errors, tags cached", size, lambda: rte.find_errors(path, cache=True), ["errors", path], page_seconds
    )
    if pair_count > 1000:  # the Probes page would use only a sample
        return

    def run_probes_page() -> None:
        next(button for button in app.button if button.label.startswith("Probe")).click().run()
        while not app.dataframe:
            time.sleep(0.2)
            app.run()

    app.switch_page("pages/probes.py").run()
    page_seconds = measure_seconds(run_probes_page)
    yield _measure_feature(
        "probe, lexical", size, lambda: rte.probe(pairs), ["probe", path, "--no-cache"], page_seconds
    )


def _benchmark_verify(directory: Path, word_count: int) -> Row:
    source, size = make_news_text(word_count), f"{word_count:,} words"
    answer = " ".join([*load_news_sentences()[1:3], load_test_pairs()[0].hypothesis])
    (directory / "source.txt").write_text(source, encoding="utf-8")
    (directory / "answer.txt").write_text(answer, encoding="utf-8")
    app = create_app("verify", system="neural").run()
    find_text_area(app, "Source").set_value(source)
    page_seconds = measure_seconds(find_text_area(app, "Answer").set_value(answer).run)
    cli_arguments: list[object] = ["verify", directory / "source.txt", directory / "answer.txt"]
    return _measure_feature(
        "verify 3 claims, neural", size, lambda: rte.verify(source, answer), cli_arguments, page_seconds
    )


def _benchmark_search(directory: Path, sentence_count: int) -> Row:
    path, query, size = directory / "collection.jsonl", load_news_sentences()[50], f"{sentence_count:,} sentences"
    documents = make_collection(sentence_count)
    path.write_text("".join(json.dumps({"id": name, "text": text}) + "\n" for name, text in documents.items()))
    collection = rte.Collection.of(path, cache=True)
    app = create_app("search", system="neural").run()
    app.file_uploader[0].upload(path.name, path.read_bytes()).run()
    page_seconds = measure_seconds(find_text_area(app, "Hypotheses").set_value(query).run)
    return _measure_feature(
        "search, indexed, neural", size, lambda: rte.search(collection, query), ["search", path, query], page_seconds
    )


def run_benchmark() -> Iterator[Row]:
    pair = load_test_pairs()[0]
    for system in _SYSTEMS:
        rte.judge(make_news_text(500), "Prices were raised by the bank.", system=system)  # warm-up
    yield from _benchmark_pair_features(pair.text, pair.hypothesis, "one pair")
    yield from _benchmark_pair_features(make_news_text(15_000), load_news_sentences()[300], "15,000 words")
    with tempfile.TemporaryDirectory() as directory:
        for pair_count in (800, 10_000):
            yield from _benchmark_dataset_features(Path(directory), pair_count)
            yield from _benchmark_error_analysis(Path(directory), pair_count)
        yield from (_benchmark_verify(Path(directory), word_count) for word_count in (150, 20_000))
        yield from (_benchmark_search(Path(directory), sentence_count) for sentence_count in (1_000, 100_000))
