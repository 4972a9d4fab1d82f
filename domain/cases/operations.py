from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from domain.access import the_project
from domain.inputs import Input, NumberCursor, SmallLimit, about, line
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.records.model import RECORD_TEXT
from domain.records.operations import READ_RECORDS, WRITE_RECORDS
from domain.tasks.operations import Number
from domain.tools.declaration import Tool
from domain.wedges.operations import WedgeName

Stage = Annotated[str, Meta(min_length=1, max_length=60), about("One of its wedge's stages")]
Note = Annotated[str, Meta(max_length=4000), about("For its history")]


class CaseEntry(Struct):
    stage: str
    note: str
    by: str
    at: datetime


class Case(Struct):
    id: str
    ref: str
    web_url: str
    number: int
    wedge: str
    title: str
    stage: str
    updated_at: datetime
    # Oldest first. A list leaves it out.
    history: list[CaseEntry]


class OpenCase(Input, frozen=True):
    project: ProjectLocator
    wedge: WedgeName
    title: Annotated[str, line(300)]
    stage: Stage | None = None
    note: Note = ""


class NameCase(Input, frozen=True):
    project: ProjectLocator
    number: Number


class MoveCase(NameCase, frozen=True):
    stage: Stage
    note: Note = ""


class ListCases(Input, frozen=True):
    project: ProjectLocator
    wedge: WedgeName | None = None
    stage: Stage | None = None
    limit: SmallLimit = 30
    cursor: NumberCursor | None = None


OPEN_CASE = Command(
    name="cases.open",
    help="Open a case, at its wedge's first stage unless another is given",
    input=OpenCase,
    output=Case,
    capability=WRITE_RECORDS,
    resource=the_project,
    seals=RECORD_TEXT,
    routes=(Route("POST", "/projects/{project}/cases", 201),),
    cli="case open",
    positionals=("wedge", "title"),
    tool=Tool(("project", "wedge", "title", "stage", "note"), creates=True),
)

MOVE_CASE = Command(
    name="cases.move",
    help="Move a case to a stage, or add a note at its present one",
    input=MoveCase,
    output=Case,
    capability=WRITE_RECORDS,
    resource=the_project,
    seals=RECORD_TEXT,
    routes=(Route("POST", "/projects/{project}/cases/{number}/move"),),
    cli="case move",
    positionals=("number", "stage"),
    tool=Tool(("project", "number", "stage", "note"), hides=("history",)),
)

SHOW_CASE = Query(
    name="cases.show",
    help="Show a case and its history",
    input=NameCase,
    output=Case,
    capability=READ_RECORDS,
    resource=the_project,
    routes=(Route("GET", "/projects/{project}/cases/{number}"),),
    cli="case show",
    positionals=("number",),
    tool=Tool(("project", "number")),
)

LIST_CASES = Query(
    name="cases.list",
    help="List cases, newest first",
    input=ListCases,
    output=Page[Case],
    capability=READ_RECORDS,
    resource=the_project,
    routes=(Route("GET", "/projects/{project}/cases"),),
    cli="case list",
    tool=Tool(("project", "wedge", "stage", "limit", "cursor"), hides=("history",)),
)
