"""Text and bytes."""

from __future__ import annotations

from typing import Any


def to_str(s: Any, encoding: str | None = None, errors: str = "strict") -> str:
    return s if isinstance(s, str) else str(s, encoding or "utf-8", errors)


def to_bytes(s: Any, encoding: str | None = None, errors: str = "strict") -> bytes:
    return bytes(s) if isinstance(s, (bytes, bytearray)) else bytes(s, encoding or "utf-8", errors)


to_unicode = to_str
