"""`myelin observe`, `queue`, `skills` and `skill`."""

import os
import sys
from argparse import Namespace
from contextlib import suppress
from functools import partial
from hashlib import sha256

import msgspec

from cli.connection import asked_edge, choose_profile, connect, token_in_environment
from cli.derived import AnyOperation, add_verb, add_worded_verbs, run_printing, send
from cli.layout import Group, Layout
from cli.output import print_result
from cli.verbs import Verbs
from client.api import ApiError
from client.profiles import read_config
from client.skills import spool
from client.skills.directory import Synced, changes_a_file, sync
from client.terminal import inert
from domain.errors import Invalid, Refusal
from domain.skills import operations
from domain.skills.operations import Candidate, Drawing, PendingReview, Recorded, SharedSkill, Skill

SKILL_VERBS = Group("skill", "Grow, correct and share skills")

CANDIDATE = Layout(Candidate, ("id", "observations", "title", "last_seen"), "")
SKILL = Layout(
    Skill, ("name", "status", "promoted_because", "observations", "confidence", "used_at"), ""
)
REVIEW = Layout(PendingReview, ("id", "rule", "title", "excerpt"), "")
SHARED = Layout(SharedSkill, ("name", "project", "shared_by", "description"), "")

_DONE: dict[AnyOperation, str] = {
    operations.PROMOTE: "Promoted",
    operations.GIVE_FEEDBACK: "Noted that for",
    operations.MARK_USED: "Noted a use of",
    operations.ARCHIVE: "Archived",
    operations.RESTORE: "Restored",
}


class _Hook(msgspec.Struct):
    transcript_path: str
    session_id: str = ""


def add_verbs(verbs: Verbs) -> None:
    for operation in (operations.OBSERVE, *_DONE):
        add_verb(verbs, operation, partial(_change, operation))
    add_worded_verbs(
        verbs,
        {
            operations.DISMISS: "Dismissed it; {count} are left",
            operations.UNSHARE: "Took it back; the project keeps {count}",
            operations.SHARE: "It awaits a maintainer: myelin agent approve {id}",
        },
    )
    graph = add_verb(verbs, operations.DRAW_SKILL, _graph)
    graph.add_argument("--svg", action="store_true", help="Print a picture instead")
    verbs.add_client("skill sync", "Bring this machine's skill files up to date", _sync)
    verbs.add_client("skill mcp", "Serve the skill tools over MCP on stdio, as you", _serve)
    verbs.add_client("skill ingest", "Stage a session for review; a SessionEnd hook", _ingest)


def _destination(arguments: Namespace) -> str:
    """Who is signed in where, without asking the credential store, which may be slow."""
    if token := token_in_environment(arguments):
        return f"{asked_edge(arguments)} {sha256(token.encode()).hexdigest()[:16]}"
    profile = choose_profile(read_config(), arguments)[1]
    return f"{profile.edge} {profile.tenant} {profile.user}"


def _files_in_words(done: Synced) -> list[str]:
    return [
        *(f"Wrote {path}" for path in done.written),
        *(f"Removed {path}" for path in done.removed),
        *(f"Kept your edit of {path}; delete it to take the server's" for path in done.kept),
    ]


def _in_words(recorded: Recorded) -> str:
    if skill := recorded.skill:
        return (
            f"{'Promoted' if recorded.outcome == 'promoted' else 'That is the skill'} {skill.name}"
        )
    candidate = recorded.candidate
    assert candidate
    start = "This source was counted already for" if recorded.outcome == "repeat" else "Queued as"
    return f"{start} {candidate.id}; {candidate.needs} more will promote it"


def _change(operation: AnyOperation, arguments: Namespace) -> None:
    connection = connect(arguments)
    output = msgspec.json.decode(send(connection, operation, arguments), type=operation.output)
    said = (
        _in_words(output) if isinstance(output, Recorded) else f"{_DONE[operation]} {output.name}"
    )
    try:
        files = sync(connection.client) if changes_a_file(output) else Synced()
    except (ApiError, OSError) as error:
        raise Refusal(f"{said}, but cannot write its file: {error}") from None
    print_result(arguments, output, "\n".join([said, *_files_in_words(files)]))
    _refuse_failures(files)


def _refuse_failures(done: Synced) -> None:
    if done.failed:
        raise Refusal(
            f"Cannot change {'; '.join(done.failed)}. Mend that, and run: myelin skill sync"
        )


def _graph(arguments: Namespace) -> None:
    def print_drawing(drawing: Drawing) -> None:
        print(inert(drawing.svg if arguments.svg else drawing.dot).rstrip())

    run_printing(operations.DRAW_SKILL, print_drawing, arguments)


def _sync(arguments: Namespace) -> None:
    client = connect(arguments).client
    try:
        done = sync(client)
        staged = spool.deliver(client, _destination(arguments))
    except OSError as error:
        raise Refusal(str(error)) from None
    lines = _files_in_words(done) + [f"Staged {staged} items for review"] * bool(staged)
    otherwise = "Nothing was changed" if done.failed else "Everything is up to date"
    print_result(arguments, done, "\n".join(lines) or otherwise)
    _refuse_failures(done)


def _serve(arguments: Namespace) -> None:
    from client.skills.mcp import serve_skill_tools

    serve_skill_tools(connect(arguments).client, _destination(arguments))


def _ingest(arguments: Namespace) -> None:
    """The hook has little time, so it only notes the session, and a child does the rest."""
    try:
        hook = msgspec.json.decode(sys.stdin.buffer.read(), type=_Hook)
    except msgspec.DecodeError as error:
        raise Invalid(f"Give the hook's JSON, with transcript_path, on stdin: {error}") from None
    destination, transcript = None, os.path.abspath(os.path.expanduser(hook.transcript_path))
    with suppress(Refusal):
        destination = _destination(arguments)
    try:
        spool.hold(spool.Entry(destination, (hook.session_id or transcript)[-300:], transcript))
    except OSError as error:
        raise Refusal(f"Cannot note the session: {error}") from None
    if os.fork():
        os._exit(0)
    _leave_the_hook()
    spool.digest()
    # Whatever is not taken now goes with the next session, or the next `skill sync`.
    with suppress(ApiError, Refusal):
        spool.deliver(connect(arguments).client, _destination(arguments))


def _leave_the_hook() -> None:
    """Its caller waits for the pipes to close, and may signal its process group."""
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
