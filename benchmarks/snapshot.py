"""Writes the output of every command and of the docs' Python programs, to show that a refactoring changes none.

python -m benchmarks.snapshot before/    # and, after the change:
python -m benchmarks.snapshot after/ && diff -r before after
"""

import ast
import contextlib
import io
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

_ROOT = Path(__file__).parent.parent
_EXAMPLES = _ROOT / "data/examples"
_PAIR_ARGUMENTS = '"Ruiz, a lawyer from Lima, won 5 races in May." "A lawyer won 6 races."'
_CUSTOM_SYSTEM_SOURCE = (
    "def judge(pairs):\n    return [len(pair.hypothesis) / len(pair.text + pair.hypothesis) for pair in pairs]\n"
)
_COMMANDS = (
    *(
        f"judge {_PAIR_ARGUMENTS} --proof --system {system}"
        for system in ("lexical", "commitments", "neural", "mine.py:judge")
    ),
    f"judge {_PAIR_ARGUMENTS} --proof --classifier neural --model fast",
    f"judge {_PAIR_ARGUMENTS} --words --model fast",
    "predict rte3-dev --system lexical --keep-columns",
    "predict rte3-dev --system commitments --ranked --out run.csv",
    "predict starter --model fast",
    "eval rte3-dev --votes 3",
    "eval rte3-dev --predictions run.csv",
    "tune rte3-dev --objective f1_no_entailment --per-task --out mine.json",
    "eval rte2-dev --settings mine.json",
    "ablate rte3-dev",
    "ablate starter --system commitments",
    "compare rte3-dev --system lexical --predictions run.csv --slices",
    "errors rte3-dev --task QA",
    "slices rte3-dev",
    "probe rte2-dev --system mine.py:judge",
    'commitments "Bobby Zamora scored in the 57th minute Monday to lift West Ham over Preston." --questions',
    "train rte2-dev --out model.json",
    *(f"verify {_EXAMPLES}/source.md {_EXAMPLES}/answer.md --system {system}" for system in ("lexical", "neural")),
    "verify batch.csv --system commitments",
    f'search {_EXAMPLES}/collection.jsonl "The ferry service has ended."',
)
_BATCH_CSV = "user_input,retrieved_contexts,response\nWho sings?,\"['Owls sing at dusk.']\",Owls do. Cats purr.\n"
_CODE_HASH_PATTERN = re.compile(r"code=[0-9a-f]{8}")
_PYTHON_BLOCK_PATTERN = re.compile(r"```python\n(.*?)```", re.DOTALL)


def _run_commands() -> Iterator[tuple[str, str]]:
    for index, command in enumerate(_COMMANDS):
        arguments = shlex.split(command)
        result = subprocess.run([sys.executable, "-m", "rte", *arguments, "--json"], capture_output=True, text=True)
        yield f"{index:02d}-{arguments[0]}.json", f"{result.stdout}exit status {result.returncode}\n"


def _run_doc_examples() -> Iterator[tuple[str, str]]:
    """Yield the value of each expression statement in the Python blocks of each page."""
    for page in (_ROOT / "README.md", *sorted(_ROOT.glob("docs/*.md"))):
        namespace: dict[str, object] = {}
        with contextlib.redirect_stdout(io.StringIO()) as output:
            for block in _PYTHON_BLOCK_PATTERN.findall(page.read_text(encoding="utf-8")):
                statements = ast.parse(f"import rte\n{block}").body
                exec(compile(ast.Interactive(statements), page.name, "single"), namespace)
        if output.getvalue():
            yield f"{page.stem}.txt", output.getvalue()


def _write_bert_predictions() -> None:
    """Write the run.csv that docs/own-systems.md reads."""
    Path("run.csv").write_text("bert\n" + "LABEL_0\nLABEL_1\n" * 400, encoding="utf-8")


def write_snapshot(output_directory: Path) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as working_directory, contextlib.chdir(working_directory):
        Path("mine.py").write_text(_CUSTOM_SYSTEM_SOURCE, encoding="utf-8")
        Path("batch.csv").write_text(_BATCH_CSV, encoding="utf-8")
        outputs = dict(_run_commands())
        outputs |= {name: Path(name).read_text(encoding="utf-8") for name in ("run.csv", "mine.json", "model.json")}
        _write_bert_predictions()
        outputs |= _run_doc_examples()
    for name, content in outputs.items():
        content = _CODE_HASH_PATTERN.sub("code=HASH", content).replace(str(_ROOT), "ROOT")
        (output_directory / name).write_text(content, encoding="utf-8")


if __name__ == "__main__":
    write_snapshot(Path(sys.argv[1]).resolve())
