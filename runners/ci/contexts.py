"""What a step's expressions and its environment see."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from domain.workflows.expressions import Scope
from domain.workflows.values import to_text
from runners.ci.workplace import TEMP, Workplace
from runners.sandbox.layout import HOME, WORKSPACE

Result = TypeVar("Result")

EVENT_PATH = f"{TEMP}/event.json"
ARCHITECTURE = {"x86_64": "X64", "aarch64": "ARM64"}.get(platform.machine(), platform.machine())
RUNNER = {
    "name": "myelin",
    "os": "Linux",
    "arch": ARCHITECTURE,
    "environment": "self-hosted",
    "temp": TEMP,
    "tool_cache": f"{HOME}/.tool-cache",
}
# Each file costs much under gVisor, and a job imports few of the modules that pip would compile.
_DEFAULT_VARIABLES = {"CI": "true", "PIP_COMPILE": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
_NOT_VARIABLES = ("token", "secret_source")


@dataclass
class Frame:
    """A list of steps under way: the job's own, or those of a composite action."""

    # The `steps` context.
    steps: dict[str, dict[str, Any]] = field(default_factory=dict)
    has_failed: bool = False
    # The rest is for a composite action: what it was called with, and where it is.
    inputs: dict[str, str] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    action_path: str = ""
    depth: int = 0


def scope_of(place: Workplace, frame: Frame, is_cancelled: bool, action: str = "") -> Scope:
    assignment = place.assignment
    status = "cancelled" if is_cancelled else "failure" if frame.has_failed else "success"
    own = {"workspace": WORKSPACE, "event_path": EVENT_PATH, "job": assignment.job.id}
    own |= {"token": assignment.token, "action": action, "action_path": frame.action_path}
    contexts = assignment.contexts | {
        "github": place.github | own,
        "env": place.env | frame.env,
        "job": {"status": status},
        "steps": frame.steps,
        "runner": RUNNER,
    }
    if frame.depth:
        contexts["inputs"] = frame.inputs
    else:
        contexts["secrets"] = assignment.secrets | {"GITHUB_TOKEN": assignment.token}
    # A composite action that runs in spite of a cancellation does all of its work.
    success = not frame.has_failed and (frame.depth > 0 or not is_cancelled)
    return Scope(contexts, success, frame.has_failed, is_cancelled)


def with_env(scope: Scope, env: dict[str, str]) -> Scope:
    return replace(scope, contexts={**scope.contexts, "env": scope.contexts["env"] | env})


def variables(scope: Scope) -> dict[str, str]:
    """A step's environment. No `env` replaces a GITHUB_ or RUNNER_ variable that is set here."""
    fixed = {
        f"{context}_{name}".upper(): to_text(value)
        for context in ("github", "runner")
        for name, value in scope.contexts[context].items()
        if name not in _NOT_VARIABLES and not isinstance(value, dict | list)
    }
    return {**_DEFAULT_VARIABLES, **scope.contexts["env"], **fixed, "GITHUB_ACTIONS": "true"}


class _NotHashed(Exception):
    pass


async def evaluating(place: Workplace, scope: Scope, work: Callable[[Scope], Result]) -> Result:
    """Expressions cannot wait, so the work starts again after each `hashFiles` is found out."""
    hashes: dict[tuple[str, ...], str] = {}

    def hash_files(patterns: Sequence[str]) -> str:
        if tuple(patterns) not in hashes:
            raise _NotHashed(*patterns)
        return hashes[tuple(patterns)]

    while True:
        try:
            return work(replace(scope, hash_files=hash_files))
        except _NotHashed as wanted:
            lines = "\n".join(wanted.args).splitlines()
            hashes[wanted.args] = await place.file_tool("hash_files", lines)
