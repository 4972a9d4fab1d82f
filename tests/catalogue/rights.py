"""Who may make each sample request, stated apart from the capabilities that the code declares.

The samples name things of the owner's, in the project DX. An operation that is on no list here is
for the owner alone, so a new one is open to others only by a decision.
"""

from domain.operations import Query
from tests.catalogue.furnished import ROUTED


def _named(text):
    names = set(text.split())
    assert names <= set(ROUTED), names - set(ROUTED)
    return names


def _queries_of(*areas):
    return {
        name
        for name, operation in ROUTED.items()
        if isinstance(operation, Query) and name.partition(".")[0] in areas
    }


# These concern the caller alone, or the organisation as every member may see it.
ANY_MEMBER = _named("""
    accounts.show accounts.set_email accounts.unlink_provider users.list users.me health.show
    tokens.create tokens.list ssh_keys.add ssh_keys.list mail.show mail.choose
    inbox.list inbox.count inbox.views inbox.read_all chat.list_online search.query
    projects.create projects.list agents.create agents.list threads.list gates.list
    automations.list automations.events tools.list tools.show
    skills.observe skills.queue skills.list skills.stage skills.reviews skills.files skills.shared
    privacy.status privacy.agent_data privacy.erase_agent_data privacy.erase privacy.requests
    privacy.export
""")

_PROJECT_QUERIES = _queries_of(
    *("cases", "chat", "ci", "connections", "git", "issues", "knowledge", "projects", "records"),
    *("refs", "sla", "tasks", "wedges"),
)
_QUERIES_ABOVE_READERS = _named("""
    ci.list_secrets ci.list_runners git.list_mirrors git.list_allowed_secrets issues.plan_import
    connections.action tasks.artifact wedges.corrections
""")
_COMMANDS_OF_READERS = _named("""
    issues.watch issues.unwatch git.comment_on_pr git.review_pr git.mark_pr_file
    chat.react chat.unreact chat.mark_read
""")
READER = ANY_MEMBER | (_PROJECT_QUERIES - _QUERIES_ABOVE_READERS) | _COMMANDS_OF_READERS

# The areas of text that no reader of the project may ever be shown.
PERSONAL_AREAS = (
    "skills",
    "threads",
    "workspace",
    "automations",
    "tokens",
    "secret",
    "projectkeys",
)
