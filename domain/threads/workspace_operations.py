"""What is done in a thread's workspace."""

from typing import Annotated

from msgspec import Meta, Struct

from domain.agents.model import AGENT_DATA
from domain.inputs import Limit, Locator, about, rule
from domain.operations import Command, Query, Route
from domain.repos.operations import READ_REPOS, RepoLocator
from domain.roles import Capability, Rank
from domain.threads.model import Layer
from domain.threads.operations import KEEP_THREADS, THREADS_PATH, NameThread, the_thread
from domain.tools.declaration import Tool

READ_WORKSPACE = Capability("workspace.read", Rank.MEMBER)
WRITE_WORKSPACE = Capability("workspace.write", Rank.MEMBER)
RUN_IN_WORKSPACE = Capability("workspace.run", Rank.MEMBER)

MAX_COMMAND_SECONDS = 600

_PATH = THREADS_PATH + "/{thread}/workspace"

FilePath = Annotated[str, Meta(min_length=1, max_length=1024), about("Within /workspace")]


class Ran(Struct):
    ref: str
    # 128 plus the number, if a signal ended it.
    exit_status: int
    # Standard output and error together.
    output: str
    # The limit at which it was killed.
    stopped: str | None


class WorkspaceFile(Struct):
    ref: str
    path: str
    size: int


class WorkspaceText(WorkspaceFile):
    text: str


class WorkspaceEntry(Struct):
    name: str
    kind: str
    size: int


class WorkspaceListing(Struct):
    ref: str
    items: list[WorkspaceEntry]
    next_cursor: str | None


class BroughtIn(Struct):
    ref: str
    path: str
    # False if a clone was there already. Then only its `origin/` branches and tags have moved.
    is_new: bool


class ShellPass(Struct):
    """All that `ssh` needs, beside the private key."""

    host: str
    port: int
    user: str
    host_key: str
    expires_in: int


class RunCommand(NameThread, frozen=True):
    command: Annotated[
        str, rule("must have 1 to 30,000 characters", r"\S", 30_000), about("A shell script")
    ]
    seconds: Annotated[
        int, Meta(ge=1, le=MAX_COMMAND_SECONDS), about(f"Time limit, up to {MAX_COMMAND_SECONDS}")
    ] = 50


class ReadFile(NameThread, frozen=True):
    path: FilePath


class WriteFile(ReadFile, frozen=True):
    text: Annotated[str, Meta(max_length=1_000_000), about("All of its new content")]


class ListFiles(NameThread, frozen=True):
    path: FilePath = "."
    limit: Limit = 100
    # A name has 255 bytes at most, and one that is not UTF-8 is shown in four characters.
    cursor: Annotated[str, Meta(max_length=1020), about("The name to start after")] | None = None


class Checkout(NameThread, frozen=True):
    repo: RepoLocator
    branch: Annotated[Locator, about("If not the default one")] | None = None
    path: Annotated[FilePath, about("Where to put it, if not under its name")] | None = None


class AskForShell(NameThread, frozen=True):
    public_key: Annotated[
        str,
        rule("must be an Ed25519 key in OpenSSH's form", r"^ssh-ed25519 [\w+/]{68}(\s|$)", 400),
        about("Made for this one connection"),
    ]


class SaveWorkspace(NameThread, frozen=True):
    # The layer that was on top when this one was made.
    after: str | None
    layer: Layer


RUN_COMMAND = Command(
    name="workspace.run",
    help="Run a command in a thread's sandbox, in /workspace. Only files there last. It has no "
    "network unless the thread's `network` is true, and no input",
    input=RunCommand,
    output=Ran,
    capability=RUN_IN_WORKSPACE,
    resource=the_thread,
    routes=(Route("POST", _PATH + "/commands"),),
    seals=AGENT_DATA,
    tool=Tool(("thread", "command", "seconds")),
)

READ_WORKSPACE_FILE = Query(
    name="workspace.read_file",
    help="Read a text file in a thread's workspace",
    input=ReadFile,
    output=WorkspaceText,
    capability=READ_WORKSPACE,
    resource=the_thread,
    routes=(Route("GET", _PATH + "/file"),),
    tool=Tool(("thread", "path"), long_text="text"),
)

WRITE_WORKSPACE_FILE = Command(
    name="workspace.write_file",
    help="Create or replace a text file in a thread's workspace",
    input=WriteFile,
    output=WorkspaceFile,
    capability=WRITE_WORKSPACE,
    resource=the_thread,
    routes=(Route("PUT", _PATH + "/file"),),
    seals=AGENT_DATA,
    tool=Tool(("thread", "path", "text")),
)

LIST_WORKSPACE_FILES = Query(
    name="workspace.list_files",
    help="List a directory of a thread's workspace",
    input=ListFiles,
    output=WorkspaceListing,
    capability=READ_WORKSPACE,
    resource=the_thread,
    routes=(Route("GET", _PATH + "/files"),),
    tool=Tool(("thread", "path", "limit", "cursor")),
)

CHECKOUT = Command(
    name="workspace.checkout",
    help="Clone a repository into a thread's workspace, or fetch into the clone that is there. "
    "Nothing can be pushed from it. An agent also needs the tool git.read_file",
    input=Checkout,
    output=BroughtIn,
    capability=WRITE_WORKSPACE,
    resource=the_thread,
    routes=(Route("POST", _PATH + "/checkouts"),),
    seals=AGENT_DATA,
    tool=Tool(("thread", "repo", "branch", "path"), also=(READ_REPOS,)),
)

# It records nothing: the pass is signed, and the caller's credential is checked at each use.
ASK_FOR_SHELL = Query(
    name="workspace.shell",
    help="Get a pass with which one key can open a shell in a thread's workspace, for a minute",
    input=AskForShell,
    output=ShellPass,
    capability=RUN_IN_WORKSPACE,
    resource=the_thread,
    routes=(Route("POST", _PATH + "/shell-passes"),),
)

SAVE_WORKSPACE = Command(
    name="workspace.save",
    help="Record a layer of a workspace that has been stored",
    input=SaveWorkspace,
    output=type(None),
    capability=KEEP_THREADS,
    resource=the_thread,
)
