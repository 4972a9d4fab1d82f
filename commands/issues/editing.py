"""Changes an issue's fields, one `issue.issue.updated` for each."""

from typing import Literal

from msgspec import UNSET
from msgspec.structs import replace

from commands.handlers import as_it_is, decides
from commands.issues.presenting import show_issue, without_text
from commands.issues.threads import open_thread, record
from commands.issues.vocabulary import label_ids, vocabulary_of
from commands.transaction import Transaction
from domain.access import Protected
from domain.errors import Conflict, NotFound
from domain.issues import changes
from domain.issues.events import IssueUpdated, WatchSet
from domain.issues.locating import UPDATE_ISSUES, IssueKey, NameIssue, key_of, locate_issue
from domain.issues.model import IssueState
from domain.issues.operations import (
    ASSIGN_ISSUE,
    CLOSE_ISSUE,
    EDIT_ISSUE,
    REOPEN_ISSUE,
    UNASSIGN_ISSUE,
    UNWATCH_ISSUE,
    WATCH_ISSUE,
    AssignIssue,
    CloseIssue,
    EditIssue,
)
from domain.issues.thread import ISSUE
from domain.issues.views import Watch


async def close_issue(
    tx: Transaction, locator: str, by_ref: str, source: Protected
) -> IssueState | None:
    """Closes an issue, named by key or ref, as part of another command, such as a merge.

    The timeline shows `by_ref` to those who can see `source`, the repository or other thing that
    the ref belongs to. It never refuses: it gives None and does nothing if the issue is missing,
    is closed already, or is not the caller's to see or change.
    """
    try:
        issue = (await open_thread(tx, tx.access, locate_issue(tx.access, locator))).issue
    except NotFound:
        return None
    if issue.state == "closed" or not tx.access.may(UPDATE_ISSUES, issue):
        return None
    (closing,) = changes.close(issue, await vocabulary_of(tx, issue.project_id), "done")
    credited = replace(closing, by_ref=by_ref, by_project=source.project_id)
    return (await record(tx, issue, credited)).issue


@decides(CLOSE_ISSUE, present=show_issue, keep=without_text)
async def close(tx: Transaction, key: IssueKey, request: CloseIssue) -> IssueState:
    issue = (await open_thread(tx, tx.access, key)).issue
    events = changes.close(issue, await vocabulary_of(tx, key.project_id), request.reason)
    return (await record(tx, issue, *events)).issue


@decides(REOPEN_ISSUE, present=show_issue, keep=without_text)
async def reopen(tx: Transaction, key: IssueKey, _: NameIssue) -> IssueState:
    issue = (await open_thread(tx, tx.access, key)).issue
    events = changes.reopen(issue, await vocabulary_of(tx, key.project_id))
    return (await record(tx, issue, *events)).issue


@decides(ASSIGN_ISSUE, present=show_issue, keep=without_text)
async def assign(tx: Transaction, key: IssueKey, request: AssignIssue) -> IssueState:
    return await edit(tx, key, EditIssue(request.key, add_assignees=(request.user,)))


@decides(UNASSIGN_ISSUE, present=show_issue, keep=without_text)
async def unassign(tx: Transaction, key: IssueKey, request: AssignIssue) -> IssueState:
    return await edit(tx, key, EditIssue(request.key, remove_assignees=(request.user,)))


@decides(EDIT_ISSUE, present=show_issue, keep=without_text)
async def edit(tx: Transaction, key: IssueKey, request: EditIssue) -> IssueState:
    issue = (await open_thread(tx, tx.access, key)).issue
    if request.if_revision not in (None, issue.revision):
        raise Conflict("Someone changed the title or description while you were editing")
    events = [
        *await _rewrite(tx, issue, "title", request.title),
        *await _rewrite(tx, issue, "body", request.body),
        *await _set_fields(tx, issue, request),
        *await _relabel(tx, issue, request),
        *_reassign(tx, issue, request),
    ]
    return (await record(tx, issue, *events)).issue


async def _rewrite(
    tx: Transaction, issue: IssueState, field: Literal["title", "body"], text: str | None
) -> list[IssueUpdated]:
    # Text that is sent back unchanged stays under the key of whoever wrote it.
    if text is None or text == await tx.open(getattr(issue, field), ISSUE, issue.stream_id):
        return []
    return [IssueUpdated(field, text=tx.seal(text, ISSUE, issue.stream_id))]


async def _set_fields(tx: Transaction, issue: IssueState, request: EditIssue) -> list[IssueUpdated]:
    vocabulary, events = await vocabulary_of(tx, issue.project_id), []
    if request.confidential is not None:
        events += changes.set_confidential(issue, request.confidential)
    if request.type:
        events += changes.set_field(issue, "type", vocabulary.choose("type", request.type).id)
    if request.priority:
        events += changes.set_field(issue, "priority", request.priority)
    if request.milestone is not UNSET:
        milestone = changes.choose_milestone(vocabulary, request.milestone)
        events += changes.set_field(issue, "milestone", milestone)
    if request.due is not UNSET:
        events += changes.set_field(issue, "due", changes.read_due(request.due))
    if request.status:
        events += changes.move(issue, vocabulary.choose("status", request.status))
    return events


async def _relabel(tx: Transaction, issue: IssueState, request: EditIssue) -> list[IssueUpdated]:
    project = tx.access.directory.projects[issue.project_id]
    vocabulary = await vocabulary_of(tx, project.id)
    now = [label for label in issue.labels if not vocabulary.terms[label].removed]
    kept = now if request.labels is None else await label_ids(tx, project, request.labels)
    unwanted = {vocabulary.choose("label", name).id for name in request.remove_labels}
    wanted = [*kept, *await label_ids(tx, project, request.add_labels)]
    return changes.set_members("labels", now, (each for each in wanted if each not in unwanted))


def _reassign(tx: Transaction, issue: IssueState, request: EditIssue) -> list[IssueUpdated]:
    access, now = tx.access, issue.assignees
    project = access.directory.projects[issue.project_id]
    names = (*(now if request.assignees is None else request.assignees), *request.add_assignees)
    wanted = [changes.choose_assignee(access, project, name, now) for name in names]
    unwanted = {changes.person_named(access, name).id for name in request.remove_assignees}
    return changes.set_members("ownership", now, (each for each in wanted if each not in unwanted))


@decides(WATCH_ISSUE, present=as_it_is)
async def watch(tx: Transaction, key: IssueKey, _: NameIssue) -> Watch:
    return await _set_watching(tx, key, True)


@decides(UNWATCH_ISSUE, present=as_it_is)
async def unwatch(tx: Transaction, key: IssueKey, _: NameIssue) -> Watch:
    return await _set_watching(tx, key, False)


async def _set_watching(tx: Transaction, key: IssueKey, watching: bool) -> Watch:
    thread, me = await open_thread(tx, tx.access, key), tx.access.person.id
    if thread.watching.get(me) != watching:
        await record(tx, thread.issue, WatchSet(me, watching))
    return Watch(key_of(tx.access, key), watching)
