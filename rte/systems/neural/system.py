"""The system that runs a pretrained NLI model. The inference libraries are imported on first use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import override

import numpy as np

from rte.core import cpu
from rte.core.file_io import PathLike
from rte.core.judgment import Match
from rte.core.pair import Pair
from rte.nlp.normalization import normalize_text
from rte.resources import cache_directory
from rte.systems.base import CONFIDENCE, InputLimits, ScoreTable, System, SystemOutput, SystemSpec
from rte.systems.neural import attribution, checkpoint, devices, token_classifier
lazy from rte.systems.neural.inference_mode import InferenceMode, select_cpu_mode
lazy from rte.systems.neural.runtime import NliOutput, load_runtime

_MODEL_ALIASES = {"default": checkpoint.DEFAULT_MODEL, "fast": checkpoint.FAST_MODEL}


@cache_directory.synchronized_cache
def _load_checkpoint(name: str) -> checkpoint.Checkpoint:
    """Every use of a model calls this first, so OpenMP is configured before an inference library is imported."""
    cpu.configure_openmp()
    return checkpoint.fetch_checkpoint(name)


@cache_directory.synchronized_cache
def _select_backend(name: str) -> tuple[InferenceMode, str]:
    """Return the inference mode and the device for model `name`. A GPU is selected only if the model runs on it."""
    model_checkpoint, device = _load_checkpoint(name), devices.select_device()
    if device != devices.CPU:
        try:
            load_runtime(model_checkpoint, InferenceMode.TRANSFORMERS, device)
            return InferenceMode.TRANSFORMERS, device
        except devices.DeviceError as error:
            devices.warn_cpu_fallback(str(error))
    return select_cpu_mode(model_checkpoint), devices.CPU


@cache_directory.synchronized_cache
def _get_model_version(name: str) -> str:
    model_checkpoint, (mode, device) = _load_checkpoint(name), _select_backend(name)
    return f"model={model_checkpoint.title}@{model_checkpoint.revision[:12]},arithmetic={mode},device={device}"


@dataclass(frozen=True)
class NeuralSystem(System):
    """A system whose confidence is an NLI model's probability of entailment.

    Attributes:
        model: A name on huggingface.co, or the absolute path of a directory.
    """

    spec = SystemSpec(
        name="neural",
        title="Neural model",
        input_limits=InputLimits(max_text_words=200, max_hypothesis_words=70, max_context_words=200),
        chunk_size=48,
        is_slow=True,
    )

    model: str = checkpoint.DEFAULT_MODEL

    @classmethod
    def from_model(cls, model: PathLike | None = None) -> NeuralSystem:
        """Create the system without downloading or validating the model.

        Args:
            model: "default" or None, "fast", a name on huggingface.co, or a directory.

        Returns:
            A system with the alias or the relative path resolved.
        """
        name = "default" if model is None else str(model)
        name = _MODEL_ALIASES.get(name.lower(), name)
        return cls(str(Path(name).resolve()) if checkpoint.is_directory(name) else name)

    @property
    @override
    def model_name(self) -> str:
        return self.model

    @property
    @override
    def identity(self) -> str:
        return f"{self.name}:{self.model}"

    @property
    @override
    def version(self) -> str:
        return _get_model_version(self.model)  # the document model's revision is pinned, so the code hash covers it

    @property
    @override
    def has_token_classifier(self) -> bool:
        return self.model == checkpoint.DOCUMENT_MODEL

    @property
    @override
    def libraries(self) -> tuple[str, ...]:
        mode, _ = _select_backend(self.model)
        return mode.libraries

    @override
    def get_claim_scoring_system(self) -> NeuralSystem:
        return NeuralSystem(checkpoint.DOCUMENT_MODEL) if self.model == checkpoint.DEFAULT_MODEL else self

    @override
    def is_downloaded(self) -> bool:
        return all(checkpoint.find_checkpoint(name) for name in {self.model, self.get_claim_scoring_system().model})

    @override
    def load_resources(self) -> None:
        self._run_model([])
        self.get_claim_scoring_system()._run_model([])

    @override
    def score_pairs(self, pairs: Sequence[Pair]) -> ScoreTable:
        nli_outputs = self._run_model([(pair.text, pair.hypothesis) for pair in pairs])
        return np.array([(output.entailment, output.contradiction) for output in nli_outputs])

    @override
    def predict_with_evidence(self, pairs: Sequence[Pair]) -> list[SystemOutput]:
        outputs = []
        for pair, output in zip(pairs, self._run_model([(pair.text, pair.hypothesis) for pair in pairs]), strict=True):
            matches = {CONFIDENCE.name: attribution.find_evidence_sentences(pair, output.window, output.cosines)}
            words = _pool_word_states(pair, output)
            word_scores = token_classifier.score_words(words) if words else ()
            outputs.append(SystemOutput((output.entailment,), output.contradiction, matches, word_scores=word_scores))
        return outputs

    def extract_word_states(self, pairs: Sequence[Pair]) -> list[tuple[float, token_classifier.WordStates | None]]:
        """Compute the token classifier's input, for training it.

        Args:
            pairs: Within `spec.input_limits`.

        Returns:
            For each pair, the probability of entailment and, if `has_token_classifier`, the states of its words.

        Raises:
            ResourceError: The model cannot be downloaded or loaded.
        """
        outputs = self._run_model([(pair.text, pair.hypothesis) for pair in pairs])
        return [
            (output.entailment, _pool_word_states(pair, output)) for pair, output in zip(pairs, outputs, strict=True)
        ]

    @override
    def get_word_attributor(self) -> Callable[[Pair], tuple[Match, ...]]:
        return self._find_important_words

    def _run_model(self, pairs: Sequence[tuple[str, str]]) -> list[NliOutput]:
        normalized_pairs = [(normalize_text(text).text, normalize_text(hypothesis).text) for text, hypothesis in pairs]
        model_checkpoint, (mode, device) = _load_checkpoint(self.model), _select_backend(self.model)
        return load_runtime(model_checkpoint, mode, device).predict(normalized_pairs)

    def _score_entailment(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        return [output.entailment for output in self._run_model(pairs)]

    def _find_important_words(self, pair: Pair) -> tuple[Match, ...]:
        (output,) = self.predict_with_evidence([pair])
        sentence_spans = [match.text[0] for match in output.matches[CONFIDENCE.name]]
        return attribution.find_important_words(pair, sentence_spans, self._score_entailment)


def _pool_word_states(pair: Pair, output: NliOutput) -> token_classifier.WordStates | None:
    if output.probe_states is None:
        return None
    return token_classifier.pool_word_states(pair.hypothesis, output.window.hypothesis_ends, output.probe_states)
