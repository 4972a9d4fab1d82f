"""The operator's commands. They work whether or not `myelin up` is running."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Concatenate, Literal, ParamSpec, TypeVar

import msgspec

from commands import organisations
from commands.core import Core
from deploy import external, installation, soundness
from deploy.logs import configure_logging
from deploy.supervisor import Supervisor
from domain.accounts.operations import RESET_PASSWORD
from domain.errors import Conflict, NotFound
from domain.inputs import parse_input
from domain.people.model import FIRST_OWNER
from domain.people.operations import ADD_USER, AddUser, NameUser, User
from domain.tokens.operations import ISSUE_TOKEN, IssueToken
from projections.catalogue import PROJECTIONS
from projections.parking import Parked, list_parked
from projections.projection import CORE
from projections.rebuild import outdated, rebuild
from projections.search import tables as search_tables
from projections.search.indexer import FINGERPRINT, read_backlogs
from projections.search.tables import SEARCH
from store import log
from store.checkpoints import read_progress
from store.settings import Settings, SetupError, read_settings
from store.stores import open_stores

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Task = Callable[Concatenate[Core, Arguments], Awaitable[Result]]

WAIT_FOR_START_SECONDS = 120
DEFAULT_ORGANISATION = "team"


def administer(
    data: Path, task: Task[Arguments, Result], *given: Arguments.args, **named: Arguments.kwargs
) -> Result:
    configure_logging()
    with settings_of(data) as settings:
        return with_core(settings, task, *given, **named)


def with_core(
    settings: Settings,
    task: Task[Arguments, Result],
    *given: Arguments.args,
    **named: Arguments.kwargs,
) -> Result:
    async def run() -> Result:
        async with open_stores(settings) as stores:
            return await task(Core(stores), *given, **named)

    return asyncio.run(run())


@contextmanager
def settings_of(data: Path) -> Iterator[Settings]:
    """Those of the running installation, or else of a database started for the occasion."""
    if external.is_meant(data):
        yield external.checked_settings(external.read_environment(data))
        return
    missing = SetupError(f"There is no installation in {data}; run `myelin up`, or give --data")
    if not (data / "run").exists() and not installation.is_installation(data):
        raise missing
    deadline = time.monotonic() + WAIT_FOR_START_SECONDS
    with ExitStack() as stack:
        environment = None
        while environment is None:
            try:
                stack.enter_context(installation.holding(data))
            except installation.InUse:
                if time.monotonic() > deadline:
                    raise
                environment = installation.announced(data)
                time.sleep(0 if environment else 0.1)
            else:
                if not installation.is_installation(data):
                    raise missing
                environment = installation.start_database(
                    stack.enter_context(Supervisor(data)), data
                )
        yield read_settings(environment)


def migrate(data: Path, organisation: str | None) -> str:
    """For external services. It may be repeated, also on several machines at once."""
    configure_logging()
    if organisation is not None:
        organisation = organisations.check_organisation_name(organisation)
    environment = installation.migrated(external.read_environment(data))
    return with_core(read_settings(environment), open_installation, organisation)


async def open_installation(core: Core, wanted: str | None) -> str:
    """Gives the organisation's name, having made it if it is the first."""
    await asyncio.to_thread(soundness.require_finished_restore, core.stores.settings)
    await asyncio.to_thread(soundness.require_same_places, core.stores.settings)
    existing = [each.name for each in await log.list_organisations(core.stores.database)]
    if existing and wanted and wanted not in existing:
        raise SetupError(
            f"This installation has no organisation {wanted}. Start without --org, "
            f"then run: myelin admin org add {wanted}"
        )
    name = wanted or next(iter(existing), DEFAULT_ORGANISATION)
    with suppress(Conflict):
        await organisations.add_organisation(core, name)
    return name


async def add_organisation(core: Core, name: str) -> str:
    return (await organisations.add_organisation(core, name)).access.organisation.name


async def add_user(core: Core, org: str | None, name: str, role: str = "member") -> User:
    request = parse_input(AddUser, {"name": name, "role": role})
    return await core.execute(await organisations.operate_on(core, org), ADD_USER, request)


async def issue_token(
    core: Core, org: str | None, name: str, kind: Literal["api", "link"] = "api"
) -> str:
    session = await organisations.operate_on(core, org)
    request = parse_input(IssueToken, {"user": name, "kind": kind})
    return (await core.execute(session, ISSUE_TOKEN, request)).token


async def issue_link(core: Core, org: str | None, name: str) -> str:
    url = installation.url_of(core.stores.settings)
    return f"{url}/sign-in/{await issue_token(core, org, name, 'link')}"


async def issue_reset_link(core: Core, org: str | None, name: str) -> str:
    url = installation.url_of(core.stores.settings)
    session = await core.operate((await organisations.operate_on(core, org)).org, url)
    return (await core.execute(session, RESET_PASSWORD, parse_input(NameUser, {"user": name}))).link


async def find_owner(core: Core, org: str | None) -> str:
    """`admin` while they are an active owner, else another: there always is one."""
    people = (await organisations.operate_on(core, org)).access.directory.people
    owners = [person.name for person in people if person.is_active_owner]
    return FIRST_OWNER if FIRST_OWNER in owners else min(owners)


class ProjectionReport(msgspec.Struct):
    name: str
    group: str
    state: Literal["built", "outdated"]
    # Both are sums over the organisations.
    position: int
    lag: int
    parked: list[Parked]


async def list_projections(core: Core) -> list[ProjectionReport]:
    database = core.stores.database
    progress = (await read_progress(database, CORE)).values()
    stale, parked = await outdated(database, PROJECTIONS.values()), await list_parked(database)
    core_group = [
        ProjectionReport(
            name=name,
            group=CORE,
            state="outdated" if projection in stale else "built",
            position=sum(each.checkpoint.position for each in progress),
            lag=sum(each.lag for each in progress),
            parked=[stream for stream in parked if stream.projection == name],
        )
        for name, projection in PROJECTIONS.items()
    ]
    is_built = await search_tables.is_built(database, FINGERPRINT)
    backlogs = await read_backlogs(database) if is_built else []
    indexed, head = sum(one.indexed for one in backlogs), sum(one.head for one in progress)
    state: Literal["built", "outdated"] = "built" if is_built else "outdated"
    return [*core_group, ProjectionReport(SEARCH, SEARCH, state, indexed, head - indexed, [])]


async def rebuild_projections(core: Core, name: str | None) -> int:
    if name and name not in (names := [*PROJECTIONS, SEARCH]):
        raise NotFound(f"There is no read model {name}; there are {', '.join(names)}")
    async with core.stores.database.dedicated() as held:
        if name in (None, SEARCH):
            # The projector fills it again.
            await search_tables.make_anew(held, FINGERPRINT)
        if name == SEARCH:
            return sum(backlog.head for backlog in await read_backlogs(held))
        return await rebuild(held, [PROJECTIONS[name]] if name else PROJECTIONS.values())
