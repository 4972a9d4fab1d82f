from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from domain.access import the_organisation
from domain.audit.chain import SignedCheckpoint, Verdict
from domain.audit.exports import ExportedEvent
from domain.audit.replays import Findings, Replay
from domain.inputs import Input, Limit, Locator, NumberCursor, about
from domain.operations import Command, Page, Query, Route
from domain.roles import Capability, Rank

READ_AUDIT = Capability("audit.read", Rank.OWNER)
_START_REPLAYS = Capability("audit.replay", Rank.OWNER)
_RECORD_REPLAYS = Capability("session.replays", Rank.OWNER)

Position = Annotated[int, Meta(ge=0, le=2**62)]
Time = Annotated[str, Meta(min_length=1, max_length=64)]
_TIMES = "a time such as 2027-03-31T09:00Z, a date, or a span ago such as 4h or 2d"


class Entry(msgspec.Struct):
    position: int
    at: datetime
    name: str
    subject: str
    actor: str
    # Whom an agent acted for.
    delegator: str | None
    # The position of the event that this one answers.
    cause: int | None
    # With every text that a person wrote shown as [sealed].
    data: dict[str, Any]


class ListEntries(Input, frozen=True):
    actor: Annotated[Locator, about("Who did it: a person, an agent or operator")] | None = None
    delegator: Annotated[Locator, about("Whom an agent did it for")] | None = None
    event: Annotated[Locator, about("A name or its first parts, such as git.ref")] | None = None
    subject: Annotated[Locator, about("A ref, or a key such as DX-1")] | None = None
    since: Annotated[Time, about(f"From {_TIMES}")] | None = None
    until: Annotated[Time, about("Up to such a time")] | None = None
    position: Annotated[Position, about("Only this event and those that answer it")] | None = None
    limit: Limit = 50
    cursor: NumberCursor | None = None


LIST_ENTRIES = Query(
    name="audit.list",
    help="List the log's events, newest first",
    input=ListEntries,
    output=Page[Entry],
    capability=READ_AUDIT,
    resource=the_organisation,
    routes=(Route("GET", "/audit/entries"),),
    cli="audit list",
)


class Nothing(Input, frozen=True):
    pass


SIGN_CHECKPOINT = Query(
    name="audit.checkpoint",
    help="Print a signed statement of where the log ends now",
    input=Nothing,
    output=SignedCheckpoint,
    capability=READ_AUDIT,
    resource=the_organisation,
    routes=(Route("GET", "/audit/checkpoint"),),
    cli="audit checkpoint",
)


class ExportEvents(Input, frozen=True):
    until: Annotated[Position, about("The position of the export's checkpoint")]
    cursor: NumberCursor | None = None


EXPORT_EVENTS = Query(
    name="audit.export",
    help="Export the log as JSON Lines, with personal text still sealed",
    input=ExportEvents,
    output=Page[ExportedEvent],
    capability=READ_AUDIT,
    resource=the_organisation,
    routes=(Route("GET", "/audit/events"),),
)


class Verify(Input, frozen=True):
    checkpoint: Annotated[SignedCheckpoint, about("One that you kept")] | None = None


VERIFY = Query(
    name="audit.verify",
    help="Check that no event was changed, removed or reordered",
    input=Verify,
    output=Verdict,
    capability=READ_AUDIT,
    resource=the_organisation,
    routes=(Route("POST", "/audit/verification"),),
)

START_REPLAY = Command(
    name="audit.replay",
    help="Rebuild the read models aside, and compare them with the live ones",
    input=Nothing,
    output=Replay,
    capability=_START_REPLAYS,
    resource=the_organisation,
    routes=(Route("POST", "/audit/replay", 202),),
)

SHOW_REPLAY = Query(
    name="audit.show_replay",
    help="Show the last replay",
    input=Nothing,
    output=Replay,
    capability=READ_AUDIT,
    resource=the_organisation,
    routes=(Route("GET", "/audit/replay"),),
)


class FinishReplay(Input, frozen=True):
    position: int
    findings: Findings


FINISH_REPLAY = Command(
    name="audit.finish_replay",
    help="Record what a replay found, unless another has been asked for since",
    input=FinishReplay,
    output=bool,
    capability=_RECORD_REPLAYS,
    resource=the_organisation,
)


class LookBack(Input, frozen=True):
    ref: Annotated[Locator, about("An issue, pull request, repository or project")]
    at: Annotated[Time, about(_TIMES.capitalize())]


class AsItWas(msgspec.Struct):
    ref: str
    at: datetime
    fields: dict[str, str | list[str] | None]
    # Its comments, its refs or its people.
    items: list[dict[str, str]]


LOOK_BACK = Query(
    name="audit.look_back",
    help="Show an issue, a pull request, a repository's refs or a project's access as they were",
    input=LookBack,
    output=AsItWas,
    capability=READ_AUDIT,
    resource=the_organisation,
    routes=(Route("GET", "/audit/past"),),
)
