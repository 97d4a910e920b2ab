#!/usr/bin/env python3
"""Fails if more than two source files of a crate import each other in a circle."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

Module = tuple[str, ...]
Import = tuple[str, ...]

USE = re.compile(r"^\s*(pub(?:\(\w+\))? )?use ([^;]+);", re.MULTILINE)


def flattened(tree: str) -> Iterator[Import]:
    """The paths of a `use`, such as `a::b` and `a::c` for `a::{b, c}`."""
    parents: list[Import] = [()]
    path: Import = ()
    for token in [*re.findall(r"\w+|[{},*]", re.sub(r" as \w+", "", tree)), ","]:
        if token == "{":
            parents.append(parents[-1] + path)
        elif token in ",}":
            if path:
                yield parents[-1] + (() if path == ("self",) else path)
            if token == "}":
                parents.pop()
        else:
            path += (token,)
            continue
        path = ()


class Crate:
    def __init__(self, source: Path) -> None:
        self.imports: dict[Module, list[Import]] = {}
        self.exports: dict[Module, list[Import]] = {}
        for file in source.rglob("*.rs"):
            parts = file.relative_to(source).with_suffix("").parts
            if "tests" in parts or parts == ("main",):
                continue
            module = parts[:-1] if parts[-1] in ("mod", "lib") else parts
            self.imports[module], self.exports[module] = [], []
            for public, tree in USE.findall(file.read_text()):
                # A path of one name is a macro of this very file.
                paths = (path for path in flattened(tree) if len(path) > 1)
                (self.exports if public else self.imports)[module].extend(paths)

    def home(self, module: Module, path: Import) -> Module:
        """The module that defines what `path` means in `module`. For another crate's, `module`."""
        if not path:
            return module
        first, rest = path[0], path[1:]
        if first in ("crate", "super"):
            return self.home(() if first == "crate" else module[:-1], rest)
        if (*module, first) in self.imports:
            return self.home((*module, first), rest)
        passed_on = (other for other in self.exports[module] if other[-1] == first)
        return next((self.home(module, other) for other in passed_on), module)

    def reached_from(self, start: Module) -> set[Module]:
        reached, waiting = {start}, [start]
        while waiting:
            module = waiting.pop()
            new = {self.home(module, path) for path in self.imports[module]} - reached
            reached |= new
            waiting.extend(new)
        return reached

    def circles(self) -> set[frozenset[Module]]:
        reach = {module: self.reached_from(module) for module in self.imports}
        return {frozenset(other for other in reach[one] if one in reach[other]) for one in reach}


def main() -> int:
    sources = sorted(Path(__file__).parent.parent.glob("crates/*/src"))
    faults = [
        f"{source.parent.name}: {', '.join(sorted('::'.join(module) for module in circle))}"
        for source in sources
        for circle in Crate(source).circles()
        if len(circle) > 2
    ]
    for fault in faults:
        print(f"These import each other in a circle, in {fault}", file=sys.stderr)
    return 1 if faults or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
