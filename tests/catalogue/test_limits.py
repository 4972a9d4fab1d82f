"""The limits that hold for every request with a body."""

import http.client
import json
import re

import pytest

from domain.inputs import MAX_NESTING
from domain.operations import API_ROOT
from edge.api import MAX_BODY_BYTES
from tests.catalogue.furnished import ROUTED
from tests.support.people import Organisation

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
