"""Creating and governing automations, and reading what they have done."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from domain.access import Access, the_organisation
from domain.agents.model import AGENT_DATA
from domain.agents.operations import FoundAgent, NameAgent, the_own_agent
from domain.agents.run_operations import HOST_RUNS
from domain.automations.firings import FiringStatus
from domain.automations.model import RuleStatus
from domain.gates.operations import Note
from domain.hosted.model import DEFAULT_MINUTES, DEFAULT_TURNS, MAX_BUDGET, MAX_MINUTES, MAX_TURNS
from domain.hosted.operations import Result
from domain.hosted.scripts import MAX_SCRIPT_LENGTH
from domain.inputs import Input, Locator, NumberCursor, SmallLimit, about, rule
from domain.operations import Command, Page, Query, Route
from domain.roles import Capability, Rank

# Each automation is its owner's alone.
READ_AUTOMATIONS = Capability("automation.read", Rank.MEMBER)
MANAGE_AUTOMATIONS = Capability("automation.manage", Rank.MEMBER)

Task = Annotated[
    str,
    rule("must say what to do, in at most 20,000 characters", r"\S", 20_000),
    about("What the agent is to do, in plain words"),
]
Script = Annotated[
    str, Meta(max_length=MAX_SCRIPT_LENGTH), about("Turns to play in place of a model, as JSON")
]


class Problem(Struct):
    message: str
    event: str
    # The event's place in the log, as `myelin audit` shows it.
    event_position: int
    subject: str | None
    at: datetime

    def __str__(self) -> str:
        about = f" about {self.subject}" if self.subject else ""
        return f"{self.message} ({self.event}{about}, at {self.at:%Y-%m-%d %H:%M:%S} UTC)"


class Automation(Struct):
    id: str
    ref: str
    web_url: str
    # It is `exhausted` once it has had all its firings.
    status: Literal[RuleStatus, "exhausted"]
    event: str
    subject_type: str
    repo: str | None
    branch: str | None
    where: str | None
    run_as: str
    agent: str
    task: str
    script: str | None
    caveats: tuple[str, ...]
    require_human_approval: bool
    budget_minor_units: int
    max_turns: int
    max_minutes: int
    max_firings: int
    firings: int
    cost_minor_units: int
    last_error: Problem | None
    created_at: datetime


class Firing(Struct):
    id: str
    automation: str
    # It is `parked` while its run waits at a gate.
    status: FiringStatus | Literal["parked"]
    reason: str
    event: str
    # All three are None for what its owner can no longer see.
    subject: str | None
    subject_title: str | None
    subject_url: str | None
    # The one that it waits at or, failing that, the one that decided whether it would start.
    gate: str | None
    decided_by: str | None
    run: str | None
    result: Literal["none", "available", "erased"]
    web_url: str | None
    cost_minor_units: int
    # What its run may still spend. Nothing, once it has ended.
    budget_held_minor_units: int
    fired_at: datetime
    ended_at: datetime | None


class EventKind(Struct):
    name: str
    subject_type: str
    payload: list[str]
    takes_repo: bool
    takes_branch: bool


class CreateAutomation(Input, frozen=True):
    event: Annotated[Locator, about("Such as ci.run.failed; `automation events` lists them")]
    run_as: Annotated[Locator, about("The id or name of a hosted agent of yours")]
    task: Task
    budget_minor_units: Annotated[
        int, Meta(ge=1, le=MAX_BUDGET), about("The most one run may spend")
    ]
    subject_type: Annotated[Locator, about("For an event of two segments: run")] | None = None
    where: (
        Annotated[str, Meta(max_length=1000), about("Such as \"payload.change_kind == 'title'\"")]
        | None
    ) = None
    repo: Annotated[Locator, about("Keep its events, and its runs, to one repository")] | None = (
        None
    )
    branch: Annotated[Locator, about("Only for events on this branch")] | None = None
    caveat: Annotated[
        tuple[Locator, ...],
        Meta(max_length=100),
        about("Keep only the tools with this capability, such as issue.create; may be repeated"),
    ] = ()
    max_firings: Annotated[int, Meta(ge=1, le=10**6), about("How often it may ever fire")] = 100
    max_turns: Annotated[int, Meta(ge=1, le=MAX_TURNS), about("The most replies in one run")] = (
        DEFAULT_TURNS
    )
    max_minutes: Annotated[int, Meta(ge=1, le=MAX_MINUTES), about("How long one run may work")] = (
        DEFAULT_MINUTES
    )
    require_human_approval: Annotated[bool, about("Ask you before each run starts")] = False
    script: Script = ""


class NameAutomation(Input, frozen=True):
    automation: Annotated[Locator, about("The automation's id or ref")]


class ListAutomations(Input, frozen=True):
    limit: SmallLimit = 50
    cursor: NumberCursor | None = None


class ListFirings(NameAutomation, frozen=True):
    limit: SmallLimit = 25
    cursor: NumberCursor | None = None


class DecideFiring(NameAutomation, frozen=True):
    firing: Annotated[Locator, about("Its id, from the automation's history")]
    note: Note = ""


class NameResult(NameAutomation, frozen=True):
    run: Annotated[Locator, about("The run's id, from the automation's history")]


class EveryEvent(Input, frozen=True):
    pass


class Fire(Input, frozen=True):
    automation: str
    position: int


def _the_agent(access: Access, request: CreateAutomation) -> FoundAgent:
    return the_own_agent(access, NameAgent(request.run_as))


_ONE = "/automations/{automation}"

CREATE_AUTOMATION = Command(
    name="automations.create",
    help="Have a hosted agent of yours do a task whenever an event happens",
    input=CreateAutomation,
    output=Automation,
    capability=MANAGE_AUTOMATIONS,
    resource=_the_agent,
    seals=AGENT_DATA,
    routes=(Route("POST", "/automations", 201),),
    cli="automation create",
)

LIST_AUTOMATIONS = Query(
    name="automations.list",
    help="List your automations, newest first",
    input=ListAutomations,
    output=Page[Automation],
    capability=READ_AUTOMATIONS,
    resource=the_organisation,
    routes=(Route("GET", "/automations"),),
    cli="automation list",
)

LIST_EVENTS = Query(
    name="automations.events",
    help="List the events that can fire an automation, with their fields",
    input=EveryEvent,
    output=Page[EventKind],
    capability=READ_AUTOMATIONS,
    resource=the_organisation,
    routes=(Route("GET", "/automation-events"),),
    cli="automation events",
)

SHOW_AUTOMATION = Query(
    name="automations.show",
    help="Show an automation, with the newest reason that an event did not fire it",
    input=NameAutomation,
    output=Automation,
    capability=READ_AUTOMATIONS,
    resource=the_organisation,
    routes=(Route("GET", _ONE),),
    cli="automation show",
    positionals=("automation",),
)

LIST_FIRINGS = Query(
    name="automations.history",
    help="List an automation's firings and what became of them, newest first",
    input=ListFirings,
    output=Page[Firing],
    capability=READ_AUTOMATIONS,
    resource=the_organisation,
    routes=(Route("GET", _ONE + "/firings"),),
    cli="automation history",
    positionals=("automation",),
)

SHOW_RESULT = Query(
    name="automations.result",
    help="Show a run's answer, its steps and its cost",
    input=NameResult,
    output=Result,
    capability=READ_AUTOMATIONS,
    resource=the_organisation,
    routes=(Route("GET", _ONE + "/runs/{run}/result"),),
    cli="automation result",
    positionals=("automation", "run"),
)

ERASE_RESULT = Command(
    name="automations.erase_result",
    help="Erase a run's answer and steps for good, stopping it if need be",
    input=NameResult,
    output=Result,
    capability=MANAGE_AUTOMATIONS,
    resource=the_organisation,
    routes=(Route("DELETE", _ONE + "/runs/{run}/result"),),
    cli="automation erase-result",
    positionals=("automation", "run"),
)


def _change_status(verb: str, description: str) -> Command[NameAutomation, Any, Automation]:
    return Command(
        name=f"automations.{verb}",
        help=description,
        input=NameAutomation,
        output=Automation,
        capability=MANAGE_AUTOMATIONS,
        resource=the_organisation,
        routes=(Route("POST", f"{_ONE}/{verb}"),),
        cli=f"automation {verb}",
        positionals=("automation",),
    )


PAUSE = _change_status("pause", "Let events pass without firing it. What has fired goes on")
RESUME = _change_status("resume", "Let events from now on fire a paused automation")
DISABLE = _change_status("disable", "End an automation for good, with its runs and open gates")


def _decide(verb: str, description: str) -> Command[DecideFiring, Any, Firing]:
    return Command(
        name=f"automations.{verb}",
        help=description,
        input=DecideFiring,
        output=Firing,
        capability=MANAGE_AUTOMATIONS,
        resource=the_organisation,
        seals=AGENT_DATA,
        routes=(Route("POST", _ONE + "/firings/{firing}/" + verb),),
        cli=f"automation {verb}",
        positionals=("automation", "firing"),
    )


APPROVE_FIRING = _decide("approve", "Start the run of a firing that waits for you")
REJECT_FIRING = _decide("reject", "End a firing that waits for you, without a run")

FIRE = Command(
    name="automations.fire",
    help="Fire an automation for an event, if that matches it and its owner may see it",
    input=Fire,
    output=type(None),
    capability=HOST_RUNS,
    resource=the_organisation,
)
