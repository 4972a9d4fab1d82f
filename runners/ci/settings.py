"""What a CI runner is told by its environment. docs/runners.md describes each variable."""

import os
from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec

from runners.sandbox.limits import Limits
from store.settings import read_variables

PREFIX = "MYELIN_RUNNER_"

Positive = Annotated[int, msgspec.Meta(ge=1, le=10**9)]


class RunnerSettings(msgspec.Struct, frozen=True, kw_only=True):
    # How many run at once. With none, `myelin up` leaves CI to other machines.
    jobs: Annotated[int, msgspec.Meta(ge=0, le=256)] = 2
    sandbox: Literal["", "gvisor", "bubblewrap"] = ""
    memory_mb: Positive = Limits.memory_mb
    processes: Positive = Limits.processes
    disk_mb: Positive = Limits.disk_mb
    lease_seconds: Annotated[float, msgspec.Meta(ge=1, le=300)] = 60

    def limits(self, seconds: float) -> Limits:
        return Limits(self.memory_mb, self.processes, self.disk_mb, seconds)


def read_runner_settings(environment: Mapping[str, str] = os.environ) -> RunnerSettings:
    return read_variables(RunnerSettings, PREFIX, environment)
