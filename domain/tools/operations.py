"""Listing tools, and calling one for a run."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Struct, field

from domain.access import the_organisation
from domain.agents.authority import USE_TOOLS
from domain.agents.model import AGENT_DATA
from domain.inputs import Input, Locator, about
from domain.operations import Command, Page, Query, Route

CallStatus = Literal["done", "pending", "failed", "rejected", "expired", "withdrawn"]


class ToolView(Struct):
    name: str
    mcp_name: str
    description: str
    # What a caveat must name for a run to keep it.
    capability: str
    mutates: bool
    approval: Literal["always", "sometimes", "never"]
    input_schema: dict[str, Any]


class Called(Struct, omit_defaults=True):
    """What became of a call that was not refused. All but `done` are a gate's doing."""

    status: CallStatus
    result: dict[str, Any] | None = None
    gate: str | None = None
    message: str = ""
    # While it is pending: the key to repeat the call under, and the gate's page and last moment.
    idempotency_key: str | None = None
    web_url: str | None = None
    expires_at: datetime | None = None


class EveryTool(Input, frozen=True):
    pass


class NameTool(Input, frozen=True):
    tool: Annotated[Locator, about("Its name, such as issues.view")]


class CallTool(NameTool, frozen=True):
    arguments: dict[str, Any] = field(default_factory=dict)
    key: Annotated[Locator, about("The idempotency key, if the arguments hold none")] | None = None


class AskApproval(NameTool, frozen=True):
    arguments: dict[str, Any]
    gate: str


LIST_TOOLS = Query(
    name="tools.list",
    help="List the tools that an agent can be given. A run sees only its own",
    input=EveryTool,
    output=Page[ToolView],
    capability=USE_TOOLS,
    resource=the_organisation,
    routes=(Route("GET", "/tools"),),
    cli="tool list",
)

SHOW_TOOL = Query(
    name="tools.show",
    help="Show a tool and its arguments",
    input=NameTool,
    output=ToolView,
    capability=USE_TOOLS,
    resource=the_organisation,
    routes=(Route("GET", "/tools/{tool}"),),
    cli="tool show",
    positionals=("tool",),
)

# It decides nothing itself. What it changes, it changes through commands under the call's key.
CALL_TOOL = Query(
    name="tools.call",
    help="Call a tool, with a run's token",
    input=CallTool,
    output=Called,
    capability=USE_TOOLS,
    resource=the_organisation,
    routes=(Route("POST", "/tools/{tool}/call"),),
)

ASK_APPROVAL = Command(
    name="tools.ask_approval",
    help="Hold a tool call at a gate",
    input=AskApproval,
    output=type(None),
    capability=USE_TOOLS,
    resource=the_organisation,
    seals=AGENT_DATA,
)
