"""Every page renders with every system for every starter pair."""

import pytest
from markupsafe import escape

import rte
from rte.rendering import formatting
from rte.resources import cache_directory
from rte.systems import registry

pytestmark = pytest.mark.slow

PAGES = sorted(path.stem for path in cache_directory.get_bundled_path("pages").glob("*.py"))


@pytest.mark.parametrize("system", registry.SYSTEM_NAMES)
def test_all_pages_render_every_starter_pair(open_app, starter_pairs, small_model, system):
    options = {"system": system, "model": small_model if system == "neural" else None}
    rte.evaluate("starter", **options)  # fills the score cache, so that no page needs a click on Score
    app = open_app(query_params={"set": "starter", "system": system})
    for pair in starter_pairs:
        app.switch_page("inspect").select_option("Example", f"{pair.task}: {pair.hypothesis}")
        assert app.text_areas == (pair.text, pair.hypothesis)
        assert formatting.format_verdict(rte.judge(pair.text, pair.hypothesis, **options)) in app.html
        for page in PAGES:
            app.switch_page(page)
            if page == "verify":
                app.find_widget("text_area", "Source").set_value(pair.text)
                assert "claims supported" in app.set_value("text_area", "Answer", pair.hypothesis).html
            if page == "search":
                assert str(escape(pair.hypothesis)) in app.set_value("text_area", "Hypotheses", pair.hypothesis).html
            assert not app.app_test.error, (page, pair)


def test_commitments_page_renders_dev_set_sample(open_app, rte3_dev_pairs):
    app = open_app("commitments")
    for pair in [rte.Pair("Tom sang and Mary danced.", "Tom sang and Mary danced."), *rte3_dev_pairs[::4]]:
        app.find_widget("text_area", "Text").set_value(pair.text)
        app.set_value("text_area", "Hypothesis", pair.hypothesis)
        assert "5. Questions" in app.html
        if selectbox := app.find_widget("selectbox", "Pair of commitments"):
            app.select_option("Pair of commitments", selectbox.options[-1])
            assert app.find_widget("selectbox", "Pair of").index > 0
