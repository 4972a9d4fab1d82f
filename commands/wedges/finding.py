from commands.access import Streams
from domain.access import Access
from domain.errors import NotFound
from domain.projects.model import Project
from domain.wedges.definition import Definition
from domain.wedges.model import VERSION, WEDGE_REF, WEDGES, WedgeState


def wedge_name(access: Access, locator: str) -> str:
    return access.organisation.unref(WEDGE_REF, locator.strip()).rpartition(":")[2].lower()


def wedge_ref(access: Access, project: str, name: str) -> str:
    return access.organisation.ref(WEDGE_REF, f"{access.directory.projects[project].prefix}:{name}")


async def find_wedge(
    streams: Streams, access: Access, project: Project, locator: str
) -> WedgeState:
    wedge = (await streams.load(WEDGES, project.id)).get(wedge_name(access, locator))
    if wedge is None:
        raise NotFound(f"{project.prefix} has no wedge {locator}")
    return wedge


async def load_definition(streams: Streams, version_id: str) -> Definition:
    definition = await streams.load(VERSION, version_id)
    assert definition is not None
    return definition
