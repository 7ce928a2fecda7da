"""A rule for import-linter: outside the runtime, code may only read the queue and the ledger.

Any code can reach a `Ledger` through its project, with no import. So this looks at the attributes
that the code uses. Each attribute of `Ledger` and `Queue` is forbidden unless `reads` lists it,
which makes a new method forbidden until somebody says that it changes nothing.
"""

import ast
from collections.abc import Collection, Iterator
from pathlib import Path

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output

SOURCE = Path("src")


class LedgerReaders(Contract):
    writers = fields.SetField(subfield=fields.StringField())
    reads = fields.SetField(subfield=fields.StringField())

    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        forbidden = {*_members("store.py", "Ledger"), *_members("queue.py", "Queue")} - self.reads
        writers = [SOURCE / name.replace(".", "/") for name in self.writers]
        uses = [
            use
            for path in sorted(SOURCE.rglob("*.py"))
            if not any(map(path.is_relative_to, writers))
            for use in _uses(path, forbidden)
        ]
        return ContractCheck(kept=not uses, metadata={"uses": uses})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for use in check.metadata["uses"]:
            output.print_error(use)


def _members(file: str, name: str) -> Iterator[str]:
    """The public methods of a class in `ledger/`, and the attributes that they set."""
    module = ast.parse((SOURCE / "segue/ledger" / file).read_bytes())
    (kind,) = (node for node in module.body if getattr(node, "name", "") == name)
    for node in ast.walk(kind):
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            yield node.name
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.attr


def _uses(path: Path, names: Collection[str]) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Attribute) and node.attr in names:
            yield f"{path}:{node.lineno} uses .{node.attr}; call a function of the runtime instead"
