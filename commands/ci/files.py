"""Artifacts and cache entries. The Edge streams them into a blob, and a command then names it."""

from datetime import timedelta

from commands.access import Streams
from commands.blobs import release
from commands.ci import retention
from commands.ci.records import find_run, leased_job, load_run
from commands.handlers import answers, as_it_is, decides
from commands.session import Session
from commands.transaction import Transaction
from domain.blobs import Blob
from domain.ci import caches
from domain.ci import inner_operations as inner
from domain.ci.caches import CACHE, CacheSaved, Entry
from domain.ci.events import Artifact, ArtifactAdded
from domain.ci.operations import FIND_ARTIFACT, NameArtifact, RunAddress
from domain.ci.runner_operations import (
    FIND_CACHE,
    LIST_RUN_ARTIFACTS,
    Caller,
    FindCache,
    FoundCache,
    NameLease,
    StoredFile,
)
from domain.ci.runs import RUN, Run
from domain.errors import Conflict, NotFound, TooLarge
from domain.git.model import GIT
from domain.operations import Page

MAX_ARTIFACT_BYTES = 2 << 30
MAX_RUN_ARTIFACTS = 500
MAX_RUN_ARTIFACT_BYTES = 10 << 30


def _stored(name: str, blob: Blob) -> StoredFile:
    return StoredFile(name, blob.size, blob.sha256)


def _artifact(run: Run, name: str) -> Blob:
    if name not in run.artifacts:
        raise NotFound(f"The run has no artifact {name}, or it has expired")
    return run.artifacts[name].blob


@decides(inner.PUT_ARTIFACT, present=as_it_is)
async def put_artifact(tx: Transaction, caller: Caller, request: inner.PutArtifact) -> StoredFile:
    assert request.blob
    run, job = await leased_job(tx, caller, request.lease)
    if former := run.artifacts.get(request.name):
        owner = run.job(former.job)
        if not (request.overwrite or owner.is_superseded or owner.number == job.number):
            raise Conflict(f"The job {owner.plan.name} has uploaded an artifact {request.name}")
        await release(tx, run.subject, [former.blob])
    days = min(request.retention_days or retention.ARTIFACT_DAYS, retention.MAX_ARTIFACT_DAYS)
    artifact = Artifact(request.name, request.blob, job.number, tx.now + timedelta(days=days))
    await tx.append(RUN, run.id, run.subject, ArtifactAdded(artifact))
    run = await load_run(tx, run.id)
    sizes = [each.blob.size for each in run.artifacts.values()]
    if len(sizes) > MAX_RUN_ARTIFACTS or sum(sizes) > MAX_RUN_ARTIFACT_BYTES:
        limits = f"{MAX_RUN_ARTIFACTS} artifacts, of {MAX_RUN_ARTIFACT_BYTES >> 30} GiB in all"
        raise TooLarge(f"A run may have {limits}")
    await retention.watch_artifacts(tx, run)
    return _stored(request.name, request.blob)


@answers(inner.GET_ARTIFACT)
async def get_artifact(session: Session, caller: Caller, request: inner.NameRunArtifact) -> Blob:
    run, _ = await leased_job(session.snapshot, caller, request.lease)
    return _artifact(run, request.name)


@answers(FIND_ARTIFACT)
async def find_artifact(session: Session, address: RunAddress, request: NameArtifact) -> Blob:
    return _artifact(await find_run(session.snapshot, address), request.name)


@answers(LIST_RUN_ARTIFACTS)
async def list_artifacts(session: Session, caller: Caller, request: NameLease) -> Page[StoredFile]:
    run, _ = await leased_job(session.snapshot, caller, request.lease)
    return Page([_stored(name, run.artifacts[name].blob) for name in sorted(run.artifacts)])


async def _scopes(streams: Streams, caller: Caller, lease: str) -> tuple[Run, list[str]]:
    run, job = await leased_job(streams, caller, lease)
    assert job.claim
    default_ref = (await streams.load(GIT, run.summary.repo_id)).default_ref
    return run, caches.scopes_of(run.summary.origin, job.claim.is_trusted, default_ref)


@decides(inner.PUT_CACHE_ENTRY, present=as_it_is)
async def put_cache(tx: Transaction, caller: Caller, request: inner.PutCacheEntry) -> StoredFile:
    assert request.blob
    run, (scope, *_) = await _scopes(tx, caller, request.lease)
    repo_id, subject = run.summary.repo_id, run.repo_ref
    entries = await tx.load(CACHE, repo_id)
    if first := caches.find_entry(entries, [scope], request.version, [request.key], is_exact=True):
        await release(tx, subject, [request.blob])
        return _stored(first.key, first.blob)
    entry = Entry(scope, request.version, request.key, request.blob)
    entries = await tx.append(CACHE, repo_id, subject, CacheSaved(entry))
    await retention.drop_entries(tx, repo_id, subject, caches.surplus(entries))
    expiry = tx.now + timedelta(days=retention.CACHE_DAYS)
    retention.cache_expiry.start(tx, f"{repo_id}/{entry.blob.id}", subject, expiry)
    return _stored(entry.key, entry.blob)


@answers(FIND_CACHE)
async def find_cache(session: Session, caller: Caller, request: FindCache) -> FoundCache:
    run, scopes = await _scopes(session.snapshot, caller, request.lease)
    entries = await session.snapshot.load(CACHE, run.summary.repo_id)
    entry = caches.find_entry(entries, scopes, request.version, request.key, is_exact=False)
    return FoundCache(_stored(entry.key, entry.blob) if entry else None)


@answers(inner.GET_CACHE_ENTRY)
async def get_cache(session: Session, caller: Caller, request: inner.NameCacheEntry) -> Blob:
    run, scopes = await _scopes(session.snapshot, caller, request.lease)
    entries = await session.snapshot.load(CACHE, run.summary.repo_id)
    entry = caches.find_entry(entries, scopes, request.version, [request.key], is_exact=True)
    if entry is None:
        raise NotFound("The cache has no such entry")
    return entry.blob
