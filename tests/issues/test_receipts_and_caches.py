"""What the writer and the lists keep, and that none of it outlives a change."""

import asyncio

import pytest

from domain.errors import NotFound
from domain.issues.comment_operations import ADD_COMMENT, AddComment
from domain.issues.locating import NameIssue
from domain.issues.operations import (
    LIST_ISSUES,
    READ_TIMELINE,
    VIEW_ISSUE,
    ListIssues,
    ReadTimeline,
)
from domain.issues.relation_operations import LIST_RELATIONS
from store.folds import MAX_EVENTS_AHEAD

LONG = "A long story. " * 2000


def test_no_receipt_grows_with_an_issues_text(server, org, admin):
    calls = [
        ("POST", "/projects/DX/issues", {"title": "Long", "body": LONG}),
        ("POST", "/issues/DX-1/comments", {"body": LONG}),
        ("PATCH", "/issues/DX-1", {"priority": "high"}),
        ("POST", "/issues/DX-1/close", {}),
    ]
    for number, (method, path, fields) in enumerate(calls):
        first = admin.request(method, path, f"key {number}", **fields).json()
        assert first["body"] == LONG
        assert admin.request(method, path, f"key {number}", **fields).json() == first
    longest = "SELECT max(length(outcome)) FROM log.receipts WHERE org = %s"
    assert server.sql(longest, [org.id])[0][0] < 2000


def test_a_list_shows_a_renamed_label_at_once(admin, file):
    file(labels=["old"])
    assert admin.get("/issues")["items"][0]["labels"] == ["old"]
    admin.call("PATCH", "/projects/DX/labels/old", name="new")
    assert admin.get("/issues")["items"][0]["labels"] == ["new"]


@pytest.mark.parametrize(
    ("query", "asked"),
    [
        (LIST_ISSUES, ListIssues()),
        (VIEW_ISSUE, NameIssue("DX-1")),
        (READ_TIMELINE, ReadTimeline("DX-1")),
        (LIST_RELATIONS, NameIssue("DX-2")),
    ],
    ids=["list", "view", "timeline", "relations"],
)
def test_a_read_names_terms_that_were_made_after_it_began(server, admin, file, edit, query, asked):
    admin.post(f"/issues/{file()}/relations", relation="blocks", target=file())

    async def overtaken(core):
        session = await core.sign_in(admin.token, "")
        await core.query(session, LIST_ISSUES, ListIssues())
        admin.post("/projects/DX/issue-statuses", name="Triage", category="todo")
        edit("DX-1", status="Triage", labels=["new"])
        admin.get("/issues")  # It waits for the projector.
        answer = await core.query(session, query, asked)
        return answer, await core.query(await core.refresh(session), query, asked)

    answer, afterwards = server.with_core(overtaken)
    assert answer == afterwards
    assert "Triage" in repr(answer)


def test_a_batch_comments_on_issues_that_its_writer_has_never_read(server, admin, file):
    earlier = {file(): count for count in (0, 1, MAX_EVENTS_AHEAD - 1, MAX_EVENTS_AHEAD + 1)}
    for key, count in earlier.items():
        for _ in range(count):
            admin.post(f"/issues/{key}/comments", body="Earlier")

    async def one_batch(core):
        session = await core.sign_in(admin.token, "")
        keys = [*earlier, *earlier, "DX-99", "NONE-1"]
        return await asyncio.gather(
            *(core.execute(session, ADD_COMMENT, AddComment(key, "Later")) for key in keys),
            return_exceptions=True,
        )

    assert [type(result) for result in server.with_core(one_batch)[-2:]] == [NotFound] * 2
    for key, count in earlier.items():
        assert admin.get(f"/issues/{key}")["comment_count"] == count + 2
