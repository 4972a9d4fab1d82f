"""Times commands of `myelin` as whole processes, from their start to their exit."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.git import milliseconds
from tests.support.git import WorkTree
from tests.support.people import Organisation
from tests.support.server import MYELIN, Server

ISSUES = 1000
RUNS = 40


def report(name: str, command: list[str], directory: Path, environment: dict[str, str]) -> None:
    def run() -> None:
        subprocess.run(command, cwd=directory, env=environment, check=True, capture_output=True)

    # The first run compiles modules and makes the index of verbs.
    run()
    times = sorted(milliseconds(run) for _ in range(RUNS))
    print(f"| {name} | {statistics.median(times):.0f} ms | {times[-1]:.0f} ms |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name, Server(Path(name, "data")) as server:
        home, admin = Path(name), Organisation(server).admin
        for number in range(ISSUES):
            admin.post("/projects/DX/issues", title=f"Issue {number}", labels=["bug"])
        clone_url = admin.post("/projects/DX/repos", name="app")["clone_url"]
        checkout = WorkTree.init(home / "app")
        checkout.git("remote", "add", "origin", clone_url)

        profile = server.environment | {"XDG_CONFIG_HOME": name}
        # An installed Myelin has its bytecode.
        profile.pop("PYTHONDONTWRITEBYTECODE", None)
        login = [MYELIN, "--edge", server.url, "auth", "login", "--with-token"]
        subprocess.run(
            login, env=profile, input=admin.token.encode(), check=True, capture_output=True
        )
        token = profile | {"MYELIN_EDGE": server.url, "MYELIN_TOKEN": admin.token}

        print(f"| Command | Median of {RUNS} | Slowest |\n|---|--:|--:|")
        report("Python alone", [sys.executable, "-c", ""], home, token)
        for typed, how, directory, environment in (
            ("--help", "", home, token),
            ("issue list", ", with `MYELIN_TOKEN`", home, token),
            ("issue list", ", with a profile whose token is in a file", home, profile),
            ("issue list", ", in a checkout", checkout.path, token),
            ("repo pr list", ", in a checkout", checkout.path, token),
        ):
            report(f"`myelin {typed}`{how}", [MYELIN, *typed.split()], directory, environment)


if __name__ == "__main__":
    main()
