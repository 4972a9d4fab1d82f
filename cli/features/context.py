"""Choosing the profile and the project that commands use."""

import os
import sys
from argparse import Namespace

import msgspec

from cli.connection import (
    active_project,
    choose_profile,
    connect,
    connect_as,
    token_in_environment,
)
from cli.derived import add_verb, send, show
from cli.layout import Group
from cli.output import details, print_json, print_result, wants_json
from cli.tables import print_table
from cli.verbs import Verbs
from client.profiles import Config, Profile, editing_config, read_config
from domain.errors import Invalid
from domain.projects.operations import CREATE_PROJECT, SHOW_PROJECT, ProjectView

CONTEXT_VERBS = Group("context", "Choose the profile and the project that commands use")


def add_verbs(verbs: Verbs) -> None:
    verbs.add_client("context list", "List your profiles", _list)
    verbs.add_client("context current", "Show the profile and the project in use", _current)
    use = verbs.add_client("context use", "Make a profile, or its --project, the default", _use)
    use.add_argument("name", metavar="PROFILE", nargs="?")
    use.add_argument("--no-project", action="store_true", help="Forget the profile's project")
    add_verb(verbs, CREATE_PROJECT, _create_project)


def _describe(config: Config, name: str) -> dict[str, object]:
    profile = config.profiles[name]
    return {
        "profile": name,
        "active": name == config.active,
        "edge": profile.edge,
        "tenant": profile.tenant,
        "user": profile.user,
        "signed_in": profile.credential is not None,
        "project": profile.project,
        "project_prefix": profile.project_prefix,
    }


def _list(arguments: Namespace) -> None:
    config = read_config()
    if wants_json(arguments):
        items = [_describe(config, name) for name in config.profiles]
        print_json(msgspec.json.encode({"items": items, "next_cursor": None}))
    elif not config.profiles:
        print("You have no profile. Make one: myelin --edge URL auth login", file=sys.stderr)
    else:
        rows = [_row(name, each, name == config.active) for name, each in config.profiles.items()]
        print_table(("profile", "edge", "tenant", "user", "project", "active"), rows)


def _row(name: str, profile: Profile, is_active: bool) -> list[str]:
    user = profile.user if profile.credential else "(signed out)"
    return [
        name,
        profile.edge,
        profile.tenant,
        user,
        profile.project_prefix or "-",
        "*" * is_active,
    ]


def _current(arguments: Namespace) -> None:
    current: dict[str, object]
    if token_in_environment(arguments):
        connection = connect(arguments)
        project = active_project(connection, arguments)
        current = {"profile": None, "edge": connection.client.edge, "project": project}
    else:
        config = read_config()
        current = _describe(config, choose_profile(config, arguments)[0])
        if project := getattr(arguments, "project", None) or os.environ.get("MYELIN_PROJECT"):
            current |= {"project": project, "project_prefix": None}
    shown = {name: value for name, value in current.items() if not isinstance(value, bool)}
    print_result(arguments, current, details(shown))


def _use(arguments: Namespace) -> None:
    locator = getattr(arguments, "project", None)
    if not (arguments.name or locator or arguments.no_project):
        raise Invalid("Name a profile, or a project with --project")
    if arguments.name:
        arguments.profile = arguments.name
    name, profile = choose_profile(read_config(), arguments)
    if locator:
        client = connect_as(name, profile).client
        _remember(name, client.call(SHOW_PROJECT, SHOW_PROJECT.input(locator)))
    elif arguments.no_project:
        _remember(name, None)
    with editing_config() as config:
        config.active = arguments.name or config.active
    prefix = config.named(name).project_prefix
    text = f"Using {name} at {profile.edge}" + (f", in the project {prefix}" if prefix else "")
    print_result(arguments, _describe(config, name), text)


def _remember(name: str, project: ProjectView | None) -> None:
    with editing_config() as config:
        profile = config.named(name)
        profile.project = project.id if project else None
        profile.project_prefix = project.prefix if project else None


def _create_project(arguments: Namespace) -> None:
    connection = connect(arguments)
    response = send(connection, CREATE_PROJECT, arguments)
    show(CREATE_PROJECT, response, arguments)
    if connection.name:
        _remember(connection.name, msgspec.json.decode(response, type=ProjectView))
