"""Opening files."""

from __future__ import annotations

import os
import tempfile
from typing import IO, Any


def fopen(path: str, mode: str = "r", *args: Any, **kwargs: Any) -> IO[Any]:
    if "b" not in mode:
        kwargs.setdefault("encoding", "utf-8")
    return open(path, mode, *args, **kwargs)


def mkstemp(*args: Any, close_fd: bool = True, **kwargs: Any) -> str | tuple[int, str]:
    descriptor, path = tempfile.mkstemp(*args, **kwargs)
    if not close_fd:
        return descriptor, str(path)
    os.close(descriptor)
    return str(path)
