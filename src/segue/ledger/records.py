"""The stored formats, version 2. A field may be added, with a default; none may change meaning.

A path here is relative to the folder that holds `.segue/` when it lies inside it, so that a
project can be moved, and absolute otherwise.
"""

from hashlib import sha256
from typing import Any, Literal

from msgspec import Struct, field, structs

from segue.contract import BUILT_IN, Contract, Effect, Step

VERSION = 2


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()


class Code(Struct, frozen=True):
    """Which code a tool's name stood for. A `program` tool exists only in its own process."""

    name: str
    sha256: str = ""
    effect: Effect = "none"
    kind: Literal["builtin", "agent", "command", "server", "program", "runtime"] = "runtime"

    def is_builtin(self, name: str) -> bool:
        """Whether it is Segue's own tool of this name, and not a user's."""
        return self.kind == "builtin" and self.plain.name == name

    @property
    def plain(self) -> "Code":
        """The same for a built-in tool, whether or not a user's tool had taken its name."""
        is_prefixed = self.kind == "builtin" and self.name.startswith(BUILT_IN)
        return structs.replace(self, name=self.name[len(BUILT_IN) :]) if is_prefixed else self


class Input(Struct, frozen=True, omit_defaults=True):
    """A file's hash before a turn and as the turn left it; None where there was no file.

    A folder's path ends in a slash, and its content is the list of names in it.
    """

    path: str
    sha256: str | None
    left: str | None
    consulted: bool = False
    """Kept for replay, but shared with other work: a later change to it makes nothing stale."""

    @property
    def is_folder(self) -> bool:
        return self.path.endswith("/")

    @property
    def is_edited(self) -> bool:
        return self.left != self.sha256


class Basis(Struct, frozen=True, omit_defaults=True):
    """All that a turn and those before it rest on, so that freshness needs no walk of the run."""

    files: dict[str, str | None] = {}
    tools: dict[str, Code] = {}
    created: list[str] = []
    """Those of `files` that a turn created and no later one has read."""


class Fork(Struct, frozen=True, omit_defaults=True):
    """One of `width` branches that run side by side, and what was set aside until they join."""

    id: str
    branch: int
    width: int
    pending: list[list[Step]] = []
    given: list[str] = []


UNSTATED = "unstated"
"""The `kind` of a call in formats 1 and 2, where a built-in had its name, `check` excepted."""


class FlowPosition(Struct, frozen=True, omit_defaults=True):
    """Where a call stands in a flow, and what its parameters are filled from."""

    name: str
    steps: list[str | list[str]]
    args: dict[str, Any]
    step: int = 0
    data: dict[str, Any] = {}
    answers: dict[str, dict[str, Any]] = {}
    restarts: int = 0
    named: bool = False
    """Whether a result named this call. If so, `step` is the flow's last step that was begun."""
    pending: list[list[Step]] = []
    """Named steps that are still to come in this branch. Each inner list runs side by side."""
    forks: list[Fork] = []
    given: list[str] = []
    """The names in `data` that this branch has set."""
    conflicts: dict[str, list[Any]] = {}
    """The names in `data` for which joined branches gave different values."""
    overrides: dict[str, str] = {}
    """The names in `data` whose value replaced another, each with the tool that gave it."""
    kinds: dict[str, str] | None = None
    """`Call.kind` for its steps, by name, as the process that first named each saw it."""

    def step_kinds(self) -> dict[str, str]:
        """`kinds`, also for a position that was stored without them."""
        if self.kinds is not None:
            return self.kinds
        stages = ([step] if isinstance(step, str) else step for step in self.steps)
        named = (step.tool for stage in self.pending for step in stage)
        return dict.fromkeys([*(tool for stage in stages for tool in stage), *named], UNSTATED)


class Replay(Struct, frozen=True, omit_defaults=True):
    """The first version of a replayed turn, and the files and notes to run it on."""

    of: str
    files: dict[str, str | None] = {}
    notes: dict[str, Any] = {}


class Asker(Struct, frozen=True, omit_defaults=True):
    """Where a call was made. Its request, and the approval of that, serve no other place."""

    conversation: str = ""
    """A denial holds for the same call throughout it."""
    call: str = ""
    context: Any = None
    """What the program that runs the agent tells the approver."""


class Connected(Struct, frozen=True):
    """A connection to a server, and the process that holds it, named as an item's `owner` is."""

    id: str
    owner: str
    is_new: bool = False
    """Whether no tool had been called on it, so that once it is gone, a new one does as well."""


class Call(Struct, frozen=True, omit_defaults=True):
    """A request for one turn. `origin` identifies the command that began it, to know a repeat."""

    tool: str
    args: dict[str, Any]
    folder: str
    run: str
    origin: str = ""
    after: str | None = None
    flow: FlowPosition | None = None
    replay: Replay | None = None
    attempt: int = 1
    last_approved: str | None = None
    rests_on: list[str] = []
    """Turns that it answers without continuing from their contracts, as in a conversation."""
    caller: str = ""
    """Whose call it is. An approval or a denial is for that caller alone."""
    again: bool = False
    """Whether to ask anew what a person has denied."""
    replaces: str | None = None
    """The request that waited before the call, or its run, was taken again."""
    also_after: list[str] = []
    """The turns that it continues from besides `after`."""
    interrupted: dict[str, str | None] = {}
    """The files that an interrupted attempt at it changed, with the hashes that it left."""
    by_hook: bool = False
    """Whether an agent's hook made it, so that its turn is pruned unasked once it is old."""
    kind: str = UNSTATED
    """If `tool` is a built-in's name, which kind of tool it means. No other may stand in for it."""
    asker: Asker = Asker()
    connection: Connected | None = None
    """The one that it must run on, since the server may keep a state there."""

    @property
    def queue_name(self) -> str:
        """What a worker finds it by. One that has only the built-in must leave a program's call."""
        if self.connection:
            return f"{self.connection.id}:{self.tool}"
        return f"program:{self.tool}" if self.kind == "program" else self.tool

    @property
    def lease(self) -> str:
        """The run for whose sake its contents are kept; empty if they are kept for good."""
        return self.run if self.by_hook else ""

    @property
    def forks(self) -> list[Fork]:
        """The forks that it is inside, outermost first."""
        return self.flow.forks if self.flow else []

    @property
    def parents(self) -> list[str]:
        return [self.after, *self.also_after] if self.after else []


class Turn(Struct, frozen=True, omit_defaults=True):
    """One call and its result. `args` are those that the tool got, defaults included.

    An *intent* has the same shape: it is the turn as it will read if its process dies.
    """

    id: str
    time: str
    tool: Code
    call: Call
    args: dict[str, Any]
    contract: Contract
    inputs: list[Input] = []
    basis: Basis = field(default_factory=Basis)
    artifact: str | None = None
    """The hash of the artifact's bytes."""
    approval: str | None = None
    """The `approve` turn that this one used up."""
    recalled: dict[str, Any] = {}
    noted: dict[str, Any] = {}
    marks: list[str] = []
    """The turns that a `pick` superseded, or whose contents a `prune` removed."""

    @property
    def own_inputs(self) -> list[Input]:
        """The files that it worked on, without those that it only consulted."""
        return [file for file in self.inputs if not file.consulted]

    @property
    def edits(self) -> list[Input]:
        return [file for file in self.inputs if file.is_edited]

    @property
    def first_version(self) -> str:
        """The id of the turn that it replays, or else its own."""
        return self.call.replay.of if self.call.replay else self.id


class Item(Struct, frozen=True, omit_defaults=True):
    """A row of the queue: work that is ready, running, or waiting for a decision.

    Its `id` is that of the turn that opened it, with `.1`, `.2` and so on if that opened several.
    Only the holder of its `revision` may change it.
    """

    id: str
    state: Literal["ready", "running", "waiting"]
    call: Call
    since: float
    origin: str = ""
    decision: str = ""
    due: float = 0.0
    owner: str = ""
    approval: str | None = None
    covers: str = ""
    """What an approved item is found by: the digest of its exact call, or `bounded`."""
    intent: str | None = None
    crashes: int = 0
    reruns: int = 0
    revision: int = 0

    @property
    def opener(self) -> str:
        return self.id.partition(".")[0]

    @property
    def can_lapse(self) -> bool:
        """Whether it waits with a question that a change can void. A past outcome's cannot."""
        return self.state == "waiting" and self.decision != "outcome"
