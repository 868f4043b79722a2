"""The public functions that evaluate a system on a data set. Each derives its result from one score table."""

import logging
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Unpack

from rte.api.inputs import LabelledArgument, LabelsArgument, PairsArgument, coerce_pairs, select_output_cache
from rte.api.signatures import expose_keyword_options
from rte.core.errors import InputError
from rte.core.pair import Pair
from rte.datasets.columns import ReadOptions
from rte.datasets.dataset import Dataset
from rte.datasets.predictions.join import join_predictions_to_pairs
from rte.datasets.predictions.table import read_prediction_table
from rte.datasets.predictions.values import select_output_columns
from rte.evaluation import batch_scoring, tables, tuning
from rte.evaluation.comparison import Comparison, EvaluationRun, compare_runs
from rte.evaluation.error_analysis import ErrorFilter, ErrorReport, collect_errors
from rte.evaluation.metrics import Report, build_report
from rte.evaluation.probes import ProbeReport, ScoredPerturbations
from rte.evaluation.scored_dataset import ScoredDataset, require_labels
from rte.evaluation.slicing import Slicer, SliceReport
from rte.inference import runner
from rte.inference.engine import Engine, create_engine
from rte.inference.options import EngineOptions, SystemOptions
from rte.systems.custom.callable_system import JudgeFunction, is_function_reference
from rte.systems.custom.precomputed_system import PrecomputedSystem, PredictionsArgument
from rte.systems.settings import Settings
from rte.verification.batches import AnswerBatch

type ComparedSystem = str | JudgeFunction | Settings

_logger = logging.getLogger("rte")


class Evaluator:
    """A data set that is opened once and can be scored by any number of systems."""

    def __init__(self, pairs: LabelledArgument, cache: bool | None, labels: LabelsArgument = None) -> None:
        """Open and validate the data set.

        Args:
            pairs: Pairs, or a batch of answers with their sources.
            cache: Whether to use the disk cache. None does so only for a named public data set.
            labels: What the labels mean, in `pairs` and in any predictions.

        Raises:
            InputError: If `pairs` is empty or cannot be read.
        """
        self.cache, self._labels = select_output_cache(pairs, cache), labels
        self._source = coerce_pairs(pairs, ReadOptions(labels=labels), allow_answer_batch=True)

    @cached_property
    def pairs(self) -> list[Pair]:
        """The pairs, numbered from 1 if none has an id. Raises InputError for a batch of answers."""
        if isinstance(self._source, AnswerBatch):
            raise InputError(f"pairs must be texts with hypotheses, got answers with sources in {self._source.name}.")
        pairs = list(self._source)
        if any(pair.id for pair in pairs):
            return pairs
        return [replace(pair, id=str(pair_id)) for pair_id, pair in enumerate(pairs, 1)]

    @cached_property
    def slicer(self) -> Slicer:
        """The slices of the labelled pairs. The first access tags them."""
        cells = self._source.read_extra_cells() if isinstance(self._source, Dataset) else ()
        return Slicer.from_pairs(self.pairs, cells, self.cache)

    def create_engine(self, predictions: PredictionsArgument = None, **options: Unpack[EngineOptions]) -> Engine:
        """Create the engine to evaluate: by default the lexical system or, for answers, the most accurate installed.

        Args:
            predictions: Precomputed outputs, which are joined to the pairs and used as the system.
            **options: The system and its settings.

        Returns:
            The system with its settings.

        Raises:
            InputError: If the options are invalid or conflict, or `predictions` cannot be joined to the pairs.
        """
        if predictions is not None:
            if (system := options.get("system")) is not None:
                raise InputError(f"predictions and system are mutually exclusive, got system={system!r}. Omit one.")
            options["system"] = self._load_predictions(predictions)
        return create_engine(None if isinstance(self._source, AnswerBatch) else "lexical", **options)

    def _load_predictions(self, predictions: PredictionsArgument) -> PrecomputedSystem:
        require_labels(self.pairs)
        table = read_prediction_table(predictions)
        if table.options.labels is None:
            table = replace(table, options=replace(table.options, labels=self._labels))
        cells = self._source.read_cells() if isinstance(self._source, Dataset) else ()
        join = join_predictions_to_pairs(table, self.pairs, cells)
        system = PrecomputedSystem.from_table(table, self.pairs, join, select_output_columns(table, self.pairs, join))
        if table.has_user_columns:  # logging's default handler prints only warnings and errors, on standard error
            _logger.warning("%s: %s.", table.name, system.columns_used)
        if system.warning:
            warnings.warn(system.warning, stacklevel=5)
        return system

    def score_dataset(self, engine: Engine) -> EvaluationRun:
        """Score the data set.

        Args:
            engine: The system to run, with its settings.

        Returns:
            The scores of the labelled pairs or answers, and the engine's settings.

        Raises:
            InputError: If the data set has no labels.
            ResourceError: If the system's model cannot be loaded.
        """
        if isinstance(self._source, AnswerBatch):
            dataset = batch_scoring.score_labelled_answers(self._source, engine, cache=self.cache is not None)
        else:
            require_labels(self.pairs)
            table = runner.compute_score_table(engine.system, self.pairs, cache=self.cache)
            skipped_count = self._source.summary.skipped_count if isinstance(self._source, Dataset) else 0
            dataset = ScoredDataset.from_table(engine.system, self.pairs, table, skipped_count=skipped_count)
        return EvaluationRun(dataset, engine.settings)

    def run_system(self, predictions: PredictionsArgument, **options: Unpack[EngineOptions]) -> EvaluationRun:
        """Call `create_engine` and then `score_dataset`, with the errors of both.

        Args:
            predictions: Precomputed outputs, or None to run a system.
            **options: The system and its settings.

        Returns:
            The scores and the settings.
        """
        return self.score_dataset(self.create_engine(predictions, **options))


@expose_keyword_options
def evaluate(
    pairs: LabelledArgument,
    *,
    predictions: PredictionsArgument = None,
    labels: LabelsArgument = None,
    cache: bool | None = None,
    **options: Unpack[EngineOptions],
) -> Report:
    """Compute a system's accuracy, precision, recall, F1 and other metrics, overall and by task.

    The default system is the lexical one. For a batch of answers it is the most accurate one installed.

    Args:
        pairs: Labelled pairs: a path, a data set's name, a DataFrame, or an iterable of `Pair` objects, dicts or
            (text, hypothesis, label) tuples. Unlabelled pairs are excluded. Also a table of labelled answers with
            their sources, as for `verify_batch`. An answer counts as an entailment if all its claims are supported.
        predictions: Precomputed outputs to use instead of `system`: a path, a DataFrame, a list in the order of
            `pairs`, a dict by id, or the result of `read_predictions`.
        labels: What the labels in a file or table mean: a mapping, or a string like "1=entailment,0=no_entailment".
        cache: Whether to read and write scores in the disk cache. None does so only for a named public data set.
        **options: The system and its settings: the keys of `rte.inference.options.EngineOptions`.

    Returns:
        The metrics. `by_task` has a report for each task, and `signature` identifies what produced them.

    Raises:
        InputError: If `pairs` or `predictions` cannot be read, no pair has a label, or an option is invalid.
        ResourceError: If a model or corpus is missing and cannot be downloaded.
    """
    return build_report(*Evaluator(pairs, cache, labels).run_system(predictions, **options))


@expose_keyword_options
def tune(
    pairs: LabelledArgument,
    *,
    objective: tuning.Objective = "accuracy",
    per_task: bool = False,
    predictions: PredictionsArgument = None,
    labels: LabelsArgument = None,
    cache: bool | None = None,
    **options: Unpack[SystemOptions],
) -> tuning.TuningResult:
    """Tune a system's cut-offs and vote count, starting from its defaults, and cross-validate the search.

    The default system is the lexical one. For a batch of answers it is the most accurate one installed.

    Args:
        pairs: Labelled pairs: a path, a data set's name, a DataFrame, or an iterable of `Pair` objects, dicts or
            (text, hypothesis, label) tuples. Unlabelled pairs are excluded. Also a table of labelled answers with
            their sources. At least 10 are needed, with both labels among them.
        objective: The metric to maximize: "accuracy", "f1" (of entailment) or "f1_no_entailment".
        per_task: Whether to also fit separate thresholds for each task that has at least 30 pairs.
        predictions: Precomputed outputs to use instead of `system`: a path, a DataFrame, a list in the order of
            `pairs`, a dict by id, or the result of `read_predictions`. They must include scores.
        labels: What the labels in a file or table mean: a mapping, or a string like "1=entailment,0=no_entailment".
        cache: Whether to read and write scores in the disk cache. None does so only for a named public data set.
        **options: The system: the keys of `rte.inference.options.SystemOptions`.

    Returns:
        The tuned `settings`, and their metrics. Report `cross_validated_accuracy`, since `accuracy` is optimistic.

    Raises:
        InputError: If an argument is invalid, there are too few labelled pairs, or the system returns only labels.
        ResourceError: If a model or corpus is missing and cannot be downloaded.
        TypeError: If `settings`, `votes` or `cutoff` is passed, since those are what is tuned.
    """
    for name in options.keys() - SystemOptions.__annotations__.keys():
        raise TypeError(f"tune() got an unexpected keyword argument {name!r}.")
    dataset, _ = Evaluator(pairs, cache, labels).run_system(predictions, **options)
    return tuning.tune_settings(dataset, objective=objective, per_task=per_task)


@expose_keyword_options
def ablate(pairs: PairsArgument, *, cache: bool | None = None, **options: Unpack[EngineOptions]) -> tables.Ablation:
    """Measure the accuracy of a system, by default the lexical one, without each of its methods or stages.

    The settings are not tuned again, so removing a method leaves the number of required votes unchanged.

    Args:
        pairs: Labelled pairs: a path, a data set's name, a DataFrame, or an iterable of `Pair` objects, dicts or
            (text, hypothesis, label) tuples. Unlabelled pairs are excluded.
        cache: Whether to read and write scores in the disk cache. None does so only for a named public data set.
        **options: The system and its settings: the keys of `rte.inference.options.EngineOptions`.

    Returns:
        A list with a dict for each component: `system`, `removed` (the component's name), `accuracy`, `difference`
        (from the complete system's accuracy) and `by_task`.

    Raises:
        InputError: If an argument is invalid, no pair has a label, or the system has no removable components.
        ResourceError: If a model or corpus is missing and cannot be downloaded.
    """
    engine, evaluator = create_engine("lexical", **options), Evaluator(pairs, cache)
    if not tables.list_removable_components(engine.system):
        raise InputError(f"Ablation needs a system with several voters or stages, got system={engine.system.name!r}.")
    dataset, settings = evaluator.score_dataset(engine)
    return tables.build_ablation_table(
        dataset, settings, lambda system: runner.compute_score_table(system, dataset.pairs, cache=evaluator.cache)
    )


def compare(
    pairs: PairsArgument,
    first: ComparedSystem | None = None,
    second: ComparedSystem | None = None,
    *,
    predictions: PredictionsArgument = None,
    labels: LabelsArgument = None,
    cache: bool | None = None,
) -> Comparison:
    """Compare two systems on the same pairs, with McNemar's test.

    Args:
        pairs: Labelled pairs: a path, a data set's name, a DataFrame, or an iterable of `Pair` objects, dicts or
            (text, hypothesis, label) tuples. Unlabelled pairs are excluded.
        first: System A: a system's name, a name and model as in "neural:fast", "FILE.py:FUNCTION", a function, or
            a `Settings` object.
        second: System B, in the same forms.
        predictions: Precomputed outputs to use as system B, in any form that `evaluate` accepts. Without `first` and
            `second`, a list of two such values, for A and B.
        labels: What the labels in a file or table mean: a mapping, or a string like "1=entailment,0=no_entailment".
        cache: Whether to read and write scores in the disk cache. None does so only for a named public data set.

    Returns:
        Both `reports`, the `disagreements`, the `p_value`, and `slices`, which is computed on first access.

    Raises:
        InputError: If there are not exactly two systems, an argument is invalid, or no pair has a label.
        ResourceError: If a model or corpus is missing and cannot be downloaded.
    """
    evaluator, systems = Evaluator(pairs, cache, labels), [system for system in (first, second) if system is not None]
    prediction_sources: list[Any] = [] if predictions is None else [predictions]
    if not systems and isinstance(predictions, list | tuple):
        prediction_sources = list(predictions)
    if (count := len(systems) + len(prediction_sources)) != 2:
        raise InputError(f"first, second and predictions must specify exactly 2 systems, got {count}.")
    engines = [*map(_coerce_engine, systems), *map(evaluator.create_engine, prediction_sources)]
    first_run, second_run = map(evaluator.score_dataset, engines)
    return compare_runs(first_run, second_run, lambda: evaluator.slicer)


def _coerce_engine(system: ComparedSystem) -> Engine:
    if isinstance(system, Settings):
        return create_engine(settings=system)
    if isinstance(system, str) and not is_function_reference(system):
        name, _, model = system.partition(":")
        return create_engine(system=name, model=model or None)
    return create_engine(system=system)


@expose_keyword_options
def find_errors(
    pairs: PairsArgument,
    *,
    task: str | Sequence[str] | None = None,
    kind: str | None = None,
    slice: str | Sequence[str] | None = None,
    predictions: PredictionsArgument = None,
    labels: LabelsArgument = None,
    cache: bool | None = None,
    **options: Unpack[EngineOptions],
) -> ErrorReport:
    """List the pairs that a system, by default the lexical one, misclassifies.

    Args:
        pairs: Labelled pairs: a path, a data set's name, a DataFrame, or an iterable of `Pair` objects, dicts or
            (text, hypothesis, label) tuples. Unlabelled pairs are excluded.
        task: Only pairs of this task, or of any of these. Case-insensitive.
        kind: "false_positive" or "false_negative", with entailment as the positive class. None means both.
        slice: Only pairs in this slice, or in all of these, named as in the result of `slices`.
        predictions: Precomputed outputs to use instead of `system`: a path, a DataFrame, a list in the order of
            `pairs`, a dict by id, or the result of `read_predictions`.
        labels: What the labels in a file or table mean: a mapping, or a string like "1=entailment,0=no_entailment".
        cache: Whether to read and write scores in the disk cache. None does so only for a named public data set.
        **options: The system and its settings: the keys of `rte.inference.options.EngineOptions`.

    Returns:
        A report whose `errors` are sorted by confidence, highest first. Each has its pair, labels, score and slices.

    Raises:
        InputError: If a task, kind or slice is unknown, another argument is invalid, or no pair has a label.
        ResourceError: If a model or corpus is missing and cannot be downloaded.
    """
    evaluator = Evaluator(pairs, cache, labels)
    dataset, settings = evaluator.run_system(predictions, **options)
    error_filter = ErrorFilter(tasks=_coerce_to_tuple(task), slices=_coerce_to_tuple(slice))
    return collect_errors(dataset, settings, evaluator.slicer, error_filter, kind)


def _coerce_to_tuple(names: str | Iterable[str] | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


@expose_keyword_options
def slices(
    pairs: PairsArgument,
    *,
    predictions: PredictionsArgument = None,
    labels: LabelsArgument = None,
    cache: bool | None = None,
    **options: Unpack[EngineOptions],
) -> SliceReport:
    """Compute the accuracy of a system, by default the lexical one, on each slice of a data set.

    A slice is the pairs with one tag or two. Tags come from syntax, word overlap, length, the task and extra columns.

    Args:
        pairs: Labelled pairs: a path, a data set's name, a DataFrame, or an iterable of `Pair` objects, dicts or
            (text, hypothesis, label) tuples. Unlabelled pairs are excluded.
        predictions: Precomputed outputs to use instead of `system`: a path, a DataFrame, a list in the order of
            `pairs`, a dict by id, or the result of `read_predictions`.
        labels: What the labels in a file or table mean: a mapping, or a string like "1=entailment,0=no_entailment".
        cache: Whether to read and write scores in the disk cache. None does so only for a named public data set.
        **options: The system and its settings: the keys of `rte.inference.options.EngineOptions`.

    Returns:
        A report whose `slices` are sorted by accuracy, lowest first. Their `is_significant` is corrected for the
        number of slices tested.

    Raises:
        InputError: If an argument is invalid, or no pair has a label.
        ResourceError: If a model or corpus is missing and cannot be downloaded.
    """
    evaluator = Evaluator(pairs, cache, labels)
    dataset, settings = evaluator.run_system(predictions, **options)
    is_error = dataset.compute_decisions(settings).entailed != dataset.gold
    return evaluator.slicer.rank_slices(dataset.system.name, is_error)


@expose_keyword_options
def probe(pairs: PairsArgument, *, cache: bool | None = None, **options: Unpack[EngineOptions]) -> ProbeReport:
    """Perturb pairs in ways whose effect is known, and count the failures of a system, by default the lexical one.

    Some perturbations, such as negation, must end an entailment. The others, such as passivization, must not change
    the label.

    Args:
        pairs: A path, a data set's name, a DataFrame, or an iterable of `Pair` objects, dicts or tuples.
            They need no labels.
        cache: Whether to read and write scores in the disk cache. None does so only for a named public data set.
        **options: The system and its settings: the keys of `rte.inference.options.EngineOptions`.

    Returns:
        A report whose `probes` have the failure rate and the failing examples of each perturbation type.

    Raises:
        InputError: If `pairs` cannot be read, or an option is invalid.
        ResourceError: If a model or corpus is missing and cannot be downloaded.
    """
    engine, evaluator = create_engine("lexical", **options), Evaluator(pairs, cache)
    return ScoredPerturbations.from_pairs(engine.system, evaluator.pairs, evaluator.cache).build_report(engine.settings)
