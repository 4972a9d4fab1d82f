"""Verbs that act on the installation in a data directory, with no sign-in.

The server's modules are imported only when one of them runs, to keep client verbs quick.
"""

from argparse import SUPPRESS, ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import msgspec

from cli.layout import Group
from cli.operator import add_operator_verb
from cli.output import print_json, wants_json
from cli.tables import print_table
from cli.verbs import Verbs
from client.terminal import inert

DEFAULT_PORT = 7420

SERVE_VERBS = Group("serve", "Run one of Myelin's processes on external services")
ADMIN_VERBS = Group("admin", "Manage this installation's organisations, people and tokens")
ORG_VERBS = Group("admin org", "Manage organisations")
USER_VERBS = Group("admin user", "Manage people")
PROJECTION_VERBS = Group("projection", "Inspect and rebuild the read models")


def add_verbs(verbs: Verbs) -> None:
    add = partial(add_operator_verb, verbs)

    def for_a_person(parser: ArgumentParser) -> ArgumentParser:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--org", help="The organisation (default: the first)")
        return parser

    up = add("up", "Run Myelin and the services that it needs, in the foreground", _up)
    edge = add("serve edge", "Serve pages, the API, git and SSH", _serve_edge)
    add("serve projector", "Keep the read models and the search index up to date", _serve_projector)
    add("serve runner", "Run the relay, timers, reactors, mail and hosted agents", _serve_runner)
    migrate = add("migrate", "Set up or upgrade an installation in external services", _migrate)
    for parser in (up, edge):
        parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="Default: %(default)s")
        parser.add_argument("--ssh-port", type=int, help="For SSH (default: the port plus 2)")
        parser.add_argument("--host", default="127.0.0.1", help="Where to listen (%(default)s)")
    for parser in (up, migrate):
        parser.add_argument("--org", metavar="NAME", help="The name of the first organisation")

    org = add("admin org add", "Add an organisation, with its own owner, admin", _add_organisation)
    org.add_argument("name", metavar="NAME")
    user = for_a_person(add("admin user add", "Add a person", _add_user))
    user.add_argument("--role", choices=("member", "owner"), default="member")
    for_a_person(add("admin token", "Print a new token for a person", _token))
    for_a_person(add("admin link", "Print a one-time sign-in link for a person", _link))
    for_a_person(add("admin reset", "Print a link with which a person sets a password", _reset))

    listing = add("projection list", "Show each read model and how far behind it is", _projections)
    listing.add_argument("--json", action="store_true", default=SUPPRESS)
    rebuild = add("projection rebuild", "Rebuild read models from the log", _rebuild)
    rebuild.add_argument("name", metavar="NAME", nargs="?", help="Default: all of them")


def _up(data: Path, arguments: Namespace) -> None:
    from deploy.up import up

    up(data, arguments.host, arguments.port, arguments.ssh_port, arguments.org)


def _serve_edge(data: Path, arguments: Namespace) -> None:
    from deploy.processes.standalone import serve_edge

    serve_edge(data, arguments.host, arguments.port, arguments.ssh_port)


def _serve_projector(data: Path, _: Namespace) -> None:
    from deploy.processes.standalone import serve_projector

    serve_projector(data)


def _serve_runner(data: Path, _: Namespace) -> None:
    from deploy.processes.standalone import serve_runner

    serve_runner(data)


def _migrate(data: Path, arguments: Namespace) -> None:
    from deploy.admin import migrate

    link = f"myelin admin link admin --org {migrate(data, arguments.org)}"
    print(f"The installation is up to date. Sign its first owner in with: {link}")


def _add_organisation(data: Path, arguments: Namespace) -> None:
    from deploy.admin import add_organisation, administer

    name = administer(data, add_organisation, arguments.name)
    print(f"Added {name}. Sign its owner in with: myelin admin link admin --org {name}")


def _add_user(data: Path, arguments: Namespace) -> None:
    from deploy.admin import add_user, administer

    user = administer(data, add_user, arguments.org, arguments.name, arguments.role)
    link = f"myelin admin link {user.name} --org {user.organisation}"
    print(f"Added {user.name}. Sign them in with: {link}")


def _token(data: Path, arguments: Namespace) -> None:
    from deploy.admin import administer, issue_token

    print(administer(data, issue_token, arguments.org, arguments.name))


def _link(data: Path, arguments: Namespace) -> None:
    from deploy.admin import administer, issue_link

    print(administer(data, issue_link, arguments.org, arguments.name))


def _reset(data: Path, arguments: Namespace) -> None:
    from deploy.admin import administer, issue_reset_link

    print(administer(data, issue_reset_link, arguments.org, arguments.name))


def _projections(data: Path, arguments: Namespace) -> None:
    from deploy.admin import administer, list_projections

    reports = administer(data, list_projections)
    if wants_json(arguments):
        print_json(msgspec.json.encode({"items": reports, "next_cursor": None}))
        return
    rows = [
        [r.name, r.group, r.state, str(r.position), str(r.lag), str(len(r.parked))] for r in reports
    ]
    print_table(("name", "group", "state", "position", "lag", "parked"), rows)
    for parked in (stream for report in reports for stream in report.parked):
        print(
            inert(
                f"{parked.projection} parked {parked.stream} at {parked.position}: {parked.error}"
            )
        )


def _rebuild(data: Path, arguments: Namespace) -> None:
    from deploy.admin import administer, rebuild_projections

    events = administer(data, rebuild_projections, arguments.name)
    print(f"Rebuilt {arguments.name or 'every read model'} from {events:,} events")
