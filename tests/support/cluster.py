"""Two Edges, two projectors and two runners, each with a directory of its own, on PostgreSQL over
TCP, three JetStream nodes, Valkey and S3.

    with Cluster(directory) as cluster:      # a `Server`, whose `url` leads to both Edges
        admin = Organisation(cluster).admin
        there = cluster.through("edge-2", admin)
        cluster.members["nats-1"].kill()     # nothing restarts by itself
        cluster.members["nats-1"].start()
        cluster.await_whole()
"""

import base64
import json
import secrets
import time
from contextlib import ExitStack
from copy import copy

import httpx
import nats.errors
import psycopg

from deploy.embedded import programs
from deploy.embedded.services import free_port
from store import broker, duties
from store.settings import read_settings
from tests.support.front import front
from tests.support.members import Member, running_postgres
from tests.support.people import Person
from tests.support.programs import core_programs, off_the_main_thread
from tests.support.server import MYELIN, Server, run_async
from tests.support.services import running_s3

EDGES = ("edge-1", "edge-2")
PROJECTORS = ("projector-1", "projector-2")
RUNNERS = ("runner-1", "runner-2")
NATS_NODES = ("nats-1", "nats-2", "nats-3")


class _Processes(list):
    def suspend(self):
        for process in self:
            process.suspend()

    def resume(self):
        for process in self:
            process.resume()


class Cluster(Server):
    def __init__(self, data, **environment):
        super().__init__(data, **environment)
        self.environment["MYELIN_DATA"] = str(self.data / "operator")
        # By name: those above, `postgres` and `valkey`.
        self.members = {}
        # Each Edge's ports for HTTP and SSH, and each of Myelin's processes' for metrics.
        self.ports = {name: free_port() for name in EDGES}
        self.ssh_ports = {name: free_port() for name in EDGES}
        self.metrics_ports = {name: free_port() for name in (*EDGES, *PROJECTORS, *RUNNERS)}
        self._running = ExitStack()

    @property
    def settings(self):
        return read_settings(self.environment | {"MYELIN_GIT": str(core_programs() / "git")})

    @property
    def output(self):
        return "".join(member.log.read_text(errors="replace") for member in self.members.values())

    @property
    def edge_log(self):
        return "".join(self.members[name].log.read_text() for name in EDGES)

    @property
    def edge_directories(self):
        return [self.members[name].directory for name in EDGES]

    def start(self):
        ssh_port = free_port()
        with ExitStack() as stack:
            self._running = stack
            self.environment |= self._start_services()
            self.environment |= {
                "MYELIN_MASTER_KEY": base64.b64encode(secrets.token_bytes(32)).decode(),
                "MYELIN_SSH_ADDRESS": f"127.0.0.1:{ssh_port}",
            }
            self.environment.setdefault("MYELIN_PUBLIC_URL", self.url)
            migrated = self.myelin("migrate")
            assert migrated.returncode == 0, migrated.stderr
            for name in self.metrics_ports:
                self._serve(name)
            routes = {self.port: [*self.ports.values()], ssh_port: [*self.ssh_ports.values()]}
            stack.enter_context(front(routes))
            self.await_whole()
            self._running = stack.pop_all()
        return self

    def stop(self):
        self._running.close()

    def is_whole(self):
        return self.what_is_missing() is None

    def await_whole(self, seconds=120):
        deadline = time.monotonic() + seconds
        while (missing := self.what_is_missing()) is not None:
            for name, member in self.members.items():
                assert member.is_running, f"{name} ended: {member.log.read_text()[-2000:]}"
            assert time.monotonic() < deadline, missing
            time.sleep(0.2)

    def what_is_missing(self):
        """None if each process answers, each Edge has every part, and the stream three copies."""
        try:
            for name in self.metrics_ports:
                self.metrics(name)
            for port in self.ports.values():
                if set((parts := _get(port, "/readyz").json()["parts"]).values()) != {"up"}:
                    return parts
            copies = self.stream().cluster
        except (httpx.TransportError, nats.errors.Error, TimeoutError) as error:
            return error
        return None if copies.leader and sum(map(_keeps_up, copies.replicas or ())) == 2 else copies

    def through(self, edge, person):
        """The same person, reaching one Edge alone."""
        one = copy(self)
        one.port, one.url = self.ports[edge], f"http://127.0.0.1:{self.ports[edge]}"
        return Person(one, person.org_name, person.name, person.token)

    def metrics(self, name):
        return _get(self.metrics_ports[name], "/metrics").text

    def stream(self):
        """What JetStream says of its stream. `cluster.leader` is the name of a member."""

        async def ask():
            async with broker.connect(self.environment["MYELIN_NATS_URL"]) as client:
                return await client.jetstream(timeout=1).stream_info(broker.STREAM)

        return run_async(ask())

    def holder_of(self, office):
        """The name of the member that holds an office such as `projector` or `relay`, or None."""
        rows = self.sql(
            "SELECT client_port FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE granted"
            " AND classid = %s::integer AND objid = hashtext(%s) & 2147483647",
            [duties._LOCK_CLASS, office],
        )
        return next((name for name in self.metrics_ports if self._ports_of(name) & {*rows}), None)

    def connections_of(self, name):
        """How many sessions of that member PostgreSQL shows."""
        return len(self._ports_of(name) & {*self.sql("SELECT client_port FROM pg_stat_activity")})

    def processes(self):
        running = [member.process for member in self.members.values() if member.is_running]
        return [each for process in running for each in (process, *process.children(True))]

    def child(self, name):
        """All of a kind, to suspend and resume together."""
        return _Processes(one.process for key, one in self.members.items() if key.startswith(name))

    def kill_everything(self):
        for member in self.members.values():
            if member.is_running:
                member.kill()

    def _ports_of(self, name):
        member = self.members[name]
        connections = member.process.net_connections() if member.is_running else ()
        return {(connection.laddr.port,) for connection in connections}

    def _add(self, name, command, environment=None, **options):
        member = self.members[name] = Member(self.data / name, command, environment, **options)
        self._running.callback(member.stop)
        member.start()

    def _serve(self, name):
        kind = name.partition("-")[0]
        command = [MYELIN, "serve", kind, "--data", self.data / name]
        if kind == "edge":
            command += ["--port", str(self.ports[name]), "--ssh-port", str(self.ssh_ports[name])]
        first_port = self.metrics_ports[name] - ("edge", "projector", "runner").index(kind)
        own = {"MYELIN_METRICS_ADDRESS": f"127.0.0.1:{first_port}", "MYELIN_DATABASE_OWNER_URL": ""}
        self._add(name, command, self.environment | own)

    def _start_services(self):
        # NATS first, so that its nodes elect a leader meanwhile.
        settings = {"MYELIN_NATS_URL": self._start_nats()}
        port = free_port()
        options = ["--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        self._add("valkey", [core_programs() / "valkey-server", *options])
        (self.data / "s3").mkdir()
        self.s3 = self._running.enter_context(running_s3(self.data / "s3"))
        return (settings | self._start_postgres()) | {
            "MYELIN_VALKEY_URL": f"redis://127.0.0.1:{port}",
            "MYELIN_S3_URL": self.s3.new_bucket("blobs"),
            "MYELIN_KEYRING_URL": self.s3.new_bucket("keys"),
        }

    def _start_nats(self):
        program = off_the_main_thread(programs.nats_server)
        ports = {name: (free_port(), free_port()) for name in NATS_NODES}
        routes = [f"nats://127.0.0.1:{route}" for _, route in ports.values()]
        for name, (port, route) in ports.items():
            configuration = self.data / name / "nats.conf"
            configuration.parent.mkdir(parents=True)
            settings = {
                "server_name": name,
                "listen": f"127.0.0.1:{port}",
                "jetstream": {"store_dir": str(self.data / name)},
                "cluster": {"name": "myelin", "listen": f"127.0.0.1:{route}", "routes": routes},
            }
            configuration.write_text(json.dumps(settings, indent=2))
            self._add(name, [program, "--config", configuration])
        return ",".join(f"nats://127.0.0.1:{port}" for port, _ in ports.values())

    def _start_postgres(self):
        running = running_postgres(self.data / "postgres")
        self.members["postgres"], port, password = self._running.enter_context(running)
        self._postgres = f"{password}@127.0.0.1:{port}"
        with psycopg.connect(self._url_for("postgres", "postgres"), autocommit=True) as connection:
            for role in ("myelin_owner", "myelin"):
                connection.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{password}'")
        return self.new_database("myelin")

    def _url_for(self, role, database):
        return f"postgresql://{role}:{self._postgres}/{database}"

    def new_database(self, name):
        """Gives its settings. Neither role is a superuser, as docs/deployment.md advises."""
        with psycopg.connect(self._url_for("postgres", "postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} OWNER myelin_owner")
        return {
            "MYELIN_DATABASE_URL": self._url_for("myelin", name),
            "MYELIN_DATABASE_OWNER_URL": self._url_for("myelin_owner", name),
        }


def _keeps_up(replica):
    """While events flow it is seldom `current`. `active` is the nanoseconds since it was heard."""
    return replica.current or (0 < replica.active < 1e9 and (replica.lag or 0) < 50)


def _get(port, path):
    return httpx.get(f"http://127.0.0.1:{port}{path}", verify=False, trust_env=False, timeout=10)
