import asyncio
import gc
import resource
import shutil
import socket
from functools import partial
from types import FrameType

import uvicorn

from commands.core import Core
from commands.git.copies import keep_discarding
from commands.live.hub import Hub
from deploy.installation import url_of
from deploy.processes.running import run_process
from deploy.workspaces import host_workspaces
from edge.app import create_app
from edge.connections import HttpConnection
from edge.live import Streams
from edge.ssh.server import serve_ssh
from runners.workspaces.host import Workspaces
from store.bell import Bell, sleep_until
from store.duties import keep_running
from store.settings import Settings
from store.stores import open_stores

DRAIN_SECONDS = 5
# Each open stream holds one, and many systems start a process with room for only 1,024.
WANTED_DESCRIPTORS = 65_536


class _Server(uvicorn.Server):
    def __init__(
        self, config: uvicorn.Config, streams: Streams, bell: Bell, workspaces: Workspaces
    ) -> None:
        super().__init__(config)
        self._bell = bell
        self._streams = streams
        self._workspaces = workspaces
        self._loop = asyncio.get_running_loop()
        self._stop = asyncio.Event()

    async def main_loop(self) -> None:
        """uvicorn's wakes ten times a second to look for a signal. Only `Date` needs a tick."""
        while not await self.on_tick(0):
            await sleep_until(self._stop, 1)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        self._loop.call_soon_threadsafe(self._stop.set)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._streams.close()
        self._bell.close()
        await super().shutdown(sockets)
        await self._workspaces.close()


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, WANTED_DESCRIPTORS)), hard))


async def serve(settings: Settings, http: int, ssh: int) -> None:
    _allow_many_connections()
    async with open_stores(settings, process="edge") as stores:
        # What the last Edge had under way, and what only it had an index of.
        shutil.rmtree(stores.repositories.root / "quarantine", ignore_errors=True)
        shutil.rmtree(stores.repositories.downloads.directory, ignore_errors=True)
        core, streams = Core(stores), Streams(Hub(stores))
        workspaces = host_workspaces(core)
        await serve_ssh(core, workspaces, socket.socket(fileno=ssh), url_of(settings))
        if settings.metrics_address:
            from deploy.metrics import serve_edge_metrics

            serve_edge_metrics(stores, streams.hub.count_open)
        proxies = [str(network) for network in settings.proxy_networks()]
        config = uvicorn.Config(
            create_app(core, streams),
            http=HttpConnection,
            interface="asgi3",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=bool(proxies),
            forwarded_allow_ips=proxies,
            # Longer than the minute for which common proxies keep an idle connection.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        # What is loaded by now lives for good, and need not be searched for cycles again.
        gc.freeze()
        server = _Server(config, streams, stores.bell, workspaces)
        discarding = asyncio.create_task(keep_running("copies", partial(keep_discarding, core)))
        try:
            await server.serve([socket.socket(fileno=http)])
        finally:
            discarding.cancel()


if __name__ == "__main__":
    run_process(serve)
