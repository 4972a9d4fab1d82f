import socket
from ipaddress import ip_address

import pytest

from runners.egress import EgressFailed, Guard, is_public
from store.settings import SetupError
from tests.support.server import Server, run_async

PUBLIC, PRIVATE = ip_address("93.184.216.34"), ip_address("10.1.2.3")

NOT_PUBLIC = """
    0.0.0.0 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.9
    198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fec0::1 fd00::1 ff02::1 ::ffff:127.0.0.1
    ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1
"""


def test_only_public_addresses_pass():
    assert [text for text in NOT_PUBLIC.split() if is_public(ip_address(text))] == []
    for text in ("93.184.216.34", "172.32.0.1", "2606:2800::1", "64:ff9b::93.184.216.34"):
        assert is_public(ip_address(text))


def test_a_job_does_not_reach_the_edge_from_the_address_of_its_proxy():
    async def source(guard):
        _, writer = await guard.connect(*endpoint)
        address, _ = writer.get_extra_info("sockname")
        writer.close()
        return address

    with socket.create_server(("127.0.0.1", 0)) as listener:
        endpoint = listener.getsockname()
        assert run_async(source(Guard("").allowing(endpoint))) == "127.0.0.2"
        assert run_async(source(Guard(f"127.0.0.1:{endpoint[1]}"))) == "127.0.0.1"


def test_a_name_keeps_only_its_public_addresses():
    assert Guard("").permitted("mixed.test", 443, [PRIVATE, PUBLIC]) == [PUBLIC]


def test_the_operator_lists_a_host_with_its_port():
    guard = Guard("Git.Corp.test:443, 10.1.2.3:3000 [0::1]:80")
    assert guard.permitted("git.corp.test.", 443, [PRIVATE]) == [PRIVATE]
    assert guard.permitted("any.test", 3000, [PRIVATE]) == [PRIVATE]
    assert guard.permitted("::1", 80, [ip_address("::1")])
    for host, port in [("git.corp.test", 80), ("other.test", 443), ("10.1.2.3", 3001)]:
        with pytest.raises(EgressFailed, match="MYELIN_EGRESS_ALLOW"):
            guard.permitted(host, port, [PRIVATE])


@pytest.mark.parametrize("setting", ["git.corp.test", "http://git.corp.test:80", ":80"])
def test_a_mistyped_list_is_an_error(setting):
    with pytest.raises(SetupError, match="HOST:PORT"):
        Guard(setting)


def test_a_mistyped_list_stops_the_start(tmp_path):
    server = Server(tmp_path / "data", MYELIN_EGRESS_ALLOW="git.corp.test")
    failed = server.myelin("up", "--port", str(server.port))
    assert (failed.returncode, "HOST:PORT" in failed.stderr) == (1, True)
