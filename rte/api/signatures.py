"""Exposes the keys of `**options: Unpack[...]` to `help()` and to tools that inspect a function at run time."""

import inspect
import re
from collections.abc import Callable
from typing import get_args

_OPTIONS_ENTRY_PATTERN = re.compile(r"\*\*options:.*")
_PYTHON_ONLY_HELP = {
    "system": " Also a function that takes a list of pairs and returns their scores or labels.",
    "settings": " Also an rte.Settings object.",
}


def expose_keyword_options[Function: Callable[..., object]](function: Function) -> Function:
    """List each option as a keyword-only parameter in `__signature__`, and with its help text in the docstring.

    Args:
        function: Its last parameter is `**options: Unpack[T]`, where `T` is a TypedDict of `rte.inference.options`.
            Its docstring has a one-line `**options:` entry, which is replaced.

    Returns:
        The same function, not a wrapper, so calls and the stack levels of warnings are unaffected.
    """
    signature = inspect.signature(function)
    *parameters, options = signature.parameters.values()
    (options_type,) = get_args(options.annotation)
    entries = []
    for name, annotation in options_type.__annotations__.items():
        value_type, cli_option = get_args(annotation)
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=value_type))
        entries.append(f"{name}: {cli_option.help}{_PYTHON_ONLY_HELP.get(name, '')}")
    function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    function.__doc__ = _OPTIONS_ENTRY_PATTERN.sub(lambda _: "\n    ".join(entries), function.__doc__ or "")
    return function
