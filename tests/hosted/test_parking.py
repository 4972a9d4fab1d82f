"""Runs that wait at a gate."""

import json

from domain.gates.operations import CLOSE_GATE, CloseGate
from tests.support.agents import cards_of
from tests.support.automations import Automation, as_if_restored, file_issue
from tests.support.models import (
    COST,
    Says,
    calls,
    last_result,
)


def merging(team, provider, **more):
    script = provider.script(calls("git_merge", repo="app", number=1), Says("Merged"))
    automation = Automation(
        team.author, "git.merge", event="git.pr.opened", task=script.task, **more
    )
    return script, automation


def test_a_parked_run_holds_no_worker_and_goes_on_once_approved(team, provider, workers):
    workers.start(hosted_runs=1)
    script, automation = merging(team, provider)
    pull = team.propose("feature")
    automation.firing("parked")
    # Its card is withdrawn, and the very same call then asks anew.
    script.turns = (script.turns[0], *script.turns)
    pull.push({"more.txt": "more\n"})
    script.await_requests(2)
    assert "the pull request was pushed to" in last_result(script.requests[1])
    gate = automation.firing("parked")["gate"]
    other = Automation(team.author, task=provider.script(Says("Me too")).task)
    file_issue(team.author)
    assert other.result()["answer"] == "Me too"

    workers.stop()
    assert team.reviewer.post(f"/gates/{gate}/approve")["status"] == "done"
    workers.start("anthropic")
    assert automation.result()["answer"] == "Merged"
    assert json.loads(last_result(script.requests[2]))["state"] == "merged"
    assert len(script.requests) == 3


async def expire(core, org, gate):
    """As its timer would, in three days."""
    await core.execute(await core.operate(org.id), CLOSE_GATE, CloseGate(gate[5:], "expired"))


def test_a_parked_run_ends_with_its_gate_and_says_how(org, team, provider, workers):
    workers.start()
    runs = {how: merging(team, provider) for how in ("rejected", "expired", "disabled", "restored")}
    team.propose("feature")
    gates = {how: automation.firing("parked")["gate"] for how, (_, automation) in runs.items()}

    for ending, (script, automation) in runs.items():
        gate = gates[ending]
        assert gate in cards_of(team.reviewer)
        if ending == "rejected":
            team.reviewer.post(f"/gates/{gate}/reject", note="Not yet")
        elif ending == "disabled":
            automation.do("disable")
        elif ending == "expired":
            org.server.with_core(expire, org, gate)
        else:
            as_if_restored(org)

        (firing,) = automation.history()
        assert (firing["status"], firing["reason"]) == {
            "rejected": ("rejected", f"reviewer rejected {gate}"),
            "expired": ("expired", f"nobody decided {gate} in time"),
            "disabled": ("stopped", "its automation was disabled"),
            "restored": ("stopped", "a restore from a backup interrupted it"),
        }[ending]
        assert (firing["cost_minor_units"], firing["budget_held_minor_units"]) == (COST, 0)
        assert automation.agent.runs()[0]["status"] == firing["status"]
        assert gate not in cards_of(team.reviewer) + cards_of(team.author)
        assert team.reviewer.request("POST", f"/gates/{gate}/approve").status_code == 409
        assert len(script.requests) == 1
    assert team.author.get("/repos/app/pulls/1")["state"] == "open"
