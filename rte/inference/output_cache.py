"""The cache of system output: score tables by chunk, and outputs with evidence by pair."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from rte.core.pair import Pair
from rte.inference.cache import DiskCache, get_disk_cache, hash_strings
from rte.inference.versions import get_system_version
from rte.systems.base import ScoreTable, System, SystemOutput

type Predictor = Callable[[System, Sequence[Pair]], list[SystemOutput]]

# The type is a list because TypeAdapter accepts no configuration for a bare dataclass.
_OUTPUT_ADAPTER = TypeAdapter(list[SystemOutput], config=ConfigDict(ser_json_inf_nan="constants"))


def predict_uncached(system: System, pairs: Sequence[Pair]) -> list[SystemOutput]:
    """Call `System.predict_with_evidence`. This is the default `Predictor`.

    Args:
        system: Any system.
        pairs: Within the system's input limits.

    Returns:
        One output per pair, in order.
    """
    return system.predict_with_evidence(pairs)


@dataclass(frozen=True, eq=False)
class OutputCache:
    """System output, keyed by a version string and the pairs' texts and hypotheses.

    Attributes:
        storage: By default, a new in-memory dictionary.
    """

    storage: DiskCache | dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def open_on_disk(cls) -> OutputCache:
        """Open the persistent cache.

        Returns:
            A cache that all processes with the same cache directory share.
        """
        return cls(get_disk_cache())

    def get_table(self, version: str, pairs: Sequence[Pair]) -> ScoreTable | None:
        """Look up the table of a chunk.

        Args:
            version: Identifies everything besides `pairs` that the table depends on.
            pairs: The whole chunk, in the order in which it was stored.

        Returns:
            The table, or None on a miss.
        """
        content = self.storage.get(compute_cache_key(version, pairs))
        return None if content is None else np.load(io.BytesIO(content))

    def set_table(self, version: str, pairs: Sequence[Pair], table: ScoreTable) -> None:
        """Store the table of a chunk.

        Args:
            version: Identifies everything besides `pairs` that the table depends on.
            pairs: The chunk. Only its hash is stored.
            table: One row per pair.
        """
        buffer = io.BytesIO()
        np.save(buffer, table)
        self.storage[compute_cache_key(version, pairs)] = buffer.getvalue()

    def predict(
        self, system: System, pairs: Sequence[Pair], predictor: Predictor = predict_uncached, *, is_public: bool = False
    ) -> list[SystemOutput]:
        """Look up the output of each pair, and compute and store the misses.

        Args:
            system: If it is not cacheable, the cache is bypassed.
            pairs: Each is a separate entry.
            predictor: Called once, with the misses.
            is_public: Whether the pairs' text may be stored. If not, reasons and notes, which quote it, are removed.

        Returns:
            One output per pair, in order. `detail` is never stored, so it is None on a hit.

        Raises:
            InputError: The model is invalid, or a custom system fails.
            ResourceError: A model cannot be downloaded or loaded.
        """
        if not system.spec.is_cacheable:
            return predictor(system, pairs)
        keys = {pair: compute_cache_key(f"output,{is_public},{get_system_version(system)}", [pair]) for pair in pairs}
        contents = {pair: self.storage.get(key) for pair, key in keys.items()}
        outputs = {pair: _OUTPUT_ADAPTER.validate_json(content)[0] for pair, content in contents.items() if content}
        misses = [pair for pair in keys if pair not in outputs]
        for pair, output in zip(misses, predictor(system, misses) if misses else [], strict=True):
            outputs[pair] = output if is_public else _remove_quoted_text(output)
            self.storage[keys[pair]] = _OUTPUT_ADAPTER.dump_json([replace(outputs[pair], detail=None)])
        return [outputs[pair] for pair in pairs]


def compute_cache_key(version: str, pairs: Sequence[Pair]) -> str:
    """Compute the key of a cache entry.

    Args:
        version: Identifies everything besides `pairs` that the entry depends on.
        pairs: Their ids, labels and tasks do not affect the key.

    Returns:
        A hexadecimal digest.
    """
    return hash_strings([version, *(string for pair in pairs for string in (pair.text, pair.hypothesis))])


def _remove_quoted_text(output: SystemOutput) -> SystemOutput:
    matches = {name: tuple(replace(match, reason="") for match in output.matches[name]) for name in output.matches}
    return replace(output, matches=matches, reasons=(), notes=(), detail=None)
