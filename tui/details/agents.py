import json
from collections.abc import Iterable
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.widgets import Input

from domain.automations.operations import LIST_FIRINGS, PAUSE, RESUME, SHOW_AUTOMATION
from domain.gates.operations import APPROVE_GATE, REJECT_GATE, SHOW_GATE
from tui.details.detail import Detail
from tui.text import ago, facts, heading, plain, state


class GateDetail(Detail):
    BINDINGS: ClassVar[list[BindingType]] = [("a", "approve", "Approve"), ("r", "reject", "Reject")]
    # Its card is in the inbox of whoever may decide it.
    topic = "inbox"
    _is_mine_to_decide = False

    async def draw(self) -> tuple[str, Iterable[Text]]:
        gate = await self.edge.call(SHOW_GATE, gate=self.about)
        self._is_mine_to_decide = gate.may_decide and gate.status == "pending"
        decided = gate.decided_by and f"decided by {gate.decided_by}"
        parts = [
            facts(state(gate.status), f"asked by {gate.asked_by}", decided, gate.outcome, gate.note)
        ]
        parts += [plain(reason, "yellow") for reason in gate.reasons]
        for name, value in (*gate.input.items(), *gate.facts.items()):
            text = value if isinstance(value, str) else json.dumps(value, indent=2)
            parts.append(
                Text.assemble(plain(name, "bold"), "\n" if "\n" in text else ": ", plain(text))
            )
        return gate.title, parts

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._is_mine_to_decide or action not in ("approve", "reject")

    def action_approve(self) -> None:
        self.ask(
            "Approve exactly this, once?",
            "Approve",
            lambda _: self.edge.call(APPROVE_GATE, gate=self.about),
        )

    def action_reject(self) -> None:
        self.ask(
            "Reject it, with a reason if you like",
            "Reject",
            lambda note: self.edge.call(REJECT_GATE, gate=self.about, note=note),
            Input(),
        )


class AutomationDetail(Detail):
    BINDINGS: ClassVar[list[BindingType]] = [("p", "pause", "Pause or resume")]
    topic = "automations"
    _is_paused = False

    async def draw(self) -> tuple[str, Iterable[Text]]:
        rule = await self.edge.call(SHOW_AUTOMATION, automation=self.about)
        firings = await self.edge.call(LIST_FIRINGS, automation=self.about)
        self._is_paused = rule.status == "paused"
        spent = f"{rule.cost_minor_units:,} minor units spent"
        return f"On {rule.event}", [
            facts(state(rule.status), rule.agent, rule.repo, rule.branch, rule.where, spent),
            plain(f"\n{rule.task}"),
            heading(f"{rule.firings} of at most {rule.max_firings} firings"),
            *(
                facts(ago(one.fired_at), state(one.status), one.subject_title, one.reason)
                for one in firings.items
            ),
        ]

    def action_pause(self) -> None:
        verb, command = ("Resume", RESUME) if self._is_paused else ("Pause", PAUSE)
        self.ask(
            f"{verb} this automation?",
            verb,
            lambda _: self.edge.call(command, automation=self.about),
        )
