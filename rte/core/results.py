"""Notebook support that all result types share."""

from collections.abc import Mapping, Sequence
from functools import singledispatch
from typing import Any

lazy import pandas as pd

_MAX_SUMMARY_CHARACTERS = 300


class BaseResult:
    """Provides a short repr, an HTML repr and conversion to a DataFrame."""

    __slots__ = ()

    def summarize(self) -> str:
        """Summarize the result for its repr.

        Returns:
            One line of text.

        Raises:
            NotImplementedError: The subclass does not override this method.
        """
        raise NotImplementedError

    def to_records(self) -> Sequence[Mapping[str, Any]]:
        """Convert the result to table rows.

        Returns:
            One mapping from column name to value per row.

        Raises:
            NotImplementedError: The subclass does not override this method.
        """
        raise NotImplementedError

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a DataFrame.

        Returns:
            One row per record of `to_records`.
        """
        return pd.DataFrame(list(self.to_records()))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summarize()[:_MAX_SUMMARY_CHARACTERS]}>"

    def _repr_html_(self) -> str | None:
        return render_html(self)


@singledispatch
def render_html(result: object) -> str | None:
    """Render a result for a notebook.

    Args:
        result: Any result. `rte.rendering.notebook` registers an implementation per type.

    Returns:
        HTML, or None for an unregistered type, which makes the notebook display the repr.
    """
    return None
