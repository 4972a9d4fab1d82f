import gc
import resource
import shutil
import socket

import uvicorn

from commands.core import Core
from commands.live.hub import Hub
from deploy.installation import last_url
from deploy.processes.running import run_process
from edge.app import create_app
from edge.connections import HttpConnection
from edge.git.ssh import serve_ssh
from edge.live import Streams
from store.bell import Bell
from store.settings import Settings
from store.stores import open_stores

DRAIN_SECONDS = 5
# Each open stream holds one, and many systems start a process with room for only 1,024.
WANTED_DESCRIPTORS = 65_536


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, streams: Streams, bell: Bell) -> None:
        super().__init__(config)
        self._bell = bell
        self._streams = streams

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._streams.close()
        self._bell.close()
        await super().shutdown(sockets)


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, WANTED_DESCRIPTORS)), hard))


async def serve(settings: Settings, http: int, ssh: int) -> None:
    _allow_many_connections()
    async with open_stores(settings) as stores:
        # What the last Edge had under way, and what only it had an index of.
        shutil.rmtree(stores.repositories.root / "quarantine", ignore_errors=True)
        shutil.rmtree(stores.repositories.downloads.directory, ignore_errors=True)
        core, streams = Core(stores), Streams(Hub(stores))
        await serve_ssh(core, socket.socket(fileno=ssh), last_url(settings.data_dir))
        config = uvicorn.Config(
            create_app(core, streams),
            http=HttpConnection,
            interface="asgi3",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            # Longer than the minute for which common proxies keep an idle connection.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        # What is loaded by now lives for good, and need not be searched for cycles again.
        gc.freeze()
        await _Server(config, streams, stores.bell).serve([socket.socket(fileno=http)])


if __name__ == "__main__":
    run_process(serve)
