"""The export: a signed checkpoint, then every event up to it, one JSON object a line."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

import msgspec
from msgspec.structs import replace

from domain.audit.chain import ChainCheck, Fault, SignedCheckpoint, Verdict
from domain.errors import Invalid
from domain.events import Record


class ExportedEvent(msgspec.Struct, forbid_unknown_fields=True):
    position: int
    stream: str
    version: int
    name: str
    subject: str
    actor: str
    delegator: str | None
    cause: str | None
    depth: int
    at: datetime
    # JSON as text, because the chain hashes its exact bytes.
    data: str
    hash: str


_decode_event = msgspec.json.Decoder(ExportedEvent).decode
_encoder = msgspec.json.Encoder()


def exported(record: Record) -> ExportedEvent:
    return ExportedEvent(*msgspec.structs.astuple(record)[:-1], record.hash.hex())  # type: ignore[call-arg]


def as_lines(objects: Sequence[ExportedEvent | SignedCheckpoint]) -> bytes:
    return _encoder.encode_lines(objects)


def read_checkpoint(line: bytes) -> SignedCheckpoint:
    try:
        return msgspec.json.decode(line, type=SignedCheckpoint)
    except msgspec.DecodeError:
        raise Invalid(
            "The file does not start with a signed checkpoint, as an export does"
        ) from None


def written_lines(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Without what an editor may have added: a byte order mark, and empty lines."""
    return filter(None, (line.removeprefix(b"\xef\xbb\xbf").strip() for line in lines))


def verify_export(
    file: Iterable[bytes], earlier: Sequence[SignedCheckpoint], key_fingerprint: str | None
) -> Verdict:
    lines = written_lines(file)
    own = read_checkpoint(next(lines, b""))
    check = ChainCheck([own, *earlier])
    for line in lines:
        try:
            event = _decode_event(line)
            fields = msgspec.structs.astuple(event)[:-1]
            check.take([Record(*fields, bytes.fromhex(event.hash))])  # type: ignore[call-arg]
        except ValueError:
            check.take_unreadable()
    verdict, end = check.verdict(), own.checkpoint.position
    signers = {signed.signature.key_fingerprint for signed in (own, *earlier)}
    if verdict.fault:
        return verdict
    if len(signers | {key_fingerprint or own.signature.key_fingerprint}) > 1:
        stranger = f"The export is signed by another key, {own.signature.key_fingerprint}"
        return replace(verdict, fault=Fault("unsigned", end, stranger))
    if verdict.events > end:
        added = f"Events from {end + 1} on were added after the export was signed"
        return replace(verdict, fault=Fault("unsigned", end + 1, added))
    return verdict
