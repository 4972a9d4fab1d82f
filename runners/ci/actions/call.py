"""One use of an action that the runner carries out itself."""

from dataclasses import dataclass
from typing import NoReturn

from domain.workflows.model import Step, WorkflowError
from runners.ci.workplace import Workplace


@dataclass
class Call:
    place: Workplace
    step: Step
    inputs: dict[str, str]
    environment: dict[str, str]
    outputs: dict[str, str]

    def refuse(self, name: str, message: str) -> NoReturn:
        given = self.step.inputs.get(name)
        raise WorkflowError(given.place if given else self.step.place, message)

    def text(self, name: str, default: str = "") -> str:
        return self.inputs.get(name, "").strip() or default

    def required(self, name: str) -> str:
        if not self.text(name):
            self.refuse(name, f"{self.step.action} needs the input {name}")
        return self.text(name)

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.text(name).splitlines() if line.strip()]

    def choice(self, name: str, *choices: str) -> str:
        """The first is the default."""
        chosen = self.text(name, choices[0]).lower()
        if chosen not in choices:
            self.refuse(name, f"{name} must be one of {', '.join(filter(None, choices))}")
        return chosen

    def flag(self, name: str, default: bool = False) -> bool:
        return self.choice(name, *(("true", "false") if default else ("false", "true"))) == "true"

    def number(self, name: str, default: int, most: int) -> int:
        given = self.text(name, str(default))
        if not given.isdecimal() or len(given) > 10 or int(given) > most:
            self.refuse(name, f"{name} must be a whole number from 0 to {most:,}")
        return int(given)
