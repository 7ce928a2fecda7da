"""A turn that is not yet recorded, as the runtime holds it: with its item and its approval."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace

from segue.contract import Contract, SegueError, ToRun, stamped
from segue.ledger import artifacts
from segue.ledger.records import Basis, Call, Code, Connected, Item, Turn
from segue.ledger.store import subject
from segue.runtime.files import freshness
from segue.runtime.files.access import Disk, Hashes
from segue.runtime.files.workspace import Overtaken, Workspace
from segue.runtime.project import Project
from segue.runtime.system.paths import relative
from segue.runtime.tool.definition import Tool
from segue.runtime.turn import precedents, states
from segue.runtime.values import timestamp

_UNFINISHED = Contract(result="partial", next="stop", reason="Not yet finished.")


class OpenTurn(Workspace):
    """`item` is the queue's row that this process has claimed for the turn, if any."""

    def __init__(
        self, project: Project, call: Call, item: Item | None = None, tool: Code | None = None
    ) -> None:
        super().__init__(project, call, tool or Code(call.tool))
        self.item = item
        self._marks: list[str] = []
        self._artifact = artifacts.path_of(project.home, self.id)

    @classmethod
    def resumed(cls, project: Project, intent: Turn) -> Self:
        """A new turn, in the state that `intent` recorded."""
        turn = cls(project, intent.call, tool=intent.tool)
        turn.args, turn.approval = intent.args, intent.approval
        turn.inputs.update({file.path: file for file in intent.inputs})
        if lines := intent.noted.get(f"lines:{intent.id}"):
            turn.remember(f"lines:{turn.id}", lines)  # So that `undo` removes those it had added.
        return turn

    @property
    def is_direct(self) -> bool:
        """Whether the call came straight from a request, and not from an item of the queue."""
        return self.item is None or self.item.id == self.id

    def bind(self, tool: Tool) -> None:
        """Say which tool the call's name stands for."""
        self.tool = tool.code
        if kind := self.project.toolbox.kind_of(tool):
            self.call = replace(self.call, kind=kind)

    def connect(self, connection: Connected | None) -> None:
        """Say which connection the call would run on now."""
        self.call = replace(self.call, connection=connection)

    def mark(self, turns: Sequence[str]) -> None:
        """Name the turns that a `pick` supersedes, or whose contents a `prune` removes."""
        self._marks = list(turns)

    def adopt(self, item: Item) -> bool:
        """Take the place of an approved item, so that its run goes on from this call."""
        if (held := states.CLAIM.apply(self.ledger, item)) is None:
            return False
        self.item, self.call = (
            held,
            replace(item.call, args=self.call.args, connection=self.call.connection),
        )
        self.parents = [self.ledger.turn(id) for id in item.call.parents]
        return True

    def use(self, approval: str) -> None:
        """Use up an approval, by committing the intent that names it."""
        self.approval = approval
        try:
            self.commit_intent()
        except BaseException:
            self.approval = None
            raise

    def _apply(
        self, contents: Mapping[Path, bytes | None], expected: Hashes
    ) -> dict[Path, OSError]:
        if self.approval:  # Its intent is on record, and an approved replay does write.
            return Disk(self.project).write(contents, expected, self.id)
        if self.in_place and self.in_place.is_begun:
            errors = {}
            self.in_place.save(contents)
            for path, content in contents.items():
                try:
                    self.in_place.put(path, content, expected[path])
                except OSError as error:
                    errors[path] = error
            return errors
        if self.access.live:
            self.commit_intent()
        return self.access.write(contents, expected, self.id)

    def _announce(self) -> None:
        intent = self.as_turn(_UNFINISHED)
        with self.ledger.transaction():
            held = self._held_item()
            bare = replace(intent, inputs=[], basis=Basis(), recalled={}, noted={})
            self.ledger.append_record(bare, "intent")
        self.item = held

    def _held_item(self) -> Item:
        """An item that names the intent, by which a crash will be noticed."""
        row = self.item or states.add(self.ledger, states.running(self.id, self.call))
        held = states.BEGIN_EFFECT.apply(self.ledger, row, call=self.call, intent=self.id)
        if held is None:
            raise Overtaken
        return held

    def settle_in_place(self, contract: Contract) -> Contract:
        """Leave each file that changed in place as the record says. Tells what that displaced."""
        if self.in_place is None:
            return contract
        changed, doubts = list[str](), list[str]()
        for path in list(self.in_place.now):
            file = self.inputs.get(self.project.stored(path))
            try:
                left = self.content(file.left) if file else self.in_place.original(path)
                self.in_place.put(path, left)
            except OSError as error:
                changed.append(f"{self.shown(path)}: modified")
                doubts.append(f"{self.shown(path)} could not be put back: {error.strerror}")
        for path, copies in self.in_place.displaced(self.is_withheld).items():
            doubts.append(
                f"{self.shown(path)} was written while a checker ran, and put back. If that was "
                f"your own save, copy it from {' or '.join(map(self.shown, copies))}"
            )
        if len(doubts) > 5:
            doubts[5:] = [f"and so for {len(doubts) - 5:,} more files"]
        changed, doubts = contract.changed + changed, contract.unverified + doubts
        return stamped(contract, changed=changed, unverified=doubts)

    def abandon_in_place(self) -> None:
        """For a turn that cannot be recorded. Recovery tells of whatever is not put back."""
        if self.in_place:
            with closing(self.in_place):
                self.settle_in_place(_UNFINISHED)

    def commit_intent(self, in_place: bool = False) -> None:
        """Record what is about to happen.

        A tool that edits its files `in_place` may leave them in any state if it is interrupted.
        """
        if self.in_place and self.in_place.is_begun:
            return  # It has its one intent, and recovery goes by the originals that it saved.
        if self.approval and self.item and self.item.intent == self.id:
            return  # The gate has committed it.
        intent = self.as_turn(stamped(_UNFINISHED, decision="outcome" if in_place else None))
        with self.ledger.transaction():
            held = self._held_item()
            self.store_contents()
            # The store lets an approval be filed as used only once. The exceptions are counted:
            # an idempotent tool's rerun after a crash, and a suspended tool's going on.
            rerun = f":{held.reruns}" if held.reruns else ""
            spent = self.approval and f"used:{self.approval}{rerun}"
            self.ledger.append_record(intent, "intent", spent)
            if self.approval:
                self.ledger.write_notes(precedents.run_notes(self.ledger, intent))
        self.item = held

    def as_turn(self, contract: Contract) -> Turn:
        inputs = list(self.inputs.values())
        basis = freshness.extend(freshness.merged(self.project, self.parents), self.tool, inputs)
        if not self.access.live and contract.decision == "approval":
            basis = Basis(tools={self.tool.name: self.tool})  # It will run on the recorded files.
        path = relative(self._artifact, self.folder)
        return Turn(
            id=self.id,
            time=timestamp(),
            tool=self.tool,
            call=self.call,
            args=self.args,
            contract=stamped(contract, id=self.id, tool=self.tool.name, artifact=path, output=None),
            inputs=inputs,
            basis=basis,
            approval=self.approval,
            recalled=self._recalled,
            noted=self._noted,
            marks=self._marks,
        )

    def record(self, contract: Contract, ref: str | None = None) -> Turn:
        """Append the turn, within the open transaction if there is one."""
        turn = self.as_turn(contract)
        # Before the commit: a file without a record is harmless, and the reverse is damage.
        path = self._artifact
        try:
            hash, rendered = artifacts.write(path, turn, contract.output)
        except OSError as error:
            if os.path.lexists(path):
                path.unlink()
            raise SegueError(
                f"Turn {self.id} cannot be recorded in {path.parent}: {error.strerror}.",
                ToRun("Put that right. Then, to see what it had changed,", "log"),
            ) from error
        turn = replace(turn, artifact=hash)
        with self.ledger.transaction():
            self.store_contents()
            self.ledger.keep_contents(
                {hash: rendered}, {hash: f"artifact:{subject(turn)}"}, self.call.lease
            )
            if self.call.replay:
                ref = f"replay:{self.call.replay.of}"
            else:
                self._write_notes()
            if self.approval:
                self.ledger.write_notes(precedents.run_notes(self.ledger, turn))
            self.ledger.append_record(
                turn, "turn", ref or (turn.call.after and f"after:{turn.call.after}")
            )
        return turn

    def _write_notes(self) -> None:
        if self._noted:
            self.ledger.write_notes(self._noted)
        for key in map(freshness.resting_key, (*self.call.rests_on, *self.call.also_after)):
            self.ledger.write_notes({key: [*(self.ledger.note(key) or []), self.id]})

    def finish(self, contract: Contract, ref: str | None = None) -> Contract:
        """Record a turn of the runtime's own, which is not routed."""
        with self.ledger.transaction():
            if self.item:
                states.FINISH.apply(self.ledger, self.item)
            return self.record(contract, ref).contract


def bookkeeping(project: Project, name: str, args: dict[str, Any], run: str = "") -> OpenTurn:
    """A turn of the runtime's own, such as an approval or an undo."""
    return OpenTurn(project, Call(name, args, project.stored(project.folder), run))
