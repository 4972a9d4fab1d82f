"""The next step after a refusal. The Edge names the cause, but knows nothing of this terminal."""

import re
import shlex
from argparse import Namespace
from contextlib import suppress

from cli.connection import choose_profile, login_command, token_in_environment
from client.api import ApiError
from client.profiles import read_config
from domain.errors import Refusal

# By how the Edge names what it did not find: the verb that lists those of its kind.
_LISTS = {
    "Agent": "agent list",
    "Automation": "automation list",
    "Branch": "repo branch list {repo}",
    "Candidate": "queue",
    "Case": "case list",
    "Call": "connection history",
    "Connection": "connection list",
    "Firing": "automation history {automation}",
    "Gate": "agent gate list --state all",
    "Inbox item": "inbox list --state all",
    "Issue": "issue list --state all",
    "Message": "chat history ROOM",
    "Page": "doc page list",
    "Project": "project list",
    "Pull request": "repo pr list {repo} --state all",
    "Relation": "issue relation list {key}",
    "Repository": "repo list",
    "Request": "privacy request list",
    "Revision": "doc page history {page}",
    "Room": "chat list",
    "Runner": "ci runner list",
    "Skill": "skills",
    "Task": "task list",
    "The label": "issue label list",
    "The milestone": "issue milestone list",
    "The status": "issue status list",
    "The type": "issue type list",
    "Thread": "agent thread list",
    "User": "user list",
}
# The same, where that depends on the group of verbs.
_LISTS_IN_GROUP = {
    ("issue", "Attachment"): "issue attachment list {key}",
    ("issue", "Comment"): "issue view {key}",
    ("repo", "Comment"): "repo pr view {repo} {number}",
    ("ci", "Run"): "ci list",
    ("agent", "Run"): "agent run list AGENT",
    ("automation", "Run"): "automation history {automation}",
}
_BY_MESSAGE = {
    r"You need the (reader|writer|maintainer) role": (
        "One of the project's maintainers can grant it: "
        "myelin project member add NAME --role {match[1]}"
    ),
    r"You need the owner role": "`myelin user list` shows who the owners are.",
    r"The prefix .* is taken": "Choose another with --prefix. What has it may be hidden from you.",
    r"The name .* is taken": "Choose another. What has it may be hidden from you.",
    r".* is archived, and so read-only": "A maintainer can undo that: myelin repo unarchive {repo}",
    r"#\d+ cannot be merged yet": "To merge it once nothing is in the way, add --when-ready.",
    r"#\d+ is closed": "To open it again: myelin repo pr reopen {repo} {number}",
    r"#(\d+) is already open": "To see it: myelin repo pr view {repo} {match[1]}",
    r"Issue #?\d+ was not found": "An issue's key starts with its project's prefix, as in DX-1.",
    r"No branch, tag or commit": "`myelin repo branch list {repo}` shows its branches.",
    r"The project already has a room": "`myelin chat list` shows its rooms.",
    r"There is nothing at this address": "`myelin api openapi.json` describes every path.",
    r".* has no secret .* of its own": "For a secret of the whole project, give --project.",
    r".* has no connection ": "`myelin connection list` shows those that it has.",
    r".* has no webhook ": "`myelin webhook list` shows those that it has.",
    r".* has no wedge ": "`myelin wedge list` shows those that it has.",
    r".* has no rule ": "`myelin repo rule list {repo}` shows those that it has.",
    r".* has no workflow ": "`myelin ci workflows --repo {repo}` shows those that it has.",
}


class _Typed(dict[str, object]):
    def __missing__(self, name: str) -> str:
        return name.upper()


def next_step(error: ApiError, arguments: Namespace) -> str | None:
    if error.is_passing or error.status >= 500:
        return _after_outage(error)
    if error.code == "bad_response":
        return "Check the address: --edge, MYELIN_EDGE, or `myelin context current`."
    if error.code == "idempotency_key_reused":
        return "For a new change, give another --idempotency-key, or none."
    if error.status == 401:
        return _signing_in(arguments)
    for pattern, advice in _BY_MESSAGE.items():
        if match := re.match(pattern, str(error)):
            return advice.format_map(_Typed(vars(arguments), match=match))
    if error.status == 404:
        return _finding(str(error), arguments)
    # Many of these messages go on to say what would do.
    if error.status == 422 and not re.search("[;.] ", str(error)):
        return f"`{arguments.verb_parser.prog} --help` has its options, and examples."
    return None


def _after_outage(error: ApiError) -> str:
    advice = "Try again in a moment. `myelin doctor` shows which parts are down."
    if error.status == 0:
        advice = "Check the address, and that Myelin runs there. `myelin up` starts it here."
    if error.key and error.status != 429:
        advice += f"\nTo be sure that it happens only once, add --idempotency-key {error.key}"
    return advice


def _signing_in(arguments: Namespace) -> str | None:
    if arguments.verb_parser.path == "auth login":
        return "`myelin token create` makes one, and on the server `myelin admin token NAME`."
    if token_in_environment(arguments):
        return "Put a live token in MYELIN_TOKEN, or unset it and run: myelin auth login"
    with suppress(Refusal):
        return f"Sign in again: {login_command(choose_profile(read_config(), arguments)[0])}"
    return None


def _finding(message: str, arguments: Namespace) -> str | None:
    verb = arguments.verb_parser.path
    in_group = {kind: v for (group, kind), v in _LISTS_IN_GROUP.items() if verb.startswith(group)}
    if verb == "repo pr open" and message.startswith(f"Branch {getattr(arguments, 'head', '')} "):
        return f"Push it first: git push --set-upstream origin {shlex.quote(arguments.head)}"
    for kind, listing in (_LISTS | in_group).items():
        if message.startswith(f"{kind} "):
            command = listing.format_map(_Typed(vars(arguments)))
            return f"{_source(kind, arguments)}`myelin {command}` shows those that you can see."
    return None


def _source(kind: str, arguments: Namespace) -> str:
    """Where a name came from that was not typed."""
    if kind == "Repository" and hasattr(arguments, "inferred_repo"):
        return "That name is from this checkout's git remote. "
    if kind == "Project" and not hasattr(arguments, "project"):
        return "That name is from MYELIN_PROJECT or `myelin context use --project`. "
    return ""
