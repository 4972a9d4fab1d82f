"""Times replay, verification, export, backup, restore and erasure on a long log."""

import argparse
import asyncio
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import chat
from benchmarks.chat import TEXT
from benchmarks.issue_limits import COLLEAGUES, issue_fields
from commands.core import Core
from domain.chat.message_operations import POST
from domain.inputs import parse_input
from domain.issues.comment_operations import ADD_COMMENT
from domain.issues.operations import CREATE_ISSUE, EDIT_ISSUE
from domain.tokens.model import token_id
from tests.support.chat import make_room
from tests.support.people import Organisation, Person
from tests.support.privacy import counts_in, erase
from tests.support.server import MYELIN, Server, eventually

AT_ONCE = 100
MESSAGES_TO_ERASE = 100_000


async def fill(core: Core, org: str, people: list[Person], events: int) -> None:
    """For each issue: two comments, a change, and four messages, one of which cites it."""
    chance, issues = random.Random(1), 0
    while (await core.operate(org)).snapshot.standing.position < events:
        session = await core.session(org, token_id(chance.choice(people).token), "")
        work = [
            (CREATE_ISSUE, {"project": "DX", **issue_fields(issues + n)}) for n in range(AT_ONCE)
        ]
        for _ in range(AT_ONCE if issues else 0):
            # Most work is on recent issues.
            key = f"DX-{max(1, issues - int(chance.expovariate(1 / 500)))}"
            work += [(ADD_COMMENT, {"key": key, "body": TEXT})] * 2
            work += [(EDIT_ISSUE, {"key": key, "status": chance.choice(["In progress", "Done"])})]
            work += [(POST, {"room": "general", "body": body}) for body in (TEXT, TEXT, TEXT, key)]
        await asyncio.gather(
            *(core.execute(session, each, parse_input(each.input, fields)) for each, fields in work)
        )
        issues += AT_ONCE


def timed(person: Person, *arguments: str, output: object = subprocess.PIPE) -> tuple[float, bytes]:
    signed_in = {"MYELIN_EDGE": person.server.url, "MYELIN_TOKEN": person.token}
    started = time.perf_counter()
    done = subprocess.run(
        [MYELIN, *arguments],
        env=person.server.environment | signed_in,
        stdout=output,
        stderr=subprocess.DEVNULL,
        check=True,
    )
    return time.perf_counter() - started, done.stdout


def wait_for_the_projectors(org: Organisation) -> None:
    eventually(lambda: org.admin.request("GET", "/search", query="release").is_success, 600)


def time_erasure(org: Organisation) -> None:
    leaver = org.add("leaver", "writer")
    org.server.with_core(chat.fill, org.id, leaver, "general", MESSAGES_TO_ERASE)
    wait_for_the_projectors(org)
    print(f"privacy status: {timed(leaver, 'privacy', 'status')[0]:.1f} s")
    started = time.perf_counter()
    counts = counts_in(erase(leaver, "chat-messages"))
    assert counts == {"chat.message.created": MESSAGES_TO_ERASE}
    print(
        f"{MESSAGES_TO_ERASE:,} messages certified as erased: {time.perf_counter() - started:.1f} s"
    )


def time_replay(org: Organisation) -> None:
    wait_for_the_projectors(org)
    runner = org.server.child("runner")
    # Resets the peak.
    Path(f"/proc/{runner.pid}/clear_refs").write_text("5")
    found = json.loads(timed(org.admin, "audit", "replay", "--json")[1])["findings"]
    peak = int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{runner.pid}/status").read_text())[0])
    rate = f"{found['events'] / found['seconds']:,.0f} a second"
    print(f"Replay of {found['events']:,} events: {rate}, the runner's peak {peak / 1000:.0f} MB")


def time_the_rest(org: Organisation, scratch: Path) -> None:
    export, backups = scratch / "log.jsonl", str(scratch / "backups")
    with export.open("wb") as file:
        print(f"audit export: {timed(org.admin, 'audit', 'export', output=file)[0]:.1f} s")
    verbs = {
        "audit verify": ["audit", "verify"],
        "audit verify FILE": ["audit", "verify", str(export)],
        "audit list, no match": ["audit", "list", "--event", "none"],
        "backup": ["backup", backups],
        "restore": ["restore", backups, "--data", str(scratch / "restored")],
    }
    for name, arguments in verbs.items():
        print(f"{name}: {timed(org.admin, *arguments)[0]:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks.audit", description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    events = parser.parse_args().events
    with tempfile.TemporaryDirectory(dir="/var/tmp") as data, Server(Path(data, "data")) as server:
        org = Organisation(server)
        people = [org.add(name, "maintainer") for name in COLLEAGUES]
        org.admin.post("/projects/DX/milestones", name="First")
        make_room(org.admin)
        for size in (events // 10, events):
            print(f"Writing up to {size:,} events", file=sys.stderr)
            server.with_core(fill, org.id, people, size)
            time_replay(org)
        time_the_rest(org, Path(data))
        time_erasure(org)


if __name__ == "__main__":
    main()
