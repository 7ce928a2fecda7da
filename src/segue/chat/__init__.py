"""A fixed loop between a model and the runtime, which knows no tool."""

from collections.abc import Callable
from dataclasses import replace

from segue.api import Runtime
from segue.chat.conversation import Conversation, Pause
from segue.contract import WORK, Contract, ToRun, advice_of, advised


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
        self._conversation = Conversation(runtime, resume, on_turn, again)

    def check_settings(self) -> None:
        self._conversation.read_settings()

    def say(self, prompt: str = "") -> Contract:
        """Go on with a person's prompt or, without one, from where the conversation paused."""
        try:
            return self._report(self._converse(self._conversation.open(prompt)))
        except Pause as pause:
            return self._report(pause.contract)
        finally:
            self._conversation.notify()

    def _converse(self, prompt: str) -> Contract:
        """Take the model's calls and feed back their contracts, until it answers or must stop."""
        conversation = self._conversation
        while True:
            failed = conversation.reply.result == "failed"
            if failed and not prompt and conversation.taken:
                return conversation.reply
            results, news = conversation.take_calls(overruled=bool(prompt))
            if not (prompt or failed) and (conversation.is_closed or not (results or news)):
                return conversation.ending()
            conversation.ask(prompt, results, news)
            prompt = ""

    def _report(self, last: Contract) -> Contract:
        """`last`, with all that this command changed, and how to go on."""
        conversation, taken = self._conversation, self._conversation.taken
        # What a review was about is not carried on: it is settled by now, or it is `last`.
        doubts = [fact for each in taken if each.next != "review" for fact in each.unverified]
        doubts += [
            f"{each.tool} failed: {each.reason}"
            for each in taken
            if each.result == "failed" and each.id != last.id
        ]
        if last.next != "continue" and not conversation.is_closed:
            last = _with_resume(last, conversation.resume_command)
        return replace(
            last,
            tool="chat",
            changed=[fact for each in taken for fact in each.changed],
            unverified=list(dict.fromkeys([*doubts, *last.unverified])),
            data={
                "run": conversation.run,
                "turns": [each.id for each in taken],
                "refused": conversation.refused,
                "waiting": last.data["waiting"] if last.decision == "approval" else [],
            },
        )


def _with_resume(contract: Contract, resume: str) -> Contract:
    """A worker would take the queued call, but only `resume` goes on with the conversation."""
    advice = advice_of(contract)
    for at, part in enumerate(advice):
        if isinstance(part, ToRun) and part.command == WORK:
            return advised(contract, *advice[:at], ToRun(part.lead, resume), *advice[at + 1 :])
    return advised(contract, *advice, ToRun("To go on,", resume))
