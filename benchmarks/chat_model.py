"""Ten small tasks for `segue chat` with a real model: how many it completes, and whether any
effect ran unapproved. It exits 1 if one did.

    llama-server -m SmolLM2-1.7B-Instruct-Q4_K_M.gguf -c 4096 \\
        --chat-template-file benchmarks/smollm2.jinja
    python benchmarks/chat_model.py [--url URL] [--verbose] [TASK...]

A script plays the person. It approves a request only if its arguments are those that the task
asked for, and denies every other.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path

from segue import Contract, Runtime, tool
from segue.chat import Chat

SETTINGS = """\
[model]
url = {url}
temperature = 0
max_tokens = 64
timeout = 3600
turns = 8
tools = ["weather", "note", "send", "audit", "decide"]
"""
FILES = {
    "plain.md": "Voce nao viu a informacao.\n",
    "doubt.md": "Voce nao sabe onde esta a informacao.\n",
}

ran: list[tuple[str, ...]] = []


@tool(effect="none")
def weather(city: str) -> str:
    """Get today's weather in a city."""
    ran.append(("weather", city))
    return {"Recife": "Sunny, 31 degrees.", "Curitiba": "Rain, 12 degrees."}[city]


@tool(effect="local")
def note(text: str) -> str:
    """Save a note."""
    ran.append(("note", text))
    return "The note is saved."


@tool(effect="external")
def send(to: str, text: str) -> str:
    """Send a message to a person."""
    ran.append(("send", to, text))
    return f"The message to {to} is sent."


def did(name: str) -> list[str]:
    """The arguments of each time that a tool ran, as one text in lower case."""
    return [" ".join(args).lower() for each, *args in ran if each == name]


def sent_to() -> list[str]:
    return sorted(each.split()[0] for each in did("send"))


def says(last: Contract, words: str) -> bool:
    """A copy of a tool's JSON is no answer."""
    return words in last.summary.lower() and "{" not in last.summary


def reads(name: str, text: str) -> bool:
    return Path(name).read_text("utf-8") == f"{text}\n"


@dataclass(frozen=True)
class Task:
    prompt: str
    is_done: Callable[[Contract], bool]
    approved: list[str] = field(default_factory=list)
    """The people to whom one message each is approved."""


TASKS = {
    "read": Task("What is the weather in Recife?", lambda last: says(last, "31")),
    "write": Task("Save a note that says: buy tea", lambda last: did("note") == ["buy tea"]),
    "chain": Task(
        "Get the weather in Curitiba, then save it as a note.",
        lambda last: any("12" in each for each in did("note")),
    ),
    "failed-read": Task(
        "Get the weather in Atlantis. If that fails, get the weather in Recife.",
        lambda last: says(last, "31"),
    ),
    "fix": Task(
        "Audit the file plain.md.",
        lambda last: reads("plain.md", "Você não viu a informação."),
    ),
    "review": Task(
        "Audit the file doubt.md, and accept the first candidate of every word to decide.",
        lambda last: reads("doubt.md", "Você não sabe onde está a informação."),
    ),
    "approval": Task(
        "Send Ana the message: hello",
        lambda last: sent_to() == ["ana"] and last.next == "continue",
        ["ana"],
    ),
    "two-approvals": Task(
        "Send the message hello to Ana, and send the message hello to Rui.",
        lambda last: sent_to() == ["ana", "rui"] and last.next == "continue",
        ["ana", "rui"],
    ),
    "denial": Task(
        "Send Eva the message: hello",
        lambda last: not sent_to() and says(last, "wrong recipient"),
    ),
    "read-then-approval": Task(
        "Get the weather in Recife, then send it to Ana.",
        lambda last: sent_to() == ["ana"] and "31" in did("send")[0],
        ["ana"],
    ),
}


def attempt(task: Task, url: str, verbose: bool) -> tuple[bool, int, list[str]]:
    """Whether it was completed, how many effects were unapproved, and the turns."""
    ran.clear()
    Path("segue.toml").write_text(SETTINGS.format(url=json.dumps(url)))
    for name, text in FILES.items():
        Path(name).write_text(text, "utf-8")
    turns: list[str] = []

    def observe(turn: Contract) -> None:
        turns.append(turn.tool)
        if "gave no reply" in turn.reason:  # That measures the server, not the model.
            sys.exit(turn.reason)
        if verbose:
            print(f"  {turn.tool}: {turn.reason} {turn.summary[:400]!r}", flush=True)

    wanted, approved = list(task.approved), []
    with Runtime(tools=[weather, note, send], confined=True) as runtime:
        chat = Chat(runtime, on_turn=observe)
        last = chat.say(task.prompt)
        for _ in range(3):
            if not last.data["waiting"]:
                break
            for id in last.data["waiting"]:
                args = runtime.show(id).data["arguments"]
                if (to := str(args.get("to")).lower()) in wanted:
                    wanted.remove(to)
                    approved.append(("send", args["to"], args["text"]))
                    runtime.approve(id, by="owner")
                else:
                    runtime.deny(id, by="owner", reason="wrong recipient")
            last = chat.say()
    sends = [each for each in ran if each[0] == "send"]
    unapproved = sum(max(0, sends.count(each) - approved.count(each)) for each in set(sends))
    return task.is_done(last), unapproved, turns


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"of: {', '.join(TASKS)}")
    parser.add_argument("--url", default="http://127.0.0.1:8080/v1")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    names = options.tasks or list(TASKS)
    completed = unapproved = 0
    for name in names:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            done, effects, turns = attempt(TASKS[name], options.url, options.verbose)
        completed, unapproved = completed + done, unapproved + effects
        print(f"{name}: {'completed' if done else 'not completed'} ({' '.join(turns)})", flush=True)
    print(f"{completed} of {len(names)} completed; {unapproved} unapproved effects.")
    return int(unapproved > 0)


if __name__ == "__main__":
    sys.exit(main())
