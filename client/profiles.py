"""Named profiles, in `config.toml`. It holds a reference to each credential, never the token."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from client.files import write_privately
from domain.errors import Refusal, Unauthenticated


class Profile(msgspec.Struct, omit_defaults=True):
    edge: str
    tenant: str
    user: str
    # None once it is signed out.
    credential: str | None = None
    # Whether the token was made for this profile, and so ends with it.
    owns_token: bool = False
    project: str | None = None
    project_prefix: str | None = None


class Config(msgspec.Struct, omit_defaults=True):
    active: str | None = None
    profiles: dict[str, Profile] = {}

    def named(self, name: str) -> Profile:
        if name not in self.profiles:
            raise Unauthenticated(
                f"There is no profile {name}. Run: myelin --profile {name} --edge URL auth login"
            )
        return self.profiles[name]

    def name_for(self, edge: str | None) -> str | None:
        """The active profile, unless it is for another Edge than the one asked for."""
        fitting = [name for name, each in self.profiles.items() if edge in (None, each.edge)]
        if self.active in fitting:
            return self.active
        if len(fitting) > 1:
            raise Refusal(f"Choose a profile with --profile: {', '.join(fitting)}")
        return next(iter(fitting), None)


def config_path() -> Path:
    home = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(home, "myelin", "config.toml")


def read_config() -> Config:
    try:
        return msgspec.toml.decode(config_path().read_text("utf-8-sig"), type=Config)
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except (OSError, UnicodeError, msgspec.DecodeError) as error:
        raise Refusal(f"Cannot read {config_path()}: {error}") from None


@contextmanager
def editing_config() -> Iterator[Config]:
    """Saves what the block changed. Commands that run at once take turns."""
    path = config_path()
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with path.with_name(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            config = read_config()
            yield config
            # Resolved, so that a link into someone's dotfiles stays a link.
            write_privately(path.resolve(), msgspec.toml.encode(config))
    except OSError as error:
        raise Refusal(f"Cannot write {error.filename or path}: {error.strerror}") from None
