"""Project keys: tokens that are held to one project, and to a few capabilities there."""

from datetime import UTC, datetime

from msgspec.structs import replace

from commands.access import Streams
from commands.credentials import name_of, revoke
from commands.handlers import answers, decides
from commands.session import Session
from commands.tokens import issue_token, reveal
from commands.transaction import Transaction
from domain.access import Access
from domain.errors import Conflict, NotFound
from domain.operations import Page
from domain.projects.model import Project
from domain.records.operations import READ_RECORDS, WRITE_RECORDS
from domain.tasks.key_operations import (
    CREATE_KEY,
    LIST_KEYS,
    REVOKE_KEY,
    CreateKey,
    NameKey,
    ProjectKey,
)
from domain.tasks.keys import MAX_KEYS, PROJECT_KEYS, KeysListed
from domain.tasks.operations import READ_TASKS, RUN_TASKS
from domain.tokens.model import TOKEN, Token, expiry


async def _honoured(streams: Streams, access: Access, project: Project) -> list[Token]:
    tokens = [
        await streams.load(TOKEN, each) for each in await streams.load(PROJECT_KEYS, project.id)
    ]
    now = datetime.now(UTC)
    return [token for token in tokens if token and token.is_honoured(access.directory.people, now)]


async def _show(session: Session, token: Token) -> ProjectKey:
    return ProjectKey(
        id=token.id,
        name=await name_of(session, token),
        actor=token.key_name,
        grants=token.grants,
        created_by=session.access.directory.name_of(token.person),
        created_at=token.created_at,
        expires_at=token.expires_at,
    )


async def _show_new(session: Session, token: Token) -> ProjectKey:
    return replace(await _show(session, token), token=(await reveal(session, token)).token)


@decides(CREATE_KEY, present=_show_new)
async def create(tx: Transaction, project: Project, request: CreateKey) -> Token:
    others = [token.id for token in await _honoured(tx, tx.access, project)]
    if len(others) >= MAX_KEYS:
        raise Conflict(f"A project may have at most {MAX_KEYS} keys")
    capabilities = [
        READ_TASKS,
        RUN_TASKS,
        *([READ_RECORDS, WRITE_RECORDS] if request.records else []),
    ]
    token = await issue_token(
        tx,
        tx.access.person,
        "project",
        name=request.name.strip(),
        expires_at=expiry(request.expires, tx.now),
        project=project.id,
        grants=tuple(capability.name for capability in capabilities),
    )
    await tx.append(
        PROJECT_KEYS,
        project.id,
        tx.ref("identity/token", token.id),
        KeysListed((token.id, *others)),
    )
    return token


@answers(LIST_KEYS)
async def list_keys(session: Session, project: Project, _: object) -> Page[ProjectKey]:
    return Page(
        [
            await _show(session, each)
            for each in await _honoured(session.snapshot, session.access, project)
        ]
    )


@decides(REVOKE_KEY, present=_show)
async def revoke_key(tx: Transaction, project: Project, request: NameKey) -> Token:
    token = await tx.load(TOKEN, request.id.strip())
    if token is None or token.project != project.id:
        raise NotFound(f"{project.prefix} has no key with that id; the list shows the ids")
    await revoke(tx, token)
    return token
