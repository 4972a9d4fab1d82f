"""Gates' cards, and the decisions on them."""

from collections.abc import Iterable

from domain.gates.model import GATE_REF
from domain.gates.operations import APPROVE_GATE, LIST_GATES, REJECT_GATE, SHOW_GATE, Gate
from domain.inbox.operations import InboxItem
from edge.web.doorway import wanted_path
from edge.web.forms import Actions, submit
from edge.web.templating import redirect
from edge.web.visit import Page, Visit, page

_ACTIONS: Actions = {"approve": APPROVE_GATE, "reject": REJECT_GATE}


async def cards_among(visit: Visit, items: Iterable[InboxItem]) -> dict[str, Gate]:
    """By the ids of their items."""
    held = (item for item in items if item.subject.kind == GATE_REF)
    return {item.id: await visit.query(SHOW_GATE, gate=item.subject.ref) for item in held}


@page("/gates")
async def list_page(visit: Visit) -> Page:
    asked = visit.asked("state", "cursor")
    gates = await visit.query(LIST_GATES, **asked)
    return visit.render("agents/gates.html", gates=gates, state=asked.get("state", "pending"))


def _edits(visit: Visit, gate: Gate) -> dict[str, str]:
    """A browser changes a text area's line endings, which is no edit."""
    typed = {name: visit.form.get(f"edit.{name}") for name in gate.editable}
    return {
        name: text
        for name, text in typed.items()
        if text is not None and text.splitlines() != gate.input[name].splitlines()
    }


@page("/gates/{gate:str}", "GET", "POST")
async def gate_page(visit: Visit) -> Page:
    gate = await visit.query(SHOW_GATE, gate=visit.path("gate"))
    done, refusal = await submit(visit, _ACTIONS, gate=gate.id, edit=_edits(visit, gate))
    back = wanted_path(visit.request)
    if done:
        return redirect(back or f"{visit.root}/gates/{gate.id.removeprefix('gate:')}")
    return visit.render("agents/gate.html", refusal, gate=gate, back=back)
