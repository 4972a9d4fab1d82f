"""Actions as those who could approve them see them."""

import msgspec

from commands.connections.actions import action_name, path_of, payload_on
from commands.gates.presenting import ERASED_CARD, open_card
from commands.handlers import answers
from commands.session import Session
from domain.agents.audiences import belongs_to_all
from domain.connections.actions import ACTION, ACTION_REF, ActionState, Reply
from domain.connections.operations import LIST_ACTIONS, SHOW_ACTION, Action, ListActions, NameAction
from domain.connections.payloads import Payload
from domain.errors import NotFound
from domain.events import numbered
from domain.gates.model import GATE, GateState
from domain.operations import Page
from domain.projects.model import Project
from domain.roles import Rank
from domain.sealed import ERASED_TEXT
from store import log

ERASED_PAYLOAD = Payload(ERASED_TEXT)


async def _approval_of(session: Session, action: ActionState) -> GateState | None:
    return (
        await session.snapshot.load(GATE, action.requested.gate) if action.requested.gate else None
    )


async def open_payload(session: Session, action: ActionState) -> Payload:
    """Where it had a gate, exactly what was on the card when that was approved."""
    if gate := await _approval_of(session, action):
        card = (await open_card(session, gate))[0]
        return ERASED_PAYLOAD if card is ERASED_CARD else payload_on(card)
    text = await session.snapshot.open(action.requested.payload, ACTION.stream(action.id))
    return ERASED_PAYLOAD if text == ERASED_TEXT else msgspec.json.decode(text, type=Payload)


async def show_action(session: Session, action: ActionState) -> Action:
    access, requested, ended = session.access, action.requested, action.ended
    payload, approval = await open_payload(session, action), await _approval_of(session, action)
    reply = None
    if ended and ended.reply:
        text = await session.snapshot.open(ended.reply, ACTION.stream(action.id))
        reply = None if text == ERASED_TEXT else msgspec.json.decode(text, type=Reply)
    approver = approval.decided_by if approval and approval.status != "rejected" else None
    name = action_name(access, requested.project, requested.number)
    gate = (ended and ended.gate) or requested.gate
    return Action(
        id=name,
        ref=session.ref(ACTION_REF, name),
        web_url=session.web_url(path_of(access, action)),
        number=requested.number,
        connection=requested.name,
        summary=payload.summary,
        status=action.status,
        request=payload,
        reply=reply,
        reason=ended.reason if ended else "",
        asked_by=access.directory.name_of(action.actor),
        asked_at=action.at,
        gate=gate and f"gate:{gate}",
        approved_by=approver and access.directory.name_of(approver),
        envelope=requested.envelope,
    )


async def _visible(session: Session, project: Project, number: int) -> ActionState | None:
    action = await session.snapshot.load(ACTION, numbered(project.id, number))
    return action if action and belongs_to_all(session.access, action.requested.viewers) else None


@answers(SHOW_ACTION)
async def show(session: Session, project: Project, request: NameAction) -> Action:
    action = await _visible(session, project, request.number)
    if action is None:
        raise NotFound(f"Call {request.number} of {project.prefix} was not found")
    return await show_action(session, action)


@answers(LIST_ACTIONS)
async def list_actions(session: Session, project: Project, request: ListActions) -> Page[Action]:
    if session.access.rank(project.id) < Rank.WRITER:
        return Page([])
    number = await log.highest_number(
        session.stores.database, session.org, ACTION.stream(project.id)
    )
    number, shown = min(number, int(request.cursor or number)), list[Action]()
    while number and len(shown) < request.limit:
        if action := await _visible(session, project, number):
            shown.append(await show_action(session, action))
        number -= 1
    return Page(shown, str(number) if number else None)
