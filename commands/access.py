"""Folds the streams that say who is calling and what they may do."""

from datetime import datetime
from typing import Protocol

from domain.access import BUILT_IN, CI, Access, Directory
from domain.agents.authority import RUN_CREDENTIALS, RunCredential
from domain.agents.granting import grant, why_void
from domain.agents.model import AGENTS
from domain.agents.runs import RUN
from domain.chat.rooms import ROOMS
from domain.errors import Unauthenticated
from domain.events import State, StreamKind
from domain.gates.model import GATE
from domain.people.model import PEOPLE
from domain.projects.model import PROJECTS
from domain.refs import Organisation
from domain.repos.model import REPOS
from domain.tokens.model import CI_KINDS, TOKEN

BAD_TOKEN = "The token is not valid: it is mistyped, expired or revoked"


class Streams(Protocol):
    """A reader's view of the streams, or the writer's."""

    async def load(self, kind: StreamKind[State], identity: str = "") -> State: ...


async def load_directory(streams: Streams) -> Directory:
    return Directory(
        people=await streams.load(PEOPLE),
        projects=await streams.load(PROJECTS),
        repos=await streams.load(REPOS),
        rooms=await streams.load(ROOMS),
        agents=await streams.load(AGENTS),
    )


async def load_access(
    streams: Streams, organisation: Organisation, credential: str, now: datetime
) -> Access:
    """The credential is a token's id, a built-in actor's or a run's. No token hashes to those."""
    if built_in := BUILT_IN.get(credential):
        return Access(organisation, await load_directory(streams), built_in)
    if credential.startswith(RUN_CREDENTIALS):
        return await _load_caller(streams, organisation, RunCredential.parse(credential), now)
    token = await streams.load(TOKEN, credential)
    if token is None:
        raise Unauthenticated(BAD_TOKEN)
    directory = await load_directory(streams)
    if not token.is_honoured(directory.people, now):
        raise Unauthenticated(BAD_TOKEN)
    if token.kind in CI_KINDS:
        return Access(organisation, directory, CI, token).with_directory(directory)
    return Access(organisation, directory, directory.people[token.person], token)


async def load_run_access(
    streams: Streams, organisation: Organisation, credential: RunCredential, now: datetime
) -> Access:
    """Also for a run that has finished, since what it left waiting is still done in its name."""
    run, directory = await streams.load(RUN, credential.run), await load_directory(streams)
    if run is None:
        raise Unauthenticated(BAD_TOKEN)
    token = await streams.load(TOKEN, run.credential) if run.credential else None
    if reason := why_void(directory, run, token, now):
        raise Unauthenticated(f"The agent's run has ended: {reason}")
    return grant(organisation, directory, run, token, credential)


async def _load_caller(
    streams: Streams, organisation: Organisation, credential: RunCredential, now: datetime
) -> Access:
    access = await load_run_access(streams, organisation, credential, now)
    assert access.authority
    if credential.gate:
        gate = await streams.load(GATE, credential.gate)
        if gate is None or gate.status != "approved":
            raise Unauthenticated("The approval is spent or has been withdrawn")
    elif access.authority.run.status != "running":
        raise Unauthenticated(f"The agent's run has ended: {access.authority.run.reason}")
    return access


class AccessMemory:
    """Each credential's access, for as long as the access position stays where it is."""

    def __init__(self) -> None:
        self._position = -1
        self._known: dict[str, Access] = {}

    def knows(self, credential: str, position: int) -> bool:
        return position == self._position and credential in self._known

    async def load(
        self, streams: Streams, position: int, org: Organisation, credential: str, now: datetime
    ) -> Access:
        if position > self._position:
            self._position, self._known = position, {}
        # What is loaded for an older position, or while the position moves, is not kept.
        known = self._known if position == self._position else {}
        access = known.get(credential)
        # Only time can have changed anything, by ending the token.
        if access is None or (
            access.token and not access.token.is_honoured(access.directory.people, now)
        ):
            access = await load_access(streams, org, credential, now)
            # A run's stream moves no access position, so it is looked at every time.
            if access.authority is None:
                known[credential] = access
        return access
