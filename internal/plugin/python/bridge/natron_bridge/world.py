"""What Salt puts in the globals of a module: __salt__, __grains__ and the rest."""

from __future__ import annotations

import importlib
import inspect
import logging
import os
import sys
import types
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from typing import Any, Callable, Dict, Mapping, NamedTuple, Sequence

from natron_bridge.channel import CallbackError, Channel
from salt.exceptions import CommandExecutionError

Function = Callable[..., Any]
Functions = Dict[str, Function]

FOLDERS = ("_utils", "_modules", "_states", "_grains", "_pillar")


class Loaded(NamedTuple):
    names: list[str]  # Those that it is known by; none if __virtual__ declined.
    functions: Functions
    absent: str = ""


class Table(Mapping[str, Function]):
    """__salt__ or __states__. The tree's own Python is called directly, and all else through Natron."""

    def __init__(self, world: World, kind: str, remote: Callable[[str], Function]) -> None:
        self._world, self._kind, self._remote = world, kind, remote
        self._found: Functions = {}

    def __getitem__(self, name: str) -> Function:
        if name not in self._found:
            try:
                where = self._world.ask("find", kind=self._kind, name=name)
            except CommandExecutionError as error:
                raise KeyError(f"{name}: {error}") from None
            if not where:
                raise KeyError(name)
            local = name.partition(".")[2]
            self._found[name] = self._remote(name) if where is True else self._world.load(where).functions[local]
        return self._found[name]

    def __getattr__(self, module: str) -> Module:
        if module.startswith("_"):
            raise AttributeError(module)
        return Module(self, module)

    def __setitem__(self, name: str, function: Function) -> None:
        self._found[name] = function

    def __iter__(self) -> Iterator[str]:
        return iter(self._world.ask("names", kind=self._kind))

    def __len__(self) -> int:
        return len(self._world.ask("names", kind=self._kind))


class Module:
    """The middle of salt.cmd.run."""

    def __init__(self, table: Table, name: str) -> None:
        self._table, self._name = table, name

    def __getattr__(self, function: str) -> Function:
        try:
            return self._table[f"{self._name}.{function}"]
        except KeyError as error:
            raise AttributeError(*error.args) from None


class Finder:
    """Gives the tree's files their globals however they are imported, as they import one another."""

    def __init__(self, world: World) -> None:
        self._world = world

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name in sys.builtin_module_names:
            return None
        spec = PathFinder.find_spec(name, path)
        world = self._world
        if spec is None or not (spec.origin or "").startswith(world.root + os.sep):
            return None

        class Loader(SourceFileLoader):
            def exec_module(self, module: types.ModuleType) -> None:
                world.furnish(module, self.get_data(self.path).decode(errors="replace"))
                super().exec_module(module)

        spec.loader = Loader(name, spec.origin or "")
        return spec


class World:
    current: World  # A process has one. It is here for the names under salt, which are given no globals.

    def __init__(self, root: str, channel: Channel) -> None:
        self.root, self._channel = root, channel
        self._loaded: dict[str, Loaded] = {}
        self._view = 0
        self._fetched: set[str] = set()
        self._wanted = {"opts", "grains"}
        # These stay the same objects, as modules hold on to them.
        self.data: dict[str, dict[str, Any]] = {"opts": {}, "grains": {}, "pillar": {}}
        self.context: dict[str, Any] = {}
        self.request: dict[str, Any] = {}
        self.salt = Table(self, "_modules", self._function)
        self.states = Table(self, "_states", self._state)
        self.utils = Table(self, "_utils", self._function)
        for folder in FOLDERS:
            package = types.ModuleType("natron_tree" + folder)
            package.__path__ = [os.path.join(root, folder)]
            sys.modules[package.__name__] = package
            sys.path.append(package.__path__[0])
        sys.meta_path.insert(0, Finder(self))
        World.current = self

    def ask(self, method: str, **fields: Any) -> Any:
        try:
            return self._channel.ask(method, **fields)
        except CallbackError as error:
            raise CommandExecutionError(str(error)) from None
        finally:
            if method != "get":
                self.refresh()

    def refresh(self) -> None:
        """Bring the data up to date with the request that is being served."""
        if self._view != self._channel.view:
            self._view, self._fetched = self._channel.view, set()
        for name in sorted(self._wanted - self._fetched):
            fresh = self.ask("get", name=name)
            self.data[name].clear()
            self.data[name].update(fresh)
            self._fetched.add(name)
        self.data["opts"].update(test=self.request["test"], grains=self.data["grains"], pillar=self.data["pillar"])

    def furnish(self, module: types.ModuleType, source: str) -> None:
        # Pillar is compiled, and its deferred secrets fetched, only for code that can reach it.
        if any(word in source for word in ("__pillar__", "'pillar'", '"pillar"')):
            self.want_pillar()
        vars(module).update(
            __salt__=self.salt, __states__=self.states, __utils__=self.utils, __context__=self.context,
            __grains__=self.data["grains"], __pillar__=self.data["pillar"], __opts__=self.data["opts"],
            __env__=self.request["saltenv"], __proxy__={},
        )

    def want_pillar(self) -> None:
        self._wanted.add("pillar")
        try:
            self.refresh()
        except CommandExecutionError:
            self._wanted.remove("pillar")
            raise

    def _function(self, name: str) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            named = {key: item for key, item in kwargs.items() if not key.startswith("__")}
            return self.ask("call", name=name, args=args, kwargs=named)

        return call

    def _state(self, state: str) -> Function:
        def run(name: str, **kwargs: Any) -> Any:
            result = self.ask("state", name=state, kwargs={"name": name, **kwargs})
            return {key: result[key] for key in ("name", "changes", "result", "comment", "warnings") if key in result}

        return run

    def module(self, file: str) -> types.ModuleType:
        folder, name = os.path.splitext(file)[0].split("/")[:2]
        return importlib.import_module(f"natron_tree{folder}.{name}")

    def load(self, file: str) -> Loaded:
        if file not in self._loaded:
            self._loaded[file] = Loaded([], {})  # What it finds if it looks itself up while loading.
            try:
                self._loaded[file] = self._load(self.module(file))
            except BaseException:
                del self._loaded[file]
                raise
        return self._loaded[file]

    def _load(self, module: types.ModuleType) -> Loaded:
        scope = vars(module)
        name = module.__name__.rpartition(".")[2]
        if inspect.isfunction(scope.get("__init__")):
            scope["__init__"](self.data["opts"])
        if "__virtual__" in scope:
            verdict, reason = scope["__virtual__"](), ""
            if isinstance(verdict, tuple):
                verdict, reason = verdict[0], str(verdict[1]) if len(verdict) > 1 else ""
            if not verdict:
                return Loaded([], {}, "__virtual__ returned False" + (f": {reason}" if reason else ""))
            name = verdict if isinstance(verdict, str) else scope.get("__virtualname__", name)
        aliases = scope.get("__func_alias__", {})
        functions = {
            aliases.get(key, key): item
            for key, item in scope.items()
            if not key.startswith("_") and key in scope.get("__load__", scope) and self._is_own(item)
        }
        return Loaded([name, *scope.get("__virtual_aliases__", ())], functions)

    def _is_own(self, item: object) -> bool:
        """Tell a function of the tree from one that it imported from a library."""
        if not callable(item) or inspect.isclass(item):
            return False
        origin = sys.modules.get(getattr(getattr(item, "func", item), "__module__", ""))
        return (getattr(origin, "__file__", None) or "").startswith(self.root + os.sep)


class LogForwarder(logging.Handler):
    def __init__(self, channel: Channel) -> None:
        super().__init__(logging.INFO)
        self._channel = channel
        self.open = True

    def emit(self, record: logging.LogRecord) -> None:
        level = "error" if record.levelno >= logging.ERROR else "warning" if record.levelno > logging.INFO else "info"
        if self.open:
            self._channel.ask("log", level=level, text=self.format(record))


def natron(function: str, *args: Any, **kwargs: Any) -> Any:
    """Call one of Natron's functions."""
    return World.current.ask("call", name=function, args=args, kwargs=kwargs)
