"""What has happened to an issue, in words. It never quotes text that was edited away or deleted."""

from collections.abc import Mapping

from commands.handlers import answers
from commands.issues.presenting import Presenter
from commands.issues.threads import read_thread, visible_issues
from commands.session import Session
from commands.sla.presenting import timeline_entry
from domain.issues.events import ClockEvent, IssueUpdated
from domain.issues.locating import IssueKey, key_of
from domain.issues.model import IssueState
from domain.issues.operations import READ_TIMELINE, ReadTimeline
from domain.issues.relations import WORDING
from domain.issues.thread import Moment, RelationState, Thread
from domain.issues.views import TimelineEntry
from domain.operations import Page
from domain.roles import Rank

_PLAIN = {
    "created": "opened this",
    "comment": "wrote a comment that was later deleted",
    "comment_deleted": "deleted a comment",
    "attachment_added": "attached a file that was later deleted",
    "attachment_removed": "deleted an attachment",
}


@answers(READ_TIMELINE)
async def timeline(session: Session, key: IssueKey, request: ReadTimeline) -> Page[TimelineEntry]:
    thread, presenter = await read_thread(session, key), await Presenter.of(session)
    history = thread.history()
    related = {each.about.other for each in history if isinstance(each.about, RelationState)}
    others = await visible_issues(session, related)
    seen = [
        moment
        for moment in history
        if not isinstance(moment.about, RelationState) or moment.about.other in others
    ]
    # The cursor counts only what the caller sees, so it gives away no hidden entry.
    start = int(request.cursor or 0)
    end = start + request.limit
    entries = [await _entry(presenter, thread, moment, others) for moment in seen[start:end]]
    return Page(entries, str(end) if end < len(seen) else None)


async def _entry(
    presenter: Presenter, thread: Thread, moment: Moment, others: Mapping[str, IssueState]
) -> TimelineEntry:
    session, issue, about = presenter.session, thread.issue, moment.about
    if isinstance(about, ClockEvent):
        return await timeline_entry(session, issue, about)
    actor = await presenter.author(issue, moment.author)
    entry = TimelineEntry(moment.kind, actor, moment.at, _PLAIN.get(moment.kind, ""))
    match about:
        case IssueUpdated():
            entry.summary = await _describe(presenter, issue, about)
            if about.by_ref and session.access.rank(about.by_project) >= Rank.READER:
                entry.ref = about.by_ref
        case RelationState():
            other = key_of(session.access, others[about.other])
            verb = "noted that this" if moment.kind == "relation_added" else "withdrew that this"
            entry.summary = f"{verb} {WORDING[about.kind]} {other}"
            entry.ref = session.ref("issue/issue", other)
        case str() if moment.kind == "comment" and about in thread.comments:
            entry.summary = "commented"
            entry.comment = await presenter.comment(issue, thread.comments[about])
        case str() if moment.kind == "attachment_added" and about in thread.attachments:
            entry.summary = (
                f"attached {await presenter.text(issue, thread.attachments[about].name)}"
            )
    return entry


async def _describe(presenter: Presenter, issue: IssueState, change: IssueUpdated) -> str:
    labels = (*change.added, *change.removed) if change.change_kind == "labels" else ()
    named = (change.status, change.type, change.milestone, *labels)
    terms = await presenter.terms(issue.project_id, named)
    match change.change_kind:
        case "title":
            return "changed the title"
        case "body":
            return "changed the description"
        case "state":
            verb = "closed this as" if change.state == "closed" else "moved this to"
            return f"{verb} {terms[change.status or ''].name}"
        case "ownership":
            return _either(
                assigned=[presenter.person(each) for each in change.added],
                unassigned=[presenter.person(each) for each in change.removed],
            )
        case "labels":
            return _either(
                labelled=[terms[each].name for each in change.added],
                unlabelled=[terms[each].name for each in change.removed],
            )
        case "type":
            return f"set the type to {terms[change.type or ''].name}"
        case "priority":
            return f"set the priority to {change.priority}"
        case "milestone" if change.milestone:
            return f"set the milestone to {terms[change.milestone].name}"
        case "milestone":
            return "removed the milestone"
        case "due":
            return f"set the due date to {change.due}" if change.due else "removed the due date"
        case "confidentiality":
            return "made this confidential" if change.confidential else "ended its confidentiality"


def _either(**names_by_verb: list[str]) -> str:
    parts = (f"{verb} {', '.join(names)}" for verb, names in names_by_verb.items() if names)
    return " and ".join(parts)
