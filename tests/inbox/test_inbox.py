import json
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from domain.errors import Invalid
from domain.times import read_until
from tests.support.inbox import backlinks, file, inbox, page_of, say, unread
from tests.support.pulls import Team
from tests.support.server import eventually


@pytest.fixture
def ada(org):
    return org.add("ada", "writer")


def test_items_are_coalesced_by_subject_and_ordered_by_need(org, admin, ada):
    assigned, mentioning = file(admin, assignees=["ada"]), file(admin, body="Ask @ADA.")
    written, watched, quiet = file(ada), file(admin), file(admin, body="`@ada` ada@example.com")
    ada.call("PUT", f"/issues/{watched}/watch")
    for key in (assigned, written, written, quiet):
        say(admin, key, "More")
    admin.post(f"/issues/{watched}/close")
    assert inbox(ada, limit=1) == [
        (assigned, "assigned"),
        (mentioning, "mentioned"),
        (written, "commented"),
        (watched, "state_changed"),
    ]
    assert inbox(ada, view="mentions") == [(mentioning, "mentioned")]
    assert inbox(admin) == []

    ada.post(f"/inbox/{assigned}/read")
    assert (unread(ada), inbox(ada)[-1][0]) == (3, assigned)
    comment = say(admin, assigned, "Again")
    (item,) = [each for each in ada.every("/inbox", state="unread") if each["label"] == assigned]
    assert (item["summary"], item["web_url"]) == ("admin commented", comment["web_url"])


def test_an_edit_tells_only_the_newly_mentioned_and_unassigning_takes_the_item_back(
    org, admin, ada
):
    bo, key = org.add("bo", "reader"), file(admin, body="@ada")
    ada.post("/inbox/read-all")
    admin.call("PATCH", f"/issues/{key}", body="@ada and @bo")
    assert (unread(ada), unread(bo)) == (0, 1)
    other = file(admin, assignees=["bo"])
    admin.call("PATCH", f"/issues/{other}", remove_assignees=["bo"])
    assert inbox(bo) == [(key, "mentioned")]


def test_a_pull_request_tells_each_what_is_theirs_and_takes_back_what_is_over(org, work):
    team = Team(org, work)
    author, reviewer = team.author, team.reviewer
    team.rule(checks=["ci"])
    pull = team.propose("topic", reviewer=["reviewer"], draft=True)
    assert inbox(reviewer) == []
    author.post(f"{pull.path}/ready")
    assert inbox(reviewer, view="review-requests") == [("app#1", "review_requested")]

    reviewer.post(f"{pull.path}/reviews", verdict="request-changes")
    assert (inbox(reviewer), inbox(author)) == ([], [("app#1", "changes_requested")])
    pull.comment("Done", author)
    pull.approve()
    assert (inbox(reviewer), inbox(author)) == ([("app#1", "commented")], [("app#1", "reviewed")])

    head = pull.view()["head_commit"]
    team.report(head, "failure")
    assert author.get("/inbox")["items"][0]["summary"] == "The check ci failed"
    team.report(head, "pending")
    assert inbox(author, view="failures") == []

    reviewer.post(f"{pull.path}/merge", when_ready=True)
    pull.push({"more.txt": "more\n"})
    summary = reviewer.get("/inbox", view="failures")["items"][0]["summary"]
    assert summary == "The merge was called off: its branch was pushed to"
    author.post(f"{pull.path}/close")
    assert inbox(reviewer, view="failures") == []


def test_an_import_tells_nobody_yet_its_references_count(admin, ada, tmp_path):
    export = tmp_path / "jira.csv"
    export.write_text(
        "Issue key,Summary,Description,Assignee,Comment\n"
        "DX-1,@ada First,See DX-2,ada,01/Feb/24 9:00 AM;admin;@ada look\nDX-2,Second,,ada,\n"
    )
    done = admin.myelin("issue", "import", "--from", "jira", "--input", str(export), "--run")
    assert done.returncode == 0, done.stderr
    assert admin.get("/issues/DX-1")["assignees"] == ["ada"]
    assert (inbox(ada), backlinks(ada, "DX-2")) == ([], ["DX-1"])


def test_a_snooze_ends_on_time_or_at_something_more_pressing(admin, ada):
    brief, long = file(ada), file(ada)
    for key in (brief, long):
        say(admin, key, "First")
    ada.post("/inbox/read-all")
    ada.post(f"/inbox/{long}/snooze", until="1w")
    say(admin, long, "More of the same")
    until = datetime.fromisoformat(ada.post(f"/inbox/{brief}/snooze", until="1s")["snoozed_until"])
    (woken,) = eventually(lambda: ada.get("/inbox")["items"])
    assert (woken["label"], woken["state"]) == (brief, "unread")
    assert datetime.fromisoformat(woken["updated_at"]) >= until
    assert inbox(ada, state="snoozed") == [(long, "commented")]
    say(admin, long, "@ada")
    assert inbox(ada) == [(long, "mentioned"), (brief, "commented")]


@pytest.mark.parametrize(
    "typed", ["1d", " 24 H", "2027-01-02", "2027-01-02 00:00", "2027-01-02t01:00:00+01:00"]
)
def test_spellings_of_until(typed):
    now = datetime(2027, 1, 1, tzinfo=UTC)
    assert read_until(typed, now) == now + timedelta(days=1)
    for wrong in ("", "soon", "02/01/2027", "9999-12-31T23:59:59-23:00", "9999w"):
        with pytest.raises(Invalid):
            read_until(wrong, now)


def test_the_verbs(org, work):
    team = Team(org, work)
    team.propose("topic", reviewer=["reviewer"])
    file(team.author, "Plan", body="@reviewer")
    myelin = team.reviewer.myelin
    request, mention = [row.split("\t") for row in myelin("inbox", "list").stdout.splitlines()]
    assert request[1:] == ["unread", "app#1", "Title of topic", "author asked for your review"]
    assert myelin("inbox", "read", mention[0]).stdout == "DX-1 is read\n"
    passed = myelin("inbox", "snooze", mention[0], "--until", "2026-08-21T09:00:00Z", "--json")
    assert json.loads(passed.stdout)["state"] == "unread"
    assert myelin("inbox", "read-all", "--view", "review-requests").stdout == "Marked 1 as read\n"
    assert inbox(team.reviewer, state="unread") == [("DX-1", "mentioned")]
    assert "review-requests" in myelin("inbox", "list", "--view", "wrong").stderr
    assert team.author.request("POST", f"/inbox/{mention[0]}/read").status_code == 404


def test_after_access_is_withdrawn_nothing_of_the_project_shows(org, admin, work):
    team = Team(org, work)
    person = team.reviewer
    admin.post("/projects", name="Operations", prefix="OPS")
    admin.call("PUT", "/projects/OPS/members/reviewer", role="writer")
    kept = file(admin, "Kept", "OPS", body="@reviewer")
    team.propose("topic", title="Secret change", body=kept, reviewer=["reviewer"])
    secrets = [file(admin, "Secret plan", body=kept, assignees=["reviewer"]) for _ in range(3)]
    say(admin, kept, f"See {secrets[0]} and app#1")
    item = person.post(f"/inbox/{secrets[0]}/snooze", key="k", until="1w")
    assert (unread(person), len(backlinks(person, kept))) == (4, 4)

    admin.call("DELETE", "/projects/DX/members/reviewer")
    only = person.get("/inbox", state="all", limit=1)
    assert ([each["label"] for each in only["items"]], only["next_cursor"]) == ([kept], None)
    assert unread(person) == 1
    for listed in ("/refs/backlinks", "/refs/links"):
        page = person.get(listed, ref=kept, limit=1)
        assert {each["kind"] for each in page["items"]} <= {"identity/user"}
        assert page["next_cursor"] is None
    for path in ("", "/inbox?state=all", "/issues", "/pulls?view=all", f"/issues/{kept}"):
        assert "Secret" not in page_of(person, path)
    replayed = person.request("POST", f"/inbox/{secrets[0]}/snooze", "k", until="1w")
    assert replayed.status_code == 404
    assert person.request("POST", f"/inbox/{item['id']}/read").status_code == 404
    assert person.post("/inbox/read-all") == {"marked": 1}

    admin.call("PUT", "/projects/DX/members/reviewer", role="reader")
    assert unread(person) == 3


def test_a_token_sees_only_the_items_that_its_scopes_cover(admin, ada):
    file(admin, body="@ada")
    for scopes, count in ((["inbox:read"], 0), (["inbox:read", "issue:read"], 1)):
        narrow = ada.holding(ada.post("/tokens", name=str(count), scope=scopes)["token"])
        assert unread(narrow) == len(inbox(narrow)) == count


def test_a_rebuild_gives_the_same_inbox(server, admin, ada):
    keys = [file(admin, body="@ada DX-1") for _ in range(3)]
    ada.post(f"/inbox/{keys[0]}/read")
    ada.post(f"/inbox/{keys[1]}/snooze", until="1d")
    before = ada.get("/inbox", state="all"), backlinks(ada, "DX-1")
    for name in ("inbox", "references"):
        assert server.myelin("projection", "rebuild", name).returncode == 0
    assert (ada.get("/inbox", state="all"), backlinks(ada, "DX-1")) == before


@pytest.mark.slow
def test_in_the_browser(admin, ada, browse):
    keys = [file(admin, f"<b>Plan {number}</b>", assignees=["ada"]) for number in range(3)]
    comment = say(admin, file(ada, "Mine"), f"Same as {keys[0]}")
    page = browse(ada)
    count = page.locator("[data-unread*=inbox]")
    expect(count).to_have_text("4")
    page.get_by_role("link", name="Inbox").click()
    page.get_by_role("link", name="Mine").click()
    expect(page).to_have_url(comment["web_url"])
    expect(count).to_have_text("3")
    page.locator(".comment").get_by_role("link", name=keys[0]).click()
    expect(page.get_by_role("region", name="Mentioned in")).to_contain_text("Mine")

    page.get_by_role("link", name="Inbox").click()
    row = page.get_by_role("listitem").filter(has_text="<b>Plan 1</b>")
    row.get_by_label("Snooze").click()
    row.get_by_label("Until").fill(f"{datetime.now(UTC).year + 2}-03-01T09:00")
    row.get_by_role("button", name="Snooze", exact=True).click()
    expect(count).to_have_text("2")
    page.keyboard.press("j")
    page.keyboard.press("e")
    expect(count).to_have_text("1")
    page.get_by_role("button", name="Mark all as read").click()
    expect(page.get_by_role("img", name="Unread")).to_have_count(0)
    assert (unread(ada), inbox(ada, state="snoozed")) == (0, [(keys[1], "assigned")])
