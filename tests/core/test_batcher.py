"""Callers who arrive together share a batch."""

import asyncio

from store.batcher import Batcher
from tests.support.server import run_async


def sizes_of_batches(gather_seconds, pauses, rounds):
    sizes = []

    async def handle(jobs):
        sizes.append(len(jobs))
        await asyncio.sleep(0.1)
        return jobs

    async def run():
        batcher = Batcher(handle, gather_seconds)

        async def call(pause):
            await asyncio.sleep(pause)
            for number in range(rounds):
                assert await batcher.submit(number) == number
                await asyncio.sleep(0)

        await asyncio.gather(*map(call, pauses))

    run_async(run())
    return sizes


def test_a_crowd_that_has_split_is_gathered_and_the_last_are_not_left_waiting():
    assert sizes_of_batches(1, [0, 0, 0.03, 0.03, 0.03], rounds=3) == [2, 5, 5, 3]


def test_a_few_callers_do_not_wait_for_each_other():
    assert sizes_of_batches(1, [0, 0.03, 0.03], rounds=2) == [1, 2, 1, 2]
