"""Opens a hosted run's transcript and trace."""

from collections.abc import Iterator

import msgspec

from commands.session import Session
from domain.agents.audiences import belongs_to_all
from domain.agents.runs import RUN
from domain.errors import Forbidden
from domain.hosted.model import Hosted
from domain.hosted.moves import calls_in
from domain.hosted.operations import Result, ShownStep
from domain.hosted.transcript import (
    TRACE,
    TRACE_REF,
    TRANSCRIPT,
    Brief,
    Correction,
    Mishap,
    Reply,
    Returned,
    Step,
    Trace,
)
from domain.sealed import ERASED_TEXT
from store import log

_STEPS = msgspec.json.Decoder(Step)


async def read_steps(session: Session, run: str) -> list[Step] | None:
    """None once they have been erased."""
    stream, steps = TRANSCRIPT.stream(run), list[Step]()
    while page := await log.read_stream(session.stores.database, session.org, stream, len(steps)):
        for record in page:
            text = await session.snapshot.open(TRANSCRIPT.decode(record).step, stream)
            if text == ERASED_TEXT:
                return None
            steps.append(_STEPS.decode(text))
    return steps


async def is_erased(session: Session, hosted: Hosted) -> bool:
    """A restored log may be older than the erasure, and only the keyring knows of that."""
    return hosted.is_erased or not await session.snapshot.key(hosted.begun.key)


async def has_trace(session: Session, hosted: Hosted) -> bool:
    return await session.snapshot.load(TRACE, hosted.id) is not None


async def read_trace(session: Session, run: str) -> tuple[str, Trace] | None:
    """With its ref."""
    written = await session.snapshot.load(TRACE, run)
    if written is None:
        return None
    text = await session.snapshot.open(written.content, TRACE.stream(run))
    if text == ERASED_TEXT:
        return None
    return session.ref(TRACE_REF, written.fingerprint), msgspec.json.decode(text, type=Trace)


def _shown(steps: list[Step]) -> Iterator[ShownStep]:
    calls = iter(calls_in(steps))
    for step in steps:
        match step:
            case Brief():
                yield ShownStep(
                    "brief", step.task, arguments=msgspec.json.encode(step.data).decode()
                )
            case Reply(text) if text:
                yield ShownStep("reply", text)
            case Returned(text, is_error):
                call = next(calls)
                yield ShownStep("call", text, call.tool, call.arguments, is_error)
            case Correction(text):
                yield ShownStep("correction", text)
            case Mishap(text):
                yield ShownStep("mishap", text, is_error=True)
    for call in calls:
        yield ShownStep("call", "", call.tool, call.arguments)


async def show_result(session: Session, hosted: Hosted, path: str) -> Result:
    """For the run's own human, whom the caller has checked."""
    run = await session.snapshot.load(RUN, hosted.id)
    assert run is not None
    steps = None if hosted.is_erased else await read_steps(session, run.id)
    if steps and not belongs_to_all(session.access, (each.audience for each in run.readings)):
        raise Forbidden("This run read things that you can no longer see. You can still erase it")
    ref, trace = (await read_trace(session, run.id) if steps else None) or (None, None)
    return Result(
        id=run.id,
        ref=ref,
        web_url=session.web_url(path),
        status=run.status,
        reason=run.reason,
        is_erased=steps is None,
        answer=trace.answer if trace else None,
        blocks=trace.blocks if trace else (),
        steps=list(_shown(steps or [])),
        model=hosted.model,
        budget_minor_units=hosted.begun.limits.budget,
        cost_minor_units=hosted.spent,
        unconfirmed_minor_units=hosted.unconfirmed,
        input_tokens=hosted.input_tokens,
        output_tokens=hosted.output_tokens,
        started_at=run.started_at,
        ended_at=run.ended_at,
    )
