"""What an issue's events cite, and whom they concern. It runs in the command that appends them."""

from collections.abc import Iterable

from commands.inbox.reasons import COMMENTED, MENTIONED, STATE_CHANGED, Need, Reason, reason
from commands.references.citing import Text, cite
from commands.transaction import Transaction
from domain.inbox.events import INBOX
from domain.issues import events
from domain.issues.events import IssueEvent
from domain.issues.model import IssueState, may_see
from domain.issues.thread import ISSUE, Thread
from domain.references.marking import may_cite
from domain.references.model import CITATIONS, Target
from domain.sealed import Sealed

ASSIGNED = reason("assigned", Need.ADDRESSED + 1, "assigned", "{actor} assigned this to you")


async def announce_issue(
    tx: Transaction, subject: str, thread: Thread, created: events.IssueCreated, *texts: str
) -> None:
    """`texts` are its title and body. Most issues concern nobody yet, and cost only this test."""
    if created.assignees or any(map(may_cite, texts)):
        for kind in (CITATIONS, INBOX):
            tx.presume_empty(kind, thread.issue.stream_id)
        await announce_changes(tx, subject, None, thread, [created])


async def announce_changes(
    tx: Transaction,
    subject: str,
    before: IssueState | None,
    thread: Thread,
    happened: Iterable[IssueEvent],
) -> None:
    for event in happened:
        await _Announcer(tx, subject, thread, event).announce(before)


class _Announcer:
    def __init__(self, tx: Transaction, subject: str, thread: Thread, event: IssueEvent) -> None:
        self._tx = tx
        self._subject = subject
        self._thread = thread
        self._event = event
        self._issue = Target("issue/issue", thread.issue.stream_id)

    async def announce(self, before: IssueState | None) -> None:
        match event := self._event:
            case events.IssueCreated():
                in_title = await self._cite(self._issue, "title", event.title)
                in_body = await self._cite(self._issue, "body", event.body)
                await self._tell(MENTIONED, in_title | in_body)
                await self._tell(ASSIGNED, event.assignees)
            case events.IssueUpdated("title" | "body"):
                mentioned = await self._cite(self._issue, event.change_kind, event.text, False)
                await self._tell(MENTIONED, mentioned)
            case events.IssueUpdated("ownership"):
                await self._tell(ASSIGNED, event.added)
                if event.removed:
                    await ASSIGNED.settle(self._tx, self._subject, self._issue, event.removed)
            case events.IssueUpdated("state") if before and before.state != event.state:
                deed = "closed" if event.state == "closed" else "reopened"
                await self._tell(STATE_CHANGED, self._thread.watchers, detail=deed)
            case events.CommentCreated():
                comment = self._comment(event.id)
                mentioned = await self._cite(comment, "body", event.body)
                await self._tell(MENTIONED, mentioned, comment)
                await self._tell(COMMENTED, self._thread.watchers - mentioned, comment)
            case events.CommentEdited():
                comment = self._comment(event.id)
                mentioned = await self._cite(comment, "body", event.body, False)
                await self._tell(MENTIONED, mentioned, comment)
            case events.CommentDeleted():
                await self._cite(self._comment(event.id), "body", None, False)

    def _comment(self, identity: str) -> Target:
        return Target("issue/comment", self._issue.id, identity)

    async def _cite(
        self, source: Target, field: str, sealed: Sealed | None, is_new: bool = True
    ) -> set[str]:
        content = await self._tx.open(sealed, ISSUE, source.id) if sealed else ""
        return set(await cite(self._tx, self._subject, Text(source, field, content, is_new)))

    async def _tell(
        self, why: Reason, people: Iterable[str], source: Target | None = None, detail: str = ""
    ) -> None:
        access, issue = self._tx.access, self._thread.issue
        if self._event.imported or not (others := set(people) - {access.actor}):
            return
        known = filter(None, map(access.directory.people.find, others))
        seeing = (person.id for person in known if may_see(access.as_person(person), issue))
        await why.tell(self._tx, self._subject, self._issue, seeing, source, detail)
