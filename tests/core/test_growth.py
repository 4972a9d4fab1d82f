"""No person can grow a folded stream without bound. The limits are lowered, in this process."""

from datetime import UTC, datetime

import pytest

from commands.git.receive import receive_push
from domain.blobs import Blob
from domain.catalogue import OPERATIONS
from domain.errors import TooLarge
from domain.events import Record
from domain.git.model import RefUpdate
from domain.git.names import NO_OBJECT
from domain.git.operations import ADD_LARGE_FILE, AddLargeFile, Push
from domain.inputs import parse_input
from domain.sealed import Sealed
from domain.skills import library
from tests.support.agents import Agent
from tests.support.automations import Automation
from tests.support.pulls import Team


def run_here(person, verb, **fields):
    command = next(each for each in OPERATIONS if each.cli == verb)

    async def execute(core):
        session = await core.sign_in(person.token, "")
        return await core.execute(session, command, parse_input(command.input, fields))

    return person.server.with_core(execute)


def is_refused(person, verb, **fields):
    with pytest.raises(TooLarge, match="at most"):
        run_here(person, verb, **fields)
    return True


def test_one_persons_full_share_of_the_directory_stops_nobody_else(org, monkeypatch):
    ada, bo = org.add("ada", "maintainer"), org.add("bo", "maintainer")
    for limit, verb, fields in (
        ("commands.agents.governing.MAX_FOR_A_PERSON", "agent create", {}),
        ("domain.projects.model.MAX_MADE_BY_A_PERSON", "project create", None),
        ("domain.repos.model.MAX_MADE_BY_A_PERSON", "repo create", {"project": "DX"}),
        ("domain.chat.rooms.MAX_MADE_BY_A_PERSON", "chat create", {"project": "DX"}),
    ):
        monkeypatch.setattr(limit, 1)
        first, second = (
            {"name": name, **({"prefix": name.upper()} if fields is None else fields)}
            for name in ("one", "two")
        )
        run_here(ada, verb, **first)
        assert is_refused(ada, verb, **second)
        assert run_here(bo, verb, **second).name == "two"
    assert is_refused(ada, "chat send", room="@bo", body="A direct conversation is a room")


def test_what_is_kept_after_its_end_still_counts(admin, monkeypatch):
    monkeypatch.setattr("commands.agents.governing.MAX_FOR_A_PERSON", 2)
    monkeypatch.setattr("commands.automations.creating.MAX_EVER_FOR_A_PERSON", 1)
    automation = Automation(admin, "issues.view")
    automation.do("disable")
    fields = {"event": "issue.issue.created", "task": "Look.", "budget_minor_units": 1}
    assert is_refused(admin, "automation create", run_as=automation.agent.id, **fields)
    admin.post(f"/agents/{Agent(admin).id}/retire")
    assert is_refused(admin, "agent create", name="third")


def test_former_names_policies_and_pages_have_limits(admin, monkeypatch):
    monkeypatch.setattr("domain.repos.model.MAX_FORMER_NAMES", 1)
    admin.post("/projects/DX/repos", name="first")
    run_here(admin, "repo rename", repo="first", name="second")
    assert is_refused(admin, "repo rename", repo="first", name="third")
    assert run_here(admin, "repo rename", repo="second", name="first").name == "first"

    monkeypatch.setattr("commands.sla.policies.MAX_REVISIONS", 1)
    run_here(admin, "sla set", project="DX", priority="high", resolution="1h")
    assert is_refused(admin, "sla set", project="DX", priority="high", resolution="2h")

    monkeypatch.setattr("commands.knowledge.arranging.MAX_CHILDREN", 1)
    parent = run_here(admin, "doc page create", title="Parent")
    run_here(admin, "doc page create", title="First", parent=parent.id)
    assert is_refused(admin, "doc page create", title="Second", parent=parent.id)


def test_what_a_repository_holds_has_limits(org, work, monkeypatch):
    team = Team(org, work)
    pull, reviewer = team.propose("topic"), team.reviewer
    work.git("push", "origin", "topic:other")
    monkeypatch.setattr("commands.pulls.opening.MAX_OPEN", 1)
    assert is_refused(reviewer, "repo pr open", repo="app", head="other", title="Another")

    monkeypatch.setattr("domain.pulls.model.MAX_REMARKS", 1)
    pull.comment("The last")
    assert is_refused(reviewer, "repo pr review", repo="app", number=1, verdict="approve")
    for pending in (False, True):
        assert is_refused(
            reviewer, "repo pr comment", repo="app", number=1, body="x", pending=pending
        )

    monkeypatch.setattr("domain.git.push.MAX_REFS", len(team.refs()) - 1)
    monkeypatch.setattr("domain.git.lfs.MAX_LARGE_FILES", 0)
    main, topic = (work.git("rev-parse", branch) for branch in ("main", "topic"))
    updates = [
        RefUpdate("refs/heads/new", NO_OBJECT, main),
        RefUpdate("refs/heads/other", topic, main),
    ]

    async def no_pack():
        yield b""

    async def add_more(core):
        session = await core.sign_in(reviewer.token, "")
        with pytest.raises(TooLarge, match="Git LFS objects"):
            await core.execute(session, ADD_LARGE_FILE, AddLargeFile("app", Blob("0-0", 1)))
        return await receive_push(core, session, Push("app", updates), no_pack())

    ((ref, reason),) = org.server.with_core(add_more).items()
    assert (ref, "refs; delete some" in reason) == ("refs/heads/new", True)


def test_a_skill_counts_all_that_it_hears_and_keeps_only_the_newest(monkeypatch):
    monkeypatch.setattr(library, "KEPT_SOURCES", 30)
    monkeypatch.setattr(library, "KEPT_IDS", 1)
    record = Record(1, "skills/ada", 1, "", "", "ada", None, None, 0, datetime.now(UTC), "")
    texts = [Sealed("key", b"%d" % number) for number in range(100)]
    seen = [library.Observed("id", text, text, number) for number, text in enumerate(texts)]
    state = library.Library()
    for event in (
        *seen[:3],
        library.Promoted("id", texts[0], "repeated", 2),
        library.FeedbackGiven("id", "correction", texts[0]),
        *seen[3:],
        *(library.FeedbackGiven("id", "confirmation", text) for text in texts),
        *map(library.ReviewDismissed, "abc"),
    ):
        state = library.evolve(state, event, record)

    skill = state.skills["id"]
    assert (skill.times_seen, skill.confirmations, skill.confidence) == (100, 100, 0.99)
    assert [each.title for each in skill.observations] == texts[-20:]
    assert [each.note for each in skill.feedback] == texts[-20:]
    assert skill.sources == tuple(range(70, 100))
    assert (skill.promotion.basis.title, skill.corrections[0].note) == (texts[2], texts[0])
    assert [state.has_staged(identity) for identity in "abc"] == [False, True, True]
