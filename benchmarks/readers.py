"""The share of a document's facts that survive reading, by format: `python -m benchmarks.readers CORPUS WORK`.

CORPUS is a directory of Word, Excel, PowerPoint, HTML and PDF files. LibreOffice and Chromium save each in other
formats, in WORK, and supply the reference facts; Poppler's `pdftotext` supplies those of a PDF. A fact is a sentence,
which must be whole in one statement, or a table cell, which must be in one statement with its row and column headers.
"""

import json
import re
import shutil
import subprocess
import sys
import time
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import sync_playwright

import rte
from rte.nlp.sentence_splitting import split_sentences

type Fact = list[str]
"""Phrases that must occur in one statement."""

_EXPORT_FORMATS = {"docx": ("fodt", "odt", "rtf", "html", "pdf"), "xlsx": ("fods", "ods"), "pptx": ("fodp", "odp")}
_SENTENCE_PATTERN = re.compile(r"[A-Z][^\s]*(?: \S+){5,50}[a-z]{2}\.")
_MAX_FACTS_PER_FILE = 100


def _normalize_text(text: str) -> str:
    return f" {' '.join(re.findall(r'[^\W_]+', unicodedata.normalize('NFKC', text).lower()))} "


def _extract_sentence_facts(paragraphs: list[str], *, is_complete: bool = False) -> Iterator[Fact]:
    for paragraph in (" ".join(paragraph.split()) for paragraph in paragraphs):
        for sentence in (paragraph[start:end] for start, end in split_sentences(paragraph)):
            if _SENTENCE_PATTERN.fullmatch(sentence) if is_complete else 4 <= len(sentence.split()) <= 50:
                yield [sentence]


def _extract_cell_facts(rows: list[list[str]]) -> Iterator[Fact]:
    """Yield the cells of a table that has a full first row, of unique names that are not numbers."""
    header, *body = [row for row in rows if any(row)] or [[]]
    if len(set(header)) == len(header) > 2 and all(name[:1].isalpha() for name in header):
        for row in (row for row in body if len(row) == len(header) and row[0]):
            cells = zip(header[1:], row[1:], strict=True)
            yield from ([row[0], f"{name} {value}"] for name, value in cells if 0 < len(value.split()) < 10)


def _extract_flat_xml_facts(path: Path) -> Iterator[Fact]:
    def get_text(element: ElementTree.Element) -> str:
        tag = element.tag.partition("}")[2]
        if tag in ("s", "tab", "line-break", "note", "annotation", "frame", "g", "custom-shape"):
            return " "
        text = (element.text or "") + "".join(get_text(child) + (child.tail or "") for child in element)
        return text + " " * (tag == "p")

    body = ElementTree.parse(path).findall("{*}body")[0]
    for annotation in body.findall(".//{*}annotation"):
        annotation.clear()
    yield from _extract_sentence_facts([get_text(item) for item in body.findall(".//{*}p") + body.findall(".//{*}h")])
    for table in body.findall(".//{*}table"):
        rows = table.findall("{*}table-header-rows/{*}table-row") + table.findall("{*}table-row")
        cells = [[get_text(cell).strip() for cell in row] for row in rows]
        yield from _extract_cell_facts([row[:-1] if row[-1:] == [""] else row for row in cells])


def build_references(corpus: Path, work_directory: Path) -> Iterator[tuple[str, str, list[Fact]]]:
    """Yield the format, path and facts of each file of `corpus`, and of each export of it."""
    for extension, formats in _EXPORT_FORMATS.items():
        paths = list({path.name: path for path in corpus.rglob(f"*.{extension}")}.values())
        directory = work_directory / extension
        for export_format in formats:
            command = [
                "soffice",
                "--headless",
                "--convert-to",
                export_format,
                "--outdir",
                *map(str, [directory, *paths]),
            ]
            subprocess.run(command, capture_output=True, check=True)
        for path in paths:
            reference, *exports = (directory / f"{path.stem}.{export_format}" for export_format in formats)
            facts = list(_extract_flat_xml_facts(reference)) if reference.exists() else []
            yield extension, str(path), facts
            yield from ((f"{export.suffix[1:]}, saved by LibreOffice", str(export), facts) for export in exports)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(java_script_enabled=False)
        page.route("**", lambda route: route.abort())
        for path in corpus.rglob("*.html"):
            page.set_content(path.read_text(errors="replace"))
            facts = list(_extract_sentence_facts(re.split(r"[\n\t]", page.inner_text("body"))))
            script = "[...document.querySelectorAll('table')].map(t => [...t.rows].map(r => [...r.cells]"
            tables = page.evaluate(script + ".map(cell => cell.innerText.trim())))")
            facts += [*_extract_cell_facts(rows) for rows in tables]
            yield "html", str(path), facts
            for is_tagged, label in ((True, "tagged"), (False, "untagged")):
                export = work_directory / "html" / f"{path.stem}.{label}.pdf"
                page.pdf(path=export, tagged=is_tagged)
                yield f"pdf, {label}, saved by Chromium", str(export), facts
    for path in corpus.rglob("*.pdf"):
        text = subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True, check=False).stdout
        yield "pdf", str(path), list(_extract_sentence_facts(re.split(r"\n\n|\f", text), is_complete=True))


def compute_survival_rate(statements: list[str], facts: list[Fact]) -> float:
    """Return the fraction of evenly sampled `facts` whose phrases are all in one of `statements`."""
    texts = list(map(_normalize_text, statements))
    sample = [list(map(_normalize_text, fact)) for fact in facts[:: len(facts) // _MAX_FACTS_PER_FILE + 1]]
    return sum(any(all(phrase in text for phrase in fact) for text in texts) for fact in sample) / len(sample)


def _read_statements(path: Path) -> list[str]:
    try:
        return [statement.standalone_text for statement in rte.Collection.of(path).iterate_statements()]
    except rte.InputError:
        return []


def main(corpus: Path, work_directory: Path) -> None:
    """Print each format's mean survival rate over its files."""
    references = work_directory / "references.json"
    if not references.exists():
        references.write_text(json.dumps([entry for entry in build_references(corpus, work_directory) if entry[2]]))
    rates, seconds = defaultdict(list), Counter[str]()
    for file_format, path, facts in json.loads(references.read_text()):
        start = time.perf_counter()
        statements = _read_statements(Path(path))
        seconds[file_format] += time.perf_counter() - start  # type: ignore[assignment]
        rates[file_format].append(compute_survival_rate(statements, facts))
    for file_format, values in sorted(rates.items()):
        print(f"{file_format:35} {len(values):4} files  {sum(values) / len(values):.3f}  {seconds[file_format]:.1f} s")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
