"""A seeded random walk through the app. `WALK_STEPS=3000 WALK_SEED=1 pytest -k walk` runs a long one."""

import copy
import os
import random
from dataclasses import dataclass, field

import pytest

import rte
from rte.datasets import writers
from rte.resources import cache_directory
from rte.systems import registry
from rte.ui.state.session_state import get_default_pair

pytestmark = pytest.mark.slow

PAGES = sorted(path.stem for path in cache_directory.get_bundled_path("pages").glob("*.py"))
SYSTEMS_BY_TITLE = {registry.get_spec(name).title: name for name in registry.SYSTEM_NAMES}
DATASET_NAMES = ("starter", "rte2-dev")
PRIVATE_MARKER = "Zanzibar"
"""Appears in all typed and uploaded input, and must never appear in the URL. It also names the uploaded dataset."""


@dataclass
class ExpectedState:
    """The state that the URL should restore, tracked independently of the app."""

    settings: dict
    system: str = "lexical"
    dataset_name: str = "starter"
    pair: tuple | None = None
    """The text and hypothesis, or None for the default example."""
    is_pair_private: bool = False


@dataclass
class RandomWalkModel:
    """Performs actions on the app, and tracks the state that each should produce."""

    app: object
    rng: random.Random
    model: str
    rte3_dev_pairs: list
    expected: ExpectedState
    history: list = field(default_factory=list)
    uploaded_pairs: list | None = None
    upload_name: str = ""
    typed_pairs: list = field(default_factory=list)
    answer: str | None = None
    source_names: list = field(default_factory=list)
    input_count: int = 0

    @property
    def system(self):
        return "commitments" if self.app.page == "commitments" else self.expected.system

    @property
    def task(self):
        selectbox = self.app.find_widget("selectbox", "Settings for")
        return None if selectbox is None or selectbox.value == "Other tasks" else selectbox.value

    @property
    def is_upload_selected(self):
        return self.expected.dataset_name == PRIVATE_MARKER

    @property
    def dataset_label(self):
        return self.upload_name if self.is_upload_selected else self.expected.dataset_name

    @property
    def pairs(self):
        return self.uploaded_pairs if self.is_upload_selected else self.expected.dataset_name

    @property
    def system_options(self):
        return {"system": self.system, "model": self.model if self.system == "neural" else None}

    def generate_private_text(self):
        self.input_count += 1
        return f"{PRIVATE_MARKER} sold {self.input_count} <b>boats</b>."

    def ensure_page(self, *pages):
        if self.app.page not in pages:
            self.app.switch_page(self.rng.choice(pages))

    # Actions

    def change_page(self):
        self.app.switch_page(self.rng.choice(PAGES))

    def change_system(self):
        self.ensure_page(*(page for page in PAGES if page != "commitments"))
        title = self.rng.choice(list(SYSTEMS_BY_TITLE))
        self.app.select_option("System", title)
        self.expected.system = SYSTEMS_BY_TITLE[title]

    def change_dataset(self):
        self.ensure_page("inspect", "tune", "errors", "results", "data")
        self.expected.dataset_name = self.rng.choice(
            [*DATASET_NAMES, PRIVATE_MARKER] if self.uploaded_pairs else DATASET_NAMES
        )
        self.app.select_option("Data set", self.dataset_label)

    def score_dataset(self):
        if self.expected.dataset_name != "rte2-dev" and self.app.find_widget("button", "Score "):
            self.app.click_button("Score ").wait_for_scores()

    def move_slider(self):
        settings, task = self.expected.settings[self.system], self.task
        thresholds = settings.get_thresholds(task)
        index = self.rng.randrange(len(self.app.slider_values))
        if index == len(thresholds.cutoffs):
            value = self.rng.randint(1, 6)
            new_thresholds = thresholds.model_copy(update={"votes": value})
        else:
            value = self.rng.randint(0, 100) / 100
            new_thresholds = thresholds.model_copy(
                update={"cutoffs": thresholds.cutoffs | {list(thresholds.cutoffs)[index]: value}}
            )
        self.app.run(self.app.app_test.sidebar.slider[index].set_value(value))
        self.expected.settings[self.system] = settings.replace_thresholds(task, new_thresholds)

    def change_task(self):
        if selectbox := self.app.find_widget("selectbox", "Settings for"):
            option = self.rng.choice(selectbox.options)
            self.app.select_option("Settings for", option)
            assert self.app.find_widget("selectbox", "Settings for").value == option

    def reset_settings(self):
        if not self.app.find_widget("button", "Reset").disabled:
            self.app.click_button("Reset")
            self.expected.settings[self.system] = rte.Settings.create_default(self.system)

    def tune_per_task(self):
        self.ensure_page("tune")
        if self.app.find_widget("toggle", "Per task"):
            self.app.set_value("toggle", "Per task", True).click_button("Tune")
            self.expected.settings[self.system] = rte.tune(
                self.pairs, per_task=True, cache=True, **self.system_options
            ).settings

    def upload_pairs(self):
        self.ensure_page("data")
        self.input_count += 1
        self.uploaded_pairs = self.rng.sample(self.rte3_dev_pairs, 16)
        self.upload_name = f"{PRIVATE_MARKER}{self.input_count}.csv"
        self.app.upload_file(
            "Upload", self.upload_name, writers.format_rows(writers.convert_pairs_to_rows(self.uploaded_pairs), "csv")
        )
        self.expected.dataset_name = PRIVATE_MARKER

    def upload_invalid_file(self):
        self.ensure_page("data")
        assert "no column for the text" in self.app.upload_file("Upload", "bad.csv", "a,b\n1,2\n").messages

    def edit_pair(self):
        self.ensure_page("inspect", "commitments")
        label, new_text = self.rng.choice(["Text", "Hypothesis"]), self.generate_private_text()
        text, hypothesis = self.app.text_areas
        self.expected.pair = (new_text, hypothesis) if label == "Text" else (text, new_text)
        self.expected.is_pair_private = True
        self.typed_pairs.append(self.expected.pair)
        self.app.set_value("text_area", label, new_text)

    def restore_typed_pair(self):
        """Reopen a pair that was typed earlier in this session."""
        self.ensure_page("inspect", "commitments")
        if numbers := [number for number, pair in enumerate(self.typed_pairs, 1) if pair != self.app.text_areas]:
            number = self.rng.choice(numbers)
            options = self.app.find_widget("selectbox", "Your pairs").options
            self.app.select_option("Your pairs", next(option for option in options if option.startswith(f"{number}: ")))
            self.expected.pair, self.expected.is_pair_private = self.typed_pairs[number - 1], True

    def inspect_error(self):
        self.ensure_page("errors")
        if buttons := [button for button in self.app.app_test.button if button.label == "Inspect"]:
            self.app.run(self.rng.choice(buttons).click())
            pairs = self.uploaded_pairs if self.is_upload_selected else rte.read_pairs(self.expected.dataset_name)
            assert self.app.page == "inspect"
            assert self.app.text_areas in [(pair.text, pair.hypothesis) for pair in pairs]
            self.expected.pair, self.expected.is_pair_private = self.app.text_areas, self.is_upload_selected

    def edit_verify_input(self):
        self.ensure_page("verify")
        if self.rng.random() < 0.5:
            self.answer = self.generate_private_text()
            self.app.set_value("text_area", "Answer", self.answer)
        elif len(self.source_names) < 10:
            self.source_names.append(f"{PRIVATE_MARKER}-{len(self.source_names)}.txt")
            self.app.upload_file("Add source files", self.source_names[-1], self.generate_private_text())

    def go_back(self):
        if self.history:
            del self.history[-self.rng.randint(1, 3) :]
        if self.history:
            page, query_params, self.expected = self.history.pop()
            self.app.go_back(page, query_params)

    def reload_page(self):
        self.app = self.app.reload()
        assert ("not kept in the address" in self.app.messages) == (
            self.is_upload_selected or self.expected.is_pair_private
        )
        self.expected.dataset_name = "rte3-dev" if self.is_upload_selected else self.expected.dataset_name
        if self.expected.is_pair_private:
            self.expected.pair, self.expected.is_pair_private = None, False
        self.history, self.source_names, self.uploaded_pairs, self.typed_pairs, self.answer = [], [], None, [], None
        if self.expected.dataset_name not in DATASET_NAMES:
            self.change_dataset()

    # Invariants

    def assert_invariants(self):
        app, settings = self.app, self.expected.settings[self.system]
        assert SYSTEMS_BY_TITLE[app.find_widget("selectbox", "System").value] == self.system
        thresholds = settings.get_thresholds(self.task)
        assert app.slider_values == [*thresholds.cutoffs.values(), thresholds.votes][: len(app.slider_values)]
        assert app.slider_values
        assert PRIVATE_MARKER not in str(app.query_params)

        if app.page not in ("verify", "search"):
            assert {widget.value for widget in app.app_test.selectbox if widget.label == "Data set"} == {
                self.dataset_label
            }
            assert self.uploaded_pairs is None or self.upload_name in app.find_widget("selectbox", "Data set").options
        if app.accuracy is not None:
            report = rte.evaluate(self.pairs, settings=settings, cache=True, **self.system_options)
            assert app.accuracy == f"{report.accuracy:.3f}"
            if app.page == "errors":
                assert app.app_test.main.metric[1].value == app.accuracy
            if app.page == "tune" and app.app_test.main.metric and (self.task or not settings.per_task):
                assert app.app_test.main.metric[0].value == f"{report.by_task.get(self.task, report).accuracy:.3f}"
        if app.page in ("inspect", "commitments"):
            example = get_default_pair()
            assert app.text_areas == (self.expected.pair or (example.text, example.hypothesis))
            selectbox = app.find_widget("selectbox", "Your pairs")
            assert len(selectbox.options if selectbox else ()) == sum(
                pair != app.text_areas for pair in self.typed_pairs
            )
        if app.page == "verify":
            assert self.answer in (None, app.text_areas[0])
            assert all(name in app.html for name in self.source_names)


ACTION_WEIGHTS = {
    RandomWalkModel.change_page: 6,
    RandomWalkModel.move_slider: 6,
    RandomWalkModel.change_system: 3,
    RandomWalkModel.change_dataset: 3,
    RandomWalkModel.go_back: 3,
    RandomWalkModel.score_dataset: 3,
    RandomWalkModel.tune_per_task: 3,
    RandomWalkModel.change_task: 3,
    RandomWalkModel.edit_pair: 4,
    RandomWalkModel.restore_typed_pair: 1.5,
    RandomWalkModel.inspect_error: 2,
    RandomWalkModel.edit_verify_input: 2,
    RandomWalkModel.upload_pairs: 1.5,
    RandomWalkModel.upload_invalid_file: 0.5,
    RandomWalkModel.reset_settings: 0.5,
    RandomWalkModel.reload_page: 0.5,
}


def test_random_walk_preserves_invariants(open_app, small_model, rte3_dev_pairs):
    rng = random.Random(int(os.environ.get("WALK_SEED", 0)))
    initial_state = ExpectedState({name: rte.Settings.create_default(name) for name in registry.SYSTEM_NAMES})
    walk = RandomWalkModel(
        open_app(query_params={"set": "starter", "system": "lexical"}), rng, small_model, rte3_dev_pairs, initial_state
    )
    for step in range(int(os.environ.get("WALK_STEPS", 300))):
        (action,) = rng.choices(list(ACTION_WEIGHTS), list(ACTION_WEIGHTS.values()))
        print(step, walk.app.page, action.__name__, walk.app.query_params)
        action(walk)
        walk.assert_invariants()
        walk.history.append((walk.app.page, walk.app.query_params, copy.deepcopy(walk.expected)))
