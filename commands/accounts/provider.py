"""Signs in whom the OpenID provider vouched for. Only issuer and subject say who that is."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from commands import people
from commands.accounts.profile import show
from commands.core import Core
from commands.handlers import decides
from commands.privacy.erasing import on_erasure
from commands.session import Session
from commands.tokens import act_as, issue_token, reveal
from commands.transaction import Transaction
from domain.access import ANONYMOUS
from domain.accounts import joining
from domain.accounts.model import ACCOUNT, BINDING, BindingSet, EmailSet, ProviderSet
from domain.accounts.operations import (
    LINK_PROVIDER,
    SET_EMAIL,
    SHOW_ACCOUNT,
    SIGN_IN_WITH_PROVIDER,
    UNLINK_PROVIDER,
    MyAccount,
    ProviderProof,
    SetEmail,
)
from domain.errors import Conflict, Forbidden, Invalid
from domain.inputs import parse_input
from domain.people.model import Person, SessionsEnded, UserErased, is_taken
from domain.people.operations import AddUser
from domain.refs import Organisation
from domain.tokens.model import ACCOUNT_SCOPE, Token
from domain.tokens.operations import NewToken
from store import log

NOT_A_MEMBER = (
    "That account is not linked to anyone here. If you have a password, sign in with it and link "
    "the account in Settings. Otherwise ask an owner for an invitation"
)


async def admit(core: Core, session: Session, claims: Mapping[str, Any]) -> NewToken:
    """Signs an anonymous caller in, or links the provider's account to one who is known."""
    identity = msgspec.json.encode(["binding", claims["iss"], claims["sub"]])
    binding = core.stores.keyring.installation_key.fingerprint(identity)[:16].hex()
    if session.access.person is ANONYMOUS:
        name = joining.name_from(claims) or f"user-{binding[:8]}"
        proof = ProviderProof(binding, name if await _may_join(session, claims) else None)
        started = await core.execute(session, SIGN_IN_WITH_PROVIDER, proof)
    else:
        started = await core.execute(session, LINK_PROVIDER, ProviderProof(binding))

    session = await core.sign_in(started.token, session.base_url)
    email = joining.verified_email(claims)
    if email and not (await core.query(session, SHOW_ACCOUNT, MyAccount())).email:
        # An address that Myelin cannot keep is no reason to turn its owner away.
        with suppress(Invalid):
            await core.execute(session, SET_EMAIL, parse_input(SetEmail, {"email": email}))
    return started


async def _may_join(session: Session, claims: Mapping[str, Any]) -> bool:
    first, *_ = await log.list_organisations(session.stores.database)
    setting, organisation = session.stores.settings.oidc_join or "", session.access.organisation
    rules = joining.rules_for(setting, organisation.name, organisation == first)
    return joining.may_join(rules, claims)


async def _bind(tx: Transaction, person: Person, binding: str | None) -> None:
    subject = tx.ref("identity/user", person.name)
    if earlier := (await tx.load(ACCOUNT, person.id)).binding:
        await tx.append(BINDING, earlier, subject, BindingSet(None))
    if binding:
        await tx.append(BINDING, binding, subject, BindingSet(person.id))
    await tx.append(ACCOUNT, person.id, subject, ProviderSet(binding))


@on_erasure(ACCOUNT_SCOPE)
async def close_account(tx: Transaction, person: Person) -> None:
    await _bind(tx, person, None)
    await tx.append(ACCOUNT, person.id, tx.ref("identity/user", person.name), EmailSet(None))
    await people.change(tx, person, UserErased(person.id))


@decides(SIGN_IN_WITH_PROVIDER, present=reveal)
async def start_session(tx: Transaction, organisation: Organisation, proof: ProviderProof) -> Token:
    everyone = tx.access.directory.people
    if bound := await tx.load(BINDING, proof.binding):
        if not everyone[bound].active:
            raise Forbidden("Your account has been deactivated")
        return await issue_token(tx, everyone[bound], "session")
    # A namesake may be this very person, who would be stranded in a second account.
    if proof.join_as is None or is_taken(everyone, proof.join_as):
        raise Forbidden(NOT_A_MEMBER)
    person = await people.add(tx, organisation, AddUser(proof.join_as))
    act_as(tx, person)
    await _bind(tx, person, proof.binding)
    return await issue_token(tx, person, "session")


@decides(LINK_PROVIDER, present=reveal)
async def link(tx: Transaction, _: Organisation, proof: ProviderProof) -> Token:
    person = tx.access.person
    if await tx.load(BINDING, proof.binding) not in (None, person.id):
        raise Conflict("That account is linked to someone else here")
    await _bind(tx, person, proof.binding)
    # As with a new password. It also spends the invitation, if one led here.
    await people.change(tx, person, SessionsEnded(person.id))
    return await issue_token(tx, person, "session")


@decides(UNLINK_PROVIDER, present=show)
async def unlink(tx: Transaction, _: Organisation, __: MyAccount) -> Person:
    person = tx.access.person
    account = await tx.load(ACCOUNT, person.id)
    if account.binding:
        if account.password_hash is None:
            raise Conflict("Set a password first, or you could not sign in again")
        await _bind(tx, person, None)
    return person
