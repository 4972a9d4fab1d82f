"""Turns issues and their parts into responses: opens their text, and puts names to ids."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from commands.issues.threads import read_thread
from commands.session import HeldKeys, Session
from domain.issues.locating import Placed, key_of, place_of
from domain.issues.model import Author, IssueState
from domain.issues.thread import ISSUE, AttachmentState, CommentState, RelationState
from domain.issues.views import Attachment, Comment, Issue, Relation
from domain.issues.vocabulary import VOCABULARIES, Term, Vocabularies
from domain.sealed import Sealed
from domain.sla.clock import next_due, worst_standing

View = TypeVar("View", bound=Issue)

DELETED_TEXT = "[deleted]"
# Stands in a receipt for text, which a replay reads afresh.
LEFT_OUT = Sealed("", b"")


class Presenter:
    """For one response. A page of issues repeats its people, so it remembers them."""

    def __init__(self, session: Session, vocabularies: Vocabularies) -> None:
        self.session = session
        self.vocabularies = vocabularies
        self._refs = session.ref("issue/issue", "")
        self._pages = session.web_url("/issues/")
        self._names: dict[str, str] = {}

    @classmethod
    async def of(cls, session: Session) -> "Presenter":
        return cls(session, await session.snapshot.load(VOCABULARIES))

    def person(self, identity: str) -> str:
        if identity not in self._names:
            self._names[identity] = self.session.access.directory.name_of(identity)
        return self._names[identity]

    async def author(self, issue: Placed, author: Author) -> str:
        keys = await self.session.snapshot.keys_of([author])
        return self._author(author, keys, ISSUE.stream(issue.stream_id))

    def _author(self, author: Author, keys: HeldKeys, stream: str) -> str:
        if isinstance(author, str):
            return self.person(author)
        # No handle holds a space, so an import cannot put words in a member's mouth unmarked.
        return f"{keys.open(author, stream)} (imported)"

    async def text(self, issue: Placed, sealed: Sealed) -> str:
        return await self.session.snapshot.open(sealed, ISSUE.stream(issue.stream_id))

    async def terms(self, project_id: str, named: Iterable[str | None]) -> Mapping[str, Term]:
        """The project's, with those named: an issue may be newer than the request's snapshot."""
        known = self.vocabularies.of(project_id).terms
        if all(term in known for term in named if term):
            return known
        self.vocabularies = await (await self.session.snapshot.newest()).load(VOCABULARIES)
        return self.vocabularies.of(project_id).terms

    async def issue(self, view: type[View], issue: IssueState) -> View:
        (shown,) = await self.issues(view, [issue])
        return shown

    async def issues(self, view: type[View], issues: Sequence[IssueState]) -> list[View]:
        texts = (text for issue in issues for text in (issue.title, issue.body, issue.author))
        keys = await self.session.snapshot.keys_of(texts)
        return [await self._issue(view, issue, keys) for issue in issues]

    async def _issue(self, view: type[View], issue: IssueState, keys: HeldKeys) -> View:
        named = (issue.status, issue.type, issue.milestone, *issue.labels)
        terms = await self.terms(issue.project_id, named)
        prefix = self.session.access.directory.projects[issue.project_id].prefix
        key, stream = f"{prefix}-{issue.number}", ISSUE.stream(issue.stream_id)
        milestone = terms[issue.milestone] if issue.milestone else None
        return view(
            id=issue.id,
            ref=self._refs + key,
            web_url=self._pages + key,
            key=key,
            project=prefix,
            title=keys.open(issue.title, stream),
            body=keys.open(issue.body, stream),
            state=issue.state,
            status=terms[issue.status].name,
            category=issue.category,
            type=terms[issue.type].name,
            type_id=issue.type,
            priority=issue.priority,
            labels=[terms[label].name for label in issue.labels if not terms[label].removed],
            assignees=list(map(self.person, issue.assignees)),
            milestone=milestone.name if milestone and not milestone.removed else None,
            due=issue.due,
            confidential=issue.confidential,
            author=self._author(issue.author, keys, stream),
            created_at=issue.created_at,
            updated_at=issue.updated_at,
            closed_at=issue.closed_at,
            comment_count=issue.comment_count,
            revision=issue.revision,
            sla=worst_standing(issue.clocks) if issue.clocks else None,
            sla_due_at=next_due(issue.clocks) if issue.clocks else None,
        )

    async def comment(self, issue: Placed, comment: CommentState, body: str = "") -> Comment:
        key = key_of(self.session.access, issue)
        return Comment(
            id=comment.id,
            ref=self.session.ref("issue/comment", f"{key}/{comment.id}"),
            web_url=f"{self._pages}{key}#comment-{comment.id}",
            issue=key,
            author=await self.author(issue, comment.author),
            author_id=_account(comment.author),
            body=body or await self.text(issue, comment.body),
            created_at=comment.created_at,
            edited_at=comment.edited_at,
        )

    async def attachment(self, issue: Placed, file: AttachmentState) -> Attachment:
        key = key_of(self.session.access, issue)
        return Attachment(
            id=file.id,
            ref=self.session.ref("issue/attachment", f"{key}/{file.id}"),
            web_url=f"{self._pages}{key}/attachments/{file.id}",
            issue=key,
            name=await self.text(issue, file.name),
            size=file.size,
            author=await self.author(issue, file.author),
            author_id=_account(file.author),
            created_at=file.created_at,
        )

    async def relation(self, issue: Placed, relation: RelationState, other: IssueState) -> Relation:
        key, other_key = key_of(self.session.access, issue), key_of(self.session.access, other)
        return Relation(
            id=relation.id,
            ref=self.session.ref("issue/relation", f"{key}/{relation.id}"),
            issue=key,
            relation=relation.kind,
            key=other_key,
            target_ref=self._refs + other_key,
            title=await self.text(other, other.title),
            state=other.state,
            status=(await self.terms(other.project_id, [other.status]))[other.status].name,
            category=other.category,
            created_at=relation.created_at,
        )


def _account(author: Author) -> str | None:
    return author if isinstance(author, str) else None


async def show_issue(session: Session, issue: IssueState) -> Issue:
    if session.is_replay:
        # It may have become confidential since, or had text edited away.
        now = (await read_thread(session, place_of(session.access, issue))).issue
        issue = replace(issue, title=now.title, body=now.body)
    return await (await Presenter.of(session)).issue(Issue, issue)


def without_text(issue: IssueState) -> IssueState:
    return replace(issue, title=LEFT_OUT, body=LEFT_OUT)
