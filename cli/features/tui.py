import sys
from argparse import Namespace

from cli.connection import active_project, connect
from cli.verbs import Verbs
from domain.errors import Refusal
from domain.people.operations import WHO_AM_I, WhoAmI


def add_verbs(verbs: Verbs) -> None:
    verbs.add_client("tui", "Open the dashboard in this terminal", _open)


def _open(arguments: Namespace) -> None:
    connection = connect(arguments)
    me = connection.client.call(WHO_AM_I, WhoAmI())
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refusal("The dashboard needs a terminal. For a pipe, there is `myelin watch`")
    from tui.app import Dashboard
    from tui.edge import Edge

    project = active_project(connection, arguments)
    Dashboard(Edge(connection.client, me.organisation, project), me).run()
