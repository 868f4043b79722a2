"""Locates, downloads and validates a model's files, in a local directory or on huggingface.co."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rte.core.errors import InputError, ResourceError
from rte.datasets.columns import format_values
from rte.datasets.labels import resolve_label
from rte.resources import cache_directory, huggingface

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
FAST_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
DOCUMENT_MODEL = "MoritzLaurer/deberta-v3-large-zeroshot-v2.0"
"""Replaces `DEFAULT_MODEL` for claims and long texts."""
REVISIONS = {
    DOCUMENT_MODEL: "cf44676c28ba7312e5c5f8f8d2c22b3e0c9cdae2",
    DEFAULT_MODEL: "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    FAST_MODEL: "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
}
"""The revisions whose accuracy has been measured. Other models are downloaded from their main branch."""
WEIGHTS_FILE = "model.safetensors"

_PROBE_LAYER = 19  # layer 16 gave a lower word F1, and layer 22 about the same
_SHARD_GLOB = "model-*-of-*.safetensors"
_TOKENIZER_GLOBS = ("tokenizer.json", "vocab.*", "*.model")
_DOWNLOAD_GLOBS = ("*.json", "*.txt", "*.model", WEIGHTS_FILE, _SHARD_GLOB)

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


@dataclass(frozen=True)
class Checkpoint:
    """A model's files on this machine.

    Attributes:
        name: A name on huggingface.co, or a directory's path.
        directory: Contains the configuration, the tokenizer and the weights.
        revision: The commit hash, or for a local directory a hash of its files' names, sizes and modification times.
        class_labels: The label of each logit: entailment, contradiction, unknown or no_entailment.
    """

    name: str
    directory: Path
    revision: str
    class_labels: tuple[str, ...]

    @property
    def is_from_hub(self) -> bool:
        """Whether `directory` is a snapshot in the huggingface.co cache."""
        return self.revision == self.directory.name

    @property
    def title(self) -> str:
        """The name in signatures. For a local directory it is the base name, so that no path is disclosed."""
        return self.name if self.is_from_hub else self.directory.name

    @property
    def probe_layer(self) -> int | None:
        """The layer whose states the token classifier takes, or None if the classifier was not fitted to this model."""
        return _PROBE_LAYER if self.name == DOCUMENT_MODEL else None

    @property
    def config(self) -> dict[str, Any]:
        """The content of config.json, read on each access."""
        return _read_config(self.name, self.directory)

    def make_load_error(self, error: Exception) -> ResourceError:
        """Convert a library's exception to an error for the user.

        Args:
            error: Only the start of its first line is quoted.

        Returns:
            An error that names the model, with a remedy if the model was downloaded.
        """
        reason = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        remedy = " If the download is corrupt, run 'rte setup' to repair it." if self.is_from_hub else ""
        return ResourceError(f"The model {self.name} cannot be loaded ({reason}).{remedy}")


def is_directory(name: str) -> bool:
    """Check whether a model name refers to a local directory.

    Args:
        name: Any string. Unlike `Path.is_dir`, this does not raise for one that is too long for a path.

    Returns:
        True if the directory exists.
    """
    return os.path.isdir(name)  # noqa: PTH112


def find_checkpoint(name: str) -> Checkpoint | None:
    """Look up a model on this machine, without network access.

    Args:
        name: A name on huggingface.co, or a directory's path.

    Returns:
        The checkpoint, or None if its download is missing or incomplete.

    Raises:
        InputError: `name` is malformed, or the files are not a usable entailment model.
    """
    if is_directory(name):
        directory = Path(name).resolve()
        file_stats = sorted((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in directory.iterdir())
        return _open_checkpoint(name, directory, hashlib.sha256(repr(file_stats).encode()).hexdigest())
    from huggingface_hub import try_to_load_from_cache

    try:
        config_path = try_to_load_from_cache(name, "config.json", revision=REVISIONS.get(name))
    except ValueError:
        raise InputError(f"model must be a directory or a model name such as {FAST_MODEL}, got {name!r}.") from None
    if not isinstance(config_path, str):
        return None
    directory = Path(config_path).parent
    if cache_directory.is_repairing.get() and huggingface.remove_corrupt_files(directory):
        return None
    is_complete = _has_tokenizer(directory) and _has_weights(directory)
    return _open_checkpoint(name, directory, directory.name) if is_complete else None


def fetch_checkpoint(name: str) -> Checkpoint:
    """Look up a model, and download it if it is missing. Its labels are validated before its weights are downloaded.

    Args:
        name: A name on huggingface.co, or a directory's path.

    Returns:
        The checkpoint, at the revision in `REVISIONS` if there is one.

    Raises:
        InputError: The model does not exist, or is not a usable entailment model.
        ResourceError: The download failed.
    """
    if checkpoint := find_checkpoint(name):
        return checkpoint
    directory = huggingface.download_model(name, REVISIONS.get(name, "main"), ["config.json"])
    _read_class_labels(name, directory)
    directory = huggingface.download_model(name, directory.name, _DOWNLOAD_GLOBS)
    return _open_checkpoint(name, directory, directory.name)


def _open_checkpoint(name: str, directory: Path, revision: str) -> Checkpoint:
    """Create a checkpoint, after validating its labels and checking that it has weights and a tokenizer."""
    class_labels = _read_class_labels(name, directory)
    if not _has_weights(directory):
        raise InputError(f"{name} has no {WEIGHTS_FILE}. Other weight formats can run code, so they are not loaded.")
    if not _has_tokenizer(directory):
        raise InputError(f"{name} has no tokenizer: no tokenizer.json, vocabulary or SentencePiece model.")
    return Checkpoint(name, directory, revision, class_labels)


def _has_tokenizer(directory: Path) -> bool:
    return any(path.is_file() for pattern in _TOKENIZER_GLOBS for path in directory.glob(pattern))


def _has_weights(directory: Path) -> bool:
    """Check for the single weights file, or for as many shards as the shards' names declare."""
    if (directory / WEIGHTS_FILE).is_file():
        return True
    shards = sorted(directory.glob(_SHARD_GLOB))
    return bool(shards) and shards[0].stem.rpartition("-")[2].lstrip("0") == str(len(shards))


def _read_config(name: str, directory: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((directory / "config.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        raise InputError(f"{name} is not a model: it has no readable config.json.") from None


def _read_class_labels(name: str, directory: Path) -> tuple[str, ...]:
    id_to_label = _read_config(name, directory).get("id2label") or {}
    raw_labels = [str(id_to_label.get(str(class_id))) for class_id in range(len(id_to_label))]
    labels = [resolve_label(raw_label, {}) or "" for raw_label in raw_labels]
    # Generic labels such as "yes" and "true" resolve to entailment too, but do not identify the task.
    has_explicit_label = any("entail" in label.lower() or "support" in label.lower() for label in raw_labels)
    negative_labels = sorted(label for label in labels if label != "entailment")
    if has_explicit_label and labels.count("entailment") == 1:
        if negative_labels == ["contradiction", "unknown"]:
            return tuple(labels)
        if negative_labels in (["no_entailment"], ["unknown"], ["contradiction"]):
            return tuple("entailment" if label == "entailment" else "no_entailment" for label in labels)
    raise InputError(
        f"id2label of {name} must contain entailment labels, got {format_values(raw_labels)}. If it is an entailment "
        "model, set id2label to entailment, neutral and contradiction in a copy of its config.json."
    )
