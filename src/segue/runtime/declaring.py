"""Declares, in the settings file, the effect of a tool that declares none itself."""

from segue.contract import Contract, Effect, SegueError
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
    table = f"{'tool.segue.' * (path.name == 'pyproject.toml')}tools.{name}"
    edited = settings.with_value(path, turn.read(path) or b"", ("tools", name, "effect"), effect)
    turn.write_all({path: edited})
    return turn.finish(
        Contract(
            result="success",
            next="continue",
            reason=f"{name} now has the effect `{effect}`.",
            changed=[f'{project.shown(path)}: effect = "{effect}" under [{table}]'],
            instruction="Make the call again.",
        )
    )
