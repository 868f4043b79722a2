"""The public functions, which `rte` re-exports."""

from rte.rendering import notebook  # noqa: F401 (registers how a notebook displays each result)
