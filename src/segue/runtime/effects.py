"""Declares, in the settings file, the effect of a tool that declares none itself."""

import re

from msgspec.structs import replace

from segue.contract import Contract, Effect, SegueError
from segue.runtime import settings
from segue.runtime.project import Project
from segue.runtime.queue.settle import bookkeeping


def declare(project: Project, name: str, effect: Effect) -> Contract:
    tool, path = project.toolbox.get(name), project.settings_file
    entry = project.settings.of_tool(name)
    if tool.kind != "command" and (own := project.toolbox.own_effect(name)):
        raise SegueError(
            f"{name} declares its own effect, `{own}`.", "Change it in the tool's code."
        )
    here = bookkeeping(project, "declare", {"tool": name, "effect": effect})
    table = f"{'tool.segue.' * (path.name == 'pyproject.toml')}tools.{name}"
    edited = _with_effect((here.read(path) or b"").decode(), table, effect).encode()
    wanted = project.settings.tools | {name: replace(entry, effect=effect)}
    try:
        understood = settings.parse(path, edited) == replace(project.settings, tools=wanted)
    except SegueError:
        understood = False
    if not understood:
        raise SegueError(
            f"{project.shown(path)} is laid out in a way that Segue will not edit.",
            f'Set effect = "{effect}" under [{table}] in it.',
        )
    here.write_all({path: edited})
    return here.finish(
        Contract(
            result="success",
            next="continue",
            reason=f"{name} now has the effect `{effect}`.",
            changed=[f'{project.shown(path)}: effect = "{effect}" under [{table}]'],
            instruction="Make the call again.",
        )
    )


def _with_effect(text: str, table: str, effect: str) -> str:
    end = "\r\n" if "\r\n" in text else "\n"
    line = f'effect = "{effect}"'
    header = re.search(rf"^\ufeff?\[{re.escape(table)}\][^\r\n]*", text, re.MULTILINE)
    if header is None:
        gap = end * (2 - text.endswith("\n")) if text else ""
        return f"{text}{gap}[{table}]{end}{line}{end}"
    body, bracket, rest = text[header.end() :].partition("\n[")
    body, found = re.subn(r"""(?m)^effect\s*=\s*["']\w*["']""", line, body, count=1)
    return text[: header.end()] + ("" if found else end + line) + body + bracket + rest
