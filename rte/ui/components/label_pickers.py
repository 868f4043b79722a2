"""The pickers that assign a meaning to each label of an uploaded file."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import streamlit as st

from rte.rendering import formatting
from rte.ui.components import widgets
from rte.ui.components.display import escape_markdown

AUTOMATIC_LABEL = "Automatic"

_MEANINGS = ("entailment", "no_entailment", "contradiction", "unknown", "none")


def render_label_pickers(
    values: Sequence[str],
    get_mapping: Callable[[], Mapping[str, str] | str | None],
    set_mapping: Callable[[dict[str, str] | None], None],
    *,
    name: str,
    scope: object,
) -> None:
    """Render one selectbox for each label value.

    Args:
        values: The distinct values of the file's label column.
        get_mapping: Returns the meanings by value. It is called at each change, since one run may apply several.
        set_mapping: Receives the new meanings, or None if all are automatic.
        name: The prefix of the widget names.
        scope: Identifies the upload. The widgets are replaced when it changes.
    """

    def copy_mapping() -> dict[str, str]:
        mapping = get_mapping()
        return dict(mapping) if isinstance(mapping, Mapping) else {}

    def set_meaning(changed_value: str, new_meaning: str | None) -> None:
        mapping = copy_mapping() | {changed_value: new_meaning}
        set_mapping({value: meaning for value, meaning in mapping.items() if meaning} or None)

    options = {None: AUTOMATIC_LABEL} | {meaning: formatting.format_label(meaning) for meaning in _MEANINGS}
    with st.grid(5, min_column_width=150):
        for value in values:
            label, on_change = f"{escape_markdown(value)} means", partial(set_meaning, value)
            meaning = copy_mapping().get(value)
            widgets.render_selectbox(label, options, meaning, on_change, name=f"{name}:label:{value}", scope=scope)
