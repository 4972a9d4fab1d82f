"""A runner's hold on one job."""

import asyncio
from typing import Any
from urllib.parse import quote

from client.api import ApiError
from domain.ci.runner_operations import (
    RENEW_LEASE,
    WATCH_LEASE,
    Assignment,
    LeaseState,
    NameLease,
    WatchLease,
)
from domain.operations import Operation, Request
from runners.ci.edge import Edge


class Lease:
    def __init__(self, edge: Edge, assignment: Assignment) -> None:
        self.edge = edge
        self.id = assignment.lease
        self.in_path = quote(self.id, safe="")
        self.cancelled = asyncio.Event()
        self._seconds = assignment.lease_seconds

    async def tell(self, operation: Operation[Request, Any, LeaseState], request: Request) -> None:
        if (await self.edge.call(operation, request)).is_cancelled:
            self.cancelled.set()

    async def hold(self) -> str:
        """Returns only when the lease is lost, with the reason."""
        tasks = [asyncio.create_task(self._renew()), asyncio.create_task(self._watch())]
        try:
            await asyncio.gather(*tasks)
        except ApiError as refusal:
            return str(refusal)
        except TimeoutError:
            pass
        finally:
            for task in tasks:
                task.cancel()
        return "The Edge could not be reached to renew the lease"

    async def _renew(self) -> None:
        clock = asyncio.get_running_loop().time
        async with asyncio.timeout(self._seconds) as lapse:
            while True:
                await asyncio.sleep(self._seconds / 3)
                await self.tell(RENEW_LEASE, NameLease(lease=self.id))
                lapse.reschedule(clock() + self._seconds)

    async def _watch(self) -> None:
        while not self.cancelled.is_set():
            await self.tell(WATCH_LEASE, WatchLease(lease=self.id))
