"""The base class of user-supplied systems."""

from collections.abc import Sequence
from typing import override

from rte.core.pair import Pair
from rte.systems.base import InputLimits, System, SystemOutput, SystemSpec


class CustomSystem(System):
    """A user-supplied system. It has one confidence score and gives no evidence.

    Attributes:
        display_name: The name of the function or of the predictions file.
    """

    spec = SystemSpec(
        name="own",
        title="Your own system",
        input_limits=InputLimits(max_text_words=400, retrieves_in_pairs=False),
        chunk_size=100,
        takes_model=False,
        is_cacheable=False,  # a callable may depend on other files, on weights or on a server
    )

    display_name: str

    @property
    @override
    def name(self) -> str:
        return self.display_name

    @property
    @override
    def title(self) -> str:
        return self.display_name

    @override
    def predict_with_evidence(self, pairs: Sequence[Pair]) -> list[SystemOutput]:
        rows = self.score_pairs(pairs).tolist()
        return [SystemOutput((entailment,), contradiction, {}) for entailment, contradiction in rows]
