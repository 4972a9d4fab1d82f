"""Secrets go in and are listed by name. Only a job's assignment ever opens one."""

from commands.ci.records import sealing_as_ci, secrets_of
from commands.handlers import answers, as_it_is, decides
from commands.session import Session
from commands.transaction import Transaction
from domain.access import Access
from domain.ci.secrets import MAX_SECRETS, SECRETS, SecretRemoved, SecretSet, SecretState
from domain.ci.setting_operations import (
    LIST_SECRETS,
    REMOVE_SECRET,
    SET_SECRET,
    NameOwner,
    NameSecret,
    SetSecret,
)
from domain.ci.views import Secret
from domain.errors import Invalid, NotFound
from domain.operations import Page
from domain.projects.model import Project
from domain.repos.model import Repo

Owner = Repo | Project


def _show(access: Access, name: str, secret: SecretState) -> Secret:
    is_projects = access.directory.projects.find(secret.stream_id) is not None
    setter = access.directory.name_of(secret.actor)
    return Secret(name, "project" if is_projects else "repo", setter, secret.at)


def _subject(tx: Transaction, owner: Owner) -> str:
    return tx.ref("git/repo" if isinstance(owner, Repo) else "project/project", owner.handle)


@decides(SET_SECRET, present=as_it_is)
async def set_secret(tx: Transaction, owner: Owner, request: SetSecret) -> Secret:
    value = (await sealing_as_ci(tx)).seal(request.value, SECRETS, owner.id)
    secrets = await tx.append(
        SECRETS, owner.id, _subject(tx, owner), SecretSet(request.name, value)
    )
    if len(secrets) > MAX_SECRETS:
        raise Invalid(f"A repository or a project may have {MAX_SECRETS} secrets")
    return _show(tx.access, request.name, secrets[request.name])


@decides(REMOVE_SECRET, present=as_it_is)
async def remove_secret(tx: Transaction, owner: Owner, request: NameSecret) -> Secret:
    secret = (await tx.load(SECRETS, owner.id)).get(request.name)
    if secret is None:
        raise NotFound(f"{owner.handle} has no secret {request.name} of its own")
    await tx.append(SECRETS, owner.id, _subject(tx, owner), SecretRemoved(request.name))
    return _show(tx.access, request.name, secret)


@answers(LIST_SECRETS)
async def list_secrets(session: Session, owner: Owner, _: NameOwner) -> Page[Secret]:
    if isinstance(owner, Repo):
        secrets = await secrets_of(session.snapshot, owner)
    else:
        secrets = await session.snapshot.load(SECRETS, owner.id)
    return Page([_show(session.access, name, secrets[name]) for name in sorted(secrets)])
