"""`learn`: add an agent. Its source is only parsed until a person approves it."""

import ast
import io
import re
import tokenize
from pathlib import Path
from typing import Any

from segue.contract import Contract, SegueError, ToRun, advised, succeeded
from segue.runtime.files.workspace import Workspace, current
from segue.runtime.sources import imports
from segue.runtime.tool.definition import define
from segue.runtime.tool.hashes import hash_of
from segue.runtime.tool.names import unaccented
from segue.runtime.values import quoted
from segue.tools.learn import trial
from segue.tools.model import client

SOURCE_LIMIT = 200_000
"""Characters of source, since a person has to read it all before approving it."""

_STEM = re.compile(r"[a-z][a-z0-9_]{0,63}")
_CODE = re.compile(r"^(`{3,})(?:python3?|py)?[ \t]*\r?\n(.*?)^\1\s*$", re.DOTALL | re.MULTILINE)
_DECEPTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_INSTRUCTIONS = '''\
Write one Python file that defines the tool which is asked for. Reply with the file alone.

from segue import Contract, tool

@tool(effect="none")
def count_words(text: str) -> Contract:
    """Count the words of a text."""
    words = len(text.split())
    return Contract(result="success", next="continue", reason="Counted.",
                    summary=f"{words} words.", data={"words": words})

`effect` is "none" if it only reads, "local" if it writes files, and "external" if it publishes, \
buys, sends or destroys. Annotate each parameter: a file as pathlib.Path, a key as segue.Secret. \
List what it changed in `changed=[...]`. On failure, return result="failed", next="stop". Use only \
the standard library, and do nothing at import. Write no placeholder: if the tool cannot be \
written, say why, and give no code.'''


def _prepare(args: dict[str, Any]) -> dict[str, Any]:
    turn = current()
    source = args["source"]
    if not source.strip():
        if not args["description"].strip():
            raise SegueError(
                "learn needs: description, or source.",
                result="blocked",
                next="ask",
                data={"missing": ["description"]},
            )
        reply, _ = client.write(turn.project, _INSTRUCTIONS, args["description"])
        source = code[2] if (code := _CODE.search(reply)) else f"{reply}\n"
        # The queued call keeps it, or the approved call would have the model write another.
        turn.set_args(args, given=turn.call.args | {"source": source})
    source = source.removeprefix("\ufeff").replace("\r\n", "\n")
    turn.set_args(args | {"source": source})  # So that a refused source is on record too.
    first = first_tool(source)
    name = _stem(args["name"] or first)
    path = _path(turn, name)
    if turn.read(path) is not None and not args["overwrite"]:
        raise SegueError(
            f"{turn.shown(path)} exists.", 'Give another `name`, or add "overwrite": true.'
        )
    _sources(turn, path, source)
    return turn.args | {"name": name}


def first_tool(source: str) -> str:
    """The name of a source's first tool. Refuses a source that could hide code from its reader."""
    remedy = "Nothing was saved. Correct the source, or describe the tool more exactly."
    if len(source) > SOURCE_LIMIT:
        raise SegueError(f"The source is over {SOURCE_LIMIT:,} characters long.", remedy)
    if found := _DECEPTIVE.search(source):
        line = source.count("\n", 0, found.start()) + 1
        cause = f"Line {line} of the source has the control character U+{ord(found[0]):04X}"
        raise SegueError(f"{cause}, which could hide code from its reader.", remedy)
    try:
        if tokenize.detect_encoding(io.BytesIO(source.encode()).readline)[0] != "utf-8":
            raise SyntaxError("it declares an encoding other than UTF-8")
        tree = ast.parse(source)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise SegueError(f"The source is not Python that can be used: {error}.", remedy) from None
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            decorators = map(ast.unparse, node.decorator_list)
            if any(re.match(r"(\w+\.)?tool\b", decorator) for decorator in decorators):
                return node.name
        elif isinstance(node, ast.ClassDef):
            methods = (getattr(member, "name", "") for member in node.body)
            if "perform" in methods:
                return node.name
    raise SegueError("The source has no @tool function and no brainstem class.", remedy)


def _stem(name: str) -> str:
    """`HackerNewsAgent` and `hacker_news_agent.py` both give `hacker_news`."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[ -]", "_", name.removesuffix(".py")).lower()
    stem = unaccented(words).removesuffix("_agent")
    if not _STEM.fullmatch(stem) or stem == "basic":
        raise SegueError(
            f"{name!r} cannot name an agent's file.", "Give a `name` of letters, digits and _."
        )
    return stem


def _path(turn: Workspace, name: str) -> Path:
    return turn.project.root / turn.project.settings.agents / f"{name}_agent.py"


def _sources(turn: Workspace, path: Path, source: str) -> dict[Path, bytes]:
    """The new file and the project's modules that it imports, which the approval covers too."""
    try:
        found = imports.sources_of(path, source.encode(), turn.project.root)
    except SyntaxError as error:
        cause = f"The source imports a broken module: {error}."
        raise SegueError(cause, "Correct that module first.") from None
    return {file: text if file == path else turn.read(file) or b"" for file, text in found.items()}


@define(
    "external",
    prepare=_prepare,
    reads_own_files=True,
    sha256=hash_of("tools/learn/learn.py", "tools/learn/trial.py"),
)
def learn(
    description: str = "",
    source: str = "",
    name: str = "",
    example: dict[str, Any] | None = None,
    overwrite: bool = False,
) -> Contract:
    """Add a new tool, from a `description` (the model writes it) or from ready Python `source`.

    A person approves the source before any of it runs. It is then tried, with `example` as its
    arguments if given, and saved as agents/NAME_agent.py. `overwrite` replaces a file of that name.
    """
    turn = current()
    path = _path(turn, name)
    tried = trial.attempt(turn.project.root, path, _sources(turn, path, source), example)
    _check_free(turn, path, tried.tools)
    turn.write_all({path: source.encode()})
    agent, names = turn.shown(path), ", ".join(tried.tools)
    learned = succeeded(
        f"Learned {names}. It loads on the next request.",
        changed=[f"{agent}: installed"],
        unverified=[f"{tool} loads, but has not been called" for tool in tried.uncalled],
        data={"agent": agent, "learned": tried.tools},
        output={"tools": tried.tools, "example": tried.example},
    )
    shared = quoted({"agent": agent, "remote": "REMOTE"})
    return advised(
        learned,
        ToRun("To use it,", f"call {tried.tools[0]} --args JSON"),
        ToRun("To share it,", f"call submit --args '{shared}'"),
    )


def _check_free(turn: Workspace, path: Path, names: list[str]) -> None:
    """A new file must not take a name from any tool but those of the file that it replaces."""
    box = turn.project.toolbox
    for name in names:
        if (tool := box.find(name)) and tool.file != path:
            raise SegueError(
                f"The name {name} is taken, so nothing was installed.",
                "Rename the tool, then make the call again.",
            )
