import sys
from argparse import Namespace
from getpass import getpass

from cli.connection import connect
from cli.derived import print_response
from cli.layout import Group, Layout
from cli.verbs import Verbs, add_client_options
from domain.accounts.operations import SHOW_ACCOUNT, AccountView, MyAccount, Welcome
from domain.accounts.passwords import CHANGE_PASSWORD, ChangePassword
from domain.errors import Invalid
from domain.inputs import parse_input

ACCOUNT_VERBS = Group("account", "Manage your password and e-mail address")

ACCOUNT = Layout(AccountView, ("name", "email"), "Saved the account of {name}")
WELCOME = Layout(Welcome, ("user", "link"), "{link}")


def add_verbs(verbs: Verbs) -> None:
    parser = verbs.add("account password", CHANGE_PASSWORD.help, _change_password)
    parser.epilog = "From a pipe it reads the current password, if you have one, then the new one."
    add_client_options(parser)


def _change_password(arguments: Namespace) -> None:
    client = connect(arguments).client
    has_password = client.call(SHOW_ACCOUNT, MyAccount()).has_password
    current = _ask("Current password: ") if has_password else ""
    password = _ask("New password: ")
    if sys.stdin.isatty() and _ask("New password, again: ") != password:
        raise Invalid("The two passwords differ")
    request = parse_input(ChangePassword, {"password": password, "current_password": current})
    response = client.send(CHANGE_PASSWORD, request)
    done = "Your password is saved, and your browsers are signed out"
    print_response(CHANGE_PASSWORD, response, arguments, lambda _: print(done))


def _ask(prompt: str) -> str:
    return getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
