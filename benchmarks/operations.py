"""Times every operation, page, form and verb, on a small installation and on a large one."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks import forms, interfaces, large, pages, verbs
from benchmarks.timing import LONGEST_SECONDS, Time, Times, Untimed
from tests.catalogue.furnished import Furnished, installation
from tests.support.git import WorkTree
from tests.support.people import Organisation, Person
from tests.support.receivers import Receiver, Request

# What no ordinary read should exceed, and a growth that is more than noise.
SLOW_MS, GROWTH, NOISE_MS = 50, 3, 10

# From the forms on, what the samples share is closed, deleted or erased.
INTERFACES = {
    "API reads, p95": interfaces.api_reads,
    "MCP reads, p95": interfaces.mcp_reads,
    "Pages, p95": pages.pages,
    "CLI reads, whole process": verbs.cli_reads,
    "MCP writes, median": interfaces.mcp_writes,
    "CLI writes, whole process": verbs.cli_writes,
    "CLI, other verbs": verbs.cli_others,
    "API writes, median": interfaces.api_writes,
    "Forms, with the next page": forms.forms,
    "CLI, erasing": verbs.cli_last,
    "API, erasing and replaying": interfaces.api_last,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks.operations", description=__doc__)
    parser.add_argument("--repository", type=Path, required=True, help="one with a long history")
    parser.add_argument("--keep", type=Path, help="where to keep the large installation for reuse")
    parser.add_argument("--all", action="store_true", help="print each figure, not only the slow")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(dir="/var/tmp") as temporary:
        scratch = Path(temporary)
        filled = arguments.keep or scratch / "filled"
        if not filled.exists():
            large.fill(filled)
        small = _on_small(scratch / "small")
        great = _on_large(scratch / "large", filled, arguments.repository.resolve())
    for interface in small:
        _report(interface, small[interface], great[interface], arguments.all)


def _on_small(directory: Path) -> dict[str, Times]:
    directory.mkdir()
    with installation(directory) as (server, receiver):
        work = WorkTree.init(directory / "work")
        return _time_all(_furnished(Organisation(server), receiver, work))


def _on_large(directory: Path, filled: Path, repository: Path) -> dict[str, Times]:
    directory.mkdir()
    subprocess.run(["cp", "--archive", filled, directory / "data"], check=True)
    work = WorkTree.clone(str(repository), directory / "work")
    work.git("checkout", "-B", "main")
    with installation(directory) as (server, receiver):
        org = Organisation(server, name=large.NAME)
        large.await_search(org.admin)
        furnished = _furnished(org, receiver, work)
        furnished.adopt("chat.create_conversation", org.admin.get(f"/chat/rooms/{large.ROOM}"))
        return _time_all(furnished)


def _furnished(org: Organisation, receiver: Receiver, work: WorkTree) -> Furnished:
    furnished = Furnished(org, receiver, work)
    tools = [operation.tool_name for operation in interfaces.TOOLS.values()]
    furnished.adopt("agents.create", furnished.do("agents.create", tool=tools))
    _serve_git(receiver, org.admin)
    return furnished


def _serve_git(receiver: Receiver, owner: Person) -> None:
    """An import can reach only the receiver, so that passes one clone on to the server."""

    def pass_on(request: Request) -> tuple[int, dict[str, str], bytes]:
        headers = {name: value for name, value in request.headers.items() if name != "host"}
        answer = owner.http.request(
            request.method, request.path, headers=headers, content=request.body
        )
        return answer.status_code, {"Content-Type": answer.headers["content-type"]}, answer.content

    path = f"/git/{owner.org_name}/{interfaces.SMALL_REPO}.git"
    for step in ("info/refs?service=git-upload-pack", "git-upload-pack"):
        receiver.script[f"{path}/{step}"] = [pass_on] * 10


def _time_all(org: Furnished) -> dict[str, Times]:
    timed = {}
    for interface, time_them in INTERFACES.items():
        # A form may have ended the last token.
        org.owner = Person(org.owner.server, org.owner.org_name, org.owner.name)
        org.owner.http.timeout = LONGEST_SECONDS
        started = time.monotonic()
        timed[interface] = time_them(org)
        print(f"{interface}: done in {time.monotonic() - started:.0f} s", file=sys.stderr)
    return timed


def _report(interface: str, small: Times, great: Times, shows_all: bool) -> None:
    names = [
        name for name in small if all(isinstance(one.get(name), Time) for one in (small, great))
    ]
    names.sort(key=lambda name: -great[name].usual)
    medians = [statistics.median(times[name].usual for name in names) for times in (small, great)]
    print(
        f"\n{interface}: {len(names)} timed; median {medians[0]:.1f} ms, large {medians[1]:.1f} ms"
    )
    print("| | Small | Large | Large, first |\n|---|--:|--:|--:|")
    floor = medians[0] if interface.startswith("CLI") else 0
    for name in names:
        usual, (first, at_size) = small[name].usual, great[name]
        has_grown = at_size > max(GROWTH * usual, usual + NOISE_MS)
        if shows_all or has_grown or at_size - floor > SLOW_MS:
            print(f"| {name} | {usual:.1f} ms | {at_size:.1f} ms | {first:.0f} ms |")
    _report_left_out(small, great)


def _report_left_out(small: Times, great: Times) -> None:
    by_cause = defaultdict(list)
    for name in sorted(small | great):
        outcomes = (times.get(name, Untimed("only one size has it")) for times in (small, great))
        if causes := [str(outcome) for outcome in outcomes if isinstance(outcome, Untimed)]:
            by_cause[" ".join(causes[0].split())].append(name)
    for cause, names in by_cause.items():
        print(f"\nNot timed ({cause}): {', '.join(names)}")


if __name__ == "__main__":
    main()
