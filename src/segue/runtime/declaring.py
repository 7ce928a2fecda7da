"""Declares, in the settings file, the effect of a tool that declares none itself."""

from segue.contract import Contract, Effect, SegueError, succeeded
from segue.runtime import settings
from segue.runtime.project import Project
from segue.runtime.turn.record import bookkeeping


def declare(project: Project, name: str, effect: Effect) -> Contract:
    path = project.settings_file
    # A program's own tool is loaded only in that program, so here it is known by its request.
    waiting = (item.call for item in project.ledger.queue.in_state("waiting"))
    asked = next((call for call in waiting if call.tool == name), None)
    kind = asked.kind if asked else ""
    tool = project.toolbox.find(name, kind) if asked else project.toolbox.get(name)
    if tool and tool.kind != "command" and (own := project.toolbox.own_effect(name, kind)):
        raise SegueError(
            f"{name} declares its own effect, `{own}`.", "Change it in the tool's code."
        )
    turn = bookkeeping(project, "declare", {"tool": name, "effect": effect})
    keys = "tools", name, "effect"
    turn.write_all({path: settings.with_value(path, turn.read(path) or b"", keys, effect)})
    table = ".".join(settings.whole_keys(path, keys)[:-1])
    fact = f'{project.shown(path)}: effect = "{effect}" under [{table}]'
    reason = f"{name} now has the effect `{effect}`."
    return turn.finish(succeeded(reason, changed=[fact], instruction="Make the call again."))
