"""`myelin up`: the services and Myelin's own processes, supervised from one data directory."""

import http.client
import os
import signal
import socket
import sys
from contextlib import closing, suppress
from ipaddress import ip_address
from pathlib import Path
from typing import NoReturn

from commands import organisations
from commands.core import Core
from deploy import admin, installation
from deploy.embedded import programs
from deploy.embedded.services import start_nats, start_valkey
from deploy.listeners import bind, bind_ssh, listen, reachable_at, ssh_address
from deploy.logs import configure_logging
from deploy.sandboxing import images_of
from deploy.supervisor import Child, Supervisor
from deploy.welcome import welcome
from runners.ci.settings import read_runner_settings
from runners.ci_joining import hand_over_token, tokens_directory
from runners.egress import Guard, source_towards_edge
from runners.sandbox.images import sweep_images
from store.settings import Settings, SetupError, read_settings

# The CI runner is told nothing of the services or the keys.
_FOR_CI = ("MYELIN_RUNNER_", "MYELIN_CACHE", "MYELIN_EGRESS_ALLOW")
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class _Stop(BaseException):
    pass


def up(data: Path, host: str, port: int, ssh_port: int | None, organisation: str | None) -> None:
    if organisation is not None:
        organisation = organisations.check_organisation_name(organisation)
    # A mistyped setting is told here, and not by a runner that keeps dying.
    Guard(os.environ.get("MYELIN_EGRESS_ALLOW", ""))
    read_runner_settings()
    settings = read_settings({**os.environ, "MYELIN_DATA": str(data), "MYELIN_DATABASE_URL": "-"})
    configure_logging()
    for number in _STOP_SIGNALS:
        # `nohup` asks for a hang-up to be ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    with (
        suppress(_Stop),
        installation.holding(data),
        closing(bind(host, port, "--port")) as listener,
        closing(bind_ssh(host, ssh_port, beside=listener)) as ssh_listener,
        Supervisor(data) as supervisor,
    ):
        _require_jobs_untrusted(settings, listener)
        _start(supervisor, data, listener, ssh_listener, organisation)
        supervisor.tend_forever()


def _start(
    supervisor: Supervisor,
    data: Path,
    listener: socket.socket,
    ssh_listener: socket.socket,
    organisation: str | None,
) -> None:
    environment = installation.start_database(supervisor, data)
    if "MYELIN_NATS_URL" not in environment:
        environment["MYELIN_NATS_URL"] = start_nats(supervisor, programs.nats_server(), data)
    if "MYELIN_VALKEY_URL" not in environment:
        environment["MYELIN_VALKEY_URL"] = start_valkey(supervisor, programs.core_programs(), data)

    settings = read_settings(environment)
    organisation = admin.with_core(settings, admin.open_installation, organisation)
    host, port = reachable_at(listener)
    local_url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    url = settings.public_url or local_url
    environment.setdefault("MYELIN_SSH_ADDRESS", ssh_address(url, ssh_listener))
    installation.announce(data, environment, url.rstrip("/"))

    sweep_images(images_of(data))
    ordinary = {k: v for k, v in os.environ.items() if not k.startswith("MYELIN_")}
    inherited = ordinary | environment
    supervisor.start(_process("projector", inherited))
    supervisor.start(_process("runner", inherited))
    # The supervisor keeps the socket, so requests wait out an Edge's restart instead of failing.
    listen(listener, ssh_listener)
    supervisor.start(_process("edge", inherited, listener.fileno(), ssh_listener.fileno()))
    if read_runner_settings().jobs:
        admin.with_core(settings, _join_ci, organisation)
        # Last, so that it is stopped first and can tell the Edge of its jobs.
        places = (data, local_url, tokens_directory(data))
        own = {k: v for k, v in environment.items() if k.startswith(_FOR_CI)}
        supervisor.start(_process("ci", ordinary | own, arguments=places))

    owner = admin.with_core(settings, admin.find_owner, organisation)
    link = admin.with_core(settings, admin.issue_link, organisation, owner)
    is_empty = admin.with_core(settings, _has_no_project, organisation)
    supervisor.wait_until(lambda: _is_ready(host, port), "Myelin")
    print(welcome(data, url.rstrip("/"), link, organisation, owner, is_empty), flush=True)


def _require_jobs_untrusted(settings: Settings, listener: socket.socket) -> None:
    source = source_towards_edge(ip_address(reachable_at(listener)[0]))
    if read_runner_settings().jobs and any(source in each for each in settings.proxy_networks()):
        raise SetupError(
            f"CI jobs reach the Edge from {source}, so MYELIN_TRUSTED_PROXIES must not cover it. "
            "For a proxy on this machine, use 127.0.0.1 both there and as --host"
        )


def _process(
    role: str, environment: dict[str, str], *sockets: int, arguments: tuple[object, ...] = ()
) -> Child:
    given = map(str, (*sockets, *arguments))
    command = [sys.executable, "-P", "-m", f"deploy.processes.{role}", *given]
    return Child(role, command, environment, sockets)


async def _join_ci(core: Core, organisation: str) -> None:
    """Ahead of its first job, which then starts as quickly as any."""
    await hand_over_token(core, (await organisations.operate_on(core, organisation)).org)


async def _has_no_project(core: Core, organisation: str) -> bool:
    return not (await organisations.operate_on(core, organisation)).access.visible_projects()


def _is_ready(host: str, port: int) -> bool:
    with closing(http.client.HTTPConnection(host, port, timeout=3)) as connection:
        try:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False


def _stop(*_: object) -> NoReturn:
    # A second signal must not interrupt the orderly stop.
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise _Stop
