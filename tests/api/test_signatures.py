"""The signatures and docstrings of the public functions are a complete reference."""

import dataclasses
import inspect
import pydoc
import re

import pytest

import rte
from rte.datasets.columns import ReadOptions
from rte.inference.options import EngineOptions, SystemOptions

FUNCTION_NAMES = [name for name in rte.__all__ if name.islower()]
NO_ENGINE_OPTIONS = {"commitments", "compare", "read_pairs", "read_predictions", "train", "tune", "write_pairs"}


@pytest.mark.parametrize("name", FUNCTION_NAMES)
def test_docstring_args_match_signature(name):
    function = getattr(rte, name)
    parameters = inspect.signature(function).parameters
    args_section = function.__doc__.partition("Args:\n")[2].partition("\n\n")[0]
    assert re.findall(r"^    (\S+):", args_section, re.MULTILINE) == list(parameters)
    assert all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters.values())


@pytest.mark.parametrize("name", sorted(set(FUNCTION_NAMES) - NO_ENGINE_OPTIONS))
def test_help_lists_engine_options(name):
    function = getattr(rte, name)
    parameters, help_text = inspect.signature(function).parameters, pydoc.plaintext.document(function)
    for option, annotation in EngineOptions.__annotations__.items():
        assert (parameters[option].kind, parameters[option].default) == (inspect.Parameter.KEYWORD_ONLY, None)
        assert f"{option}: {annotation.__metadata__[0].help}" in help_text


def test_tune_signature_has_only_system_options():
    options = inspect.signature(rte.tune).parameters.keys() & EngineOptions.__annotations__.keys()
    assert options == SystemOptions.__annotations__.keys()


def test_signature_defaults_are_valid_arguments():
    arguments = inspect.signature(rte.evaluate).bind("starter")
    arguments.apply_defaults()
    assert rte.evaluate(*arguments.args, **arguments.kwargs) == rte.evaluate("starter")


def test_read_pairs_keywords_match_read_options():
    _, *keywords = inspect.signature(rte.read_pairs).parameters.values()
    batch_options = ("answer_column", "sources_column", "question_column")
    fields = [field for field in dataclasses.fields(ReadOptions) if field.name not in batch_options]
    expected = [(field.name, field.default) for field in fields]
    assert [(keyword.name, keyword.default) for keyword in keywords] == expected
    assert all(keyword.annotation is not keyword.empty for keyword in keywords)
