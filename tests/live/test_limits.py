"""The limits on open streams, reached on a running Edge."""

import resource
import socket
from collections import Counter
from contextlib import ExitStack

import psutil
import pytest

from commands.live.hub import MAX_STREAMS_EACH
from tests.support.chat import make_room, say
from tests.support.live import Stream
from tests.support.people import Organisation
from tests.support.server import eventually


@pytest.fixture
def org(spare_server):
    made = Organisation(spare_server)
    make_room(made.admin)
    return made


@pytest.fixture
def sockets():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as kept:
        yield kept


def burst(person, count, sockets):
    """Asks for that many streams before it reads any answer, and counts the statuses."""
    request = (
        "GET /api/v1/live?topic=chat:general HTTP/1.1\r\n"
        f"Host: 127.0.0.1\r\nAuthorization: Bearer {person.token}\r\n\r\n"
    )
    address = ("127.0.0.1", person.server.port)
    opened = [sockets.enter_context(socket.create_connection(address, 30)) for _ in range(count)]
    for connection in opened:
        connection.sendall(request.encode())
    return Counter(int(connection.recv(1024).split()[1]) for connection in opened)


def refusal_for(person):
    refused = person.request("GET", "/live", topic="chat:general")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "10")
    return refused.json()["error"]["message"]


def test_a_burst_gets_exactly_one_persons_share_in_bounded_memory(spare_server, org, sockets):
    ana, edge = org.add("ana", "writer"), spare_server.child("edge")
    before = edge.memory_info().rss
    assert burst(ana, MAX_STREAMS_EACH + 100, sockets) == {200: MAX_STREAMS_EACH, 429: 100}
    assert edge.memory_info().rss - before < MAX_STREAMS_EACH * 60_000
    assert "You have 2,000 streams open" in refusal_for(ana)
    with Stream(org.admin, "chat:general") as stream:
        said = say(ana, "Others are still served")
        assert stream.take(1)[0]["ref"] == said["ref"]

    sockets.close()
    eventually(lambda: burst(ana, 1, sockets) == {200: 1})


def test_streams_leave_descriptors_for_other_requests(spare_server, org, sockets):
    edge = spare_server.child("edge")
    eventually(lambda: edge.num_fds() < 170)
    usual = edge.rlimit(psutil.RLIMIT_NOFILE)
    edge.rlimit(psutil.RLIMIT_NOFILE, (800, usual[1]))
    try:
        assert burst(org.admin, 620, sockets) == {200: 600, 429: 20}
        ana = org.add("ana", "writer")
        assert "This server has 600 streams open" in refusal_for(ana)
        assert say(ana, "Still served")["number"] == 1
    finally:
        edge.rlimit(psutil.RLIMIT_NOFILE, usual)
