"""The app's datasets: the named ones, which all sessions share, and a session's upload."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath

from rte.core import limits
from rte.core.errors import InputError
from rte.core.pair import Pair
from rte.datasets.columns import ReadOptions
from rte.datasets.dataset import Dataset
from rte.datasets.input_file import InputFile
from rte.evaluation.slicing import Slicer
from rte.inference import runner
from rte.inference.output_cache import OutputCache
from rte.resources import cache_directory
from rte.systems.base import ScoreTable, System
from rte.ui.state.job_runner import FairSemaphore, Job

# One chunk is scored at a time, so many scoring jobs slow a single pair no more than one job does.
_scoring_semaphore = FairSemaphore(1)


@dataclass(eq=False)
class LoadedDataset:
    """A dataset in memory, with its score cache, scoring jobs and slices. It is hashed by identity."""

    source: Dataset
    pairs: Sequence[Pair]
    cache: OutputCache
    """On disk for a named dataset, and in memory for an upload."""
    is_named: bool
    origin_id: str
    """The dataset's name or the upload's token. Unlike `token`, it is stable when the file is read again."""
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Identifies this instance in widget keys."""
    _scoring_jobs: dict[System, Job[ScoreTable]] = field(default_factory=dict)
    _slicer: Slicer | None = None

    @property
    def name(self) -> str:
        """The name of the named dataset or of the uploaded file."""
        return self.source.name

    @property
    def stem(self) -> str:
        """The name without extensions, as a prefix for the names of downloads."""
        return PurePath(self.name.removesuffix(".gz")).stem

    @property
    def is_tagged(self) -> bool:
        """Whether the slice tags have been computed."""
        return self._slicer is not None

    @cached_property
    def pairs_by_id(self) -> dict[str, Pair]:
        """The pairs by id. Of pairs with the same id, the last is used."""
        return {pair.id: pair for pair in self.pairs}

    @cached_property
    def tasks(self) -> frozenset[str | None]:
        """The distinct tasks, including None if a pair has no task."""
        return frozenset(pair.task for pair in self.pairs)

    def get_slicer(self) -> Slicer:
        """Get the dataset's slicer. The first call tags all pairs, which takes seconds.

        Returns:
            The cached slicer.
        """
        if self._slicer is None:
            self._slicer = Slicer.from_pairs(self.pairs, self.source.read_extra_cells(), self.cache)
        return self._slicer

    def get_scoring_job(self, system: System) -> Job[ScoreTable]:
        """Get the job that scores this dataset, without starting it. All sessions share a named dataset's jobs.

        Args:
            system: Each system has one job.

        Returns:
            A job whose results are the rows of the score table.
        """

        def score_chunk(start: int) -> ScoreTable:
            return next(runner.score_chunks(system, self.pairs[start:], cache=self.cache)).table

        return self._scoring_jobs.setdefault(system, Job(score_chunk, len(self.pairs), semaphore=_scoring_semaphore))


@cache_directory.synchronized_cache
def load_named_dataset(name: str) -> LoadedDataset:
    """Load a named dataset, once per process.

    Args:
        name: A key of `named.DESCRIPTIONS`. The caller must validate it, since any other value is read as a path.

    Returns:
        The instance that all sessions share.

    Raises:
        ResourceError: The dataset cannot be downloaded.
    """
    source = Dataset(name)
    return LoadedDataset(source, list(source), OutputCache.open_on_disk(), is_named=True, origin_id=name)


@dataclass(eq=False)
class PairsUpload:
    """An uploaded file of pairs, with the user's options for reading it."""

    file: InputFile
    options: ReadOptions = field(default_factory=ReadOptions)
    error: InputError | None = None
    has_failed: bool = False
    """Whether any attempt to read it has failed. Its pickers then stay expanded."""
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    _loaded_options: ReadOptions | None = None

    @property
    def needs_loading(self) -> bool:
        """Whether the file has not yet been read with the current `options`."""
        return self._loaded_options != self.options

    def load_dataset(self, cache: OutputCache) -> LoadedDataset | None:
        """Read the file with the current `options`.

        Args:
            cache: The in-memory cache for the dataset's scores.

        Returns:
            The dataset, or None if the file is invalid. `error` then holds the cause.
        """
        options, dataset = self.options, None
        try:
            self.file.require_in_memory_size()
            source = Dataset(self.file, options, max_pairs=limits.MAX_UPLOAD_PAIRS)
            dataset = LoadedDataset(source, list(source), cache, is_named=False, origin_id=self.token)
            self.error = None
        except InputError as error:
            self.error, self.has_failed = error, True
        self._loaded_options = options
        return dataset
