"""Declares, in the settings file, the effect of tools that declare none themselves."""

from segue.contract import Contract, Effect, SegueError, ToRun, advised, count, succeeded
from segue.runtime import settings
from segue.runtime.project import Project
from segue.runtime.sources.toolbox import Toolbox
from segue.runtime.turn.record import bookkeeping
from segue.runtime.values import quoted


def declare(project: Project, names: list[str], effect: Effect | None, read_only: bool) -> Contract:
    if read_only and not (names or effect):
        return _marked_read_only(project.toolbox)
    if read_only or not (names and effect):
        raise SegueError(
            "`declare` takes tools and an --effect, or else --read-only alone.",
            ToRun("For example,", "declare TOOL --effect none"),
        )
    for name in names:
        _check(project, name)
    path, facts = project.settings_file, []
    turn = bookkeeping(project, "declare", {"tool": " ".join(names), "effect": effect})
    content = turn.read(path) or b""
    for name in names:
        keys = "tools", name, "effect"
        content = settings.with_value(path, content, keys, effect)
        table = ".".join(settings.whole_keys(path, keys)[:-1])
        facts.append(f'{project.shown(path)}: effect = "{effect}" under [{table}]')
    turn.write_all({path: content})
    which = f"{len(names)} tools now have" if names[1:] else f"{names[0]} now has"
    reason = f"{which} the effect `{effect}`."
    return turn.finish(succeeded(reason, changed=facts, instruction="Make the call again."))


def _check(project: Project, name: str) -> None:
    # A program's own tool is loaded only in that program, so here it is known by its request.
    waiting = (item.call for item in project.ledger.queue.in_state("waiting"))
    asked = next((call for call in waiting if call.tool == name), None)
    kind = asked.kind if asked else ""
    tool = project.toolbox.find(name, kind) if asked else project.toolbox.get(name)
    if tool and tool.kind != "command" and (own := project.toolbox.own_effect(name, kind)):
        raise SegueError(
            f"{name} declares its own effect, `{own}`.", "Change it in the tool's code."
        )


def _marked_read_only(box: Toolbox) -> Contract:
    """The command names each tool, so it declares none that a server has added since."""
    found = (box.find(name) for name in box.names())
    tools = [tool for tool in found if tool and tool.suggested == "none" and not tool.declared]
    names = [tool.name for tool in tools]
    listing = succeeded(
        f"The servers mark {count(len(tools), 'undeclared tool')} as read-only. That is only "
        "their word, so nothing was declared.",
        summary="\n".join(f"- {tool.name}: {quoted(tool.description, 120)}" for tool in tools),
        unverified=[f"the tools of {label}: {why}" for label, why in box.broken().items()],
        data={"tools": names},
    )
    lift = ToRun("To lift the gate from them all,", f"declare {' '.join(names)} --effect none")
    return advised(listing, lift if names else "")
