"""What others learn of a run: the checks of its commit, and inbox items."""

from commands.checks import record_status
from commands.ci.records import run_path, sealing_as_ci
from commands.inbox.reasons import Need, reason
from commands.transaction import Transaction
from domain.checks.model import CHECKS, MAX_CHECKS, checks_id
from domain.ci.contexts import short_ref
from domain.ci.runs import Run
from domain.ci.verdicts import VERDICTS, WORDING, FindingsGiven, decisive, findings_of
from domain.git.names import BRANCHES
from domain.pulls.index import OPEN_PULLS
from domain.references.model import Target
from domain.repos.model import Repo
from domain.roles import Rank

RUN_FAILED = reason("run_failed", Need.STUCK, "failures", "This run failed")
RUN_HELD = reason(
    "run_held", Need.AWAITED, "approvals", "This run of an agent's change waits for your approval"
)

_CHECKED_EVENTS = ("push", "pull_request", "merge_group")


async def report_checks(tx: Transaction, repo: Repo, run: Run) -> None:
    origin, identity = run.summary.origin, checks_id(repo.id, run.summary.origin.commit)
    if origin.event not in _CHECKED_EVENTS or origin.action == "closed":
        return
    number, source = run.summary.number, f"{origin.event} {origin.ref} {run.workflow.file}"
    before = await tx.load(VERDICTS, identity)
    news = {
        name: finding
        for name, finding in findings_of(run).items()
        if before.get(name.lower(), {}).get(number) != (finding, number, source)
    }
    if not news:
        return
    own = await sealing_as_ci(tx)
    verdicts = await own.append(
        VERDICTS, identity, run.subject, FindingsGiven(number, source, news)
    )
    for name in news:
        verdict, checks = decisive(verdicts[name.lower()].values()), await tx.load(CHECKS, identity)
        # A check that is left out blocks a merge that requires it, which is the safe side.
        if name.lower() in checks or len(checks) < MAX_CHECKS:
            state, description = WORDING[verdict.finding]
            path = f"/{tx.access.organisation.name}{run_path(repo, verdict.run)}"
            await record_status(own, repo, origin.commit, name, state, description, path)


async def tell_of_failure(tx: Transaction, repo: Repo, run: Run) -> None:
    origin = run.summary.origin
    # A pull request's author hears of its checks, and once is enough.
    if origin.pull and origin.action != "closed":
        return
    if origin.event == "push" and origin.ref.startswith(BRANCHES):
        pulls = await tx.load(OPEN_PULLS, repo.id)
        if pulls.from_branch(short_ref(origin.ref)):
            return
    people = _holding(tx, repo, [origin.delegator or origin.actor], Rank.READER)
    await RUN_FAILED.tell(tx, run.subject, _target(run), people)


async def ask_for_approval(tx: Transaction, repo: Repo, run: Run) -> None:
    """The agent's own person, or else the maintainers."""
    members = tx.access.directory.projects[repo.project_id].members
    people = _holding(tx, repo, [run.summary.origin.delegator or ""], Rank.WRITER)
    people = people or _holding(tx, repo, list(members), Rank.MAINTAINER)
    await RUN_HELD.tell(tx, run.subject, _target(run), people)


async def settle_notices(tx: Transaction, run: Run) -> None:
    for why in (RUN_FAILED, RUN_HELD):
        await why.settle(tx, run.subject, _target(run))


def _target(run: Run) -> Target:
    return Target("ci/run", target_id(run.summary.repo_id, run.summary.number))


def target_id(repo_id: str, number: int) -> str:
    """Not the id of its stream, which a pull request of that number has too."""
    return f"{repo_id}/run-{number}"


def _holding(tx: Transaction, repo: Repo, people: list[str], rank: Rank) -> list[str]:
    known = filter(None, map(tx.access.directory.people.find, people))
    return [one.id for one in known if tx.access.as_person(one).rank(repo.project_id) >= rank]
