"""The way in for every transport: sign a request in, then `query` or `execute`."""

import asyncio
import secrets
from collections import defaultdict
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from typing import Any
from weakref import WeakValueDictionary

from msgspec.structs import replace

from commands.access import BAD_TOKEN, AccessMemory, load_directory
from commands.handlers import COMMAND_HANDLERS, OWN_STREAMS, QUERY_HANDLERS
from commands.heads import Standing, read_standings
from commands.session import Session, Snapshot
from commands.threads.hosting import Host
from commands.writer import Done, Job, Writer
from domain.access import OPERATOR
from domain.agents.authority import RunCredential
from domain.agents.tokens import read_run_token
from domain.discovery import modules_in
from domain.errors import Invalid, Outdated, Refusal, Unauthenticated
from domain.events import StreamKind
from domain.operations import Command, Output, Query, Request, Resource, authorize
from domain.tokens.model import organisation_of, token_id
from store.batcher import Batcher
from store.folds import Folds
from store.log import Head, read_receipts
from store.outages import raise_if_outage
from store.stores import Stores

MAX_KEY_LENGTH = 255
MAX_PREPARATIONS = 50


def _own_stream(
    session: Session, command: Command[Request, Resource, Output], request: Request
) -> tuple[StreamKind[Any], str] | None:
    if name_stream := OWN_STREAMS.get(command.resource):
        with suppress(Refusal):
            return name_stream(command.resource(session.access, request))
    return None


class Core:
    def __init__(self, stores: Stores) -> None:
        # Importing a feature registers its handlers.
        modules_in("commands")
        self.stores = stores
        # Set by a process that opens threads' workspaces.
        self.workspaces: Host | None = None
        self._standings: Batcher[str, Standing | None] = Batcher(
            partial(read_standings, stores.database)
        )
        self._last_standing: dict[str, Standing] = {}
        # The writers must know exactly what their folds hold, so readers have their own.
        self._readers_folds = Folds()
        self._writers_folds = Folds()
        self._accesses: defaultdict[str, AccessMemory] = defaultdict(AccessMemory)
        self._writers: dict[str, Writer] = {}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def sign_in(self, token: str, base_url: str) -> Session:
        if org := organisation_of(token):
            return await self.session(org, token_id(token), base_url)
        sign = self.stores.keyring.installation_key.fingerprint
        if found := read_run_token(sign, token, datetime.now(UTC)):
            return await self.session(found[0], str(RunCredential(found[1])), base_url)
        raise Unauthenticated(BAD_TOKEN)

    async def sign_in_to_execute(self, token: str, base_url: str) -> Session:
        """Only for `execute`: it may rest on an old standing, since the writer checks anew."""
        org, credential = organisation_of(token) or "", token_id(token)
        standing = self._last_standing.get(org)
        # A token that is new here may name a person whom that standing does not have yet.
        if standing and self._accesses[org].knows(credential, standing.access_position):
            with suppress(Unauthenticated):
                return await self._session_at(standing, credential, base_url)
        return await self.sign_in(token, base_url)

    async def operate(self, org: str, base_url: str = "") -> Session:
        """A session with an owner's rights, for whoever already controls the installation."""
        return await self.session(org, OPERATOR.id, base_url)

    async def refresh(self, session: Session) -> Session:
        """The same caller, seeing all that has been acknowledged by now."""
        return await self.session(session.org, session.credential, session.base_url)

    async def query(
        self, session: Session, query: Query[Request, Resource, Output], request: Request
    ) -> Output:
        resource = authorize(session.access, query, request)
        try:
            output: Output = await QUERY_HANDLERS[query](session, resource, request)
        except Exception as error:
            raise_if_outage(error)
            raise
        return output

    async def execute(
        self,
        session: Session,
        command: Command[Request, Resource, Output],
        request: Request,
        key: str | None = None,
    ) -> Output:
        """Returns once the command is flushed. The writer loop authorises it, at its turn."""
        if key is not None and not 0 < len(key) <= MAX_KEY_LENGTH:
            raise Invalid(f"The idempotency key must have 1 to {MAX_KEY_LENGTH} characters")
        receipt_id, secret = self._derive(session, key or secrets.token_hex(16))
        own = _own_stream(session, command, request)
        job = Job(
            session.credential, command, request, request, receipt_id, secret, session.cause, own
        )
        try:
            if COMMAND_HANDLERS[command].prepare:
                outcome, head, is_replay = await self._prepare_and_submit(session, job)
            else:
                outcome, head, is_replay = await self._writer(session).submit(job)
            after = await self._after(session, head, secret, is_replay)
            output: Output = await COMMAND_HANDLERS[command].present(after, outcome)
        except Exception as error:
            raise_if_outage(error)
            raise
        return output

    async def has_executed(self, session: Session, key: str) -> bool:
        receipt_id, _ = self._derive(session, key)
        return bool(await read_receipts(self.stores.database, [receipt_id]))

    def _derive(self, session: Session, key: str) -> tuple[str, bytes]:
        """The id of a command's receipt, and its secret."""
        scoped_key = f"{session.org} {session.access.actor} {key}"
        secret = self.stores.keyring.installation_key.fingerprint(f"secret {scoped_key}".encode())
        return sha256(secret).hexdigest()[:32], secret

    async def _prepare_and_submit(self, session: Session, job: Job) -> Done:
        async def attempt() -> Done:
            prepared = await self._prepare(session, job)
            return await self._writer(session).submit(replace(job, prepared=prepared))

        async with await self._turn(session, job):
            for _ in range(MAX_PREPARATIONS - 1):
                with suppress(Outdated):
                    return await attempt()
            return await attempt()

    async def _turn(self, session: Session, job: Job) -> AbstractAsyncContextManager[None]:
        name_turn = COMMAND_HANDLERS[job.command].turn
        if name_turn is None:
            return nullcontext()
        resource = authorize((await self.refresh(session)).access, job.command, job.request)
        return self._turns.setdefault(name_turn(resource), asyncio.Lock())

    async def _prepare(self, session: Session, job: Job) -> object:
        prepare, request = COMMAND_HANDLERS[job.command].prepare, job.request
        assert prepare
        session = await self.refresh(session)
        resource = authorize(session.access, job.command, request)
        is_replay = partial(read_receipts, self.stores.database, [job.receipt_id])
        try:
            return None if await is_replay() else await prepare(session, resource, request)
        except Refusal:
            # A twin under the same key may have just made the change that is now in the way.
            if await is_replay():
                return None
            raise

    async def session(self, org: str, credential: str, base_url: str) -> Session:
        """For an adapter that has itself checked that the caller holds the credential."""
        standing = await self._standings.submit(org)
        if standing is None:
            raise Unauthenticated(BAD_TOKEN)
        self._last_standing[org] = standing
        return await self._session_at(standing, credential, base_url)

    async def _session_at(self, standing: Standing, credential: str, base_url: str) -> Session:
        snapshot = self._snapshot(standing)
        org, position = standing.organisation, standing.access_position
        memory = self._accesses[org.id]
        access = await memory.load(snapshot, position, org, credential, datetime.now(UTC))
        return Session(self, snapshot, access, credential, base_url)

    async def _after(self, session: Session, head: Head, secret: bytes, is_replay: bool) -> Session:
        before, access = session.snapshot.standing, session.access
        snapshot = self._snapshot(
            before._replace(position=head.position, access_position=head.access_position)
        )
        if head.access_position != before.access_position:
            access = access.with_directory(await load_directory(snapshot))
        return Session(
            self, snapshot, access, session.credential, session.base_url, secret, is_replay
        )

    def _snapshot(self, standing: Standing) -> Snapshot:
        return Snapshot(self.stores, self._readers_folds, self._standings, standing)

    def _writer(self, session: Session) -> Writer:
        if session.org not in self._writers:
            organisation = session.access.organisation
            self._writers[session.org] = Writer(self.stores, self._writers_folds, organisation)
        return self._writers[session.org]
