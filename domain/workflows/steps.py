"""Reads steps, and the composite actions that are made of them."""

import re

from domain.workflows import native
from domain.workflows.document import Element, read_document
from domain.workflows.model import (
    Action,
    ActionInput,
    Problem,
    Step,
    Text,
    WorkflowError,
)

IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,99}")
MAX_STEPS = 500

_STEP_KEYS = (
    *("id", "name", "if", "run", "uses", "with", "env", "shell", "working-directory"),
    *("continue-on-error", "timeout-minutes"),
)

Keys = dict[str, Element]


def text_at(keys: Keys, key: str) -> Text | None:
    return keys[key].text() if key in keys and keys[key].value is not None else None


def texts_at(keys: Keys, key: str) -> dict[str, Text]:
    return keys[key].texts() if key in keys else {}


def keys_at(keys: Keys, key: str, known: tuple[str, ...] | None = None) -> Keys:
    return keys[key].mapping(known) if key in keys else {}


def string_at(keys: Keys, key: str) -> str:
    return keys[key].string() if key in keys else ""


def read_steps(owner: Element) -> tuple[Step, ...]:
    listed = owner.mapping().get("steps")
    if listed is None or not isinstance(listed.value, list) or not listed.value:
        raise (listed or owner).error("steps must be a list of at least one step")
    if len(listed.value) > MAX_STEPS:
        raise listed.error(f"There may be {MAX_STEPS} steps")
    steps, taken = tuple(map(_read_step, listed.value)), set()
    for step in steps:
        if step.id is None:
            continue
        if step.id.lower() in taken or not IDENTIFIER.fullmatch(step.id):
            rule = "must be unique, and of letters, digits, - and _"
            raise WorkflowError(step.place, f"The step's id {step.id[:100]} {rule}")
        taken.add(step.id.lower())
    return steps


def _read_step(element: Element) -> Step:
    keys = element.mapping(_STEP_KEYS)
    step = Step(
        place=element.place,
        id=string_at(keys, "id") or None,
        name=text_at(keys, "name"),
        condition=keys["if"].condition() if "if" in keys else None,
        run=text_at(keys, "run"),
        uses=text_at(keys, "uses"),
        inputs={name.lower(): text for name, text in texts_at(keys, "with").items()},
        env=texts_at(keys, "env"),
        shell=text_at(keys, "shell"),
        working_directory=text_at(keys, "working-directory"),
        continue_on_error=text_at(keys, "continue-on-error"),
        timeout_minutes=text_at(keys, "timeout-minutes"),
    )
    if (step.run is None) == (step.uses is None):
        raise element.error("A step needs either run or uses")
    return step


def unsupported_in(steps: tuple[Step, ...]) -> list[Problem]:
    problems = []
    for step in steps:
        if step.uses and step.action not in native.INPUTS and not str(step.action).startswith("./"):
            message = f"The action {step.uses.value[:200]} is not supported"
            problems.append(Problem(step.uses.place, message))
        for name, problem in native.unknown_inputs(step).items():
            given = step.inputs[name].value.strip()
            # An expression may come to nothing, which only the runner can tell.
            if given and "${{" not in given:
                problems.append(problem)
    return problems


def parse_action(file: str, content: bytes) -> Action:
    """An `action.yml`. It raises `WorkflowError` for one that is wrong or unsupported."""
    root = read_document(file, content)
    keys = root.mapping()
    runs = keys.get("runs", root)
    using = runs.mapping().get("using", runs)
    if str(using.value).lower() != "composite":
        raise using.error("Only an action with `using: composite` is supported")
    steps = read_steps(runs)
    for problem in unsupported_in(steps):
        raise WorkflowError(problem.place, problem.message)
    for step in steps:
        if step.run and not step.shell:
            raise WorkflowError(step.place, "In a composite action, run needs a shell")
    inputs = {name.lower(): each.mapping() for name, each in keys_at(keys, "inputs").items()}
    outputs = {name: text_at(e.mapping(), "value") for name, e in keys_at(keys, "outputs").items()}
    return Action(
        name=string_at(keys, "name") or file,
        inputs={
            name: ActionInput(string_at(each, "required") == "true", text_at(each, "default"))
            for name, each in inputs.items()
        },
        outputs={name: text for name, text in outputs.items() if text},
        steps=steps,
    )
