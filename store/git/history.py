"""Commits, and how they relate."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from domain.code.names import ABBREVIATED_ID, OBJECT_ID, find_ref, locator_of, short_name
from domain.code.views import Blame, BlameRange, Commit, Revision
from domain.errors import NotFound
from domain.git.names import BRANCHES
from store.git.program import GitFailed
from store.git.reader import Reader, as_argument, remembered

MAX_SUBJECT_LENGTH = 1000
MAX_BODY_LENGTH = 65_536

_FIELDS = ("%H", "%P", "%s", "%b", "%an", "%ae", "%at", "%cn", "%ct")
_LOG = ("log", "-z", "--encoding=UTF-8", "--no-notes", "--format=" + "%x00".join(_FIELDS))
_BLAMED = re.compile(rb"^([0-9a-f]{40}) \d+ (\d+) (\d+)$", re.MULTILINE)
_START_OF_9999 = 253_370_764_800


async def resolve(reader: Reader, name: str) -> Revision:
    state = reader.state
    if ref := find_ref(state, name):
        target, locator = state.refs[ref], locator_of(state, ref)
        if ref.startswith(BRANCHES):
            return Revision("branch", short_name(ref), locator, target)
        return Revision("tag", short_name(ref), locator, await _commit_of(reader, target))
    if OBJECT_ID.fullmatch(name) or ABBREVIATED_ID.fullmatch(name):
        commit = await _commit_of(reader, name.lower())
        return Revision("commit", commit[:8], commit, commit)
    if not name:
        raise NotFound("This repository has no branch yet")
    raise NotFound(f"No branch, tag or commit is called {name}")


async def _commit_of(reader: Reader, object_id: str) -> str:
    # Any push can change which objects there are, and what an abbreviation stands for.
    (commit,) = await peel(reader, (object_id,), reader.state.version)
    if commit is None:
        raise NotFound(f"Commit {object_id} was not found")
    return commit


@remembered
async def peel(reader: Reader, ids: tuple[str, ...], _version: int) -> list[str | None]:
    """The commit that each object is or tags."""
    wanted = "".join(f"{object_id}^{{commit}}\n" for object_id in ids)
    found = await reader.git("cat-file", "--batch-check=%(objectname)", stdin=wanted.encode())
    return [line if OBJECT_ID.fullmatch(line) else None for line in found.decode().splitlines()]


@remembered
async def read_commits(reader: Reader, ids: tuple[str, ...]) -> dict[str, Commit]:
    if not ids:
        return {}
    log = await reader.git(*_LOG, "--no-walk", "--stdin", stdin="\n".join(ids).encode())
    return {commit.id: commit for commit in _commits(log)}


@remembered
async def read_history(
    reader: Reader, head: str, path: str, exclude: str | None, skip: int, count: int
) -> list[Commit]:
    span = f"{exclude}..{head}" if exclude else head
    paths = [as_argument(path)] if path else []
    return _commits(await reader.walk(*_LOG, f"--skip={skip}", f"-n{count}", span, "--", *paths))


@remembered
async def merge_bases(reader: Reader, one: str, other: str) -> list[str]:
    """More than one where the two histories cross."""
    try:
        return (await reader.git("merge-base", "--all", one, other)).decode().split()
    except GitFailed as failure:
        # Git fails without a word when they share no history.
        if str(failure):
            raise
        return []


async def merge_base(reader: Reader, one: str, other: str) -> str | None:
    return next(iter(await merge_bases(reader, one, other)), None)


@remembered
async def count_divergence(reader: Reader, base: str, head: str) -> tuple[int, int]:
    """How many commits `head` is ahead of `base`, and how many behind."""
    counts = await reader.walk("rev-list", "--left-right", "--count", f"{head}...{base}", "--")
    ahead, behind = map(int, counts.split())
    return ahead, behind


@remembered
async def read_blame(reader: Reader, commit: str, path: str) -> Blame:
    report = await reader.walk("blame", "--incremental", commit, "--", as_argument(path))
    found = _BLAMED.findall(report)
    ranges = [BlameRange(int(first), int(lines), by.decode()) for by, first, lines in found]
    ranges.sort(key=lambda blamed: blamed.first_line)
    return Blame(ranges, await read_commits(reader, tuple({blamed.commit for blamed in ranges})))


def _commits(log: bytes) -> list[Commit]:
    fields = log.decode(errors="replace").split("\0")[:-1]
    starts = range(0, len(fields), len(_FIELDS))
    return [_commit(fields[start : start + len(_FIELDS)]) for start in starts]


def _commit(fields: Sequence[str]) -> Commit:
    commit_id, parents, subject, body, author, email, authored, committer, committed = fields
    return Commit(
        id=commit_id,
        parents=parents.split(),
        subject=subject[:MAX_SUBJECT_LENGTH],
        body=body[:MAX_BODY_LENGTH].rstrip(),
        author=author,
        author_email=email,
        authored_at=_moment(authored),
        committer=committer,
        committed_at=_moment(committed),
    )


def _moment(seconds: str) -> datetime:
    """Old histories hold dates that are missing or absurd."""
    return datetime.fromtimestamp(min(int(seconds[:20] or 0), _START_OF_9999), UTC)
