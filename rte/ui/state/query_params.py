"""Serialization of the session state to URL query parameters, so that a reload, Back and a link all restore it.

Default values are omitted. Private text is never serialized: a marker represents it, which restores it within the same
session and produces a warning in any other.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from rte.core.errors import RteError
from rte.datasets import named
from rte.evaluation.error_analysis import DISPUTED_LABELS, FALSE_NEGATIVE, FALSE_POSITIVE, ErrorFilter
from rte.inference.engine import Engine
from rte.systems import registry
from rte.systems.settings import Settings, Thresholds
from rte.ui.state.datasets import load_named_dataset
from rte.ui.state.page_state import ALL_ERRORS, DEFAULT_SIDES, ErrorsPageState, OpenPair, build_side_options
from rte.ui.state.session_state import SessionState, get_default_pair

QueryParams = dict[str, list[str]]

_PRIVATE_MARKER = "own"


def serialize_state(state: SessionState) -> QueryParams:
    """Convert the session state to query parameters.

    Args:
        state: If its open pair is private, the pair is added to its history.

    Returns:
        The values by key. "set" is always present, so the result is never empty.
    """
    params: dict[str, object] = {"set": _PRIVATE_MARKER if state.uses_upload else state.dataset_name}
    params["system"] = state.selected_system_name if state.has_system(state.selected_system_name) else None
    params["classifier"] = None if state.classifier == "tree" else state.classifier
    for system_name, engine in state.get_loaded_engines().items():
        params |= _serialize_settings(system_name, engine)
    if state.selected_task in (*named.TASKS, ""):
        params["sliders"] = state.selected_task or "other"
    params |= _serialize_pair(state) | _serialize_filters(state) | _serialize_comparison(state)
    return {
        key: list(map(str, value)) if isinstance(value, tuple) else [str(value)]
        for key, value in params.items()
        if value not in (None, "", ())
    }


def restore_state(state: SessionState, query: Mapping[str, Sequence[str]]) -> list[str]:
    """Restore the session state from query parameters. An invalid part does not prevent restoring the others.

    Args:
        state: Modified in place.
        query: Untrusted values by key. If a single-valued key is repeated, its last value is used.

    Returns:
        One warning for each part that could not be restored.
    """
    params = {key: values[-1] for key, values in query.items() if values}
    restore_functions: dict[str, Callable[[SessionState, Mapping[str, str]], list[str] | None]] = {
        "data set": _restore_dataset,
        "system": _restore_system,
        "settings": _restore_settings,
        "pair": _restore_pair,
        "comparison": _restore_comparison,
        "filters": partial(_restore_filters, query=query),
    }
    warnings = []
    for part_name, restore_part in restore_functions.items():
        try:
            warnings += restore_part(state, params) or []
        except KeyError, ValueError, RteError:
            warnings.append(f"The {part_name} in this address could not be used.")
    return warnings


def _restore_dataset(state: SessionState, params: Mapping[str, str]) -> list[str]:
    name = params.get("set", named.DEFAULT_NAME)
    if name == _PRIVATE_MARKER:
        state.uses_upload = state.uploaded_dataset is not None
        if not state.uses_upload:
            return [f"An uploaded set is not kept in the address, so this is {state.dataset_name}. Upload it again."]
    elif name in named.DESCRIPTIONS:
        state.dataset_name, state.uses_upload = name, False
    else:
        raise KeyError(name)
    return []


def _restore_system(state: SessionState, params: Mapping[str, str]) -> list[str]:
    name = params.get("system")
    if name is not None and not state.has_system(name):
        if name.startswith("predictions"):
            return ["Uploaded predictions are not kept in the address. Upload them again on the Data page."]
        raise KeyError(name)
    state.selected_system_name = name
    is_neural = params.get("classifier") == "neural" and "neural" in registry.list_installed_systems()
    state.select_classifier("neural" if is_neural else "tree")
    return []


def _serialize_settings(system_name: str, engine: Engine) -> dict[str, object]:
    """Return parameters such as lexical.unigram=0.7 and, for per-task thresholds, lexical.QA.votes=3."""
    settings = engine.settings
    params = _serialize_thresholds(system_name, settings, Settings.create_default(engine.system))
    for task, thresholds in settings.per_task.items():
        if task in named.TASKS:
            prefix = f"{system_name}.{task}"
            params |= _serialize_thresholds(prefix, thresholds, settings) | {f"{prefix}.votes": thresholds.votes}
        else:
            params[f"{system_name}.tasks"] = _PRIVATE_MARKER
    return params


def _serialize_thresholds(prefix: str, thresholds: Thresholds, defaults: Thresholds) -> dict[str, object]:
    """Return only the values that differ from `defaults`. A voter without a cut-off is "off"."""
    params: dict[str, object] = {}
    for voter_name, default_cutoff in defaults.cutoffs.items():
        if (cutoff := thresholds.cutoffs.get(voter_name, "off")) != default_cutoff:
            params[f"{prefix}.{voter_name}"] = cutoff
    if thresholds.votes != defaults.votes:
        params[f"{prefix}.votes"] = thresholds.votes
    return params


def _parse_thresholds(prefix: str, params: Mapping[str, str], defaults: Thresholds) -> Thresholds:
    values = {name: params.get(f"{prefix}.{name}", cutoff) for name, cutoff in defaults.cutoffs.items()}
    cutoffs = {name: float(value) for name, value in values.items() if value != "off"}
    return Thresholds(cutoffs=frozendict(cutoffs), votes=int(params.get(f"{prefix}.votes", defaults.votes)))


def _restore_settings(state: SessionState, params: Mapping[str, str]) -> list[str]:
    state.selected_task = "" if params.get("sliders") == "other" else params.get("sliders")
    # A loaded system without parameters is reset to its defaults.
    candidate_names = {key.partition(".")[0] for key in params} | state.get_loaded_engines().keys()
    warnings = []
    for name in candidate_names.intersection(state.system_names):
        settings = Settings.create_default(state.custom_systems.get(name, name))
        settings = settings.replace_thresholds(None, _parse_thresholds(name, params, settings))
        for task in named.TASKS:
            if f"{name}.{task}.votes" in params:
                settings = settings.replace_thresholds(task, _parse_thresholds(f"{name}.{task}", params, settings))
        if params.get(f"{name}.tasks") == _PRIVATE_MARKER:
            private_thresholds = state.private_task_thresholds.get(name, {})
            if not private_thresholds:
                warnings.append("Settings for an upload's own tasks are not kept in the address. Load their file.")
            settings = settings.model_copy(update={"per_task": settings.per_task | private_thresholds})
        state.set_settings(settings, name)
    return warnings


def _serialize_pair(state: SessionState) -> dict[str, object]:
    pair = state.open_pair
    if pair == get_default_pair():
        return {}
    dataset_name = pair.dataset_name if pair.is_public else _PRIVATE_MARKER
    pair_id = pair.original.id if pair.is_public else state.pair_history.add(pair)
    return {"pair": f"{dataset_name}.{pair_id}", "from": "compare" if pair.is_compared else None}


def _restore_pair(state: SessionState, params: Mapping[str, str]) -> list[str]:
    dataset_name, _, pair_id = params.get("pair", "").partition(".")
    is_compared = params.get("from") == "compare"
    if "pair" not in params:
        state.set_open_pair(get_default_pair())
    elif dataset_name == _PRIVATE_MARKER:
        private_pair = state.pair_history.get(pair_id)
        if private_pair is None:
            state.set_open_pair(get_default_pair())
            return ["A pair of your own is not kept in the address, so an example is open."]
        state.set_open_pair(replace(private_pair, is_compared=is_compared))
    elif dataset_name in named.DESCRIPTIONS:  # any other value could be the path of a file on the server
        pair = load_named_dataset(dataset_name).pairs_by_id[pair_id]
        state.set_open_pair(OpenPair(pair, pair.text, pair.hypothesis, dataset_name, is_compared))
    else:
        raise KeyError(dataset_name)
    return []


def _serialize_filters(state: SessionState) -> dict[str, object]:
    error_filter = state.errors_page.filter
    params: dict[str, object] = {
        "voted": error_filter.fired_voters,
        "length": error_filter.word_count_range and "{}-{}".format(*error_filter.word_count_range),
        "kind": None if state.errors_page.error_type == ALL_ERRORS else state.errors_page.error_type,
        "page": None if state.errors_page.page == 1 else state.errors_page.page,
    }
    if not state.uses_upload:  # for an upload, these values are private text
        params |= {"task": error_filter.tasks, "words": error_filter.words, "slice": error_filter.slices}
    return params


def _restore_filters(state: SessionState, params: Mapping[str, str], query: Mapping[str, Sequence[str]]) -> None:
    lengths = None
    if "length" in params:
        min_length, max_length = sorted(map(int, params["length"].split("-")))
        lengths = min_length, max_length
    tasks, voters, slices = (tuple(query.get(key, ())) for key in ("task", "voted", "slice"))
    words = params.get("words", "")
    if state.uses_upload:  # these values are not in the URL
        tasks, words, slices = (
            state.errors_page.filter.tasks,
            state.errors_page.filter.words,
            state.errors_page.filter.slices,
        )
    error_type = params.get("kind", ALL_ERRORS)
    if error_type not in (ALL_ERRORS, FALSE_POSITIVE, FALSE_NEGATIVE, DISPUTED_LABELS):
        raise ValueError(error_type)
    page = max(1, int(params.get("page", 1)))
    state.errors_page = ErrorsPageState(ErrorFilter(tasks, voters, words, lengths, slices), error_type, page)


def _serialize_comparison(state: SessionState) -> dict[str, object]:
    sides = {name: side.query_value for name, side in state.results_page.sides.items() if side != DEFAULT_SIDES[name]}
    return {"view": "compare" if state.results_page.is_comparing else None, **sides}


def _restore_comparison(state: SessionState, params: Mapping[str, str]) -> None:
    state.results_page.is_comparing = params.get("view") == "compare"
    for name, default in DEFAULT_SIDES.items():
        state.results_page.sides[name] = (
            build_side_options(state.system_names)[params[name]] if name in params else default
        )
