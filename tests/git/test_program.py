"""The `git` program as a child: its descriptors, and failures that are not the request's."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import uvloop

from domain.errors import Unavailable
from store.git.program import Git
from tests.support.programs import core_programs


def on_uvloop(coroutine):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(uvloop.run, coroutine).result()


@pytest.fixture
def git():
    return Git(str(core_programs() / "git"))


def test_streaming_never_closes_a_descriptor_of_another_thread(git, tmp_path):
    is_done = threading.Event()

    def open_and_close():
        while not is_done.is_set():
            for descriptor in [os.open(os.devnull, os.O_RDONLY) for _ in range(8)]:
                os.close(descriptor)

    async def stream_often():
        for _ in range(150):
            assert [chunk async for chunk in git.stream(tmp_path, "version")]

    with ThreadPoolExecutor(1) as thread:
        neighbour = thread.submit(open_and_close)
        try:
            on_uvloop(stream_often())
        finally:
            is_done.set()
        neighbour.result()


def test_a_full_disk_is_an_outage_and_not_a_bad_pack(git, work):
    with open("/dev/full", "wb") as full, pytest.raises(Unavailable, match="disk is full"):
        on_uvloop(git.run(work.path / ".git", "archive", "HEAD", stdout=full))


def test_a_killed_git_is_an_outage_and_not_an_answer(git, work):
    dying = ("-c", "alias.die=!kill -9 $PPID", "die")
    with pytest.raises(Unavailable, match="was killed"):
        on_uvloop(git.run(work.path / ".git", *dying))
