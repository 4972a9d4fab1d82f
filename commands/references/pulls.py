"""Refs to pull requests, their comments and their reviews."""

import re
from collections.abc import Sequence
from functools import partial

from commands.references.registry import Described, Descriptions, RefKind, register
from commands.session import Session
from domain.access import Directory
from domain.events import numbered
from domain.pulls.model import PULL
from domain.pulls.operations import READ_PULLS
from domain.pulls.summary import Summary
from domain.references.model import Target
from domain.sealed import Sealed
from projections.pulls import read_pulls
from projections.sight import Sight, within

_NAME = re.compile(r"([^:]+):([0-9]{1,9})(?::([0-9a-f]{12}))?")


def _locate(directory: Directory, name: str, has_part: bool) -> tuple[str, str] | None:
    parts = _NAME.fullmatch(name)
    repo = directory.repo_named(parts[1]) if parts else None
    if parts is None or repo is None or bool(parts[3]) != has_part:
        return None
    return numbered(repo.id, int(parts[2])), parts[3] or ""


async def _describe_pull(session: Session, pull: Summary) -> Described:
    repo, stream = session.access.directory.repos[pull.repo_id].name, PULL.stream(pull.stream_id)
    open_icon = "pull-draft" if pull.draft else "pull"
    return Described(
        name=f"{repo}:{pull.number}",
        path=f"/repos/{repo}/-/pulls/{pull.number}",
        label=f"{repo}#{pull.number}",
        title=await session.snapshot.open(pull.title.text, stream),
        icon=open_icon if pull.state == "open" else f"pull-{pull.state}",
        state=pull.state,
        text=(pull.body.text, stream),
    )


async def _body_of(session: Session, target: Target) -> Sealed | None:
    pull = await session.snapshot.load(PULL, target.id)
    assert pull is not None
    if target.kind == "git/review":
        return next((review.body for review in pull.reviews if review.id == target.part), None)
    comment = pull.comments.get(target.part)
    return comment.remark.body if comment and not comment.deleted else None


async def _describe(session: Session, targets: Sequence[Target]) -> Descriptions:
    repos = set(_own_repos(session))
    streams = {PULL.stream(each.id) for each in targets if each.id.partition("/")[0] in repos}
    pulls = await session.snapshot.read(read_pulls, session.org, streams) if streams else []
    wholes = {pull.stream_id: await _describe_pull(session, pull) for pull in pulls}
    described = {}
    for target in (target for target in targets if target.id in wholes):
        whole, noun = wholes[target.id], target.kind.removeprefix("git/")
        if not target.part:
            described[target] = whole
        elif body := await _body_of(session, target):
            described[target] = whole._replace(
                name=f"{whole.name}:{target.part}",
                path=f"{whole.path}#{noun}-{target.part}",
                label=f"{whole.label} ({noun})",
                text=(body, PULL.stream(target.id)),
            )
    return described


def _own_repos(session: Session) -> list[str]:
    return [repo.id for repo in session.access.members_repos]


async def _sight(session: Session) -> Sight:
    return within(_own_repos(session))


_kind = partial(RefKind, capability=READ_PULLS, describe=_describe, sight=_sight)
_locate_whole, _locate_part = partial(_locate, has_part=False), partial(_locate, has_part=True)

_NUMBERED = re.compile(r"([\w./-]+)#([0-9]+)")
register(_kind(name="git/pr", locate=_locate_whole, shorthand=(_NUMBERED, r"\1:\2")))
register(_kind(name="git/comment", locate=_locate_part, anchor="comment-"))
register(_kind(name="git/review", locate=_locate_part, anchor="review-"))
