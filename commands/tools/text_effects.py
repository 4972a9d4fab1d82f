"""The effects of the tools that write issues, messages and pages."""

from collections.abc import Iterable
from dataclasses import replace

from commands.issues.threads import read_thread
from commands.knowledge.presenting import find_page, load_page, open_text, path_of
from commands.session import Session
from commands.tools.effects import Effect, effect_of, writers_of
from commands.tools.memory import of_confidential, of_issue, of_page, of_room
from domain.agents.audiences import NOBODY, in_words, is_within, of_people, of_project
from domain.agents.runs import Audience
from domain.chat.locating import MessageKey, label_of, require_voice
from domain.chat.message_operations import POST, REPLY
from domain.chat.rooms import RoomState
from domain.issues.changes import person_named
from domain.issues.comment_operations import ADD_COMMENT
from domain.issues.locating import IssueKey, key_of
from domain.issues.operations import CLOSE_ISSUE, CREATE_ISSUE, EDIT_ISSUE, CreateIssue, EditIssue
from domain.knowledge.operations import CREATE_PAGE, EDIT_PAGE, LINK_WORK, CreatePage
from domain.knowledge.rights import PageKey, require_editing
from domain.projects.model import Project
from domain.roles import Rank


def _people(session: Session, names: Iterable[str]) -> Audience:
    return of_people(person_named(session.access, name).id for name in names)


@effect_of(CREATE_ISSUE)
async def filing(session: Session, project: Project, request: CreateIssue) -> Effect:
    seen_by = of_project(project.id)
    if request.confidential:
        insiders = (session.access.person.id, *_people(session, request.assignees))
        seen_by = of_confidential(project.id, insiders)
    return Effect(
        title=f"File an issue in {project.prefix}",
        place=project.id,
        # A new label's name is the whole project's to see.
        audience=of_project(project.id) if request.labels else seen_by,
        approvers=(writers_of(project.id), seen_by),
        path=f"/projects/{project.prefix}",
    )


async def _on_issue(session: Session, key: IssueKey, deed: str) -> Effect:
    issue, name = (await read_thread(session, key)).issue, key_of(session.access, key)
    return Effect(
        title=f"{deed} {name}",
        place=key.stream_id,
        audience=of_issue(issue),
        approvers=(writers_of(key.project_id), of_issue(issue)),
        path=f"/issues/{name}",
    )


@effect_of(ADD_COMMENT)
async def commenting(session: Session, key: IssueKey, _: object) -> Effect:
    return await _on_issue(session, key, "Comment on")


@effect_of(CLOSE_ISSUE)
async def closing(session: Session, key: IssueKey, _: object) -> Effect:
    return replace(await _on_issue(session, key, "Close"), audience=NOBODY)


@effect_of(EDIT_ISSUE)
async def editing(session: Session, key: IssueKey, request: EditIssue) -> Effect:
    effect, access = await _on_issue(session, key, "Change"), session.access
    issue, added = (await read_thread(session, key)).issue, _people(session, request.add_assignees)
    if issue.confidential and not is_within(access, added, effect.audience):
        reason = f"Assigning {in_words(access, added)} shows them a confidential issue."
        effect = replace(effect, reasons=[reason], audience=(*effect.audience, *added))
    if request.add_labels:
        effect = replace(effect, audience=of_project(key.project_id))
    return replace(effect, pins={"if_revision": request.if_revision or issue.revision})


@effect_of(POST)
async def posting(session: Session, room: RoomState, _: object) -> Effect:
    access = session.access
    require_voice(access, room)
    return Effect(
        title=f"Post to {label_of(access, room)}",
        place=room.id,
        audience=of_room(room),
        approvers=(_writers(session, room.project_id),),
        path=f"/chat/{room.id}" if room.created_at else None,
    )


@effect_of(REPLY)
async def replying(session: Session, key: MessageKey, request: object) -> Effect:
    title = f"Reply in {label_of(session.access, key.room)}"
    effect = await posting(session, key.room, request)
    return replace(effect, title=title, path=f"/chat/{key.room.id}/{key.number}")


def _writers(session: Session, project_id: str | None) -> Audience:
    """Outside a project, only its own human speaks for an agent."""
    return writers_of(project_id) if project_id else of_people([session.access.person.id])


@effect_of(CREATE_PAGE)
async def creating_page(session: Session, _: object, request: CreatePage) -> Effect:
    access, project_id, visibility = session.access, None, request.visibility
    if request.parent:
        parent = (await find_page(session.snapshot, access, request.parent)).card
        project_id, visibility = parent.project_id, visibility or parent.visibility
    elif request.project:
        project_id = access.find_project(request.project).id
    if project_id is None or visibility == "private":
        human = of_people([access.person.id])
        return Effect(title="Create a private page", place="", audience=human, approvers=(human,))
    project = access.directory.projects[project_id]
    access.require_rank(Rank.WRITER, project, "share a page with this project")
    return Effect(
        title=f"Create a page in {project.prefix}",
        place=project_id,
        audience=of_project(project_id),
        approvers=(writers_of(project_id),),
    )


@effect_of(EDIT_PAGE)
@effect_of(LINK_WORK)
async def changing_page(session: Session, key: PageKey, _: object) -> Effect:
    card = (await load_page(session.snapshot, session.access, key)).card
    require_editing(session.access, card)
    is_shared = card.visibility != "private"
    return Effect(
        title=f"Change the page “{await open_text(session, card, card.title)}”",
        place=card.id,
        audience=of_page(card),
        approvers=(_writers(session, card.project_id if is_shared else None),),
        path=path_of(card),
    )
