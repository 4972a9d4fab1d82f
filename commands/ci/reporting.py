"""Why a run failed, in few enough words for an agent's context."""

from collections import Counter

from commands.ci.logs import read_bytes
from commands.ci.records import find_run
from commands.ci.viewing import reason_of, summary_fields
from commands.handlers import answers
from commands.session import Session
from domain.ci.logs import LOG, without_escapes
from domain.ci.operations import READ_RUN, NameRun, RunAddress
from domain.ci.reports import StepReport
from domain.ci.runs import JobState, Run
from domain.ci.views import Failure, RunReport

MAX_FAILURES = 5
TAIL_BYTES = 4000
MAX_ERRORS = 5
MAX_ERROR_LENGTH = 400


async def _failure(session: Session, run: Run, job: JobState, step: StepReport | None) -> Failure:
    log = await session.snapshot.load(LOG, run.lease(job))
    later = [each.log_offset for each in job.steps if step and each.number > step.number]
    end = min([*later, log.size])
    start = max(step.log_offset if step else 0, end - TAIL_BYTES, 0)
    tail = (await read_bytes(session, log, start, end)).decode(errors="replace")
    annotations = job.ending.annotations if job.ending else ()
    errors = [
        f"{each.file}:{each.line or 1}: {each.message}" if each.file else each.message
        for each in annotations
        if each.level == "error"
    ]
    return Failure(
        job=job.plan.name,
        job_number=job.number,
        step=step.name if step else None,
        reason=job.reason[:1000],
        errors=[error[:MAX_ERROR_LENGTH] for error in errors[:MAX_ERRORS]],
        log_tail=without_escapes(tail),
    )


@answers(READ_RUN)
async def read_run(session: Session, address: RunAddress, _: NameRun) -> RunReport:
    run = await find_run(session.snapshot, address)
    jobs = sorted((j for j in run.current if j.status == "failed"), key=lambda j: j.plan.may_fail)
    failed: list[tuple[JobState, StepReport | None]] = []
    for job in jobs:
        failed += [(job, step) for step in job.steps if step.status == "failed"] or [(job, None)]
    return RunReport(
        **summary_fields(session, run.summary),
        reason=reason_of(run),
        job_counts=Counter(job.status for job in run.current),
        failures=[await _failure(session, run, *each) for each in failed[:MAX_FAILURES]],
        failures_left_out=max(0, len(failed) - MAX_FAILURES),
    )
