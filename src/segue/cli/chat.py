"""`segue chat`: one prompt, or one for each line of standard input."""

import os
import sys
from argparse import Namespace
from dataclasses import replace

from segue.api import Runtime
from segue.chat import Chat
from segue.cli.console import Console
from segue.cli.parser import Act, Parser
from segue.contract import Contract, SegueError


def chat(parser: Parser) -> Act:
    parser.description = "Have a model call the tools, as their contracts allow."
    parser.add_argument(
        "prompt", metavar="PROMPT", nargs="*", help="without one, each line of input is a prompt"
    )
    parser.add_argument("--resume", metavar="TURN", help="go on with this turn's conversation")
    parser.add_argument("--caller", metavar="NAME", help="whose calls these are")
    parser.add_argument("--again", action="store_true", help="ask anew for calls that were denied")

    def act(options: Namespace, console: Console) -> Contract | int:
        def tell(turn: Contract) -> None:
            if not console.json and turn.tool != runtime.project.toolbox.builtin_name("model"):
                console.tell(turn)

        console.reserve_output()
        # Confined, since it is a model that chooses the paths.
        with Runtime(confined=True, caller=options.caller) as runtime:
            conversation = Chat(runtime, options.resume, tell, options.again)
            if prompt := " ".join(options.prompt).strip():
                return conversation.say(prompt)
            if options.resume and not os.isatty(0):
                return conversation.say()
            conversation.read_settings()
            return _converse(conversation, console, bool(options.resume))

    return act


def _converse(conversation: Chat, console: Console, resumed: bool) -> Contract | int:
    """Until the input ends. An empty line goes on with a conversation that has paused."""
    contracts: list[Contract] = []
    line = "" if resumed else _read(console)
    while line is not None:
        if line or (contracts[-1].next != "continue" if contracts else resumed):
            contracts.append(conversation.say(line))
            if not console.json:
                console.show(contracts[-1])
        line = _read(console)
    if not contracts:
        raise SegueError("No prompt was given.", 'Run: segue chat "PROMPT"')
    if not console.json:
        return contracts[-1].exit_code
    return replace(contracts[-1], changed=[fact for turn in contracts for fact in turn.changed])


def _read(console: Console) -> str | None:
    if os.isatty(0):
        console.write(b"> ", 2)
    try:
        line = sys.stdin.buffer.readline().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SegueError("The input is not valid UTF-8.", "Send it as UTF-8.") from None
    return line.strip() if line else None
