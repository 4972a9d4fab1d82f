"""One issue in full."""

from commands.handlers import answers
from commands.issues.attachments import attachments_of
from commands.issues.presenting import Presenter
from commands.issues.relations import visible_relations
from commands.issues.threads import read_thread
from commands.session import Session
from commands.sla.presenting import add_clocks
from domain.access import Access
from domain.issues.locating import IssueKey, NameIssue
from domain.issues.model import may_see
from domain.issues.operations import VIEW_ISSUE
from domain.issues.thread import Thread
from domain.issues.views import IssueInFull


@answers(VIEW_ISSUE)
async def view(session: Session, key: IssueKey, _: NameIssue) -> IssueInFull:
    thread, presenter = await read_thread(session, key), await Presenter.of(session)
    shown = await presenter.issue(IssueInFull, thread.issue)
    shown.watchers = _watchers(session.access, thread)
    if thread.issue.clocks:
        await add_clocks(session, thread.issue, shown)
    if thread.relations:
        shown.relations = await visible_relations(presenter, thread)
    if thread.attachments:
        shown.attachments = await attachments_of(presenter, thread)
    if thread.comments:
        written = [moment.about for moment in thread.history() if moment.kind == "comment"]
        kept = [thread.comments[each] for each in map(str, written) if each in thread.comments]
        shown.comments = [await presenter.comment(thread.issue, comment) for comment in kept]
    return shown


def _watchers(access: Access, thread: Thread) -> list[str]:
    return sorted(
        person.name
        for person in map(access.directory.people.find, thread.watchers)
        if person and may_see(access.as_person(person), thread.issue)
    )
