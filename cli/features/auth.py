"""Signing a profile in and out, and lending its token to git."""

import os
import re
import sys
import time
from argparse import Namespace
from contextlib import suppress
from urllib.parse import urlencode, urlsplit

from cli.connection import asked_edge, asked_profile, choose_profile, connect, token_in_environment
from cli.layout import Group
from cli.output import print_result
from cli.secrets import read_secret
from cli.verbs import Verbs
from client import git_helper
from client.api import ApiError, Client
from client.credentials import forget_token, load_token, save_token, whereabouts
from client.profiles import Config, Profile, editing_config, read_config
from client.terminal import inert
from domain.errors import Invalid, Refusal, Unauthenticated
from domain.logins.model import APPROVAL_PATH, COLLECT_WITHIN, challenge_of, code_of
from domain.people.operations import WHO_AM_I
from domain.tokens.model import token_id
from domain.tokens.operations import REVOKE_TOKEN, NameCredential

POLL_SECONDS = 1
DEFAULT_PROFILE = "default"

AUTH_VERBS = Group("auth", "Sign in and out, and let git use your sign-in")


def add_verbs(verbs: Verbs) -> None:
    login = verbs.add_client("auth login", "Sign in, by approving it in a browser", _login)
    login.add_argument("--with-token", action="store_true", help="Read a token from standard input")
    login.add_argument("--no-browser", action="store_true", help="Only print the address")
    verbs.add_client("auth logout", "Sign the profile out", _logout)
    verbs.add_client("auth status", "Show who you are signed in as", _status)
    verbs.add_client("auth token", "Print the token in use", _token)
    verbs.add_client("auth configure-git", "Let git use the profile for its Edge", _configure_git)
    helper = verbs.add_client("auth git-credential", "Answer git, which runs this", _answer_git)
    helper.add_argument("action", metavar="ACTION", help="Only `get` does anything")


def _login(arguments: Namespace) -> None:
    name, edge = _destination(read_config(), arguments)
    token = read_secret("Token") if arguments.with_token else _approved_token(edge, arguments)
    me = Client(edge, token).call(WHO_AM_I, WHO_AM_I.input())
    with editing_config() as config:
        reference = save_token(edge, token)
        profile = Profile(edge, me.organisation, me.name, reference, not arguments.with_token)
        earlier = config.profiles.get(name)
        if earlier and (earlier.edge, earlier.tenant) == (edge, me.organisation):
            profile.project, profile.project_prefix = earlier.project, earlier.project_prefix
        config.profiles[name] = profile
        if config.active is None or not asked_profile(arguments):
            config.active = name
    if earlier:
        with suppress(ApiError, Refusal):
            _end_token(earlier, keeping=token)

    lines = [
        f"Signed in to {me.organisation} at {edge} as {me.name}, with the profile {name}",
        f"The token is in {whereabouts(reference)}",
    ]
    if config.active != name:
        lines.append(f"Make it the default with: myelin context use {name}")
    if token_in_environment(arguments):
        lines.append("MYELIN_TOKEN is set, and is used instead until you unset it")
    result = {"profile": name, "edge": edge, "tenant": me.organisation, "user": me.name}
    print_result(arguments, result, "\n".join(lines))


def _destination(config: Config, arguments: Namespace) -> tuple[str, str]:
    """The profile to sign in, and its Edge. Only `--edge` with its name moves one elsewhere."""
    edge = asked_edge(arguments)
    name = asked_profile(arguments) or config.name_for(edge)
    if name in config.profiles and not hasattr(arguments, "edge"):
        edge = config.profiles[name].edge
    if edge is None:
        raise Invalid("Name the server: myelin --edge https://HOST auth login")
    if name is None:
        host = re.sub(r"[^\w.]+", "-", urlsplit(edge).netloc).strip("-")
        name = next((each for each in (DEFAULT_PROFILE, host) if each not in config.profiles), "")
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise Invalid("Give --profile a name of letters, digits, dots, hyphens and underscores")
    return name, edge


def _approved_token(edge: str, arguments: Namespace) -> str:
    client, secret = Client(edge, ""), os.urandom(32).hex()
    # Before the person is sent anywhere, this finds out whether the address is Myelin's.
    token = client.collect_login(secret)
    challenge = challenge_of(secret)
    query = urlencode({"challenge": challenge, "device": os.uname().nodename})
    address = f"{edge}{APPROVAL_PATH}?{query}"
    advice = f"Open this address, and approve if it shows the code {code_of(challenge)}"
    print(f"{advice}\n\n  {address}\n", file=sys.stderr)
    if not arguments.no_browser:
        _open_browser(address)
    deadline = time.monotonic() + COLLECT_WITHIN.total_seconds()
    while token is None:
        if time.monotonic() > deadline:
            raise Unauthenticated("Nobody approved the sign-in in time; start it again")
        time.sleep(POLL_SECONDS)
        token = client.collect_login(secret)
    return token


def _open_browser(address: str) -> None:
    import threading
    import webbrowser

    # With no display, Python would start a text browser in this very terminal.
    has_one = any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    if has_one or sys.platform == "darwin":
        # Some browsers are waited for until they are closed.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()


def _end_token(profile: Profile, keeping: str | None = None) -> None:
    """A token that was brought from elsewhere may have other uses, so it is only forgotten."""
    token = load_token(profile)
    if profile.credential:
        forget_token(profile.credential)
    if profile.owns_token and token and token != keeping:
        Client(profile.edge, token).call(REVOKE_TOKEN, NameCredential(token_id(token)))


def _logout(arguments: Namespace) -> None:
    name, profile = choose_profile(read_config(), arguments)
    try:
        _end_token(profile)
    except ApiError as error:
        if error.status != 401:
            warning = f"myelin: The token is forgotten here, but was not revoked: {error}"
            print(inert(warning), file=sys.stderr)
    with editing_config() as config:
        config.named(name).credential = None
    with suppress(Refusal):
        git_helper.unconfigure(name, profile)
    print_result(arguments, {"profile": name}, f"Signed the profile {name} out of {profile.edge}")


def _status(arguments: Namespace) -> None:
    client, name, _ = connect(arguments)
    me = client.call(WHO_AM_I, WHO_AM_I.input())
    result = {"profile": name, "edge": client.edge, "tenant": me.organisation, "user": me.name}
    source = f"the profile {name}" if name else "MYELIN_TOKEN"
    text = f"Signed in to {me.organisation} at {client.edge} as {me.name}, with {source}"
    print_result(arguments, result, text)


def _token(arguments: Namespace) -> None:
    token = connect(arguments).client.token
    print_result(arguments, {"token": token}, token)


def _configure_git(arguments: Namespace) -> None:
    name, profile = choose_profile(read_config(), arguments)
    git_helper.configure(name, profile)
    root = git_helper.git_root(profile)
    text = f"git now uses the profile {name} for {root}/"
    print_result(arguments, {"profile": name, "url": root}, text)


def _answer_git(arguments: Namespace) -> None:
    question = sys.stdin.buffer.read().decode(errors="replace")
    if arguments.action == "get":
        _, profile = choose_profile(read_config(), arguments)
        sys.stdout.write(git_helper.answer(profile, question))
