"""One's own account, tokens and keys, and the organisation's people."""

import dataclasses

from commands.tokens import known_scopes
from domain.accounts.model import MIN_PASSWORD_LENGTH
from domain.accounts.operations import (
    INVITE_USER,
    RESET_PASSWORD,
    SET_EMAIL,
    SHOW_ACCOUNT,
    UNLINK_PROVIDER,
    Welcome,
)
from domain.errors import Refusal
from domain.people.operations import (
    DEACTIVATE_USER,
    LIST_USERS,
    MANAGE_USERS,
    REACTIVATE_USER,
    SET_ROLE,
)
from domain.tokens.operations import CREATE_TOKEN, LIST_TOKENS, REVOKE_TOKEN, NewToken
from domain.tokens.ssh_operations import ADD_SSH_KEY, LIST_SSH_KEYS, REMOVE_SSH_KEY
from edge.requests import core_of
from edge.web.doorway import provider_name
from edge.web.forms import submit
from edge.web.passwords import save_password
from edge.web.single_sign_on import leave_for_provider
from edge.web.visit import Page, Visit, page

_SAVED = {
    "email": "Your e-mail address is saved.",
    "password": "Your password is saved, and your other browsers are signed out.",
    "link": "Single sign-on is linked.",
    "unlink": "Single sign-on is unlinked.",
}


async def afresh(visit: Visit) -> Visit:
    """For showing a secret: no redirect can carry one, so the page is drawn after the change."""
    session = await core_of(visit.request).refresh(visit.session)
    return dataclasses.replace(visit, session=session, form={})


@page("/settings", "GET", "POST")
async def account_page(visit: Visit) -> Page:
    account, action = await visit.query(SHOW_ACCOUNT), visit.form.get("action")
    after = f"/settings?saved={action}"
    try:
        if action == "password":
            return await save_password(visit.request, visit.session, visit.form, visit.root + after)
        if action == "link":
            return await leave_for_provider(visit.request, visit.session, visit.root + after)
        saved, refusal = await submit(visit, {"email": SET_EMAIL, "unlink": UNLINK_PROVIDER})
        if saved:
            return visit.redirect(after)
    except Refusal as error:
        refusal = error
    return visit.render(
        "settings/account.html",
        refusal,
        account=account,
        provider=provider_name(visit.request),
        shortest=MIN_PASSWORD_LENGTH,
        notice=_SAVED.get(visit.asked("saved").get("saved", "")),
    )


@page("/settings/tokens", "GET", "POST")
async def tokens_page(visit: Visit) -> Page:
    scope = [value for name, value in visit.form.items() if name.startswith("scope-")]
    made, refusal = await submit(
        visit, {"create": CREATE_TOKEN, "revoke": REVOKE_TOKEN}, scope=scope
    )
    if isinstance(made, NewToken):
        visit = await afresh(visit)
    elif made:
        return visit.redirect("/settings/tokens")
    areas: dict[str, list[str]] = {}
    for known in known_scopes():
        areas.setdefault(known.rpartition(":")[0], []).append(known)
    tokens = await visit.query(LIST_TOKENS, **visit.asked("cursor"))
    return visit.render("settings/tokens.html", refusal, made=made, tokens=tokens, areas=areas)


@page("/settings/ssh-keys", "GET", "POST")
async def ssh_keys_page(visit: Visit) -> Page:
    title = visit.form.get("title", "").strip() or None
    done, refusal = await submit(visit, {"add": ADD_SSH_KEY, "remove": REMOVE_SSH_KEY}, title=title)
    if done:
        return visit.redirect("/settings/ssh-keys")
    keys = await visit.query(LIST_SSH_KEYS, **visit.asked("cursor"))
    return visit.render("settings/ssh_keys.html", refusal, keys=keys)


@page("/settings/people", "GET", "POST")
async def people_page(visit: Visit) -> Page:
    welcome, refusal = await submit(visit, {"invite": INVITE_USER})
    if welcome:
        visit = await afresh(visit)
    return visit.render(
        "settings/people.html",
        refusal,
        people=await visit.query(LIST_USERS, **visit.asked("cursor")),
        welcome=welcome,
        may_manage=visit.may(MANAGE_USERS),
    )


@page("/settings/people/{user:str}", "GET", "POST")
async def person_page(visit: Visit) -> Page:
    access = visit.session.access
    access.require(MANAGE_USERS, access.organisation)
    person = access.find_person(visit.path("user"))
    done, refusal = await submit(
        visit,
        {
            "role": SET_ROLE,
            "reset": RESET_PASSWORD,
            "deactivate": DEACTIVATE_USER,
            "reactivate": REACTIVATE_USER,
            "revoke": REVOKE_TOKEN,
            "remove": REMOVE_SSH_KEY,
        },
        user=person.id,
    )
    if isinstance(done, Welcome):
        visit = await afresh(visit)
    elif done:
        # An owner who changed their own standing may no longer open this page.
        is_self = person.id == access.person.id
        return visit.redirect("/settings/people" if is_self else f"/settings/people/{person.name}")
    return visit.render(
        "settings/person.html",
        refusal,
        person=person,
        welcome=done,
        tokens=await visit.query(LIST_TOKENS, user=person.id, **visit.asked("cursor")),
        keys=await visit.query(LIST_SSH_KEYS, user=person.id, limit=1000),
    )
