"""Finds gates, and opens their cards for one reader."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from commands.access import Streams
from commands.handlers import answers
from commands.references.registry import Described, Descriptions, RefKind, register
from commands.session import Session
from domain.access import Access, Directory
from domain.agents.audiences import badges_of, belongs_to_all
from domain.errors import NotFound
from domain.gates.model import GATE, GATE_NAME, GATE_REF, Card, GateState
from domain.gates.operations import (
    DECIDE_GATES,
    LIST_GATES,
    READ_GATES,
    SHOW_GATE,
    Gate,
    ListGates,
    NameGate,
)
from domain.operations import Page
from domain.references.model import Target
from domain.sealed import ERASED_TEXT, Sealed
from projections import gates as projection
from projections.projection import NEWEST
from projections.sight import Sight

ERASED_CARD = Card(ERASED_TEXT, [], {})


async def find_gate(streams: Streams, access: Access, locator: str) -> GateState:
    name = GATE_NAME.fullmatch(access.organisation.unref(GATE_REF, locator.strip().lower()))
    gate = await streams.load(GATE, name[1]) if name else None
    if gate is None or not belongs_to_all(access, gate.opened.viewers):
        raise NotFound(f"Gate {locator} was not found")
    return gate


def may_decide(access: Access, gate: GateState) -> bool:
    is_eligible = access.authority is None and belongs_to_all(access, gate.opened.approvers)
    return is_eligible and access.may(DECIDE_GATES, access.organisation)


def card_in(text: str) -> Card:
    return ERASED_CARD if text == ERASED_TEXT else msgspec.json.decode(text, type=Card)


async def open_text(session: Session, gate: GateState, sealed: Sealed | None) -> str:
    return await session.snapshot.open(sealed, GATE.stream(gate.id)) if sealed else ""


async def open_card(session: Session, gate: GateState) -> tuple[Card, list[str]]:
    """With the approver's changes made, and the fields that they touched."""
    card = card_in(await open_text(session, gate, gate.opened.card))
    if gate.edits is None or card is ERASED_CARD:
        return card, []
    text = await open_text(session, gate, gate.edits)
    if text == ERASED_TEXT:
        return ERASED_CARD, []
    edits = msgspec.json.decode(text, type=dict[str, str])
    return replace(card, input=card.input | edits), list(edits)


async def outcome_of(session: Session, gate: GateState) -> str:
    if gate.status != "failed":
        return gate.reason
    # A refusal may also quote the approver's edits, which have a key of their own.
    if (await open_card(session, gate))[0] is ERASED_CARD:
        return ERASED_TEXT
    return await open_text(session, gate, gate.failure)


def path_of(gate: GateState) -> str:
    return f"/gates/{gate.id}"


async def show_gate(session: Session, gate: GateState) -> Gate:
    (card, edited), name_of = await open_card(session, gate), session.access.directory.name_of
    return Gate(
        id=gate.name,
        ref=session.ref(GATE_REF, gate.id),
        web_url=session.web_url(path_of(gate)),
        kind=gate.opened.kind,
        status=gate.status,
        title=card.title,
        asked_by=name_of(gate.asked_by),
        reasons=card.reasons,
        input=card.input,
        facts=card.facts,
        editable=card.editable,
        edited=edited,
        subject_url=card.path and session.web_url(card.path),
        may_decide=gate.status == "pending" and may_decide(session.access, gate),
        created_at=gate.opened_at,
        expires_at=gate.opened.expires_at,
        decided_by=gate.decided_by and name_of(gate.decided_by),
        decided_at=gate.decided_at,
        note=await open_text(session, gate, gate.note),
        outcome=await outcome_of(session, gate),
    )


@answers(SHOW_GATE)
async def show(session: Session, _: object, request: NameGate) -> Gate:
    return await show_gate(session, await find_gate(session.snapshot, session.access, request.gate))


@answers(LIST_GATES)
async def list_gates(session: Session, _: object, request: ListGates) -> Page[Gate]:
    rows = await session.snapshot.read(
        projection.locate,
        session.org,
        badges_of(session.access),
        only_pending=request.state == "pending",
        before=int(request.cursor or NEWEST),
        limit=request.limit + 1,
    )
    shown = rows[: request.limit]
    gates = [await find_gate(session.snapshot, session.access, row[0]) for row in shown]
    return Page(
        [await show_gate(session, gate) for gate in gates],
        str(shown[-1][1]) if len(rows) > request.limit else None,
    )


def _locate(_: Directory, name: str) -> tuple[str, str] | None:
    found = GATE_NAME.fullmatch(name.lower())
    return (found[1], "") if found else None


async def _describe(session: Session, targets: Sequence[Target]) -> Descriptions:
    described = {}
    for target in targets:
        gate = await session.snapshot.load(GATE, target.id)
        if gate and belongs_to_all(session.access, gate.opened.viewers):
            card, _ = await open_card(session, gate)
            described[target] = Described(
                gate.id, path_of(gate), gate.name, card.title, "gate", gate.status
            )
    return described


async def _sight(session: Session) -> Sight:
    return projection.sight(badges_of(session.access))


register(
    RefKind(name=GATE_REF, capability=READ_GATES, locate=_locate, describe=_describe, sight=_sight)
)
