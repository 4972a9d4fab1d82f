"""Erasure against backups and crashes."""

import pytest

from domain.privacy.erasures import ERASURE
from runners.erasure import ERASER
from runners.reactors import Reaction
from store import log, shelves
from tests.support.chat import history, make_room, say
from tests.support.people import Organisation, Person
from tests.support.privacy import (
    all_that_is_served,
    certificate_of,
    counts_in,
    erase,
    files_holding,
    write_everywhere,
)
from tests.support.pulls import Team
from tests.support.server import Server
from tests.support.threads import Thread


@pytest.mark.slow
def test_an_older_snapshot_revives_nothing_that_was_erased(own_server, work, tmp_path):
    org, destination = Organisation(own_server), tmp_path / "backups"
    make_room(org.admin)
    pull = Team(org, work).propose("topic")
    ada, bo = org.add("ada", "writer"), org.add("bo", "writer")
    kept, hers, his = (write_everywhere(person, pull) for person in (org.admin, ada, bo))
    lasting, ended, erased_thread = Thread(org.admin), Thread(org.admin), Thread(ada)
    for thread, marks in ((lasting, kept), (erased_thread, hers)):
        thread.output_of(f"echo {marks['agent-data']} > note")
    pull.team.rule(checks=["ci"])
    assert pull.merge(when_ready=True)["pending_merge"]
    assert own_server.myelin("backup", str(destination)).returncode == 0

    org.admin.call("DELETE", ended.path)
    certificates = [erase(ada, scope) for scope in hers if scope != "account"]
    org.admin.post("/users/bo/deactivate")
    certificates.append(erase(org.admin, "account", user="bo"))
    assert not any(each["statement"]["unreached_backups"] for each in certificates)
    own_server.stop()

    copy = Server(tmp_path / "restored")
    assert copy.myelin("restore", str(destination)).returncode == 0
    with copy:
        admin, ada = Person(copy, org.name, "admin"), Person(copy, org.name, "ada")
        served, still_hers = (
            all_that_is_served(admin) + all_that_is_served(ada),
            hers.pop("account"),
        )
        erased = [*hers.values(), *his.values()]
        assert not any(
            mark in served or admin.get("/search", query=mark)["items"] for mark in erased
        )
        assert all(mark in served for mark in (*kept.values(), still_hers))
        assert "bo" not in [user["name"] for user in admin.get("/users")["items"]]
        assert ada.get("/privacy/agent-data")["erased"]
        again = certificate_of(admin, {"id": certificates[0]["statement"]["request"]})
        assert counts_in(again) == counts_in(certificates[0])
        assert admin.post("/audit/verification")["fault"] is None
        # What was waiting in the snapshot may have been approved and done since.
        assert admin.get("/gates")["items"] == []
        assert (admin.get(ended.path)["status"], ada.get(erased_thread.path)["status"]) == (
            "ended",
            "ended",
        )
        lasting.person = admin
        assert lasting.output_of("cat note").strip() == kept["agent-data"]
        assert pull.view(admin)["pending_merge"] is None

    places = (own_server.data, destination, copy.data)
    assert files_holding(erased, *places) == []
    scopes = [scope for each in certificates for scope in each["statement"]["erased"]]
    destroyed = {f"{key}.key" for scope in scopes for key in scope["keys_destroyed"]}
    assert len(destroyed) == 15
    assert not destroyed & {path.name for place in places for path in place.rglob("*.key")}


class Killed(BaseException):
    pass


@pytest.mark.slow
def test_an_erasure_that_dies_at_any_step_is_completed(spare_server, tmp_path, monkeypatch):
    """Each is begun here and cut short, while the runner is frozen. Then all is killed."""
    org, destination = Organisation(spare_server), tmp_path / "backups"
    make_room(org.admin)
    people = [org.add(f"person-{steps}", "writer") for steps in range(10)]
    for person in people:
        say(person, "Forget this")
    assert spare_server.myelin("backup", str(destination)).returncode == 0
    spare_server.child("runner").suspend()
    allowance = 0

    def stepping(act):
        def step(*arguments, **named):
            nonlocal allowance
            if (allowance := allowance - 1) < 0:
                raise Killed
            return act(*arguments, **named)

        return step

    for owner, name in (
        (shelves.DirectoryShelf, "put"),
        (shelves.DirectoryShelf, "delete"),
        (Reaction, "execute"),
    ):
        monkeypatch.setattr(owner, name, stepping(getattr(owner, name)))

    async def begin(core, request):
        stream = ERASURE.stream(request["id"])
        (record,) = await log.read_stream(core.stores.database, org.id, stream, 0)
        with pytest.raises(Killed):
            await ERASER.react(Reaction(ERASER.name, await core.operate(org.id), record))

    requests = []
    for steps, person in enumerate(people):
        requests.append(person.post("/privacy/requests", scope="chat-messages", confirm=True))
        allowance = steps
        spare_server.with_core(begin, requests[-1])
    monkeypatch.undo()
    spare_server.kill_everything()
    spare_server.start()

    for person, request in zip(people, requests, strict=True):
        certificate = certificate_of(person, request)
        assert counts_in(certificate) == {"chat.message.created": 1}
        (key,) = certificate["statement"]["erased"][0]["keys_destroyed"]
        assert not [*spare_server.data.rglob(f"{key}.key"), *destination.rglob(f"{key}.key")]
    assert set(history(org.admin)) == {"[erased]"}
