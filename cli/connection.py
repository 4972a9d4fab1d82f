"""Which Edge a command goes to, and as whom."""

import os
from argparse import Namespace
from typing import NamedTuple

from client.api import Client
from client.credentials import load_token
from client.edges import edge_address
from client.profiles import Config, Profile, read_config
from domain.errors import Refusal, Unauthenticated

NOT_SIGNED_IN = (
    "You are not signed in. Run `myelin --edge {edge} auth login`, or set MYELIN_EDGE to the "
    "server's address and MYELIN_TOKEN to a token"
)


class Connection(NamedTuple):
    client: Client
    # Both are None where the environment stands in for a profile.
    name: str | None = None
    profile: Profile | None = None


def asked_profile(arguments: Namespace) -> str | None:
    return getattr(arguments, "profile", None) or os.environ.get("MYELIN_PROFILE") or None


def asked_edge(arguments: Namespace) -> str | None:
    edge = getattr(arguments, "edge", None) or os.environ.get("MYELIN_EDGE")
    return edge_address(edge) if edge else None


def token_in_environment(arguments: Namespace) -> str:
    """Naming a profile sets it aside."""
    return "" if asked_profile(arguments) else os.environ.get("MYELIN_TOKEN", "").strip()


def choose_profile(config: Config, arguments: Namespace) -> tuple[str, Profile]:
    name = asked_profile(arguments) or config.name_for(asked_edge(arguments))
    if name is None and token_in_environment(arguments):
        raise Unauthenticated(
            "This needs a saved profile. To make one of your token: "
            'echo "$MYELIN_TOKEN" | myelin auth login --with-token'
        )
    if name is None:
        raise Unauthenticated(NOT_SIGNED_IN.format(edge=asked_edge(arguments) or "URL"))
    profile = config.named(name)
    if hasattr(arguments, "edge") and asked_edge(arguments) != profile.edge:
        raise Refusal(f"The profile {name} is for {profile.edge}, and is used nowhere else")
    return name, profile


def connect(arguments: Namespace) -> Connection:
    if token := token_in_environment(arguments):
        if edge := asked_edge(arguments):
            return Connection(Client(edge, token))
        raise Unauthenticated("MYELIN_TOKEN is set, so set MYELIN_EDGE to its server's address")
    return connect_as(*choose_profile(read_config(), arguments))


def connect_as(name: str, profile: Profile) -> Connection:
    token = load_token(profile)
    if token is None:
        raise Unauthenticated(f"The profile {name} is signed out. Run: {login_command(name)}")
    return Connection(Client(profile.edge, token), name, profile)


def login_command(name: str) -> str:
    return f"myelin --profile {name} auth login"


def active_project(connection: Connection, arguments: Namespace) -> str | None:
    saved = connection.profile.project if connection.profile else None
    return getattr(arguments, "project", None) or os.environ.get("MYELIN_PROJECT") or saved
