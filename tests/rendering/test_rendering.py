import html
import re

import rte
from rte.core.markup import has_words
from rte.inference.engine import create_engine
from rte.nlp.normalization import extract_alphanumerics
from rte.rendering import alignment, formatting, highlights
from rte.rendering.html import load_macros

MARKUP = "Shares rose from $5 to $7, *not* <b>$9</b> :red[x]"


def extract_visible_text(markup):
    return html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", markup, flags=re.DOTALL))


def test_notebook_html_escapes_user_markup():
    markup = rte.judge(MARKUP, MARKUP, system="lexical")._repr_html_()
    assert "<b>$9" not in markup
    assert MARKUP in extract_visible_text(markup)


def test_overlapping_highlights_render_each_word_once():
    text = "New York City council met"
    judgment = rte.judge(text, text, system="lexical")
    pair = highlights.highlight_pair(judgment.pair, judgment.methods["bigram"].matches, ())
    markup = str(load_macros("judgment").render_pair(pair))
    assert extract_visible_text(markup).splitlines() == [f"T{text}", f"H{text}"]
    assert re.findall(r'<mark class="([^"]*)"', markup)[:5] == ["m0", "m0 m1", "m1 m2", "m2 m3", "m3"]


def test_score_precision_distinguishes_it_from_cutoff():
    settings = rte.Settings.create_default().replace_values(unigram=0.67)
    assert "0.667 < cut-off 0.670" in extract_visible_text(rte.judge("b c", "b c d", settings=settings)._repr_html_())
    score = rte.judge("A whale died.", "A whale died.", system="commitments").score
    judgment = rte.judge("A whale died.", "A whale died.", system="commitments", cutoff=round(score + 2e-5, 6))
    assert (
        float(re.match(r"entailment ([\d.]+)", formatting.format_votes_or_probabilities(judgment))[1]) < judgment.cutoff
    )


def test_decision_path_inequalities_hold_after_rounding(rte3_dev_pairs):
    steps = [
        step
        for judgment in create_engine("commitments").judge_pairs(rte3_dev_pairs)
        for step in judgment.reasons
        if re.search(r"\d, which is a", step)
    ]
    assert steps
    for step in steps:
        value = float(re.search(r"is (-?[\d.]+), which", step)[1])
        assert all(value > float(bound) for bound in re.findall(r"above (-?\d+(?:\.\d+)?)", step)), step
        assert all(value <= float(bound) for bound in re.findall(r"at most (-?\d+(?:\.\d+)?)", step)), step


def test_alignment_groups_cover_hypothesis_without_empty_rows(rte3_dev_pairs):
    for judgment in create_engine("lexical").judge_pairs(rte3_dev_pairs[::4]):
        groups = alignment.group_alignment_columns(judgment.pair, judgment.methods["lcs"].matches, judgment.unmatched)
        rows = ["".join(segment.text for column in columns for segment in column.hypothesis) for columns in groups]
        assert all(map(has_words, rows))
        assert extract_alphanumerics("".join(rows)) == extract_alphanumerics(judgment.pair.hypothesis)


def test_equal_rates_round_alike_despite_float_error():
    assert all(
        formatting.format_value(1 - error_count / 800) == formatting.format_value((800 - error_count) / 800)
        for error_count in range(801)
    )
