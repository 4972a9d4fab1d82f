"""The server's side of `git push`, as gitprotocol-pack(5) describes it."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import urlencode

from dulwich.protocol import pkt_line

from commands.core import Core
from commands.git.receive import receive_push
from commands.session import Session
from domain.errors import Refusal, TooLarge
from domain.git.model import GIT, RefUpdate
from domain.git.names import BRANCHES, NO_OBJECT, PULLS, ref_bytes, ref_text
from domain.git.operations import READ_REFS, Push, ReadRefs
from edge.git.wire import FLUSH, WireReader

CAPABILITIES = (
    b"report-status delete-refs side-band-64k quiet atomic push-options ofs-delta "
    b"object-format=sha1"
)
MAX_OPTIONS = 100
MAX_UPDATES = 200_000
MAX_COMMAND_BYTES = 64 << 20
# A pkt-line's 65,520 bytes, less its length and its band.
SIDE_BAND_BYTES = 65_515

_COMMAND = re.compile(rb"([0-9a-f]{40}) ([0-9a-f]{40}) ([^\\]{1,4096})", re.DOTALL)


def _advertised_ref(name: bytes, target: bytes) -> bytes:
    """Hiding the pull requests' refs keeps `git push --mirror` from trying to delete them."""
    return b"" if name.startswith(PULLS.encode()) else pkt_line(b"%s %s\n" % (target, name))


async def advertise(core: Core, session: Session, repo: str) -> bytes:
    state = await core.query(session, READ_REFS, ReadRefs(repo))
    lines = core.stores.repositories.listings.lines(repo, state, _advertised_ref)
    first = lines[0] if lines else _advertised_ref(b"capabilities^{}", NO_OBJECT.encode())
    return b"".join([pkt_line(b"%s\0%s\n" % (first[4:-1], CAPABILITIES)), *lines[1:], FLUSH])


async def receive(core: Core, session: Session, repo: str, wire: WireReader) -> bytes:
    updates, capabilities = await _read_commands(wire)
    if not updates:
        # Git has nothing to push, or is seeing whether it is signed in before a large push.
        return b""
    options = await _read_options(wire) if b"push-options" in capabilities else []
    pack = wire.pack(is_expected=any(update.new != NO_OBJECT for update in updates))
    push = Push(repo, updates, b"atomic" in capabilities, options)
    advice = ""
    try:
        # Over SSH, the client may have dwelt on the advertisement for long.
        session = await core.refresh(session)
        refused = await receive_push(core, session, push, pack)
        advice = await _advice(session, repo, [u for u in updates if u.ref not in refused])
    except Refusal as refusal:
        # Git reads no answer until it has sent everything, and prints only a ref's own reason.
        async for _ in pack:
            pass
        refused = dict.fromkeys((update.ref for update in updates), str(refusal))
    if b"side-band-64k" not in capabilities:
        return _report(updates, refused)
    return _in_band(b"\2", advice.encode()) + _in_band(b"\1", _report(updates, refused)) + FLUSH


def fatal(refusal: Refusal) -> bytes:
    """For a push that was not read to its end, so that no ref can be given the reason."""
    return _in_band(b"\3", f"{refusal}\n".encode())


async def _advice(session: Session, repo_id: str, moved: Sequence[RefUpdate]) -> str:
    """Where to open a pull request, for someone who has pushed one new branch."""
    if len(moved) != 1 or moved[0].old != NO_OBJECT or not moved[0].ref.startswith(BRANCHES):
        return ""
    if (await session.snapshot.load(GIT, repo_id)).default_ref in (None, moved[0].ref):
        return ""
    query = urlencode({"head": moved[0].ref.removeprefix(BRANCHES)})
    name = session.access.find_repo(repo_id).name
    return f"Open a pull request: {session.web_url(f'/repos/{name}/-/pulls/new?{query}')}\n"


async def _read_options(wire: WireReader) -> list[str]:
    options = []
    while (line := await wire.line()) is not None:
        options.append(line.decode(errors="replace").strip())
        if len(options) > MAX_OPTIONS:
            raise TooLarge(f"A push may have at most {MAX_OPTIONS} options")
    return options


async def _read_commands(wire: WireReader) -> tuple[list[RefUpdate], list[bytes]]:
    updates: list[RefUpdate] = []
    capabilities: list[bytes] = []
    received = 0
    while (line := await wire.line()) is not None:
        received += len(line) + 4
        if received > MAX_COMMAND_BYTES or len(updates) >= MAX_UPDATES:
            raise TooLarge(f"A push may move at most {MAX_UPDATES:,} refs")
        # A shallow client's boundary changes nothing: its pack is complete here, or is refused.
        if line.startswith(b"shallow "):
            continue
        command, _, offered = line.removesuffix(b"\n").partition(b"\0")
        capabilities = capabilities or offered.split()
        parts = _COMMAND.fullmatch(command)
        if parts is None:
            raise Refusal("The push is malformed, or its repository does not use SHA-1")
        updates.append(RefUpdate(ref_text(parts[3]), parts[1].decode(), parts[2].decode()))
    return updates, capabilities


def _report(updates: Sequence[RefUpdate], refused: Mapping[str, str]) -> bytes:
    lines = [b"unpack ok\n"]
    for update in updates:
        name = ref_bytes(update.ref)
        reason = refused.get(update.ref)
        lines.append(b"ng %s %s\n" % (name, reason.encode()) if reason else b"ok %s\n" % name)
    return b"".join(map(pkt_line, lines)) + FLUSH


def _in_band(band: bytes, content: bytes) -> bytes:
    starts = range(0, len(content), SIDE_BAND_BYTES)
    return b"".join(pkt_line(band + content[at : at + SIDE_BAND_BYTES]) for at in starts)
