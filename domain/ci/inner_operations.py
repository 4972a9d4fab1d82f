"""CI's operations that have no route: those of its reactors, and of its file transfers."""

from typing import Annotated

from msgspec import Meta

from domain.access import the_organisation, the_repo
from domain.blobs import Blob
from domain.ci.events import Origin
from domain.ci.runner_operations import (
    RUN_JOBS,
    ArtifactName,
    CacheKey,
    CacheVersion,
    NameLease,
    StoredFile,
    the_runner,
)
from domain.ci.schedules import SchedulesSet
from domain.inputs import Input
from domain.operations import Command, Query
from domain.roles import Capability, Rank
from domain.workflows.model import Workflow

CONDUCT_RUNS = Capability("session.ci", Rank.OWNER)


class StartRun(Input, frozen=True):
    repo: str
    origin: Origin
    workflow: Workflow


class SetSchedules(Input, frozen=True):
    repo: str
    schedules: SchedulesSet


class Interrupt(Input, frozen=True):
    runs: list[str]


class NameRunArtifact(NameLease, frozen=True):
    name: ArtifactName


class PutArtifact(NameRunArtifact, frozen=True):
    # With 0, the default.
    retention_days: Annotated[int, Meta(ge=0)] = 0
    overwrite: bool = False
    # Filled in by the Edge, never by a runner.
    blob: Blob | None = None


class NameCacheEntry(NameLease, frozen=True):
    version: CacheVersion
    key: CacheKey


class PutCacheEntry(NameCacheEntry, frozen=True):
    blob: Blob | None = None


START_RUN = Command(
    name="ci.start_run",
    help="Start a run for an event",
    input=StartRun,
    output=str,
    capability=CONDUCT_RUNS,
    resource=the_repo,
)

SET_SCHEDULES = Command(
    name="ci.set_schedules",
    help="Take over the cron entries of a default branch",
    input=SetSchedules,
    output=bool,
    capability=CONDUCT_RUNS,
    resource=the_repo,
)

INTERRUPT = Command(
    name="ci.interrupt",
    help="End the runners and the unfinished runs of a restored log",
    input=Interrupt,
    output=bool,
    capability=CONDUCT_RUNS,
    resource=the_organisation,
)

COMPACT_LOG = Command(
    name="ci.compact_log",
    help="Gather a finished job's log into few blobs",
    input=NameLease,
    output=bool,
    capability=CONDUCT_RUNS,
    resource=the_organisation,
)

PUT_ARTIFACT = Command(
    name="runner.put_artifact",
    help="Keep an uploaded artifact",
    input=PutArtifact,
    output=StoredFile,
    capability=RUN_JOBS,
    resource=the_runner,
)

GET_ARTIFACT = Query(
    name="runner.get_artifact",
    help="Find an artifact of a job's run",
    input=NameRunArtifact,
    output=Blob,
    capability=RUN_JOBS,
    resource=the_runner,
)

PUT_CACHE_ENTRY = Command(
    name="runner.put_cache",
    help="Keep an uploaded cache entry",
    input=PutCacheEntry,
    output=StoredFile,
    capability=RUN_JOBS,
    resource=the_runner,
)

GET_CACHE_ENTRY = Query(
    name="runner.get_cache",
    help="Find a cache entry by its whole key",
    input=NameCacheEntry,
    output=Blob,
    capability=RUN_JOBS,
    resource=the_runner,
)
