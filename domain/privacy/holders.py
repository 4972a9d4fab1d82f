"""Every scope that text is sealed under, and so every part of Myelin that holds personal text."""

from collections.abc import Callable
from typing import NamedTuple

from domain.agents.model import AGENT_DATA
from domain.chat.rooms import CHAT_MESSAGES
from domain.errors import Invalid
from domain.issues.events import ISSUE_TEXT
from domain.knowledge.model import PAGE_TEXT
from domain.pulls.desk import pull_stream_of
from domain.pulls.events import PULL_TEXT
from domain.records.model import RECORD_TEXT
from domain.remotes.operations import CREDENTIALS
from domain.repos.model import REPO_TEXT
from domain.skills.library import SKILL_TEXT
from domain.tokens.model import ACCOUNT_SCOPE


class Holder(NamedTuple):
    scope: str
    title: str
    holds: str
    # Fields of its events that are secrets, which not even their owner's export opens.
    secret_fields: tuple[str, ...] = ()
    # From an event's stream, the one that its text is bound to.
    sealed_to: Callable[[str], str] = lambda stream: stream


_HOLDERS = (
    Holder(CHAT_MESSAGES, "Chat messages", "Messages, direct ones too, their files, rooms' topics"),
    Holder(
        ISSUE_TEXT, "Issue text", "Titles, descriptions, comments, files, and what you imported"
    ),
    Holder(
        PULL_TEXT,
        "Pull-request text",
        "Titles, descriptions, reviews, comments and drafts",
        sealed_to=pull_stream_of,
    ),
    Holder(PAGE_TEXT, "Pages", "The titles and blocks that you wrote, in every revision"),
    Holder(
        AGENT_DATA,
        "Agent data",
        "Your agents' calls, results and threads, your tasks, and notes on approvals",
    ),
    Holder(
        RECORD_TEXT,
        "Records",
        "What you, your keys and your wedges wrote in records, cases and schedules",
    ),
    Holder(SKILL_TEXT, "Skills", "Observations, skills, shared ones too, and what awaits review"),
    Holder(REPO_TEXT, "Repository text", "Descriptions of repositories and of commit statuses"),
    Holder(
        CREDENTIALS,
        "Remote credentials",
        "The secrets of the imports, mirrors, connections and webhooks that you set up",
        secret_fields=("credentials",),
    ),
    Holder(
        ACCOUNT_SCOPE,
        "Account",
        "Your e-mail address, password, and the names of your tokens and keys",
        secret_fields=("hash",),
    ),
)
HOLDERS = {holder.scope: holder for holder in _HOLDERS}


def scopes_erased_by(asked: str) -> tuple[str, ...]:
    """Nobody can keep their text without their account, so `account` stands for every scope."""
    scope = asked.strip().lower().replace("_", "-")
    if scope not in HOLDERS:
        raise Invalid(f"There is no scope {asked}; there are {', '.join(HOLDERS)}")
    return tuple(HOLDERS) if scope == ACCOUNT_SCOPE else (scope,)
