"""The built-in datasets, which are selected by name."""

from pathlib import Path

from rte.resources import cache_directory, corpora

DEFAULT_NAME = "rte3-dev"
STARTER_NAME = "starter"
TASKS = ("CD", "IE", "IR", "MT", "PP", "QA", "RC", "SUM")
"""The task codes that occur in the RTE datasets."""

DESCRIPTIONS = {
    "rte3-dev": "PASCAL RTE-3 development set (Giampiccolo et al. 2007). The set to tune on.",
    "rte3-test": "PASCAL RTE-3 test set (Giampiccolo et al. 2007). Keep it for reporting.",
    "rte2-dev": "PASCAL RTE-2 development set (Bar-Haim et al. 2006): the 400 pairs that NLTK distributes.",
    "rte2-test": "PASCAL RTE-2 test set (Bar-Haim et al. 2006).",
    "rte1-dev": "PASCAL RTE-1 development set (Dagan et al. 2005).",
    "rte1-test": "PASCAL RTE-1 test set (Dagan et al. 2005).",
    STARTER_NAME: "Short examples, one phenomenon each. Model-written and model-labelled: "
    "for exploring, not measuring.",
}


def find_dataset_path(name: str) -> Path | None:
    """Locate a built-in dataset, downloading it if necessary.

    Args:
        name: A key of `DESCRIPTIONS`, or a variant spelling such as "RTE3_dev" or "rte-3-dev".

    Returns:
        The dataset's file, or None for an unknown name.

    Raises:
        ResourceError: The download failed.
    """
    name = name.strip().lower().replace("_", "-").replace("rte-", "rte")
    if name not in DESCRIPTIONS:
        return None
    if name == STARTER_NAME:
        return cache_directory.get_bundled_path("data/starter.jsonl")
    return corpora.ensure_corpus("rte") / f"{name.replace('-', '_')}.xml"
