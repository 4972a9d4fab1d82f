import random

import pytest

PRIORITIES = ["urgent", "high", "medium", "low", "none"]
# Each is given the issues newest first, which is how ties fall.
ORDERS = {
    "newest": lambda issues: issues,
    "oldest": lambda issues: issues[::-1],
    "updated": lambda issues: sorted(issues, key=lambda each: each["updated_at"], reverse=True),
    "priority": lambda issues: sorted(issues, key=lambda e: PRIORITIES.index(e["priority"])),
    "due": lambda issues: sorted(issues, key=lambda each: each["due"] or "9"),
}
FILTERS = [
    ({}, lambda issue: issue["state"] == "open"),
    ({"state": "closed"}, lambda issue: issue["state"] == "closed"),
    ({"status": "done"}, lambda issue: issue["status"] == "Done"),
    ({"state": "all", "label": ["a", "b"]}, lambda issue: {"a", "b"} <= set(issue["labels"])),
    ({"state": "all", "assignee": "@me"}, lambda issue: "wu" in issue["assignees"]),
    ({"state": "all", "assignee": "@none"}, lambda issue: not issue["assignees"]),
    (
        {"state": "all", "project": "OPS", "type": "Bug", "author": "admin"},
        lambda issue: (issue["project"], issue["type"], issue["author"]) == ("OPS", "Bug", "admin"),
    ),
    ({"state": "all", "priority": "high"}, lambda issue: issue["priority"] == "high"),
]


def test_every_filter_and_order_agrees_with_the_issues_themselves(
    server, org, admin, file, edit, listed
):
    wu, chance = org.add("wu", "writer"), random.Random(5)
    admin.post("/projects", name="Operations", prefix="OPS")
    admin.call("PUT", "/projects/OPS/members/wu", role="writer")

    def some_fields():
        return {
            "labels": chance.sample("abc", chance.randrange(4)),
            "assignees": chance.sample(["wu", "admin"], chance.randrange(3)),
            "priority": chance.choice(PRIORITIES),
            "status": chance.choice(["Todo", "Waiting", "Done", "Cancelled"]),
            "type": chance.choice(["Task", "Bug"]),
            "due": chance.choice([None, "2027-01-05", "2026-02-01"]),
            "confidential": chance.random() < 0.3,
        }

    keys = [
        file(by=chance.choice([wu, admin]), project=chance.choice(["DX", "OPS"]), **some_fields())
        for _ in range(36)
    ]
    for key in chance.sample(keys, 18):
        edit(key, **some_fields())
    answers = [wu.request("GET", f"/issues/{key}") for key in keys]
    visible = [answer.json() for answer in answers if answer.is_success]
    assert len(visible) < len(keys)

    for filters, matches in FILTERS:
        matching = [issue for issue in reversed(visible) if matches(issue)]
        assert matching
        for sort, order in ORDERS.items():
            expected = [issue["key"] for issue in order(matching)]
            assert listed(wu, sort=sort, **filters) == expected, (filters, sort)
    counts = wu.get("/issue-counts", by="type")["items"]
    assert sum(count["open"] + count["closed"] for count in counts) == len(visible)

    def rows():
        return [
            server.sql(f"SELECT t::text FROM read.{table} AND org = %s ORDER BY 1", [org.id])
            for table in ("issue_lanes t WHERE true", "issue_counts t WHERE issues != 0")
        ]

    live = rows()
    assert server.myelin("projection", "rebuild", "issues").returncode == 0
    assert rows() == live


def test_imported_issues_are_listed_by_their_own_dates(admin, file, listed):
    file()
    records = [
        {"created_at": "2020-01-01T00:00:00Z", "updated_at": "2024-01-01T00:00:00Z"},
        {"created_at": "2022-01-01T00:00:00Z"},
        {"created_at": "2018-01-01T00:00:00Z", "priority": "low", "due": "9999-12-31"},
        {"created_at": "2021-01-01T00:00:00Z", "updated_at": "2021-06-01T00:00:00Z"},
    ]
    for number, record in enumerate(records, 2):
        record |= {"source_id": str(number), "number": number, "title": "Old"}
    admin.post("/projects/DX/issue-imports/first", records=records)
    expected = {
        "newest": [1, 3, 5, 2, 4],
        "oldest": [4, 2, 5, 3, 1],
        "updated": [1, 2, 3, 5, 4],
        "priority": [4, 1, 3, 5, 2],
        "due": [4, 1, 3, 5, 2],
    }
    for sort, numbers in expected.items():
        assert listed(sort=sort) == [f"DX-{number}" for number in numbers], sort


@pytest.mark.parametrize("cursor", ["x", "1", "-1.1", "9999999999999999999.1"])
def test_a_made_up_cursor_is_refused(admin, cursor):
    assert admin.request("GET", "/issues", cursor=cursor).status_code == 422
