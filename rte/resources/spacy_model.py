"""Locates or downloads spaCy's English model."""

import importlib.util
import json
import shutil
from functools import partial
from pathlib import Path

lazy from conda_package_streaming.package_streaming import stream_conda_component

from rte.resources import cache_directory, downloads
from rte.resources.downloads import Download

MODEL_NAME = "en_core_web_sm"
RELEASE_NAME = f"{MODEL_NAME}-3.8.0"

UPSTREAM_DOWNLOAD = Download(
    f"https://github.com/explosion/spacy-models/releases/download/{RELEASE_NAME}/{RELEASE_NAME}-py3-none-any.whl",
    "sha256:1932429db727d4bff3deed6b34cfc05df17794f4a52eeb26cf8928f7c1a0fb85",
    12_806_118,
)
MIRROR_DOWNLOAD = Download(
    f"{downloads.MIRROR_URL}/noarch/spacy-model-{RELEASE_NAME}-pyhd8ed1ab_0.conda",
    "sha256:27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
    12_733_000,
)

_DESCRIPTION = f"spaCy's {MODEL_NAME} model"


def find_installed_package() -> Path | None:
    """Find the model among the installed packages, which take precedence over the cache.

    Returns:
        The package directory, or None if it is not installed.
    """
    package = importlib.util.find_spec(MODEL_NAME)
    return Path(package.origin).parent if package and package.origin else None


def get_release_name() -> str:
    """Identify the model in use, without loading or downloading it.

    Returns:
        Its name and version, such as "en_core_web_sm-3.8.0".
    """
    package = find_installed_package()
    if package is None:
        return RELEASE_NAME
    metadata = json.loads((package / "meta.json").read_bytes())
    return f"{MODEL_NAME}-{metadata['version']}"


def ensure_model() -> Path:
    """Locate the model, downloading it if it is neither installed nor cached.

    Returns:
        The directory to pass to `spacy.load`.

    Raises:
        ResourceError: The download failed, or the cache is not writable.
    """
    package = find_installed_package() or cache_directory.ensure_entry(RELEASE_NAME, _download_model) / MODEL_NAME
    return package / get_release_name()


def _download_model(destination: Path) -> None:
    upstream, mirror = partial(_download_from_upstream, destination), partial(_download_from_mirror, destination)
    downloads.try_sources(_DESCRIPTION, upstream, mirror, manual_command=f"python -m spacy download {MODEL_NAME}")


def _download_from_upstream(destination: Path) -> None:
    with downloads.download_file(UPSTREAM_DOWNLOAD, _DESCRIPTION, destination) as wheel:
        shutil.unpack_archive(wheel, destination, "zip")


def _download_from_mirror(destination: Path) -> None:
    with downloads.download_file(MIRROR_DOWNLOAD, f"{_DESCRIPTION} from conda-forge", destination) as package:
        downloads.extract_directories(stream_conda_component(package, component="pkg"), {"site-packages": destination})
