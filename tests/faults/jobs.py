"""The work that goes on during the faults, and what must be true of it.

Each job has a project of its own. Its `write` and its `read` are called over and over, each on a
thread. A read must hold all that was acknowledged before it began. `verify` comes after the faults.
"""

import json
import random
from collections import Counter
from contextlib import suppress

import httpx

from tests.faults.caller import Caller, persist, require
from tests.support.git import WorkTree

# What the hosted agent of `Automating` does in each run.
AGENT_SCRIPT = [
    {"tool": "issues.create", "arguments": {"project": "AUTOMATING", "title": "Follow up"}},
    {"text": "Done"},
]


def require_each_once(acknowledged, found, what):
    lost, doubled = Counter(acknowledged) - Counter(found), Counter(found) - Counter(acknowledged)
    require(not lost, f"lost: {lost.total()} {what}, such as {next(iter(lost), '')}")
    require(not doubled, f"doubled: {doubled.total()} {what}, such as {next(iter(doubled), '')}")
    require(list(acknowledged) == list(found), f"reordered: {what}")


class Job:
    pause_seconds = 0.05
    # Whether a fault counts as overcome only once this job has written again.
    shows_recovery = True

    def __init__(self, org, wire, scratch):
        self.org, self.wire, self.scratch = org, wire, scratch
        self.prefix = type(self).__name__.upper()
        self.project = f"/projects/{self.prefix}"
        self.caller = Caller(org.admin, wire)
        self.caller.post("/projects", name=self.prefix, prefix=self.prefix)
        self.acknowledged = []
        self.set_up()

    def set_up(self):
        pass

    def mirror(self, repo):
        """A new copy of all that the server holds of it, checked by git."""
        path = self.scratch / f"{repo}.git"
        cloned = WorkTree(self.scratch).attempt(
            "clone", "--mirror", self.org.admin.remote(repo), path
        )
        require(cloned.returncode == 0, f"lost: {repo} cannot be cloned: {cloned.errors}")
        copy = WorkTree(path)
        checked = copy.attempt("fsck", "--strict", "--full")
        require(checked.returncode == 0, f"corrupt: {repo}: {checked.errors}")
        return copy


class Filing(Job):
    def write(self):
        title = f"Filed word{len(self.acknowledged)}x"
        self.acknowledged.append((self.caller.post(self._issues, title=title)["key"], title))

    def read(self):
        if not self.acknowledged:
            return
        key, title = self.acknowledged[-1]
        newest = self.caller.get(self._issues, limit=1)["items"]
        is_fresh = newest and _number(newest[0]["key"]) >= _number(key)
        require(is_fresh, f"stale: the list ends before {key}")
        hits = self.caller.get("/search", query=title, type="issue")["items"]
        require(hits, f"stale: search does not find {key}")

    def verify(self):
        listed = self.org.admin.every(self._issues, limit=1000)[::-1]
        found = [(issue["key"], issue["title"]) for issue in listed]
        require_each_once(self.acknowledged, found, "issues")

    @property
    def _issues(self):
        return f"{self.project}/issues"


def _number(key):
    return int(key.rpartition("-")[2])


class Editing(Job):
    """One issue's title only ever goes up, so a late repeat of an old edit would show."""

    def set_up(self):
        self._issue = f"/issues/{self.caller.post(f'{self.project}/issues', title='0')['key']}"
        self._seen = 0

    def write(self):
        edition = str(len(self.acknowledged) + 1)
        self.caller.post(f"{self._issue}/comments", body=edition)
        self.caller.call("PATCH", self._issue, title=edition)
        self.acknowledged.append(edition)
        if len(self.acknowledged) >= 1000:
            self.pause_seconds = 1

    def read(self):
        for read in (self._view, self._list):
            least = max(len(self.acknowledged), self._seen)
            self._seen = int(read()["title"])
            require(self._seen >= least, f"stale: edition {self._seen} after {least}")

    def _view(self):
        return self.caller.get(self._issue)

    def _list(self):
        return self.caller.get(f"{self.project}/issues")["items"][0]

    def verify(self):
        timeline = self.org.admin.every(f"{self._issue}/timeline")
        comments = [entry["comment"]["body"] for entry in timeline if entry.get("comment")]
        require_each_once(self.acknowledged, comments, "comments")


class Talking(Job):
    """Its reader follows the room's stream, and resumes it wherever it was cut."""

    def set_up(self):
        self._room = self.caller.post(f"{self.project}/chat/rooms", name="talk")["id"]
        self._messages = f"/chat/rooms/{self._room}/messages"
        self._heard, self._position = [], self.org.head

    def write(self):
        body = f"Message {len(self.acknowledged)}"
        self.caller.post(self._messages, body=body)
        self.acknowledged.append(body)

    def read(self):
        asked = {"topic": f"chat:{self._room}", "after": self._position}
        with (
            suppress(httpx.TransportError),
            self.caller.http.stream("GET", "/live", params=asked) as stream,
        ):
            for line in stream.iter_lines():
                if line.startswith("data: "):
                    self._hear(json.loads(line.removeprefix("data: ")))

    def _hear(self, update):
        self._position = update["id"]
        if update.get("event") == "chat.message.created":
            self._heard.append(update["data"]["body"])

    def verify(self):
        said, page = [], {"next_cursor": ""}
        while page["next_cursor"] is not None:
            more = {"cursor": page["next_cursor"]} if page["next_cursor"] else {}
            page = self.caller.get(self._messages, limit=200, **more)
            said[:0] = [message["body"] for message in page["items"]]
        require_each_once(self.acknowledged, said, "messages")
        self.read()
        require_each_once(self.acknowledged, self._heard, "updates of the stream")


class Admitting(Job):
    """A guest is let in and shut out by turns, and each change must hold at once."""

    def set_up(self):
        self._guest = Caller(self.org.add("guest"), self.wire)
        self._key = self.caller.post(f"{self.project}/issues", title="For members")["key"]

    def write(self):
        member = f"{self.project}/members/guest"
        self.caller.call("PUT", member, role="reader")
        require(self._guest_sees() == (True, True), "stale: a new member is kept out")
        self.caller.call("DELETE", member)
        require(self._guest_sees() == (False, False), "stale: a removed member still reads")
        self.acknowledged.append(member)

    def read(self):
        """Keeps the Edge's memory of the guest's rights in use while they change."""
        self._guest_sees()

    def _guest_sees(self):
        viewed = self._guest.request("GET", f"/issues/{self._key}")
        require(viewed.status_code in (200, 404), f"refused: the guest's view: {viewed.text}")
        return viewed.is_success, bool(self._guest.get("/issues")["items"])

    def verify(self):
        members = self.caller.get(f"{self.project}/members")["items"]
        require(len(members) == 1, "doubled: the guest is a member again")


class Pushing(Job):
    pause_seconds = 0.2

    def set_up(self):
        self.caller.post(f"{self.project}/repos", name="pushed")
        self._remote = self.caller.remote("pushed")
        self._work = WorkTree.init(self.scratch / "pusher")
        self._follower = WorkTree.init(self.scratch / "follower", "--bare")

    def write(self):
        # Every tenth pack is too large for the database.
        number = len(self.acknowledged)
        noise = random.Random(number).randbytes(100 if number % 10 else 1_100_000)
        tip = self._work.commit({"noise": noise})
        self._git(self._work, "push", self._remote, "main")
        self.acknowledged.append(tip)

    def read(self):
        if not self.acknowledged:
            return
        tip = self.acknowledged[-1]
        self._git(self._follower, "fetch", self._remote, "+main:main")
        is_there = self._follower.attempt("merge-base", "--is-ancestor", tip, "main")
        require(is_there.returncode == 0, f"stale: a fetch lacks {tip}")

    def _git(self, tree, *arguments):
        def attempt():
            return tree.attempt(*arguments).returncode == 0 or None

        persist(attempt, f"git {arguments[0]} failed")

    def verify(self):
        history = self.mirror("pushed").git("rev-list", "--reverse", "main").split()
        require_each_once(self.acknowledged, history, "commits")


class Merging(Job):
    """Every other merge is left to the runner."""

    pause_seconds = 0.3

    def set_up(self):
        self.caller.post(f"{self.project}/repos", name="merged")
        self._repo = "/repos/merged"
        self.caller.call("PUT", f"{self._repo}/contents", path="README.md", text="Hello\n")

    def write(self):
        number = len(self.acknowledged) + 1
        branch = f"change{number}"
        change = {"path": f"{number % 20}/{branch}.txt", "text": branch, "new_branch": branch}
        self.caller.call("PUT", f"{self._repo}/contents", branch="main", **change)
        opened = self.caller.post(f"{self._repo}/pulls", head=branch, title=branch)
        require(opened["number"] == number, f"doubled: pull request {number}")
        pull = f"{self._repo}/pulls/{number}"
        self.caller.post(f"{pull}/merge", when_ready=bool(number % 2), delete_branch=True)
        persist(lambda: self.caller.get(pull)["state"] == "merged" or None, f"{pull} waited")
        self.acknowledged.append(change["path"])

    def read(self):
        if self.acknowledged:
            path = self.acknowledged[-1]
            found = self.caller.request("GET", f"{self._repo}/contents", path=path)
            require(found.status_code != 404, f"stale: main lacks the merged {path}")
            require(found.is_success, f"refused: reading {path}: {found.text}")

    def verify(self):
        options = ("--first-parent", "--merges", "--reverse", "--name-only", "--format=")
        merged = self.mirror("merged").git("log", *options, "main").split()
        require_each_once(self.acknowledged, merged, "merges")


class Automating(Job):
    """Each new page fires an automation, whose agent files one issue."""

    pause_seconds = 0.5

    def set_up(self):
        agent = self.caller.post("/agents", name="Helper", runtime="hosted", tool=["issues.create"])
        automation = self.caller.post(
            "/automations",
            event="knowledge.page.created",
            run_as=agent["id"],
            task="File an issue to follow this page up.",
            budget_minor_units=1,
            max_firings=100_000,
        )
        self._firings = f"/automations/{automation['id']}/firings"

    def write(self):
        title = f"Page {len(self.acknowledged)}"
        self.acknowledged.append(self.caller.post(f"{self.project}/pages", title=title)["ref"])

    def read(self):
        if self.acknowledged:
            self.caller.get("/refs", ref=self.acknowledged[-1])

    def verify(self):
        firings = persist(self._ended_firings, "firings were unfinished")
        require_each_once(self.acknowledged, [each["subject"] for each in firings], "firings")
        failed = [each for each in firings if each["status"] != "finished"]
        require(not failed, f"lost: {len(failed)} runs, such as {failed[:1]}")
        filed = self.org.admin.every(f"{self.project}/issues", limit=1000)
        titles = [issue["title"] for issue in filed]
        require_each_once(["Follow up"] * len(firings), titles, "issues of the agent")

    def _ended_firings(self):
        firings = self.org.admin.every(self._firings)[::-1]
        is_busy = any(each["status"] in ("pending", "running") for each in firings)
        return None if is_busy or len(firings) < len(self.acknowledged) else firings


JOBS = (Filing, Editing, Talking, Admitting, Pushing, Merging, Automating)
