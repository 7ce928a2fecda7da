"""Which changes to files are a run's own, made by a step that ran beside the one being judged."""

from collections.abc import Mapping

from segue.ledger.records import Call, Fork, Turn
from segue.ledger.store import Ledger

_RECENT_TURNS = 2000


def harmless_edits(
    ledger: Ledger, turn: Turn, forks: list[Fork], changed: Mapping[str, str | None]
) -> set[str]:
    """Those of the `changed` files, given with their hashes, that do not make `turn` stale.

    They are the edits of another branch of `forks`, except to a file that `turn`'s own branch
    last read and left alone: a check of that file no longer holds.
    """
    own = {fork.id: fork.branch for fork in forks}

    def is_beside(call: Call) -> bool:
        return any(own.get(fork.id, fork.branch) != fork.branch for fork in call.forks)

    # Running steps first, so that one which is recorded meanwhile is not missed.
    running = (item for item in ledger.queue.in_state("running") if is_beside(item.call))
    intents = (ledger.find(item.intent, "intent") for item in running if item.intent)
    edited = {file.path for intent in intents if intent for file in intent.inputs}
    for other in ledger.latest(_RECENT_TURNS, run=turn.call.run):
        if is_beside(other.call) and not other.call.replay:
            edited |= {file.path for file in other.edits if changed.get(file.path) == file.left}
    only_read: dict[str, bool] = {}
    steps = {turn.id: turn}
    while steps:
        step = steps.pop(max(steps, key=lambda id: steps[id].time))
        if any(fork.id in own for fork in step.call.forks):
            only_read = {file.path: not file.is_edited for file in step.inputs} | only_read
            steps |= {id: ledger.turn(id) for id in step.call.parents}
    return {path for path in edited if not only_read.get(path)}
