"""Times the SessionEnd hook on a long transcript, and an observation among many candidates."""

import asyncio
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.git import milliseconds
from commands.core import Core
from domain.skills.operations import OBSERVE, Observe
from domain.tokens.model import token_id
from tests.support.people import Organisation, Person
from tests.support.server import Server, eventually
from tests.support.transcripts import ran, said

CANDIDATES = 10_000
TRANSCRIPT_BYTES = 50_000_000
REPEATS = 200

_chance = random.Random(1)
_WORDS = ["".join(_chance.choices("aeioubdklmnprst", k=5)) for _ in range(5000)]
# As in any language, a few words are in most texts.
_WEIGHTS = [1 / rank for rank in range(1, len(_WORDS) + 1)]


def procedure() -> dict[str, str]:
    title, summary = (" ".join(_chance.choices(_WORDS, _WEIGHTS, k=count)) for count in (5, 30))
    return {"title": title, "summary": summary}


async def fill(core: Core, org: str, person: Person) -> None:
    session = await core.session(org, token_id(person.token), "")
    for _ in range(CANDIDATES // 50):
        await asyncio.gather(
            *(core.execute(session, OBSERVE, Observe(**procedure())) for _ in range(50))
        )


def time_observations(org: Organisation) -> None:
    org.server.with_core(fill, org.id, org.admin)
    first, *rest = (
        milliseconds(lambda: org.admin.post("/skill-observations", **procedure()))
        for _ in range(REPEATS)
    )
    centiles = statistics.quantiles(rest, n=100)
    spread = f"median {centiles[49]:.1f} ms, p95 {centiles[94]:.1f} ms"
    print(f"An observation among {CANDIDATES:,} candidates: {spread}, the first {first:.0f} ms")


def time_the_hook(person: Person, scratch: Path) -> None:
    transcript = scratch / "session.jsonl"
    with transcript.open("w") as file:
        while file.tell() < TRANSCRIPT_BYTES:
            steps = (
                ran(f"make {word}", "output line\n" * 300) for word in _chance.sample(_WORDS, 4)
            )
            print(said(procedure()["title"]), *steps, sep="\n", file=file)
    hook = json.dumps({"session_id": "long", "transcript_path": str(transcript)})
    state = {"XDG_STATE_HOME": str(scratch / "state")}

    def is_digested() -> bool:
        return not any(str(transcript) in path.read_text() for path in scratch.rglob("[!.]*.json"))

    taken, digested = [], []
    for _ in range(10):
        started = time.perf_counter()
        assert person.myelin("skill", "ingest", stdin=hook, **state).returncode == 0
        taken.append(time.perf_counter() - started)
        eventually(is_digested)
        digested.append(time.perf_counter() - started)
    print(f"The hook, with the Edge down: median {statistics.median(taken):.2f} s,", end=" ")
    print(f"slowest {max(taken):.2f} s; read after {statistics.median(digested):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
        with Server(Path(directory, "data")) as running:
            organisation = Organisation(running)
            time_observations(organisation)
        time_the_hook(organisation.admin, Path(directory))
