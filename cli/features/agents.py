import sys
from argparse import SUPPRESS, ArgumentTypeError, Namespace
from functools import partial

import msgspec

from cli.connection import connect
from cli.derived import (
    AnyOperation,
    add_described_verbs,
    add_verb,
    add_worded_verbs,
    send,
    show,
)
from cli.layout import Group, Layout
from cli.output import details
from cli.verbs import Verbs
from client.terminal import inert
from domain.agents.operations import CREATE_AGENT, EDIT_AGENT, Agent
from domain.agents.run_operations import Run, RunToken, StartRun
from domain.gates.operations import APPROVE_GATE, REJECT_GATE, SHOW_GATE, Gate
from domain.inputs import parse_input
from domain.tools.operations import SHOW_TOOL, ToolView

AGENT_VERBS = Group("agent", "Manage your agents, and decide what they ask for")
RUN_VERBS = Group("agent run", "See and end an agent's runs")
GATE_VERBS = Group("agent gate", "See what awaits a decision")
TOOL_VERBS = Group("tool", "See the tools that an agent can be given")
MCP_VERBS = Group("mcp", "Serve an agent's tools to an MCP client")

AGENT = Layout(Agent, ("id", "name", "acts_for", "runtime", "status"), "{name} is {status}")
RUN = Layout(Run, ("id", "status", "started_at", "reason"), "Run {id} is {status}")
RUN_TOKEN = Layout(RunToken, (), "{token}")
GATE = Layout(Gate, ("id", "status", "asked_by", "title"), "")
TOOL = Layout(ToolView, ("name", "capability", "approval", "description"), "")

_OUTCOMES = {
    "approved": "Approved",
    "done": "Approved and done",
    "failed": "Approved, but not done",
    "rejected": "Rejected",
}


def add_verbs(verbs: Verbs) -> None:
    add_worded_verbs(
        verbs,
        {
            CREATE_AGENT: "Created {name}, an agent for {acts_for}: {id}",
            EDIT_AGENT: "{name} has these tools: {tools}",
        },
    )
    add_described_verbs(verbs, {SHOW_TOOL: _tool_text, SHOW_GATE: _gate_text})
    add_verb(verbs, REJECT_GATE, partial(_decide, REJECT_GATE))
    approve = add_verb(verbs, APPROVE_GATE, partial(_decide, APPROVE_GATE), without=["edit"])
    approve.add_argument(
        "--edit",
        dest="edits",
        action="append",
        type=_edit,
        default=[],
        metavar="FIELD=TEXT",
        help="Approve it with this text in a field that its card calls editable",
    )
    serve = verbs.add_client("mcp serve", "Run as an MCP server on stdio, as one agent", _serve)
    serve.add_argument("--as", dest="agent", required=True, help="The agent's id or name")
    serve.add_argument(
        "--caveat", action="append", default=SUPPRESS, help="Keep only this capability's tools"
    )
    serve.add_argument("--repo", default=SUPPRESS, help="Keep the run to this one repository")


def _edit(typed: str) -> tuple[str, str]:
    field, has_text, text = typed.partition("=")
    if not has_text:
        raise ArgumentTypeError("write it as FIELD=TEXT")
    return field, text


def _serve(arguments: Namespace) -> None:
    # The SDK takes most of a second to import.
    from client.mcp_agent import serve_as_agent

    fields = {
        name: value for name, value in vars(arguments).items() if name in StartRun.__struct_fields__
    }
    serve_as_agent(connect(arguments).client, parse_input(StartRun, fields))


def _tool_text(tool: ToolView) -> str:
    heading = {"over MCP": tool.mcp_name, "capability": tool.capability, "approval": tool.approval}
    lines = [f"{tool.name}: {tool.description}\n\n{details(heading)}\n\nArguments:"]
    for name, schema in tool.input_schema["properties"].items():
        kind = "|".join(schema.get("enum", ())) or schema["type"]
        needed = ", required" if name in tool.input_schema["required"] else ""
        lines.append(f"  {name} ({kind}{needed})  {schema.get('description', '')}".rstrip())
    return "\n".join(lines)


def _decide(operation: AnyOperation, arguments: Namespace) -> None:
    arguments.edit = dict(getattr(arguments, "edits", ()))
    response = send(connect(arguments), operation, arguments)
    gate = msgspec.json.decode(response, type=Gate)
    outcome = _OUTCOMES.get(gate.status, gate.status.capitalize())
    show(operation, response, arguments, f"{outcome}: {{title}}")
    if gate.outcome:
        sys.exit(f"myelin: {inert(gate.outcome)}")


def _gate_text(gate: Gate) -> str:
    heading = {
        "status": gate.status,
        "asked by": gate.asked_by,
        "expires": gate.expires_at if gate.status == "pending" else None,
        "decided by": gate.decided_by,
        "note": gate.note,
        "outcome": gate.outcome,
        "edited": gate.edited,
        "editable": gate.editable if gate.may_decide else None,
        "page": gate.web_url,
    }
    sections = {
        "Why": "\n".join(gate.reasons),
        # As JSON, so that no text in it can pass for another field.
        "Input": msgspec.json.format(msgspec.json.encode(gate.input)).decode(),
        **gate.facts,
    }
    parts = [gate.title, details(heading)]
    parts += [f"{name}:\n  " + text.replace("\n", "\n  ") for name, text in sections.items()]
    if gate.may_decide:
        parts.append(f"myelin agent approve {gate.id}\nmyelin agent reject {gate.id}")
    return "\n\n".join(parts)
