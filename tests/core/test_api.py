import json

import pytest

from commands.handlers import COMMAND_HANDLERS, QUERY_HANDLERS
from domain.catalogue import OPERATIONS
from domain.discovery import modules_in
from tests.support.server import eventually


def test_every_operation_has_a_handler_and_a_name_of_its_own():
    modules_in("commands")
    assert set(OPERATIONS) == COMMAND_HANDLERS.keys() | QUERY_HANDLERS.keys()
    assert len({operation.name for operation in OPERATIONS}) == len(OPERATIONS)


def test_openapi_describes_every_route(admin):
    document = admin.get("/openapi.json")
    for operation in OPERATIONS:
        for route in operation.routes:
            assert document["paths"][f"/api/v1{route.path}"][route.method.lower()]["summary"]
    create = document["paths"]["/api/v1/projects/{project}/issues"]["post"]
    assert create["requestBody"]["content"]["application/json"]["schema"]["required"] == ["title"]
    assert [parameter["name"] for parameter in create["parameters"]] == [
        "project",
        "Idempotency-Key",
    ]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "/projects/DX/issues", b"{not json", 400),
        ("POST", "/projects/DX/issues", b"[]", 400),
        ("POST", "/projects/DX/issues", b'{"title": "\xff"}', 400),
        ("POST", "/projects/DX/issues", b'{"title": "\\ud800"}', 400),
        ("POST", "/projects/DX/issues", b'{"title":' + b"[" * 100_000, 400),
        ("POST", "/projects/DX/issues", b'{"title":' + b"[" * 900 + b"]" * 900 + b"}", 422),
        ("POST", "/projects/DX/issues", b" " * (5 << 20), 413),
        ("GET", "/issues?limit=0", None, 422),
        ("GET", "/issues?cursor=%C2%B2", None, 422),
        ("GET", "/issues?state=asleep", None, 422),
        ("GET", "/issues/DX-99999999999999999999", None, 404),
        ("GET", "/issues/%00", None, 422),
        ("GET", "/nothing", None, 404),
        ("GET", "", None, 404),
        ("DELETE", "/issues/DX-1", None, 405),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_gets_a_short_json_error(admin, method, path, body, status):
    response = admin.http.request(method, f"/api/v1{path}", content=body)
    assert response.status_code == status
    assert set(response.json()["error"]) == {"code", "message"}
    assert len(response.content) < 300


@pytest.mark.parametrize(("method", "status"), [("OPTIONS", 204), ("HEAD", 405), ("PUT", 405)])
def test_an_address_names_the_methods_that_it_takes(admin, method, status):
    response = admin.http.request(method, "/api/v1/projects")
    assert response.status_code == status
    assert set(response.headers["Allow"].split(", ")) == {"GET", "POST", "OPTIONS"}


@pytest.mark.parametrize("method", ["HEAD", "OPTIONS"])
def test_readiness_is_checked_however_a_balancer_asks(admin, method):
    assert admin.http.request(method, "/readyz").status_code == 200


@pytest.mark.parametrize("connection", ["Upgrade, HTTP2-Settings", "Upgrade, close"])
def test_a_request_that_offers_another_protocol_keeps_its_body(admin, connection):
    headers = {"Connection": connection, "Upgrade": "h2c", "HTTP2-Settings": ""}
    body = json.dumps({"title": "From Java", "body": "word " * 10_000}).encode()
    for content in (body, iter([body[:9], body[9:]])):
        response = admin.http.post("/api/v1/projects/DX/issues", content=content, headers=headers)
        assert response.json()["title"] == "From Java"


def test_a_request_is_logged_under_the_id_that_its_response_carries(server, admin):
    request_id = admin.request("GET", "/issues/DX-7").headers["X-Request-Id"]

    def logged():
        lines = server.edge_log.splitlines()
        return [json.loads(line) for line in lines if request_id in line]

    (entry,) = eventually(logged)
    assert (entry["route"], entry["status"]) == ("/api/v1/issues/{key}", 404)
