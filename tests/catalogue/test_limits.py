"""The limits that hold for every request."""

import asyncio
import http.client
import json
import re
import socket
from contextlib import closing, suppress

import pytest
import uvicorn
from uvicorn.server import ServerState

from domain.inputs import MAX_NESTING
from domain.operations import API_ROOT
from edge.api import MAX_BODY_BYTES
from edge.connections import MAX_HEAD_BYTES, HttpConnection
from tests.catalogue.furnished import ROUTED
from tests.support.people import Organisation
from tests.support.server import run_async

ROUTES = [route for each in ROUTED.values() for route in each.routes if route.method != "GET"]


@pytest.fixture
def admin(server):
    return Organisation(server).admin


def address(route):
    return API_ROOT + re.sub(r"\{\w+\}", "1", route.path)


def nested(depth):
    return "[" * depth + "0" + "]" * depth


def test_too_large_a_body_is_refused_before_any_of_it_is_sent(admin):
    for route in ROUTES:
        connection = http.client.HTTPConnection("127.0.0.1", admin.server.port, timeout=30)
        size = (route.max_bytes or MAX_BODY_BYTES) + 1
        headers = {"Authorization": f"Bearer {admin.token}", "Content-Length": str(size)}
        connection.request(route.method, address(route), headers=headers)
        assert connection.getresponse().status == 413, route
        connection.close()


@pytest.mark.parametrize(("depth", "status"), [(MAX_NESTING + 1, 422), (10_000, 400)])
def test_too_deep_a_body_is_refused(admin, depth, status):
    for route in ROUTES:
        body = f'{{"deep": {nested(depth)}}}'
        response = admin.http.request(route.method, address(route), content=body)
        assert response.status_code == status, route
        assert status == 400 or "nested at most" in response.text, route


def test_a_value_at_the_limit_is_kept(admin):
    data = {"deep": json.loads(nested(MAX_NESTING - 1))}
    admin.call("PUT", "/projects/DX/records/orders/one", data=data)
    assert admin.get("/projects/DX/records/orders/one")["data"] == data


def status_after(server, sent):
    with socket.create_connection(("127.0.0.1", server.port), timeout=10) as connection:
        # The server may hang up before all of it is sent.
        with suppress(ConnectionError):
            connection.sendall(sent)
        return int(connection.recv(100).split()[1])


@pytest.mark.parametrize(
    ("start", "filling"),
    [
        (b"GET /api/v1/issues?", b"a"),
        (b"GET /api/v1/issues HTTP/1.1\r\nCookie: ", b"a"),
        (b"GET /api/v1/issues HTTP/1.1\r\n", b"A: b\r\n"),
    ],
)
def test_too_large_a_head_is_refused_before_it_ends(server, start, filling):
    assert status_after(server, (start + filling * MAX_HEAD_BYTES)[: MAX_HEAD_BYTES + 1]) == 431


def test_too_large_a_trailer_is_refused_before_it_ends(admin):
    head = f"POST /api/v1/projects HTTP/1.1\r\nAuthorization: Bearer {admin.token}\r\n"
    start = f"{head}Transfer-Encoding: chunked\r\n\r\n2\r\n{{}}\r\n0\r\nA: ".encode()
    assert status_after(admin.server, start + b"a" * 2 * MAX_HEAD_BYTES) == 431


@pytest.mark.parametrize("line", [b"CONNECT / HTTP/1.1", b"nonsense"])
def test_what_is_no_request_for_this_server_is_refused(server, line):
    assert status_after(server, line + b"\r\n\r\n") == 400


def test_each_request_of_a_connection_may_have_a_head_near_the_limit(admin):
    headers = {"Padding": "a" * (MAX_HEAD_BYTES - 1000)}
    for _ in range(3):
        assert admin.http.get("/api/v1/issues", headers=headers).status_code == 200


@pytest.mark.parametrize("sent", [b"", b"GET / HTTP/1.1\r\nHost: "])
def test_a_connection_that_falls_silent_before_its_head_ends_is_closed(sent):
    async def no_app(scope, receive, send):
        pass

    async def answer():
        config = uvicorn.Config(no_app, ws="none", log_config=None, timeout_keep_alive=0.05)
        ours, theirs = socket.socketpair()
        connection = HttpConnection(config, ServerState(), {})
        await asyncio.get_running_loop().connect_accepted_socket(lambda: connection, theirs)
        reader, writer = await asyncio.open_connection(sock=ours)
        with closing(writer):
            writer.write(sent)
            return await asyncio.wait_for(reader.read(), 5)

    assert run_async(answer()) == b""
