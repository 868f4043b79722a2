"""The Jinja environment and basic HTML elements. Every string that is not `Markup` is escaped, including user input."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from rte.rendering import formatting

_environment = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.globals["formatting"] = formatting


def load_macros(template: str) -> Any:
    """Load the macros of a template.

    Args:
        template: A file name in `templates/`, without ".html".

    Returns:
        An object whose attributes are the macros, as functions that return `Markup`.
    """
    return _environment.get_template(f"{template}.html").module


@cache
def load_stylesheet() -> Markup:
    """Load `style.css`.

    Returns:
        A `<style>` element. Its rules expect an ancestor of class "rte".
    """
    return Markup(f"<style>{Path(__file__).with_name('style.css').read_text(encoding='utf-8')}</style>")


def render_block(css_classes: str, *children: str) -> Markup:
    """Wrap content in a container.

    Args:
        css_classes: Space-separated class names.
        *children: `Markup`, or plain strings to escape.

    Returns:
        A `<div>` element.
    """
    return Markup('<div class="{}">{}</div>').format(css_classes, Markup().join(children))


def render_standalone(*children: str) -> Markup:
    """Stack content vertically, for a notebook or a report.

    Args:
        *children: `Markup`, or plain strings to escape.

    Returns:
        The stylesheet followed by the content.
    """
    return load_stylesheet() + render_block("rte", render_block("rte-stack", *children))


def render_caption(text: str) -> Markup:
    """Render secondary text in a small font.

    Args:
        text: Escaped unless it is `Markup`.

    Returns:
        A block element.
    """
    return load_macros("elements").render_caption(text)


def render_text(text: str) -> Markup:
    """Render text with its whitespace preserved.

    Args:
        text: Escaped unless it is `Markup`.

    Returns:
        A block element.
    """
    return load_macros("elements").render_text(text)


def render_strong(text: str) -> Markup:
    """Render bold text.

    Args:
        text: Escaped unless it is `Markup`.

    Returns:
        An inline element.
    """
    return Markup("<strong>{}</strong>").format(text)


def render_tag(text: str, css_class: str = "") -> Markup:
    """Render a badge.

    Args:
        text: Escaped unless it is `Markup`.
        css_class: Separated by spaces: "yes", "no" or "against" for the colour, and "wrap" to allow line breaks.

    Returns:
        An inline element.
    """
    return load_macros("elements").render_tag(text, css_class)


def render_heading(title: str, hint: str = "", *, level: int = 4) -> Markup:
    """Render a heading.

    Args:
        title: Escaped unless it is `Markup`.
        hint: A caption beside the title.
        level: The heading level. The stylesheet covers 3 and 4.

    Returns:
        A block element.
    """
    return load_macros("elements").render_heading(title, hint, level)


def render_list(items: Iterable[str]) -> Markup:
    """Render a numbered list.

    Args:
        items: `Markup`, or plain strings to escape.

    Returns:
        An `<ol>` element.
    """
    return load_macros("elements").render_list(items)


def render_table(
    rows: Sequence[Mapping[str, object]],
    *,
    caption: str = "",
    signed: bool = False,
    is_prose: bool = False,
    raw_headings: bool = False,
) -> Markup:
    """Render records as a table.

    Args:
        rows: Records with the same keys in the same order. The keys become the column headings.
        caption: Text above the table.
        signed: Prefix positive floats with "+".
        is_prose: Left-align and wrap the cells, for sentences rather than numbers.
        raw_headings: Use the keys as headings without formatting, for column names that the user supplied.

    Returns:
        A horizontally scrollable table, or empty markup if `rows` is empty.
    """
    if not rows:
        return Markup()
    headings = [key if raw_headings else formatting.format_heading(key) for key in rows[0]]
    cells = [[formatting.format_value(value, signed=signed) for value in row.values()] for row in rows]
    return load_macros("elements").render_table(headings, cells, caption, is_prose)
