"""One pull request in full, and lists of them."""

from typing import Literal

from commands.checks import show_checks
from commands.code.reading import reader_of
from commands.handlers import answers
from commands.pulls.analysis import analyse, assess, conflict_blockers, find_conflicts
from commands.pulls.changes import Changes
from commands.pulls.issues import visible_keys
from commands.pulls.queue import candidate_blockers
from commands.pulls.records import find_pull, show, summary_fields
from commands.pulls.reviews import show_review
from commands.pulls.threads import show_threads
from commands.session import Session
from domain.access import Repos
from domain.git.model import GIT
from domain.git.names import BRANCHES
from domain.operations import Page
from domain.pulls.index import OPEN_PULLS
from domain.pulls.operations import LIST_PULLS, VIEW_PULL, ListPulls, NamePull
from domain.pulls.readiness import requirements_of
from domain.pulls.summary import Summary
from domain.pulls.timeline import timeline
from domain.pulls.views import PullRequest, PullRequestInFull, PullVersion
from domain.repos.model import Repo
from projections import pulls as projection
from projections.projection import NEWEST


@answers(VIEW_PULL)
async def view(session: Session, repo: Repo, request: NamePull) -> PullRequestInFull:
    pull = await find_pull(session.snapshot, repo, request.number)
    summary, name_of = pull.summary, session.access.directory.name_of
    analysis, checked = await analyse(session, repo, pull), summary.span.commit
    blockers, conflicted = [], None
    if summary.wish and summary.wish.candidate:
        checked = summary.wish.candidate.commit
        blockers = await candidate_blockers(session, repo, summary)
    elif summary.state == "open":
        conflicted = await find_conflicts(session, repo, analysis)
        assessment = await assess(session.snapshot, session.access, repo, pull, analysis)
        in_the_way = assessment.awaited if summary.wish else assessment.blockers
        blockers = [*conflict_blockers(pull, conflicted), *in_the_way]

    reader, fork = await reader_of(session, repo), analysis.fork
    changes = Changes(reader, pull, pull.versions[-1], fork, fork) if fork else None
    return PullRequestInFull(
        **await summary_fields(session, summary),
        merge_base=fork,
        versions=[
            PullVersion(one.number, one.span.commit, one.base, name_of(one.actor), one.at)
            for one in pull.versions
        ],
        reviews=[await show_review(session, repo, pull, one, analysis) for one in pull.reviews],
        threads=await show_threads(session, pull, changes),
        checks=await show_checks(session, repo, checked),
        blockers=blockers,
        conflicts=conflicted.conflicts if conflicted else [],
        behind=fork not in (None, analysis.span.base_commit),
        uses_queue=bool(requirements_of(repo, summary.base).queue_minutes),
        head_branch=await _head_branch(session, repo, summary),
        closes=await visible_keys(session, (*summary.title.closes, *summary.body.closes)),
        timeline=list(timeline(pull, name_of)),
    )


async def _head_branch(
    session: Session, repo: Repo, pull: Summary
) -> Literal["needed", "spare", "deleted"]:
    git, ref = await session.snapshot.load(GIT, repo.id), BRANCHES + pull.head
    if ref not in git.refs:
        return "deleted"
    if pull.state == "open" or git.refs[ref] != pull.span.commit:
        return "needed"
    is_in_use = (await session.snapshot.load(OPEN_PULLS, repo.id)).uses(pull.head)
    return "needed" if is_in_use or repo.keeps(ref, git.default_ref) else "spare"


@answers(LIST_PULLS)
async def list_pulls(session: Session, repos: Repos, request: ListPulls) -> Page[PullRequest]:
    me = session.access.person.id
    wanted = projection.Wanted(
        repos=repos.ids,
        states=["open", "merged", "closed"] if request.state == "all" else [request.state],
        author=me if request.view == "yours" else None,
        awaited=me if request.view == "needs-review" else None,
        head=request.head,
        before=int(request.cursor) if request.cursor else NEWEST,
        limit=request.limit + 1,
    )
    rows = await session.snapshot.read(projection.list_pulls, wanted)
    shown = rows[: request.limit]
    next_cursor = str(shown[-1][0]) if len(rows) > request.limit else None
    return Page([await show(session, pull) for _, pull in shown], next_cursor)
