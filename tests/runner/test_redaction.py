import base64
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.redaction import MAX_HELD, RedactedStream, Redactor

SECRET = 'pä$$ "w/ord"+<&>?~~'
KEY = "".join(f"{number}:secret;" for number in range(30))


def streamed(redactor, pieces):
    stream = RedactedStream(redactor)
    return "".join(map(stream.feed, pieces)) + stream.flush()


@pytest.mark.parametrize(
    "form",
    [
        SECRET,
        quote(SECRET),
        quote(SECRET, safe=""),
        quote_plus(SECRET),
        quote(SECRET).lower(),
        json.dumps(SECRET)[1:-1],
        json.dumps(SECRET, ensure_ascii=False)[1:-1].replace("/", "\\/"),
        base64.b64encode(SECRET.encode()).decode(),
    ],
)
def test_each_form_is_hidden_however_it_is_split(form):
    text = f"before {form} after\n"
    for cut in range(len(text)):
        assert streamed(Redactor([SECRET]), [text[:cut], text[cut:]]) == "before *** after\n"


@given(st.binary(max_size=80), st.binary(max_size=5), st.integers(1, 100))
def test_base64_is_hidden_at_every_offset_and_across_its_lines(before, after, size):
    for encode in (base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes):
        text = encode(before + KEY.encode() + after).decode()
        pieces = [text[at : at + size] for at in range(0, len(text), size)]
        head, tail = streamed(Redactor([KEY]), pieces).replace("\n", "").split("***")
        assert len(head) <= len(before) * 4 // 3 + 1
        assert len(tail) <= len(after) * 4 // 3 + 4


def test_each_line_of_a_value_is_hidden_but_not_bare_punctuation():
    redactor = Redactor(['{\r\n  "id": "first",\r\n  second\r\n}\n', " ", ""])
    assert redactor.redact('{ second and "id": "first", }') == "{ *** and *** }"


def test_overlapping_secrets_leave_no_part_of_either():
    assert Redactor(["abcdef", "defghi"]).redact("xabcdefghix") == "x***x"
    assert Redactor(["abab"]).redact("xabababababx") == "x***x"


def test_a_line_without_end_is_passed_on_and_still_redacted():
    stream = RedactedStream(Redactor([SECRET]))
    text = f"{SECRET}." * MAX_HELD
    passed = "".join(stream.feed(text[at : at + 9973]) for at in range(0, len(text), 9973))
    assert len(passed) > 3 * MAX_HELD
    assert passed + stream.flush() == "***." * MAX_HELD
