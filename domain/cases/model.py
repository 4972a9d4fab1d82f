"""Cases: matters that last longer than a task, and move through a wedge's stages."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from domain.events import Event, Record, StreamKind, numbered
from domain.sealed import Sealed

CASE_REF = "task/case"
MAX_HISTORY = 1000


class CaseOpened(Event, frozen=True, tag="task.case.opened"):
    project: str
    number: int
    wedge: str
    title: Sealed
    stage: str
    note: Sealed | None


class CaseMoved(Event, frozen=True, tag="task.case.moved"):
    # The same stage, where it only adds a note.
    before: str
    stage: str
    note: Sealed | None


class Move(Struct, frozen=True):
    stage: str
    note: Sealed | None
    by: str
    at: datetime


class CaseState(Struct, frozen=True):
    opened: CaseOpened
    history: tuple[Move, ...]

    @property
    def id(self) -> str:
        return numbered(self.opened.project, self.opened.number)

    @property
    def stage(self) -> str:
        return self.history[-1].stage


def evolve(case: CaseState | None, event: CaseOpened | CaseMoved, record: Record) -> CaseState:
    move = Move(event.stage, event.note, record.actor, record.at)
    if isinstance(event, CaseOpened):
        return CaseState(event, (move,))
    assert case is not None
    return replace(case, history=(*case.history, move))


# Numbered within their project.
CASE = StreamKind[CaseState | None]("case", CaseOpened | CaseMoved, None, evolve)
