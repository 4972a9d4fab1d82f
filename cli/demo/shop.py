"""The demo's project, as its people left it: issues, code, a review, a page and a chat."""

from typing import NamedTuple

from client.api import Client
from domain.chat.message_operations import POST, SHARE, Post, Share
from domain.chat.room_operations import CREATE_ROOM, CreateRoom
from domain.chat.views import Room
from domain.code.edit_operations import SAVE_FILE, SaveFile
from domain.issues.events import Priority
from domain.issues.operations import CREATE_ISSUE, CreateIssue
from domain.issues.relation_operations import ADD_RELATION, AddRelation
from domain.issues.views import Issue
from domain.issues.vocabulary_operations import ADD_MILESTONE, AddMilestone
from domain.knowledge.operations import CREATE_PAGE, CreatePage
from domain.knowledge.views import Document
from domain.projects.operations import CREATE_PROJECT, CreateProject
from domain.pulls.operations import OPEN_PULL, OpenPull
from domain.pulls.views import PullRequest
from domain.repos.operations import CREATE_REPO, CreateRepo, Repository
from domain.sla.operations import SET_TARGETS, SetTargets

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
OTHER_ISSUES: tuple[tuple[str, str, Priority, str, str], ...] = (
    ("Show prices with tax", "task", "medium", "Todo", "checkout"),
    ("Accept gift cards", "task", "low", "Todo", "checkout"),
    ("Receipts arrive twice", "bug", "urgent", "In progress", "mail"),
    ("Set up the repository", "task", "none", "Done", "chore"),
)


class Shop(NamedTuple):
    prefix: str
    bug: Issue
    repo: Repository
    pull: PullRequest
    page: Document
    room: Room

    @property
    def next_key(self) -> str:
        """Of the issue that comes after the bug and the others."""
        return f"{self.prefix}-{len(OTHER_ISSUES) + 2}"


def open_shop(client: Client, prefix: str) -> Shop:
    client.call(CREATE_PROJECT, CreateProject(name=f"{prefix.capitalize()} shop", prefix=prefix))
    bug = _file_issues(client, prefix)
    repo = client.call(CREATE_REPO, CreateRepo(project=prefix, name=f"{prefix.lower()}-shop"))
    pull = _propose_fix(client, repo, bug)
    runbook = CreatePage(project=prefix, title="Releasing", body=RUNBOOK.format(issue=bug.key))
    page = client.call(CREATE_PAGE, runbook)
    room = client.call(CREATE_ROOM, CreateRoom(project=prefix, name="releases"))
    client.call(POST, Post(room=room.id, body=f"The release waits for {bug.key}."))
    client.call(SHARE, Share(room=room.id, ref=pull.ref, body="Here is the fix."))
    client.call(SHARE, Share(room=room.id, ref=page.ref, body="Then follow this."))
    return Shop(prefix, bug, repo, pull, page, room)


def commit_files(client: Client, repo: str, files: dict[str, str]) -> str | None:
    """Into an empty repository, with a commit for each. Returns the last."""
    base = None
    for path, text in files.items():
        base = client.call(SAVE_FILE, SaveFile(repo=repo, path=path, text=text, base=base)).commit
    return base


def _file_issues(client: Client, prefix: str) -> Issue:
    client.call(SET_TARGETS, SetTargets(project=prefix, priority="high", resolution="16h"))
    client.call(ADD_MILESTONE, AddMilestone(project=prefix, name="Spring release"))
    report = CreateIssue(
        project=prefix,
        title="Discounts lose a cent",
        body="A tenth off 995 cents is 895.5, and `discounted` gives 895. It should round up.",
        type="bug",
        priority="high",
        status="In progress",
        labels=("checkout",),
        assignees=("@me",),
        milestone="Spring release",
    )
    bug = client.call(CREATE_ISSUE, report)
    for title, kind, priority, status, label in OTHER_ISSUES:
        other = CreateIssue(
            prefix, title, type=kind, priority=priority, status=status, labels=(label,)
        )
        client.call(CREATE_ISSUE, other)
    client.call(ADD_RELATION, AddRelation(key=bug.key, relation="blocks", target=f"{prefix}-2"))
    return bug


def _propose_fix(client: Client, repo: Repository, bug: Issue) -> PullRequest:
    files = {
        "README.md": README,
        "prices.py": PRICES,
        "test_prices.py": TEST,
        ".myelin/workflows/test.yml": WORKFLOW,
    }
    base = commit_files(client, repo.name, files)
    title, branch = "Round discounts in whole numbers", "round-discounts"
    fix = SaveFile(
        repo=repo.name,
        path="prices.py",
        text=MENDED_PRICES,
        message=title,
        base=base,
        new_branch=branch,
    )
    client.call(SAVE_FILE, fix)
    body = f"Floats cut prices short. Closes {bug.key}."
    return client.call(OPEN_PULL, OpenPull(repo=repo.name, head=branch, title=title, body=body))
