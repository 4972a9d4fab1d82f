from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.automations.where import BadField, parse_where
from domain.errors import Invalid

FIELDS = {"event.depth": 2, "payload.kind": "it's", "payload.draft": False}


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("payload.kind == 'it\\'s'", True),
        ('Payload.Kind!="it\'s"', False),
        ("event.depth <= 2 and not payload.draft", True),
        ("1.5 < event.depth AND payload.kind > 'a'", True),
        ("payload.draft == FALSE OR event.depth > 0 AND event.depth < 0", True),
        ("(payload.draft == false OR event.depth > 0) AND event.depth < 0", False),
        ("NOT event.depth == 2 OR event.depth == 2", True),
        ("event.depth == 2 OR payload.absent == 1", True),
        ("event.depth == 3 AND payload.absent == 1", False),
    ],
)
def test_conditions(text, holds):
    assert parse_where(text).holds(FIELDS) is holds


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("NOT payload.absent == 1", "payload.absent is missing .* payload.draft, payload.kind"),
        ("payload.absent != 1 OR event.depth == 2", "payload.absent is missing"),
        ("event.depth == '2'", "event.depth is a number, but '2' is text"),
        ("payload.draft == 0", "true or false, but 0 is a number"),
        ("payload.draft < true", "cannot compare"),
        ("payload.kind", "payload.kind is text"),
    ],
)
def test_a_bad_field_is_named_and_is_never_a_match(text, cause):
    with pytest.raises(BadField, match=cause):
        parse_where(text).holds(FIELDS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("payload.kind = 'a'", "character 14"),
        ("payload.kind == ownership", "character 17"),
        ("kind == 'a'", "character 1:"),
        ("(event.depth > 1", "ends too soon"),
        (" ", "ends too soon"),
        ("'payload.kind' == 'a'", "must name a field"),
        ("NOT " * 200 + "payload.draft", "nested 16 deep"),
        ("payload.draft OR " * 60 + "payload.draft", "1,000 characters"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(text, cause):
    with pytest.raises(Invalid, match=cause):
        parse_where(text)


comparisons = st.builds(
    "{} {} {}".format,
    st.sampled_from(["event.depth", "event.absent"]),
    st.sampled_from(["==", "!=", "<", "<=", ">", ">="]),
    st.integers(-1, 4),
)
conditions = st.recursive(
    comparisons,
    lambda inner: (
        st.builds("not {}".format, inner)
        | st.builds("({})".format, inner)
        | st.builds("{} {} {}".format, inner, st.sampled_from(["and", "or"]), inner)
    ),
    max_leaves=6,
)


@given(conditions)
def test_precedence_and_short_circuits_are_pythons(text):
    def outcome(evaluate, missing):
        try:
            return evaluate()
        except missing:
            return "missing"

    expected = outcome(lambda: eval(text.replace("event.", ""), {"depth": 2}), NameError)
    assert outcome(lambda: parse_where(text).holds(FIELDS), BadField) == expected


words = st.sampled_from([*FIELDS, "AND", "OR", "NOT", "(", ")", "==", "<", "'", "1", "true"])


@given(st.lists(words | st.text(max_size=3), max_size=8).map(" ".join))
def test_any_text_is_decided_or_refused(text):
    with suppress(Invalid, BadField):
        assert parse_where(text).holds(FIELDS) in (True, False)
