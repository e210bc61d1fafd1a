"""The few names of Salt's that trees import, made anew on the standard library and Natron's functions."""

from __future__ import annotations

import importlib
from types import ModuleType


def _submodule(package: str, name: str) -> ModuleType:
    """Import on first use: trees count on what Salt itself has already imported."""
    try:
        return importlib.import_module(f"{package}.{name}")
    except ModuleNotFoundError:
        raise AttributeError(f"{package}.{name} is a part of Salt that Natron's Python bridge does not have") from None


def __getattr__(name: str) -> ModuleType:
    return _submodule(__name__, name)
