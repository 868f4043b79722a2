"""Strings are never paths, answers and reports are never sources, and a batch's columns are never guessed.

The files in `exports` were written by ragas 0.4.3 and DeepEval 4.3.7, from rows that were made up for these tests.
"""

import json
from pathlib import Path

import pandas as pd
import pytest

import rte

EXPORT_DIRECTORY = Path(__file__).parent / "exports"
FACT, FALSE_CLAIM = "The museum opened in 1990.", "Penguins juggle torches."
LEXICAL_ARGUMENTS = ("--system", "lexical")


def verify_lexically(source, answer=FACT):
    return rte.verify(source, answer, system="lexical")


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes").mkdir()
    Path("notes/museum.md").write_text(FACT)
    Path("notes/answer.md").write_text(FALSE_CLAIM)
    return Path("notes")


@pytest.mark.parametrize(
    "source",
    [
        *("notes/museum.md", "typo.pdf", "talk.VTT", "Annual Report (2024).docx", "notes/", "./notes", "notes/typo"),
        *("~/My Documents", r"C:\Users\ann\notes", ["a.txt", "b.txt"], {"policy": "policy.pdf"}),
    ],
)
def test_path_strings_are_rejected(notes, source):
    for function in (rte.verify, rte.search):
        with pytest.raises(rte.InputError, match=r"pass pathlib\.Path\("):
            function(source, FACT, system="lexical")


@pytest.mark.parametrize(
    "text", ["The settings are in config.json", "Edit config.json.", "Speed 50 km/h", "N/A", "12/05/2020", "Node.js"]
)
def test_text_that_resembles_a_path_is_verified(text):
    assert verify_lexically(text, text).sources == {"source": text}


def test_retrieved_chunk_never_opens_a_file(notes):
    path = str((notes / "museum.md").resolve())
    for chunks in ([path, "Owls sing."], [{"text": path}]):
        result = verify_lexically(chunks)
        assert (result.supported_rate, result.sources["source 1"]) == (0, path)
        assert "No file was read" in result.problems[0]
    (result,) = rte.verify_batch([{"source": path, "answer": FACT}], system="lexical").results
    assert result.is_unchecked and "must contain the text" in result.problems[0]


def test_answer_is_read_from_path_but_not_from_string(notes):
    assert verify_lexically(notes / "museum.md", notes / "answer.md").answer == FALSE_CLAIM
    with pytest.raises(rte.InputError, match=r"The answer 'answer\.md' looks like a path"):
        verify_lexically(FACT, "answer.md")


def test_record_is_a_source_from_python_and_in_a_batch():
    records, answer = [{"parcel": "K-204", "status": "delivered"}], "Parcel K-204 has status delivered."
    assert verify_lexically(records, answer).supported_rate == 1
    assert rte.verify_batch([{"sources": json.dumps(records), "answer": answer}], system="lexical").supported_rate == 1


@pytest.mark.parametrize("sources", [["notes"], ["notes/museum.md", "notes/../notes/answer.md"]])
def test_answer_file_is_not_a_source(run_cli, notes, sources):
    run_cli("verify", *sources, "notes/answer.md", *LEXICAL_ARGUMENTS, "--fail-under", 1, status=1)
    assert "answer.md is the answer" in run_cli.err
    assert verify_lexically(list(map(Path, sources)), notes / "answer.md").supported_rate == 0


def test_copy_of_answer_is_excluded_only_from_a_directory(notes):
    assert verify_lexically(notes, f"{FALSE_CLAIM}\n").supported_rate == 0
    assert verify_lexically(notes / "answer.md", FALSE_CLAIM).supported_rate == 1


def test_earlier_reports_are_not_sources(run_cli, notes):
    command = ("verify", "notes", "notes/answer.md", *LEXICAL_ARGUMENTS)
    (notes / "single.json").write_text(json.dumps(run_cli(*command, "--json", "--report", notes / "report.html")))
    Path("batch.jsonl").write_text(json.dumps({"source": FACT, "answer": FALSE_CLAIM}))
    batch_document = run_cli("verify", "batch.jsonl", *LEXICAL_ARGUMENTS, "--json")
    (notes / "batch.json").write_text(json.dumps(batch_document, indent=2))
    (notes / "verified.jsonl").write_text(json.dumps(batch_document["results"][0]))
    run_cli(*command, "--fail-under", 1, status=1)
    assert run_cli.err.count("is a verification report") == 4


def test_report_omits_everything_but_evidence_unless_requested(run_cli, notes):
    (notes / "hr.txt").write_text("Ann earns SECRET1.")
    (notes / "museum.md").write_text(f"# History\n\nSECRET2 leaked. Rain fell. {FACT} It grew. SECRET3 leaked.")
    (notes / "staff.csv").write_text("name,role\nBob,SECRET4\nZelda,curator\nCy,SECRET5\n")
    Path("answer.md").write_text(f"{FACT} Zelda has role curator.")
    command = ("verify", "notes", "answer.md", *LEXICAL_ARGUMENTS, "--report", "report.html")
    run_cli(*command)
    report = Path("report.html").read_text()
    assert "SECRET" not in report
    assert all(text in report for text in ("History", "Rain fell.", "It grew.", "curator", "hr.txt"))
    run_cli(*command, "--include-sources")
    assert all(f"SECRET{index}" in Path("report.html").read_text() for index in range(1, 6))


@pytest.mark.parametrize(
    ("row", "role", "column"),
    [
        ({"answer": FACT, "Response": FALSE_CLAIM, "contexts": FACT}, "answer", "Response"),
        ({"answer": FALSE_CLAIM, "source": FALSE_CLAIM, "contexts": [FACT]}, "sources", "contexts"),
        ({"answer": FALSE_CLAIM, "source": FACT, "input": "Who?", "query": "What?"}, "question", "query"),
    ],
)
def test_ambiguous_batch_requires_column_option(run_cli, tmp_path, row, role, column):
    path = tmp_path / "batch.jsonl"
    path.write_text(json.dumps(row | {"label": "no"}))
    for command in ("verify", "eval"):
        run_cli(command, path, *LEXICAL_ARGUMENTS, status=2)
        assert f"--{role}-column" in run_cli.err
    document = run_cli("verify", path, *LEXICAL_ARGUMENTS, f"--{role}-column", column.lower(), "--json")
    assert document["supported_rate"] == 0 and f"{role} from '{column}'" in run_cli.err
    batch = rte.verify_batch([row], system="lexical", **{f"{role}_column": column})
    assert batch.columns[role] == [column] and f"{role} from '{column}'" in repr(batch)
    with pytest.raises(rte.InputError, match="has no column 'typo'"):
        rte.verify_batch([row], system="lexical", **{f"{role}_column": "typo"})


@pytest.mark.parametrize("path", sorted(EXPORT_DIRECTORY.iterdir()), ids=lambda path: path.name)
def test_export_is_read_as_its_package_wrote_it(path):
    first, second, *rows_without_answer = rte.verify_batch(path, system="lexical").results
    assert (first.supported_rate, first.question) == (1, "When did it open?")
    assert list(first.sources.values())[-1] == "Owls sing at dusk."
    assert "deepeval_" not in str(first.sources)
    assert second.supported_rate == 0  # only the ideal context supports it
    assert all(result.is_unchecked for result in rows_without_answer)


def test_empty_retrieval_context_does_not_fall_back_to_ideal_context():
    rows = [{"actual_output": FACT, "retrieval_context": None, "context": f"Owls sing.|{FACT}"}]
    with pytest.raises(rte.InputError, match="'retrieval_context' is empty in every row"):
        rte.verify_batch(rows, system="lexical")
    (result,) = rte.verify_batch(rows, system="lexical", sources_column="context").results
    assert list(result.sources.values()) == ["Owls sing.", FACT]


def test_row_without_answer_key_is_reported_and_others_are_checked():
    results = rte.verify_batch([{"contexts": FACT}, {"contexts": FACT, "response": FACT}], system="lexical").results
    assert [(result.is_unchecked, result.supported_rate) for result in results] == [(True, None), (False, 1)]


@pytest.mark.parametrize("separator", ";|\t")
def test_separator_inside_multiline_cell_does_not_split_columns(tmp_path, separator):
    context = "\n".join([FACT, *[f"wing {index}{separator} open" for index in range(40)]])
    (tmp_path / "batch.csv").write_text(f'user_input,response,contexts\nWhen?,{FACT},"{context}"\n')
    assert rte.verify_batch(tmp_path / "batch.csv", system="lexical").results[0].sources == {"source": context}


def test_batch_workbook_sheet_is_inferred_or_selected(run_cli, tmp_path):
    path, rows = tmp_path / "batch.xlsx", pd.DataFrame([{"response": "Gulls circle.", "contexts": "Gulls circle."}])
    with pd.ExcelWriter(path) as workbook:
        pd.DataFrame([{"model": "small"}]).to_excel(workbook, sheet_name="Notes", index=False)
        rows.to_excel(workbook, sheet_name="May", index=False)
    assert rte.verify_batch(path, system="lexical").supported_rate == 1
    with pd.ExcelWriter(path, mode="a", engine="openpyxl") as workbook:
        rows.assign(response="Owls sing.").to_excel(workbook, sheet_name="June", index=False)
    run_cli("verify", path, "--system", "lexical", status=2)
    assert "--sheet" in run_cli.err
    assert run_cli("verify", path, "--system", "lexical", "--sheet", "June", "--json")["supported_rate"] == 0


def test_eval_ambiguous_batch_accepts_column_options(run_cli, tmp_path):
    (tmp_path / "a.csv").write_text("answer,response,contexts,label\nGulls circle.,Owls sing.,Gulls circle.,no\n")
    run_cli("eval", tmp_path / "a.csv", status=2)
    assert run_cli("eval", tmp_path / "a.csv", "--answer-column", "response", "--votes", 3, "--json")["accuracy"] == 1
