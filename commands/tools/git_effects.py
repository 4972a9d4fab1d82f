"""The effects of the tools that commit, and that open, review and merge pull requests."""

import asyncio
from dataclasses import replace
from difflib import unified_diff
from functools import partial

from commands.code.edits import Target, find_target
from commands.pulls.analysis import analyse, assess, conflict_blockers, find_conflicts
from commands.pulls.changes import changes_of
from commands.pulls.merging import blocked, mergeable_version
from commands.pulls.records import find_pull, open_text
from commands.session import Session
from commands.tools.branches import why_guarded
from commands.tools.effects import Effect, effect_of, writers_of
from commands.tools.memory import of_code
from domain.agents.audiences import ANYONE, NOBODY, of_project
from domain.agents.runs import Audience
from domain.code.edit_operations import DELETE_FILE, MAX_TEXT_BYTES, SAVE_FILE, ChangeFile, SaveFile
from domain.code.names import short_name
from domain.errors import Conflict
from domain.git.model import RefUpdate
from domain.git.names import BRANCHES, NO_OBJECT
from domain.git.push import Policy
from domain.pulls.merge_operations import MERGE_PULL, MergePull
from domain.pulls.model import PULL
from domain.pulls.operations import OPEN_PULL, NamePull
from domain.pulls.review_operations import ADD_COMMENT, SUBMIT_REVIEW
from domain.remotes.model import REMOTES
from domain.repos.model import Repo
from domain.roles import Rank
from store.git.contents import read_blob

FILES_SHOWN = 200
# Beyond this, finding a diff may take long. The card holds the whole new text in any case.
LINES_COMPARED = 5000
_SOME_COMMIT = "1" * 40


def _pushers(repo: Repo, ref: str) -> Audience:
    is_restricted = any(rule.push != "writers" for rule in repo.rules if rule.covers(ref))
    return of_project(repo.project_id, Rank.MAINTAINER if is_restricted else Rank.WRITER)


async def _readers_of_commits(session: Session, repo: Repo) -> Audience:
    """Nothing says who can read a push mirror."""
    remotes = await session.snapshot.load(REMOTES, repo.id)
    return ANYONE if remotes.mirrors else of_code(repo)


@effect_of(SAVE_FILE)
@effect_of(DELETE_FILE)
async def committing(session: Session, repo: Repo, request: ChangeFile) -> Effect:
    target = await find_target(session, repo, request)
    deed = "Write" if isinstance(request, SaveFile) else "Delete"
    reason = await why_guarded(session.snapshot, repo, target.ref)
    return Effect(
        title=f"{deed} {request.path} on {short_name(target.ref)} of {repo.name}",
        place=f"{repo.id} {target.ref}",
        audience=await _readers_of_commits(session, repo),
        approvers=(_pushers(repo, target.ref),),
        path=f"/repos/{repo.name}",
        reasons=[reason] if reason else [],
        facts=partial(_change_to_file, session, repo, target, request),
    )


async def _change_to_file(
    session: Session, repo: Repo, target: Target, request: ChangeFile
) -> dict[str, str]:
    state, path = target.reader.state, request.path.lstrip("/")
    update = RefUpdate(target.ref, state.refs.get(target.ref) or NO_OBJECT, _SOME_COMMIT)
    policy = Policy(repo, state.default_ref, session.access.rank(repo.project_id))
    if objection := policy.objection(update, is_fast_forward=True):
        raise Conflict(f"{short_name(target.ref)} was not changed: {objection}")
    entry = await target.unchanged(path)
    if entry is None or entry.kind != "file" or (entry.size or 0) > MAX_TEXT_BYTES:
        return {}
    old = (await read_blob(target.reader, entry.id)).decode(errors="replace").splitlines()
    new = request.text.splitlines() if isinstance(request, SaveFile) else []
    if max(len(old), len(new)) > LINES_COMPARED:
        return {}
    # A generator, so the comparing happens in the thread.
    lines = unified_diff(old, new, path, path, lineterm="")
    return {"Diff": await asyncio.to_thread("\n".join, lines)}


@effect_of(OPEN_PULL)
async def opening(_: Session, repo: Repo, __: object) -> Effect:
    """Only a project's members see its pull requests, even where the code is public."""
    return Effect(
        title=f"Open a pull request in {repo.name}",
        place=repo.id,
        audience=of_project(repo.project_id),
        approvers=(writers_of(repo.project_id),),
        path=f"/repos/{repo.name}/-/pulls",
    )


@effect_of(ADD_COMMENT)
@effect_of(SUBMIT_REVIEW)
async def remarking(session: Session, repo: Repo, request: NamePull) -> Effect:
    pull = await find_pull(session.snapshot, repo, request.number)
    return replace(
        await opening(session, repo, request),
        title=f"Comment on {repo.name}#{request.number}",
        path=f"/repos/{repo.name}/-/pulls/{request.number}",
        pins={"commit": getattr(request, "commit", None) or pull.summary.span.commit},
    )


@effect_of(MERGE_PULL)
async def merging(session: Session, repo: Repo, request: MergePull) -> Effect:
    pull = await mergeable_version(session, repo, request)
    summary, version = pull.summary, pull.versions[-1]
    title = await open_text(session, summary, summary.title.text)
    return Effect(
        title=f"Merge {repo.name}#{summary.number} into {summary.base}: {title}",
        place=f"{repo.id} {summary.base}",
        audience=await _readers_of_commits(session, repo) if request.message else NOBODY,
        approvers=(_pushers(repo, BRANCHES + summary.base),),
        path=f"/repos/{repo.name}/-/pulls/{summary.number}/files?version={version.number}",
        # Both a push and a change of base make a new version.
        pins={"method": request.method, "version": version.number, "commit": version.span.commit},
        facts=partial(_what_lands, session, repo, request),
        basis=PULL.stream(summary.stream_id),
    )


async def _what_lands(session: Session, repo: Repo, request: MergePull) -> dict[str, str]:
    pull = await find_pull(session.snapshot, repo, request.number)
    summary, analysis = pull.summary, await analyse(session, repo, pull)
    assessment = await assess(session.snapshot, session.access, repo, pull, analysis)
    conflicts = conflict_blockers(pull, await find_conflicts(session, repo, analysis))
    if blockers := [*conflicts, *assessment.blockers]:
        raise blocked(summary, blockers)
    files = (await (await changes_of(session, repo, request)).diff()).files
    listed = [f"{file.status:9} {file.path}" for file in files[:FILES_SHOWN]]
    more = [f"and {len(files) - FILES_SHOWN:,} more"] if len(files) > FILES_SHOWN else []
    way = "through the merge queue " if assessment.needed.queue_minutes else ""
    author = session.access.directory.name_of(summary.author)
    closes = ", ".join(dict.fromkeys([*summary.title.closes, *summary.body.closes]))
    return {
        "Branches": f"{summary.head} goes {way}into {summary.base}. Opened by {author}.",
        "Files": "\n".join([*listed, *more]),
    } | ({"Says that it closes": closes} if closes else {})
