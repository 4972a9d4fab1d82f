"""Writes, reads and compacts jobs' logs."""

import codecs
from bisect import bisect_right
from itertools import takewhile

from commands.blobs import release
from commands.ci.leases import lease_state
from commands.ci.records import claimed_job, find_run, lease_lost, leased_job, load_run, run_name
from commands.handlers import answers, as_it_is, decides_after
from commands.session import Session
from commands.transaction import Transaction
from domain.ci.inner_operations import COMPACT_LOG
from domain.ci.logs import LOG, MAX_LOG_BYTES, Log, LogAppended, LogReplaced, Piece
from domain.ci.operations import READ_LOG, READ_SUMMARY, NameJob, ReadLog, RunAddress
from domain.ci.runner_operations import APPEND_LOG, AppendLog, Caller, LeaseState, NameLease
from domain.ci.runs import JobState, Run, split_lease
from domain.ci.views import JobSummary, LogText
from domain.errors import Conflict, Invalid, NotFound
from store.blobs import LARGEST_IN_DATABASE

Appending = tuple[str, Piece | None]
Compacted = tuple[str, Log, tuple[Piece, ...]]

# Room for a runner to say that it stopped a job at the limit.
_LAST_WORDS_BYTES = 64 << 10


async def read_bytes(session: Session, log: Log, start: int, end: int) -> bytes:
    first = bisect_right(log.pieces, start, key=lambda piece: piece.end)
    pieces = list(takewhile(lambda piece: piece.offset < end, log.pieces[first:]))
    contents = await session.stores.blobs.read_small(session.org, [piece.blob for piece in pieces])
    read = bytearray()
    for piece, content in zip(pieces, contents, strict=True):
        read += content[start + len(read) - piece.offset : end - piece.offset]
    return bytes(read)


async def _store_piece(session: Session, caller: Caller, request: AppendLog) -> Appending:
    await leased_job(session.snapshot, caller, request.lease)
    size = (await session.snapshot.load(LOG, request.lease)).size
    room = max(0, MAX_LOG_BYTES + _LAST_WORDS_BYTES - request.offset)
    if request.offset > size and room:
        raise Conflict(f"The log has {size} bytes, so nothing can follow at {request.offset}")
    content = request.content[size - request.offset : room]
    if not content:
        return request.lease, None
    return request.lease, Piece(size, await session.stores.blobs.put_small(session.org, content))


async def _present_append(_: Session, state: LeaseState | None) -> LeaseState:
    if state is None:
        raise lease_lost()
    return state


@decides_after(APPEND_LOG, _store_piece, _present_append)
async def append(tx: Transaction, caller: Caller, appending: Appending) -> LeaseState | None:
    lease, piece = appending
    claimed = await claimed_job(tx, caller, lease)
    assert claimed is not None
    run, job = claimed
    if piece and not job.is_over and piece.end > (await tx.load(LOG, lease)).size:
        await tx.append(LOG, lease, run.subject, LogAppended(piece))
    elif piece:
        await release(tx, run.subject, [piece.blob])
    # No refusal here, which would take the release back.
    return None if job.is_over else lease_state(tx.access, run, job)


def find_job(run: Run, locator: str) -> JobState:
    wanted = locator.strip().lower()
    found = [job for job in run.jobs if str(job.number) == wanted]
    found = found or [job for job in run.current if job.plan.name.lower() == wanted]
    found = found or [job for job in run.current if job.plan.key.lower() == wanted]
    if not found:
        raise NotFound(f"The run has no job {locator} yet")
    if len(found) > 1:
        numbers = ", ".join(f"{job.number} for {job.plan.name}" for job in found[:20])
        raise Invalid(f"Several jobs are called {locator}; give a number: {numbers}")
    return found[0]


@answers(READ_LOG)
async def read_log(session: Session, address: RunAddress, request: ReadLog) -> LogText:
    run = await find_run(session.snapshot, address)
    job = find_job(run, request.job)
    log = await session.snapshot.load(LOG, run.lease(job))
    start = min(request.offset, log.size)
    content = await read_bytes(session, log, start, start + request.limit)
    is_complete = job.is_over and start + len(content) == log.size
    # A character that is cut in two is left for the next read.
    text, used = codecs.utf_8_decode(content, "replace", is_complete)
    return LogText(
        ref=session.ref("ci/run", run_name(address.repo, address.number)),
        job=job.number,
        name=job.plan.name,
        text=text,
        offset=start,
        next_offset=start + used,
        size=log.size,
        is_complete=is_complete,
        is_expired=job.number <= run.expired_through,
    )


@answers(READ_SUMMARY)
async def read_summary(session: Session, address: RunAddress, request: NameJob) -> JobSummary:
    run = await find_run(session.snapshot, address)
    job = find_job(run, request.job)
    if not (job.ending and job.ending.summary) or job.number <= run.expired_through:
        return JobSummary("")
    (content,) = await session.stores.blobs.read_small(session.org, [job.ending.summary])
    return JobSummary(content.decode())


async def _gather(session: Session, _: object, request: NameLease) -> Compacted:
    log, pieces = await session.snapshot.load(LOG, request.lease), []
    for start in range(0, log.size, LARGEST_IN_DATABASE):
        content = await read_bytes(session, log, start, start + LARGEST_IN_DATABASE)
        pieces.append(Piece(start, await session.stores.blobs.put_small(session.org, content)))
    return request.lease, log, tuple(pieces)


@decides_after(COMPACT_LOG, _gather, as_it_is)
async def compact(tx: Transaction, _: object, compacted: Compacted) -> bool:
    lease, before, pieces = compacted
    subject = (await load_run(tx, split_lease(lease)[0])).subject
    is_unchanged = await tx.load(LOG, lease) == before
    if is_unchanged:
        await tx.append(LOG, lease, subject, LogReplaced(pieces))
    await release(tx, subject, (each.blob for each in (before.pieces if is_unchanged else pieces)))
    return is_unchanged
