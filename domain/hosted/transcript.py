"""What was said in a hosted run, in terms that no provider owns, and the trace that ends it."""

from typing import Any

import msgspec
from msgspec import Struct

from domain.events import Event, Record, StreamKind
from domain.sealed import Sealed

TRACE_REF = "knowledge/trace"


class Brief(Struct, frozen=True, tag="brief"):
    """The first step."""

    task: str
    # What the run is to work on, which other people may have written.
    data: dict[str, Any] = {}
    # Added to the system prompt.
    instructions: str = ""
    # A JSON Schema. The answer must then be JSON that meets it.
    output_schema: dict[str, Any] | None = None
    # If there is one, it is played and no model is asked.
    script: str = ""


class Call(Struct, frozen=True):
    id: str
    tool: str
    # JSON, if the model got it right.
    arguments: str

    def parsed(self) -> dict[str, Any] | None:
        try:
            return msgspec.json.decode(self.arguments, type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError):
            return None


class Reply(Struct, frozen=True, tag="reply"):
    text: str
    calls: tuple[Call, ...] = ()
    # Anthropic wants its own blocks back as they were, signed thinking included.
    blocks: tuple[dict[str, Any], ...] = ()


class Returned(Struct, frozen=True, tag="returned"):
    """Answers the first call that had no answer yet."""

    text: str
    is_error: bool = False
    # Its gate was taken back with nothing done, so the same call again is a new request.
    is_withdrawn: bool = False


class Correction(Struct, frozen=True, tag="correction"):
    """Tells the model why its answer was not taken."""

    text: str


class Mishap(Struct, frozen=True, tag="mishap"):
    """A model call that gave no reply. It is for the run's owner; no model is shown it."""

    text: str


Step = Brief | Reply | Returned | Correction | Mishap


class StepTaken(Event, frozen=True, tag="agent.transcript.extended"):
    # As JSON.
    step: Sealed


def _count(_: int, __: StepTaken, record: Record) -> int:
    return record.version


# Folds are cached, and a transcript can be megabytes, so its readers go to the log.
TRANSCRIPT = StreamKind("transcript", StepTaken, 0, _count, last_wins=True)


class TraceBlock(Struct, frozen=True):
    kind: str
    text: str


class Trace(Struct, frozen=True):
    answer: str
    # The answer, cut as a page is.
    blocks: tuple[TraceBlock, ...]


class TraceWritten(Event, frozen=True, tag="knowledge.trace.written"):
    # A hash of the content, keyed so that it confirms no guess once the run's key is gone.
    fingerprint: str
    content: Sealed


def _written(_: TraceWritten | None, event: TraceWritten, __: Record) -> TraceWritten:
    return event


TRACE = StreamKind[TraceWritten | None]("trace", TraceWritten, None, _written)
