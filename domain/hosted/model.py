"""Hosted runs: who works on each, and what it has cost. What was said is in its transcript."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace
from rpds import HashTrieMap

from domain.events import Event, Record, StreamKind

MAX_BUDGET = 10**15
DEFAULT_TURNS, MAX_TURNS = 25, 200
DEFAULT_MINUTES, MAX_MINUTES = 15, 24 * 60


class Limits(Struct, frozen=True):
    # In minor units, like every amount here.
    budget: int
    turns: int
    # Of work. Time in the queue or at a gate does not count.
    seconds: int


class Charge(Struct, frozen=True, omit_defaults=True):
    amount: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    # False where the provider never said, so that the whole reservation was taken.
    is_confirmed: bool = True


class HostedBegun(Event, frozen=True, tag="agent.hosted.begun"):
    id: str
    kind: str
    # The kind's own, and in the clear: ids, and nothing that anyone wrote.
    context: dict[str, str]
    person: str
    # The run's own, which seals all its text.
    key: str
    limits: Limits
    is_scripted: bool = False


class AttemptClaimed(Event, frozen=True, tag="agent.hosted.claimed"):
    attempt: int


class BudgetReserved(Event, frozen=True, tag="agent.hosted.reserved"):
    amount: int
    model: str


class CostSettled(Event, frozen=True, tag="agent.hosted.settled"):
    charge: Charge


class Parked(Event, frozen=True, tag="agent.hosted.parked"):
    gate: str


class Woken(Event, frozen=True, tag="agent.hosted.woken"):
    pass


class ResultErased(Event, frozen=True, tag="agent.hosted.erased"):
    pass


HostedEvent = (
    HostedBegun | AttemptClaimed | BudgetReserved | CostSettled | Parked | Woken | ResultErased
)


class Hosted(Struct, frozen=True):
    begun: HostedBegun
    # Only the worker that made this claim may record anything.
    attempt: int = 0
    # For the model call that is under way, if one is.
    reserved: int | None = None
    model: str | None = None
    spent: int = 0
    unconfirmed: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    parked_at: str | None = None
    seconds_worked: float = 0
    # The present attempt's last event.
    worked_at: datetime | None = None
    is_erased: bool = False

    @property
    def id(self) -> str:
        return self.begun.id

    @property
    def budget_left(self) -> int:
        return self.begun.limits.budget - self.spent - (self.reserved or 0)

    def seconds_left(self, now: datetime) -> float:
        return self.begun.limits.seconds - _clocked(self, now).seconds_worked


def _clocked(hosted: Hosted, now: datetime) -> Hosted:
    since = (now - (hosted.worked_at or now)).total_seconds()
    return replace(hosted, seconds_worked=hosted.seconds_worked + since, worked_at=now)


def evolve(hosted: Hosted | None, event: HostedEvent, record: Record) -> Hosted:
    if isinstance(event, HostedBegun):
        return Hosted(event)
    assert hosted is not None
    match event:
        case AttemptClaimed(attempt):
            return replace(hosted, attempt=attempt, worked_at=record.at)
        case BudgetReserved(amount, model):
            return replace(_clocked(hosted, record.at), reserved=amount, model=model)
        case CostSettled(charge):
            return replace(
                _clocked(hosted, record.at),
                reserved=None,
                spent=hosted.spent + charge.amount,
                unconfirmed=hosted.unconfirmed + (0 if charge.is_confirmed else charge.amount),
                input_tokens=hosted.input_tokens + charge.input_tokens,
                output_tokens=hosted.output_tokens + charge.output_tokens,
            )
        case Parked(gate):
            return replace(_clocked(hosted, record.at), parked_at=gate, worked_at=None)
        case Woken():
            return replace(hosted, parked_at=None)
        case ResultErased():
            return replace(hosted, is_erased=True)


# Its id is the run's.
HOSTED = StreamKind[Hosted | None]("hosted", HostedEvent, None, evolve)


class ReadySet(Event, frozen=True, tag="agent.hosted_queue.set"):
    run: str
    is_ready: bool


def _queue(
    ready: "HashTrieMap[str, int]", event: ReadySet, record: Record
) -> "HashTrieMap[str, int]":
    return ready.insert(event.run, record.position) if event.is_ready else ready.discard(event.run)


# The organisation's runs that need a worker, each with the position at which it came to.
READY = StreamKind["HashTrieMap[str, int]"]("hosted-queue", ReadySet, HashTrieMap(), _queue)
