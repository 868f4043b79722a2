"""Measures how often a system fails on perturbed pairs whose expected label is known."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import batched
from typing import Any, Self, override

import numpy as np

from rte.core import progress
from rte.core.errors import InputError
from rte.core.pair import Label, Pair
from rte.core.results import BaseResult
from rte.evaluation.metrics import DataclassResult, compute_wilson_interval
from rte.evaluation.perturbations import PERTURBATION_TYPES, Perturbation, perturb_pairs
from rte.inference import runner
from rte.inference.output_cache import OutputCache
from rte.systems.base import ScoreTable, System
from rte.systems.decision import Decisions, decide_labels
from rte.systems.settings import Settings

_CHUNK_SIZE = 200


@dataclass(frozen=True)
class ProbeExample:
    """A perturbed pair on which the system failed. The `original_` fields describe the unperturbed pair."""

    id: str
    task: str | None
    text: str
    hypothesis: str
    predicted: Label
    score: float
    original_text: str
    original_hypothesis: str
    original_predicted: Label
    original_score: float


@dataclass(frozen=True, repr=False)
class ProbeResult(BaseResult):
    """A system's failures on one type of perturbation.

    Attributes:
        name: The perturbation type.
        effect: Its expected effect: "ends an entailment" or "changes nothing".
        cases: The number of perturbed pairs that were tested.
        failures: The number of those on which the system failed.
        failure_rate: `failures` divided by `cases`.
        failure_interval: Its 95% Wilson interval.
        examples: All failures, the most severe first.
    """

    name: str
    effect: str
    cases: int
    failures: int
    failure_rate: float
    failure_interval: tuple[float, float]
    examples: Sequence[ProbeExample]

    @override
    def summarize(self) -> str:
        return f"{self.name} ({self.effect}): {self.failures:,} failures in {self.cases:,} cases"

    @override
    def to_records(self) -> list[dict[str, Any]]:
        return list(map(asdict, self.examples))


@dataclass(frozen=True, repr=False)
class ProbeReport(DataclassResult):
    """A system's failures on all types of perturbation.

    Attributes:
        system: The system's name.
        probes: A result for each type that has test cases.
        without_cases: The types that apply to no pair, or to none that the system labels as an entailment.
    """

    system: str
    probes: Sequence[ProbeResult]
    without_cases: Sequence[str]

    @override
    def summarize(self) -> str:
        failures, cases = sum(probe.failures for probe in self.probes), sum(probe.cases for probe in self.probes)
        note = f" No case was found for: {', '.join(self.without_cases)}." if self.without_cases else ""
        return f"{self.system} fails on {failures:,} of {cases:,} edits.{note}"

    @override
    def to_records(self) -> list[dict[str, Any]]:
        return [{name: value for name, value in vars(probe).items() if name != "examples"} for probe in self.probes]


@dataclass(frozen=True, eq=False)
class ScoredPerturbations:
    """Perturbations and their scores, which do not depend on the settings. Each table has a row per perturbation."""

    system: System
    perturbations: Sequence[Perturbation]
    original_scores: ScoreTable
    perturbed_scores: ScoreTable

    @staticmethod
    def require_new_pair_support(system: System) -> None:
        """Require a system that can score new pairs.

        Args:
            system: The system to be probed.

        Raises:
            InputError: If it consists of precomputed predictions.
        """
        if not system.spec.judges_any_pair:
            raise InputError(f"Probes create new pairs, for which {system.name} has no predictions. Use a function.")

    @classmethod
    def from_pairs(cls, system: System, pairs: Sequence[Pair], cache: OutputCache | None = None) -> Self:
        """Perturb pairs, and score the original and the perturbed versions.

        Args:
            system: The system to be probed.
            pairs: The original pairs. They need no labels.
            cache: The score cache. None disables caching.

        Returns:
            The perturbations of all pairs, in order.

        Raises:
            InputError: If `system` cannot score new pairs.
        """
        cls.require_new_pair_support(system)
        by_pair = []
        with progress.track_task(f"Editing {len(pairs):,} pairs", len(pairs)) as advance:
            for pair_perturbations in (*perturb_pairs(chunk) for chunk in batched(pairs, _CHUNK_SIZE, strict=False)):
                by_pair.append(pair_perturbations)
                advance(1)
        perturbations = [*pair_perturbations for pair_perturbations in by_pair]
        before = runner.compute_score_table(system, pairs, cache=cache).repeat(list(map(len, by_pair)), axis=0)
        perturbed_pairs = [perturbation.pair for perturbation in perturbations]
        after = runner.compute_score_table(system, perturbed_pairs, cache=cache) if perturbed_pairs else before
        return cls(system, perturbations, before, after)

    def build_report(self, settings: Settings) -> ProbeReport:
        """Count the failures. A label-flipping perturbation counts only if the original was predicted as entailed.

        Args:
            settings: The thresholds that turn the scores into labels.

        Returns:
            The failure rate and the failures of each perturbation type.
        """
        tasks = [perturbation.pair.task or "" for perturbation in self.perturbations]
        before = decide_labels(self.system, self.original_scores, settings, tasks)
        after = decide_labels(self.system, self.perturbed_scores, settings, tasks)
        type_names = np.array([perturbation.kind.name for perturbation in self.perturbations])
        results, without_cases = [], []
        for kind in PERTURBATION_TYPES:
            rows = np.flatnonzero((type_names == kind.name) & (before.entailed | (not kind.flips_label))).tolist()
            if not rows:
                without_cases.append(kind.name)
                continue
            severity = after.score if kind.flips_label else abs(after.score - before.score)
            failed_rows = [row for row in rows if kind.is_failure(before.entailed[row], after.entailed[row])]
            failed_rows.sort(key=lambda row: -severity[row])
            examples = [self._build_example(row, before, after) for row in failed_rows]
            rate, interval = len(examples) / len(rows), compute_wilson_interval(len(examples), len(rows))
            results.append(ProbeResult(kind.name, kind.effect, len(rows), len(examples), rate, interval, examples))
        return ProbeReport(self.system.name, results, without_cases)

    def _build_example(self, row: int, before: Decisions, after: Decisions) -> ProbeExample:
        _, original, perturbed = self.perturbations[row]
        perturbed_fields = perturbed.text, perturbed.hypothesis, after.get_label(row), float(after.score[row])
        original_fields = original.text, original.hypothesis, before.get_label(row), float(before.score[row])
        return ProbeExample(original.id, original.task, *perturbed_fields, *original_fields)
