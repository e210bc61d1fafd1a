"""The conversation with Natron: one JSON object on each line."""

from __future__ import annotations

import base64
import json
import math
import os
import sys
import threading
from collections.abc import KeysView, Mapping, ValuesView
from typing import Any, Callable, Dict

Message = Dict[str, Any]


class CallbackError(Exception):
    """Natron answered a callback with an error."""


def to_wire(value: Any) -> Any:
    """Give a value the form that JSON can carry. An object of no such kind becomes its text."""
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, (bytes, bytearray)):
        return {"$bytes": base64.b64encode(value).decode()}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and not (len(value) == 1 and key.startswith("$")) for key in value):
            return {key: to_wire(item) for key, item in value.items()}
        return {"$pairs": [to_wire(pair) for pair in value.items()]}
    if isinstance(value, (set, frozenset)):
        value = sorted(value, key=repr)  # Or each run would give another order.
    if isinstance(value, (list, tuple, range, KeysView, ValuesView)) or hasattr(value, "__next__"):
        return [to_wire(item) for item in value]
    return str(value)


def _untag(fields: Message) -> Any:
    if len(fields) == 1:
        if "$bytes" in fields:
            return base64.b64decode(fields["$bytes"])
        if "$float" in fields:
            return float(fields["$float"])
        if "$pairs" in fields:
            return {tuple(key) if isinstance(key, list) else key: item for key, item in fields["$pairs"]}
    return fields


class Channel:
    """Takes over standard input and output, so that what the tree's code prints or starts cannot disturb them."""

    def __init__(self, handle: Callable[[Message], Message]) -> None:
        self._handle = handle
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        self._lock = threading.RLock()
        self.view = 0  # Natron changes it whenever grains or pillar have changed.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    def _send(self, message: Message) -> None:
        self._output.write(json.dumps(message).encode() + b"\n")
        self._output.flush()

    def listen(self) -> Message:
        """Serve requests until an answer comes. The end of input ends the process."""
        for line in self._input:
            message: Message = json.loads(line, object_hook=_untag)
            self.view = message["view"]
            if "method" not in message:
                return message
            self._send(self._handle(message))
        sys.exit(0)

    def ask(self, method: str, **fields: Any) -> Any:
        with self._lock:
            self._send(to_wire({"method": method, **fields}))
            answer = self.listen()
        if "error" in answer:
            raise CallbackError(answer["error"])
        return answer["result"]
