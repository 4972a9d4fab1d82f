"""The one way in which a run does anything. Both MCP transports and the API come here."""

import secrets
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from msgspec.structs import replace

from commands.agents.lifecycle import session_for_run
from commands.gates.deciding import carry_out
from commands.gates.presenting import open_card, open_text, outcome_of, path_of
from commands.handlers import answers
from commands.session import Session
from commands.tools.effects import describe_effect
from commands.tools.gating import reasons_to_gate, request_in
from commands.tools.memory import remember_result
from domain.agents.authority import RunCredential
from domain.errors import Forbidden
from domain.gates.model import GATE, GateState
from domain.inputs import Input
from domain.operations import Command, Operation, Query, authorize
from domain.tools.arguments import Arguments, parse_arguments
from domain.tools.catalogue import Declared, find_tool
from domain.tools.operations import ASK_APPROVAL, CALL_TOOL, AskApproval, Called, CallTool
from domain.tools.results import refs_in, shape

# Given the run's session, the input, the key to execute under, and the key that the caller knows.
OwnCall = Callable[[Session, Any, str, str], Awaitable[Called]]

_OWN_CALLS: dict[Operation[Any, Any, Any], OwnCall] = {}


def calls_itself(command: Command[Any, Any, Any]) -> Callable[[OwnCall], OwnCall]:
    """For a tool whose command opens its own gates, and remembers what the run will learn."""
    return lambda own_call: _OWN_CALLS.setdefault(command, own_call)


async def call_tool(
    caller: Session, name: str, arguments: Mapping[str, Any], key: str | None = None
) -> Called:
    """`caller` is a run's session, of any age. Raises a Refusal where the run may not do this.

    `key` is the idempotency key of a call whose arguments hold none.
    """
    if caller.access.authority is None:
        raise Forbidden("Only an agent's run can call a tool: see `myelin agent run start`")
    declared = find_tool(name)
    credential = RunCredential(caller.access.authority.run.id, declared.name)
    session = await session_for_run(caller.core, caller.org, credential, caller.base_url)
    assert session.access.authority
    session.access.authority.require_tool(declared.name)
    if "project" in declared.tool.fields and (only := session.access.only_project):
        arguments = {**arguments, "project": arguments.get("project") or only}
    parsed = parse_arguments(session.access.organisation, declared, arguments)
    if declared.mutates:
        key = parsed.idempotency_key or key or secrets.token_hex(8)
        return await _change(session, declared, parsed.request, arguments, key)
    return Called("done", await _read(session, declared, parsed))


@answers(CALL_TOOL)
async def call(session: Session, _: object, request: CallTool) -> Called:
    return await call_tool(session, request.tool, request.arguments, request.key)


async def _read(session: Session, declared: Declared, parsed: Arguments) -> dict[str, Any]:
    query, request = declared.operation, parsed.request
    assert isinstance(query, Query)
    while True:
        shaped = shape(
            declared.tool, await session.core.query(session, query, request), parsed.offset
        )
        limit = getattr(request, "limit", 1)
        if not shaped.has_lost_items or limit == 1:
            break
        # A shorter page has a cursor that skips nothing.
        request = replace(request, limit=limit // 2)
    resource = authorize(session.access, query, request)
    await remember_result(session, declared, resource, refs_in(shaped.result))
    return shaped.result


def _call_id(session: Session, key: str) -> str:
    """An external agent's keys outlast a run, so that its next one can ask about a gate. A hosted
    agent's runs know nothing of each other, and would pick the same keys."""
    assert session.access.authority
    agent, run = session.access.authority.agent, session.access.authority.run
    scope = agent.id if agent.runtime == "external" else run.id
    fingerprint = session.stores.keyring.installation_key.fingerprint
    return fingerprint(f"call {scope} {key}".encode(errors="replace"))[:16].hex()


async def _change(
    session: Session, declared: Declared, request: Input, arguments: Mapping[str, Any], key: str
) -> Called:
    core, identity = session.core, _call_id(session, key)
    authorize(session.access, declared.operation, request)
    if own_call := _OWN_CALLS.get(declared.operation):
        return await own_call(session, request, identity, key)
    if await session.snapshot.load(GATE, identity) is None:
        is_repeat = await core.has_executed(session, identity)
        if is_repeat or not await _needs_gate(session, declared, request):
            return await _execute(session, declared, request, identity, is_repeat)

    # Where the gate exists, this is a replay, which only checks that the input is the same.
    given = {name: value for name, value in arguments.items() if name in declared.tool.fields}
    asked = AskApproval(declared.name, given, identity)
    await core.execute(session, ASK_APPROVAL, asked, f"ask {identity}")
    gate = await carry_out(session, identity)
    if gate.status != "done":
        return await answer_for(await core.refresh(session), gate, key)
    approved = request_in(gate, (await open_card(session, gate))[0])
    return replace(await _execute(session, declared, approved, identity, True), gate=gate.name)


async def _needs_gate(session: Session, declared: Declared, request: Input) -> bool:
    effect = await describe_effect(session, declared.operation, request)
    return bool(reasons_to_gate(session.access, declared, effect))


async def _execute(
    session: Session, declared: Declared, request: Input, key: str, is_repeat: bool
) -> Called:
    command, core = declared.operation, session.core
    assert isinstance(command, Command)
    resource = authorize(session.access, command, request)
    result = shape(declared.tool, await core.execute(session, command, request, key)).result
    # By the time of a repeat, others may have written in what the call made.
    is_own = declared.tool.creates and not is_repeat
    if refs := [ref for ref in refs_in(result) if not (is_own and ref == result.get("ref"))]:
        after = await core.refresh(session)
        await remember_result(after, declared, resource, refs)
    return Called("done", result)


async def answer_for(session: Session, gate: GateState, key: str) -> Called:
    match gate.status:
        case "pending" | "approved":
            return Called(
                "pending",
                gate=gate.name,
                message="Nothing has been done yet: a person must approve this. Once they have, "
                "repeat the call with this idempotency_key to get its outcome.",
                idempotency_key=key,
                web_url=session.web_url(path_of(gate)),
                expires_at=gate.opened.expires_at,
            )
        case "rejected":
            who = session.access.directory.name_of(gate.decided_by or "")
            note = await open_text(session, gate, gate.note)
            words = f"{who} rejected this, so it was not done. {note}".strip()
        case "expired":
            words = "Nobody approved this in time, so it was not done."
        case "failed":
            words = f"This was approved, but could not be done. {await outcome_of(session, gate)}"
        case _:
            words = f"This was withdrawn, and not done: {gate.reason}."
    return Called(gate.status, gate=gate.name, message=words)
