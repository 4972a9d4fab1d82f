import json

from tests.support.people import Organisation
from tests.support.server import eventually


def test_every_address_opens_and_approving_merges_and_closes_the_issue(admin):
    places = json.loads(admin.myelin("demo", "--json").stdout)
    assert len(places) == 11
    for address in places.values():
        assert admin.http.get(address).status_code == 200, address
    assert "DEMO" in admin.myelin("demo").stderr

    admin.post(f"/gates/{places['Approval'].rpartition('/')[2]}/approve")
    eventually(lambda: admin.get("/issues/DEMO-1")["state"] == "closed")

    # Nothing may reach a model until a person asks for it.
    firings = f"/automations/{places['Automation'].rpartition('/')[2]}/firings"
    assert [each["status"] for each in eventually(lambda: admin.every(firings))] == ["pending"]
    assert admin.every("/projects/DEMO/tasks") == []


def test_without_a_model_the_tour_says_why_it_has_no_automation(spare_server):
    toured = Organisation(spare_server).admin.myelin("demo")
    assert toured.returncode == 0, toured.stderr
    assert "Automation    Left out. Hosted agents need a model" in toured.stdout
    assert toured.stdout.count(spare_server.url) == 10
