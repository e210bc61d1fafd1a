"""Salt's name for a module of the standard library."""

import ipaddress

__all__ = ["ipaddress"]
