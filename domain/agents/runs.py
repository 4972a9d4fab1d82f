"""Runs. Each is a stream of its own, which is read at every call and moves no access position."""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from rpds import HashTrieMap, HashTrieSet

from domain.events import Event, Record, StreamKind

RUN_REF = "agent/run"

# An external run whose client has not renewed for this long is ended.
IDLE_LIMIT = timedelta(days=7)
# Renewals in between are not recorded.
NOTE_RENEWAL_AFTER = timedelta(hours=1)

# Only `finished` leaves the run's open gates standing.
Ending = Literal["finished", "failed", "rejected", "expired", "stopped"]
RunStatus = Literal["running"] | Ending

# Whoever holds one of these badges belongs to it. See `domain.agents.audiences`.
Audience = tuple[str, ...]


class Caveats(Struct, frozen=True, omit_defaults=True):
    # With none, the agent's tools alone set the limit.
    capabilities: tuple[str, ...] = ()
    # A repository's id. To the run, no other exists.
    repo: str | None = None
    # A project's id. The run has no role in any other.
    project: str | None = None


class Reading(Struct, frozen=True):
    audience: Audience
    # The first thing of that audience that the run was given.
    ref: str


class RunState(Struct, frozen=True):
    id: str
    agent: str
    caveats: Caveats
    # The id of the person's token that began it. The run has no more, and lasts no longer.
    credential: str | None
    position: int
    depth: int
    started_at: datetime
    renewed_at: datetime
    # How many refresh tokens its client has spent.
    rotations: int = 0
    readings: tuple[Reading, ...] = ()
    status: RunStatus = "running"
    # In Myelin's words, never a person's or a model's.
    reason: str = ""
    ended_at: datetime | None = None


class RunStarted(Event, frozen=True, tag="agent.run.started"):
    id: str
    agent: str
    caveats: Caveats
    credential: str | None


class RunRenewed(Event, frozen=True, tag="agent.run.renewed"):
    rotations: int


class RunRead(Event, frozen=True, tag="agent.run.read"):
    readings: tuple[Reading, ...]


class RunEnded(Event, frozen=True, tag="agent.run.ended"):
    """A run that has `finished` may yet be `stopped`, which ends what it left waiting."""

    status: Ending
    reason: str


RunEvent = RunStarted | RunRenewed | RunRead | RunEnded


def evolve(run: RunState | None, event: RunEvent, record: Record) -> RunState:
    if isinstance(event, RunStarted):
        place = (record.position, record.depth, record.at, record.at)
        return RunState(event.id, event.agent, event.caveats, event.credential, *place)
    assert run is not None
    match event:
        case RunRenewed():
            return replace(run, renewed_at=record.at, rotations=event.rotations)
        case RunRead():
            return replace(run, readings=(*run.readings, *event.readings))
        case RunEnded():
            ended_at = run.ended_at or record.at
            return replace(run, status=event.status, reason=event.reason, ended_at=ended_at)


RUN = StreamKind[RunState | None]("run", RunEvent, None, evolve)


class Unfinished(Struct, frozen=True):
    runs: "HashTrieSet[str]"
    # Each with its run.
    gates: "HashTrieMap[str, str]"


class RunListed(Event, frozen=True, tag="agent.work_index.run_set"):
    run: str
    is_open: bool


class GateListed(Event, frozen=True, tag="agent.work_index.gate_set"):
    gate: str
    run: str
    is_open: bool


def _list(work: Unfinished, event: RunListed | GateListed, _: Record) -> Unfinished:
    runs, gates = work.runs, work.gates
    if isinstance(event, RunListed):
        runs = runs.insert(event.run) if event.is_open else runs.discard(event.run)
    else:
        gates = gates.insert(event.gate, event.run) if event.is_open else gates.discard(event.gate)
    return Unfinished(runs, gates)


# One stream for each agent, so that the command that suspends it finds all that it must end.
UNFINISHED = StreamKind(
    "agent-work", RunListed | GateListed, Unfinished(HashTrieSet(), HashTrieMap()), _list
)
