"""A `run` step: its shell, and the files through which it speaks to later steps."""

import asyncio
import posixpath
import shlex
from collections.abc import Mapping
from typing import NamedTuple
from uuid import uuid4

from domain.workflows.model import Place, WorkflowError
from runners.ci.output import OutputReader
from runners.ci.workplace import TEMP, StepFailed, Workplace
from runners.sandbox.layout import WORKSPACE

MAX_ENVIRONMENT_LENGTH = 1 << 20
MAX_PATH_ENTRIES = 1000

# Without a `shell`, it is bash if there is one.
_DEFAULT = """/bin/sh -c 'command -v bash >/dev/null && exec bash -e "$0"; exec sh -e "$0"' {0}"""
_SHELLS = {
    "": (_DEFAULT, ".sh"),
    "bash": ("bash --noprofile --norc -eo pipefail {0}", ".sh"),
    "sh": ("sh -e {0}", ".sh"),
    "python": ("python {0}", ".py"),
}
_FILES = ("GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")


class Script(NamedTuple):
    text: str
    shell: str
    directory: str
    # Where the shell was chosen.
    place: Place


async def run_script(
    place: Workplace, script: Script, environment: Mapping[str, str], outputs: dict[str, str]
) -> None:
    """A step that fails keeps the outputs that it set, so they are added to `outputs`."""
    sandbox, stem = place.sandbox, f"{TEMP}/{uuid4().hex}"
    command, path = _command(script, stem)
    files = {name: f"{stem}.{name.lower()}" for name in _FILES}
    await asyncio.gather(
        sandbox.write_file(path, script.text.encode(errors="replace")),
        *(sandbox.write_file(each, b"") for each in files.values()),
    )
    place.journal.quote(script.text.strip())
    reader = OutputReader(place.journal)
    directory = posixpath.join(WORKSPACE, script.directory)
    try:
        await place.execute(command, {**environment, **files}, directory, reader)
    finally:
        if not sandbox.ended.done():
            # It may hold secrets that later steps do not name.
            await sandbox.write_file(path, b"")
            outputs |= reader.outputs
            await _read_files(place, files, outputs)


def _command(script: Script, stem: str) -> tuple[list[str], str]:
    template, ending = _SHELLS.get(script.shell.strip(), (script.shell, ""))
    try:
        words = shlex.split(template)
    except ValueError:
        words = []
    if not any("{0}" in word for word in words):
        advice = "Use bash, sh, python, or a command with {0} for the script"
        raise WorkflowError(script.place, f"The shell {script.shell} is not supported. {advice}")
    return [word.replace("{0}", stem + ending) for word in words], stem + ending


async def _read_files(place: Workplace, files: dict[str, str], outputs: dict[str, str]) -> None:
    contents = await asyncio.gather(*map(place.sandbox.read_file, files.values()))
    output, env, path, summary = ((each or b"").decode(errors="replace") for each in contents)
    if summary:
        place.journal.summarise(summary)
    directories = list(filter(None, path.splitlines()))
    if len(place.path) + len(directories) > MAX_PATH_ENTRIES:
        raise StepFailed(f"GITHUB_PATH may add {MAX_PATH_ENTRIES:,} directories")
    for directory in directories:
        place.add_to_path(directory)
    outputs |= read_assignments("GITHUB_OUTPUT", output)
    added = read_assignments("GITHUB_ENV", env)
    if added.pop("NODE_OPTIONS", None) is not None:
        place.journal.annotate("warning", "NODE_OPTIONS cannot be set through GITHUB_ENV")
    merged = place.env | added
    if sum(len(name) + len(value) for name, value in merged.items()) > MAX_ENVIRONMENT_LENGTH:
        raise StepFailed(f"The environment is over the limit of {MAX_ENVIRONMENT_LENGTH:,} bytes")
    place.env = merged


def read_assignments(file: str, text: str) -> dict[str, str]:
    """Lines of `NAME=VALUE`, or `NAME<<END`, the value's lines, and `END`."""
    assigned = {}
    lines = iter(text.split("\n"))
    for line in filter(None, lines):
        name, equals, value = line.partition("=")
        if "<<" in name:
            name, _, delimiter = line.partition("<<")
            held = []
            while (following := next(lines, None)) != delimiter:
                if following is None or not delimiter:
                    # The line is given whole, since a part of a secret would not be redacted.
                    raise StepFailed(f"In {file}, the value that begins with {line} never ends")
                held.append(following)
            value = "\n".join(held)
        elif not equals:
            raise StepFailed(f"In {file}, this is neither NAME=VALUE nor NAME<<END: {line}")
        if not name:
            raise StepFailed(f"In {file}, a value has no name")
        assigned[name] = value
    return assigned
