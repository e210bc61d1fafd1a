"""JSON, as the standard library has it."""

from json import dump, dumps, load, loads

__all__ = ["dump", "dumps", "load", "loads"]
