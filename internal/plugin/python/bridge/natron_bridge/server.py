"""Serves Natron's requests."""

from __future__ import annotations

import inspect
import logging
import os
import re
import traceback
import types
from typing import Any

from natron_bridge.channel import Channel, Message, to_wire
from natron_bridge.world import Function, LogForwarder, World
from salt.exceptions import SaltException

VERSION = 1
TRACE = 5


def declare(function: Function) -> Message:
    parameters = inspect.signature(function).parameters.values()
    kinds = {p.kind for p in parameters}
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return {
        "doc": inspect.getdoc(function) or "",
        "args": [
            {"name": p.name, "required": True} if p.default is p.empty else {"name": p.name, "default": p.default}
            for p in named
        ],
        "varargs": inspect.Parameter.VAR_POSITIONAL in kinds,
        "kwargs": inspect.Parameter.VAR_KEYWORD in kinds,
    }


def call_with(function: Function, offered: Message) -> Any:
    """Call a function with those of the offered arguments that it takes."""
    declared = declare(function)
    names = {argument["name"] for argument in declared["args"]}
    return function(**{key: item for key, item in offered.items() if declared["kwargs"] or key in names})


def checked(result: Any) -> Message:
    """Hold a state's answer to Salt's form."""
    if not isinstance(result, dict):
        raise SaltException(f"a state must return a dictionary, not {type(result).__name__}")
    missing = [key for key in ("name", "result", "changes", "comment") if key not in result]
    if missing:
        raise SaltException("the state's return lacks " + ", ".join(missing))
    if not isinstance(result["changes"], dict) or result["result"] not in (True, False, None):
        raise SaltException("a state's changes must be a dictionary, and its result True, False or None")
    comment = result["comment"]
    return {
        **result,
        "result": None if result["result"] is None else bool(result["result"]),
        "comment": "\n".join(map(str, comment)) if isinstance(comment, list) else str(comment),
    }


class Server:
    def __init__(self, root: str) -> None:
        self.channel = Channel(self.handle)
        self.world = World(root, self.channel)
        self.rendered: set[str] = set()

    def handle(self, request: Message) -> Message:
        world = self.world
        outer, world.request = world.request, request
        try:
            if request["version"] != VERSION:
                raise SaltException(f"the bridge speaks version {VERSION} of the protocol")
            world.refresh()
            result = to_wire(getattr(self, "serve_" + request["method"])(request))
            return {"result": result, "retcode": world.context.pop("retcode", 0)}
        except (Exception, SystemExit) as error:
            return self.explain(error, request["file"])
        finally:
            world.request = outer

    def explain(self, error: BaseException, file: str) -> Message:
        """Say what went wrong, at the last line of the tree that had a part in it."""
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        text = f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
            text = f"SyntaxError: {error.msg}"
        elif isinstance(error, SaltException):
            text = str(error)
        elif isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "salt":
            missing = re.match(r"cannot import name '(\w+)'", str(error))
            name = f"{error.name}.{missing.group(1)}" if missing else error.name
            text = f"cannot import {name}: it is a part of Salt that Natron's Python bridge does not have"
        line: int | None = 0
        for path, number in places:
            if path.startswith(self.world.root + os.sep):
                file, line = os.path.relpath(path, self.world.root).replace(os.sep, "/"), number
            elif path in self.rendered:
                file, line = path, number
        return {"error": text, "file": file, "line": line}

    def serve_describe(self, request: Message) -> Message:
        loaded = self.world.load(request["file"])
        declared = {name: declare(function) for name, function in loaded.functions.items()}
        description: Message = {"version": VERSION, "modules": loaded.names, "absent": loaded.absent}
        folder = request["file"].partition("/")[0]
        if folder == "_states":
            description["states"] = {name: {**one, "reacts": "mod_watch" in declared} for name, one in declared.items()}
        elif folder == "_pillar":
            description["pillar"] = declared.get("ext_pillar")
        else:
            description["grains" if folder == "_grains" else "functions"] = declared
        return description

    def serve_call(self, request: Message) -> Any:
        return self.world.load(request["file"]).functions[request["name"]](*request["args"], **request["kwargs"])

    def serve_state(self, request: Message) -> Message:
        functions = self.world.load(request["file"]).functions
        low = {**request["low"], **request["kwargs"]}
        vars(self.world.module(request["file"])).update(__low__=low, __env__=request["saltenv"])
        umask = None if request["umask"] is None else os.umask(request["umask"])
        try:
            if request["method"] == "state":
                initialized = self.world.context.setdefault("natron.mod_init", set())
                if "mod_init" in functions and low["state"] not in initialized and functions["mod_init"](low):
                    initialized.add(low["state"])
                offered = {key: item for key, item in low.items() if key not in ("state", "fun")}
                result = checked(call_with(functions[request["name"]], offered))
                quiet = not result["changes"] and not result.get("skip_watch") and result["result"] is not False
                if not (request["watched"] and "mod_watch" in functions and (quiet or result.get("force_mod_watch"))):
                    return result
            return checked(call_with(functions["mod_watch"], {**low, "sfun": low["fun"], "fun": "mod_watch"}))
        finally:
            if umask is not None:
                os.umask(umask)

    serve_react = serve_state

    def serve_grains(self, request: Message) -> Message:
        found: Message = {}
        for name, function in sorted(self.world.load(request["file"]).functions.items()):
            takes = inspect.signature(function).parameters
            offered = {"grains": {**self.world.data["grains"], **found}, "proxy": None}
            try:
                given = function(**{key: item for key, item in offered.items() if key in takes})
            except Exception as error:  # As in Salt, the other functions' grains still count.
                failure = self.explain(error, request["file"])
                logging.warning("%(file)s:%(line)s: %(name)s gave no grains: %(error)s", {"name": name, **failure})
                continue
            if isinstance(given, dict):
                found.update(given)
        return found

    def serve_pillar(self, request: Message) -> Any:
        function = self.world.load(request["file"]).functions["ext_pillar"]
        return function(request["id"], request["pillar"], *request["args"], **request["kwargs"])

    def serve_render(self, request: Message) -> Any:
        world, file, given = self.world, request["file"], request["vars"]
        self.rendered.add(file)
        module = types.ModuleType(os.path.basename(file).partition(".")[0])
        if re.search(r"(?<![\w.'\"])pillar\b(?!')", request["text"]):
            world.want_pillar()
        world.furnish(module, request["text"])
        vars(module).update({"salt": world.salt, **world.data, **given}, __file__=given.get("tplpath", file))
        vars(module).update(__sls__=given.get("sls", ""), __env__=given["saltenv"])
        if "context" in given:
            given["context"] = {"salt": world.salt, **world.data, "saltenv": given["saltenv"], **given["context"]}
            vars(module)["context"] = given["context"]
        exec(compile(request["text"], file, "exec", dont_inherit=True), vars(module))
        if "run" not in vars(module):
            raise SaltException("a #!py file must define run()")
        return module.run()


def serve(root: str) -> None:
    server = Server(root)
    forwarder = LogForwarder(server.channel)
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[forwarder])
    for level in ("trace", "garbage"):  # Salt's own levels, below debug.
        setattr(logging.Logger, level, lambda self, *args, **kwargs: self.log(TRACE, *args, **kwargs))
    try:
        server.channel.listen()
    finally:
        forwarder.open = False  # Code that runs at exit has nobody to tell.
