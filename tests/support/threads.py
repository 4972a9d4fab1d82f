"""A private thread, and shells in its workspace."""

import os
import pty
import select
import subprocess
import time
from contextlib import contextmanager

from tests.support.agents import Agent
from tests.support.server import MYELIN


class Thread:
    def __init__(self, person, agent=None, name="Checkout race", **fields):
        self.person, self.agent = person, agent or Agent(person, "git.read_file")
        self.started = person.post("/agent-threads", name=name, agent=self.agent.id, **fields)
        self.id = self.started["id"]
        self.path = f"/agent-threads/{self.id}"

    def say(self, body):
        return self.person.post(f"{self.path}/messages", body=body)

    def run(self, command, **fields):
        return self.person.post(f"{self.path}/workspace/commands", command=command, **fields)

    def output_of(self, command):
        ran = self.run(command)
        assert ran["exit_status"] == 0, ran
        return ran["output"]

    def ssh(self, *arguments, stdin=""):
        return self.person.myelin("agent", "thread", "ssh", self.id, *arguments, stdin=stdin)

    @contextmanager
    def shell(self):
        person, (ours, theirs) = self.person, pty.openpty()
        signed_in = {
            "MYELIN_EDGE": person.server.url,
            "MYELIN_TOKEN": person.token,
            "TERM": "xterm",
        }
        # Closing the terminal must end it, also when the tests run under `nohup`.
        in_terminal = ["env", "--default-signal=HUP", "setsid", "--ctty"]
        with subprocess.Popen(
            [*in_terminal, MYELIN, "agent", "thread", "ssh", self.id],
            env=person.server.environment | signed_in,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
        ) as process:
            try:
                shell = Shell(process, ours)
                shell.expect("/workspace $")
                yield shell
            finally:
                os.close(ours)
                os.close(theirs)


class Shell:
    def __init__(self, process, terminal):
        self.process, self.terminal, self._shown = process, terminal, ""

    def type(self, keys):
        os.write(self.terminal, keys.encode())

    def expect(self, text):
        deadline = time.monotonic() + 30
        while text not in self._shown:
            left = max(deadline - time.monotonic(), 0)
            assert select.select([self.terminal], [], [], left)[0], self._shown
            self._shown += os.read(self.terminal, 4096).decode(errors="replace")
        self._shown = self._shown.partition(text)[2]
