import asyncio
import dataclasses
import signal
from datetime import UTC, datetime
from functools import partial

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.events import GENESIS_HASH, Record, chain_hash
from domain.issues.operations import LIST_ISSUES, ListIssues
from domain.repos.model import REPOS
from projections.issues.tables import ISSUES
from projections.rebuild import rebuild
from store import broker, log
from store.checkpoints import Checkpoint
from store.folds import Folds
from store.follower import chained
from tests.support.people import Organisation, race
from tests.support.server import eventually

NEW = "/projects/DX/issues"
ROWS = "SELECT i::text FROM read.issues i WHERE org = %s ORDER BY stream"


def make_chain(length):
    records, previous = [], GENESIS_HASH
    for position in range(1, length + 1):
        at = datetime(2027, 1, 1, tzinfo=UTC)
        record = Record(position, "s/", position, "n", "ref", "actor", None, None, 0, at, "{}")
        previous = chain_hash(previous, record)
        records.append(msgspec.structs.replace(record, hash=previous))
    return records


@given(st.lists(st.integers(0, 7)))
def test_a_consumer_takes_only_an_unbroken_start_of_the_chain(offered):
    chain = make_chain(8)
    taken = chained(Checkpoint(), [chain[index] for index in offered])
    assert taken == chain[: len(taken)]


def test_a_consumer_skips_repeats_and_refuses_a_changed_event():
    first, second, third = make_chain(3)
    forged = msgspec.structs.replace(third, actor="someone else")
    assert chained(Checkpoint.at(first), [first, second, second, forged]) == [second]


def test_the_relay_copies_the_log_to_jetstream(server, org):
    async def newest_in_both(core):
        async with broker.connect(server.settings.nats_url) as client:
            subject = broker.SUBJECT_PREFIX + org.id
            message = await client.jetstream().get_last_msg(broker.STREAM, subject)
        (newest,) = await log.read_log(core.stores.database, org.id, org.head - 1)
        return msgspec.msgpack.decode(message.data, type=list[Record])[-1] == newest

    relayed = "SELECT position FROM feed.checkpoints WHERE consumer = 'relay' AND org = %s"
    org.admin.post(NEW, title="Relayed")
    eventually(lambda: server.sql(relayed, [org.id]) == [(org.head,)])
    assert server.with_core(newest_in_both)


def test_a_rebuild_under_load_equals_the_live_model_and_no_read_is_stale(server, org, admin):
    def act(index):
        if index == 0:
            assert server.myelin("projection", "rebuild", "issues").returncode == 0
            return
        for _ in range(60):
            key = admin.post(NEW, title="Busy")["key"]
            admin.post(f"/issues/{key}/close")
            assert key in [issue["key"] for issue in admin.get(NEW, state="closed")["items"]]

    race(3, act)
    live = server.sql(ROWS, [org.id])
    assert server.myelin("projection", "rebuild").returncode == 0
    assert len(live) == 120
    assert server.sql(ROWS, [org.id]) == live


def test_an_event_that_cannot_be_projected_parks_only_its_own_stream(server, org, admin):
    for title in ("Fine", "Poison", "Also fine"):
        admin.post(NEW, title=title)
    admin.post("/issues/DX-2/close")
    admin.get(NEW)

    async def fail_on_the_second(database, org_id, records):
        if any(record.subject == f"myelin://{org.name}/issue/issue/DX-2" for record in records):
            raise ValueError("poison")
        await ISSUES.apply(database, org_id, records)

    async def rebuild_with_a_bug(core):
        async with core.stores.database.dedicated() as held:
            await rebuild(held, [dataclasses.replace(ISSUES, apply=fail_on_the_second)])

    server.with_core(rebuild_with_a_bug)
    admin.post("/issues/DX-2/reopen")
    assert [issue["key"] for issue in admin.get(NEW, state="all")["items"]] == ["DX-3", "DX-1"]
    assert "ValueError('poison')" in server.myelin("projection", "list").stdout
    assert admin.http.get("/readyz").json()["parked_streams"] == 1

    server.myelin("projection", "rebuild")
    assert len(admin.get(NEW)["items"]) == 3


@pytest.mark.slow
def test_with_the_projector_stuck_a_list_is_503_and_never_stale(spare_server):
    admin = Organisation(spare_server).admin
    admin.get(NEW)
    projector = spare_server.child("projector")
    projector.send_signal(signal.SIGSTOP)
    try:
        admin.post(NEW, title="Acknowledged")
        assert admin.request("GET", NEW).status_code == 503
    finally:
        projector.send_signal(signal.SIGCONT)
    assert admin.get(NEW)["items"][0]["title"] == "Acknowledged"


def test_an_idle_projector_is_woken_by_postgresql_while_the_broker_is_stuck(spare_server):
    admin = Organisation(spare_server).admin
    spare_server.child("nats").suspend()
    asleep = """SELECT 1 FROM pg_stat_activity WHERE application_name = 'myelin projector'
        AND query LIKE '%feed.checkpoints%' AND state_change < now() - interval '1 second'"""
    eventually(lambda: spare_server.sql(asleep))
    admin.post(NEW, title="Wakes it")
    assert admin.get(NEW)["items"][0]["title"] == "Wakes it"


def test_a_list_is_fresh_though_a_crash_undoes_the_projection_under_it(spare_server):
    org = Organisation(spare_server)
    org.admin.post(NEW, title="Projected, then lost")
    assert org.admin.get(NEW)["items"]
    projector = spare_server.child("projector")

    async def list_across_a_crash(core):
        session = await core.sign_in(org.admin.token, "")
        backends = set()
        for _ in range(10):  # The pool lends its connections in turn.
            backends.update(await core.stores.database.rows("SELECT pg_backend_pid()"))
        projector.suspend()
        spare_server.sql("DELETE FROM read.issues WHERE org = %s", [org.id])
        spare_server.sql(
            "DELETE FROM feed.checkpoints WHERE org = %s AND consumer = 'core'", [org.id]
        )
        for backend in backends:
            spare_server.sql("SELECT pg_terminate_backend(%s, 5000)", backend)
        asyncio.get_running_loop().call_later(0.5, projector.resume)
        return await core.query(session, LIST_ISSUES, ListIssues(project="DX"))

    assert [issue.title for issue in spare_server.with_core(list_across_a_crash).items] == [
        "Projected, then lost"
    ]


def test_readers_who_arrive_together_fold_a_stream_once(org):
    for number in range(20):
        org.admin.post("/projects/DX/repos", name=f"repo{number}")
    head, statements = org.head, []

    async def load_together(core):
        class Counting:
            def rows(self, *arguments):
                statements.append(arguments)
                return core.stores.database.rows(*arguments)

        load = partial(Folds().load, Counting(), org.id, REPOS, REPOS.stream())
        return await asyncio.gather(*(load(head - behind) for behind in reversed(range(20))))

    folds = org.server.with_core(load_together)
    assert [len(list(fold.state)) for fold in folds] == [20] * 20
    assert len(statements) == 2
