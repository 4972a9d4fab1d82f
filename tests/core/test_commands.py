"""The writer's promises: idempotency, order, and isolation between neighbours."""

import asyncio

import psycopg
import pytest

from domain.errors import Conflict, NotFound
from domain.events import GENESIS_HASH, chain_hash
from domain.issues.operations import CLOSE_ISSUE, CREATE_ISSUE, CloseIssue, CreateIssue
from domain.projects.operations import (
    ADD_MEMBER,
    CREATE_PROJECT,
    REMOVE_MEMBER,
    AddMember,
    CreateProject,
    RemoveMember,
)
from store import log
from tests.support.people import race

ISSUES = "/projects/DX/issues"


def test_sixteen_racing_requests_with_one_key_make_one_issue(admin):
    answers = race(16, lambda _: admin.post(ISSUES, key="race", title="Once"))
    assert answers == [answers[0]] * 16
    assert len(admin.get(ISSUES)["items"]) == 1


def test_a_replay_gives_the_first_result_and_other_input_is_refused(org, admin):
    first = admin.post(ISSUES, key="k", title="Once")
    admin.post("/issues/DX-1/close")
    head = org.head
    assert admin.post(ISSUES, key="k", title="Once", body="") == first
    for path, fields in ((ISSUES, {"title": "Other"}), ("/issues/DX-1/reopen", {})):
        refused = admin.request("POST", path, "k", **fields)
        assert refused.status_code == 422
        assert refused.json()["error"]["code"] == "idempotency_key_reused"
    assert org.head == head


def test_a_replay_succeeds_where_a_repeat_would_be_refused(admin):
    first = admin.post("/projects", key="k", name="Operations", prefix="OPS")
    assert admin.post("/projects", key="k", name="Operations", prefix="OPS") == first


def test_a_key_belongs_to_one_person_and_a_refusal_does_not_spend_it(org, admin):
    assert admin.request("POST", "/issues/DX-1/close", "k").status_code == 404
    assert admin.post(ISSUES, key="k", title="Same")["key"] == "DX-1"
    assert org.add("writer", "writer").post(ISSUES, key="k", title="Same")["key"] == "DX-2"


def test_commands_in_one_batch_see_each_other_and_fail_alone(server, org):
    writer = org.add("writer", "writer")

    async def one_batch(core):
        owner = await core.sign_in(org.admin.token, "")
        member = await core.sign_in(writer.token, "")
        return await asyncio.gather(
            core.execute(member, CREATE_ISSUE, CreateIssue("DX", "First")),
            core.execute(owner, CREATE_PROJECT, CreateProject("Taken", "DX")),
            core.execute(owner, CLOSE_ISSUE, CloseIssue("DX-1")),
            core.execute(owner, REMOVE_MEMBER, RemoveMember("DX", "writer")),
            core.execute(member, CREATE_ISSUE, CreateIssue("DX", "Too late")),
            core.execute(owner, CREATE_ISSUE, CreateIssue("DX", "Second")),
            return_exceptions=True,
        )

    head = org.head
    first, taken, closed, _, too_late, second = server.with_core(one_batch)
    assert (first.key, closed.state, second.key) == ("DX-1", "closed", "DX-2")
    assert (type(taken), type(too_late)) == (Conflict, NotFound)
    commits = "SELECT count(DISTINCT xmin::text) FROM log.events WHERE org = %s AND position > %s"
    assert server.sql(commits, [org.id, head]) == [(1,)]


def test_two_processes_write_one_gap_free_chain(server, org, admin):
    async def write_beside_the_edge(core):
        session = await core.sign_in(admin.token, "")
        for number in range(40):
            await core.execute(session, CREATE_ISSUE, CreateIssue("DX", "Both"), f"both-{number}")
            await core.execute(session, CREATE_ISSUE, CreateIssue("DX", "Here"))

    def write(index):
        if index == 0:
            return server.with_core(write_beside_the_edge)
        for number in range(40):
            admin.post(ISSUES, key=f"both-{number}", title="Both")
            admin.post(ISSUES, title="There")
        return None

    race(3, write)
    keys = [issue["key"] for issue in admin.every(ISSUES)]
    assert keys == [f"DX-{number}" for number in range(160, 0, -1)]

    records = server.with_core(lambda core: log.read_log(core.stores.database, org.id, 0))
    assert [record.position for record in records] == list(range(1, org.head + 1))
    previous = GENESIS_HASH
    for record in records:
        assert record.hash == (previous := chain_hash(previous, record))


def test_a_revocation_by_another_process_stops_a_session_that_had_already_signed_in(server, org):
    writer = org.add("writer", "writer")

    async def write_twice(core):
        session = await core.sign_in(writer.token, "")
        await core.execute(session, CREATE_ISSUE, CreateIssue("DX", "Allowed"))
        org.admin.call("DELETE", "/projects/DX/members/writer")
        await core.execute(session, CREATE_ISSUE, CreateIssue("DX", "Revoked"))

    with pytest.raises(NotFound):
        server.with_core(write_twice)
    assert [issue["title"] for issue in org.admin.get(ISSUES)["items"]] == ["Allowed"]


def test_a_grant_in_a_batch_that_was_thrown_away_gives_no_right(server, org):
    maintainer, guest = org.add("maintainer", "maintainer"), org.add("guest")

    async def grant_too_late(core):
        granter = await core.sign_in(maintainer.token, "")
        grantee = await core.sign_in(guest.token, "")
        await core.execute(granter, CREATE_ISSUE, CreateIssue("DX", "Allowed"))
        # It takes the very position at which the first try has the grant.
        org.admin.call("DELETE", "/projects/DX/members/maintainer")
        return await asyncio.gather(
            core.execute(granter, ADD_MEMBER, AddMember("DX", "guest")),
            core.execute(grantee, CREATE_ISSUE, CreateIssue("DX", "Never allowed")),
            return_exceptions=True,
        )

    assert list(map(type, server.with_core(grant_too_late))) == [NotFound, NotFound]


@pytest.mark.parametrize(
    "statement",
    ["UPDATE log.events SET actor = 'x'", "DELETE FROM log.events", "TRUNCATE log.events"],
)
def test_the_application_cannot_rewrite_the_log(server, statement):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        server.sql(statement)
