"""Registers the HTML that a notebook displays for each type of result."""

from rte.core.judgment import Judgment
from rte.core.results import BaseResult, render_html
from rte.verification.results import Verification
lazy from rte.rendering import html, judgment, verification

_MAX_ROWS = 20
_MAX_CELL_LENGTH = 300


@render_html.register
def _render_judgment(result: Judgment) -> str:
    return judgment.render_standalone(result)


@render_html.register
def _render_verification(result: Verification) -> str:
    return str(verification.render_standalone(result))


@render_html.register
def _render_table(result: BaseResult) -> str:
    records = result.to_records()
    rows = [{name: _truncate_cell(value) for name, value in record.items()} for record in records[:_MAX_ROWS]]
    has_sentences = any(isinstance(cell, str) and len(cell) > 60 for row in rows for cell in row.values())
    blocks = [html.render_strong(result.summarize()), html.render_table(rows, is_prose=has_sentences)]
    if len(records) > len(rows):
        blocks.append(html.render_caption(f"The first {len(rows)} of {len(records):,} rows. to_frame() has them all."))
    return str(html.render_standalone(*blocks))


def _truncate_cell(value: object) -> object:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return f"{value[:_MAX_CELL_LENGTH]}…" if isinstance(value, str) and len(value) > _MAX_CELL_LENGTH else value
