"""What holds of every export: its texts arrive, and damage is refused in words."""

import csv
import io
import json
from contextlib import suppress
from datetime import UTC
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from domain.errors import Refusal
from domain.imports.dates import Dates
from domain.imports.planning import plan_import
from domain.imports.reading import Reading, one_line

SAMPLES = Path(__file__).with_name("samples")
TITLES = st.lists(
    st.text(st.sampled_from("ab é漢,;|\t\"'\n=\\"), max_size=12).map("Fix {}".format),
    min_size=1,
    max_size=5,
)
ODD_VALUES = st.sampled_from(
    [None, True, -1, 10**30, 1.5, "", "\x00", "0000-00-00", [], [None], {}]
)


def records(content):
    plan = plan_import(content, None, "DX", Reading(Dates(UTC, None), {}, []))
    return [record for batch in plan.batches for record in batch.records]


@given(
    TITLES,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_titles_arrive_from_any_dialect_of_csv(titles, delimiter, ending, quoting, encoding):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting)
    writer.writerows([("Summary", "Issue key"), *((t, f"DX-{n}") for n, t in enumerate(titles, 1))])
    read = records(text.getvalue().encode(encoding))
    assert {each.number: each.title for each in read} == dict(enumerate(map(one_line, titles), 1))


def places_in(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places_in(value[key])


@pytest.mark.parametrize("name", ["github.json", "jira.json"])
@settings(max_examples=300)
@given(chance=st.randoms(use_true_random=False), odd=ODD_VALUES)
def test_an_odd_value_anywhere_is_read_or_refused_and_drops_no_issue(name, chance, odd):
    whole = (SAMPLES / name).read_bytes()
    export = json.loads(whole)
    holder, key = chance.choice([*places_in(export)])
    may_hold_issues = isinstance(holder[key], list | dict)
    holder[key] = odd
    with suppress(Refusal):
        assert len(records(json.dumps(export).encode())) == len(records(whole)) or may_hold_issues


@pytest.mark.parametrize("name", ["github.json", "jira.json", "jira.csv"])
@given(chance=st.randoms(use_true_random=False))
def test_a_file_with_a_piece_cut_out_is_refused_or_gives_whole_issues(name, chance):
    whole = (SAMPLES / name).read_bytes()
    start = chance.randrange(len(whole))
    with suppress(Refusal):
        damaged = whole[:start] + whole[start + chance.randrange(1, 200) :]
        assert all(record.title and record.source_id for record in records(damaged))
