import csv
import io
import json

import pytest

from tests.support.imports import interrupted_import, jira_csv
from tests.support.people import Organisation

JOB = "33333333-3333-3333-3333-333333333333"
RECORDS = {
    "records": [
        {
            "source_id": "JIRA-41",
            "type_id": "22222222-2222-2222-2222-222222222222",
            "prefix": "ENG",
            "title": "Make onboarding uneventful",
        }
    ]
}


def test_records_are_tried_imported_and_resumed(org, admin, tmp_path):
    file = tmp_path / "jira-issues.json"
    file.write_text(json.dumps(RECORDS))
    start, head = ("issue", "import", "--from", "jira", "--job", JOB, "--input"), org.head

    tried = admin.myelin(*start, file, "--dry-run")
    assert tried.stdout.startswith("Would import 1 issue,"), tried.stderr
    assert org.head == head
    keyed = (*start, file, "--run", "--idempotency-key", "jira-import-3333")
    first = admin.myelin(*keyed)
    assert "JIRA-41 -> DX-1 (created)" in first.stdout
    assert "1 of 1 issues" in first.stderr
    assert admin.myelin(*keyed).stdout == first.stdout
    again = admin.myelin(*start, "-", "--run", "--json", stdin=json.dumps(RECORDS))
    assert json.loads(again.stdout)["issues"] == [
        {"source_id": "JIRA-41", "key": "DX-1", "outcome": "existing"}
    ]
    assert [issue["title"] for issue in admin.every("/issues")] == ["Make onboarding uneventful"]


@pytest.mark.slow
def test_an_import_resumes_after_its_client_and_then_its_server_are_killed(spare_server, tmp_path):
    admin, file = Organisation(spare_server).admin, tmp_path / "jira.csv"
    file.write_text(jira_csv(900))
    command = ("issue", "import", "--job", JOB, "--input", file, "--run", "--json")

    with interrupted_import(admin, command, after=100) as client:
        client.kill()
    with interrupted_import(admin, command, after=400) as client:
        spare_server.kill_everything()
        assert f"--job {JOB}" in client.stderr.read()
    spare_server.start()
    report = json.loads(admin.myelin(*command).stdout)

    assert 400 <= report["existing"] == 900 - report["created"] < 900
    issues = admin.every("/issue-export", limit=1000)
    assert [issue["key"] for issue in issues] == [f"DX-{number}" for number in range(1, 901)]
    assert {len(issue["comments"]) for issue in issues} == {3}
    assert sum(len(issue["relations"]) for issue in issues) == 2 * report["links"] == 180


def test_the_json_export_imports_again(admin, bring, tmp_path):
    def comparable(person):
        def kept(part):
            own = ("id", "ref", "web_url", "type_id", "author_id", "comments", "relations")
            return {name: value for name, value in part.items() if name not in own}

        return [
            (
                kept(issue),
                list(map(kept, issue["comments"])),
                sorted((each["relation"], each["key"]) for each in issue["relations"]),
            )
            for issue in person.every("/issue-export", limit=3)
        ]

    bring("jira.csv")
    admin.myelin("issue", "export", "-o", tmp_path / "issues.json")
    other = Organisation(admin.server).admin
    other.myelin("issue", "import", "--input", tmp_path / "issues.json", "--run")
    assert comparable(other) == comparable(admin)
    assert len(comparable(other)) == 4


def test_an_export_holds_only_what_the_caller_sees(org, admin, bring):
    bring("jira.json")
    admin.post("/projects", name="Hidden", prefix="HID")
    admin.post("/projects/HID/issues", title="Elsewhere")
    (issue,) = json.loads(org.add("reader", "reader").myelin("issue", "export").stdout)["issues"]
    assert (issue["key"], issue["relations"]) == ("DX-2", [])


def test_csv_cells_stay_text(admin):
    titles = ["=1+1", "+SUM(A1)", "-2", "@here", "007", "3/4", "1e5"]
    for title in [*titles, 'Plain, "quoted" é']:
        admin.post("/projects/DX/issues", title=title, body=" =A1", labels=["=x"])
    written = admin.myelin("issue", "export", "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(written.removeprefix("\ufeff"))))
    assert [row["title"] for row in rows] == [*(f"'{t}" for t in titles), 'Plain, "quoted" é']
    assert {(row["body"], row["labels"]) for row in rows} == {("' =A1", "'=x")}
