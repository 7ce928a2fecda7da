"""Runs a tool on its recorded files, and completes its contract with what became of them."""

import os
import re
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from segue.contract import Contract, Result, SegueError, ToRun, advised, stamped
from segue.ledger.database import LedgerError
from segue.runtime.files import snapshot
from segue.runtime.system.folders import working_in
from segue.runtime.tool import arguments, outcomes
from segue.runtime.tool.definition import Tool
from segue.runtime.tool.secrets import rewritten
from segue.runtime.turn.record import OpenTurn


def execute(turn: OpenTurn, tool: Tool, secrets: Mapping[str, str]) -> Contract:
    if tool.reads_own_files:  # It goes through the workspace, so it needs no folder and no copies.
        values = arguments.values(tool, turn.args | dict(secrets), Path)
        contract = turn.settle_in_place(_call(turn, tool, values))
        # A checker's command may have written files that the tool knows nothing of.
        unlisted = turn.in_place and _unlisted(turn, snapshot.changes(turn), contract.changed)
        return stamped(contract, changed=contract.changed + unlisted) if unlisted else contract
    with ExitStack() as stack:
        scratch, folder = None, turn.folder
        if _works_on_copies(turn, tool):
            from tempfile import TemporaryDirectory

            temporary = TemporaryDirectory(prefix="segue-", ignore_cleanup_errors=True)
            scratch = Path(stack.enter_context(temporary)).resolve()
            snapshot.lay_out(turn, scratch)
            if not turn.approval:
                folder = snapshot.mirror(scratch, folder)

        def place(text: str) -> Path:
            if scratch and (turn.approval or Path(text).is_absolute()):
                return snapshot.mirror(scratch, turn.locate(text))
            return Path(text)

        values = arguments.values(tool, turn.args | dict(secrets), place)
        with working_in(folder):
            if turn.approval:
                snapshot.check_unchanged(turn, turn.only_read if scratch else turn.inputs)
            contract = _call(turn, tool, values)
        if scratch:
            contract = _without_scratch(contract, scratch, turn.folder)
            problems = snapshot.collect(turn, scratch)
        else:
            problems = snapshot.observe(turn) if tool.effect != "none" else []
    if scratch and tool.in_place:
        problems.append(f"{tool.name} asks for real paths, but a replay gives it copies")
    unlisted = _unlisted(turn, snapshot.changes(turn), contract.changed)
    if not (problems := problems + snapshot.doubts(turn)) and not unlisted:
        return contract
    return replace(
        contract, changed=contract.changed + unlisted, unverified=contract.unverified + problems
    )


def _works_on_copies(turn: OpenTurn, tool: Tool) -> bool:
    if not turn.approval:
        return not turn.access.live
    return not tool.in_place and bool(turn.inputs.keys() - turn.only_read)


def _call(turn: OpenTurn, tool: Tool, values: dict[str, Any]) -> Contract:
    try:
        if tool.source:
            contract = tool.source.call(tool, values)
        else:
            contract = outcomes.run(tool, values, tool.timeout)
    except LedgerError:
        raise
    except SegueError as refusal:
        return refusal.contract
    contract = outcomes.within_limit(tool, contract)
    return _with_question(turn.id, contract) if contract.decision == "outcome" else contract


def unknown_outcome(turn: str, tool: str, cause: str, result: Result = "blocked") -> Contract:
    return _with_question(turn, outcomes.unknown(tool, cause, result))


def _with_question(turn: str, contract: Contract) -> Contract:
    """Say how to settle an outcome that is unknown."""
    if contract.instruction:
        return contract
    return advised(
        contract,
        "A person must check whether the effect happened.",
        ToRun("If it did, they", f"""answer {turn} --args '{{"happened": true}}'"""),
        ToRun("If it did not, they", f"approve {turn} to try again, or: segue deny {turn}"),
    )


def _without_scratch(contract: Contract, scratch: Path, folder: Path) -> Contract:
    """The paths of copies, as those of the real files."""
    inside = f"{snapshot.mirror(scratch, folder)}{os.sep}"
    drive = str(snapshot.mirror(scratch, Path(folder.anchor)))
    return rewritten(contract, lambda text: text.replace(inside, "").replace(drive, folder.drive))


def _unlisted(turn: OpenTurn, changes: dict[str, str], facts: list[str]) -> list[str]:
    """A fact for each change that the tool's own facts do not name by its whole path."""
    if not changes:
        return []
    text, named = "\n".join(facts), set()
    # Longest first, and then removed, so that `my notes.md` does not also name `notes.md`.
    for path in sorted((path for path in changes if " " in path), key=len, reverse=True):
        if path in text:
            text, found = re.subn(rf"(?<![^\s'\"`(]){re.escape(path)}(?![^\s'\"`):,;])", "", text)
            named |= {path} if found else set()
    for word in text.split():
        for form in (word.rstrip(":"), word.lstrip("'\"`(").rstrip("'\"`):,;.")):
            named.add(turn.shown(turn.folder / form))
    return [f"{path}: {how}" for path, how in changes.items() if path.rstrip("/") not in named]
