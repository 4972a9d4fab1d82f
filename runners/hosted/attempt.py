"""One worker's attempt at a run: it takes steps until the run ends, parks or is taken over."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

import msgspec

from commands.agents.lifecycle import session_for_run
from commands.core import Core
from commands.hosted.results import read_steps
from commands.hosted.steps import Superseded
from commands.session import Session
from domain.agents.authority import RunCredential
from domain.errors import RateLimited, Unavailable
from domain.hosted.model import HOSTED, Charge, Hosted
from domain.hosted.moves import AskModel, GiveUp, MakeCall, mishaps_in_a_row, next_move
from domain.hosted.operations import ADVANCE, CLAIM, PARK, RESERVE, Advance, Claim, Park, Reserve
from domain.hosted.pricing import Prices, most_input_tokens
from domain.hosted.prompts import Prompt, compose, fault_in, unfenced
from domain.hosted.transcript import Brief, Correction, Mishap, Reply, Step, Trace, TraceBlock
from domain.inputs import Input
from domain.knowledge.blocks import split
from domain.operations import Command
from runners.hosted.models import Completion, Model, NoReply
from runners.hosted.scripted_model import ScriptedModel
from runners.hosted.toolbox import Toolbox, Waiting

LONGEST_CALL_SECONDS = 600
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60
# Each gate and each dead worker takes one. A run that kills its workers must not do so for ever.
MAX_ATTEMPTS = 200

_FAILURES = {
    "cut_short": "the model's reply was cut short by its budget or its limit on tokens",
    "refused": "the model refused",
}

Outcome = TypeVar("Outcome")


async def attempt_run(
    core: Core, provided: Model | None, toolbox: Toolbox, org: str, run: str
) -> None:
    """Raises Unauthenticated once the run has no authority, and Superseded if it is another's."""
    session = await session_for_run(core, org, RunCredential(run))
    number = await _record(session, CLAIM, Claim())
    steps = await read_steps(await core.refresh(session), run)
    if steps is None:
        raise Erased
    brief, settings = steps[0], core.stores.settings
    assert isinstance(brief, Brief)
    if brief.script:
        model: Model = ScriptedModel(lambda: brief.script)
        prices = Prices(0, 0)
    else:
        assert provided
        model = provided
        prices = Prices(settings.model_input_price or 0, settings.model_output_price or 0)
    await _Attempt(session, model, prices, toolbox, run, number, steps).go_on()


class Erased(Exception):
    """The run's key is gone."""


async def _through_outages(act: Callable[[], Awaitable[Outcome]]) -> Outcome:
    while True:
        try:
            return await act()
        except (Unavailable, RateLimited) as outage:
            await asyncio.sleep(outage.retry_after or 1)


async def _record(session: Session, command: Command[Any, Any, Any], request: Input) -> Any:
    """A reply has been paid for, so it is kept until the log is back."""
    key = secrets.token_hex(16)
    return await _through_outages(partial(session.core.execute, session, command, request, key))


@dataclass
class _Attempt:
    session: Session
    model: Model
    prices: Prices
    toolbox: Toolbox
    run: str
    number: int
    steps: list[Step]
    is_over: bool = False

    async def go_on(self) -> None:
        while not self.is_over:
            credential = RunCredential(self.run)
            self.session = await session_for_run(self.session.core, self.session.org, credential)
            hosted = await self.session.snapshot.load(HOSTED, self.run)
            assert hosted is not None
            if hosted.attempt != self.number:
                raise Superseded
            match self._next_move(hosted):
                case GiveUp(reason):
                    await self._advance(failure=reason)
                case MakeCall() as move:
                    await self._make_call(hosted, move)
                case AskModel():
                    await self._ask_model(hosted)

    def _next_move(self, hosted: Hosted) -> AskModel | MakeCall | GiveUp:
        if hosted.seconds_left(datetime.now(UTC)) <= 0:
            return GiveUp(f"it used all its {hosted.begun.limits.seconds:,} seconds")
        if self.number > MAX_ATTEMPTS:
            return GiveUp(f"it was resumed {MAX_ATTEMPTS} times")
        return next_move(self.steps, hosted.begun.limits)

    async def _advance(
        self,
        steps: Sequence[Step] = (),
        charge: Charge | None = None,
        trace: Trace | None = None,
        failure: str | None = None,
    ) -> None:
        advance = Advance(self.number, tuple(steps), charge, trace, failure)
        await _record(self.session, ADVANCE, advance)
        self.steps += steps
        self.is_over = bool(trace or failure)

    async def _make_call(self, hosted: Hosted, move: MakeCall) -> None:
        outcome = await _through_outages(partial(self.toolbox.call, self.session, hosted, move))
        if isinstance(outcome, Waiting):
            self.is_over = await _record(self.session, PARK, Park(self.number, outcome.gate))
        else:
            await self._advance([outcome])

    async def _ask_model(self, hosted: Hosted) -> None:
        session, settings = self.session, self.session.stores.settings
        assert session.access.authority
        tools = await self.toolbox.specs(session, hosted)
        prompt = compose(session.access.authority.agent.name, self.steps, tools)
        input_tokens, left = most_input_tokens(prompt), hosted.budget_left
        allowed = self.prices.allow(input_tokens, settings.model_max_output_tokens, left)
        if allowed is None:
            failure = f"the {max(left, 0):,} left of its budget might not cover another model call"
            return await self._advance(failure=failure)

        await _record(session, RESERVE, Reserve(self.number, allowed.reserve, self.model.name))
        whole = Charge(allowed.reserve, is_confirmed=False)
        try:
            completion = await self._complete(prompt, allowed.output_tokens, hosted)
        except NoReply as mishap:
            return await self._bear(mishap, whole if mishap.may_be_billed else Charge(), hosted)
        charge = self.prices.charge(*completion.usage) if completion.usage else whole
        await self._take(completion, charge)
        return None

    async def _complete(self, prompt: Prompt, max_tokens: int, hosted: Hosted) -> Completion:
        seconds = min(hosted.seconds_left(datetime.now(UTC)), LONGEST_CALL_SECONDS)
        try:
            # An SDK's own timeout is for each read, so it would let a reply trickle for ever.
            async with asyncio.timeout(seconds):
                return (await self.model.complete(prompt, max_tokens, seconds)).checked()
        except TimeoutError:
            words = "the model's provider did not answer in time"
            raise NoReply(words, may_be_billed=True, may_retry=True) from None
        except (AttributeError, LookupError, TypeError, ValueError, msgspec.DecodeError):
            words = "the model's provider sent something that is not a reply"
            raise NoReply(words, may_be_billed=True, may_retry=False) from None

    async def _bear(self, mishap: NoReply, charge: Charge, hosted: Hosted) -> None:
        step = Mishap(": ".join(filter(None, [str(mishap), mishap.detail])))
        await self._advance([step], charge, failure=None if mishap.may_retry else str(mishap))
        if not self.is_over and isinstance(self._next_move(hosted), AskModel):
            pause = FIRST_PAUSE_SECONDS * 2 ** (mishaps_in_a_row(self.steps) - 1)
            longest = min(LONGEST_PAUSE_SECONDS, hosted.seconds_left(datetime.now(UTC)))
            await asyncio.sleep(min(max(pause, mishap.retry_after), longest))

    async def _take(self, completion: Completion, charge: Charge) -> None:
        reply, brief = completion.reply, self.steps[0]
        assert isinstance(brief, Brief)
        if failure := _FAILURES.get(completion.ending):
            # A call that was cut short may still parse, with half its text.
            return await self._advance([Reply(reply.text)], charge, failure=failure)
        if reply.calls:
            return await self._advance([reply], charge)
        answer = reply.text.strip()
        if brief.output_schema is not None:
            answer = unfenced(answer)
            if fault := await asyncio.to_thread(fault_in, answer, brief.output_schema):
                return await self._advance([reply, Correction(fault)], charge)
        pieces = (await asyncio.to_thread(split, answer)).pieces
        blocks = tuple(TraceBlock(piece.kind, piece.text) for piece in pieces)
        return await self._advance([reply], charge, Trace(answer, blocks))
