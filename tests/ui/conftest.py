import json
import re
import time

import pytest
from streamlit.testing.v1 import AppTest

from rte.resources import cache_directory
from rte.ui import session as ui_session

SMALL_MODEL = "cross-encoder/nli-deberta-v3-xsmall"


class AppDriver:
    """Drives one session of the real app by widget label. Every run asserts that the page raised no exception."""

    def __init__(self, page="inspect", query_params=None):
        self.app_test = AppTest.from_file(str(cache_directory.get_bundled_path("app.py")), default_timeout=300)
        self.app_test.query_params.update(query_params or {})
        self.page = page
        self.switch_page(page)

    def run(self, widget=None):
        (widget or self.app_test).run()
        assert not self.app_test.exception, self.app_test.exception[0].stack_trace
        self.page = re.search("<h3>(.*)</h3>", self.html)[1].lower()
        return self

    def switch_page(self, page):
        self.app_test.switch_page(f"pages/{page}.py")
        return self.run()

    def go_back(self, page, query_params):
        """Simulate the Back button: open `page` with `query_params`, flagged as a history navigation."""
        self.app_test.query_params = dict(query_params)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(ui_session, "_is_history_navigation", lambda: True)
            return self.switch_page(page)

    def reload(self):
        """Return a driver for a new session at the current URL."""
        return AppDriver(self.page, self.query_params)

    def find_widget(self, widget_type, label):
        """Return the first widget of `widget_type` whose label starts with `label`, or None."""
        return next((widget for widget in self.app_test.get(widget_type) if widget.label.startswith(label)), None)

    def set_value(self, widget_type, label, value):
        return self.run(self.find_widget(widget_type, label).set_value(value))

    def select_option(self, label, option):
        return self.set_value("selectbox", label, option)

    def click_button(self, label):
        return self.run(self.find_widget("button", label).click())

    def wait_for_scores(self, timeout=300):
        deadline = time.monotonic() + timeout
        while self.find_widget("button", "Stop"):
            assert time.monotonic() < deadline, f"scoring did not finish within {timeout} seconds"
            time.sleep(0.1)
            self.run()
        return self

    def upload_file(self, label, name, content):
        content = content.encode() if isinstance(content, str) else content
        return self.run(self.find_widget("file_uploader", label).upload(name, content))

    def download_file(self, label):
        """Click a download button, and return the name and content of the file that is sent to the browser."""
        components = self.click_button(label).app_test.get("bidi_component")
        payloads = [json.loads(component.proto.json or "{}") for component in components]
        (file,) = [payload for payload in payloads if "content" in (payload or {})]
        return file["name"], file["content"]

    @property
    def query_params(self):
        return dict(self.app_test.query_params)

    @property
    def html(self):
        return " ".join(element.proto.body for element in self.app_test.get("html"))

    @property
    def messages(self):
        return " ".join(alert.value for alert in (*self.app_test.error, *self.app_test.warning, *self.app_test.info))

    @property
    def accuracy(self):
        return self.app_test.sidebar.metric[0].value if self.app_test.sidebar.metric else None

    @property
    def slider_values(self):
        return [slider.value for slider in self.app_test.sidebar.slider]

    @property
    def text_areas(self):
        return tuple(text_area.value for text_area in self.app_test.text_area)


@pytest.fixture(scope="session")
def small_model():
    from rte.systems import registry

    registry.load_system("neural", SMALL_MODEL).load_resources()
    return SMALL_MODEL


@pytest.fixture
def open_app(small_model, monkeypatch):
    """Return a factory of app sessions that use the small neural model."""
    monkeypatch.setenv("RTE_NEURAL_MODEL", small_model)
    return AppDriver
