from argparse import Namespace
from functools import partial

from cli.derived import (
    add_described_verbs,
    add_verb,
    add_worded_verbs,
    run_printing,
)
from cli.layout import Group, Layout
from cli.output import details
from cli.verbs import Verbs
from client.terminal import inert
from domain.automations.operations import (
    CREATE_AUTOMATION,
    SHOW_AUTOMATION,
    SHOW_RESULT,
    Automation,
    EventKind,
    Firing,
)
from domain.hosted.operations import Result

AUTOMATION_VERBS = Group("automation", "Have hosted agents answer events")

AUTOMATION = Layout(
    Automation,
    ("id", "status", "event", "agent", "firings", "cost_minor_units", "last_error"),
    "Automation {id} is {status}",
)
FIRING = Layout(
    Firing,
    ("id", "status", "run", "cost_minor_units", "fired_at", "subject", "reason"),
    "Firing {id} is {status}",
)
EVENT_KIND = Layout(EventKind, ("name", "subject_type", "payload"), "")
RESULT = Layout(Result, (), "Erased the result of run {id}")


def add_verbs(verbs: Verbs) -> None:
    add_worded_verbs(verbs, {CREATE_AUTOMATION: "Created an automation on {event}: {id}"})
    add_described_verbs(verbs, {SHOW_AUTOMATION: _automation_text})
    result = add_verb(verbs, SHOW_RESULT, _show_result)
    result.add_argument("--steps", action="store_true", help="Also print every step of the run")


def _automation_text(shown: Automation) -> str:
    heading = {
        "status": shown.status,
        "event": shown.event,
        "repo": shown.repo,
        "branch": shown.branch,
        "where": shown.where,
        "runs as": f"{shown.agent} ({shown.run_as})",
        "model": "none; it plays a script" if shown.script else None,
        "caveats": shown.caveats,
        "approval": "before each run" if shown.require_human_approval else None,
        "each run": f"{shown.budget_minor_units:,} minor units, {shown.max_turns} turns, "
        f"{shown.max_minutes} min",
        "firings": f"{shown.firings:,} of {shown.max_firings:,}",
        "cost": f"{shown.cost_minor_units:,} minor units",
        "last error": shown.last_error,
        "page": shown.web_url,
    }
    return f"{details(heading)}\n\n{shown.task}"


def _show_result(arguments: Namespace) -> None:
    run_printing(SHOW_RESULT, partial(_print_result, with_steps=arguments.steps), arguments)


def _print_result(result: Result, with_steps: bool) -> None:
    heading = {
        "status": result.status,
        "reason": result.reason,
        "model": result.model,
        "cost": f"{result.cost_minor_units:,} of {result.budget_minor_units:,} minor units",
        "unconfirmed": result.unconfirmed_minor_units or None,
        "tokens": f"{result.input_tokens:,} in, {result.output_tokens:,} out",
        "trace": result.ref,
    }
    print(inert(details(heading)))
    for step in result.steps if with_steps else ():
        lines = "\n".join(filter(None, [step.arguments, step.text])).replace("\n", "\n  ")
        print(inert(f"\n{step.tool or step.kind}:\n  {lines}"))
    missing = "This result has been erased." if result.is_erased else "It has given no answer."
    print(inert(f"\n{missing if result.answer is None else result.answer}"))
