"""Workflows and composite actions, as GitHub Actions defines them."""

from typing import Any, Literal

from msgspec import Struct

from domain.errors import Invalid

# The first that holds any workflow is the only one read.
FOLDERS = (".myelin/workflows", ".github/workflows")
ENDINGS = (".yml", ".yaml")
MAX_WORKFLOWS = 300

Level = Literal["none", "read", "write"]
InputType = Literal["string", "boolean", "number", "choice", "environment"]


class Place(Struct, frozen=True, array_like=True):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Problem(Struct, frozen=True):
    """Something that is wrong, or that Myelin cannot run."""

    place: Place
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


class WorkflowError(Invalid):
    def __init__(self, place: Place, message: str) -> None:
        self.problem = Problem(place, message)
        super().__init__(str(self.problem))


class Text(Struct, frozen=True, array_like=True):
    """A scalar as text, which may hold `${{ }}`. `domain.workflows.templates` evaluates it."""

    value: str
    place: Place


class Data(Struct, frozen=True, array_like=True):
    """Any JSON value, whose strings may hold `${{ }}`."""

    value: Any
    place: Place


class Step(Struct, frozen=True, omit_defaults=True):
    """It has either `run` or `uses`."""

    place: Place
    id: str | None = None
    name: Text | None = None
    condition: Text | None = None
    run: Text | None = None
    uses: Text | None = None
    # Its `with`, by names in lower case.
    inputs: dict[str, Text] = {}
    env: dict[str, Text] = {}
    shell: Text | None = None
    working_directory: Text | None = None
    continue_on_error: Text | None = None
    timeout_minutes: Text | None = None

    @property
    def action(self) -> str | None:
        """One of `native.INPUTS` whatever pins it, or `./FOLDER`; else it is unsupported."""
        if self.uses is None:
            return None
        uses = self.uses.value.strip()
        return uses if uses.startswith("./") else uses.partition("@")[0].lower()

    def texts(self) -> list[Text]:
        """All that may hold `${{ }}`, but for the condition."""
        scalars = (self.name, self.run, self.shell, self.working_directory)
        switches = (self.continue_on_error, self.timeout_minutes)
        return [*filter(None, (*scalars, *switches)), *self.inputs.values(), *self.env.values()]


class Defaults(Struct, frozen=True, omit_defaults=True):
    shell: Text | None = None
    working_directory: Text | None = None


class Concurrency(Struct, frozen=True):
    group: Text
    cancel_in_progress: Text | None = None


class Strategy(Struct, frozen=True, omit_defaults=True):
    matrix: Data | None = None
    fail_fast: Text | None = None
    max_parallel: Text | None = None


class Job(Struct, frozen=True, omit_defaults=True):
    """Its `defaults` and `permissions` take in the workflow's. Its `env` does not."""

    id: str
    place: Place
    name: Text | None = None
    needs: tuple[str, ...] = ()
    condition: Text | None = None
    runs_on: Data | None = None
    strategy: Strategy = Strategy()
    env: dict[str, Text] = {}
    defaults: Defaults = Defaults()
    outputs: dict[str, Text] = {}
    concurrency: Concurrency | None = None
    # A scope that is left out has no access. None leaves it to the default.
    permissions: dict[str, Level] | None = None
    timeout_minutes: Text | None = None
    continue_on_error: Text | None = None
    steps: tuple[Step, ...] = ()
    # If it has any, it fails instead of starting.
    unsupported: tuple[Problem, ...] = ()


class Filter(Struct, frozen=True):
    """The patterns under a key such as `branches`, or under `branches-ignore`."""

    patterns: tuple[str, ...]
    ignores: bool = False


class DispatchInput(Struct, frozen=True, omit_defaults=True):
    name: str
    type: InputType = "string"
    description: str = ""
    required: bool = False
    default: str | None = None
    options: tuple[str, ...] = ()


class Trigger(Struct, frozen=True, omit_defaults=True):
    place: Place
    types: tuple[str, ...] | None = None
    branches: Filter | None = None
    tags: Filter | None = None
    paths: Filter | None = None
    inputs: tuple[DispatchInput, ...] = ()
    crons: tuple["Cron", ...] = ()


class Cron(Struct, frozen=True):
    expression: str
    zone: str = "UTC"


class Workflow(Struct, frozen=True, omit_defaults=True):
    file: str
    name: str
    # By the event's name. None if the file is too broken to tell.
    triggers: dict[str, Trigger] | None
    run_name: Text | None = None
    env: dict[str, Text] = {}
    concurrency: Concurrency | None = None
    # Each comes after those that it needs.
    jobs: tuple[Job, ...] = ()
    # With this it has no jobs, and each of its runs fails.
    problem: Problem | None = None

    def job(self, identity: str) -> Job:
        return next(job for job in self.jobs if job.id == identity)


def names_of(name: str, file: str) -> list[str]:
    """All that someone may call a workflow, in lower case."""
    base = file.rpartition("/")[2]
    return [each.lower() for each in (name, file, base, base.rpartition(".")[0])]


class ActionInput(Struct, frozen=True):
    required: bool = False
    default: Text | None = None


class Action(Struct, frozen=True):
    """A composite action. Its inputs are by names in lower case."""

    name: str
    inputs: dict[str, ActionInput]
    outputs: dict[str, Text]
    steps: tuple[Step, ...]
