"""The checks that runs give a commit. Where several runs report one name, the worst counts."""

from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Struct

from domain.checks.model import Outcome
from domain.ci.contexts import ancestors
from domain.ci.planning import plain_name
from domain.ci.runs import JobState, Run
from domain.events import Event, Record, StreamKind
from domain.workflows.model import Job

Finding = Literal["failed", "blocked", "pending", "succeeded", "cancelled", "skipped"]

# The weightiest first. A cancelled run yields to one that finished on the same commit.
WORDING: dict[Finding, tuple[Outcome, str]] = {
    "failed": ("failure", "Failed"),
    "blocked": ("failure", "Did not run, because a job that it needs failed"),
    "pending": ("pending", "Not finished"),
    "succeeded": ("success", "Succeeded"),
    "cancelled": ("error", "Cancelled"),
    "skipped": ("success", "Skipped"),
}
_WEIGHTS = list(WORDING)
_WITHIN_A_RUN = ["failed", "blocked", "pending", "cancelled", "succeeded", "skipped"]


class Verdict(Struct, frozen=True, array_like=True):
    finding: Finding
    run: int


class VerdictsGiven(Event, frozen=True, tag="ci.check.reported"):
    # The workflow, event and ref. A later run of the same replaces an earlier one.
    source: str
    verdicts: dict[str, Verdict]


# By the check's name in lower case, then by source.
Verdicts = Mapping[str, Mapping[str, Verdict]]


def evolve(known: Verdicts, event: VerdictsGiven, _: Record) -> Verdicts:
    given = {name.lower(): verdict for name, verdict in event.verdicts.items()}
    return {**known, **{n: {**known.get(n, {}), event.source: given[n]} for n in given}}


VERDICTS = StreamKind[Verdicts]("ci-verdicts", VerdictsGiven, {}, evolve)


def weightiest(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=lambda verdict: (_WEIGHTS.index(verdict.finding), -verdict.run))


def verdicts_of(run: Run) -> dict[str, Verdict]:
    """One for each job, and for a matrix one more under its plain name that stands for it all."""
    if run.workflow.problem:
        return {run.workflow.name: Verdict("failed", run.summary.number)}
    planned = run.by_key()
    findings: list[tuple[str, Finding]] = []
    for job in run.workflow.jobs:
        if job.id not in planned:
            findings.append((plain_name(job), "pending"))
        for state in planned.get(job.id, []):
            finding = _finding(run, job, state)
            findings += [(state.plan.name, finding), (plain_name(job), finding)]
    spellings = {name.lower(): name for name, _ in findings}
    worst: dict[str, Finding] = {}
    for name, finding in findings:
        known = worst.setdefault(spellings[name.lower()], finding)
        worst[spellings[name.lower()]] = min(known, finding, key=_WITHIN_A_RUN.index)
    return {name: Verdict(finding, run.summary.number) for name, finding in worst.items()}


def _finding(run: Run, job: Job, state: JobState) -> Finding:
    match conclusion := state.conclusion:
        case "waiting" | "queued" | "running":
            return "pending"
        case "skipped":
            needed = ancestors(run.workflow, job)
            before = {each.conclusion for each in run.current if each.plan.key in needed}
            if "failed" in before:
                return "blocked"
            return "cancelled" if "cancelled" in before else "skipped"
    return conclusion
