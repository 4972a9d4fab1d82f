"""The checks that runs give a commit. Where several runs report one name, the worst counts."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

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
_UNTRIED = ("cancelled", "skipped")
_WITHIN_A_RUN = ["failed", "blocked", "pending", "cancelled", "succeeded", "skipped"]


class Verdict(NamedTuple):
    finding: Finding
    run: int
    # The workflow, event and ref.
    source: str


class FindingsGiven(Event, frozen=True, tag="ci.check.reported"):
    run: int
    source: str
    findings: dict[str, Finding]


# By the check's name in lower case, then by the run's number.
Verdicts = Mapping[str, Mapping[int, Verdict]]


def evolve(known: Verdicts, event: FindingsGiven, _: Record) -> Verdicts:
    changed = dict(known)
    for name, finding in event.findings.items():
        verdict = Verdict(finding, event.run, event.source)
        changed[name.lower()] = {**known.get(name.lower(), {}), event.run: verdict}
    return changed


VERDICTS = StreamKind[Verdicts]("ci-verdicts", FindingsGiven, {}, evolve)


def decisive(verdicts: Iterable[Verdict]) -> Verdict:
    """A later run of one source replaces an earlier, unless it skipped or cancelled the job."""
    ordered = sorted(verdicts, key=lambda each: (each.finding not in _UNTRIED, each.run))
    latest = {verdict.source: verdict for verdict in ordered}.values()
    return min(latest, key=lambda verdict: (_WEIGHTS.index(verdict.finding), -verdict.run))


def findings_of(run: Run) -> dict[str, Finding]:
    """One for each job, and for a matrix one more under its plain name that stands for it all."""
    if run.workflow.problem:
        return {run.workflow.name: "failed"}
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
    return worst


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
