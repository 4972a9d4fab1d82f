"""What holds of every workflow expression."""

import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from domain.workflows.expressions import Scope
from domain.workflows.functions import FUNCTIONS
from domain.workflows.model import Place, Text, WorkflowError
from domain.workflows.templates import evaluate, render

HERE = Place("ci.yml", 1)
SCOPE = Scope({"matrix": {"os": ["a", {"b": None}], "n": 1.5}})

KEYWORDS = ["true", "false", "null", "NaN", "Infinity", "-Infinity"]
LITERALS = ["0", "-1", "1e308", "0xff", "''", "'a'", "'{0}'", "'{9'", "'1e999'", "'[1,{}]'"]
LOOKUPS = ["matrix", "matrix.os", "matrix.os.*", "matrix.n", "matrix.missing"]
ATOMS = st.sampled_from([*KEYWORDS, *LITERALS, *LOOKUPS])
SIGNS = st.sampled_from(["==", "!=", "<", "<=", ">", ">=", "&&", "||"])
EXPRESSIONS = st.recursive(
    ATOMS,
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, SIGNS, inner),
        st.builds("!{}".format, inner),
        st.builds("({})[{}]".format, inner, inner),
        st.builds(
            "{}({})".format,
            st.sampled_from([*FUNCTIONS, "case"]),
            st.lists(inner, max_size=3).map(", ".join),
        ),
    ),
    max_leaves=8,
)
TEXTS = st.text(st.characters(codec="utf-8"), max_size=20)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)


def template(expression):
    return Text(f"${{{{ {expression} }}}}", HERE)


def value_of(expression, scope=SCOPE):
    return evaluate(template(expression), scope)


@settings(max_examples=300)
@given(EXPRESSIONS | st.text("'()[].*!=<&| {}$,a1", max_size=15))
def test_any_expression_gives_text_or_an_error_with_its_place(expression):
    try:
        rendered = render(template(expression), SCOPE)
    except WorkflowError as error:
        rendered = str(error)
        assert "ci.yml" in rendered
    assert isinstance(rendered, str)


@given(EXPRESSIONS, EXPRESSIONS)
def test_comparisons_mirror_each_other(one, other):
    with suppress(WorkflowError):
        assert value_of(f"({one}) == ({other})") == value_of(f"({other}) == ({one})")
        assert value_of(f"({one}) != ({other})") != value_of(f"({one}) == ({other})")
        assert value_of(f"({one}) < ({other})") == value_of(f"({other}) > ({one})")


@given(TEXTS | st.sampled_from(["}}", "${{ 1 }}", "''"]))
def test_a_string_stays_text_as_a_literal_and_from_a_context(text):
    assert value_of("'{}'".format(text.replace("'", "''"))) == text
    assert render(template("matrix.given"), Scope({"matrix": {"given": text}})) == text


@given(VALUES)
def test_json_survives_the_round_trip(value):
    scope = Scope({"matrix": {"given": value}})
    assert json.loads(value_of("toJSON(matrix.given)", scope)) == value
    assert value_of("fromJSON(toJSON(matrix.given))", scope) == value
