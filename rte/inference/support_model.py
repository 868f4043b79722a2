"""A logistic model that combines a claim's entailment score and lexical coverage into a probability of support."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_MIN_PROBABILITY = 1e-6
_MAX_ON_TOPIC_MISSING_RATIO = 2 / 3
_PARAPHRASE_MISSING_RATIO = 0.25  # a true paraphrase also has some words that the sources lack

WEIGHTS = (0.29, -0.98, -0.58, -2.97, 0.29)
"""One per term of `SupportFeatures.to_vector`. `python -m benchmarks answers` fits them."""
MIN_CONFIDENT_PROBABILITY = 0.72
"""A verdict whose calibrated probability is lower needs review."""


class SupportFeatures(NamedTuple):
    """The features of one claim.

    Attributes:
        log_odds: The log-odds of entailment, given the passage that supports the claim best.
        missing_word_ratio: The fraction of the claim's content words that no source has in any inflection.
        lacks_number: Whether the claim has a number that no source has.
        lacks_name: Whether the claim has a name that no source has.
    """

    log_odds: float
    missing_word_ratio: float
    lacks_number: bool
    lacks_name: bool

    @property
    def is_off_topic(self) -> bool:
        """Whether the claim is unrelated to the sources. NLI models mislabel such claims as contradictions."""
        return self.missing_word_ratio > _MAX_ON_TOPIC_MISSING_RATIO

    def to_vector(self) -> tuple[float, ...]:
        """Convert the features to the logistic model's input.

        Returns:
            The terms in the order of `WEIGHTS`. The last is 1, for the intercept.
        """
        excess_missing_ratio = max(self.missing_word_ratio - _PARAPHRASE_MISSING_RATIO, 0)
        return self.log_odds, self.lacks_number, self.lacks_name, excess_missing_ratio, 1


def to_log_odds(probability: float) -> float:
    """Compute the logit of a probability.

    Args:
        probability: Clipped to `_MIN_PROBABILITY` from 0 and from 1.

    Returns:
        A finite value.
    """
    clipped = min(max(probability, _MIN_PROBABILITY), 1 - _MIN_PROBABILITY)
    return math.log(clipped / (1 - clipped))


def predict_log_odds(features: SupportFeatures, weights: Sequence[float] = WEIGHTS) -> float:
    """Predict the calibrated log-odds that the sources support a claim, where half of all claims are supported.

    Args:
        features: The claim's features.
        weights: One per term of `features.to_vector()`.

    Returns:
        Minus infinity if the sources have none of the claim's content words: the NLI score then reflects only prior
        knowledge.
    """
    if features.missing_word_ratio == 1:
        return -math.inf
    return sum(weight * term for weight, term in zip(weights, features.to_vector(), strict=True))


def predict_score(features: SupportFeatures) -> float:
    """Compute a claim's score on the NLI model's scale, so that one cut-off serves both short and long texts.

    Args:
        features: The claim's features.

    Returns:
        A value from 0 to 1. It is on the same side of 0.5 as the calibrated probability, but more extreme.
    """
    return 1 / (1 + math.exp(-predict_log_odds(features) / WEIGHTS[0]))


def is_uncertain(log_odds: float) -> bool:
    """Check whether a verdict needs review.

    Args:
        log_odds: From `predict_log_odds`.

    Returns:
        True if neither verdict has the probability `MIN_CONFIDENT_PROBABILITY`.
    """
    return abs(log_odds) < to_log_odds(MIN_CONFIDENT_PROBABILITY)
