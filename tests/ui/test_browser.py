import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import Error, expect, sync_playwright

import rte

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)

MARKUP = "Shares rose from $5 to $7, *not* <b>$9</b> :red[x] :smile:"
DELAY_MS = 200
# Delays every WebSocket message in both directions, preserving their order.
LATENCY_SCRIPT = f"""
window.WebSocket = class extends WebSocket {{
  send(data) {{ setTimeout(() => super.send(data), {DELAY_MS}); }}
  addEventListener(type, listener, ...options) {{
    const delayed = event => setTimeout(() => listener(event), {DELAY_MS});
    super.addEventListener(type, type === "message" ? delayed : listener, ...options);
  }}
}};"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            chromium = playwright.chromium.launch(
                executable_path=shutil.which("chromium") or shutil.which("chromium-browser")
            )
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("Chromium is not installed, so the browser tests did not run.")
        yield chromium


@contextmanager
def run_server(directory, *options):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [sys.executable, "-m", "rte", "app", "--port", str(port), *options]
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"}
    with subprocess.Popen(command, cwd=directory, env=environment) as server:
        for _ in range(300):
            with suppress(OSError), urllib.request.urlopen(f"http://localhost:{port}/_stcore/health"):
                break
            time.sleep(0.2)
        try:
            yield f"http://localhost:{port}"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def server_url(browser, tmp_path_factory, small_model):
    with run_server(tmp_path_factory.mktemp("server"), "--model", small_model) as url:
        yield url


@pytest.fixture
def open_page(browser, server_url):
    """Return a factory of pages. On teardown, assert that no page made a request to another host."""
    request_urls = []

    def create_page(path="", *, delayed=False, width=1440):
        page = browser.new_context(viewport={"width": width, "height": 1000}).new_page()
        if delayed:
            page.add_init_script(LATENCY_SCRIPT)
        page.set_default_timeout(120_000)
        page.on("request", lambda request: request_urls.append(request.url))
        page.goto(f"{server_url}/{path}")
        return page

    yield create_page
    for context in browser.contexts:
        context.close()
    assert [url for url in request_urls if not url.startswith((server_url, "data:", "blob:"))] == []


def locate_accuracy(page):
    return page.get_by_test_id("stSidebar").get_by_test_id("stMetricValue")


def enter_text(page, label, text):
    textbox = page.get_by_role("textbox", name=label, exact=True)
    textbox.fill(text)
    textbox.press("Control+Enter")


def increment_votes(page):
    page.get_by_role("slider", name="Votes needed").press("ArrowRight")


def test_pair_entry_slider_and_error_navigation_work(open_page):
    page = open_page()
    expect(locate_accuracy(page)).to_have_text(f"{rte.evaluate('rte3-dev').accuracy:.3f}")

    enter_text(page, "Text", MARKUP)
    unigram = page.locator(".rte-card.linked").first
    expect(unigram.locator(".rte-text").first).to_have_text(MARKUP)
    enter_text(page, "Hypothesis", "Shares climbed yesterday.")
    expect(unigram.locator("mark.missing")).to_have_text(["yesterday"])
    unigram.locator("mark", has_text="climbed").hover()
    expect(unigram.locator("mark", has_text="rose")).to_have_css("outline-style", "solid")
    expect(unigram.locator("mark", has_text="Shares").first).to_have_css("outline-style", "none")

    increment_votes(page)
    expect(locate_accuracy(page)).to_have_text(f"{rte.evaluate('rte3-dev', votes=3).accuracy:.3f}")

    page.get_by_role("link", name="Errors").click()
    error = page.locator(".rte-card.linked", has_text="gold:").first
    hypothesis = error.locator(".rte-text").last.inner_text()
    page.get_by_role("button", name="Inspect", exact=True).first.click()
    expect(page.get_by_role("textbox", name="Hypothesis", exact=True)).to_have_value(hypothesis)


def test_deep_link_on_new_server_shows_top_navigation(browser, tmp_path):
    with run_server(tmp_path) as url, browser.new_context(viewport={"width": 1440, "height": 1000}) as context:
        page = context.new_page()
        page.goto(f"{url}/tune")
        expect(page.get_by_role("heading", name="Tune")).to_be_visible()
        expect(page.get_by_test_id("stTopNavLink").first).to_have_text("Inspect")
        expect(page.get_by_test_id("stSidebarNav")).to_have_count(0)


def test_error_message_escapes_user_markup(open_page):
    page = open_page("data")
    label = "*a*<b>$1$:smile::red[x]"
    content = f"t,h,label\na,b,{label}\n".encode()
    page.locator("input[type=file]").first.set_input_files(
        {"name": "_a_.csv", "mimeType": "text/csv", "buffer": content}
    )
    expect(page.get_by_test_id("stAlert")).to_contain_text(f"_a_.csv, line 2: unknown label '{label}'.")


def test_concurrent_sessions_have_independent_state(open_page, rte3_dev_pairs, tmp_path):
    pages = [open_page("data") for _ in range(5)]
    partitions = [rte3_dev_pairs[index::5] for index in range(5)]
    for index, page in enumerate(pages):
        rte.write_pairs(partitions[index], tmp_path / f"{index}.jsonl")
        page.locator("input[type=file]").first.set_input_files(tmp_path / f"{index}.jsonl")
    for index, page in enumerate(pages):
        expect(page.get_by_test_id("stSidebar")).to_contain_text(f"Accuracy on {index}.jsonl")
        if index % 2:
            increment_votes(page)
    for index, page in enumerate(pages):
        expect(locate_accuracy(page)).to_have_text(
            f"{rte.evaluate(partitions[index], votes=2 + index % 2).accuracy:.3f}"
        )


def wait_until_idle(page):
    """Wait until delayed messages have arrived and no script is running."""
    for _ in range(2):
        page.wait_for_timeout(2.5 * DELAY_MS)
        page.locator("[data-test-script-state=notRunning]").wait_for()


def select_option(page, label, option):
    page.get_by_role("combobox", name=re.compile(f"{label}$")).first.click()
    page.get_by_role("option", name=option).click()


def get_slider_values(page):
    return page.get_by_test_id("stSidebar").get_by_test_id("stSliderThumbValue").all_inner_texts()


def download_text(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value.path().read_text(encoding="utf-8")


def test_system_switch_under_latency_preserves_state(open_page):
    page = open_page("?set=starter", delayed=True)
    for index, system in enumerate(["Commitments", "Lexical vote"] * 3):
        text = f"The ferry made crossing number {index} on Sunday."
        enter_text(page, "Text", text)
        page.wait_for_timeout(index * DELAY_MS / 2)
        select_option(page, "System", system)
        expect(page.locator(".rte-card.current")).to_contain_text(system)
        expect(page.get_by_text("Reading …")).to_have_count(0)
        wait_until_idle(page)
        expected = ["0.50"] if system == "Commitments" else ["0.75", "0.50", "0.80", "0.50", "0.70", "0.50", "2"]
        assert get_slider_values(page) == expected
        expect(page.get_by_role("textbox", name="Text", exact=True)).to_have_value(text)
    page.get_by_role("link", name="Tune").click()
    assert json.loads(download_text(page, "Save settings")) == rte.Settings.create_default().to_dict()


def test_download_under_latency_includes_pending_edit(open_page):
    page = open_page("verify?system=lexical", delayed=True)
    expect(page.get_by_role("button", name="Report")).to_be_visible()
    for animal in ("Penguins", "Walruses"):
        page.get_by_role("textbox", name="Answer").fill(f"{animal} juggle.")
        assert animal in download_text(page, "Report")
        wait_until_idle(page)


def test_back_and_reload_restore_page_state(open_page):
    page = open_page("errors", delayed=True)
    first_card = page.locator(".rte-card.linked", has_text="gold:").first
    increment_votes(page)
    wait_until_idle(page)
    page.get_by_role("button", name="Page 3", exact=True).click()
    wait_until_idle(page)
    expected_card, expected_accuracy = first_card.inner_text(), locate_accuracy(page).inner_text()
    page.get_by_role("button", name="Inspect", exact=True).first.click()
    expect(page.get_by_role("heading", name="Inspect")).to_be_visible()
    wait_until_idle(page)
    hypothesis = page.get_by_role("textbox", name="Hypothesis", exact=True)
    expected_hypothesis = hypothesis.input_value()
    page.reload()
    expect(hypothesis).to_have_value(expected_hypothesis)
    wait_until_idle(page)
    for navigate in (page.go_back, page.reload):
        navigate()
        expect(first_card).to_have_text(expected_card, use_inner_text=True)
        expect(locate_accuracy(page)).to_have_text(expected_accuracy)
        wait_until_idle(page)
    page.go_back()
    page.go_back()
    expect(locate_accuracy(page)).to_have_text(f"{rte.evaluate('rte3-dev').accuracy:.3f}")


def test_inspect_url_opens_without_dialog_or_layout_shift(open_page):
    page = open_page("inspect?set=starter")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Accuracy on starter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    label = page.get_by_text("Votes needed")
    initial_y = label.bounding_box()["y"]
    increment_votes(page)
    expect(page.get_by_test_id("stSidebar")).to_contain_text("against default")
    assert label.bounding_box()["y"] == initial_y


def test_charts_fit_1280_pixel_viewport(open_page):
    page = open_page("errors?task=QA", width=1280)
    bar = page.locator(".mark-rect path").first
    expect(bar).to_be_visible()
    assert bar.bounding_box()["height"] > 10

    page = open_page("results?view=compare&set=starter", width=1280)
    legend_labels = page.locator(".role-legend-label text", has_text="B: Commitments, current settings")
    expect(legend_labels).to_have_count(3)
    for label in legend_labels.all():
        chart = label.locator("xpath=ancestor::*[local-name()='svg'][1]").bounding_box()
        assert label.bounding_box()["x"] + label.bounding_box()["width"] <= chart["x"] + chart["width"]


def test_back_restores_each_pair_after_editing_an_error(open_page):
    page = open_page()
    text_box, hypothesis_box = (page.get_by_role("textbox", name=name, exact=True) for name in ("Text", "Hypothesis"))
    for label, value in (("Text", "My own text."), ("Hypothesis", "My own claim.")):
        enter_text(page, label, value)
        wait_until_idle(page)
    page.get_by_role("link", name="Errors").click()
    page.get_by_role("button", name="Inspect", exact=True).first.click()
    wait_until_idle(page)
    error_hypothesis = hypothesis_box.input_value()
    enter_text(page, "Hypothesis", "An edited error.")
    wait_until_idle(page)

    page.go_back()
    wait_until_idle(page)
    expect(hypothesis_box).to_have_value(error_hypothesis)
    page.go_back()
    expect(page.get_by_role("heading", name="Errors", exact=True)).to_be_visible()
    page.go_back()
    wait_until_idle(page)
    expect(text_box).to_have_value("My own text.")
    expect(hypothesis_box).to_have_value("My own claim.")
    select_option(page, "Your pairs", "An edited error.")
    wait_until_idle(page)
    expect(hypothesis_box).to_have_value("An edited error.")


def test_verify_source_scrolls_to_evidence_on_the_first_screen(open_page):
    page = open_page("verify?system=lexical", width=1280)
    page.set_viewport_size({"width": 1280, "height": 900})
    paragraphs = [f"Gull {index} circles the quay." for index in range(40)]
    enter_text(page, "Source", "\n\n".join([*paragraphs, "| Item | Price |\n|-|-|\n| Kettle | $20 |", "Terns dive."]))
    enter_text(page, "Answer", "The kettle has a price of $20.")
    quote = page.locator(".rte-quote", has_text="Item Kettle has Price: $20.")
    expect(quote).to_be_in_viewport(ratio=1)
    expect(page.locator("mark.evidence", has_text="Kettle")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("is_tagged", [True, False])
def test_printed_page_keeps_empty_cells_in_their_columns(browser, tmp_path, is_tagged):
    page = browser.new_page()
    rows = ["Payee,Debit,Credit,Balance", "Grocer,12,,988", "Employer,,2100,3088", "Landlord,900,,2188"]
    table = "".join(f"<tr><td>{row.replace(',', '<td>')}" for row in rows).replace("<td>", "<th>", 4)
    page.set_content(f"<p>We have 250<sup>1</sup> accounts.</p><table cellpadding=10>{table}</table>")
    page.pdf(path=tmp_path / "a.pdf", tagged=is_tagged)
    page.close()
    hits = rte.search(tmp_path / "a.pdf", "Employer accounts", system="lexical").hits
    expected = {"We have 250¹ accounts.", "Payee Employer has Credit: 2100; Balance: 3088."}
    assert {hit.display_text for hit in hits} == expected
