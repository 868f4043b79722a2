"""Output safety: commands overwrite only their output file, and a closed pipe does not change the exit status."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

import rte
from rte.core import file_io
from rte.datasets import writers
from rte.resources import cache_directory

RTE_COMMAND = [sys.executable, "-m", "rte"]


@pytest.fixture
def work_directory(tmp_path, monkeypatch, starter_pairs):
    monkeypatch.chdir(tmp_path)
    rte.write_pairs(starter_pairs, "pairs.jsonl")
    rte.Settings.create_default().save("s.json")
    shutil.copy(cache_directory.get_bundled_path("data/commitments.json"), "m.json")
    rte.tune(starter_pairs[:20], model="m.json").settings.save("tuned.json")
    (tmp_path / "link.json").symlink_to("s.json")
    (tmp_path / "corpus").mkdir()
    for name in ("source.txt", "answer.txt", "corpus/a.txt"):
        (tmp_path / name).write_text("A whale died. It was old.")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "predict pairs.jsonl --out pairs.jsonl",
        "predict pairs.jsonl --settings s.json --out s.json",
        "predict pairs.jsonl --settings s.json --out link.json",
        "predict pairs.jsonl --model m.json --out m.json",
        "predict pairs.jsonl --settings tuned.json --out m.json",
        "tune pairs.jsonl --model m.json --out ./m.json",
        "tune pairs.jsonl --out pairs.jsonl",
        "train pairs.jsonl --out pairs.jsonl",
        "train pairs.jsonl --corpus corpus --out corpus/a.txt",
        "verify source.txt answer.txt --settings s.json --report s.json",
        "verify source.txt answer.txt --system lexical --report answer.txt",
    ],
)
def test_output_overwriting_input_is_rejected(run_cli, work_directory, command):
    original_contents = {path: path.read_bytes() for path in work_directory.rglob("*.*")}
    run_cli(*command.split(), status=2)
    assert "would overwrite the input" in run_cli.err
    assert {path: path.read_bytes() for path in work_directory.rglob("*.*")} == original_contents


def test_out_dev_stdout_appends(tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        subprocess.run(
            [*RTE_COMMAND, "predict", "starter", "--system", "lexical", "--out", "/dev/stdout"], stdout=log, check=True
        )
    lines = (tmp_path / "log").read_text().splitlines()
    assert (lines[0], len(lines)) == ("earlier", 63)


def test_write_to_non_regular_file_is_rejected(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
        with pytest.raises(rte.InputError, match="not a regular file"):
            file_io.write_text("socket", "x")
    assert (tmp_path / "socket").is_socket()


def test_interrupted_write_preserves_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), file_io.open_output(tmp_path / "out") as stream:
        stream.write("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


def test_concurrent_write_preserves_active_temp_file(tmp_path):
    with file_io.open_output(tmp_path / "out[1]") as first_stream:
        file_io.write_text(tmp_path / "out[1]", "second")
        first_stream.write("first")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("verify source.txt answer.txt --fail-under 0.9 --report r.html", 0),
        ("verify source.txt answer.txt --fail-under 0.9 --report r.html --json", 0),
        ("verify source.txt s.json --fail-under 0.9 --report r.html", 1),
        ("predict pairs.jsonl", 0),
    ],
)
def test_closed_pipe_preserves_status_and_report(work_directory, command, status):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    process = subprocess.run(
        [*RTE_COMMAND, *command.split(), "--system", "lexical"], stdout=write_fd, stderr=subprocess.PIPE
    )
    os.close(write_fd)
    assert process.returncode == status
    assert b"Error" not in process.stderr
    assert (work_directory / "r.html").exists() == ("--report" in command)


@pytest.mark.parametrize("command", ["predict pairs.jsonl --system lexical", "tune pairs.jsonl"])
def test_read_only_output_is_rejected(run_cli, work_directory, command):
    (work_directory / "s.json").chmod(0o444)
    content = (work_directory / "s.json").read_bytes()
    run_cli(*command.split(), "--out", "link.json", status=2)
    assert "read-only" in run_cli.err
    assert (work_directory / "s.json").read_bytes() == content


@pytest.mark.parametrize("output_format", ["csv", "tac"])
def test_control_characters_escaped_only_on_terminal(output_format):
    row = {"id": "a\x1b[2Jb", "label": "entailment"}
    assert "\x1b" in writers.format_rows([row], output_format)
    controller, terminal = os.openpty()
    with os.fdopen(terminal, "w") as stream:
        writers.write_rows([row], stream, output_format)
        stream.flush()
        assert b"a\\x1b[2Jb" in os.read(controller, 1000)
    os.close(controller)


@pytest.mark.parametrize("depth", [101, 1500, 200_000])
@pytest.mark.parametrize(
    "command",
    ["predict deep.jsonl --keep-columns", "verify deep.jsonl", "search deep.jsonl whale", "eval starter --predictions"],
)
def test_deeply_nested_json_is_rejected(run_cli, tmp_path, monkeypatch, command, depth):
    monkeypatch.chdir(tmp_path)
    nested = "[" * depth + "]" * depth
    (tmp_path / "deep.jsonl").write_text(f'{{"text": "A whale died.", "hypothesis": "It died.", "x": {nested}}}\n')
    run_cli(*command.split(), *(["deep.jsonl"] if command.startswith("eval") else ["--system", "lexical"]), status=2)
    assert "nests too deeply" in run_cli.err


def test_deeply_nested_python_value_is_rejected():
    nested = []
    for _ in range(1500):
        nested = [nested]
    with pytest.raises(rte.InputError, match="nests too deeply"):
        rte.verify_batch([{"source": "A whale died.", "answer": "It died.", "x": nested}], system="lexical")
