"""The host's addresses."""

from __future__ import annotations

import ipaddress
from typing import Any

from natron_bridge.world import natron


def interfaces() -> Any:
    return natron("network.interfaces")


def ip_addrs(interface: str | None = None, include_loopback: bool = False) -> Any:
    return natron("network.ip_addrs", interface=interface, include_loopback=include_loopback)


def ip_addrs6(interface: str | None = None, include_loopback: bool = False) -> Any:
    return natron("network.ip_addrs6", interface=interface, include_loopback=include_loopback)


def in_subnet(cidr: str, addr: str | list[str] | None = None) -> bool:
    if addr is None:
        return bool(natron("network.in_subnet", cidr))
    network = ipaddress.ip_network(cidr, strict=False)
    return any(ipaddress.ip_address(one) in network for one in ([addr] if isinstance(addr, str) else addr))
