import json

from tests.support.people import Organisation
from tests.support.privacy import erase
from tests.support.server import eventually


def test_on_a_server_without_a_model_every_stop_opens_and_each_approval_does_its_work(spare_server):
    admin = Organisation(spare_server).admin
    places = json.loads(admin.myelin("demo", "--json").stdout)
    assert len(places) == 12
    for address in places.values():
        assert admin.http.get(address).status_code == 200, address
    assert "DEMO" in admin.myelin("demo").stderr

    assert admin.myelin("demo", "--prefix", "tour").returncode == 0
    assert {"Demo shop", "Tour shop"} <= {project["name"] for project in admin.every("/projects")}

    admin.post(f"/gates/{places['Approval'].rpartition('/')[2]}/approve")
    eventually(lambda: admin.get("/issues/DEMO-1")["state"] == "closed")

    firings = f"/automations/{places['Automation'].rpartition('/')[2]}/firings"
    (firing,) = eventually(lambda: admin.every(firings))
    admin.post(f"{firings}/{firing['id']}/approve")
    eventually(lambda: admin.every(firings)[0]["status"] == "finished")
    (comment,) = admin.get("/issues/DEMO-6")["comments"]
    assert comment["author"] == "DEMO triage (agent for admin)"

    eventually(lambda: admin.get("/projects/DEMO/tasks/1")["status"] == "waiting")


def test_someone_who_has_erased_their_agent_data_gets_a_whole_tour_without_agents(admin):
    erase(admin, "agent-data")
    tour = admin.myelin("demo")
    assert tour.returncode == 0, tour.stderr
    assert "Left out. You have erased your agent data" in tour.stdout
    assert tour.stdout.count(admin.server.url) == 6
