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


def test_a_request_is_logged_under_the_id_that_its_response_carries(server, admin):
    request_id = admin.request("GET", "/issues/DX-7").headers["X-Request-Id"]

    def logged():
        lines = server.edge_log.splitlines()
        return [json.loads(line) for line in lines if request_id in line]

    (entry,) = eventually(logged)
    assert (entry["route"], entry["status"]) == ("/api/v1/issues/{key}", 404)
