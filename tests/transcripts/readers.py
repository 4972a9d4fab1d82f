"""Someone who reads a page of the docs, and types its examples into a shell."""

import re

from tests.support.git import WorkTree
from tests.support.people import Organisation

_HOST = re.compile(r"\b(?:https?|smtps?|ssh)://(?:[^/@\s]*@)?([^/\s\"']+)")


class Reader:
    """The owner of a new organisation."""

    def __init__(self, server, receiver, shell, model_says):
        self.server, self.receiver, self.model_says = server, receiver, model_says
        self.org = Organisation(server, project=False)
        self.admin = self.org.admin
        self.shell = shell.sign_in(self.admin)
        # For a word of the examples: what is typed in its place, or a function that finds that out.
        self.stand_ins = {
            "127.0.0.1:7420": f"127.0.0.1:{server.port}",
            "https://myelin.example": server.url,
            "git/team": f"git/{self.org.name}",
            "acme": self.org.name,
            "admin token admin": f"admin token admin --org {self.org.name}",
        }
        # By how a line starts: what happens before it, and what happens while it is running.
        self.before, self.during = {}, {}
        self.printed = ""

    def has_project(self, *people):
        self.admin.post("/projects", name="Developer experience", prefix="DX")
        return [self.org.add(name, "writer") for name in people]

    def has_issues(self, count, project="DX"):
        for number in range(1, count + 1):
            self.admin.post(f"/projects/{project}/issues", title=f"Issue {number}")

    def has_checkout(self, repo=None, files=None):
        """The shell's directory becomes one. Given a repository, it is made and pushed to."""
        work = WorkTree(self.shell.directory)
        work.git("init", "--initial-branch=main")
        work.commit(files or {"README.md": "# Hello\n"})
        if repo:
            self.admin.post("/projects/DX/repos", name=repo)
            work.git("remote", "add", "origin", self.admin.remote(repo))
            work.git("push", "--set-upstream", "origin", "main")
        return work

    def first(self, path, field="id"):
        return lambda: self.admin.every(path)[0][field]

    def type(self, line):
        if prepare := _take(self.before, line):
            prepare()
        accompany = _take(self.during, line)
        for word, real in self.stand_ins.items():
            if re.search(pattern := rf"(?<![\w-]){re.escape(word)}(?![\w-])", line):
                line = re.sub(pattern, real() if callable(real) else real, line)
        ours = {f"127.0.0.1:{self.server.port}", self.receiver.address}
        assert set(_HOST.findall(line)) <= ours, f"Give its host a stand-in: {line}"
        if accompany:
            with self.shell.started(line) as process:
                accompany(process)
        else:
            self.printed += self.shell.run(line)


def _take(steps, line):
    return steps.pop(next((start for start in steps if line.startswith(start)), None), None)
