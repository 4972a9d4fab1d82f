"""What can befall an installation. Each fault is over when its function returns."""

import shutil
import time
from contextlib import suppress
from functools import partial

import psutil

from tests.support.server import eventually

PARTS = ("edge", "projector", "runner", "postgres", "nats", "valkey")


class Faults:
    def __init__(self, server, wire, disk, random, longest, parts):
        self._server, self._wire, self._disk = server, wire, disk
        self._random, self._longest = random, longest
        self.kinds = {
            **{f"kill {part}": partial(self._kill, part) for part in parts},
            **{f"pause {part}": partial(self._pause, part) for part in parts},
            "kill everything": self._kill_everything,
            "kill the supervisor": self._kill_supervisor,
            "drop JetStream's store": partial(self._kill_and_drop, "nats", "nats"),
            "drop the Edge's git cache": partial(self._kill_and_drop, "edge", "cache/git"),
            "cut clients' connections": wire.cut,
            "lose answers": self._lose_answers,
            "cut database connections": self._cut_database_connections,
            "fill the disk": self._fill_disk,
        }

    def _last(self):
        time.sleep(self._random.uniform(0.2, self._longest))

    def _running(self, part):
        return eventually(partial(self._server.child, part), seconds=60)

    def _kill(self, part):
        with suppress(psutil.NoSuchProcess):
            self._running(part).kill()

    def _pause(self, part):
        paused = []
        with suppress(psutil.NoSuchProcess):
            leader = self._running(part)
            for process in (leader, *leader.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
                    paused.append(process)
        self._last()
        for process in paused:
            with suppress(psutil.NoSuchProcess):
                process.resume()

    def _kill_everything(self):
        self._server.kill_everything()
        self._server.start()

    def _kill_supervisor(self):
        self._server.process.kill()
        self._server.process.wait()
        self._server.start()

    def _kill_and_drop(self, part, directory):
        with suppress(psutil.NoSuchProcess):
            process = self._running(part)
            process.suspend()
            shutil.rmtree(self._server.data / directory, ignore_errors=True)
            process.kill()

    def _lose_answers(self):
        self._wire.loses_answers = True
        self._last()
        self._wire.loses_answers = False

    def _cut_database_connections(self):
        """A backend that is sent SIGTERM drops its client, and the server carries on."""
        with suppress(psutil.NoSuchProcess):
            for backend in self._running("postgres").children():
                with suppress(psutil.NoSuchProcess):
                    if "myelin postgres" in " ".join(backend.cmdline()):
                        backend.terminate()

    def _fill_disk(self):
        with self._disk.full():
            self._last()
