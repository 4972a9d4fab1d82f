from argparse import SUPPRESS, Namespace

from cli.derived import run_operation
from cli.files import read_named
from cli.layout import Group, Layout
from cli.verbs import Verbs, add_client_options
from domain.errors import Invalid
from domain.tokens.operations import NewToken, TokenView
from domain.tokens.ssh_operations import ADD_SSH_KEY, NOT_A_PRIVATE_KEY, PRIVATE_KEY_MARKS, SshKey

TOKEN_VERBS = Group("token", "Manage your tokens and browser sessions")
SSH_KEY_VERBS = Group("ssh-key", "Manage your SSH keys")

NEW_TOKEN = Layout(NewToken, ("id", "expires_at"), "{token}")
TOKEN = Layout(TokenView, ("id", "kind", "name", "scopes", "expires_at"), "Revoked: {name}")
SSH_KEY = Layout(SshKey, ("id", "title", "fingerprint", "created_at"), "{title}: {fingerprint}")


def add_verbs(verbs: Verbs) -> None:
    parser = verbs.add("ssh-key add", ADD_SSH_KEY.help, _add_key)
    parser.add_argument("file", metavar="FILE", help="A .pub file, or - for standard input")
    parser.add_argument("--title", default=SUPPRESS, help="Default: the key's comment")
    add_client_options(parser)


def _add_key(arguments: Namespace) -> None:
    arguments.public_key = read_named(arguments.file).decode(errors="replace")
    # Checked here too, so that a private key never leaves this machine.
    if any(mark in arguments.public_key for mark in PRIVATE_KEY_MARKS):
        raise Invalid(NOT_A_PRIVATE_KEY)
    run_operation(ADD_SSH_KEY, arguments)
