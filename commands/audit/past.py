"""Objects as they were at a time. Text that has since been deleted stays out."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, time

from commands.handlers import answers
from commands.issues.presenting import DELETED_TEXT, Presenter
from commands.references import registry
from commands.session import Session
from domain.audit.operations import LOOK_BACK, AsItWas, LookBack
from domain.errors import Invalid, NotFound
from domain.events import State, StreamKind
from domain.git.model import GIT
from domain.issues.thread import ISSUE
from domain.issues.views import Issue
from domain.issues.vocabulary import VOCABULARIES
from domain.people.model import PEOPLE
from domain.projects.model import PROJECTS
from domain.pulls.model import PULL
from domain.repos.model import REPOS
from domain.times import read_past
from store import log

Fields = dict[str, str | list[str] | None]
Seen = tuple[Fields, list[dict[str, str]]] | None


@dataclass(frozen=True)
class Past:
    session: Session
    at: datetime

    async def load(self, kind: StreamKind[State], identity: str = "") -> State:
        database, org = self.session.stores.database, self.session.org
        state, version = kind.initial, 0
        while records := await log.read_stream(database, org, kind.stream(identity), version):
            for record in records:
                if record.at > self.at:
                    return state
                state, version = kind.apply(state, record), record.version
        return state


def _said(author: str, at: datetime, text: str) -> dict[str, str]:
    return {"author": author, "at": at.isoformat(timespec="seconds"), "text": text}


async def _issue(past: Past, identity: str) -> Seen:
    thread, now = (
        await past.load(ISSUE, identity),
        await past.session.snapshot.load(ISSUE, identity),
    )
    if thread is None or now is None:
        return None
    presenter = Presenter(past.session, await past.load(VOCABULARIES))
    issue = await presenter.issue(Issue, thread.issue)
    fields: Fields = {
        "title": issue.title,
        "state": issue.state,
        "status": issue.status,
        "type": issue.type,
        "priority": issue.priority,
        "confidential": "yes" if issue.confidential else None,
        "assignees": list(issue.assignees),
        "labels": list(issue.labels),
        "milestone": issue.milestone,
        "due": issue.due.isoformat() if issue.due else None,
        "body": issue.body,
    }
    comments = []
    for comment in sorted(thread.comments.values(), key=lambda comment: comment.created_at):
        is_kept = comment.id in now.comments
        text = await presenter.text(thread.issue, comment.body) if is_kept else DELETED_TEXT
        author = await presenter.author(thread.issue, comment.author)
        comments.append(_said(author, comment.created_at, text))
    return fields, comments


async def _pull(past: Past, identity: str) -> Seen:
    snapshot, name_of = past.session.snapshot, past.session.access.directory.name_of
    pull, now = await past.load(PULL, identity), await snapshot.load(PULL, identity)
    if pull is None or now is None:
        return None
    summary, stream = pull.summary, PULL.stream(identity)
    fields: Fields = {
        "title": await snapshot.open(summary.title.text, stream),
        "state": "draft" if summary.draft and summary.state == "open" else summary.state,
        "author": name_of(summary.author),
        "head": summary.head,
        "base": summary.base,
        "commit": summary.span.commit,
        "merge_commit": summary.merge_commit,
        "reviews": [f"{name_of(each.reviewer)}: {each.verdict}" for each in pull.verdicts()],
        "body": await snapshot.open(summary.body.text, stream),
    }
    comments = []
    for key, comment in sorted(pull.comments.items(), key=lambda item: item[1].position):
        is_kept = not now.comments[key].deleted
        text = await snapshot.open(comment.remark.body, stream) if is_kept else DELETED_TEXT
        comments.append(_said(name_of(comment.author), comment.at, text))
    return fields, comments


async def _repository(past: Past, identity: str) -> Seen:
    repo, git = (await past.load(REPOS)).find(identity), await past.load(GIT, identity)
    if repo is None:
        return None
    fields: Fields = {"name": repo.name, "visibility": repo.visibility, "default": git.default_ref}
    return fields, [{"ref": name, "target": target} for name, target in sorted(git.refs.items())]


async def _project(past: Past, identity: str) -> Seen:
    project = (await past.load(PROJECTS)).find(identity)
    if project is None:
        return None
    roles = {
        person.name: "owner" if person.role == "owner" else project.members.get(person.id)
        for person in await past.load(PEOPLE)
        if person.active
    }
    people = [{"person": name, "role": role} for name, role in sorted(roles.items()) if role]
    return {"name": project.name}, people


_LOOKS: dict[str, Callable[[Past, str], Awaitable[Seen]]] = {
    "issue/issue": _issue,
    "git/pr": _pull,
    "git/repo": _repository,
    "project/project": _project,
}


@answers(LOOK_BACK)
async def look_back(session: Session, _: object, request: LookBack) -> AsItWas:
    at = read_past("at", request.at, datetime.now(UTC), day_means=time.max)
    target, described = await registry.find(session, _as_ref(session, request.ref.strip()))
    if target.kind not in _LOOKS:
        raise Invalid("Name an issue, a pull request, a repository or a project")
    seen = await _LOOKS[target.kind](Past(session, at), target.id)
    if seen is None:
        raise NotFound(f"{described.label} did not exist yet at {at:%Y-%m-%d %H:%M:%S} UTC")
    return AsItWas(session.ref(target.kind, described.name), at, *seen)


def _as_ref(session: Session, locator: str) -> str:
    """Projects and repositories may be named plainly."""
    directory = session.access.directory
    project, repo = directory.projects.find(locator), directory.repos.find(locator)
    named = [session.ref("project/project", project.prefix)] if project else []
    named += [session.ref("git/repo", repo.name)] if repo else []
    if len(named) > 1:
        raise Invalid(f"{locator} is both {' and '.join(named)}; give one of those")
    return named[0] if named else locator
