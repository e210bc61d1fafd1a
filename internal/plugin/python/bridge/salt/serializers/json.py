"""Salt's JSON serializer."""

from __future__ import annotations

from typing import Any

from natron_bridge.world import natron


def serialize(obj: Any, **options: Any) -> Any:
    return natron("slsutil.serialize", "json", obj, **options)


def deserialize(source: Any, **options: Any) -> Any:
    return natron("slsutil.deserialize", "json", source.read() if hasattr(source, "read") else source, **options)
