"""Ordered dictionaries, as the standard library has them."""

from collections import OrderedDict

__all__ = ["OrderedDict"]
