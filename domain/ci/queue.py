"""An organisation's runners, the jobs that wait for one, and concurrency groups."""

from collections.abc import Collection, Iterable
from datetime import datetime
from fnmatch import fnmatchcase
from typing import TypeAlias

from msgspec import Struct
from rpds import HashTrieMap

from domain.events import Event, Record, StreamKind
from domain.register import Register

BUILT_IN_RUNNER = "built-in"
DEFAULT_LABELS = ("self-hosted", "linux", "x64", "ubuntu-*")


class Runner(Struct, frozen=True):
    # That of its token.
    id: str
    name: str
    labels: tuple[str, ...]
    created_at: datetime

    @property
    def handle(self) -> str:
        return self.name


def covers(labels: Collection[str], wanted: Iterable[str]) -> bool:
    """A runner's labels may hold `*`, which does not stretch to GitHub's names for another CPU."""
    asked = [*wanted]
    asked += ["arm64" for label in asked if label.endswith("-arm")]
    return all(any(fnmatchcase(label, own) for own in labels) for label in asked)


class RunnerAdded(Event, frozen=True, tag="ci.runner.added"):
    id: str
    name: str
    labels: tuple[str, ...]


class RunnerRemoved(Event, frozen=True, tag="ci.runner.removed"):
    id: str


def _evolve_runners(
    runners: Register[Runner], event: RunnerAdded | RunnerRemoved, record: Record
) -> Register[Runner]:
    if isinstance(event, RunnerRemoved):
        return runners.without(event.id)
    return runners.put(Runner(event.id, event.name, event.labels, record.at))


RUNNERS = StreamKind("ci-runners", RunnerAdded | RunnerRemoved, Register[Runner](), _evolve_runners)


class JobOffered(Event, frozen=True, tag="ci.queue.joined"):
    lease: str
    labels: tuple[str, ...]


class JobWithdrawn(Event, frozen=True, tag="ci.queue.left"):
    lease: str


# By lease: where in the log it was offered, and its labels.
Offers: TypeAlias = "HashTrieMap[str, tuple[int, tuple[str, ...]]]"


def _evolve_offers(offers: Offers, event: JobOffered | JobWithdrawn, record: Record) -> Offers:
    if isinstance(event, JobWithdrawn):
        return offers.discard(event.lease)
    return offers.insert(event.lease, (record.position, event.labels))


QUEUE = StreamKind[Offers]("ci-queue", JobOffered | JobWithdrawn, HashTrieMap(), _evolve_offers)


def oldest_for(runner: Runner, offers: Offers) -> str | None:
    asked = {labels for _, labels in offers.values()}
    fitting = {labels for labels in asked if covers(runner.labels, labels)}
    leases = (lease for lease, (_, labels) in offers.items() if labels in fitting)
    return min(leases, key=lambda lease: offers[lease][0], default=None)


class Member(Struct, frozen=True, array_like=True):
    run: str
    # None for the run as a whole.
    job: int | None = None


class GroupChanged(Event, frozen=True, tag="ci.group.changed"):
    """As on GitHub, one member goes ahead and only the newest of the rest waits."""

    holder: Member | None = None
    waiter: Member | None = None


def _evolve_group(_: GroupChanged, event: GroupChanged, __: Record) -> GroupChanged:
    return event


GROUP = StreamKind("ci-group", GroupChanged, GroupChanged(), _evolve_group, last_wins=True)
