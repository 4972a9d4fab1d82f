"""Times every operation and page, on a small installation and on a large one."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import interfaces, large
from benchmarks.interfaces import Times
from tests.catalogue.furnished import Furnished, installation
from tests.support.git import WorkTree
from tests.support.people import Organisation

# What no ordinary read should exceed, and a growth that is more than noise.
SLOW_MS, GROWTH, NOISE_MS = 50, 3, 10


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
        return _time_all(Furnished(Organisation(server), receiver, work))


def _on_large(directory: Path, filled: Path, repository: Path) -> dict[str, Times]:
    directory.mkdir()
    subprocess.run(["cp", "--archive", filled, directory / "data"], check=True)
    work = WorkTree.clone(str(repository), directory / "work")
    work.git("checkout", "-B", "main")
    with installation(directory) as (server, receiver):
        org = Organisation(server, name=large.NAME)
        large.await_search(org.admin)
        furnished = Furnished(org, receiver, work)
        furnished.adopt("chat.create_conversation", org.admin.get(f"/chat/rooms/{large.ROOM}"))
        return _time_all(furnished)


def _time_all(org: Furnished) -> dict[str, Times]:
    timed = {}
    for interface, time_them in interfaces.ALL.items():
        print(interface, file=sys.stderr)
        timed[interface] = time_them(org)
        print(f"  {len(timed[interface])} timed", file=sys.stderr)
    return timed


def _report(interface: str, small: Times, great: Times, shows_all: bool) -> None:
    names = sorted(small.keys() & great.keys(), key=lambda name: -great[name].usual)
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


if __name__ == "__main__":
    main()
