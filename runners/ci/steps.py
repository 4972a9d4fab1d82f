"""Runs a job's steps in order, and those of the composite actions that they use."""

import asyncio
import posixpath
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from client.api import ApiError
from domain.workflows.expressions import Scope
from domain.workflows.model import Action, Defaults, Step, Text, WorkflowError
from domain.workflows.steps import parse_action
from domain.workflows.templates import amount, holds, is_on, render
from runners.ci.actions.call import Call
from runners.ci.actions.native import run_native
from runners.ci.contexts import Frame, evaluating, scope_of, variables, with_env
from runners.ci.scripts import Script, run_script
from runners.ci.workplace import StepFailed, Workplace
from runners.sandbox.layout import WORKSPACE
from runners.sandbox.limits import spelled
from runners.sandbox.sandbox import SandboxEnded, SandboxError

MAX_NESTING = 10

Outcome = Literal["succeeded", "failed", "cancelled", "skipped"]
_AS_IN_CONTEXT = {"succeeded": "success", "failed": "failure"}


def rendered(texts: Mapping[str, Text], scope: Scope) -> dict[str, str]:
    return {name: render(text, scope) for name, text in texts.items()}


class Steps:
    def __init__(self, place: Workplace, interrupted: asyncio.Event) -> None:
        self.frame = Frame()
        # What is wrong with the workflow or unsupported, which no `continue-on-error` excuses.
        self.problem: str | None = None
        self._place, self._journal = place, place.journal
        # The job was cancelled, or has run out of time.
        self._interrupted = interrupted

    @property
    def has_failed(self) -> bool:
        return self.frame.has_failed or self.problem is not None

    def scope(self, frame: Frame, action: str = "") -> Scope:
        return scope_of(self._place, frame, self._interrupted.is_set(), action)

    async def run(self) -> None:
        for step in self._place.assignment.job.steps:
            self._journal.start_step(self._name(step))
            self._journal.end_step(await self._take(step, self.frame))
        for name, finish in reversed(self._place.post_steps):
            self._journal.start_step(name)
            is_due = not self.has_failed and not self._interrupted.is_set()
            outcome = await self._judged(partial(_succeeding, finish)) if is_due else "skipped"
            self.frame.has_failed |= outcome == "failed"
            self._journal.end_step(outcome)

    def _name(self, step: Step) -> str:
        source = step.name or step.run or step.uses
        assert source
        try:
            text = render(source, self.scope(self.frame))
        except WorkflowError:
            text = source.value
        first_line = text.strip().partition("\n")[0]
        return first_line if step.name else f"Run {first_line}"

    async def _take(self, step: Step, frame: Frame) -> Outcome:
        outputs: dict[str, str] = {}
        is_excused = False

        async def attempt() -> Outcome:
            nonlocal is_excused
            if not await self._is_due(step, frame):
                return "skipped"
            scope = await self._step_scope(step, frame)
            is_excused, minutes = await evaluating(
                self._place,
                scope,
                lambda s: (is_on(step.continue_on_error, s), amount(step.timeout_minutes, s)),
            )
            work = self._perform(step, frame, scope, outputs)
            return await self._supervise(step, frame, work, minutes and minutes * 60)

        outcome = await self._judged(attempt)
        conclusion = "succeeded" if outcome == "failed" and is_excused else outcome
        frame.has_failed |= conclusion == "failed" or (outcome == "failed" and bool(self.problem))
        if step.id:
            frame.steps[step.id] = {
                "outputs": outputs,
                "outcome": _AS_IN_CONTEXT.get(outcome, outcome),
                "conclusion": _AS_IN_CONTEXT.get(conclusion, conclusion),
            }
        return outcome

    async def _judged(self, attempt: Callable[[], Awaitable[Outcome]]) -> Outcome:
        try:
            return await attempt()
        except SandboxEnded:
            raise
        except WorkflowError as error:
            self.problem = self.problem or str(error)
            self._journal.has_problem = True
            where = error.problem.place
            self._journal.annotate("error", str(error), file=where.file, line=where.line)
        except (StepFailed, SandboxError, ApiError) as failure:
            self._journal.annotate("error", str(failure))
        return "failed"

    async def _step_scope(self, step: Step, frame: Frame) -> Scope:
        scope = self.scope(frame, step.id or "__run")
        return with_env(scope, await evaluating(self._place, scope, partial(rendered, step.env)))

    async def _is_due(self, step: Step, frame: Frame) -> bool:
        try:
            scope = await self._step_scope(step, frame) if step.condition else self.scope(frame)
        except WorkflowError:
            # An `env` may make sense only when the step runs, and fails it then.
            scope = self.scope(frame)
        return await evaluating(self._place, scope, partial(holds, step.condition))

    async def _supervise(
        self, step: Step, frame: Frame, work: Coroutine[Any, Any, None], seconds: float | None
    ) -> Outcome:
        """Ends the work at its time limit, or when an interruption makes its `if` false."""
        working = asyncio.create_task(work)
        interruption = asyncio.create_task(self._interrupted.wait())
        try:
            async with asyncio.timeout(seconds):
                # The step that called a composite action answers for it.
                if not frame.depth:
                    either: list[asyncio.Task[Any]] = [working, interruption]
                    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                    if not working.done() and not await self._is_due(step, frame):
                        return "cancelled"
                await asyncio.shield(working)
                return "succeeded"
        except TimeoutError:
            raise StepFailed(
                f"Stopped at the step's time limit of {spelled(seconds or 0)}"
            ) from None
        finally:
            interruption.cancel()
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)

    async def _perform(
        self, step: Step, frame: Frame, scope: Scope, outputs: dict[str, str]
    ) -> None:
        place = self._place
        if step.run:
            defaults = Defaults() if frame.depth else place.assignment.job.defaults
            script = await evaluating(place, scope, partial(_script, step, defaults))
            await run_script(place, script, variables(scope), outputs)
            return
        inputs = await evaluating(place, scope, partial(rendered, step.inputs))
        if str(step.action).startswith("./"):
            inner = Frame(inputs=inputs, env=_own_env(step, frame, scope), depth=frame.depth + 1)
            await self._run_composite(step, inner, scope, outputs)
        else:
            await run_native(Call(place, step, inputs, variables(scope), outputs))

    async def _run_composite(
        self, step: Step, inner: Frame, scope: Scope, outputs: dict[str, str]
    ) -> None:
        place = self._place
        if inner.depth > MAX_NESTING:
            raise WorkflowError(step.place, f"Actions may be nested {MAX_NESTING} deep")
        folder = posixpath.normpath(str(step.action))
        action = await self._read_action(step, folder)
        omitted = {
            name: declared.default or Text("", step.place)
            for name, declared in action.inputs.items()
            if name not in inner.inputs
        }
        bare = replace(scope, contexts={k: v for k, v in scope.contexts.items() if k != "secrets"})
        inner.inputs |= await evaluating(place, bare, partial(rendered, omitted))
        inner.action_path = posixpath.join(WORKSPACE, folder)
        for each in action.steps:
            await self._take(each, inner)
        outputs |= await evaluating(place, self.scope(inner), partial(rendered, action.outputs))
        if inner.has_failed:
            raise StepFailed(f"The action {action.name} failed")

    async def _read_action(self, step: Step, folder: str) -> Action:
        for name in ("action.yml", "action.yaml"):
            file = posixpath.normpath(f"{folder}/{name}")
            if (content := await self._place.sandbox.read_file(f"{WORKSPACE}/{file}")) is not None:
                return await asyncio.to_thread(parse_action, file, content)
        advice = "Does actions/checkout come before it?"
        raise WorkflowError(step.place, f"There is no action.yml in {step.action}. {advice}")


async def _succeeding(work: Callable[[], Awaitable[None]]) -> Outcome:
    await work()
    return "succeeded"


def _own_env(step: Step, frame: Frame, scope: Scope) -> dict[str, str]:
    return {name: scope.contexts["env"][name] for name in (*frame.env, *step.env)}


def _script(step: Step, defaults: Defaults, scope: Scope) -> Script:
    assert step.run
    unset = Text("", step.place)
    shell = step.shell or defaults.shell or unset
    directory = step.working_directory or defaults.working_directory or unset
    text = render(step.run, scope)
    return Script(text, render(shell, scope), render(directory, scope), shell.place)
