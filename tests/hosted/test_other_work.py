"""What the engine offers that no automation asks for. The worker here is this process."""

from functools import partial

from msgspec.structs import replace

from commands.automations import creating, firing
from domain.automations.operations import (
    APPROVE_FIRING,
    CREATE_AUTOMATION,
    CreateAutomation,
    DecideFiring,
)
from domain.hosted.model import Limits
from domain.hosted.prompts import ToolSpec
from domain.hosted.transcript import Brief
from domain.tools.operations import Called
from runners.hosted.attempt import attempt_run
from runners.hosted.openai_model import OpenAiModel
from runners.hosted.toolbox import ExtraTool, Toolbox
from tests.support.agents import Agent
from tests.support.automations import file_issue, settle
from tests.support.models import Hangs, Says, calls, last_result


def run_here(org, provider, script, *extras):
    admin, agent = org.admin, Agent(org.admin, runtime="hosted")

    async def create(core):
        request = CreateAutomation(
            "issue.issue.created", agent.id, script.task, 10**6, require_human_approval=True
        )
        return await core.execute(await core.sign_in(admin.token, ""), CREATE_AUTOMATION, request)

    async def run(core):
        session = await core.sign_in(admin.token, "")
        started = await core.execute(session, APPROVE_FIRING, DecideFiring(automation.id, "1"))
        model = OpenAiModel(replace(core.stores.settings, **provider.settings("openai")))
        await attempt_run(core, model, Toolbox(extras), org.id, started.run)
        return started.run

    automation = org.server.with_core(create)
    file_issue(admin)
    settle(admin)
    return admin.get(f"/automations/{automation.id}/runs/{org.server.with_core(run)}/result")


def test_a_run_may_have_instructions_a_tool_and_a_schema_of_its_own(org, provider, monkeypatch):
    async def add(session, hosted, arguments, key):
        return Called("done", {"sum": sum(arguments["terms"]), "key": key})

    schema = {"type": "object", "required": ["sum"]}
    monkeypatch.setattr(firing, "Brief", partial(Brief, instructions="Add.", output_schema=schema))
    script = provider.script(calls("add", terms=[1, 2]), Says("{}"), Says('```\n{"sum": 3}\n```'))
    adding = ExtraTool("firing", ToolSpec("add", "Adds", {"type": "object"}), add)

    assert run_here(org, provider, script, adding)["answer"] == '{"sum": 3}'
    first, second, third = script.requests
    assert "\n\nAdd.\n\n" in first["messages"][0]["content"]
    assert last_result(second) == '{"sum":3,"key":"call 0"}'
    assert "'sum' is a required property" in last_result(third)


def test_a_run_ends_when_its_time_is_up(org, provider, monkeypatch):
    monkeypatch.setattr(creating, "Limits", lambda budget, turns, _: Limits(budget, turns, 1))
    result = run_here(org, provider, provider.script(Hangs()))
    assert (result["status"], result["reason"]) == ("failed", "it used all its 1 seconds")
