"""Automations: rules that start a hosted agent when an event happens."""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from domain.agents.runs import Caveats
from domain.errors import Conflict
from domain.events import Event, Record, StreamKind
from domain.hosted.model import Limits
from domain.register import Register
from domain.sealed import Sealed

AUTOMATION_REF = "agent/automation"
# An event that is the end of this many reactions fires nothing.
MAX_DEPTH = 5

RuleStatus = Literal["active", "paused", "disabled"]


class Trigger(Struct, frozen=True):
    event: str
    subject_type: str
    # A repository's id, where the event has one.
    repo: str | None
    # A full ref.
    branch: str | None
    where: Sealed | None


class AutomationCreated(Event, frozen=True, tag="agent.automation.created"):
    id: str
    trigger: Trigger
    agent: str
    task: Sealed
    caveats: Caveats
    limits: Limits
    max_firings: int
    needs_approval: bool
    script: Sealed | None = None


class AutomationStatusSet(Event, frozen=True, tag="agent.automation.status_set"):
    id: str
    status: RuleStatus


class Rule(Struct, frozen=True):
    made: AutomationCreated
    owner: str
    created_at: datetime
    position: int
    # Only events after this position fire it, however late they are looked at.
    since: int
    status: RuleStatus = "active"

    @property
    def id(self) -> str:
        return self.made.id

    @property
    def handle(self) -> str:
        return self.id

    def awaits(self, record: Record) -> bool:
        is_live = self.status == "active" and record.position > self.since
        return is_live and record.name == self.made.trigger.event


RuleEvent = AutomationCreated | AutomationStatusSet


def evolve(rules: Register[Rule], event: RuleEvent, record: Record) -> Register[Rule]:
    if isinstance(event, AutomationCreated):
        return rules.put(Rule(event, record.actor, record.at, record.position, record.position))
    return rules.put(replace(rules[event.id], status=event.status, since=record.position))


AUTOMATIONS = StreamKind[Register[Rule]]("automations", RuleEvent, Register(), evolve)


def set_status(rule: Rule, status: RuleStatus) -> list[RuleEvent]:
    if rule.status == status:
        return []
    if rule.status == "disabled":
        raise Conflict("This automation is disabled, for good")
    return [AutomationStatusSet(rule.id, status)]


class Occasion(Struct, frozen=True):
    """An event that an automation's owner could see when it was looked at."""

    position: int
    event: str
    at: datetime
    subject: str
    # Whoever may see the object with this ref may know of the event.
    seen_through: str


class ProblemMet(Event, frozen=True, tag="agent.automation.problem_met"):
    """Why an event that may have been meant to fire it did not."""

    occasion: Occasion
    message: Sealed


def _newest(_: ProblemMet | None, event: ProblemMet, __: Record) -> ProblemMet:
    return event


PROBLEM = StreamKind[ProblemMet | None](
    "automation-problem", ProblemMet, None, _newest, last_wins=True
)
