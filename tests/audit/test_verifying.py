import json

import msgspec
import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from domain.audit.exports import as_lines, exported, read_checkpoint, verify_export
from domain.events import Record, chain_hash
from tests.support.people import Organisation


@pytest.fixture(scope="module")
def export(server):
    """Line N is event N."""
    admin = Organisation(server).admin
    for number in range(6):
        admin.post("/projects/DX/issues", title=f"Private title {number} é")
    done = admin.myelin("audit", "export")
    assert "Private title" not in done.stdout
    return done.stdout.encode().splitlines()


def fault_in(lines, earlier=(), key=None):
    fault = verify_export(lines, earlier, key).fault
    return fault and (fault.kind, fault.position)


def test_an_export_verifies_with_no_server_however_it_was_saved(server, export, tmp_path):
    (tmp_path / "log.jsonl").write_bytes(b"\xef\xbb\xbf" + b"\r\n\r\n".join(export))
    checked = server.myelin("audit", "verify", str(tmp_path / "log.jsonl"))
    assert checked.stdout.startswith(f"All {len(export) - 1} events are whole")
    assert (
        fault_in(json.dumps(json.loads(line), sort_keys=True).encode() for line in export) is None
    )

    cut = server.myelin("audit", "verify", "-", stdin=b"\n".join(export[:-2]).decode())
    assert cut.returncode == 1
    assert cut.stdout.startswith(f"Events from {len(export) - 2} on were removed")


def test_each_way_of_altering_an_export_is_named(export):
    def with_line(number, line):
        return [*export[:number], line, *export[number + 1 :]]

    assert fault_in(with_line(5, export[5].replace(b'"depth":0', b'"depth":1'))) == ("changed", 5)
    assert fault_in(with_line(5, export[5][:-9])) == ("changed", 5)
    assert fault_in(with_line(5, export[5].replace(b":5,", b":50,", 1))) == ("changed", 5)
    assert fault_in(with_line(5, b"")) == ("removed", 5)
    assert fault_in(with_line(5, export[4])) == ("repeated", 4)
    assert fault_in([*export[:5], export[7], export[6], export[5], *export[8:]]) == ("reordered", 5)
    assert fault_in(export, key="0" * 32) == ("unsigned", len(export) - 1)

    shorter = json.loads(export[0])
    shorter["checkpoint"] |= {"position": 4, "hash": json.loads(export[4])["hash"]}
    assert fault_in([json.dumps(shorter).encode(), *export[1:5]]) == ("unsigned", 4)


def test_hashes_made_anew_do_not_fit_the_checkpoint(export):
    forged, previous = [], bytes(32)
    for line in export[1:]:
        fields = json.loads(line) | {"actor": "operator", "hash": ""}
        record = msgspec.convert(list(fields.values()), Record)
        previous = chain_hash(previous, record)
        forged.append(exported(msgspec.structs.replace(record, hash=previous)))
    lines = [export[0], *as_lines(forged).splitlines()]
    assert fault_in(lines, [read_checkpoint(export[0])]) == ("rewritten", len(forged))


@pytest.mark.slow
def test_whoever_holds_the_database_cannot_alter_the_live_log_unseen(own_server, tmp_path):
    org = Organisation(own_server)
    for number in range(6):
        org.admin.post("/projects/DX/issues", title=f"Issue {number}")
    assert org.admin.myelin("audit", "verify").returncode == 0
    kept, end = tmp_path / "checkpoint.json", org.head
    kept.write_text(org.admin.myelin("audit", "checkpoint").stdout)
    password = json.loads((own_server.data / "postgres-passwords.json").read_text())["owner"]
    owner = make_conninfo(own_server.settings.database_url, user="postgres", password=password)

    def after(statements):
        with psycopg.connect(owner) as connection:
            connection.execute("SET session_replication_role = replica")
            connection.execute("CREATE TABLE IF NOT EXISTS original AS TABLE log.events")
            connection.execute("DELETE FROM log.events; INSERT INTO log.events TABLE original")
            connection.execute(statements.replace("WHERE", f"WHERE org = '{org.id}' AND"))
        fault = org.admin.post("/audit/verification")["fault"]
        return fault["kind"], fault["position"]

    at = end - 3
    assert after(f"UPDATE log.events SET actor = 'x' WHERE position = {at}") == ("changed", at)
    assert after(f"DELETE FROM log.events WHERE position = {at}") == ("removed", at)
    assert after(
        f"UPDATE log.events SET position = position - {2 * at + 1}"
        f" WHERE position IN ({at}, {at + 1});"
        "UPDATE log.events SET position = -position WHERE position < 0"
    ) == ("reordered", at)
    assert after(
        f"DELETE FROM log.events WHERE position > {at};"
        f"UPDATE log.heads SET position = {at}, hash = ("
        f"SELECT hash FROM log.events WHERE position = {at}) WHERE true"
    ) == ("cut", at + 1)
    assert org.admin.request("GET", "/audit/checkpoint").status_code == 409

    # Even with the keyring's checkpoint gone, one that an owner kept shows the cut.
    (own_server.data / "keyring" / "checkpoints" / org.id).unlink()
    told = org.admin.myelin("audit", "verify", "--checkpoint", str(kept))
    assert (told.returncode, f"the log reached {end}" in told.stdout) == (1, True)
