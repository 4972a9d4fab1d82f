"""What stands between a pull request and its base. The page and the merge both ask here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from domain.access import Access
from domain.checks.model import Checks
from domain.git.names import BRANCHES
from domain.people.model import Person
from domain.pulls.codeowners import OwnedFiles
from domain.pulls.events import Span
from domain.pulls.model import PullState, ReviewState
from domain.repos.model import Repo
from domain.roles import Rank

PATHS_SHOWN = 20

BlockerKind = Literal[
    "draft",
    "no_changes",
    "conflicts",
    "crossed_history",
    "changes_requested",
    "approvals",
    "code_owners",
    "threads",
    "check_missing",
    "check_failed",
]


class Blocker(Struct, frozen=True):
    kind: BlockerKind
    message: str


@dataclass(frozen=True)
class Analysis:
    """What git says of one span. It holds for as long as the head and the base stay there."""

    span: Span
    # Where the diff starts. None when the two share no history.
    fork: str | None
    # The approved spans whose diff is this one's, as after a clean rebase.
    same_change: frozenset[Span]
    owned: list[OwnedFiles]
    # The files that a merge would leave otherwise than the diff says.
    unshown: list[str]

    def still_covers(self, review: ReviewState) -> bool:
        return review.span == self.span or review.span in self.same_change


@dataclass(frozen=True)
class Requirements:
    """The strictest of all rules that cover a branch."""

    approvals: int
    code_owners: bool
    resolved_threads: bool
    checks: tuple[str, ...]
    # None where there is no queue.
    queue_minutes: int | None


def requirements_of(repo: Repo, base: str) -> Requirements:
    rules = [rule for rule in repo.rules if rule.covers(BRANCHES + base)]
    return Requirements(
        approvals=max((rule.approvals for rule in rules), default=0),
        code_owners=any(rule.code_owners for rule in rules),
        resolved_threads=any(rule.resolved_threads for rule in rules),
        checks=tuple(dict.fromkeys(check for rule in rules for check in rule.checks)),
        queue_minutes=min((rule.queue_minutes for rule in rules if rule.merge_queue), default=None),
    )


@dataclass(frozen=True)
class Team:
    """Whose word counts in a repository, going by the roles that people have now."""

    access: Access
    repo: Repo

    def holds(self, person_id: str, rank: Rank) -> bool:
        person = self.access.directory.people.find(person_id)
        if person is None or not person.active:
            return False
        return self.access.as_person(person).rank(self.repo.project_id) >= rank

    def name(self, person_id: str) -> str:
        return self.access.directory.name_of(person_id)

    def owners(self, written: Iterable[str], author: str) -> list[Person]:
        """Those of a CODEOWNERS line who could approve."""
        people = {person.id: person for owner in written for person in self._named(owner)}
        return [p for p in people.values() if p.id != author and self.holds(p.id, Rank.WRITER)]

    def _named(self, owner: str) -> list[Person]:
        directory = self.access.directory
        _, is_team, name = owner.removeprefix("@").rpartition("/")
        if not is_team:
            return list(filter(None, [directory.people.find(name)]))
        project = directory.projects.find(name)
        return [directory.people[member] for member in project.members] if project else []


def review_blockers(
    pull: PullState, analysis: Analysis, needed: Requirements, team: Team
) -> Iterator[Blocker]:
    """All but conflicts and checks, which depend on the commit that is to land."""
    summary = pull.summary
    if summary.draft:
        yield Blocker("draft", "It is a draft")
    if analysis.fork is None:
        yield Blocker("no_changes", f"{summary.head} and {summary.base} share no history")
    elif analysis.fork == analysis.span.commit:
        yield Blocker("no_changes", f"{summary.base} already has every commit of {summary.head}")
    if analysis.unshown:
        yield Blocker(
            "crossed_history",
            f"Its diff does not show what a merge would do to {_listed(analysis.unshown)}, "
            f"because the two histories cross; merge {summary.base} into it, or rebase it",
        )

    verdicts = [
        review
        for review in pull.verdicts()
        if review.reviewer != summary.proposer and team.holds(review.reviewer, Rank.WRITER)
    ]
    for review in verdicts:
        if review.verdict == "request-changes":
            yield Blocker("changes_requested", f"{team.name(review.reviewer)} asked for changes")
    approvals = [review for review in verdicts if review.verdict == "approve"]
    approvers = {review.reviewer for review in approvals if analysis.still_covers(review)}
    if len(approvers) < needed.approvals:
        stale = [team.name(r.reviewer) for r in approvals if r.reviewer not in approvers]
        yield _too_few_approvals(needed.approvals, len(approvers), stale)
    if needed.code_owners:
        yield from _missing_owners(analysis.owned, approvers, summary.proposer, team)
    if needed.resolved_threads:
        starts = [thread[0] for thread in pull.threads()]
        if count := sum(bool(start.remark.place and not start.resolved_by) for start in starts):
            yield Blocker("threads", f"{_counted(count, 'thread')} must be resolved")


def _too_few_approvals(needed: int, given: int, stale: list[str]) -> Blocker:
    message = f"It needs {_counted(needed, 'approval')} and has {given}"
    if stale:
        message += f" (the diff has changed since {' and '.join(stale)} approved)"
    return Blocker("approvals", message)


def _missing_owners(
    owned: list[OwnedFiles], approvers: set[str], author: str, team: Team
) -> Iterator[Blocker]:
    for files in owned:
        if owners := team.owners(files.owners, author):
            is_approved = any(owner.id in approvers for owner in owners)
            who = "its code owner, " + " or ".join(owner.name for owner in owners)
        else:
            # A mistyped or departed owner must not leave the files unguarded.
            is_approved = any(team.holds(approver, Rank.MAINTAINER) for approver in approvers)
            who = f"a maintainer, in place of {' '.join(files.owners)}, who cannot give it"
        if not is_approved:
            more = f" (with {_counted(files.count - 1, 'more file')})" if files.count > 1 else ""
            yield Blocker("code_owners", f"{files.first_path}{more} needs the approval of {who}")


def check_blockers(names: Iterable[str], checks: Checks) -> Iterator[Blocker]:
    for folded, name in {name.lower(): name for name in names}.items():
        check = checks.get(folded)
        if check is None:
            yield Blocker("check_missing", f"The check {name} has not reported")
        elif check.has_failed:
            yield Blocker("check_failed", f"The check {name} failed")
        elif check.status.state == "pending":
            yield Blocker("check_missing", f"The check {name} is still running")


def head_check_blockers(needed: Requirements, checks: Checks) -> list[Blocker]:
    """A queue checks a commit of its own, so it does not wait for the head's results."""
    blockers = check_blockers(needed.checks, checks)
    return [b for b in blockers if needed.queue_minutes is None or b.kind == "check_failed"]


def conflict_blocker(base: str, paths: list[str]) -> Blocker:
    where = f" in {_listed(paths)}" if paths else ""
    return Blocker("conflicts", f"It conflicts with {base}{where}")


def explain(blockers: Iterable[Blocker]) -> str:
    return ". ".join(blocker.message for blocker in blockers)


def _listed(paths: list[str]) -> str:
    more = f" and {len(paths) - PATHS_SHOWN:,} more" if len(paths) > PATHS_SHOWN else ""
    return ", ".join(paths[:PATHS_SHOWN]) + more


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
