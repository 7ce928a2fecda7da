"""Ask the model, take its calls, feed back their contracts; until it answers or must stop."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from segue.api import Runtime, project_of
from segue.chat import calls, transcript
from segue.chat.branch import Branch
from segue.contract import Contract, SegueError, count
from segue.ledger.records import Call, Turn, digest
from segue.runtime.queue.recovery import recover
from segue.runtime.queue.take import take
from segue.tools import client, model

_OVERRULED = Contract(
    result="blocked", next="stop", reason="The person wrote again before this call was made."
)


class _Pause(Exception):
    """The conversation cannot go on by itself. `contract` says why."""

    def __init__(self, contract: Contract) -> None:
        self.contract = contract


class Chat:
    """A conversation: a new one, or the one that the turn `resume` belongs to."""

    def __init__(
        self,
        runtime: Runtime,
        resume: str | None = None,
        on_turn: Callable[[Contract], object] = lambda contract: None,
    ) -> None:
        self._project = project_of(runtime)
        self._run = resume
        self._on_turn = on_turn
        self._head: Turn | None = None
        self._branch = Branch()
        self._prompt = ""
        self._told: set[str] = set()
        self._reviews: list[Turn] = []
        self._taken: list[Contract] = []
        self._bound = 0

    def say(self, prompt: str = "") -> Contract:
        """Go on with a person's prompt or, without one, from where the conversation paused."""
        project = self._project
        project.refresh()
        self._bound, self._taken = client.settings_of(project).turns, []
        recover(project)
        key = f"chat:{digest(f'{project.stored(project.folder)}:{prompt}'.encode())}"
        repeated = None if self._run else project.ledger.note(key)
        self._load(self._run or repeated)
        if prompt == self._prompt and self._is_unfinished():
            prompt = ""  # The same command, repeated, takes up its own work.
        elif repeated:
            self._load(None)
        try:
            if self._head is None:
                self._ask(prompt=prompt)
                project.ledger.write_notes({key: self._run})
                prompt = ""
            return self._report(self._converse(prompt))
        except _Pause as pause:
            return self._report(pause.contract)

    def _load(self, id: str | None) -> None:
        self._run, self._head, self._branch, self._prompt = id, None, Branch(), ""
        self._told, self._reviews = set(), []
        for turn in transcript.model_turns(self._project, id) if id else ():
            self._advance(turn)

    def _advance(self, turn: Turn) -> None:
        """Take in a model turn, and what it told the model."""
        for id in [*(turn.args.get("results") or []), *(turn.args.get("news") or [])]:
            told = self._project.ledger.turn(id)
            self._branch = self._branch.after(told)
            self._told.add(id)
            self._reviews += [told] if told.contract.next == "review" else []
        if turn.args.get("prompt"):
            self._reviews = []
            self._branch, self._prompt = self._branch.reopened(), turn.args["prompt"]
        self._head, self._run = turn, turn.call.run

    def _is_unfinished(self) -> bool:
        if self._head is None or self._head.contract.result == "failed":
            return self._head is not None
        wanted = self._head.contract.data["calls"] or self._news(self._branch.last)
        return bool(wanted) and not self._branch.closed_by

    def _converse(self, prompt: str) -> Contract:
        while head := self._head:
            failed = head.contract.result == "failed"
            if failed and not prompt and self._taken:
                return head.contract
            results, news = ([], []) if failed else self._take_calls(head, bool(prompt))
            if not results:
                news = self._news(self._branch.last)
            if not (prompt or failed) and (self._branch.closed_by or not (results or news)):
                break
            self._ask(prompt=prompt, results=results, news=news)
            prompt = ""
        return self._ending()

    def _ask(self, **new: Any) -> None:
        if not new["prompt"]:
            self._check_bound()
        project, head = self._project, self._head
        project.refresh()
        args = {"previous": head and head.id, **new, "tools": calls.offered(project)}
        call = Call(
            model.NAME,
            {name: value for name, value in args.items() if value},
            head.call.folder if head else project.stored(project.folder),
            self._run or "",
            rests_on=[head.id, *new["results"], *new["news"]] if head else [],
        )
        contract = self._note(take(project, call).contract)
        self._advance(project.ledger.turn(contract.id))

    def _take_calls(self, reply: Turn, overruled: bool) -> tuple[list[str], list[str]]:
        """The turn that answers each call of a reply, and what people decided about those."""
        branch, results, news = self._branch, [], []
        for index in range(len(reply.contract.data["calls"])):
            turn = self._take_call(reply, index, branch, overruled)
            settled = self._news(turn)
            results.append(turn.id)
            news += settled
            for each in [turn, *map(self._project.ledger.turn, settled)]:
                branch = branch.after(each)
        return results, news

    def _take_call(self, reply: Turn, index: int, branch: Branch, overruled: bool) -> Turn:
        project = self._project
        project.refresh()
        turn = transcript.outcome(project, reply, index)
        if turn is None and overruled:
            calls.refuse(project, reply, index, _OVERRULED)
        elif turn is None:
            self._check_bound()
            self._note(calls.make(project, reply, index, branch))
        elif not overruled and (item := calls.waiting(project, turn)):
            again = calls.ask_again(project, item) if item.decision == "approval" else turn.contract
            if again.id != turn.id:
                self._note(again)
        for contract in calls.follow(project, reply, index):
            self._note(contract)
        if (turn := transcript.outcome(project, reply, index)) is None:
            raise SegueError("Another version was picked meanwhile.", self._how_to_resume())
        if item := calls.waiting(project, turn):
            if overruled and item.decision in ("approval", "input"):
                self._note(calls.withdraw(project, item))
            elif item.decision in ("approval", "input", "outcome") or not (
                overruled or turn.contract.scope.allows
            ):
                raise _Pause(turn.contract)
        return turn

    def _news(self, turn: Turn | None) -> list[str]:
        settling = transcript.settling(self._project, turn) if turn else []
        return [each.id for each in settling if each.id not in self._told]

    def _note(self, contract: Contract) -> Contract:
        self._taken.append(contract)
        self._on_turn(contract)
        return contract

    def _check_bound(self) -> None:
        if self._head and len(self._taken) >= self._bound:
            reason = f"Stopped at the bound of {count(self._bound, 'turn')}, with work left."
            stopped = Contract(result="partial", next="stop", reason=reason)
            raise _Pause(replace(stopped, id=self._head.id, artifact=self._head.contract.artifact))

    def _ending(self) -> Contract:
        """The model has the last word, but the contracts say how the work stands."""
        assert self._head
        reply = self._head.contract
        if closer := self._branch.closed_by:
            ended = closer.contract
            result = "blocked" if closer.tool.name == "deny" else ended.result
            ended = replace(ended, result=result, next="stop")
        elif open := [each for each in self._reviews if calls.waiting(self._project, each)]:
            ended = open[-1].contract
        else:
            ended = replace(reply, instruction="")
        return replace(ended, summary=reply.data["text"] or ended.summary)

    def _how_to_resume(self) -> str:
        return f"To go on, run: segue chat --resume {self._run}"

    def _report(self, last: Contract) -> Contract:
        """`last`, with all that this command changed, and how to go on."""
        changed = [fact for each in self._taken for fact in each.changed]
        refused = [each for each in self._taken if each.tool == calls.REFUSE]
        doubts = [*_doubts(self._taken), *last.unverified]
        instruction = last.instruction
        if last.next != "continue" and not self._branch.closed_by:
            resume = f"segue chat --resume {self._run}"
            if "segue work --drain" in instruction:
                instruction = instruction.replace("segue work --drain", resume)
            else:
                instruction = f"{instruction}\n{self._how_to_resume()}".strip()
        assert self._head
        return replace(
            last,
            tool="chat",
            changed=changed,
            unverified=list(dict.fromkeys(doubts)),
            instruction=instruction,
            data={
                "run": self._run,
                "turns": [each.id for each in self._taken],
                "refused": [each.id for each in refused],
            },
        )


def _doubts(contracts: list[Contract]) -> list[str]:
    """What a review was about is not carried on: the review is settled, or it is the last word."""
    return [fact for each in contracts if each.next != "review" for fact in each.unverified]
