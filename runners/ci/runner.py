"""A CI runner: it takes jobs from one Edge, for each organisation that it has a token of."""

import asyncio

from domain.ci.runner_operations import CLAIM_JOB, WAIT_FOR_JOB, ClaimJob, WaitForJob
from runners.ci.edge import Edge
from runners.ci.job import Job
from runners.ci.machine import Machine

# How long a runner that is stopping tries to tell the Edge so.
_FAREWELL_SECONDS = 5


class Runner:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._room = asyncio.Semaphore(machine.settings.jobs)
        self._jobs: dict[asyncio.Task[None], Job] = {}

    async def work_for(self, edge: Edge) -> None:
        """Goes on until the Edge refuses the token, which raises."""
        claim = ClaimJob(lease_seconds=self._machine.settings.lease_seconds)
        while True:
            if not (await edge.call(WAIT_FOR_JOB, WaitForJob())).is_ready:
                continue
            await self._room.acquire()
            assignment = None
            try:
                assignment = (await edge.call(CLAIM_JOB, claim)).assignment
            finally:
                if assignment is None:
                    self._room.release()
            if assignment:
                job = Job(self._machine, edge, assignment)
                task = asyncio.create_task(job.run())
                self._jobs[task] = job
                task.add_done_callback(self._forget)

    async def stop(self) -> None:
        """Call it once nothing is in `work_for`."""
        if tasks := list(self._jobs):
            for job in self._jobs.values():
                job.stop("The runner was stopped")
            await asyncio.wait(tasks, timeout=_FAREWELL_SECONDS)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _forget(self, task: "asyncio.Task[None]") -> None:
        del self._jobs[task]
        self._room.release()
