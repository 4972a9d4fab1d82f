import json
import threading
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support import knowledge
from tests.support.agents import Agent
from tests.support.chat import history, make_room, say
from tests.support.privacy import all_that_is_served, counts_in, erase, write_everywhere
from tests.support.pulls import Team
from tests.support.server import eventually


@pytest.fixture
def ada(org):
    make_room(org.admin)
    return org.add("ada", "writer")


def found(person, word):
    return len(person.get("/search", query=word)["items"])


@pytest.mark.slow
def test_each_scope_goes_alone_and_leaves_other_peoples_text(server, org, admin, ada, work):
    pull = Team(org, work).propose("topic")
    theirs, hers = write_everywhere(admin, pull), write_everywhere(ada, pull)
    expected = {
        "chat-messages": {"chat.message.created": 2},
        "issue-text": {
            "issue.attachment.added": 1,
            "issue.comment.created": 1,
            "issue.issue.created": 1,
        },
        "git-pull-request-text": {"git.comment.created": 1, "git.desk.comment_drafted": 1},
        "knowledge-pages": {"knowledge.page.created": 1},
        "agent-data": {"agent.gate.opened": 1},
        "skills": {"skill.observation.recorded": 1, "skill.skill.promoted": 1},
        "repository-text": {"git.status.set": 1},
    }
    assert found(ada, hers["issue-text"]) == 2
    for scope, counts in expected.items():
        served = all_that_is_served(ada)
        assert all(mark in served for mark in hers.values()), scope
        assert counts_in(erase(ada, scope)).items() >= counts.items()
        mark = hers.pop(scope)
        assert mark not in all_that_is_served(ada) + all_that_is_served(admin)
        assert found(admin, mark) == 0

    served = all_that_is_served(admin)
    assert all(mark in served for mark in theirs.values())
    authors = server.sql("SELECT DISTINCT author FROM read.search_texts WHERE org = %s", [org.id])
    assert (ada.get("/me")["id"],) not in authors
    assert history(ada)[2:] == ["[erased]", "[erased]"]
    assert say(ada, "She can write again")["body"] == "She can write again"
    assert admin.post("/audit/verification")["fault"] is None


def test_what_others_wrote_beside_the_erased_is_still_found(admin, ada):
    page = knowledge.create(ada, "Her heading", "Her paragraph")
    knowledge.edit(admin, page, "Her paragraph\n\nHis addition")
    ada.post("/projects/DX/issues", title="Her title", body="Her description")
    admin.call("PATCH", "/issues/DX-1", body="His description")
    for scope in ("knowledge-pages", "issue-text"):
        erase(ada, scope)
    assert (found(admin, "his"), found(admin, "her")) == (2, 0)


def test_a_write_that_races_is_erased_and_counted_or_else_readable(ada):
    stop = threading.Event()

    def keep_talking(_):
        while not stop.is_set():
            say(ada, "Still here")
        say(ada, "Still here")

    with ThreadPoolExecutor(4) as threads:
        talking = threads.map(keep_talking, range(4))
        eventually(lambda: history(ada))
        counted = counts_in(erase(ada, "chat-messages"))["chat.message.created"]
        stop.set()
        list(talking)
    bodies = [message["body"] for message in ada.every("/chat/rooms/general/messages", limit=200)]
    assert set(bodies) == {"[erased]", "Still here"}
    assert bodies.count("[erased]") == counted


def test_no_agent_works_for_someone_who_erased_their_agent_data(ada):
    run = Agent(ada, "issues.list").run()
    assert "--confirm" in ada.myelin("privacy", "agent-data", "erase").stderr
    run.do("issues.list")
    assert "Erased agent-data" in ada.myelin("privacy", "agent-data", "erase", "--confirm").stdout

    status = json.loads(ada.myelin("privacy", "agent-data", "status", "--json").stdout)
    assert status == {"events": 0, "agents": 0, "erased": True}
    assert run.refusal("issues.list")[0] == 401
    assert ada.request("POST", f"{run.agent.path}/resume").status_code == 409
    assert ada.request("POST", "/agents", name="Again", tool=["issues.list"]).status_code == 409


def test_a_certificate_checks_offline_and_a_retry_erases_nothing_more(server, org, admin, ada):
    say(ada, "Before")
    verb = (
        "privacy",
        "request",
        "erase",
        "Chat-Messages",
        "--confirm",
        "--idempotency-key",
        "once",
    )
    request = json.loads(ada.myelin(*verb, "--json").stdout)
    say(ada, "After")
    assert json.loads(ada.myelin(*verb, "--json").stdout) == request
    assert history(ada) == ["[erased]", "After"]
    assert "completed" in ada.myelin("privacy", "request", "status", request["id"]).stdout

    certificate = ada.myelin("privacy", "request", "certificate", request["id"]).stdout
    assert json.loads(certificate)["id"] == request["certificate"]
    assert "Git commits" in certificate
    checked = server.myelin("privacy", "verify", "-", stdin=certificate)
    assert "Erased chat-messages in 1 events" in checked.stdout
    forged = certificate.replace('created": 1', 'created": 2')
    assert "has been changed" in server.myelin("privacy", "verify", "-", stdin=forged).stderr

    path = f"/privacy/requests/{request['id']}"
    assert admin.get(path) == request
    assert org.add("bo", "maintainer").request("GET", path).status_code == 404


def test_who_may_erase_whom(org, admin, ada):
    def status(person, scope="issue-text", **fields):
        asked = person.request("POST", "/privacy/requests", scope=scope, confirm=True, **fields)
        return asked.status_code

    assert status(ada.holding(ada.post("/tokens", name="script")["token"])) == 403
    assert status(ada, user="admin") == 403
    assert status(ada, "everything") == 422
    assert status(admin, user="ada") == status(admin, "account") == 409
    admin.post("/users/ada/deactivate")
    erased = erase(admin, "account", user="ada")["statement"]["person"]
    assert admin.request("POST", f"/users/{erased}/reactivate").status_code == 409
    assert org.add("ada").get("/me")["id"] != erased


def test_the_export_holds_ones_own_text_and_files_and_nobody_elses(admin, ada):
    ada.post("/projects/DX/issues", title="Her title")
    ada.post("/issues/DX-1/attachments", name="notes.txt", content="aGVsbG8=")
    admin.post("/issues/DX-1/comments", body="His comment for @ada")
    ada.call("PUT", "/account/email", email="ada@example.test")

    exported = ada.myelin("privacy", "export").stdout
    account, *events = map(json.loads, exported.splitlines())
    assert (account["name"], account["projects"]) == ("ada", {"DX": "writer"})
    by_name = {event["event"]: event for event in events}
    assert by_name["issue.issue.created"]["data"]["title"] == "Her title"
    assert by_name["identity.email.set"]["data"]["email"] == "ada@example.test"
    file = by_name["issue.attachment.added"]["data"]
    assert (b64decode(file["content_base64"]), file["secret"]) == (b"hello", "[sealed]")
    assert by_name["inbox.notice.sent"].keys() == {"kind", "position", "at", "event"}
    assert "His comment" not in exported

    erase(ada, "issue-text")
    after = {item.get("event"): item for item in ada.every("/privacy/export")}
    assert after["issue.issue.created"]["data"]["title"] == "[erased]"


def test_someone_erases_their_account_in_the_browser_and_keeps_the_certificate(
    server, org, admin, ada, browse
):
    say(ada, "Goodbye")
    page = browse(ada)
    page.goto(f"{server.url}/{org.name}/settings/privacy")
    expect(page.locator("li", has_text="Chat messages")).to_contain_text("1 record")
    page.get_by_text("Erase my account").click()
    page.get_by_label("Type account to confirm").fill("account")
    page.keyboard.press("Enter")
    expect(page.get_by_text("wrote in every scope was erased")).to_be_visible(timeout=30_000)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the certificate").click()
    assert server.myelin("privacy", "verify", str(download.value.path())).returncode == 0

    assert ada.request("GET", "/me").status_code == 401
    (message,) = admin.get("/chat/rooms/general/messages")["items"]
    assert (message["body"], message["author"][:7]) == ("[erased]", "erased-")
