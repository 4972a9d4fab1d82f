"""Reads an export, and for a dry run rehearses its import."""

import asyncio
import secrets
import sys
from contextlib import suppress
from datetime import UTC, datetime
from subprocess import DEVNULL, PIPE

import msgspec

from commands.handlers import answers
from commands.imports import reader
from commands.imports.batches import import_batch
from commands.session import Session
from commands.transaction import Committed, Draft, Tentative, Transaction
from domain.errors import Invalid, TooLarge
from domain.events import GENESIS_HASH
from domain.imports.operations import READ_EXPORT, READING_SECONDS, Plan, ReadExport
from domain.imports.report import Report, add_up
from domain.projects.model import Project
from store.folds import Folds
from store.keyring import Key
from store.log import Head

# Each may take a core, and several times its file in memory.
_readers = asyncio.Semaphore(2)


@answers(READ_EXPORT)
async def plan(session: Session, project: Project, request: ReadExport) -> Plan:
    members = [person.name for person in session.access.people_who_see(project)]
    async with _readers:
        read = await _read(reader.Task(request, project.prefix, members))
        if request.dry_run:
            read.report = await _rehearse(session, project, request.job, read)
            read.batches = []
    return read


async def _read(task: reader.Task) -> Plan:
    # A traceback could quote the file, so none reaches a log.
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", reader.__name__, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )
    try:
        async with asyncio.timeout(READING_SECONDS):
            output, _ = await process.communicate(msgspec.msgpack.encode(task))
    except TimeoutError:
        raise TooLarge("The file takes too long to read; import it in parts") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        raise RuntimeError(f"the export's reader ended with status {process.returncode}")
    answer = msgspec.msgpack.decode(output, type=reader.Answer)
    if answer.plan is None:
        raise (TooLarge if answer.is_too_large else Invalid)(answer.refusal)
    for batch in answer.batches:
        answer.plan.batches.append(reader.decode_batch(batch))
        await asyncio.sleep(0)
    return answer.plan


async def _rehearse(session: Session, project: Project, job: str, read: Plan) -> Report:
    """Makes the very decisions of the import, in a draft that is never appended."""
    stores, standing = session.stores, session.snapshot.standing
    head = Head(standing.position, GENESIS_HASH, standing.access_position)
    committed = Committed(session.org, Folds(), head, standing.position)
    streams = Tentative(stores.database, committed, Draft(head))
    throwaway = Key("rehearsal", secrets.token_bytes(32))
    tx = Transaction(streams, stores.keyring, session.access, datetime.now(UTC), b"", throwaway)
    reports = [read.report]
    for batch in read.batches:
        reports.append(await import_batch(tx, project, job, batch))
        streams.draft.records.clear()
        await asyncio.sleep(0)
    return add_up(reports)
