"""Times the command line's verbs as whole processes."""

import json
import shlex
import subprocess
import time
from base64 import b64decode
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.interfaces import COMMANDS, LAST, QUERIES, SMALL_REPO
from benchmarks.timing import Time, Times, Untimed, each
from cli.index import load_index
from domain.operations import Operation
from tests.catalogue.furnished import ROUTED, Furnished
from tests.catalogue.samples import EXPORT
from tests.support.ci import simple
from tests.support.git import WorkTree, git_environment
from tests.support.people import new_ssh_public_key
from tests.support.server import MYELIN

# What follows a verb that no sample fits. They run in this order, in one directory.
_WRITTEN = {
    "chat upload": "{org.room} note.txt",
    "issue attachment add": "{org.key} note.txt",
    "issue bulk-edit": "{org.key} --priority low",
    "issue import": "--from jira --input export.csv --run",
    "ssh-key add": "key.pub",
    "ci secret set": "TYPED --repo {org.repo}",
    "connection add": "typed --url {org.url}",
    "connection rotate": "typed",
    "repo import": f"{{org.url}}/git/{{org.owner.org_name}}/{SMALL_REPO}.git imported",
    "repo clone": "{org.repo} checkout",
    "repo pr checkout": "{org.number}",
    "repo pr checks": "{org.number}",
    "ci check": "workflows",
    "ci logs": "{run}",
    "ci watch": "{run}",
    "agent thread ssh": "{org.thread} -- true",
    "wedge init": "refunds",
    "wedge check": "refunds",
    "skill sync": "",
    "api": "issues/{org.key}",
    "auth status": "",
    "auth token": "",
    "context current": "",
    "completion": "bash",
    "projection list": "",
    "privacy export": "",
    "audit export": "",
    "audit verify": "",
    "audit replay": "",
}
_IN_THE_CHECKOUT = ("repo pr checkout", "repo pr checks", "skill sync")
_OF_OPERATIONS = {operation.cli: operation for operation in ROUTED.values() if operation.cli}


def _run(org: Furnished, words: list[str], directory: Path) -> Time:
    owner = org.owner
    signed_in = {"MYELIN_EDGE": owner.server.url, "MYELIN_TOKEN": owner.token}
    # Nothing is written to the real home, but the index of verbs is not made anew each time.
    caches = str(org.work.path.with_name("caches"))
    at_home = {"MYELIN_PROJECT": org.project, "HOME": str(directory), "XDG_CACHE_HOME": caches}
    started = time.perf_counter()
    done = subprocess.run(
        [MYELIN, *words],
        cwd=directory,
        env=owner.server.environment | git_environment() | signed_in | at_home,
        input="a-made-up-secret",
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    taken = (time.perf_counter() - started) * 1000
    if done.returncode:
        raise Untimed(done.stderr or f"it exited with {done.returncode}")
    return Time(taken, taken)


def _command_line(operation: Operation[Any, Any, Any], fields: dict[str, Any]) -> list[str]:
    def spelled(value: object) -> list[str]:
        values = value if isinstance(value, list) else [value]
        return [one if isinstance(one, str) else json.dumps(one) for one in values]

    words = operation.cli.split()
    for name in operation.positionals:
        words += spelled(fields.pop(name, []))
    for name, value in fields.items():
        option = f"--{name.replace('_', '-')}"
        words += [option] if value is True else [f"{option}={one}" for one in spelled(value)]
    return words


def _sampled(org: Furnished, names: tuple[str, ...] | list[str]) -> Times:
    def time_it(verb: str) -> Time:
        operation = _OF_OPERATIONS[verb]
        # A download writes into the working directory.
        with TemporaryDirectory() as directory:
            return _run(org, _command_line(operation, org.sample(operation.name)), Path(directory))

    verbs = (ROUTED[name].cli for name in names)
    return each((verb for verb in verbs if verb and verb not in _WRITTEN), time_it)


def cli_reads(org: Furnished) -> Times:
    # The first of all makes the index.
    _run(org, ["--help"], org.work.path.parent)
    return _sampled(org, QUERIES)


def cli_writes(org: Furnished) -> Times:
    return _sampled(org, COMMANDS)


def cli_last(org: Furnished) -> Times:
    return _sampled(org, LAST)


def cli_others(org: Furnished) -> Times:
    run = org.sample("ci.view_run")["run"]
    org.do("git.set_status", commit=org.once("git.open_pr")["head_commit"])
    with TemporaryDirectory(dir=org.work.path.parent) as scratch:
        directory = Path(scratch)
        (directory / "note.txt").write_text("A note")
        (directory / "export.csv").write_bytes(b64decode(EXPORT))
        (directory / "key.pub").write_text(new_ssh_public_key())
        WorkTree.init(directory / "workflows").commit(simple())

        def time_it(verb: str) -> Time:
            words = shlex.split(f"{verb} {_WRITTEN[verb].format(org=org, run=run)}")
            return _run(
                org, words, directory / "checkout" if verb in _IN_THE_CHECKOUT else directory
            )

        timed = each(_WRITTEN, time_it)
    rest = load_index().verbs.keys() - {*_WRITTEN, *_OF_OPERATIONS}
    return timed | dict.fromkeys(sorted(rest), Untimed("it has no command line here"))
