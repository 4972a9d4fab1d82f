"""Gates, and the ways to a default or protected branch."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from commands.agents.lifecycle import session_for_run
from commands.agents.runs import stop_every_run
from commands.gates.deciding import withdraw_every_gate
from commands.tools import gating
from domain.agents.authority import RunCredential
from domain.code.edit_operations import SAVE_FILE, SaveFile
from domain.errors import Conflict
from domain.tools.operations import CALL_TOOL, CallTool
from tests.support.agents import Agent, approve_and_do_no_more, cards_of
from tests.support.people import race
from tests.support.server import eventually

MERGE = {"repo": "app", "number": 1, "idempotency_key": "merge"}


def merger(team):
    return Agent(team.author, "git.merge", "git.write_file").run()


def merges_in(team):
    statement = "SELECT actor FROM log.events WHERE org = %s AND name = 'git.pr.merged'"
    return [actor for (actor,) in team.org.server.sql(statement, [team.org.id])]


def test_an_approved_merge_happens_once(team):
    pull, run, reader = team.propose("feature"), merger(team), team.org.add("rita", "reader")
    gate = run.ask("git.merge", **MERGE, method="squash")
    assert run.ask("git.merge", **MERGE, method="squash") == gate
    assert run.refusal("git.merge", **MERGE, method="rebase")[0] == 422
    approvers = (team.author, team.reviewer, team.admin)
    assert [cards_of(person) for person in (*approvers, reader)] == [[gate]] * 3 + [[]]
    card = team.reviewer.get(f"/gates/{gate}")
    commit = pull.opened["head_commit"]
    assert card["input"] == {
        "repo": "app",
        "number": 1,
        "method": "squash",
        "version": 1,
        "commit": commit,
    }
    assert "feature.txt" in card["facts"]["Files"]
    assert (
        f"myelin agent approve {gate}" in team.reviewer.myelin("agent", "gate", "show", gate).stdout
    )

    assert reader.request("POST", f"/gates/{gate}/approve").status_code == 404
    assert reader.get("/gates")["items"] == []
    assert run.bearer.request("POST", f"/gates/{gate}/approve").status_code == 403
    assert pull.view()["state"] == "open"

    answers = race(6, lambda n: approvers[n % 3].request("POST", f"/gates/{gate}/approve", "yes"))
    assert sorted(answer.status_code for answer in answers) == [200] * 2 + [409] * 4
    assert {each.json()["status"] for each in answers if each.is_success} == {"done"}
    assert [cards_of(person) for person in approvers] == [[]] * 3
    outcome = run.do("git.merge", **MERGE, method="squash")
    assert (outcome["merge_commit"], outcome["merged_by"]) == (
        team.main(),
        "Helper (agent for author)",
    )
    assert merges_in(team) == [run.agent.id]


def test_a_merge_card_goes_as_soon_as_its_pull_request_is_not_what_it_shows(team):
    pull, run = team.propose("feature", body="Closes DX-1"), merger(team)
    team.author.post("/repos/app/branches", name="release")
    changes = {
        "was pushed to": lambda: pull.push({"sneaked.txt": "in\n"}),
        "was reworded": lambda: team.author.call("PATCH", pull.path, title="Closes DX-2"),
        "was given another base": lambda: team.author.call("PATCH", pull.path, base="release"),
        "was closed": lambda: [team.author.post(f"{pull.path}/{do}") for do in ("close", "reopen")],
        "was merged": pull.merge,
    }
    for why, change in changes.items():
        asked = MERGE | {"idempotency_key": why}
        gate = run.ask("git.merge", **asked)
        pull.comment("This changes nothing")
        (card,) = team.reviewer.get("/gates")["items"]
        assert "DX-1" in card["facts"]["Says that it closes"]
        change()
        assert cards_of(team.reviewer) == []
        assert team.reviewer.request("POST", f"/gates/{gate}/approve").status_code == 409
        assert run.call("git.merge", **asked)["message"].endswith(f"the pull request {why}.")
    assert len(merges_in(team)) == 1
    assert run.agent.id not in merges_in(team)


def test_an_approval_does_not_outlast_the_authority_that_asked(team):
    team.propose("feature")
    run = merger(team)
    gate = run.ask("git.merge", **MERGE)
    team.author.post(f"/agent-runs/{run.id}/finish")
    team.author.post(f"{run.agent.path}/suspend")
    team.author.post(f"{run.agent.path}/resume")
    assert cards_of(team.reviewer) == []
    assert "withdrawn" in team.reviewer.request("POST", f"/gates/{gate}/approve").text
    assert run.agent.run().call("git.merge", **MERGE)["status"] == "withdrawn"

    losses = (
        lambda run: team.author.call("PATCH", run.agent.path, remove_tool=["git.merge"]),
        lambda _: team.admin.call("PUT", "/projects/DX/members/author", role="reader"),
        lambda _: team.admin.post("/users/author/deactivate"),
    )
    for lose in losses:
        team.admin.call("PUT", "/projects/DX/members/author", role="writer")
        run = merger(team)
        gate = run.ask("git.merge", **MERGE)
        lose(run)
        assert team.reviewer.post(f"/gates/{gate}/approve", gate)["status"] == "failed"
    again = team.reviewer.myelin("agent", "approve", gate, "--idempotency-key", gate)
    assert (again.returncode, again.stdout[:22]) == (1, "Approved, but not done")
    assert merges_in(team) == []


def test_a_gate_outlives_a_disconnect_and_a_rejection_is_reported(team):
    pull, run = team.propose("feature"), merger(team)
    gate = run.ask("git.merge", **MERGE)
    rejection = team.reviewer.myelin("agent", "reject", gate, "--note", "Not on a Friday", "--json")
    assert json.loads(rejection.stdout)["status"] == "rejected"
    assert run.call("git.merge", **MERGE) == {
        "status": "rejected",
        "gate": gate,
        "message": "reviewer rejected this, so it was not done. Not on a Friday",
    }
    assert team.admin.request("POST", f"/gates/{gate}/approve").status_code == 409

    asked = run.call("git.merge", repo="app", number=1)
    team.author.post(f"/agent-runs/{run.id}/finish")
    assert team.reviewer.post(f"/gates/{asked['gate']}/approve")["status"] == "done"
    again = MERGE | {"idempotency_key": asked["idempotency_key"]}
    assert run.agent.run().do("git.merge", **again)["state"] == pull.view()["state"] == "merged"


def test_a_gate_expires_and_the_runner_finishes_what_an_edge_left(server, team, monkeypatch):
    pull, run = team.propose("feature"), merger(team)

    async def ask_briefly(core):
        brief = replace(gating.TOOL_CALLS, lifetime=timedelta(seconds=0.3))
        monkeypatch.setattr(gating, "TOOL_CALLS", brief)
        session = await core.sign_in(run.token, "")
        return (await core.query(session, CALL_TOOL, CallTool("git.merge", MERGE))).gate

    gate = server.with_core(ask_briefly)
    eventually(lambda: run.call("git.merge", **MERGE)["status"] == "expired")
    assert cards_of(team.reviewer) == []
    assert "expired" in team.reviewer.request("POST", f"/gates/{gate}/approve").text

    approve_and_do_no_more(team.admin, run.ask("git.merge", repo="app", number=1), monkeypatch)
    pull.wait_until_merged()


def test_a_restore_interrupts_runs_and_gates(server, team):
    team.propose("feature")
    running, finished = merger(team), merger(team)
    gate = finished.ask("git.merge", **MERGE)
    team.author.post(f"/agent-runs/{finished.id}/finish")

    async def restore(core):
        for step in (stop_every_run, withdraw_every_gate):
            await step(await core.operate(team.org.id))

    server.with_core(restore)
    assert "a restore" in running.refusal("git.merge", **MERGE)[1]
    assert team.reviewer.get(f"/gates/{gate}")["status"] == "withdrawn"


def test_a_call_that_could_not_be_done_is_refused_before_any_card(team):
    team.propose("feature")
    team.admin.post("/projects/DX/repos", name="other")
    agent, reader = (
        Agent(team.author, "git.merge", "git.write_file"),
        team.org.add("rita", "reader"),
    )
    assert agent.run(repo="other").refusal("git.merge", **MERGE)[0] == 404
    assert agent.run(caveat=["repo.push"]).refusal("git.merge", **MERGE)[0] == 403
    assert Agent(reader, "git.merge").run().refusal("git.merge", **MERGE)[0] == 403
    run = agent.run()
    assert "not an argument" in run.refusal("git.merge", **MERGE, when_ready=True)[1]

    team.rule(approvals=1)
    assert "needs 1 approval" in run.refusal("git.merge", **MERGE)[1]
    write = {"repo": "app", "path": "a.txt", "text": "a\n"}
    assert "only through pull requests" in run.refusal("git.write_file", **write)[1]
    team.rule(approvals=0, push="maintainers")
    assert "only maintainers" in run.refusal("git.merge", **MERGE)[1]
    assert team.admin.get("/gates", state="all")["items"] == []

    gate = Agent(team.admin, "git.merge").run().ask("git.merge", **MERGE)
    assert (cards_of(team.admin), cards_of(team.reviewer)) == ([gate], [])


def test_no_commit_reaches_a_guarded_branch_unreviewed(team):
    approved, waiting = team.propose("approved"), team.propose("waiting")
    team.author.post("/repos/app/branches", name="release/1")
    team.rule("release%2F*")
    team.admin.post("/projects/DX/repos", name="empty")
    run, write = merger(team), {"repo": "app", "path": "new.txt", "text": "new\n"}
    run.do("git.write_file", **write | {"path": "early.txt"}, branch="approved")
    approved.approve()
    team.report(waiting.opened["head_commit"], "pending")
    waiting.merge(when_ready=True)
    before = team.refs()

    expected = {
        "main is the default branch.": {},
        "The rule release/* protects release/1.": {"branch": "release/1"},
        "The rule release/* protects release/2.": {"new_branch": "release/2"},
        "approved is the branch of #1, which has been approved.": {"branch": "approved"},
        "waiting is the branch of #2, which is waiting to be merged.": {"branch": "waiting"},
        "first would be the default branch.": {"repo": "empty", "new_branch": "first"},
    }
    gates = {why: run.ask("git.write_file", **write | where) for why, where in expected.items()}
    for why, gate in gates.items():
        assert team.reviewer.get(f"/gates/{gate}")["reasons"] == [why]
    assert team.refs() == before

    *_, to_waiting, _ = gates.values()
    assert team.reviewer.post(f"/gates/{to_waiting}/approve")["status"] == "done"
    assert waiting.view()["pending_merge"] is None

    base = team.main()
    gate = run.ask("git.write_file", repo="app", path="README.md", text="# Bye\n", base=base)
    assert "-# Hello\n+# Bye" in team.reviewer.get(f"/gates/{gate}")["facts"]["Diff"]
    team.reviewer.post(f"/gates/{gate}/approve")
    assert team.author.get("/repos/app/contents", path="README.md")["text"] == "# Bye\n"


def test_the_writer_refuses_a_guarded_branch_that_the_call_did_not_notice(server, team):
    run = merger(team)

    async def write_unasked(core):
        session = await session_for_run(core, team.org.id, RunCredential(run.id, "git.write_file"))
        await core.execute(session, SAVE_FILE, SaveFile(repo="app", path="a.txt", text="a"))

    with pytest.raises(Conflict, match="main is the default branch"):
        server.with_core(write_unasked)


def test_a_queued_merge_lands_only_while_its_authority_lasts(team):
    team.rule(merge_queue=True, checks=["ci"])
    for number, is_suspended in ((1, False), (2, True)):
        pull, run = team.propose(f"feature-{number}"), merger(team)
        gate = run.ask("git.merge", repo="app", number=number)
        assert team.reviewer.post(f"/gates/{gate}/approve")["status"] == "done"
        candidate = eventually(lambda pull=pull: pull.view()["pending_merge"]["candidate"])
        if is_suspended:
            team.author.post(f"{run.agent.path}/suspend")
        team.report(candidate, "success")
        eventually(lambda pull=pull: pull.view()["pending_merge"] is None)
        assert pull.view()["merged_by"] == (None if is_suspended else "Helper (agent for author)")
        team.main()
