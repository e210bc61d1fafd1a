"""YAML as Salt reads and writes it."""

from __future__ import annotations

from typing import IO, Any

from natron_bridge.world import natron
from salt.serializers.yaml import deserialize

safe_load = load = deserialize


def safe_dump(data: Any, stream: IO[str] | None = None, **options: Any) -> str | None:
    text: str = natron("slsutil.serialize", "yaml", data, **options)
    if not text.endswith("\n"):
        text += "\n"
    if stream is None:
        return text
    stream.write(text)
    return None


dump = safe_dump
