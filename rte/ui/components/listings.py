"""Tables of pairs that open in Inspect, and lists of uploaded files."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import streamlit as st

from rte.core.pair import Pair
from rte.evaluation.tables import TableRows
from rte.rendering import formatting, html
from rte.ui import session
from rte.ui.components import widgets
from rte.ui.components.display import show_html
from rte.ui.state.datasets import LoadedDataset
from rte.ui.state.page_state import FileList

_LABEL_COLUMN_TITLES = {"label": "Gold", "first": "A", "second": "B"}
_MAX_FILES_WITH_BUTTONS = 12


def open_in_inspect(pair: Pair, dataset: LoadedDataset | None = None, is_compared: bool = False) -> None:
    """Open a pair and request the Inspect page.

    Args:
        pair: Replaces the open pair.
        dataset: The dataset that contains it, if any.
        is_compared: Whether it is a disagreement from the comparison on Results.
    """
    session.get_state().load_pair(pair, dataset, is_compared=is_compared)
    session.request_page("inspect")


def render_pair_table(
    rows: TableRows,
    pairs: Sequence[Pair],
    dataset: LoadedDataset | None,
    *,
    name: str,
    is_compared: bool = False,
    height: Any = "auto",
) -> None:
    """Render a table with an Inspect button in each row.

    Args:
        rows: At least one row. All rows have the same keys.
        pairs: One per row. The widget key depends on their identity, so a late click cannot open a different pair.
        dataset: The dataset that contains the pairs, if any.
        name: The prefix of the widget key.
        is_compared: Whether the pairs are disagreements from the comparison on Results.
        height: Pixels, or "auto".
    """
    columns: dict[str, list[Any]] = {"open": ["Inspect"] * len(rows)}
    columns |= {column: [row[column] for row in rows] for column in rows[0]}
    for column in _LABEL_COLUMN_TITLES.keys() & columns.keys():
        columns[column] = [label and formatting.format_label(label) for label in columns[column]]
    key = f"{name}:{dataset and dataset.token}:{hash(tuple(map(id, pairs)))}"
    config: dict[str, Any] = {column: formatting.format_heading(column) for column in rows[0]}
    config |= {column: st.column_config.TextColumn(title, width=110) for column, title in _LABEL_COLUMN_TITLES.items()}
    config["open"] = widgets.create_button_column(lambda row: open_in_inspect(pairs[row], dataset, is_compared), key)
    st.dataframe(pa.table(columns), column_config=config, hide_index=True, height=height, placeholder="")


def render_file_list(uploads: FileList, *, name: str) -> None:
    """Render the names of uploaded files, with buttons that remove them.

    Args:
        uploads: Above `_MAX_FILES_WITH_BUTTONS` files, they can only be removed all at once.
        name: Distinguishes this list in the widget keys.
    """
    files = uploads.files
    if len(files) > _MAX_FILES_WITH_BUTTONS:
        show_html(html.render_block("rte-pane", html.render_caption(", ".join(file.name for file in files))))
    elif files:
        list_area = st.container(horizontal=True)
        for file in files:
            with list_area.container(horizontal=True, wrap=False, vertical_alignment="center", width="content"):
                show_html(html.render_text(file.name))
                key = f"remove:{name}:{hash(file)}"
                widgets.render_button("Remove", uploads.remove, file, key=key, type="tertiary", icon="close")
    if len(files) > 3:
        key = f"remove:{name}:{hash(tuple(files))}"
        widgets.render_button(f"Remove all {len(files):,} files", setattr, uploads, "files", [], key=key)
