from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rte.nlp import units
from rte.nlp.quantities import find_quantities


@pytest.mark.parametrize(
    ("text", "value", "unit", "span_text"),
    [
        ("some two thousand five hundred people", 2500, "people", "some two thousand five hundred"),
        ("it is 300 m long", 300, "m", "300"),
        ("it cost £300m", 3e8, "£", "£300m"),
        ("for over 4.2 billion euros", 4.2e9, "€", "over 4.2 billion euros"),
        ("twenty-five per cent", 25, "%", "twenty-five per cent"),
        ("in the 57th minute", 57, "minute", "57th"),
        ("two point five million people", 2.5e6, "people", "two point five million"),
        ("half a million", 5e5, "", "half a million"),
        ("a half-million people", 5e5, "people", "half-million"),
        ("three quarters of a billion", 7.5e8, "", "three quarters of a billion"),
        ("two and a half million", 2.5e6, "", "two and a half million"),
        ("2½ hours", 2.5, "hours", "2½"),
        ("half a dozen eggs", 6, "eggs", "half a dozen"),
        ("it was −5 °C", -5, "°C", "−5 °C"),
        ("it was minus five degrees Celsius", -5, "°C", "minus five degrees Celsius"),
        ("it was 5°F below zero", -5, "°F", "5°F"),
        ("a balance of -$20", -20, "$", "-$20"),
        ("- 5 apples", 5, "apples", "5"),
        ("at 5 P.M. today", 5, "pm", "5 P.M."),
    ],
)
def test_find_quantities_returns_value_unit_and_span(text, value, unit, span_text):
    (quantity,) = find_quantities(text)
    assert (quantity.value, quantity.unit, text[slice(*quantity.span)]) == (value, unit, span_text)


@pytest.mark.parametrize(
    ("premise", "hypothesis", "expected"),
    [
        ("100", "at least 100", True),
        ("100", "more than 100", False),
        ("more than 200", "more than 100", True),
        ("fewer than 100", "100", False),
        ("fewer than 50", "no more than 100", True),
        ("fewer than 200", "more than 100", False),
        ("98", "about 100", True),
        ("5 km", "5,000 metres", True),
        ("5 km", "5 kg", False),
        ("$5", "5 km", False),
        ("5 kg", "5%", False),
        ("$5", "5 pounds", False),
        ("£5", "5 pounds", True),
        ("5 pounds", "£5", True),
        ("from 5%", "to 5%", False),
        ("5 pm", "5 PM", True),
        ("5 pm", "5 am", False),
        ("5 KM", "5000 m", True),
        ("5 MW", "5 mW", False),
        ("warmed by 2 °C", "warmed by 3.6 °F", True),
        ("warmed by 2 °C", "warmed by 35.6 °F", False),
        ("2 °C warmer", "a rise of 3.6 °F", True),
        ("it was 2 °C", "it was 35.6 °F", True),
        ("it fell to 2 °C", "it fell to 35.6 °F", True),
        ("it was 2 °C", "warmed by 35.6 °F", False),
        ("−5 °C", "5 °C", False),
        ("−5 °C", "23 °F", True),
        ("-98", "about -100", True),
        ("2 dB/km", "2 dB/m", False),
        ("2 dB/km", "0.002 dB/m", True),
        ("36 km/h", "10 m/s", True),
    ],
)
def test_quantity_entailment_respects_bounds_and_units(premise, hypothesis, expected):
    assert find_quantities(premise)[0].entails(find_quantities(hypothesis)[0]) == expected


@given(
    st.lists(
        st.sampled_from(
            ["two", "hundred", "3", ".5", "$", "over", "km", "%", "-", "million", "é", "from", "half", "°C"]
        )
    )
)
def test_any_quantity_entails_itself_and_has_valid_span(words):
    text = " ".join(words)
    for quantity in find_quantities(text):
        assert quantity.entails(quantity) and 0 <= quantity.span[0] < quantity.span[1] <= len(text)


@pytest.mark.parametrize("text", ["5-10 mg", "5 - 10 mg", "5–10 mg", "5 -10 mg", "5% -10%"])
def test_range_dash_is_not_a_minus_sign(text):
    assert [quantity.value for quantity in find_quantities(text)] == [5, 10]


@pytest.mark.parametrize("word", ["pm", "PM", "cats", "dB", "as", "units", "Mars"])
def test_unlisted_word_is_not_a_unit(word):
    assert units.parse_unit(word) is None


def test_any_two_listed_units_convert_or_return_none():
    words = [*units._PINT_NAMES, *units._CASE_SENSITIVE_PINT_NAMES]
    assert all(units.parse_unit(word) is not None for word in words)
    spellings = [*words[::7], "°C", "°F", "dB/km", "km/h", "m/m", "kg/dB", "mg/l"]
    for unit, target in product(spellings, repeat=2):
        assert isinstance(units.convert_value(2.0, unit, target), float | None)
