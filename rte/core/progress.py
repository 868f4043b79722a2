"""Progress reporting, rendered by the display that is active in the current context."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class ProgressTask(NamedTuple):
    """An operation whose progress is displayed."""

    title: str
    total: int | None
    """The step count, or None if it is unknown."""
    is_one_off: bool
    """True for a download or other long one-time job, which is logged even if stderr is not a terminal."""


ProgressCallback = Callable[[int], None]
ProgressDisplay = Callable[[ProgressTask], AbstractContextManager[ProgressCallback]]


@contextmanager
def _show_terminal_progress(task: ProgressTask) -> Iterator[ProgressCallback]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        if task.is_one_off:
            console.print(f"{task.title} ...", markup=False, highlight=False, soft_wrap=True)
        yield lambda steps: None
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task_id = bar.add_task(task.title, total=task.total)
        yield lambda steps: bar.advance(task_id, steps)


current_display: ContextVar[ProgressDisplay] = ContextVar("display", default=_show_terminal_progress)


def track_task(
    title: str, total: int | None = None, *, is_one_off: bool = False
) -> AbstractContextManager[ProgressCallback]:
    """Display a task's progress for the duration of a `with` block.

    Args:
        title: The text beside the progress bar.
        total: The step count, or None if it is unknown.
        is_one_off: Whether to log `title` even if stderr is not a terminal.

    Returns:
        A context manager that yields a callback. Call it with the number of steps completed since the last call.
    """
    return current_display.get()(ProgressTask(title, total, is_one_off))
