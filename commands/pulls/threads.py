"""Shows comments, each thread at the lines that it has followed to."""

from commands.code.reading import reader_of
from commands.handlers import answers
from commands.pulls.changes import Changes, changes_of
from commands.pulls.records import open_text, pull_name, pull_url
from commands.session import Session
from domain.code.diffs import ChangedFile
from domain.operations import Page
from domain.pulls.desk import DESK, desk_id
from domain.pulls.events import Place
from domain.pulls.lines import follow_lines
from domain.pulls.model import CommentState, PullState
from domain.pulls.operations import NameVersion
from domain.pulls.review_operations import LIST_THREADS
from domain.pulls.summary import Summary
from domain.pulls.views import Anchor, Comment, Thread
from domain.repos.model import Repo
from store.git.changes import read_excerpt
from store.git.contents import find_entry
from store.git.diffs import read_diff, read_file_diff


class Tracker:
    """Finds, in one version, the lines that were commented on in any other."""

    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._files: dict[str, ChangedFile] | None = None

    async def follow(self, place: Place) -> Place | None:
        """None once one of the lines has changed, or the file is gone."""
        path, blob = await self._counterpart(place)
        if blob is None:
            return None
        lines: tuple[int, int] | None = (place.first_line, place.line)
        if place.line and blob != place.blob:
            versions = ChangedFile(path, path, "modified", place.blob, blob, None, None)
            between = await read_file_diff(self._changes.reader, versions)
            lines = follow_lines(between, place.first_line, place.line)
        return Place(self._changes.head, path, place.side, blob, *lines) if lines else None

    async def _counterpart(self, place: Place) -> tuple[str, str | None]:
        changes, path = self._changes, place.path
        if self._files is None:
            self._files = {file.path: file for file in (await changes.diff()).files}
        if path not in self._files and place.commit != changes.head:
            since = (await read_diff(changes.reader, place.commit, changes.head)).files
            path = next((file.path for file in since if file.old_path == place.path), path)
        if file := self._files.get(path):
            return path, file.new_id if place.side == "new" else file.old_id
        commit = changes.head if place.side == "new" else changes.fork
        entry = await find_entry(changes.reader, commit, path)
        return path, entry.id if entry and entry.size is not None else None


async def show_comment(
    session: Session, pull: Summary, comment: CommentState, pending: bool
) -> Comment:
    directory, remark = session.access.directory, comment.remark
    repo = directory.repos[pull.repo_id]
    return Comment(
        id=remark.id,
        ref=session.ref("git/comment", f"{pull_name(repo, pull.number)}:{remark.id}"),
        web_url=f"{pull_url(session, repo, pull.number)}#comment-{remark.id}",
        thread=remark.thread,
        author=directory.name_of(comment.author),
        body="" if comment.deleted else await open_text(session, pull, remark.body),
        created_at=comment.at,
        edited_at=comment.edited_at,
        revision=comment.revision,
        review=comment.review,
        pending=pending,
        deleted=comment.deleted,
        applied_in=comment.applied_in,
    )


async def show_threads(session: Session, pull: PullState, changes: Changes | None) -> list[Thread]:
    """Without changes to look in, every thread on lines counts as outdated."""
    summary, name_of = pull.summary, session.access.directory.name_of
    pending = (await session.snapshot.load(DESK, desk_id(summary, session.access.actor))).pending
    tracker, threads = Tracker(changes) if changes else None, []
    for comments in pull.threads(pending.values()):
        first = comments[0]
        place = first.remark.place
        thread = Thread(
            id=first.remark.thread,
            anchor=await _anchor(session, summary, place, tracker) if place else None,
            resolved_by=first.resolved_by and name_of(first.resolved_by),
            comments=[
                await show_comment(session, summary, c, c.remark.id in pending) for c in comments
            ],
        )
        threads.append(thread)
    return threads


async def _anchor(session: Session, pull: Summary, place: Place, tracker: Tracker | None) -> Anchor:
    now = await tracker.follow(place) if tracker else None
    reader = await reader_of(session, session.access.directory.repos[pull.repo_id])
    excerpt = (
        await read_excerpt(reader, place.blob, place.first_line, place.line) if place.line else []
    )
    shown = now or place
    first_line, line = shown.first_line or None, shown.line or None
    return Anchor(shown.path, place.side, first_line, line, now is None, place.commit, excerpt)


@answers(LIST_THREADS)
async def list_threads(session: Session, repo: Repo, request: NameVersion) -> Page[Thread]:
    changes = await changes_of(session, repo, request)
    return Page(await show_threads(session, changes.pull, changes))
