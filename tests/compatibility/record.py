"""Record what this release stores and offers, for later releases to be tested against.

    python -m tests.compatibility.record NEW_FOLDER

Run it once for each new format version. A folder that was released is never made again.
"""

import argparse
import dataclasses
import inspect
import json
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import segue
from segue.cli import parser as cli
from segue.mcp import commands
from segue.tools import BUILTINS
from segue.web.app import ROUTES
from tests.support import SCHEMA, write

AGENT = """\
    from pathlib import Path

    from segue import tool


    @tool(effect="external")
    def send(path: Path, to: str) -> None:
        with Path("sent.txt").open("ab") as sent:
            sent.write(f"{to}: ".encode() + path.read_bytes())
"""
SETTINGS = """\
    version = 1

    [audit]
    ignore = ["relatorio"]

    [flows]
    letter = ["audit", "send"]
"""


def surface():
    """Every name that a user's program could use. A positional one has its position.

    Before a list is released, remove from it what the docs do not describe.
    """
    for name in segue.__all__:
        thing = getattr(segue, name)
        yield f"python {name}"
        if name == "Runtime":
            for method, function in vars(thing).items():
                if method == "__init__" or not method.startswith("_"):
                    yield f"python Runtime.{method}"
                    yield from _parameters(f"python Runtime.{method}", function)
        elif inspect.isfunction(thing) or dataclasses.is_dataclass(thing):
            yield from _parameters(f"python {name}", thing)
    for command in cli.names():
        parser = argparse.ArgumentParser(add_help=False)
        cli.define(command, parser)
        yield f"command {command}"
        yield from (f"command {command} {flag}" for flag in parser._option_string_actions)
    with tempfile.TemporaryDirectory() as folder, segue.Runtime(folder) as runtime:
        for name in BUILTINS:
            schema = runtime.tools(name).data["schema"]
            yield from (f"tool {name} {parameter}" for parameter in schema["properties"])
    for function in commands.COMMANDS:
        names = inspect.signature(function).parameters
        yield from (f"mcp {function.__name__} {name}" for name in names)
    yield from (f"contract {field}" for field in SCHEMA["properties"])
    yield from (f"route {method} {path}" for method, path, _ in ROUTES)


def _parameters(owner, function):
    for at, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if name != "self":
            by_name = parameter.kind is parameter.KEYWORD_ONLY
            yield f"{owner} {name}" if by_name else f"{owner} {name} {at}"


def work(runtime):
    """Leave a turn or an item of each kind. Returns their ids, by what they are."""
    write("post.md", "Voce nao viu a idéia do relatorio.\n")
    audit = runtime.call("audit", {"paths": ["post.md"]})
    decide = runtime.call("decide", {"turn": audit.id, "choices": {"r1": "idéia"}})
    write("letter.md", "Você não respondeu.\n")
    approved, waiting, denied = (
        runtime.call("send", {"path": "letter.md", "to": to}) for to in ("ana", "rui", "eva")
    )
    runtime.approve(approved.id, by="editor")
    runtime.deny(denied.id, by="editor")
    asking = runtime.call("send", {"path": "letter.md"})
    replay = runtime.replay(audit.id, {"check": True})
    turns = locals()
    return {name: each.id for name, each in turns.items() if isinstance(each, segue.Contract)}


def main(target):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write("segue.toml", SETTINGS)
        write("agents/mail_agent.py", AGENT)
        with segue.Runtime() as runtime:
            ids = work(runtime)
            turns = runtime.log().data["turns"]
        # Under another name, or git would ignore it.
        Path(".segue").rename("state")
        unwanted = shutil.ignore_patterns("__pycache__", "owners", ".gitignore")
        shutil.copytree(".", target / "project", ignore=unwanted)
    write(target / "turns.json", json.dumps({"ids": ids, "log": turns}, indent=1) + "\n")
    write(target / "surface.txt", "".join(f"{name}\n" for name in sorted(surface())))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
