"""The commitment system with an NLI model as its classifier."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import override

import numpy as np

from rte.core.pair import Pair
from rte.nlp.propositions.extraction import Commitment
from rte.systems.base import ScoreTable, System, SystemOutput
from rte.systems.commitments import explanation, premise_selection
from rte.systems.commitments.alignment import Alignment
from rte.systems.commitments.model import load_default_model
from rte.systems.commitments.pipeline import align_pairs, classify_alignment
from rte.systems.commitments.premise_selection import EntailmentResult, Premise, find_weakest_result, select_premises
from rte.systems.commitments.tree_system import TreeCommitmentSystem

_STAGES = ("extraction", "coreference", "wordnet")


@dataclass(frozen=True)
class NeuralCommitmentSystem(TreeCommitmentSystem):
    """Extracts and aligns like the tree system. The trained model affects only the evidence shown, not the scores."""

    spec = replace(TreeCommitmentSystem.spec, chunk_size=48, classifier="neural", stages=_STAGES, is_slow=True)

    nli_system: System = field(kw_only=True)

    @classmethod
    def from_nli_system(cls, nli_system: System, *, is_default_model: bool) -> NeuralCommitmentSystem:
        """Wrap an NLI system.

        Args:
            nli_system: Scores each hypothesis sentence against its selected premises.
            is_default_model: Whether it uses the default neural model, in which case `model_name` is None.

        Returns:
            A system with the bundled commitment model.
        """
        model = load_default_model()
        return cls(model.digest, model, None if is_default_model else nli_system.model_name, nli_system=nli_system)

    @property
    @override
    def identity(self) -> str:
        return f"{self.name}:{self.nli_system.identity}"

    @property
    @override
    def version(self) -> str:
        version = f"classifier={self.nli_system.name},{self.nli_system.version}"
        return f"{version},without={self.disabled_stage}" if self.disabled_stage else version

    @property
    @override
    def libraries(self) -> tuple[str, ...]:
        return self.nli_system.libraries

    @override
    def is_downloaded(self) -> bool:
        return self.nli_system.is_downloaded()

    @override
    def load_resources(self) -> None:
        super().load_resources()
        self.nli_system.load_resources()

    @override
    def score_pairs(self, pairs: Sequence[Pair]) -> ScoreTable:
        results = self._score_sentences(align_pairs(pairs, {}, disabled_stage=self.disabled_stage))
        return np.array([(weakest.entailment, weakest.contradiction) for weakest in map(find_weakest_result, results)])

    @override
    def predict_with_evidence(self, pairs: Sequence[Pair]) -> list[SystemOutput]:
        alignments = list(align_pairs(pairs, {}, disabled_stage=self.disabled_stage))
        analyses = (classify_alignment(alignment, self.model.classifier) for alignment in alignments)
        scored = zip(analyses, self._score_sentences(alignments), strict=True)
        return [explanation.build_output(replace(analysis, nli_results=results)) for analysis, results in scored]

    def _score_sentences(self, alignments: Iterable[Alignment]) -> list[tuple[EntailmentResult, ...]]:
        """Return the results of each alignment's hypothesis sentences, batching the queries of all alignments."""
        query_groups = [_build_queries(alignment) for alignment in alignments]
        results = premise_selection.find_accepted_premises(self.nli_system, {**group for group in query_groups})
        return [tuple(results[sentence] for sentence in group) for group in query_groups]


def _build_queries(alignment: Alignment) -> dict[Commitment, list[Premise]]:
    """Return the premises of each hypothesis sentence. A sentence entails its parts, so they need no query."""
    sentences, commitments = (
        alignment.hypothesis.extraction.list_sentence_commitments(),
        alignment.hypothesis.commitments,
    )
    candidates = {sentence: select_premises(alignment, commitments.index(sentence)) for sentence in sentences}
    return {sentence: [premises.joined, premises.sentences] for sentence, premises in candidates.items()}
