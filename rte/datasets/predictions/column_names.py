"""The normalized column names that identify a system's output or the gold label."""

import re

PREDICTION_NAME_PATTERN = re.compile(r"(?:y|model)?pred(?:ict(?:ed|ions?)|s)?(?:label|class)?|output")
"""Normalized column names that can only mean a system's output."""
GOLD_NAME_PATTERN = re.compile(r"gold|truth|^(?:y?true|target|reference|expected|actual|annotator|input)")
"""Found in normalized column names that cannot mean a system's output."""
LABEL_NAMES = ("label", "threeway", "verdict", "judgment", "judgement", "decision", "answer", "entailment", "value")
"""Normalized column names that can mean a system's output or the gold label."""
SCORE_NAMES = ("score", "probability", "prob", "proba", "confidence", "p")
