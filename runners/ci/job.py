"""One job, from its assignment to its result."""

import asyncio
import json
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import structlog

from client.api import ApiError
from client.edges import DEFAULT_PORTS
from domain.ci.reports import Result
from domain.ci.runner_operations import CANCEL_GRACE_SECONDS, MAX_OUTPUTS_LENGTH, Assignment
from domain.redaction import Redactor
from domain.workflows.model import WorkflowError
from runners.ci.contexts import EVENT_PATH, RUNNER, evaluating
from runners.ci.edge import Edge
from runners.ci.journal import Journal
from runners.ci.lease import Lease
from runners.ci.machine import Machine
from runners.ci.steps import Steps, rendered
from runners.ci.workplace import FILE_TOOL, TOOLCHAINS, StepFailed, Workplace
from runners.sandbox.limits import spelled
from runners.sandbox.sandbox import Sandbox, SandboxError
from store.settings import SetupError

_log = structlog.get_logger()

# Of the time that the Edge allows an interrupted job, some is kept for telling the result.
_GRACE_SECONDS = CANCEL_GRACE_SECONDS - 30


class Job:
    def __init__(self, machine: Machine, edge: Edge, assignment: Assignment) -> None:
        self._machine, self._assignment = machine, assignment
        self._lease = Lease(edge, assignment)
        redactor = Redactor([assignment.token, *assignment.secrets.values()])
        self._journal = Journal(self._lease, redactor, assignment.limits.log_bytes)
        self._sandbox: Sandbox | None = None
        self._stopped: str | None = None
        self._interrupted = asyncio.Event()
        self._is_overdue = False

    def stop(self, reason: str) -> None:
        """Kills it at once. It then fails with this reason."""
        self._stopped = reason
        if self._sandbox:
            self._sandbox.stop(reason)

    async def run(self) -> None:
        working = asyncio.create_task(self._work())
        holding = asyncio.create_task(self._lease.hold())
        delivering = asyncio.create_task(self._journal.deliver())
        tasks: list[asyncio.Task[object]] = [holding, delivering]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if delivering.done():
                delivering.result()
                await working
            elif not self._journal.is_finished:
                _log.warning("lease lost", lease=self._lease.id, reason=holding.result())
            else:
                # Finishing ends the lease too. Its files are still being removed.
                await working
        except ApiError as refusal:
            _log.warning("job dropped", lease=self._lease.id, reason=str(refusal))
        finally:
            self.stop("The runner has lost its lease")
            for task in (working, *tasks):
                task.cancel()
            await asyncio.gather(working, *tasks, return_exceptions=True)

    async def _work(self) -> None:
        machine, assignment = self._machine, self._assignment
        self._journal.start_step("Set up job")
        timing = asyncio.create_task(self._keep_time())
        try:
            sandboxes = await machine.sandboxes()
            assert sandboxes.back_end
            self._journal.sandbox = sandboxes.back_end.name
            self._journal.say(f"Running {assignment.name} in a {self._journal.sandbox} sandbox")
            guard = sandboxes.guard.allowing(*self._edge_endpoints())
            # The warden's clock is a backstop, for a runner that has stalled.
            limits = machine.settings.limits(assignment.limits.seconds + CANCEL_GRACE_SECONDS)
            async with replace(sandboxes, guard=guard).open(
                limits, read_only={TOOLCHAINS: machine.toolchains()}, programs=[FILE_TOOL]
            ) as self._sandbox:
                # The result is told before the files are removed, which may take a while.
                await self._run_to_result(self._sandbox)
        except (SandboxError, SetupError, OSError) as failure:
            self._fail(str(failure))
        except Exception:
            _log.exception("job crashed", lease=self._lease.id)
            self._fail("The runner met an internal error, which its own log describes")
        finally:
            timing.cancel()

    async def _run_to_result(self, sandbox: Sandbox) -> None:
        if self._stopped:
            sandbox.stop(self._stopped)
        running = asyncio.create_task(self._run_steps(sandbox))
        try:
            # A step may be waiting for the Edge or an installation when the sandbox ends.
            either: list[asyncio.Future[Any]] = [running, sandbox.ended]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if sandbox.ended.done():
                raise SandboxError(sandbox.ended.result())
            self._finish(*running.result())
        except (SandboxError, StepFailed, WorkflowError) as failure:
            self._journal.has_problem |= isinstance(failure, WorkflowError)
            self._fail(str(failure))
        finally:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)

    async def _run_steps(self, sandbox: Sandbox) -> tuple[Result, str, dict[str, str]]:
        assignment, job = self._assignment, self._assignment.job
        place = Workplace(self._machine, assignment, self._lease, self._journal, sandbox)
        steps = Steps(place, self._interrupted)
        await sandbox.write_file(EVENT_PATH, json.dumps(place.github.get("event", {})).encode())
        await sandbox.write_file(f"{RUNNER['tool_cache']}/.keep", b"")
        for env in (assignment.workflow_env, job.env):
            place.env |= rendered(env, steps.scope(steps.frame))
        self._journal.end_step("succeeded")
        await steps.run()
        outputs = await evaluating(place, steps.scope(steps.frame), partial(rendered, job.outputs))
        if sum(len(name) + len(value) for name, value in outputs.items()) > MAX_OUTPUTS_LENGTH:
            raise StepFailed(f"The job's outputs are over {MAX_OUTPUTS_LENGTH:,} characters")
        if self._journal.is_full:
            raise StepFailed(self._journal.limit_reason)
        return "failed" if steps.has_failed else "succeeded", steps.problem or "", outputs

    def _fail(self, reason: str) -> None:
        if not self._journal.is_finished:
            self._journal.annotate("error", reason)
            self._finish("failed", reason, {})

    def _finish(self, result: Result, reason: str, outputs: dict[str, str]) -> None:
        if self._is_overdue:
            result = "failed"
            reason = f"Stopped at the time limit of {spelled(self._assignment.limits.seconds)}"
            self._journal.annotate("error", reason)
        elif self._interrupted.is_set():
            result = "cancelled"
        self._journal.finish(result, reason, outputs)

    async def _keep_time(self) -> None:
        try:
            await asyncio.wait_for(self._lease.cancelled.wait(), self._assignment.limits.seconds)
        except TimeoutError:
            self._is_overdue = True
        self._interrupted.set()
        await asyncio.sleep(_GRACE_SECONDS)
        self.stop("The job's last steps took too long")

    def _edge_endpoints(self) -> list[tuple[str, int]]:
        addresses = map(urlsplit, (self._lease.edge.url, self._assignment.clone_url))
        return [(str(each.hostname), each.port or DEFAULT_PORTS[each.scheme]) for each in addresses]
