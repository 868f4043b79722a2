"""Does this text entail that hypothesis, and why?

>>> import rte
>>> rte.judge("A whale stranded in the Thames has died.", "A whale died.", system="lexical").label
'entailment'
"""

import sys

__lazy_modules__ = [
    "rte.api.evaluation",
    "rte.api.prediction",
    "rte.evaluation.metrics",
    "rte.core.judgment",
    "rte.core.pair",
    "rte.systems.settings",
    "rte.verification.collection",
]

from rte.core.errors import InputError, ResourceError, RteError

# Python 3.12, which runs only the GPU back end, has no lazy imports and cannot parse the rest of the package.
if sys.version_info >= (3, 15):
    from rte.api.evaluation import ablate, compare, evaluate, find_errors, probe, slices, tune
    from rte.api.prediction import (
        commitments,
        judge,
        predict,
        read_pairs,
        read_predictions,
        search,
        train,
        verify,
        verify_batch,
        write_pairs,
    )
    from rte.core.judgment import Judgment, Match
    from rte.core.pair import Pair
    from rte.evaluation.metrics import Report
    from rte.systems.settings import Settings
    from rte.verification.collection import Collection

__all__ = [
    "Collection",
    "InputError",
    "Judgment",
    "Match",
    "Pair",
    "Report",
    "ResourceError",
    "RteError",
    "Settings",
    "ablate",
    "commitments",
    "compare",
    "evaluate",
    "find_errors",
    "judge",
    "predict",
    "probe",
    "read_pairs",
    "read_predictions",
    "search",
    "slices",
    "train",
    "tune",
    "verify",
    "verify_batch",
    "write_pairs",
]
