"""Finds whom a tool's result was meant for, and has the run remember that before it gets it."""

from collections.abc import Collection, Iterable

from commands.issues.threads import visible_issues
from commands.knowledge.presenting import shelf_of
from commands.references.registry import locate
from commands.session import Session
from domain.access import Access, Protected
from domain.agents.audiences import ANYONE, MEMBERS, of_outlet, of_people, of_project
from domain.agents.run_operations import REMEMBER, Remember
from domain.agents.runs import Audience, Reading
from domain.chat.rooms import RoomState
from domain.issues.locating import IssueKey, key_of
from domain.issues.model import IssueState
from domain.knowledge.model import PAGE_REF, Card
from domain.references.model import Target
from domain.repos.model import Repo
from domain.repos.operations import READ_REPOS
from domain.roles import Rank
from domain.threads.model import THREAD
from domain.threads.operations import OwnThreads, ThreadKey
from domain.tools.catalogue import Declared

_CODE_KINDS = ("git/repo", "git/commit", "git/ref")


def of_code(repo: Repo) -> Audience:
    return ANYONE if repo.visibility == "public" else of_project(repo.project_id)


def of_confidential(project_id: str, insiders: Iterable[str]) -> Audience:
    return (*of_project(project_id, Rank.MAINTAINER), *of_people(insiders))


def of_issue(issue: IssueState) -> Audience:
    if issue.confidential:
        return of_confidential(issue.project_id, issue.insiders)
    return of_project(issue.project_id)


def of_room(room: RoomState) -> Audience:
    return of_project(room.project_id) if room.project_id else of_people(room.members)


def of_page(card: Card) -> Audience:
    if card.project_id and card.visibility != "private":
        return of_project(card.project_id)
    return of_people([card.owner])


def _of_container(access: Access, target: Target) -> Audience | None:
    """Most ids start with that of the repository, project or room whose readers see the thing."""
    directory, container = access.directory, target.id.partition("/")[0]
    if repo := directory.repos.find(container):
        return of_code(repo) if target.kind in _CODE_KINDS else of_project(repo.project_id)
    if room := directory.rooms.register.find(container):
        return of_room(room)
    if project := directory.projects.find(container):
        return of_project(project.id)
    return MEMBERS if directory.people.find(container) else None


def _is_of_issue(target: Target) -> bool:
    return target.kind.startswith("issue/") and target.id.partition("/")[2].isdecimal()


async def audiences_of(session: Session, refs: Collection[str], unknown: Audience) -> list[Reading]:
    """An issue or a page that has just gone out of sight counts as the human's alone."""
    access = session.access
    targets = {ref: locate(access, ref) for ref in refs}
    located = set(filter(None, targets.values()))
    issues = await visible_issues(session, {each.id for each in located if _is_of_issue(each)})
    page_ids = [each.id for each in located if each.kind == PAGE_REF]
    cards = await session.snapshot.read(shelf_of(session).named, page_ids) if page_ids else []
    own = {identity: of_issue(issue) for identity, issue in issues.items()}
    own |= {card.id: of_page(card) for card in cards}

    def audience(target: Target | None) -> Audience:
        if target and (_is_of_issue(target) or target.kind == PAGE_REF):
            return own.get(target.id) or of_people([access.person.id])
        return (target and _of_container(access, target)) or unknown

    return [Reading(audience(target), ref) for ref, target in targets.items()]


async def _of_threads(session: Session, refs: Collection[str]) -> list[Reading]:
    """They are for their person, who has let those with a network reach out. A list of them is one
    reading, or finding a thread would put its own commands behind a gate."""
    audience = of_people([session.access.person.id])
    for ref in sorted(refs):
        thread = await session.snapshot.load(THREAD, ref.rpartition("/")[2])
        audience += of_outlet(thread.id) if thread and thread.has_network else ()
    return [Reading(audience, min(refs))] if refs else []


def _about(session: Session, declared: Declared, resource: Protected) -> Reading | None:
    """What a query's resource says of a result that may hold no ref at all, such as a patch."""
    if isinstance(resource, Repo):
        is_code = declared.operation.capability == READ_REPOS
        audience = of_code(resource) if is_code else of_project(resource.project_id)
        return Reading(audience, session.ref("git/repo", resource.name))
    if resource.project_id is None:
        return None
    prefix = session.access.directory.projects[resource.project_id].prefix
    return Reading(of_project(resource.project_id), session.ref("project/project", prefix))


async def remember_result(
    session: Session, declared: Declared, resource: Protected, refs: Iterable[str]
) -> None:
    """Returns once it is durable. Only an audience that is new to the run costs a write."""
    access, shown = session.access, dict.fromkeys(refs)
    assert access.authority
    about = _about(session, declared, resource)
    if isinstance(resource, IssueKey) and not declared.mutates:
        shown[session.ref("issue/issue", key_of(access, resource))] = None
    unknown = about.audience if about else of_people([access.person.id])
    if isinstance(resource, ThreadKey | OwnThreads):
        readings = await _of_threads(session, shown)
    else:
        readings = await audiences_of(session, shown, unknown)
    if about and not declared.mutates:
        readings.append(about)

    new: dict[Audience, Reading] = {}
    for reading in (each for each in readings if each.audience != ANYONE):
        audience = MEMBERS if declared.tool.lists_names else reading.audience
        new.setdefault(audience, Reading(audience, reading.ref))
    for reading in access.authority.run.readings:
        new.pop(reading.audience, None)
    if new:
        await session.core.execute(session, REMEMBER, Remember(tuple(new.values())))
