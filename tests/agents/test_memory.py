"""A run remembers what it has read, and a write for more people than that needs a gate."""

import pytest

from domain.tools.catalogue import TOOLS
from tests.support.agents import Agent, cards_of
from tests.support.privacy import erase

PUBLICLY = ("git.write_file", {"repo": "open", "path": "n.txt", "text": "n", "new_branch": "n"})
IN_DX = ("issues.create", {"project": "DX", "title": "Notes"})
IN_OPS = ("issues.create", {"project": "OPS", "title": "Notes"})
TO_BO = ("chat.post", {"room": "@bo", "body": "Notes"})


@pytest.fixture
def agent(org, ana):
    """Ana writes in DX and maintains OPS. Bo is in DX alone."""
    org.add("bo", "writer")
    ana.post("/projects", name="Operations", prefix="OPS")
    for project, name in (("DX", "open"), ("OPS", "vault")):
        org.admin.post(f"/projects/{project}/repos", name=name)
        ana.call("PUT", f"/repos/{name}/contents", path="a.txt", text=f"{name}word\n")
    org.admin.call("PATCH", "/repos/open", visibility="public")
    ana.post("/projects/DX/issues", title="Plainword")
    return Agent(ana, *TOOLS)


@pytest.mark.slow
def test_each_thing_that_is_read_keeps_its_own_audience(org, ana, agent):
    org.add("cy")
    ana.post("/projects/DX/issues", title="Hushword", confidential=True)
    ana.post("/projects/OPS/issues", title="Opsword")
    diary = ana.post("/pages", title="Diaryword", project="DX", visibility="private")
    ana.post("/chat/rooms/@cy/messages", body="Whisperword")
    room = ana.post("/projects/DX/chat/rooms", name="general")
    ana.post(f"/chat/rooms/{room['id']}/refs", ref="OPS-1")
    ana.post("/projects/DX/issues", title="Linked")
    ana.post("/issues/DX-3/relations", relation="blocks", target="DX-2")

    everything, only_dx, only_ops = "public DX OPS bo", "DX bo", "OPS"
    may_write_after = [
        ("git.read_file", {"repo": "open", "path": "a.txt"}, everything),
        ("git.search_code", {"query": "openword"}, everything),
        ("projects.list", {}, "DX OPS bo"),
        ("git.list_repositories", {}, "DX OPS bo"),
        ("issues.view", {"key": "DX-1"}, only_dx),
        ("search.query", {"query": "plainword"}, only_dx),
        ("git.read_file", {"repo": "vault", "path": "a.txt"}, only_ops),
        ("git.search_code", {"query": "vaultword"}, only_ops),
        ("issues.list", {"project": "OPS"}, only_ops),
        ("issues.list", {"project": "DX"}, ""),
        ("issues.timeline", {"key": "DX-2"}, ""),
        ("issues.view", {"key": "DX-3"}, ""),
        ("issues.edit", {"key": "DX-2", "priority": "low"}, ""),
        ("search.query", {"query": "hushword"}, ""),
        ("search.query", {"query": "whisperword"}, ""),
        ("chat.read_messages", {"room": "@cy"}, ""),
        ("chat.read_messages", {"room": "general"}, ""),
        ("knowledge.read_page", {"page": diary["ref"]}, ""),
        ("knowledge.list_pages", {}, ""),
    ]
    writes = {"public": PUBLICLY, "DX": IN_DX, "OPS": IN_OPS, "bo": TO_BO}
    for number, (tool, arguments, allowed) in enumerate(may_write_after):
        run, passed = agent.run(), []
        run.do(tool, **arguments)
        for place, (write, fields) in writes.items():
            branch = {"new_branch": f"n{number}"} if place == "public" else {}
            if run.call(write, **fields | branch)["status"] == "done":
                passed.append(place)
        assert " ".join(passed) == allowed, (tool, arguments)
        ana.post(f"/agent-runs/{run.id}/stop")


def test_the_card_says_why_and_is_kept_from_those_who_may_not_read_the_source(org, ana, agent):
    run, bo = agent.run(), org.add("bob", "writer")
    secret = run.do("git.read_file", repo="vault", path="a.txt")["text"]
    run.do("knowledge.create_page", title="For her alone", body=secret)
    comment = {"key": "DX-1", "body": f"It says {secret}", "idempotency_key": "leak"}
    gate = run.ask("issues.comment", **comment)
    (reason,) = ana.get(f"/gates/{gate}")["reasons"]
    assert "vault" in reason
    assert reason.endswith("for the members of OPS. This would be seen by the members of DX.")
    assert (cards_of(ana), cards_of(bo)) == ([gate], [])
    assert bo.request("GET", f"/gates/{gate}").status_code == 404
    assert org.server.sql("SELECT 1 FROM log.events WHERE data::text LIKE '%It says%'") == []

    assert ana.request("POST", f"/gates/{gate}/approve", edit={"key": "DX-2"}).status_code == 422
    assert ana.request("POST", f"/gates/{gate}/approve", edit={"body": " "}).status_code == 422
    assert ana.myelin("agent", "approve", gate, "--edit", "body=It is private").returncode == 0
    assert [each["body"] for each in bo.get("/issues/DX-1")["comments"]] == ["It is private"]
    assert run.do("issues.comment", **comment)["body"] == "It is private"


def test_a_confidential_issue_takes_its_own_words_and_is_not_widened_unasked(org, ana, agent):
    ana.post("/projects/DX/issues", title="Hush", confidential=True)
    run = agent.run()
    early = {"key": "DX-1", "body": "Before", "idempotency_key": "early"}
    first = run.do("issues.comment", **early)
    run.do("issues.view", key="DX-2")
    assert run.do("issues.comment", **early) == first
    run.do("issues.comment", key="DX-2", body="More")
    run.do("issues.create", project="DX", title="Related", confidential=True)
    run.ask("issues.create", project="DX", title="Related", confidential=True, assignees=["bo"])
    agent.run().ask("issues.edit", key="DX-2", add_assignees=["bo"])

    run.do("git.read_file", repo="vault", path="a.txt")
    gate = run.ask("issues.comment", key="DX-2", body="From the vault")
    ana.call("PATCH", "/issues/DX-2", confidential=False)
    outcome = ana.post(f"/gates/{gate}/approve")
    assert (outcome["status"], outcome["outcome"]) == (
        "failed",
        "It would now be seen by the members of DX",
    )
    # A refusal may quote the call, so it goes with the call.
    assert "would now be seen" not in str(org.admin.every("/audit/entries", event="agent.gate"))
    erase(ana, "agent-data")
    assert ana.get(f"/gates/{gate}")["outcome"] == "[erased]"


def test_private_text_does_not_leave_through_a_push_mirror_unasked(org, ana, agent):
    run = agent.run()
    secret = run.do("git.read_file", repo="vault", path="a.txt")["text"]
    copy = {"repo": "vault", "path": "b.txt", "text": secret}
    run.do("git.write_file", **copy, new_branch="before")
    ana.post("/repos/vault/mirrors", url=f"{org.server.url}/git/{org.name}/open.git")
    gate = run.ask("git.write_file", **copy, new_branch="after")
    assert "anyone" in ana.get(f"/gates/{gate}")["reasons"][0]
