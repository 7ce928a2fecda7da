"""What the contracts of a conversation permit the model to do next."""

from dataclasses import dataclass, replace

from segue.contract import SegueError
from segue.ledger.records import Code, Turn
from segue.runtime.files import freshness
from segue.runtime.project import Project
from segue.runtime.tool.definition import Tool
from segue.runtime.turn import scope
from segue.runtime.turn.decisions import Denial, decision_in
from segue.tools.model import telling


@dataclass(frozen=True)
class Limits:
    last: Turn | None = None
    """The turn that the next call continues from."""
    denials: tuple[Turn, ...] = ()
    """Turns whose `denies` still hold, so that a harmless call in between lifts nothing."""
    closed_by: Turn | None = None
    failed: Turn | None = None
    """A read that failed, unless a tool has given a result since."""

    def after(self, turn: Turn) -> "Limits":
        """The limits once the model is told of `turn`."""
        name, contract = turn.tool.name, turn.contract
        if isinstance(decision_in(turn), Denial):
            return replace(self, closed_by=self.closed_by or turn)
        # Refusals, decisions and requests for approval are no tool's results, so set no limit.
        if turn.tool.kind == "runtime" or contract.decision == "approval":
            return self
        if telling.is_failed_read(turn) and not contract.scope.denies:
            return replace(self, failed=turn)
        answered = contract.result in ("success", "partial")
        held = [old for old in self.denials if not (answered and _follows_up(old, name))]
        return Limits(
            last=turn,
            denials=(*held, turn) if contract.scope.denies else tuple(held),
            closed_by=self.closed_by or (turn if contract.next == "stop" else None),
        )

    def reopened(self) -> "Limits":
        """The limits once a person writes: a new task, under the denials and pins that stand."""
        last = self.last and self.last.contract
        pins = last and last.next == "continue" and last.scope.allows and not self.closed_by
        return Limits(self.last if pins else None, self.denials)

    def rules_out(self, turn: Turn) -> bool:
        """Whether a tool's result forbids a call that was already waiting beside it."""
        stopped = self.closed_by is not None and not self.is_denied
        return stopped or any(_denies(earlier, turn.tool) for earlier in self.denials)

    @property
    def is_denied(self) -> bool:
        """Whether it was a person who stopped the conversation."""
        closer = self.closed_by
        return closer is not None and (
            isinstance(decision_in(closer), Denial) or "denied" in closer.contract.data
        )

    def parent_for(self, project: Project, tool: Tool) -> Turn | None:
        """The turn from which `tool` may continue. Raises if it may not be called."""
        if self.closed_by:
            raise SegueError(
                f"Turn {self.closed_by.id} said `stop`, so {tool.name} did not run.",
                "Call nothing more. Tell the person why.",
                result="blocked",
            )
        for earlier in self.denials:
            # A stale turn's `denies` still hold, or editing its file would get around them.
            if _denies(earlier, tool.code) and not _is_renewal(project, earlier, tool):
                scope.check_open(project, earlier, tool)
        if self.last is None:
            return None
        contract = self.last.contract
        if contract.next == "continue" and not contract.scope.allows:
            return None if freshness.why_stale(project, self.last) else self.last
        if _is_renewal(project, self.last, tool):
            return None
        unnamed = scope.pinned(contract.scope, tool.name, {}) is None
        if contract.next == "review" and tool.name == self.last.tool.name and unnamed:
            return None  # The tool that asked for the review may be called again.
        scope.check_open(project, self.last, tool)
        return self.last


def _denies(turn: Turn, tool: Code) -> bool:
    return bool(scope.denials(turn.contract.scope, tool))


def _is_renewal(project: Project, turn: Turn, tool: Tool) -> bool:
    """Whether `turn` is stale. If so, it holds back every tool but its own, which may renew it."""
    reasons, name = freshness.why_stale(project, turn), turn.tool.name
    if reasons and tool.name != name:
        raise freshness.stale(turn, reasons, f"Nothing ran. Call {name} again first.")
    return bool(reasons)


def _follows_up(turn: Turn, name: str) -> bool:
    """Whether the tool `name` is the one that gave `turn`, or one that it asked for."""
    return name == turn.tool.name or scope.pinned(turn.contract.scope, name, {}) is not None
