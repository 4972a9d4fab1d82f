"""A job's log: small blobs, end to end."""

import re

from msgspec import Struct

from domain.blobs import Blob
from domain.events import Event, Record, StreamKind

MAX_LOG_BYTES = 64 << 20

# A terminal's control sequences and operating system commands.
ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-B])")
# Around a group of lines, the first of which is its title. No terminal has this private mode.
GROUP_START, GROUP_END = "\x1b[?7701h", "\x1b[?7701l"


def without_escapes(text: str) -> str:
    return ESCAPES.sub("", text)


class Piece(Struct, frozen=True, array_like=True):
    # Where in the log the blob begins. A repeated append may make it overlap the one before.
    offset: int
    blob: Blob

    @property
    def end(self) -> int:
        return self.offset + self.blob.size


class LogAppended(Event, frozen=True, tag="ci.log.appended"):
    piece: Piece


class LogReplaced(Event, frozen=True, tag="ci.log.replaced"):
    """By fewer and larger pieces once its job has ended, and by none when it expires."""

    pieces: tuple[Piece, ...]


class Log(Struct, frozen=True):
    pieces: tuple[Piece, ...] = ()

    @property
    def size(self) -> int:
        return self.pieces[-1].end if self.pieces else 0


def evolve(log: Log, event: LogAppended | LogReplaced, _: Record) -> Log:
    return Log(event.pieces if isinstance(event, LogReplaced) else (*log.pieces, event.piece))


LOG = StreamKind("ci-log", LogAppended | LogReplaced, Log(), evolve)
