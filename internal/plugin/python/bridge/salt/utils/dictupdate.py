"""Merging dictionaries."""

from __future__ import annotations

from typing import Any

from natron_bridge.world import natron


def update(dest: dict[Any, Any], upd: Any, recursive_update: bool = True, merge_lists: bool = False) -> Any:
    dest.update(natron("slsutil.update", dest, upd, recursive_update, merge_lists))
    return dest


def merge(obj_a: Any, obj_b: Any, strategy: str = "smart", renderer: str = "yaml", merge_lists: bool = False) -> Any:
    return natron("slsutil.merge", obj_a, obj_b, strategy, renderer, merge_lists)
