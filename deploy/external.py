"""An installation that is wholly in external services, so that its processes share no disk."""

import os
from pathlib import Path

from deploy import installation, soundness
from deploy.installation import Environment
from store.settings import Settings, SetupError, read_settings

# Each, with what would go wrong without it.
_REQUIRED = {
    "MYELIN_DATABASE_URL": "for the log",
    "MYELIN_S3_URL": "or large blobs would stay on one machine",
    "MYELIN_KEYRING_URL": "or keys would stay on one machine",
    "MYELIN_MASTER_KEY": "or each machine would make its own",
    "MYELIN_NATS_URL": "for the feed",
    "MYELIN_VALKEY_URL": "or each Edge would have its own limits and presence",
    "MYELIN_PUBLIC_URL": "for links",
}


def is_meant(data: Path) -> bool:
    """Whether an operator's command is for such an installation, and not one of `myelin up`."""
    if not os.environ.get("MYELIN_DATABASE_URL") or installation.announced(data):
        return False
    return not (_missing() and (data / "run" / "up.lock").exists())


def read_environment(data: Path) -> Environment:
    if missing := _missing():
        listed = "; ".join(f"{name}, {_REQUIRED[name]}" for name in missing)
        raise SetupError(f"Outside `myelin up`, every machine needs the same {listed}")
    return installation.operators_environment(data)


def checked_settings(environment: Environment) -> Settings:
    settings = read_settings(installation.without_owner(environment))
    soundness.require_current_schema(settings)
    soundness.require_finished_restore(settings)
    soundness.require_same_places(settings)
    return settings


def _missing() -> list[str]:
    return [name for name in _REQUIRED if not os.environ.get(name)]
