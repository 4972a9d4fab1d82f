"""The kind of gate that holds a tool call: when one is needed, its card, and its effect."""

from dataclasses import dataclass

import msgspec

from commands.agents.lifecycle import session_for_run
from commands.gates.lifecycle import GateKind, declare
from commands.gates.presenting import ERASED_CARD, open_card
from commands.handlers import as_it_is, decides_after
from commands.session import Session
from commands.tools.effects import Effect, describe_effect
from commands.transaction import Transaction
from domain.access import Access
from domain.agents.audiences import in_words, is_within, people_in_all
from domain.agents.authority import RunCredential
from domain.agents.runs import Audience, Reading
from domain.errors import Conflict, Forbidden, RateLimited, Refusal, Unavailable
from domain.gates.model import GATE, Card, GateState
from domain.gates.operations import CLOSE_GATE, CloseGate
from domain.hosted.model import HOSTED
from domain.inputs import Input, parse_input
from domain.operations import Command
from domain.sealed import Sealed
from domain.tools.arguments import parse_arguments
from domain.tools.catalogue import TOOLS, Declared, find_tool
from domain.tools.operations import ASK_APPROVAL, AskApproval

# What an approver may reword. None of them changes where a call lands, or what else its card says.
_WORDS = ("title", "body", "note")
READINGS_NAMED = 5


def kept_from(access: Access, audience: Audience) -> list[Reading]:
    """What the run has read that is not meant for all of that audience."""
    assert access.authority
    readings = access.authority.run.readings
    return [each for each in readings if not is_within(access, audience, each.audience)]


def why_kept(access: Access, narrower: list[Reading], seen_by: str) -> list[str]:
    reasons = [
        f"The run has read {reading.ref}, which is for {in_words(access, reading.audience)}. "
        f"This would be seen by {seen_by}."
        for reading in narrower[:READINGS_NAMED]
    ]
    if len(narrower) > READINGS_NAMED:
        reasons.append(f"It has read things of {len(narrower) - READINGS_NAMED} more audiences.")
    return reasons


def reasons_to_gate(access: Access, declared: Declared, effect: Effect) -> list[str]:
    kept = why_kept(access, kept_from(access, effect.audience), in_words(access, effect.audience))
    return [*filter(None, [declared.tool.gate]), *effect.reasons, *kept]


@dataclass(frozen=True)
class Proposal:
    gate: str
    card: Card
    approvers: tuple[Audience, ...]
    context: dict[str, str]
    effect: Effect


async def _propose(session: Session, _: object, asked: AskApproval) -> Proposal:
    access, declared = session.access, find_tool(asked.tool)
    request = parse_arguments(access.organisation, declared, asked.arguments).request
    effect = await describe_effect(session, declared.operation, request)
    given = {
        field.name: msgspec.to_builtins(value)
        for field in msgspec.structs.fields(request)
        if (value := getattr(request, field.name)) != field.default
    }
    card = Card(
        title=effect.title,
        reasons=reasons_to_gate(access, declared, effect),
        input=given | effect.pins,
        facts=await effect.facts() if effect.facts else {},
        editable=tuple(name for name in _WORDS if name in given),
        path=effect.path,
    )
    # The card may hold what the run has read, so it is shown only to those who may read that.
    sources = (reading.audience for reading in kept_from(access, effect.audience))
    approvers = tuple(dict.fromkeys([*effect.approvers, *sources]))
    if not people_in_all(access, approvers):
        raise Forbidden(f"{' '.join(card.reasons)} Nobody has the rights to approve that.")
    context = {"tool": declared.name, "place": effect.place, "audience": " ".join(effect.audience)}
    return Proposal(asked.gate, card, approvers, context, effect)


@decides_after(ASK_APPROVAL, _propose, as_it_is)
async def ask(tx: Transaction, _: object, proposal: Proposal) -> None:
    assert tx.access.authority
    if proposal.effect.key:
        await tx.use_key_again(proposal.effect.key)
    elif hosted := await tx.load(HOSTED, tx.access.authority.run.id):
        # So that erasing the run's result erases its cards too.
        await tx.use_key_again(hosted.begun.key)
    await TOOL_CALLS.open(
        tx,
        proposal.gate,
        proposal.card,
        proposal.approvers,
        context=proposal.context,
        run=tx.access.authority.run.id,
        basis=proposal.effect.basis,
    )


def request_in(gate: GateState, card: Card) -> Input:
    if card is ERASED_CARD:
        raise Conflict("What this gate held has been erased")
    request: Input = parse_input(TOOLS[gate.opened.context["tool"]].operation.input, card.input)
    return request


def _check_edit(gate: GateState, card: Card) -> None:
    request_in(gate, card)


async def _make_the_call(operator: Session, gate: GateState) -> None:
    context, core = gate.opened.context, operator.core
    assert gate.opened.run
    credential = RunCredential(gate.opened.run, context["tool"], gate.id)
    session = await session_for_run(core, operator.org, credential, operator.base_url)
    command = TOOLS[context["tool"]].operation
    assert isinstance(command, Command)
    request = request_in(gate, (await open_card(session, gate))[0])
    effect, approved_for = await describe_effect(session, command, request), context["audience"]
    if effect.place != context["place"]:
        raise Conflict("The names in it have come to mean something else")
    if not is_within(session.access, effect.audience, tuple(approved_for.split())):
        raise Conflict(f"It would now be seen by {in_words(session.access, effect.audience)}")
    # The gate's id is also the call's key, so it happens once, however it is reached.
    await core.execute(session, command, request, gate.id)


async def _seal_like_card(session: Session, gate: GateState, refusal: Refusal) -> Sealed | None:
    """Here and not in the command, whose receipt would keep a fingerprint of the open text."""
    key = await session.snapshot.key(gate.opened.card.key)
    return key.seal(str(refusal), GATE.stream(gate.id)) if key else None


async def _carry_out(operator: Session, gate: GateState) -> None:
    try:
        await _make_the_call(operator, gate)
    except (Unavailable, RateLimited):
        raise
    except Refusal as refusal:
        ending = CloseGate(
            gate.id, "failed", failure=await _seal_like_card(operator, gate, refusal)
        )
    else:
        # The writer has closed it, unless a twin of the call got through first with no gate.
        ending = CloseGate(gate.id, "done")
    await operator.core.execute(operator, CLOSE_GATE, ending)


TOOL_CALLS = declare(GateKind(name="tool-call", carry_out=_carry_out, check_edit=_check_edit))
