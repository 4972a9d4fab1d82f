"""Opening, moving and reading cases."""

from typing import Any

from commands.access import Streams
from commands.handlers import answers, decides
from commands.session import Session
from commands.tasks.journal import numbered_name
from commands.transaction import Transaction
from commands.wedges.finding import find_wedge, load_definition, wedge_name
from domain.access import Access
from domain.cases import operations
from domain.cases.model import CASE, CASE_REF, MAX_HISTORY, CaseMoved, CaseOpened, CaseState
from domain.cases.operations import Case, CaseEntry, ListCases, MoveCase, NameCase, OpenCase
from domain.errors import Conflict, Invalid, NotFound
from domain.events import numbered
from domain.operations import Page
from domain.projects.model import Project
from domain.sealed import Sealed
from projections.tasks import locate

MOVES_IN_A_BRIEF = 10


def path_of(access: Access, case: CaseState) -> str:
    prefix = access.directory.projects[case.opened.project].prefix
    return f"/projects/{prefix}/cases/{case.opened.number}"


async def find_case(streams: Streams, project: Project, number: int) -> CaseState:
    case = await streams.load(CASE, numbered(project.id, number))
    if case is None:
        raise NotFound(f"Case {number} of {project.prefix} was not found")
    return case


async def told_of(tx: Transaction, case: CaseState) -> dict[str, Any]:
    """What a task that is for this case is given."""
    history = [
        {
            "stage": move.stage,
            "note": move.note and await tx.open(move.note, CASE, case.id),
            "at": move.at.isoformat(),
        }
        for move in case.history[-MOVES_IN_A_BRIEF:]
    ]
    title = await tx.open(case.opened.title, CASE, case.id)
    return {"number": case.opened.number, "title": title, "stage": case.stage, "history": history}


async def _show(session: Session, identity: str, with_history: bool = True) -> Case:
    case = await session.snapshot.load(CASE, identity)
    access = session.access
    stream = CASE.stream(identity)
    assert case is not None
    history = [
        CaseEntry(
            move.stage,
            await session.snapshot.open(move.note, stream) if move.note else "",
            access.directory.name_of(move.by),
            move.at,
        )
        for move in (case.history if with_history else ())
    ]
    return Case(
        id=numbered_name(access, identity),
        ref=session.ref(CASE_REF, numbered_name(access, identity)),
        web_url=session.web_url(path_of(access, case)),
        number=case.opened.number,
        wedge=case.opened.wedge,
        title=await session.snapshot.open(case.opened.title, stream),
        stage=case.stage,
        updated_at=case.history[-1].at,
        history=history,
    )


async def _stage(tx: Transaction, project: Project, name: str, typed: str | None) -> str:
    wedge = await find_wedge(tx, tx.access, project, name)
    stages = (await load_definition(tx, wedge.version_id)).stages
    if not stages:
        raise Conflict(f"{wedge.name} declares no stages, so it has no cases")
    stage = (typed or stages[0]).strip().lower()
    if stage not in stages:
        raise Invalid(f"stage must be one of {', '.join(stages)}")
    return stage


def _note(tx: Transaction, identity: str, text: str) -> Sealed | None:
    return tx.seal(text.strip(), CASE, identity) if text.strip() else None


@decides(operations.OPEN_CASE, present=_show)
async def open_case(tx: Transaction, project: Project, request: OpenCase) -> str:
    wedge = wedge_name(tx.access, request.wedge)
    stage = await _stage(tx, project, wedge, request.stage)
    number = await tx.next_number(CASE, project.id)
    identity = numbered(project.id, number)
    title = tx.seal(request.title.strip(), CASE, identity)
    opened = CaseOpened(project.id, number, wedge, title, stage, _note(tx, identity, request.note))
    tx.start(CASE, identity, tx.ref(CASE_REF, numbered_name(tx.access, identity)), opened)
    return identity


@decides(operations.MOVE_CASE, present=_show)
async def move(tx: Transaction, project: Project, request: MoveCase) -> str:
    case = await find_case(tx, project, request.number)
    stage = await _stage(tx, project, case.opened.wedge, request.stage)
    note = _note(tx, case.id, request.note)
    if stage == case.stage and note is None:
        return case.id
    if len(case.history) >= MAX_HISTORY:
        raise Conflict(f"A case's history may have {MAX_HISTORY:,} entries; open another")
    subject = tx.ref(CASE_REF, numbered_name(tx.access, case.id))
    await tx.append(CASE, case.id, subject, CaseMoved(case.stage, stage, note))
    return case.id


@answers(operations.SHOW_CASE)
async def show(session: Session, project: Project, request: NameCase) -> Case:
    return await _show(session, (await find_case(session.snapshot, project, request.number)).id)


@answers(operations.LIST_CASES)
async def list_cases(session: Session, project: Project, request: ListCases) -> Page[Case]:
    wanted = {
        "wedge": request.wedge and wedge_name(session.access, request.wedge),
        "stage": request.stage and request.stage.strip().lower(),
    }
    numbers, cursor = await session.snapshot.read(
        locate, "cases", session.org, project.id, wanted, request.cursor, request.limit
    )
    return Page(
        [await _show(session, numbered(project.id, each), with_history=False) for each in numbers],
        cursor,
    )
