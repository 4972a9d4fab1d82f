from datetime import UTC, datetime
from typing import Any

from domain.inbox import operations as inbox
from domain.inbox.operations import InboxItem
from domain.mail.operations import CHOOSE_MAIL, SHOW_MAIL
from domain.operations import Command
from edge.api import json_response
from edge.web import templating
from edge.web.agents.gates import cards_among
from edge.web.forms import submit
from edge.web.templating import with_query
from edge.web.visit import Page, Visit, page

_ACTIONS: dict[str, Command[Any, Any, Any]] = {
    "open": inbox.READ_ITEM,
    "read": inbox.READ_ITEM,
    "unread": inbox.UNREAD_ITEM,
    "snooze": inbox.SNOOZE_ITEM,
    "read-all": inbox.READ_ALL,
    "mail": CHOOSE_MAIL,
}


@page("/inbox", "GET", "POST")
async def inbox_page(visit: Visit) -> Page:
    asked = visit.asked("view", "state", "cursor")
    done, refusal = await submit(visit, _ACTIONS)
    if isinstance(done, InboxItem) and visit.form["action"] == "open":
        # Where it led while unread, which may be another comment than the latest.
        fragment = visit.form.get("fragment", "")
        is_plain = fragment.isascii() and fragment.replace("-", "").isalnum()
        return templating.redirect(done.subject.web_url + (f"#{fragment}" if is_plain else ""))
    if done:
        return visit.redirect(with_query("/inbox", **asked))
    drawn_at = datetime.now(UTC)
    items = await visit.query(inbox.LIST_INBOX, **asked)
    return visit.render(
        "inbox.html",
        refusal,
        items=items,
        cards=await cards_among(visit, items.items),
        views=(await visit.query(inbox.LIST_VIEWS)).items,
        mail=await visit.query(SHOW_MAIL),
        view=asked.get("view", inbox.ALL),
        state=asked.get("state", "open"),
        drawn_at=drawn_at,
    )


@page("/inbox/count")
async def unread_count(visit: Visit) -> Page:
    """The sidebar asks for it after a page has loaded, so that no page waits for it."""
    return json_response(await visit.query(inbox.COUNT_UNREAD))
