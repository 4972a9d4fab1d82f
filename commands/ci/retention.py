"""How long logs, artifacts and cache entries are kept."""

from collections.abc import Sequence
from datetime import timedelta

from commands.blobs import release
from commands.ci.records import load_run
from commands.timers import Firing, timer
from commands.transaction import Transaction
from domain.ci.caches import CACHE, CacheDropped, Entry
from domain.ci.events import ArtifactRemoved, OutputExpired
from domain.ci.logs import LOG, LogReplaced
from domain.ci.runs import RUN, Run

LOG_DAYS = 90
ARTIFACT_DAYS = 30
MAX_ARTIFACT_DAYS = 90
CACHE_DAYS = 14


@timer("ci-output")
async def output_expiry(tx: Transaction, firing: Firing) -> None:
    run = await load_run(tx, firing.identity)
    # A new attempt is under way, and its end sets this again.
    if not run.summary.is_over:
        return
    for job in run.jobs[run.expired_through :]:
        blobs = [piece.blob for piece in (await tx.load(LOG, run.lease(job))).pieces]
        if blobs:
            await tx.append(LOG, run.lease(job), run.subject, LogReplaced(()))
        if job.ending and job.ending.summary:
            blobs.append(job.ending.summary)
        await release(tx, run.subject, blobs)
    await tx.append(RUN, run.id, run.subject, OutputExpired())


async def keep_output(tx: Transaction, run: Run) -> None:
    if any(job.claim for job in run.jobs):
        await output_expiry.set(tx, run.id, run.subject, tx.now + timedelta(days=LOG_DAYS))


@timer("ci-artifacts")
async def artifact_expiry(tx: Transaction, firing: Firing) -> None:
    run = await load_run(tx, firing.identity)
    for artifact in run.artifacts.values():
        if artifact.expires_at <= firing.at:
            await tx.append(RUN, run.id, run.subject, ArtifactRemoved(artifact.name))
            await release(tx, run.subject, [artifact.blob])
    await watch_artifacts(tx, await load_run(tx, run.id))


async def watch_artifacts(tx: Transaction, run: Run) -> None:
    if run.artifacts:
        soonest = min(artifact.expires_at for artifact in run.artifacts.values())
        await artifact_expiry.set(tx, run.id, run.subject, soonest)


@timer("ci-cache")
async def cache_expiry(tx: Transaction, firing: Firing) -> None:
    repo_id, blob_id = firing.identity.split("/")
    entries = [entry for entry in await tx.load(CACHE, repo_id) if entry.blob.id == blob_id]
    await drop_entries(tx, repo_id, firing.subject, entries)


async def drop_entries(
    tx: Transaction, repo_id: str, subject: str, entries: Sequence[Entry]
) -> None:
    if entries:
        await tx.append(CACHE, repo_id, subject, CacheDropped(tuple(e.blob.id for e in entries)))
        await release(tx, subject, (entry.blob for entry in entries))
