import socket
import threading
import time

import psutil
import pytest

from client.api import ApiError, Client
from client.live import follow
from domain.live.updates import Update
from tests.support.chat import delete, make_room, say
from tests.support.inbox import file
from tests.support.live import Stream
from tests.support.people import Organisation, race
from tests.support.pulls import Team
from tests.support.server import eventually


@pytest.fixture
def ana(org, admin):
    make_room(admin)
    return org.add("ana", "writer")


def bodies(updates):
    return [update["data"]["body"] for update in updates]


def nothing_more(stream, person):
    """A note to oneself is the next thing that the stream carries."""
    note = say(person, "End", f"@{person.name}")
    return [each for each in stream.until(note["ref"]) if each["actor"] != person.name] == []


def test_a_stream_resumes_exactly_from_any_id(admin, ana):
    with Stream(ana, "chat:general") as stream:
        race(4, lambda writer: [say(admin, f"{writer}.{count}") for count in range(10)])
        heard = stream.take(40)
    assert [update["data"]["number"] for update in heard] == list(range(1, 41))
    for index in (0, 17, 38):
        with Stream(ana, "chat:general", after=heard[index]["id"]) as resumed:
            assert resumed.take(39 - index) == heard[index + 1 :]


def test_a_stream_goes_from_the_log_to_the_present_without_a_seam(org, admin, ana):
    before = org.head
    race(8, lambda _: [say(admin, "Earlier") for _ in range(40)])
    writer = threading.Thread(target=lambda: [say(admin, "Meanwhile") for _ in range(40)])
    writer.start()
    with Stream(ana, "chat", after=before) as stream:
        assert [update["data"]["number"] for update in stream.take(360)] == list(range(1, 361))
    writer.join()


def test_a_resumed_stream_never_carries_what_was_deleted_or_edited_away(admin, ana):
    with Stream(ana, "chat") as open_all_along:
        first, second = say(admin, "hunter2"), say(admin, "hunter3")
        open_all_along.take(2)
        delete(admin, first)
        admin.call("PATCH", f"/chat/messages/{second['id']}", body="Safe")
        with Stream(ana, "chat", after=open_all_along.start) as resumed:
            assert bodies(resumed.take(4)) == ["", "Safe", "", "Safe"]


def test_a_stream_follows_its_readers_membership(org, admin, ana):
    with Stream(ana, "chat", "chat:general", "issues", "inbox") as stream:
        say(admin, "Heard")
        assert stream.take(1)[0]["topics"] == ["chat", "chat:general"]
        admin.call("DELETE", "/projects/DX/members/ana")
        say(admin, "Unheard, @ana")
        file(admin, body="@ana")
        assert nothing_more(stream, ana)
        with Stream(ana, "chat", "issues", after=stream.start) as resumed:
            assert nothing_more(resumed, ana)
        assert (bodies(stream.take(1)), stream.lost) == (["End"], ["chat:general"])

        admin.call("PUT", "/projects/DX/members/ana", role="reader")
        room = make_room(admin, "fresh")
        say(admin, "Heard again", "fresh")
        created, said = stream.take(2)
        assert (created["ref"], said["data"]["body"]) == (room["ref"], "Heard again")


@pytest.mark.parametrize("ending", ["revoked", "deactivated"])
def test_a_stream_ends_with_its_credential(admin, ana, ending):
    token = ana.post("/tokens", name="watcher")
    with Stream(ana.holding(token["token"]), "chat") as stream:
        if ending == "revoked":
            ana.call("DELETE", f"/tokens/{token['id']}")
        else:
            admin.post("/users/ana/deactivate")
        started = time.monotonic()
        say(admin, "Unheard")
        assert list(stream) == []
        assert time.monotonic() - started < 10, "it ended only with a heartbeat"


def test_a_direct_conversation_and_a_read_mark_reach_only_their_own_people(org, admin, ana):
    bo = org.add("bo", "writer")
    with Stream(admin, "chat") as owners, Stream(bo, "chat:@ana") as bos:
        say(ana, "Psst", "@bo")
        ana.post("/chat/rooms/@bo/read")
        bo.post("/chat/rooms/@ana/read")
        assert [(each["event"], each["actor"]) for each in bos.take(3)] == [
            ("chat.channel.created", "ana"),
            ("chat.message.created", "ana"),
            ("chat.channel.read", "bo"),
        ]
        assert nothing_more(owners, admin)


def test_a_confidential_issue_leaves_no_trace(admin, ana):
    public = file(admin)
    with Stream(ana, "issues:DX", "chat") as stream:
        secret = file(admin, confidential=True)
        relation = admin.post(f"/issues/{public}/relations", relation="blocks", target=secret)
        admin.call("DELETE", f"/issues/{public}/relations/{relation['id']}")
        assert nothing_more(stream, ana)
        admin.post(f"/issues/{public}/close")
        assert stream.take(1)[0]["data"] == {"key": public, "state": "closed"}


def test_the_inbox_and_pull_requests_are_topics(org, work):
    team = Team(org, work)
    pull = team.propose("topic")
    with Stream(team.author, "pulls:app:1") as pulls, Stream(team.author, "inbox") as inbox:
        pull.comment("A draft", path="topic.txt", line=1, pending=True)
        pull.approve()
        assert {update["ref"] for update in pulls.take(1)} == {pull.opened["ref"]}
        (item,) = team.author.get("/inbox")["items"]
        assert inbox.take(1)[0]["data"] == {"items": [item["id"]]}


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({}, 422),
        ({"topic": "weather"}, 422),
        ({"topic": "chat:nowhere"}, 404),
        ({"topic": "issues:DX-7"}, 404),
        ({"topic": "pulls:app:x"}, 404),
        ({"topic": "chat", "after": "soon"}, 422),
        ({"topic": "chat", "after": 10**9}, 422),
    ],
    ids=str,
)
def test_a_stream_that_cannot_be_had_is_refused(admin, fields, status):
    assert admin.request("GET", "/live", **fields).status_code == status


def test_a_token_follows_only_what_its_scopes_allow(admin):
    narrow = admin.holding(admin.post("/tokens", name="narrow", scope=["issue:read"])["token"])
    assert narrow.request("GET", "/live", topic="chat").status_code == 403


def test_whoever_has_a_stream_open_is_online(admin, ana):
    def online():
        return {
            one["name"]: one["online"] for one in admin.get("/chat/rooms/general/members")["items"]
        }

    assert online() == {"admin": False, "ana": False}
    with Stream(ana, "chat"):
        eventually(lambda: online() == {"admin": False, "ana": True})


def stalled_reader(person):
    """It asks for a stream and reads none of it."""
    reader = socket.socket()
    reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    reader.connect(("127.0.0.1", person.server.port))
    head = f"Host: x\r\nAuthorization: Bearer {person.token}\r\nLast-Event-ID: 0"
    reader.sendall(f"GET /api/v1/live?topic=chat HTTP/1.1\r\n{head}\r\n\r\n".encode())
    return reader


@pytest.mark.slow
def test_slow_readers_are_dropped_and_hold_up_neither_memory_nor_a_restart(spare_server):
    admin = Organisation(spare_server).admin
    make_room(admin)
    updates = follow(Client(spare_server.url, admin.token), ["chat:general"])
    next(updates)
    race(4, lambda _: [say(admin, "x" * 40_000) for _ in range(50)])
    edge = spare_server.child("edge")

    def are_connected(readers):
        ports = {each.raddr.port for each in edge.net_connections("tcp") if each.raddr}
        return [reader.getsockname()[1] in ports for reader in readers]

    memory = edge.memory_info().rss
    readers = [stalled_reader(admin) for _ in range(20)]
    eventually(lambda: all(are_connected(readers)))
    eventually(lambda: not any(are_connected(readers)))
    assert edge.memory_info().rss - memory < 40 << 20, "each had 8 MB to come"

    readers.append(stalled_reader(admin))
    with Stream(admin, "inbox"):
        edge.terminate()
        psutil.wait_procs([edge], 20)
    spare_server.child("valkey").suspend()
    say(admin, "After the restart")
    assert admin.get("/chat/rooms/general/members")["items"] == [{"name": "admin", "online": None}]
    spare_server.child("valkey").resume()
    log = (spare_server.data / "logs" / "edge.log").read_text()
    assert "timeout graceful shutdown" not in log
    assert "Traceback" not in log

    # The client's reader was as slow as any, and has missed nothing.
    heard = (item for item in updates if isinstance(item, Update))
    assert [next(heard).ref.rpartition("-")[2] for _ in range(201)] == list(map(str, range(1, 202)))
    admin.post("/users", name="heir", role="owner")
    admin.post("/users/admin/deactivate")
    with pytest.raises(ApiError, match="not valid"):
        next(heard)
    for reader in readers:
        reader.close()
