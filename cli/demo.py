"""A small project with something in each of its parts, made through the public API."""

from typing import Any
from urllib.parse import quote

import msgspec

from client.api import Client
from domain.operations import API_ROOT

Reply = dict[str, Any]

README = "# Shop\n\nPrices for a small shop. Test it with `python3 -m unittest`.\n"
PRICES = '''"""Prices, in cents."""


def discounted(cents: int, percent: int) -> int:
    return int(cents * (1 - percent / 100))
'''
MENDED_PRICES = '''"""Prices, in cents."""


def discounted(cents: int, percent: int) -> int:
    """Half a cent rounds up."""
    return (cents * (100 - percent) + 50) // 100
'''
TEST = """import unittest

from prices import discounted


class Discounts(unittest.TestCase):
    def test_a_tenth_off(self):
        self.assertEqual(discounted(1000, 10), 900)
"""
WORKFLOW = """name: Test
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: python3 -m unittest --verbose
"""
RUNBOOK = """## Before a release

1. Check that the milestone has no open bug, such as {issue}.
2. Tag the commit, and say so in the releases room.

## If prices are wrong

Revert the last merge first, and look for the cause afterwards.
"""
OTHER_ISSUES = (
    ("Show prices with tax", "task", "medium", "Todo", "checkout"),
    ("Accept gift cards", "task", "low", "Todo", "checkout"),
    ("Receipts arrive twice", "bug", "urgent", "In progress", "mail"),
    ("Set up the repository", "task", "none", "Done", "chore"),
)


class Demo:
    def __init__(self, client: Client, prefix: str) -> None:
        self._client = client
        self._prefix = prefix
        self._project = f"/projects/{quote(prefix, safe='')}"
        self._repo_name = f"{prefix.lower()}-shop"
        self._repo = f"/repos/{self._repo_name}"

    def fill(self) -> dict[str, str]:
        """The address of each thing that is worth a look."""
        self._send("POST", "/projects", name="Demo shop", prefix=self._prefix)
        bug = self._file_issues()
        repo, pull = self._propose_fix(bug)
        runbook = RUNBOOK.format(issue=bug["key"])
        page = self._send("POST", f"{self._project}/pages", title="Releasing", body=runbook)
        room = self._chat(bug, pull, page)
        gate = self._let_an_agent_ask(bug, pull)
        shown = {"Issue": bug, "Code": repo, "Pull request": pull, "Page": page, "Chat": room}
        return {name: each["web_url"] for name, each in (shown | {"Approval": gate}).items()}

    def _file_issues(self) -> Reply:
        issues = f"{self._project}/issues"
        self._send("PATCH", f"{self._project}/sla/targets/high", resolution="16h")
        self._send("POST", f"{self._project}/milestones", name="Spring release")
        bug = self._send(
            "POST",
            issues,
            title="Discounts lose a cent",
            body="A tenth off 995 cents is 895.5, and `discounted` gives 895. It should round up.",
            type="bug",
            priority="high",
            status="In progress",
            labels=["checkout"],
            assignees=["@me"],
            milestone="Spring release",
        )
        for title, kind, priority, status, label in OTHER_ISSUES:
            fields = {"type": kind, "priority": priority, "status": status, "labels": [label]}
            self._send("POST", issues, title=title, **fields)
        blocked = f"{self._prefix}-2"
        self._send("POST", f"/issues/{bug['key']}/relations", relation="blocks", target=blocked)
        return bug

    def _propose_fix(self, bug: Reply) -> tuple[Reply, Reply]:
        repo = self._send("POST", f"{self._project}/repos", name=self._repo_name)
        files = {"README.md": README, "prices.py": PRICES, "test_prices.py": TEST}
        base: dict[str, str] = {}
        for path, text in (files | {".myelin/workflows/test.yml": WORKFLOW}).items():
            saved = self._send("PUT", f"{self._repo}/contents", path=path, text=text, **base)
            base = {"base": saved["commit"]}
        title, branch = "Round discounts in whole numbers", "round-discounts"
        change = {"path": "prices.py", "text": MENDED_PRICES, "message": title}
        self._send("PUT", f"{self._repo}/contents", new_branch=branch, **change, **base)
        body = f"Floats cut prices short. Closes {bug['key']}."
        return repo, self._send("POST", f"{self._repo}/pulls", head=branch, title=title, body=body)

    def _chat(self, bug: Reply, pull: Reply, page: Reply) -> Reply:
        room = self._send("POST", f"{self._project}/chat/rooms", name="releases")
        path = f"/chat/rooms/{room['id']}"
        self._send("POST", f"{path}/messages", body=f"The release waits for {bug['key']}.")
        self._send("POST", f"{path}/refs", ref=pull["ref"], body="Here is the fix.")
        self._send("POST", f"{path}/refs", ref=page["ref"], body="Then follow this.")
        return room

    def _let_an_agent_ask(self, bug: Reply, pull: Reply) -> Reply:
        """No model is involved: these are the calls that an MCP client would make."""
        name, tools = f"{self._prefix} scripted helper", ["issues.comment", "git.merge"]
        agent = self._send("POST", "/agents", name=name, tool=tools)
        run = self._send("POST", f"/agents/{agent['id']}/runs")
        helper = Client(self._client.edge, run["token"])
        comment = {
            "key": bug["key"],
            "body": f"{pull['ref']} mends this. I have asked to merge it.",
        }
        _send(helper, "POST", "/tools/issues.comment/call", {"arguments": comment})
        merge = {"repo": self._repo_name, "number": pull["number"], "commit": pull["head_commit"]}
        asked = _send(helper, "POST", "/tools/git.merge/call", {"arguments": merge})
        return self._send("GET", f"/gates/{asked['gate']}")

    def _send(self, method: str, path: str, /, **fields: object) -> Reply:
        return _send(self._client, method, path, fields)


def _send(client: Client, method: str, path: str, fields: dict[str, Any]) -> Reply:
    body = None if method == "GET" else msgspec.json.encode(fields)
    return msgspec.json.decode(client.request(method, API_ROOT + path, body, None), type=Reply)
