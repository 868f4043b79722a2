"""Custom systems: the functions that the server was started with, and uploaded prediction files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from rte.core.errors import InputError
from rte.datasets.input_file import InputFile
from rte.datasets.predictions import values
from rte.datasets.predictions.join import join_predictions_to_pairs
from rte.datasets.predictions.table import PredictionOptions, PredictionTable, read_prediction_table
from rte.systems.custom.base import CustomSystem
from rte.systems.custom.callable_system import CallableSystem
from rte.systems.custom.precomputed_system import PrecomputedSystem
from rte.ui.state.datasets import LoadedDataset


@dataclass(eq=False)
class PredictionsUpload:
    """An uploaded prediction file, with the user's options for reading it."""

    file: InputFile
    dataset_origin_id: str
    """The dataset that it was uploaded for. Another dataset could have the same pair ids by coincidence."""
    options: PredictionOptions = field(default_factory=PredictionOptions)
    error: InputError | None = None
    has_failed: bool = False
    """Whether any attempt to read it has failed. Its pickers then stay expanded."""
    table: PredictionTable | None = None
    """None if the file cannot be parsed."""
    label_values: Sequence[str] = ()
    """The distinct values of the prediction column, once that is known."""
    _system: PrecomputedSystem | None = None
    _system_inputs: tuple[LoadedDataset, PredictionOptions] | None = None

    def get_system(self, dataset: LoadedDataset) -> PrecomputedSystem | None:
        """Get the file as a system. It is reloaded when the dataset or `options` has changed.

        Args:
            dataset: The pairs to join the rows to.

        Returns:
            The system, or None if the file is invalid or does not match the dataset. `error` then holds the cause.
        """
        if self._system_inputs != (dataset, self.options):
            try:
                self._system, self.error = self._load_system(dataset), None
            except InputError as error:
                self._system, self.error, self.has_failed = None, error, True
            self._system_inputs = dataset, self.options
        return self._system

    def _load_system(self, dataset: LoadedDataset) -> PrecomputedSystem:
        self.label_values = ()
        table = self.table = replace(self.table or read_prediction_table(self.file), options=self.options)
        join = join_predictions_to_pairs(table, dataset.pairs, dataset.source.read_cells())
        output_columns = values.select_output_columns(table, dataset.pairs, join)
        self.label_values = sorted(set(values.get_label_values(table, output_columns)) - {""})
        return PrecomputedSystem.from_table(table, dataset.pairs, join, output_columns)


@dataclass
class PredictionsRegistry:
    """A session's prediction files by system name. The name, such as predictions2, represents the file in the URL."""

    uploads: dict[str, PredictionsUpload] = field(default_factory=dict)
    _serial_numbers: count[int] = field(default_factory=lambda: count(1))

    def add(self, file: InputFile, dataset: LoadedDataset) -> str:
        """Register a prediction file.

        Args:
            file: Replaces an earlier upload for the same dataset that has the same file name.
            dataset: The dataset that the predictions are for.

        Returns:
            The system name of the upload.
        """
        duplicates = (name for name, upload in self.get_uploads(dataset).items() if upload.file.name == file.name)
        system_name = next(duplicates, None) or f"predictions{next(self._serial_numbers)}"
        self.uploads[system_name] = PredictionsUpload(file, dataset.origin_id)
        return system_name

    def get_uploads(self, dataset: LoadedDataset) -> dict[str, PredictionsUpload]:
        """Get the uploads for one dataset.

        Args:
            dataset: Matched by `origin_id`.

        Returns:
            The uploads by system name, including those that cannot be read.
        """
        return {name: upload for name, upload in self.uploads.items() if upload.dataset_origin_id == dataset.origin_id}

    def get_systems(self, dataset: LoadedDataset) -> dict[str, CustomSystem]:
        """Get the valid uploads for one dataset as systems.

        Args:
            dataset: Matched by `origin_id`.

        Returns:
            The systems by name.
        """
        uploads = self.get_uploads(dataset)
        return {name: system for name, upload in uploads.items() if (system := upload.get_system(dataset))}


def load_callable_systems() -> dict[str, CustomSystem]:
    """Load the functions listed in RTE_FUNCTIONS. Each call checks their files, so an edit gives a new system.

    Returns:
        The systems by name: function1, function2 and so on.

    Raises:
        InputError: A function reference is invalid.
    """
    lines = os.environ.get("RTE_FUNCTIONS", "").splitlines()
    return {f"function{index}": CallableSystem.from_reference(line) for index, line in enumerate(lines, 1)}
