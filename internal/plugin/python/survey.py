"""Says what Python sources need, without running them. Reads a JSON list of sources, and writes a list of needs."""

from __future__ import annotations

import ast
import importlib.util
import json
import sys


class Survey(ast.NodeVisitor):
    def __init__(self, source: int) -> None:
        self.source = source
        self.needs: list[dict[str, object]] = []
        self.guarded = False
        self.imports_salt = False

    def add(self, kind: str, line: int | None, text: str) -> None:
        self.needs.append({"source": self.source, "kind": kind, "line": line or 1, "text": text})

    def imported(self, line: int, name: str) -> None:
        top = name.partition(".")[0]
        if top == "salt":
            self.imports_salt = True
            self.add("salt", line, name)
        elif not self.guarded and top not in sys.modules and importlib.util.find_spec(top) is None:
            self.add("library", line, top)

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            self.imported(node.lineno, alias.name)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names if node.level == 0 else []:
            self.imported(node.lineno, f"{node.module}.{alias.name}")

    def visit_Try(self, node: ast.Try) -> None:
        outer, self.guarded = self.guarded, True
        self.generic_visit(node)
        self.guarded = outer

    def visit_Attribute(self, node: ast.Attribute) -> None:
        parts: list[str] = []
        root: ast.expr = node
        while isinstance(root, ast.Attribute):
            parts.insert(0, root.attr)
            root = root.value
        if self.imports_salt and isinstance(root, ast.Name) and root.id == "salt":
            self.add("salt", node.lineno, ".".join(["salt", *parts]))
        self.visit(root)


def main() -> None:
    needs: list[dict[str, object]] = []
    for number, text in enumerate(json.load(sys.stdin.buffer)):
        survey = Survey(number)
        try:
            survey.visit(ast.parse(text))
        except SyntaxError as error:
            survey.add("syntax", error.lineno, error.msg)
        except (ValueError, RecursionError) as error:
            survey.add("syntax", None, str(error))
        needs += survey.needs
    json.dump(needs, sys.stdout)


if __name__ == "__main__":
    main()
