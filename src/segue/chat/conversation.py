"""The steps of a conversation: ask the model, take its calls, and tell it their contracts."""

from collections.abc import Callable
from dataclasses import replace

from segue.api import Runtime
from segue.chat import calls, report, transcript
from segue.chat.limits import Limits
from segue.chat.transcript import Transcript
from segue.contract import Contract, SegueError, ToRun, count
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


class _Pause(Exception):
    """The conversation cannot go on by itself. `contract` says why."""

    def __init__(self, contract: Contract) -> None:
        self.contract = contract


class Chat:
    """A conversation: a new one, or the one that the turn `resume` belongs to.

    With `again`, a call that a person denied earlier is asked for anew.
    """

    def __init__(
        self,
        runtime: Runtime,
        resume: str | None = None,
        on_turn: Callable[[Contract], object] = lambda contract: None,
        again: bool = False,
    ) -> None:
        self._project, self._caller = runtime.project, runtime.caller
        self._resume, self._on_turn, self._again = resume, on_turn, again
        self._past = Transcript(self._project, None)
        self._taken: list[Contract] = []
        self._bound = 0

    def read_settings(self) -> None:
        """Raises unless they name a model that can be asked."""
        self._project.refresh()
        self._bound = client.settings_of(self._project).turns
        calls.offered(self._project)

    def say(self, prompt: str = "") -> Contract:
        """Go on with a person's prompt or, without one, from where the conversation paused."""
        self._taken = []
        try:
            last = self._converse(self._open(prompt))
        except _Pause as pause:
            last = pause.contract
        finally:
            notices.send(self._project)
        return report.of_command(last, self._taken, self._past)

    def _open(self, prompt: str) -> str:
        """Read the conversation back, or begin it. Returns the prompt, unless the model has it."""
        project, run = self._project, self._past.run or self._resume
        self.read_settings()
        recover(project)
        command = f"{project.stored(project.folder)}:{prompt}"
        if self._caller:
            command += f":{self._caller}"
        key = f"chat:{digest(command.encode())}"
        repeated = None if run else project.ledger.note(key)
        self._past = Transcript(project, run or repeated)
        if prompt == self._past.prompt and self._past.is_unfinished():
            prompt = ""  # The same command, repeated, takes up its own work.
        elif repeated:
            self._past = Transcript(project, None)
        if self._past.head:
            return prompt
        self._ask(prompt, [], [])
        remember(project, {key: self._past.run})
        return ""

    def _converse(self, prompt: str) -> Contract:
        """Take the model's calls and feed back their contracts, until it answers or must stop."""
        while True:
            reply = self._past.head
            assert reply
            failed = reply.contract.result == "failed"
            if failed and not prompt and self._taken:
                return reply.contract
            results, news = self._take_calls(reply, overruled=bool(prompt))
            if not (prompt or failed) and (self._past.limits.closed_by or not (results or news)):
                return report.ending(self._project, reply.contract, self._past)
            self._ask(prompt, results, news)
            prompt = ""

    def _ask(self, prompt: str, results: list[str], news: list[str]) -> None:
        """Take a model turn, which tells the model of these."""
        if not prompt:
            self._check_bound()
        project, head = self._project, self._past.head
        project.refresh()
        new = {"prompt": prompt, "results": results, "news": news}
        args = {"previous": head and head.id, **new, "tools": self._offer([*results, *news])}
        call = Call(
            model.NAME,
            {name: value for name, value in args.items() if value},
            head.call.folder if head else project.stored(project.folder),
            self._past.run or "",
            rests_on=[head.id, *results, *news] if head else [],
            caller=head.call.caller if head else self._caller or "",
            kind="builtin",
        )
        contract = self._note(take(project, call).contract)
        self._past.add(project.ledger.turn(contract.id))

    def _offer(self, telling_of: list[str]) -> list[str]:
        """The tool that reads a shortened result is offered once there is such a result."""
        project, head = self._project, self._past.head
        reader, offered = telling.reader(project).name, calls.offered(project)
        told = (telling.told(project, project.ledger.turn(id), ()) for id in telling_of)
        was_offered = head and reader in head.args.get("tools", ())
        needed = was_offered or any("shortened" in fields for fields in told)
        return [*offered, reader] if needed else offered

    def _take_calls(self, reply: Turn, overruled: bool) -> tuple[list[str], list[str]]:
        """The turn that answers each call of `reply`, and what people have settled since.

        With `overruled`, a person has written again, so a call that was not yet made is refused.
        """
        limits, results, news = self._past.limits, [], []
        requests: list[Contract] = []
        for index in range(len(reply.contract.data.get("calls", ()))):
            # Requests wait together. A call that would run at once keeps its place after them.
            if requests and not calls.is_gated(self._project, reply, index):
                break
            try:
                turn = self._take_call(reply, index, limits, overruled)
            except _Pause as pause:
                if pause.contract.decision == "approval":
                    requests.append(pause.contract)
                    continue
                if not requests:
                    raise
                break
            settled = self._past.news(turn)
            results.append(turn.id)
            news += settled
            for told in [turn, *map(self._project.ledger.turn, settled)]:
                limits = limits.after(told)
        if requests:
            raise _Pause(report.of_requests(requests))
        return results, news if results else self._past.news(limits.last)

    def _take_call(self, reply: Turn, index: int, limits: Limits, overruled: bool) -> Turn:
        project = self._project
        project.refresh()
        turn = transcript.outcome(project, reply, index)
        waiting = turn and calls.waiting(project, turn)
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
        elif not overruled and waiting and waiting.decision == "approval":
            # The tool may have been declared harmless since, or the request may have gone stale.
            again = take(project, waiting.call).contract
            if again.id != turn.id:
                self._note(again)
        for contract in runs.attempts(project, transcript.origin_of(reply, index)):
            self._note(contract)
        if (turn := transcript.outcome(project, reply, index)) is None:
            resume = ToRun("To go on,", f"chat --resume {reply.call.run}")
            raise SegueError("Another version was picked meanwhile.", resume)
        if item := calls.waiting(project, turn):
            may_go_on = overruled or turn.contract.scope.allows
            if overruled and item.decision in ("approval", "input"):
                self._note(calls.withdraw(project, item, "the person wrote again"))
            elif item.decision in ("approval", "input", "outcome") or not may_go_on:
                raise _Pause(turn.contract)
        return turn

    def _note(self, contract: Contract) -> Contract:
        self._taken.append(contract)
        self._on_turn(contract)
        return contract

    def _check_bound(self) -> None:
        if (head := self._past.head) and len(self._taken) >= self._bound:
            reason = f"Stopped at the bound of {count(self._bound, 'turn')}, with work left."
            stopped = Contract(result="partial", next="stop", reason=reason)
            raise _Pause(replace(stopped, id=head.id, artifact=head.contract.artifact))
