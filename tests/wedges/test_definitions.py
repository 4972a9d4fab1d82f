"""What needs no server: folders, conditions and clocks."""

from datetime import UTC, datetime

import pytest

from domain.errors import Invalid
from domain.records.conditions import read_condition
from domain.wedges.manifest import Manifest
from domain.workflows.model import Cron
from domain.workflows.triggers import next_time
from tests.support.server import ROOT

EXAMPLE = ROOT / "cli" / "wedge-example"
TEXT = (EXAMPLE / "wedge.yaml").read_text()
NAMES = ("instructions.md", "knowledge/policy.md", "stand-in.json")
FILES = {name: (EXAMPLE / name).read_bytes() for name in NAMES}


def define(text, files=FILES):
    return Manifest("wedge.yaml", text if isinstance(text, bytes) else text.encode()).define(files)


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("name: refunds", "name: no spaces", "must be 1 to 39"),
        ("connections:", "conections:", "did you mean connections?"),
        ("records.get", "records.steal", "There is no tool records.steal"),
        ("knowledge/policy.md", "knowledge/absent.md", "no file knowledge/absent.md"),
        ("knowledge/policy.md", "../secrets.md", "inside the wedge's folder"),
        ("connection: shop", "connection: bank", "bank is not among the connections"),
        ("POST /refunds", "GET /refunds", "action must be like"),
        ("per_day: 5", "per_day: many", "per_day: Expected `int`"),
        ("turns: 12", "turns: 0", "turns must be from 1 to 200"),
        ("script: stand-in.json", "script: instructions.md", "must be a JSON list of turns"),
        ("declined]\n\n", "requested]\n\n", "requested is given twice"),
        ("type: integer", "type: whole", "not valid in a JSON Schema"),
    ],
)
def test_an_error_names_its_line(right, wrong, words):
    line = TEXT[: TEXT.index(right)].count("\n") + 1
    with pytest.raises(Invalid, match=f"^wedge.yaml:{line}: ") as refused:
        define(TEXT.replace(right, wrong, 1))
    assert words in str(refused.value)


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("amount: cents", 'amount: ""', "amount must name a field"),
        ("POST /refunds", "POST /refunds?dry=1", "no query"),
        ("POST /refunds", "SEND *@example.test", "a mail has no amount"),
    ],
)
def test_an_envelope_that_could_not_do_as_it_says_is_refused(right, wrong, words):
    with pytest.raises(Invalid, match=rf"^wedge.yaml:\d+: .*{words}"):
        define(TEXT.replace(right, wrong, 1))


def test_a_schema_may_refer_only_to_itself():
    with pytest.raises(Invalid, match=r"other\.json leads to nothing"):
        define(TEXT.replace("{type: string, maxLength: 40}", "{$ref: other.json}"))
    assert define(TEXT.replace("{type: string, maxLength: 40}", "{$ref: '#/properties/cents'}"))


def test_a_number_may_be_in_quotes():
    assert define(TEXT.replace("per_day: 5", 'per_day: "5"')) == define(TEXT)


def test_a_folder_saved_on_windows_is_the_same():
    def resaved(content):
        return b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")

    files = {name: resaved(content) for name, content in FILES.items()}
    assert define(resaved(TEXT.encode()), files) == define(TEXT)


@pytest.mark.parametrize(
    ("cron", "after", "due"),
    [
        # Nine o'clock stays nine, an hour earlier in UTC.
        ("0 9 * * *", "2027-03-27 08:00", "2027-03-28 07:00"),
        # Half past two does not come on that day, so it runs at the jump.
        ("30 2 * * *", "2027-03-27 01:30", "2027-03-28 01:00"),
        # It comes twice, and runs once, even if asked during the second.
        ("30 2 * * *", "2027-10-31 00:30", "2027-11-01 01:30"),
        ("30 2 * * *", "2027-10-31 01:10", "2027-11-01 01:30"),
        ("0 * * * *", "2027-10-31 00:00", "2027-10-31 01:00"),
    ],
)
def test_a_schedule_is_right_across_daylight_saving(cron, after, due):
    after, due = (datetime.fromisoformat(each).replace(tzinfo=UTC) for each in (after, due))
    assert next_time(Cron(cron, "Europe/Berlin"), after) == due


def test_conditions():
    data = {"total": 100, "zip": "01067", "code": "7", "paid": True, "to": {"country": "DE"}}
    true = (
        "total>=100",
        "total = 100.0",
        "zip=01067",
        "code=7",
        "to.country=DE",
        "gone=null",
        "paid=true",
        "total!=x",
    )
    false = ("total>100", "total<abc", "paid=1", "gone>0", 'total="100"', "to.country!=DE")
    assert [each for each in true + false if read_condition(each).holds(data)] == list(true)
    with pytest.raises(Invalid, match="where must be"):
        read_condition("total")
