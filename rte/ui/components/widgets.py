"""Controlled widgets: each displays a value of the session state and passes changes to a callback, but stores nothing.

The browser sends every widget's value with every message, and a message may be older than the state. A widget is
therefore identified by its `name` and its `scope`, which is what it was rendered for. When the scope changes, or other
code changes the value, a widget with a new key replaces it, and messages from the old one are ignored. Values are never
written into an existing widget.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import streamlit as st

from rte.core import limits
from rte.core.errors import RteError
from rte.datasets.input_file import InputFile
from rte.ui import session
from rte.ui.components.display import show_error

type OnChange[Value] = Callable[[Value], object]

_serial_numbers = count()


@dataclass
class _Widget:
    key: str
    scope: object
    value: Any
    """The last value known to be displayed in the browser."""
    on_change: OnChange[Any]
    error: RteError | None = None
    """The error that the last call of `on_change` raised."""
    is_rendered: bool = True
    """Whether the current run has rendered it."""


def _get_widgets() -> dict[str, _Widget]:
    return st.session_state.setdefault("widgets", {})


def _register_widget(name: str, value: Any, on_change: OnChange[Any], scope: object = None) -> str:
    """Return the widget's Streamlit key, which is new if `scope` or `value` differs from the registered one."""
    widget = _get_widgets().get(name)
    if widget is None or widget.scope != scope or _normalize_value(widget.value) != _normalize_value(value):
        widget = _get_widgets()[name] = _Widget(f"{name}#{next(_serial_numbers)}", scope, value, on_change)
    widget.on_change, widget.is_rendered = on_change, True
    return widget.key


def _normalize_value(value: Any) -> Any:
    """A slider may send 0.7000000000000001 for 0.7, and a range as a list."""
    if isinstance(value, float):
        return round(value, 6)
    return tuple(value) if isinstance(value, list) else value


def apply_changes() -> None:
    """Call `on_change` for each widget that the user has changed. This must run before any widget is rendered.

    Streamlit's callbacks are not used, because one is lost if a newer message interrupts its run.
    """
    for widget in list(_get_widgets().values()):
        widget.is_rendered = False
        received_value = st.session_state.get(widget.key, widget.value)
        if _normalize_value(received_value) != _normalize_value(widget.value):
            widget.value, widget.error = received_value, None
            try:
                widget.on_change(received_value)
            except RteError as error:
                widget.error = error
            session.clear_restore_warnings()


def remove_stale_widgets() -> None:
    """Unregister the widgets that this run did not render. This must run at the end of a run."""
    st.session_state.widgets = {name: widget for name, widget in _get_widgets().items() if widget.is_rendered}


def make_callback(action: Callable[..., object], *arguments: object) -> Callable[[], None]:
    """Wrap a click handler so that the changes made before the click are applied first.

    Args:
        action: The handler. Its return value is ignored.
        *arguments: Passed to `action`.

    Returns:
        A Streamlit callback.
    """

    def handle_click() -> None:
        apply_changes()
        session.clear_restore_warnings()
        action(*arguments)

    return handle_click


def render_button(
    label: str, action: Callable[..., object], *arguments: object, key: str, icon: str | None = None, **style: Any
) -> None:
    """Render a button.

    Args:
        label: Markdown.
        action: Called on a click, before the next run.
        *arguments: Passed to `action`.
        key: Must identify the target of the action, so that a late click cannot apply to a different target.
        icon: The name of a Material icon, such as "close".
        **style: Passed to `st.button`.
    """
    st.button(label, key=key, on_click=make_callback(action, *arguments), icon=icon and f":material/{icon}:", **style)


def create_button_column(on_click: Callable[[int], object], key: str) -> Any:
    """Create a table column of buttons.

    Args:
        on_click: Receives the index of the clicked row.
        key: Must identify the table's rows, so that a late click cannot apply to a different row.

    Returns:
        An entry for the `column_config` of `st.dataframe`.
    """
    callback = make_callback(lambda: on_click(st.session_state[key].row))
    return st.column_config.ButtonColumn("", key=key, pinned=True, on_click=callback)


def render_text_area(label: str, value: str, on_change: OnChange[str], *, name: str, **style: Any) -> None:
    """Render a multi-line text field.

    Args:
        label: Markdown.
        value: The text in the session state.
        on_change: Receives the new text when the user commits an edit.
        name: Unique on the page.
        **style: Passed to `st.text_area`.
    """
    st.text_area(label, value, key=_register_widget(name, value, on_change), **style)


def render_text_input(label: str, value: str, on_change: OnChange[str], *, name: str, **style: Any) -> None:
    """Render a single-line text field.

    Args:
        label: Markdown.
        value: The text in the session state.
        on_change: Receives the new text when the user commits an edit.
        name: Unique on the page.
        **style: Passed to `st.text_input`.
    """
    st.text_input(label, value, key=_register_widget(name, value, on_change), **style)


def render_toggle(
    label: str, value: bool, on_change: OnChange[bool], *, name: str, scope: object = None, **style: Any
) -> None:
    """Render a toggle switch.

    Args:
        label: Markdown.
        value: The flag in the session state.
        on_change: Receives the new flag.
        name: Unique on the page.
        scope: The widget is replaced when this changes.
        **style: Passed to `st.toggle`.
    """
    st.toggle(label, value, key=_register_widget(name, value, on_change, scope), **style)


def render_integer_input(label: str, value: int, on_change: OnChange[int], *, name: str, **style: Any) -> None:
    """Render an integer field.

    Args:
        label: Markdown.
        value: The integer in the session state.
        on_change: Receives the new integer.
        name: Unique on the page.
        **style: Passed to `st.number_input`.
    """
    st.number_input(label, value=value, key=_register_widget(name, value, on_change), **style)


def render_slider(label: str, value: Any, on_change: OnChange[Any], *, name: str, scope: object, **style: Any) -> None:
    """Render a slider.

    Args:
        label: Markdown.
        value: A number, or two numbers for a range.
        on_change: Receives the new value. A range may be a list or a tuple.
        name: Unique on the page.
        scope: The widget is replaced when this changes.
        **style: Passed to `st.slider`.
    """
    st.slider(label, value=value, key=_register_widget(name, value, on_change, scope), **style)


def render_pagination(page_count: int, page: int, on_change: OnChange[int], *, name: str, scope: object) -> None:
    """Render a page selector.

    Args:
        page_count: At least 1. The widget is replaced when this changes.
        page: The current page, from 1.
        on_change: Receives the new page.
        name: Unique on the page.
        scope: The widget is replaced when this changes.
    """
    st.pagination(page_count, default=page, key=_register_widget(name, page, on_change, (page_count, scope)))


def render_selectbox[Value](
    label: str,
    options: Mapping[Value, str],
    value: Value | None,
    on_change: OnChange[Value],
    *,
    name: str,
    scope: object = None,
    **style: Any,
) -> None:
    """Render a drop-down list.

    Args:
        label: Markdown.
        options: The label of each value, in display order.
        value: The selected value. If it is not in `options`, nothing is selected.
        on_change: Receives the new value. It is not called when the selection is cleared.
        name: Unique on the page.
        scope: The widget is replaced when this or `options` changes.
        **style: Passed to `st.selectbox`.
    """
    values_by_label = _map_labels_to_values(options)
    selected_index = next((index for index, option in enumerate(options) if option == value), None)
    selected_label = None if selected_index is None else list(values_by_label)[selected_index]

    def handle_change(new_label: str | None) -> None:
        if new_label in values_by_label:
            on_change(values_by_label[new_label])

    key = _register_widget(name, selected_label, handle_change, (values_by_label, scope))
    st.selectbox(label, values_by_label, selected_index, key=key, **style)


def render_segmented_control[Value](
    label: str, options: Mapping[Value, str], value: Value, on_change: OnChange[Value], *, name: str
) -> None:
    """Render a row of buttons of which exactly one is selected.

    Args:
        label: For screen readers only.
        options: The label of each value, in display order.
        value: The selected key of `options`.
        on_change: Receives the new value.
        name: Unique on the page.
    """
    values, default = _map_labels_to_values(options), options[value]
    key = _register_widget(name, default, lambda new_label: on_change(values.get(new_label, value)), values)
    st.segmented_control(label, values, default=default, required=True, key=key, label_visibility="collapsed")


def render_multiselect[Value](
    label: str,
    options: Mapping[Value, str],
    values: Sequence[Value],
    on_change: OnChange[tuple[Value, ...]],
    *,
    name: str,
    **style: Any,
) -> None:
    """Render a drop-down list with multiple selection.

    Args:
        label: Markdown.
        options: The label of each value, in display order.
        values: The selected keys of `options`.
        on_change: Receives all selected values.
        name: Unique on the page.
        **style: Passed to `st.multiselect`.
    """
    values_by_label = _map_labels_to_values(options)
    selected_labels = [list(values_by_label)[list(options).index(value)] for value in values]

    def handle_change(new_labels: list[str]) -> None:
        on_change(tuple(values_by_label[new_label] for new_label in new_labels if new_label in values_by_label))

    key = _register_widget(name, selected_labels, handle_change, values_by_label)
    st.multiselect(label, values_by_label, selected_labels, key=key, **style)


def _map_labels_to_values[Value](options: Mapping[Value, str]) -> dict[str, Value]:
    """The browser identifies an option by its label, so a duplicate label gets its position as a suffix."""
    values_by_label: dict[str, Value] = {}
    for position, (value, label) in enumerate(options.items(), 1):
        values_by_label[f"{label} ({position})" if label in values_by_label else label] = value
    return values_by_label


def render_uploader(
    label: str, on_upload: Callable[..., object], *, name: str, accept_multiple: bool = False, **style: Any
) -> None:
    """Render a file uploader that is empty again after each upload.

    Args:
        label: Markdown.
        on_upload: Receives one `InputFile` argument per file. An `RteError` from it is displayed below the widget.
        name: Unique on the page.
        accept_multiple: If false, `on_upload` always receives exactly one file.
        **style: Passed to `st.file_uploader`. `max_upload_size` is in MB and defaults to the app's limit.
    """

    def handle_change(uploads: Any) -> None:
        if uploads:
            on_upload(*(InputFile(file.name, file.getvalue()) for file in (uploads if accept_multiple else [uploads])))

    previous_widget = _get_widgets().get(name)
    key = _register_widget(name, [] if accept_multiple else None, handle_change)
    style.setdefault("max_upload_size", limits.MAX_UPLOAD_BYTES // limits.MEGABYTE)
    st.file_uploader(label, accept_multiple_files=accept_multiple, key=key, **style)
    if previous_widget and previous_widget.error:
        _get_widgets()[name].error = previous_widget.error
        show_error(previous_widget.error)
