"""Starting, reading, writing in and ending a private thread."""

from datetime import datetime
from typing import Annotated, Literal, NamedTuple, Protocol

from msgspec import Meta, Struct

from domain.access import Access
from domain.agents.model import AGENT_DATA
from domain.agents.operations import AgentLocator, the_own_agent
from domain.inputs import Input, Limit, Locator, NumberCursor, about, line, rule
from domain.operations import Command, Page, Query, Route
from domain.roles import Capability, Rank
from domain.threads.model import THREAD_REF
from domain.tools.declaration import Tool

READ_THREADS = Capability("thread.read", Rank.MEMBER)
POST_IN_THREADS = Capability("thread.post", Rank.MEMBER)
MANAGE_THREADS = Capability("thread.manage", Rank.MEMBER)
# No token's scope reaches a capability of the `session` area.
KEEP_THREADS = Capability("session.threads", Rank.OWNER)

THREADS_PATH = "/agent-threads"
MAX_RETENTION_DAYS = 365


class Thread(Struct):
    id: str
    ref: str
    web_url: str
    name: str
    status: Literal["open", "ended"]
    agent: str
    agent_id: str
    # Whether commands in its workspace can reach the internet.
    network: bool
    messages: int
    workspace_files: int
    workspace_bytes: int
    started_at: datetime
    # When it will be shredded, or was.
    ends_at: datetime


class StartedThread(Thread):
    # What the agent was lent in order to take part, because it had no tool for threads.
    tools_lent: tuple[str, ...] = ()


class ThreadMessage(Struct):
    id: str
    # The thread's.
    ref: str
    number: int
    author: str
    body: str
    created_at: datetime


class Conversation(Struct):
    ref: str
    name: str
    # Oldest first. The cursor leads to earlier ones.
    items: list[ThreadMessage]
    next_cursor: str | None


class StartThread(Input, frozen=True):
    name: Annotated[str, line(200), about("The problem that it is about")]
    agent: AgentLocator
    retention_days: Annotated[
        int, Meta(ge=1, le=MAX_RETENTION_DAYS), about("Days from now until it is shredded")
    ] = 7
    network: Annotated[
        bool,
        about(
            "Let its workspace reach the internet. The agent can then send the conversation "
            "and the workspace anywhere, unasked"
        ),
    ] = False


class ListThreads(Input, frozen=True):
    limit: Limit = 100
    cursor: NumberCursor | None = None


class NameThread(Input, frozen=True):
    thread: Annotated[Locator, about("The thread's id or ref")]


class Say(NameThread, frozen=True):
    body: Annotated[str, rule("must have 1 to 30,000 characters", r"\S", 30_000), about("Markdown")]


class ReadHistory(NameThread, frozen=True):
    limit: Limit = 100
    cursor: NumberCursor | None = None


class NamesThread(Protocol):
    @property
    def thread(self) -> str: ...


class ThreadKey(NamedTuple):
    """Only `find_thread` turns it into a thread, and only for its person or its agent."""

    id: str
    project_id: None = None


class OwnThreads(NamedTuple):
    person: str
    project_id: None = None


def the_thread(access: Access, request: NamesThread) -> ThreadKey:
    return ThreadKey(access.organisation.unref(THREAD_REF, request.thread.strip()).lower())


def the_own_threads(access: Access, _: object) -> OwnThreads:
    return OwnThreads(access.person.id)


START_THREAD = Command(
    name="threads.start",
    help="Start a thread that only you and one of your agents can see",
    input=StartThread,
    output=StartedThread,
    capability=MANAGE_THREADS,
    resource=the_own_agent,
    routes=(Route("POST", THREADS_PATH, 201),),
    cli="agent thread start",
    positionals=("name",),
    seals=AGENT_DATA,
)

LIST_THREADS = Query(
    name="threads.list",
    help="List your open threads, newest first",
    input=ListThreads,
    output=Page[Thread],
    capability=READ_THREADS,
    resource=the_own_threads,
    routes=(Route("GET", THREADS_PATH),),
    cli="agent thread list",
    tool=Tool(
        ("limit", "cursor"),
        help="List your private threads with your person. Each has a conversation and a "
        "workspace that outlast your context, so look here for work to continue",
    ),
)

SHOW_THREAD = Query(
    name="threads.show",
    help="Show a thread",
    input=NameThread,
    output=Thread,
    capability=READ_THREADS,
    resource=the_thread,
    routes=(Route("GET", THREADS_PATH + "/{thread}"),),
    cli="agent thread show",
    positionals=("thread",),
)

READ_HISTORY = Query(
    name="threads.read",
    help="Read a thread's latest messages; the cursor leads to earlier ones",
    input=ReadHistory,
    output=Conversation,
    capability=READ_THREADS,
    resource=the_thread,
    routes=(Route("GET", THREADS_PATH + "/{thread}/messages"),),
    cli="agent thread history",
    positionals=("thread",),
    tool=Tool(("thread", "limit", "cursor")),
)

SAY = Command(
    name="threads.post",
    help="Say something in a thread",
    input=Say,
    output=ThreadMessage,
    capability=POST_IN_THREADS,
    resource=the_thread,
    routes=(Route("POST", THREADS_PATH + "/{thread}/messages", 201),),
    cli="agent thread say",
    positionals=("thread", "body"),
    seals=AGENT_DATA,
    tool=Tool(
        ("thread", "body"),
        help="Write to your person in a private thread. Note here what your next context needs",
        creates=True,
    ),
)

END_THREAD = Command(
    name="threads.end",
    help="End a thread now, and shred its conversation and workspace for good",
    input=NameThread,
    output=Thread,
    capability=MANAGE_THREADS,
    resource=the_thread,
    routes=(Route("DELETE", THREADS_PATH + "/{thread}"),),
    cli="agent thread end",
    positionals=("thread",),
)

END_ERASED_THREAD = Command(
    name="threads.end_erased",
    help="End a restored thread whose key has been shredded since the snapshot",
    input=NameThread,
    output=type(None),
    capability=KEEP_THREADS,
    resource=the_thread,
)
