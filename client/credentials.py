"""Profiles' tokens: in the operating system's store, or in a private file where there is none.

`keyring` is slow to import, so only a profile that uses it pays for that.
"""

import os
from contextlib import closing, suppress
from pathlib import Path

from client.files import write_privately
from client.profiles import Profile, config_path
from domain.errors import Refusal

SERVICE = "myelin"
_IN_KEYRING, _IN_FILE = "keyring:", "file:"
# Ends the name of an entry in the Secret Service, which GNOME and KDE provide.
_ON_THE_DESKTOP = "-secret-service"


def save_token(edge: str, token: str) -> str:
    """Returns the reference. The Edge is kept with the token, so that it is used for no other."""
    import keyring
    from keyring.errors import InitError, KeyringError, NoKeyringError

    name, entry = os.urandom(12).hex(), f"{edge} {token}"
    if type(keyring.get_keyring()).__module__ == "keyring.backends.SecretService":
        name += _ON_THE_DESKTOP
    try:
        keyring.set_password(SERVICE, name, entry)
        # A store that is switched off takes anything and keeps nothing.
        if keyring.get_password(SERVICE, name) == entry:
            return _IN_KEYRING + name
    except (NoKeyringError, InitError):
        pass
    except KeyringError as error:
        raise Refusal(f"The system's credential store refused the token: {error}") from None
    write_privately(_file(_IN_FILE + name), entry.encode())
    return _IN_FILE + name


def load_token(profile: Profile) -> str | None:
    entry = _read(profile.credential) if profile.credential else None
    edge, _, token = (entry or "").partition(" ")
    return token if edge == profile.edge else None


def forget_token(reference: str) -> None:
    if reference.startswith(_IN_FILE):
        _file(reference).unlink(missing_ok=True)
        return
    import keyring

    with suppress(keyring.errors.KeyringError):
        keyring.delete_password(SERVICE, reference.removeprefix(_IN_KEYRING))


def whereabouts(reference: str) -> str:
    is_in_file = reference.startswith(_IN_FILE)
    return str(_file(reference)) if is_in_file else "the system's credential store"


def is_exposed(reference: str) -> bool:
    return reference.startswith(_IN_FILE) and bool(_file(reference).stat().st_mode & 0o077)


def _read(reference: str) -> str | None:
    if reference.startswith(_IN_FILE):
        try:
            return _file(reference).read_text()
        except OSError:
            return None
    name = reference.removeprefix(_IN_KEYRING)
    if name.endswith(_ON_THE_DESKTOP) and (entry := _read_unlocked(name)):
        return entry
    import keyring

    try:
        return keyring.get_password(SERVICE, name)
    except keyring.errors.KeyringError as error:
        raise Refusal(f"The system's credential store cannot be read: {error}") from None


def _read_unlocked(name: str) -> str | None:
    """From the Secret Service, in a third of `keyring`'s time. Unlocking is left to that."""
    import secretstorage

    with suppress(secretstorage.SecretStorageException), closing(secretstorage.dbus_init()) as bus:
        for item in secretstorage.search_items(bus, {"service": SERVICE, "username": name}):
            return item.get_secret().decode()
    return None


def _file(reference: str) -> Path:
    return config_path().with_name("credentials") / Path(reference.removeprefix(_IN_FILE)).name
