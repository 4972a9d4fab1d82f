"""The guard that whatever connects out on a user's word passes through."""

import asyncio
import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from store.settings import SetupError

Address = IPv4Address | IPv6Address
Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]

CONNECT_SECONDS = 10

_LOOPBACK = ip_address("127.0.0.1")
# An Edge behind a proxy on its own machine believes the X-Forwarded-For of 127.0.0.1.
_LOOPBACK_SOURCE = ip_address("127.0.0.2")
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# The standard library's list of special ranges differs between releases in these.
_SPECIAL = (ip_network("192.0.0.0/24"), ip_network("2002::/16"))


class EgressFailed(Exception):
    """The guard refused, or the host did not answer. The message is for the user."""


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST:
            return False
    is_special = address.is_multicast or any(address in network for network in _SPECIAL)
    return address.is_global and not is_special


def source_towards_edge(edge: Address) -> Address:
    """Where a job seems to come from, to an Edge at an address of the job's own machine."""
    if edge == _LOOPBACK:
        return _LOOPBACK_SOURCE
    return _LOOPBACK if edge.version == 4 and edge.is_loopback else edge


class Guard:
    def __init__(self, allowed: str) -> None:
        """`allowed` is MYELIN_EGRESS_ALLOW: HOST:PORT pairs, between commas or spaces."""
        self._allowed = {_endpoint(entry) for entry in allowed.replace(",", " ").split()}
        self._edge_ports: set[int] = set()

    def allowing(self, *endpoints: tuple[str, int]) -> "Guard":
        """Also lets through the Edge's own addresses."""
        guard = Guard(" ".join(_spelled(*each) for each in (*self._allowed, *endpoints)))
        guard._edge_ports = self._edge_ports | {port for _, port in endpoints}
        return guard

    def on_loopback(self) -> list[str]:
        """The listed HOST:PORT pairs that programs would not ask a proxy for."""
        local = ("127.0.0.1", "::1", "localhost")
        return [_spelled(host, port) for host, port in sorted(self._allowed) if host in local]

    def permitted(self, host: str, port: int, addresses: Sequence[Address]) -> list[Address]:
        """Those of a host's addresses that may be connected to. Raises if there is none."""
        if self.lists(host, port):
            return list(addresses)
        passed = [a for a in addresses if is_public(a) or (str(a), port) in self._allowed]
        if not passed:
            raise EgressFailed(
                f"{_spelled(host, port)} is a private address. Myelin connects to it only if "
                "its operator lists it in MYELIN_EGRESS_ALLOW"
            )
        return passed

    def lists(self, host: str, port: int) -> bool:
        return (_canonical(host), port) in self._allowed

    async def resolve(self, host: str, port: int) -> list[Address]:
        try:
            found = await asyncio.get_running_loop().getaddrinfo(
                host, port, type=socket.SOCK_STREAM
            )
        except (OSError, UnicodeError):
            raise EgressFailed(f"The host {host} was not found") from None
        return self.permitted(host, port, [ip_address(entry[4][0]) for entry in found])

    async def connect(self, host: str, port: int) -> Connection:
        """Resolves once and connects to what was checked, so a name cannot change in between."""
        # IPv6 has no second loopback address to come from.
        for address in sorted(await self.resolve(host, port), key=lambda each: each != _LOOPBACK):
            is_edge = address == _LOOPBACK and port in self._edge_ports
            source = (str(_LOOPBACK_SOURCE), 0) if is_edge else None
            try:
                async with asyncio.timeout(CONNECT_SECONDS):
                    return await asyncio.open_connection(str(address), port, local_addr=source)
            except OSError:
                continue
        raise EgressFailed(f"{_spelled(host, port)} does not answer")


def _endpoint(entry: str) -> tuple[str, int]:
    host, _, port = entry.rpartition(":")
    if not host or "/" in host or not port.isdecimal():
        raise SetupError(f"MYELIN_EGRESS_ALLOW takes HOST:PORT pairs, which {entry} is not")
    return _canonical(host), int(port)


def _canonical(host: str) -> str:
    try:
        return str(ip_address(host.strip("[]")))
    except ValueError:
        return host.lower().removesuffix(".")


def _spelled(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
