"""The state of one browser session. Widgets and the URL display it and request changes, but store none of it."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

from rte.core.errors import InputError
from rte.core.pair import Pair
from rte.datasets import named
from rte.datasets.input_file import InputFile
from rte.inference.engine import Engine, create_engine
from rte.inference.output_cache import OutputCache
from rte.systems import registry
from rte.systems.base import System
from rte.systems.custom.base import CustomSystem
from rte.systems.settings import Settings, Thresholds
from rte.ui.state import page_state
from rte.ui.state.custom_systems import PredictionsRegistry, load_callable_systems
from rte.ui.state.datasets import LoadedDataset, PairsUpload, load_named_dataset
from rte.ui.state.page_state import OpenPair
from rte.ui.state.pair_history import PairHistory
from rte.ui.state.session_cache import SessionCache

_HEARTBEAT_TIMEOUT_SECONDS = 180  # browsers throttle a hidden tab to one message per minute


class NamedEngine(NamedTuple):
    """An engine with its display name in a comparison."""

    name: str
    engine: Engine


class SessionState:
    """Everything that one user has selected, typed or uploaded, and the operations that change it."""

    def __init__(self) -> None:
        self.selected_system_name: str | None = None
        self.page_default_system = "lexical"
        """The system of the current page until the user selects one or changes a setting."""
        self.page_fixed_system: str | None = None
        """Set by a page that supports only one system."""
        self.page_uses_dataset = True
        """If false, pairs have no task, so the overall thresholds apply to all of them."""
        self.previous_settings: dict[str, Settings] = {}
        """By system name, the settings before the last change."""
        self.private_task_thresholds: dict[str, dict[str, Thresholds]] = {}
        """By system name, the latest thresholds for user-defined tasks, whose names must not appear in the URL."""
        self.selected_task: str | None = None
        """The task whose thresholds the sliders show. "" means "Other tasks", and None means no selection yet."""
        self.is_download_requested = False
        self.classifier = "tree"
        """The classifier of the commitment system. Each classifier has separate settings."""
        self.predictions = PredictionsRegistry()
        self._engines: dict[str, Engine] = {}

        self.dataset_name = named.DEFAULT_NAME
        self.uses_upload = False
        self.upload: PairsUpload | None = None
        """The latest upload, which may be invalid."""
        self.uploaded_dataset: LoadedDataset | None = None
        """The dataset of the latest valid upload."""
        self._last_valid_upload: PairsUpload | None = None
        self._upload_cache = OutputCache()
        self.scoring_subscriptions: dict[tuple[LoadedDataset, System], bool] = {}
        """The background scoring jobs that this session has requested (True) or stopped (False)."""

        self.open_pair = get_default_pair()
        self.pair_history = PairHistory()
        self.shows_important_words = False
        self.shows_perturbations = False
        self.selected_probe = ""
        self.exports_input_columns = True
        self.errors_page = page_state.ErrorsPageState()
        self.results_page = page_state.ResultsPageState()
        self.tune_page = page_state.TunePageState()
        self.verify_page = page_state.VerifyPageState()
        self.search_page = page_state.SearchPageState()
        self.cache = SessionCache()

    # Systems and settings

    @property
    def custom_systems(self) -> dict[str, CustomSystem]:
        """The server's functions and the current dataset's uploaded predictions, by system name."""
        # Accessing `dataset` may download it, so it is skipped when there are no uploads.
        systems = load_callable_systems()
        return systems | self.predictions.get_systems(self.dataset) if self.predictions.uploads else systems

    @property
    def system_names(self) -> list[str]:
        """The names of the built-in systems, followed by those of the custom systems."""
        return [*registry.SYSTEM_NAMES, *self.custom_systems]

    @property
    def system_name(self) -> str:
        """The name of the current system. Selected predictions count only while their dataset is current."""
        selected_name = self.selected_system_name if self.has_system(self.selected_system_name) else None
        return self.page_fixed_system or selected_name or self.page_default_system

    @property
    def system(self) -> System:
        """The current system."""
        return self.get_engine().system

    @property
    def settings(self) -> Settings:
        """The settings of the current system."""
        return self.get_engine().settings

    def has_system(self, name: str | None) -> bool:
        """Check whether a system is available.

        Args:
            name: Any string, or None.

        Returns:
            True if `name` is in `system_names`.
        """
        return name in registry.SYSTEM_NAMES or (name is not None and name in self.custom_systems)

    def get_system_title(self, name: str) -> str:
        """Get a system's title without creating its engine.

        Args:
            name: One of `system_names`.

        Returns:
            The title for display.
        """
        return registry.get_spec(name).title if name in registry.SYSTEM_NAMES else self.custom_systems[name].title

    def get_engine(self, name: str | None = None, classifier: str | None = None) -> Engine:
        """Get a system with this session's settings for it, creating the engine on first use.

        Args:
            name: One of `system_names`, or None for the current system.
            classifier: For the commitment system, "tree" or "neural". None means the selected one.

        Returns:
            The cached engine.

        Raises:
            RteError: The system is not installed, or the server's configuration for it is invalid.
        """
        name = name or self.system_name
        key = self._get_engine_key(name, classifier)
        if name not in registry.SYSTEM_NAMES:
            system, cached_engine = self.custom_systems[name], self._engines.get(key)
            if cached_engine is None or cached_engine.system != system:
                # Settings persist when a function's file is edited, but not when predictions are replaced.
                settings = cached_engine.settings if cached_engine and system.spec.judges_any_pair else None
                self._engines[key] = Engine.from_system(system, settings)
        elif key not in self._engines:
            # Only the server's environment selects models. A user cannot.
            _, _, key_classifier = key.partition(":")
            model = os.environ.get(f"RTE_{(key_classifier or name).upper()}_MODEL")
            self._engines[key] = create_engine(system=name, classifier=key_classifier, model=model)
        return self._engines[key]

    def _get_engine_key(self, name: str, classifier: str | None = None) -> str:
        return f"{name}:neural" if (name, classifier or self.classifier) == ("commitments", "neural") else name

    def get_loaded_engines(self) -> dict[str, Engine]:
        """Get the engines that this session has already created.

        Returns:
            The engines of the available systems, by system name.
        """
        names = [name for name in self.system_names if self._get_engine_key(name) in self._engines]
        return {name: self.get_engine(name) for name in names}

    def select_classifier(self, classifier: str) -> None:
        """Select the classifier of the commitment system.

        Args:
            classifier: "tree" or "neural".
        """
        if classifier != self.classifier:
            self.classifier = classifier
            self.previous_settings.pop("commitments", None)

    def select_system(self, name: str) -> None:
        """Make a system current. Selecting a slow built-in system also requests the download of its model.

        Args:
            name: One of `system_names`.
        """
        self.selected_system_name = name
        self.exit_comparison()
        self.is_download_requested |= name in registry.SYSTEM_NAMES and registry.get_spec(name).is_slow

    def resolve_system_name(self, settings: Settings) -> str:
        """Find the system that settings belong to.

        Args:
            settings: Those for a custom system apply to the current custom system, or else to the first.

        Returns:
            One of `system_names`.

        Raises:
            InputError: The settings are for a custom system and none is available.
        """
        if settings.system != CustomSystem.spec.name:
            return settings.system
        if not self.custom_systems:
            raise InputError(f"The settings are for a custom system ({settings.system!r}), but this data set has none.")
        return self.system_name if self.system_name in self.custom_systems else next(iter(self.custom_systems))

    def set_settings(self, settings: Settings, name: str | None = None) -> None:
        """Replace a system's settings without making that system current.

        Args:
            settings: If they name a classifier, it is selected.
            name: The system, or None to resolve it from `settings`.

        Raises:
            InputError: The settings do not match the system or its model.
        """
        name = name or self.resolve_system_name(settings)
        if settings.classifier:
            self.select_classifier(settings.classifier)
        old_engine = self.get_engine(name)
        new_engine = Engine.from_system(old_engine.system, settings)
        if new_engine.settings != old_engine.settings:
            self.previous_settings[name] = old_engine.settings
            self._engines[self._get_engine_key(name)] = new_engine
        if private_tasks := [task for task in settings.per_task if task not in named.TASKS]:
            self.private_task_thresholds[name] = {task: settings.per_task[task] for task in private_tasks}

    def activate_settings(self, settings: Settings) -> None:
        """Replace a system's settings and make that system current.

        Args:
            settings: They identify the system.

        Raises:
            InputError: The settings match no available system and model.
        """
        self.set_settings(settings)
        self.selected_system_name = self.resolve_system_name(settings)

    def set_threshold(self, system_name: str, task: str | None, threshold_name: str, value: float) -> None:
        """Change one cut-off or the vote count.

        Args:
            system_name: The call is ignored if this system is no longer available.
            task: None for the overall thresholds. The call is ignored if the task no longer has its own thresholds.
            threshold_name: A voter's name, or "votes".
            value: A cut-off from 0 to 1, or a vote count.
        """
        if not self.has_system(system_name):
            return
        settings = self.get_engine(system_name).settings
        if task is not None and task not in settings.per_task:
            return
        thresholds = settings.get_thresholds(task)
        if threshold_name == "votes":
            thresholds = Thresholds(cutoffs=thresholds.cutoffs, votes=int(value))
        else:
            thresholds = Thresholds(cutoffs=thresholds.cutoffs | {threshold_name: value}, votes=thresholds.votes)
        self.set_settings(settings.replace_thresholds(task, thresholds), system_name)
        if self.selected_system_name is None and self.page_fixed_system is None:
            self.selected_system_name = system_name

    def get_slider_task(self) -> str | None:
        """Get the task whose thresholds the sliders show.

        Returns:
            The selected task, or else the dataset's first task with its own thresholds. None means the overall ones.
        """
        per_task = self.settings.per_task
        if not (per_task and self.page_uses_dataset) or self.selected_task == "":
            return None
        if self.selected_task in per_task:
            return self.selected_task
        return next((task for task in per_task if task in self.dataset.tasks), None)

    def get_comparison_side(self, side_name: str) -> page_state.ComparisonSide:
        """Get the selection for one side of the comparison.

        Args:
            side_name: "A" or "B".

        Returns:
            The selection, or the default if the selected system is no longer available.
        """
        side = self.results_page.sides[side_name]
        is_available = side.settings_source == "file" or self.has_system(side.system_name)
        return side if is_available else page_state.DEFAULT_SIDES[side_name]

    def get_comparison_engine(self, side_name: str) -> NamedEngine | None:
        """Get the engine for one side of the comparison.

        Args:
            side_name: "A" or "B".

        Returns:
            The engine with its display name, or None if the side's settings file has not been uploaded yet.

        Raises:
            RteError: The system is unavailable, or the settings file does not match it.
        """
        system_name, source = self.get_comparison_side(side_name)
        if source != "file":
            engine = self.get_engine(system_name)
            name = f"{engine.system.title}, {source} settings"
            return NamedEngine(name, engine if source == "current" else Engine.from_system(engine.system))
        file = self.results_page.settings_files.get(side_name)
        if file is None:
            return None
        system = self.get_engine(self.resolve_system_name(file.settings), file.settings.classifier).system
        return NamedEngine(file.name, Engine.from_system(system, file.settings))

    # Datasets

    @property
    def dataset(self) -> LoadedDataset:
        """The current dataset. The first access to a named dataset may download it."""
        if self.uses_upload and self.uploaded_dataset:
            return self.uploaded_dataset
        return load_named_dataset(self.dataset_name)

    def select_dataset(self, name: str | None) -> None:
        """Make a dataset current, and clear the error filters that are specific to one dataset.

        Args:
            name: A named dataset, or None for the upload.
        """
        self.uses_upload = name is None
        self.dataset_name = name or self.dataset_name
        self.update_error_filter(tasks=(), word_count_range=None, slices=())

    def update_error_filter(self, **conditions: Any) -> None:
        """Change the filter of the Errors page, and return to the first page of the list.

        Args:
            **conditions: The `ErrorFilter` fields to replace.
        """
        self.errors_page = replace(self.errors_page, filter=replace(self.errors_page.filter, **conditions), page=1)

    def set_upload(self, file: InputFile) -> None:
        """Store a file of pairs for `load_upload`.

        Args:
            file: Not parsed or validated here.
        """
        self.upload = PairsUpload(file)

    def load_upload(self) -> None:
        """Read the upload with its current options and, if it is valid, make it the current dataset.

        Scores are cached by text, so they remain valid after a change of labels.
        """
        if self.upload and (dataset := self.upload.load_dataset(self._upload_cache)):
            self._drop_uploaded_dataset()
            self.uploaded_dataset, self._last_valid_upload = dataset, self.upload
            self.select_dataset(None)

    def remove_upload(self) -> None:
        """Remove the latest upload. If it was invalid, the previous valid upload remains."""
        if self._last_valid_upload not in (None, self.upload):
            self.upload = self._last_valid_upload
            return
        self._drop_uploaded_dataset()
        self.upload = self._last_valid_upload = None
        self._upload_cache = OutputCache()
        if self.uses_upload:
            self.select_dataset(self.dataset_name)

    def _drop_uploaded_dataset(self) -> None:
        for dataset, system in list(self.scoring_subscriptions):
            if not dataset.is_named:
                self.stop_scoring(dataset, system)
                del self.scoring_subscriptions[dataset, system]
        self.uploaded_dataset = None

    # Background scoring

    def start_scoring(self, dataset: LoadedDataset, system: System) -> None:
        """Subscribe to a scoring job, which starts, resumes or retries it.

        Args:
            dataset: The owner of the job.
            system: The system that scores the pairs.
        """
        self.scoring_subscriptions[dataset, system] = True
        dataset.get_scoring_job(system).subscribe(id(self), _HEARTBEAT_TIMEOUT_SECONDS)

    def stop_scoring(self, dataset: LoadedDataset, system: System) -> None:
        """Unsubscribe from a scoring job. It continues if another session is subscribed.

        Args:
            dataset: The owner of the job.
            system: The system that scores the pairs.
        """
        self.scoring_subscriptions[dataset, system] = False
        dataset.get_scoring_job(system).unsubscribe(id(self))

    def renew_subscription(self, dataset: LoadedDataset, system: System) -> bool:
        """Send a heartbeat to a scoring job. Without one, the subscription expires after `_HEARTBEAT_TIMEOUT_SECONDS`.

        Args:
            dataset: The owner of the job.
            system: The system that scores the pairs.

        Returns:
            False, without sending a heartbeat, if this session is not subscribed or the job is done or has failed.
        """
        job = dataset.get_scoring_job(system)
        if not self.scoring_subscriptions.get((dataset, system)) or job.error or job.is_done:
            return False
        job.subscribe(id(self), _HEARTBEAT_TIMEOUT_SECONDS)
        return True

    # The open pair

    def load_pair(self, pair: Pair, dataset: LoadedDataset | None = None, *, is_compared: bool = False) -> None:
        """Open a pair for Inspect and Commitments.

        Args:
            pair: Becomes the unedited original.
            dataset: The dataset that contains it, if any. Only a pair of a named dataset is public.
            is_compared: Whether it is a disagreement from the comparison on Results.
        """
        dataset_name = dataset.name if dataset and dataset.is_named else None
        self.select_pair(OpenPair(pair, pair.text, pair.hypothesis, dataset_name, is_compared))

    def select_pair(self, pair: OpenPair) -> None:
        """Set the open pair and switch the sliders to its task.

        Args:
            pair: If its task has no thresholds of its own, the sliders show the overall ones.
        """
        self.set_open_pair(pair)
        if self.settings.per_task:
            self.selected_task = pair.task if pair.task in self.settings.per_task else ""

    def edit_pair(self, field_name: str, value: Any) -> None:
        """Change the open pair. The sliders switch task only if the edit changes the pair's task.

        Args:
            field_name: "text" or "hypothesis".
            value: The new content of that text area.
        """
        edited_pair = replace(self.open_pair, **{field_name: value})
        if edited_pair.task == self.open_pair.task:
            self.set_open_pair(edited_pair)
        else:
            self.select_pair(edited_pair)

    def exit_comparison(self) -> None:
        """Make Inspect show every system for the open pair, instead of the two compared sides."""
        self.set_open_pair(replace(self.open_pair, is_compared=False))

    def set_open_pair(self, pair: OpenPair) -> None:
        """Set the open pair without switching the sliders' task.

        Args:
            pair: If it is private, it is also added to `pair_history`.
        """
        self.open_pair = pair
        if not pair.is_public:
            self.pair_history.add(pair)


def get_default_pair() -> OpenPair:
    """Get the example that a new session opens.

    Returns:
        The first pair of the starter dataset.
    """
    pair = load_named_dataset(named.STARTER_NAME).pairs[0]
    return OpenPair(pair, pair.text, pair.hypothesis, named.STARTER_NAME)
