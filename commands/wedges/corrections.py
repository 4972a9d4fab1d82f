"""An approver's edit, or a rejection's reason, kept to ground a wedge's later tasks."""

from collections.abc import Awaitable, Callable

import msgspec

from commands.access import Streams
from commands.gates.presenting import card_in
from commands.handlers import answers, as_it_is, decides
from commands.session import Session
from commands.transaction import Transaction
from commands.wedges.finding import find_wedge, wedge_ref
from domain.access import Access
from domain.agents.audiences import is_within, of_project
from domain.errors import NotFound
from domain.gates.model import GATE, GateState
from domain.operations import Page
from domain.projects.model import Project
from domain.roles import Rank
from domain.sealed import ERASED_TEXT, Sealed
from domain.tasks.model import TaskState
from domain.wedges import operations
from domain.wedges.model import CORRECTIONS, WEDGES, CorrectionKept, CorrectionRemoved, wedge_id
from domain.wedges.operations import Correction, Forgotten, NameCorrection, NameWedge

MAX_FIELD_CHARACTERS = 2000

# Opens a text of the gate with that id.
Open = Callable[[Sealed, str], Awaitable[str]]


async def keep_correction(tx: Transaction, task: TaskState, gate: GateState) -> None:
    """Unless the gate was for fewer people than will see later tasks."""
    made = task.created
    is_correction = (
        gate.edits if gate.status == "approved" else gate.status == "rejected" and gate.note
    )
    writers = of_project(made.project, Rank.WRITER)
    is_shared = all(is_within(tx.access, writers, each) for each in gate.opened.viewers)
    if is_correction and is_shared and made.wedge in await tx.load(WEDGES, made.project):
        subject = wedge_ref(tx.access, made.project, made.wedge)
        kept = CorrectionKept(gate.id, made.number)
        await tx.append(CORRECTIONS, wedge_id(made.project, made.wedge), subject, kept)


async def forget_corrections(
    tx: Transaction, project: str, wedge: str, is_meant: Callable[[CorrectionKept], bool]
) -> int:
    kept = await tx.load(CORRECTIONS, wedge_id(project, wedge))
    removed = [CorrectionRemoved(each.gate) for each in kept if is_meant(each)]
    await tx.append(
        CORRECTIONS, wedge_id(project, wedge), wedge_ref(tx.access, project, wedge), *removed
    )
    return len(removed)


def _cut(value: object) -> str:
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    return (
        text if len(text) <= MAX_FIELD_CHARACTERS else f"{text[:MAX_FIELD_CHARACTERS]}… [cut short]"
    )


async def read_corrections(
    streams: Streams, access: Access, wedge: str, open_text: Open
) -> list[Correction]:
    """Without those of which any part has been erased."""
    corrections = []
    for kept in await streams.load(CORRECTIONS, wedge):
        gate = await streams.load(GATE, kept.gate)
        assert gate is not None
        sealed = (gate.opened.card, gate.edits, gate.note)
        shown, edits, note = [await open_text(each, gate.id) if each else "" for each in sealed]
        if ERASED_TEXT in (shown, edits, note):
            continue
        card, changed = card_in(shown), msgspec.json.decode(edits or "{}", type=dict[str, str])
        corrections.append(
            Correction(
                id=gate.name,
                task=kept.task,
                action=card.title,
                decision="edited" if edits else "rejected",
                reason=note,
                proposed={
                    name: _cut(card.input[name]) for name in changed or card.editable or card.input
                },
                changed_to={name: _cut(text) for name, text in changed.items()},
                by=access.directory.name_of(gate.decided_by or ""),
                at=gate.decided_at or gate.opened_at,
            )
        )
    return corrections


async def corrections_for_a_task(tx: Transaction, wedge: str) -> list[Correction]:
    return await read_corrections(
        tx, tx.access, wedge, lambda sealed, gate: tx.open(sealed, GATE, gate)
    )


@answers(operations.LIST_CORRECTIONS)
async def list_corrections(
    session: Session, project: Project, request: NameWedge
) -> Page[Correction]:
    snapshot, access = session.snapshot, session.access
    wedge = await find_wedge(snapshot, access, project, request.wedge)
    return Page(
        await read_corrections(
            snapshot,
            access,
            wedge.id,
            lambda sealed, gate: snapshot.open(sealed, GATE.stream(gate)),
        )
    )


@decides(operations.REMOVE_CORRECTION, present=as_it_is)
async def remove(tx: Transaction, project: Project, request: NameCorrection) -> Forgotten:
    wedge = await find_wedge(tx, tx.access, project, request.wedge)
    gate = request.id.strip().lower().removeprefix("gate:")
    if not await forget_corrections(tx, project.id, wedge.name, lambda kept: kept.gate == gate):
        raise NotFound(f"{wedge.name} has no such correction")
    return Forgotten(f"gate:{gate}")
