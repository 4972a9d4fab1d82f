"""What each feature's events tell an automation."""

from functools import partial
from typing import Any

from commands.automations.subjects import Facts, Subject, admit
from commands.ci.records import run_name
from commands.pulls.records import pull_name
from commands.session import Session
from domain.automations.where import Scalar
from domain.cases.model import CASE
from domain.chat.messages import MESSAGE
from domain.chat.rooms import CHANNEL_REF, ROOMS, RoomChanged, RoomCreated, RoomState
from domain.ci.runs import RUN
from domain.events import Record
from domain.git.model import GIT, RefUpdated
from domain.git.names import BRANCHES, NO_OBJECT, TAGS
from domain.issues.events import Happening
from domain.issues.locating import key_of
from domain.issues.thread import ISSUE
from domain.knowledge.model import PAGE
from domain.pulls.events import CommentAdded, ReviewSubmitted
from domain.pulls.model import PULL
from domain.repos.model import REPOS, Repo
from domain.tasks.model import TASK
from store import log


def _repo_of(session: Session, record: Record) -> Repo | None:
    return session.access.directory.repos.find(record.stream_id.partition("/")[0])


def _naming(session: Session, repo: Repo) -> dict[str, Scalar | None]:
    """With its project, which an agent needs in order to file an issue or a page there."""
    return {
        "repo": repo.name,
        "repo_ref": session.ref("git/repo", repo.name),
        "project": _prefix(session, repo.project_id),
    }


def _prefix(session: Session, project_id: str | None) -> str | None:
    return project_id and session.access.directory.projects[project_id].prefix


async def _look_at_repo(session: Session, _: Record, event: Any) -> Facts | None:
    repo = session.access.directory.repos.find(event.id)
    if repo is None:
        return None
    return Facts(
        seen_through=session.ref("git/repo", repo.name),
        payload=_naming(session, repo),
        repo=repo.id,
    )


async def _look_at_ref(session: Session, record: Record, event: RefUpdated) -> Facts | None:
    repo = _repo_of(session, record)
    # The rest are Myelin's own, such as a pull request's head.
    if repo is None or event.imported or not event.ref.startswith((BRANCHES, TAGS)):
        return None
    changes = {"created": event.old == NO_OBJECT, "deleted": event.new == NO_OBJECT}
    return Facts(
        seen_through=session.ref("git/repo", repo.name),
        subject=session.ref("git/ref", f"{repo.name}:{event.ref}"),
        payload=_naming(session, repo) | changes,
        repo=repo.id,
        branch=event.ref,
    )


async def _look_at_pull(session: Session, record: Record, event: object) -> Facts | None:
    repo, pull = _repo_of(session, record), await session.snapshot.load(PULL, record.stream_id)
    if repo is None or pull is None:
        return None
    summary = pull.summary
    name = pull_name(repo, summary.number)
    part = None
    if isinstance(event, CommentAdded):
        part = session.ref("git/comment", f"{name}:{event.remark.id}")
    elif isinstance(event, ReviewSubmitted):
        part = session.ref("git/review", f"{name}:{event.id}")
    payload = _naming(session, repo) | {
        "number": summary.number,
        "head": summary.head,
        "base": getattr(event, "base", summary.base),
        "draft": getattr(event, "draft", summary.draft),
    }
    return Facts(
        seen_through=part or session.ref("git/pr", name),
        payload=payload,
        repo=repo.id,
        branch=f"{BRANCHES}{payload['base']}",
    )


async def _look_at_run(session: Session, record: Record, _: object) -> Facts | None:
    repo, run = _repo_of(session, record), await session.snapshot.load(RUN, record.stream_id)
    if repo is None or run is None:
        return None
    origin = run.summary.origin
    # A job's runner ends a run, in a command that knows nothing of the push that began it.
    (queued,) = await log.read_stream(session.stores.database, session.org, record.stream, 0, 1)
    return Facts(
        seen_through=session.ref("ci/run", run_name(repo, run.summary.number)),
        payload=_naming(session, repo) | {"number": run.summary.number},
        repo=repo.id,
        branch=origin.source_ref,
        instigator=origin.actor,
        depth=queued.depth,
    )


async def _look_at_issue(session: Session, record: Record, event: Happening) -> Facts | None:
    thread = await session.snapshot.load(ISSUE, record.stream_id)
    if thread is None or event.imported:
        return None
    key, is_comment = key_of(session.access, thread.issue), record.name.startswith("issue.comment.")
    name_of = session.access.directory.name_of
    comment = is_comment and session.ref("issue/comment", f"{key}/{getattr(event, 'id', '')}")
    return Facts(
        seen_through=comment or session.ref("issue/issue", key),
        payload={
            "key": key,
            "project": _prefix(session, thread.issue.project_id),
            "assignees": " ".join(sorted(map(name_of, thread.issue.assignees))),
        },
    )


async def _look_at_page(session: Session, record: Record, _: object) -> Facts | None:
    page = await session.snapshot.load(PAGE, record.stream_id)
    if page is None:
        return None
    return Facts(
        seen_through=record.subject,
        payload={"project": _prefix(session, page.card.project_id) or ""},
    )


def _placing(session: Session, room: RoomState) -> dict[str, Scalar | None]:
    return {"channel": room.name, "project": _prefix(session, room.project_id) or ""}


async def _look_at_room(session: Session, _: Record, event: RoomCreated | RoomChanged) -> Facts:
    room = session.access.directory.rooms.register[event.id]
    return Facts(seen_through=session.ref(CHANNEL_REF, room.id), payload=_placing(session, room))


async def _look_at_message(session: Session, record: Record, _: object) -> Facts | None:
    message = await session.snapshot.load(MESSAGE, record.stream_id)
    if message is None or message.words is None:
        return None
    room = session.access.directory.rooms.register[message.room]
    payload = _placing(session, room) | {"is_reply": message.root != 0}
    return Facts(seen_through=record.subject, payload=payload)


async def _look_at_task(session: Session, record: Record, _: object) -> Facts:
    task = await session.snapshot.load(TASK, record.stream_id)
    assert task is not None
    made = task.created
    payload: dict[str, Scalar | None] = {
        "number": made.number,
        "wedge": made.wedge,
        "type": made.type,
    }
    payload |= {"project": _prefix(session, made.project), "case": made.case}
    return Facts(seen_through=record.subject, payload=payload)


async def _look_at_case(session: Session, record: Record, _: object) -> Facts:
    case = await session.snapshot.load(CASE, record.stream_id)
    assert case is not None
    opened = case.opened
    payload: dict[str, Scalar | None] = {"number": opened.number, "wedge": opened.wedge}
    return Facts(
        seen_through=record.subject, payload=payload | {"project": _prefix(session, opened.project)}
    )


_in_repo = partial(Subject, adds=("repo", "repo_ref", "project"), has_repo=True, has_branch=True)
_of_pull = partial(
    _in_repo,
    streams=PULL,
    look=_look_at_pull,
    adds=("repo", "repo_ref", "project", "number", "head", "base", "draft"),
    hides=("id", "review", "reviewer", "run", "thread"),
)
# `by_ref` may name something in a project that the owner cannot see. The rest are ids.
_of_issue = partial(
    Subject,
    streams=ISSUE,
    look=_look_at_issue,
    adds=("key", "project", "assignees"),
    hides=("by_ref", "by_project", "id", "project", "status", "type", "milestone"),
)

SUBJECTS = (
    _in_repo(
        type="run",
        streams=RUN,
        prefixes=("ci.run.", "ci.result"),
        look=_look_at_run,
        adds=("repo", "repo_ref", "project", "number"),
    ),
    _in_repo(
        type="repo",
        streams=REPOS,
        prefixes=tuple(
            f"git.repo.{verb}"
            for verb in ("created", "renamed", "described", "visibility_set", "archived_set")
        ),
        look=_look_at_repo,
        hides=("id", "project"),
        has_branch=False,
    ),
    _in_repo(
        type="ref",
        streams=GIT,
        prefixes=("git.ref.",),
        look=_look_at_ref,
        adds=("repo", "repo_ref", "project", "created", "deleted"),
        hides=("imported",),
    ),
    _of_pull(type="pr", prefixes=("git.pr.",)),
    _of_pull(type="comment", prefixes=("git.comment.",)),
    _of_issue(type="issue", prefixes=("issue.issue.",)),
    _of_issue(type="comment", prefixes=("issue.comment.created", "issue.comment.edited")),
    _of_issue(type="sla", prefixes=("issue.sla.at_risk", "issue.sla.breached")),
    Subject(
        type="page",
        streams=PAGE,
        prefixes=tuple(
            f"knowledge.page.{verb}" for verb in ("created", "updated", "moved", "visibility_set")
        ),
        look=_look_at_page,
        adds=("project",),
        hides=("project", "parent", "tail"),
    ),
    Subject(
        type="channel",
        streams=ROOMS,
        prefixes=("chat.channel.",),
        look=_look_at_room,
        adds=("channel", "project"),
        hides=("id", "name", "project"),
    ),
    Subject(
        type="message",
        streams=MESSAGE,
        prefixes=("chat.message.created", "chat.message.edited"),
        look=_look_at_message,
        adds=("channel", "project", "is_reply"),
        hides=("room", "number", "root"),
    ),
    Subject(
        type="task",
        streams=TASK,
        prefixes=("task.task.created", "task.task.ended", "task.approval.", "task.action."),
        look=_look_at_task,
        adds=("project", "number", "wedge", "type", "case"),
        hides=("project", "number", "wedge", "type", "case", "run"),
    ),
    Subject(
        type="case",
        streams=CASE,
        prefixes=("task.case.",),
        look=_look_at_case,
        adds=("project", "number", "wedge"),
        hides=("project", "number", "wedge"),
    ),
)

ADMITTED = admit(SUBJECTS)
