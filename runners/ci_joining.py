"""Hands the CI runner of `myelin up` a token for each organisation that comes to have a job."""

from pathlib import Path

from commands.ci.runners import join_built_in
from commands.core import Core
from domain.ci.queue import JobOffered
from runners.ci.settings import read_runner_settings
from runners.reactors import Reaction, Reactor
from store.shelves import replacing


def tokens_directory(data: Path) -> Path:
    return data / "run" / "ci-tokens"


async def hand_over_token(core: Core, org: str) -> None:
    file = tokens_directory(core.stores.settings.data_dir) / f"{org}.token"
    if not file.exists():
        token = await join_built_in(core, org)
        with replacing(file) as written:
            written.write(token.encode())


async def _join(reaction: Reaction) -> None:
    await hand_over_token(reaction.session.core, reaction.session.org)


JOINING = Reactor("ci-joining", (JobOffered,), _join, lambda _: read_runner_settings().jobs > 0)
