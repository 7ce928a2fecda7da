"""The steps of a conversation: ask the model, take its calls, say how the work stands."""

from collections.abc import Callable
from dataclasses import replace

from segue.api import Runtime
from segue.chat import calls, transcript
from segue.chat.limits import Limits
from segue.contract import (
    WORK,
    Contract,
    SegueError,
    ToRun,
    advised,
    count,
)
from segue.ledger.records import Call, Turn, digest
from segue.runtime.queue import notices, runs
from segue.runtime.queue.recovery import recover
from segue.runtime.queue.take import take
from segue.runtime.requests import remember
from segue.runtime.turn.precedents import denial_of
from segue.tools.model import client, model, telling

_OVERRULED = Contract(
    result="blocked", next="stop", reason="The person wrote again before this call was made."
)
_RULED_OUT = Contract(
    result="blocked", next="stop", reason="An earlier result rules this call out. It did not run."
)


class Pause(Exception):
    """The conversation cannot go on by itself. `contract` says why."""

    def __init__(self, contract: Contract) -> None:
        self.contract = contract


class Conversation:
    """A new conversation, or the one that the turn `run` belongs to.

    `taken` has the contract of each turn since `open`. A method that takes turns may raise `Pause`.
    """

    def __init__(
        self, runtime: Runtime, run: str | None, on_turn: Callable[[Contract], object], again: bool
    ) -> None:
        self._project = runtime.project
        self._caller, self._again = runtime.caller, again
        self.run = run
        self.taken: list[Contract] = []
        self._on_turn = on_turn
        self._head: Turn | None = None
        self._limits = Limits()
        self._prompt = ""
        self._told: set[str] = set()
        self._reviews: list[Turn] = []
        self._bound = 0

    @property
    def reply(self) -> Contract:
        """The contract of the model's last turn."""
        assert self._head
        return self._head.contract

    @property
    def is_closed(self) -> bool:
        """Whether a contract has said `stop`, so that no call is taken until the next prompt."""
        return self._limits.closed_by is not None

    @property
    def resume_command(self) -> str:
        return f"chat --resume {self.run}"

    @property
    def refused(self) -> list[str]:
        return [each.id for each in self.taken if each.tool == calls.REFUSE]

    def read_settings(self) -> None:
        """Raises unless they name a model that can be asked."""
        self._project.refresh()
        self._bound = client.settings_of(self._project).turns
        calls.offered(self._project)

    def notify(self) -> None:
        """Send the notices of whatever has started to wait."""
        notices.send(self._project)

    def open(self, prompt: str) -> str:
        """Read the conversation back, or begin it. Returns the prompt, unless the model has it."""
        project = self._project
        self.read_settings()
        self.taken = []
        recover(project)
        command = f"{project.stored(project.folder)}:{prompt}" + f":{self._caller}" * bool(
            self._caller
        )
        key = f"chat:{digest(command.encode())}"
        repeated = None if self.run else project.ledger.note(key)
        self._load(self.run or repeated)
        if prompt == self._prompt and self._is_unfinished():
            prompt = ""  # The same command, repeated, takes up its own work.
        elif repeated:
            self._load(None)
        if self._head:
            return prompt
        self.ask(prompt, [], [])
        remember(project, {key: self.run})
        return ""

    def _load(self, id: str | None) -> None:
        self.run, self._head, self._limits, self._prompt = id, None, Limits(), ""
        self._told, self._reviews = set(), []
        for turn in transcript.model_turns(self._project, id) if id else ():
            self._advance(turn)

    def _advance(self, turn: Turn) -> None:
        """Take in a model turn, and what it told the model."""
        for id in [*(turn.args.get("results") or []), *(turn.args.get("news") or [])]:
            told = self._project.ledger.turn(id)
            self._limits = self._limits.after(told)
            self._told.add(id)
            self._reviews += [told] if told.contract.next == "review" else []
        if turn.args.get("prompt"):
            self._reviews = []
            self._limits, self._prompt = self._limits.reopened(), turn.args["prompt"]
        self._head, self.run = turn, turn.call.run

    def _is_unfinished(self) -> bool:
        if self._head is None or self._head.contract.result == "failed":
            return self._head is not None
        wanted = self._head.contract.data["calls"] or self._news(self._limits.last)
        return bool(wanted) and not self._limits.closed_by

    def ask(self, prompt: str, results: list[str], news: list[str]) -> None:
        """Take a model turn, which tells the model of these."""
        if not prompt:
            self._check_bound()
        project, head = self._project, self._head
        project.refresh()
        new = {"prompt": prompt, "results": results, "news": news}
        args = {"previous": head and head.id, **new, "tools": self._offer([*results, *news])}
        call = Call(
            model.NAME,
            {name: value for name, value in args.items() if value},
            head.call.folder if head else project.stored(project.folder),
            self.run or "",
            rests_on=[head.id, *results, *news] if head else [],
            caller=head.call.caller if head else self._caller or "",
            kind="builtin",
        )
        contract = self._note(take(project, call).contract)
        self._advance(project.ledger.turn(contract.id))

    def _offer(self, telling_of: list[str]) -> list[str]:
        """The reader joins the tools once there is something for it to read."""
        project = self._project
        reader, offered = telling.reader(project).name, calls.offered(project)
        needed = (self._head and reader in self._head.args.get("tools", ())) or any(
            telling.is_shortened(project, project.ledger.turn(id)) for id in telling_of
        )
        return [*offered, reader] if needed else offered

    def take_calls(self, overruled: bool) -> tuple[list[str], list[str]]:
        """The turn that answers each call of the last reply, and what people have settled since.

        With `overruled`, a person has written again, so a call that was not yet made is refused.
        """
        assert self._head
        reply, limits, results, news = self._head, self._limits, [], []
        requests: list[Contract] = []
        for index in range(len(reply.contract.data.get("calls", ()))):
            # Requests wait together. A call that would run at once keeps its place after them.
            if requests and not calls.is_gated(self._project, reply, index):
                break
            try:
                turn = self._take_call(reply, index, limits, overruled)
            except Pause as pause:
                if pause.contract.decision == "approval":
                    requests.append(pause.contract)
                    continue
                if not requests:
                    raise
                break
            settled = self._news(turn)
            results.append(turn.id)
            news += settled
            for each in [turn, *map(self._project.ledger.turn, settled)]:
                limits = limits.after(each)
        if requests:
            raise Pause(_together(requests))
        return results, news if results else self._news(limits.last)

    def _take_call(self, reply: Turn, index: int, limits: Limits, overruled: bool) -> Turn:
        project = self._project
        project.refresh()
        turn = transcript.outcome(project, reply, index)
        if turn is None and overruled:
            calls.refuse(project, reply, index, _OVERRULED)
        elif turn is None:
            self._check_bound()
            self._note(calls.make(project, reply, index, limits, self._again))
        elif turn.contract.decision == "approval" and (denial := denial_of(project.ledger, turn)):
            self._note(calls.refuse_as_denied(project, turn, denial))
        elif limits.rules_out(turn) and (item := calls.unused_request(project, turn)):
            self._note(calls.withdraw(project, item, "an earlier call of its reply rules it out"))
            calls.refuse(project, reply, index, _RULED_OUT)
        elif not overruled and (item := calls.waiting(project, turn)):
            again = calls.ask_again(project, item) if item.decision == "approval" else turn.contract
            if again.id != turn.id:
                self._note(again)
        for contract in runs.attempts(project, transcript.origin_of(reply, index)):
            self._note(contract)
        if (turn := transcript.outcome(project, reply, index)) is None:
            raise SegueError(
                "Another version was picked meanwhile.", ToRun("To go on,", self.resume_command)
            )
        if item := calls.waiting(project, turn):
            if overruled and item.decision in ("approval", "input"):
                self._note(calls.withdraw(project, item, "the person wrote again"))
            elif item.decision in ("approval", "input", "outcome") or not (
                overruled or turn.contract.scope.allows
            ):
                raise Pause(turn.contract)
        return turn

    def _news(self, turn: Turn | None) -> list[str]:
        settling = transcript.settling(self._project, turn) if turn else []
        return [each.id for each in settling if each.id not in self._told]

    def _note(self, contract: Contract) -> Contract:
        self.taken.append(contract)
        self._on_turn(contract)
        return contract

    def _check_bound(self) -> None:
        if self._head and len(self.taken) >= self._bound:
            reason = f"Stopped at the bound of {count(self._bound, 'turn')}, with work left."
            stopped = Contract(result="partial", next="stop", reason=reason)
            raise Pause(replace(stopped, id=self._head.id, artifact=self._head.contract.artifact))

    def ending(self) -> Contract:
        """The model has the last word, but the contracts say how the work stands."""
        assert self._head
        reply = self._head.contract
        if closer := self._limits.closed_by:
            ended = closer.contract
            result = "blocked" if self._limits.is_denied else ended.result
            ended = replace(ended, result=result, next="stop")
        elif open := [each for each in self._reviews if calls.waiting(self._project, each)]:
            ended = open[-1].contract
        elif self._limits.failed:
            ended = self._limits.failed.contract
        else:
            ended = replace(reply, instruction="")
        return replace(ended, summary=reply.data["text"] or ended.summary)


def _together(requests: list[Contract]) -> Contract:
    """One contract for the requests of one reply. It has the id of the first."""
    first, ids = requests[0], [each.id for each in requests]
    if len(requests) == 1:
        return replace(first, data={"waiting": ids})
    approvals = "; segue ".join(f"approve {id}" for id in ids)
    tools = ", ".join(request.tool for request in requests)
    together = replace(
        first,
        reason=f"{len(ids)} calls need an approval: {tools}.",
        summary="\n\n".join(
            f"{request.id}: {request.reason}\n\n{request.summary}" for request in requests
        ),
        data={"waiting": ids},
    )
    return advised(
        together,
        "These did not run.",
        ToRun(
            "Ask a person to check each one and",
            f"{approvals} (or, for any of them: segue deny ID)",
        ),
        ToRun("Once they have,", WORK),
    )
