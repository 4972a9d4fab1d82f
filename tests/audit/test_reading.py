import asyncio
import json
from datetime import UTC, datetime

from playwright.sync_api import expect

from domain.chat.message_operations import POST, Post
from domain.events import Cause
from projections.audit import BLOCK_SIZE
from tests.support.agents import Agent
from tests.support.chat import make_room, say
from tests.support.pulls import Team


def now():
    return datetime.now(UTC).isoformat()


def test_owners_alone_see_who_did_what_and_never_the_text(org, admin):
    ada = org.add("ada", "maintainer")
    ada.post("/projects/DX/issues", title="A secret title")
    middle = now()
    admin.post("/issues/DX-1/comments", body="A secret comment")
    make_room(admin)
    say(ada, "A secret message")

    def names(**filters):
        return [entry["name"] for entry in admin.get("/audit/entries", **filters)["items"]]

    assert names(actor="ADA", event="issue") == ["issue.issue.created"]
    assert names(subject="dx-1", event="issue.*", since=middle) == ["issue.comment.created"]
    assert names(event="issue", until=middle) == ["issue.issue.created"]
    assert names(event="iss") == names(until="2020-01-01") == []
    entries = admin.every("/audit/entries", limit=3)
    assert [entry["position"] for entry in entries] == list(range(org.head, 0, -1))
    (created,) = admin.get("/audit/entries", event="issue.issue.created")["items"]
    assert (created["actor"], created["data"]["title"]) == ("ada", "[sealed]")
    assert "secret" not in json.dumps(entries)

    assert "since must be" in admin.request("GET", "/audit/entries", since="3/4/27").text
    for verb in (["list"], ["export"], ["verify"], ["replay"], ["replay", "--at", "1d", "DX"]):
        assert "owner role" in ada.myelin("audit", *verb).stderr


def test_filters_find_the_same_in_full_blocks_as_a_walk_of_the_log(server, org, admin):
    ada = org.add("ada", "writer")
    make_room(admin)

    async def chatter(core):
        session = await core.sign_in(admin.token, "")
        posts = (
            core.execute(session, POST, Post(room="general", body="Hello"))
            for _ in range(BLOCK_SIZE)
        )
        await asyncio.gather(*posts)
        await core.execute(
            session.because_of(Cause(3, 1)), POST, Post(room="general", body="An answer")
        )

    for is_last in (False, False, True):
        ada.post("/projects/DX/issues", title="Rare")
        Agent(ada, "issues.comment").run().do("issues.comment", key="DX-1", body="Rarer")
        if not is_last:
            server.with_core(chatter)
    log = admin.every("/audit/entries", limit=1000)
    since, until = (log[-position]["at"] for position in (BLOCK_SIZE - 5, BLOCK_SIZE + 40))
    moment = datetime.fromisoformat

    def agrees(matches, **filters):
        expected = [entry for entry in log if matches(entry)]
        limit = 2 if len(expected) < 30 else 300
        return expected and admin.every("/audit/entries", limit=limit, **filters) == expected

    assert agrees(lambda entry: entry["actor"] == "ada", actor="ada")
    assert agrees(lambda entry: entry["delegator"] == "ada", delegator="ada")
    assert agrees(lambda entry: entry["name"].startswith("chat."), event="chat")
    assert agrees(lambda entry: 3 in (entry["position"], entry["cause"]), position=3)
    assert agrees(lambda entry: entry["name"] == "issue.issue.created", actor="ada", event="issue")
    assert agrees(
        lambda entry: moment(since) <= moment(entry["at"]) <= moment(until),
        since=since,
        until=until,
    )
    assert admin.get("/audit/entries", actor="ada", event="chat")["items"] == []
    assert admin.myelin("audit", "replay").returncode == 0


def test_objects_are_shown_as_they_were_without_what_was_deleted_since(org, admin, work):
    team = Team(org, work)
    pull = team.propose("topic")
    before_the_issue = now()
    admin.post("/projects/DX/issues", title="First title", labels=["old"])
    admin.post("/issues/DX-1/comments", body="Kept")
    regretted = admin.post("/issues/DX-1/comments", body="Regretted")
    remark = pull.comment("Also regretted")
    then, main = now(), work.git("rev-parse", "origin/main")
    admin.call("PATCH", "/issues/DX-1", title="Second title", labels=["new"], status="Done")
    admin.call("DELETE", f"/issues/DX-1/comments/{regretted['id']}")
    team.reviewer.call("DELETE", f"{pull.path}/comments/{remark['id']}")
    pull.merge()
    admin.call("DELETE", f"/projects/DX/members/{team.reviewer.name}")

    def past(ref, at=then):
        return admin.get("/audit/past", ref=ref, at=at)

    issue = past("DX-1")
    assert (issue["fields"]["title"], issue["fields"]["labels"]) == ("First title", ["old"])
    assert [comment["text"] for comment in issue["items"]] == ["Kept", "[deleted]"]
    assert past("DX-1", now())["fields"]["state"] == "closed"
    assert past("app#1")["fields"]["state"] == "open"
    assert [comment["text"] for comment in past("app#1")["items"]] == ["[deleted]"]
    assert {"ref": "refs/heads/main", "target": main} in past("app")["items"]
    assert team.reviewer.name in [each["person"] for each in past("DX")["items"]]
    assert team.reviewer.name not in [each["person"] for each in past("DX", now())["items"]]

    assert "First title" in admin.myelin("audit", "replay", "--at", then, "DX-1").stdout
    early = admin.myelin("audit", "replay", "--at", before_the_issue, "DX-1")
    assert "DX-1 did not exist yet" in early.stderr


def test_a_replay_finds_rows_that_were_changed_by_hand(server, org, admin, browse):
    for title in ("One", "Two"):
        admin.post("/projects/DX/issues", title=title, labels=["bug"])
    # A replay meets these in one batch with the above, and must leave the same rows.
    admin.get("/issues")
    for status in ("Done", "Todo"):
        admin.call("PATCH", "/issues/DX-1", status=status)
        admin.get("/issues")
    make_room(admin)
    say(admin, "About DX-1")
    sound = admin.myelin("audit", "replay")
    assert (sound.returncode, "The live ones are equal" in sound.stdout) == (0, True)

    server.sql("UPDATE read.issue_counts SET issues = 7 WHERE org = %s", [org.id])
    page = browse(admin)
    page.goto(f"{server.url}/{org.name}/settings/audit?event=issue.issue")
    page.locator("summary", has_text="DX-2").click()
    page.get_by_role("link", name="All of this subject").first.click()
    expect(page.locator("summary", has_text="DX-1")).to_have_count(0)
    page.get_by_role("link", name="Checks").click()
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_text("events are whole and in order")).to_be_visible()
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_role("alert")).to_contain_text("issue_counts: 7 rows", timeout=30_000)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export the log").click()
    assert server.myelin("audit", "verify", str(download.value.path())).returncode == 0
