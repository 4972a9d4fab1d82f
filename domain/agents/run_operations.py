"""Beginning, renewing and ending runs."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from domain.access import the_organisation
from domain.agents.authority import USE_TOOLS
from domain.agents.operations import (
    MANAGE_AGENTS,
    READ_AGENTS,
    NameAgent,
    the_agent,
    the_own_agent,
)
from domain.agents.runs import Ending, Reading, RunStatus
from domain.inputs import Input, Limit, Locator, NumberCursor, about
from domain.operations import Command, Page, Query, Route
from domain.roles import Capability, Rank

RUN_AGENTS = Capability("agent.run", Rank.MEMBER)
# Only the runner has a way to send these, and no token's scope reaches the `session` area.
HOST_RUNS = Capability("session.host_runs", Rank.OWNER)


class Run(Struct):
    id: str
    ref: str
    agent: str
    status: RunStatus
    reason: str
    caveats: tuple[str, ...]
    repo: str | None
    # The audiences of what it has read, in words. Only for its human, as they show who talks.
    has_read_for: list[str] | None
    started_at: datetime
    ended_at: datetime | None


class RunToken(Struct):
    # The run's.
    id: str
    token: str
    expires_in: int


class StartRun(NameAgent, frozen=True):
    caveat: Annotated[
        tuple[Locator, ...],
        Meta(max_length=100),
        about("Keep only the tools with this capability, such as issue.create; may be repeated"),
    ] = ()
    repo: Annotated[Locator, about("Keep it to this one repository")] | None = None


class NameRun(Input, frozen=True):
    run: Annotated[Locator, about("The run's id or ref")]


class ListRuns(NameAgent, frozen=True):
    limit: Limit = 20
    cursor: NumberCursor | None = None


class EndRun(NameRun, frozen=True):
    status: Ending
    reason: str


class Rotate(Input, frozen=True):
    rotations: int


class Remember(Input, frozen=True):
    readings: tuple[Reading, ...]


START_RUN = Command(
    name="runs.start",
    help="Begin a run of your external agent, and get its one-minute token",
    input=StartRun,
    output=RunToken,
    capability=RUN_AGENTS,
    resource=the_own_agent,
    routes=(Route("POST", "/agents/{agent}/runs", 201),),
    cli="agent run start",
    positionals=("agent",),
)

RENEW_RUN = Command(
    name="runs.renew",
    help="Get a new one-minute token for a run of yours",
    input=NameRun,
    output=RunToken,
    capability=RUN_AGENTS,
    resource=the_organisation,
    routes=(Route("POST", "/agent-runs/{run}/renew"),),
    cli="agent run renew",
    positionals=("run",),
)

FINISH_RUN = Command(
    name="runs.finish",
    help="End a run whose client is done. Its open gates can still be decided",
    input=NameRun,
    output=Run,
    capability=RUN_AGENTS,
    resource=the_organisation,
    routes=(Route("POST", "/agent-runs/{run}/finish"),),
    cli="agent run finish",
    positionals=("run",),
)

STOP_RUN = Command(
    name="runs.stop",
    help="End a run at once, and withdraw its open gates",
    input=NameRun,
    output=Run,
    capability=MANAGE_AGENTS,
    resource=the_organisation,
    routes=(Route("POST", "/agent-runs/{run}/stop"),),
    cli="agent run stop",
    positionals=("run",),
)

LIST_RUNS = Query(
    name="runs.list",
    help="List an agent's runs, newest first",
    input=ListRuns,
    output=Page[Run],
    capability=READ_AGENTS,
    resource=the_agent,
    routes=(Route("GET", "/agents/{agent}/runs"),),
    cli="agent run list",
    positionals=("agent",),
)

END_RUN = Command(
    name="runs.end",
    help="End a run, and say how and why",
    input=EndRun,
    output=Run,
    capability=HOST_RUNS,
    resource=the_organisation,
)

ROTATE = Command(
    name="runs.rotate",
    help="Spend a run's refresh token. False if it was spent already",
    input=Rotate,
    output=bool,
    capability=USE_TOOLS,
    resource=the_organisation,
)

REMEMBER = Command(
    name="runs.remember",
    help="Record whom the things that a run is about to be given are meant for",
    input=Remember,
    output=type(None),
    capability=USE_TOOLS,
    resource=the_organisation,
)
