"""What a runner tells of a job. It redacts secrets from all of this before it sends it."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

MAX_STEP_REPORTS = 1100
MAX_ANNOTATIONS = 50

Result = Literal["succeeded", "failed", "cancelled"]
Offset = Annotated[int, Meta(ge=0, le=1 << 40)]
Moment = Annotated[datetime, Meta(tz=True)]


class StepReport(Struct, frozen=True, omit_defaults=True):
    """A step's output is the job's log from its `log_offset` to that of the next step."""

    # From 0, in the order of execution. Setting up and post steps count as steps.
    number: Annotated[int, Meta(ge=0, lt=MAX_STEP_REPORTS)]
    name: Annotated[str, Meta(max_length=200)]
    # Its outcome: one that failed under `continue-on-error` is still `failed`.
    status: Literal["running", "succeeded", "failed", "cancelled", "skipped"]
    log_offset: Offset
    started_at: Moment
    finished_at: Moment | None = None


class Annotation(Struct, frozen=True, omit_defaults=True):
    level: Literal["error", "warning", "notice"]
    message: Annotated[str, Meta(max_length=4000)]
    title: Annotated[str, Meta(max_length=200)] = ""
    file: Annotated[str, Meta(max_length=1000)] = ""
    line: Annotated[int, Meta(ge=0, le=1 << 31)] | None = None
