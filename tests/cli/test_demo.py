import json

from tests.support.server import eventually


def test_every_address_opens_and_approving_merges_and_closes_the_issue(admin):
    places = json.loads(admin.myelin("demo", "--json").stdout)
    assert len(places) == 6
    for address in places.values():
        assert admin.http.get(address).status_code == 200, address
    assert "DEMO" in admin.myelin("demo").stderr

    admin.post(f"/gates/{places['Approval'].rpartition('/')[2]}/approve")
    eventually(lambda: admin.get("/issues/DEMO-1")["state"] == "closed")
