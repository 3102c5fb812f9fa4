"""Fingerprints of source code, so that editing it reruns exactly the jobs that use it."""

import ast
import hashlib
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]


def _file(module: str) -> Path | None:
    path = ROOT / module.replace(".", "/")
    return next((file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()), None)


@cache
def _imports(module: str) -> set[str]:
    """The package's modules that one of them imports, anywhere in its text."""
    file = _file(module)
    nodes = ast.walk(ast.parse(file.read_bytes())) if file else ()
    own = [
        node for node in nodes if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("scatterfill.")
    ]
    names = {name for node in own for name in (str(node.module), *(f"{node.module}.{a.name}" for a in node.names))}
    return {name for name in names if _file(name)}


@cache
def source_hash(*modules: str) -> str:
    """Of these modules and all of the package that they import."""
    found, waiting = set(modules), list(modules)
    while waiting:
        new = _imports(waiting.pop()) - found
        found |= new
        waiting += new
    return hashlib.sha256(b"".join(file.read_bytes() for file in map(_file, sorted(found)) if file)).hexdigest()[:12]
