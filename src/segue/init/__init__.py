"""`init`: set a repository up. Each part adds its edits to a `Plan`, which is written whole."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from difflib import unified_diff
from pathlib import Path

from segue import extras
from segue.checkers.accents import config
from segue.checks import report, unread
from segue.checks.choose import Chooser
from segue.contract import Contract, SegueError, count
from segue.init import checkers, host_hooks, ignores, languages, limits, pre_commit, skill
from segue.init.hosts import HOSTS, Host, Wanted
from segue.init.plan import Plan
from segue.runtime import settings
from segue.runtime.history.undo import NEW_FOLDERS
from segue.runtime.project import Project, find_root
from segue.runtime.turn.record import bookkeeping


def init(
    project: Project,
    named: Sequence[str],
    tags: Sequence[str],
    check: bool,
    checks: bool,
    warm: bool,
) -> Contract:
    """With `check`, the contract shows the edits, and nothing is written or recorded."""
    _check_place(project)
    if unknown := [name for name in named if name not in HOSTS]:
        raise SegueError(f"There is no host {unknown[0]!r}.", f"Name one of: {', '.join(HOSTS)}.")
    args = {"hosts": list(named), "languages": list(tags), "checks": checks, "warm": warm}
    turn = bookkeeping(project, "init", args)
    plan = Plan(turn, project.root)
    names = named or [name for name, host in HOSTS.items() if host.is_used(plan)]
    if "claude" in names and plan.has(host_hooks.COPILOT.name):
        names = [*names, "copilot"]  # Its hooks depend on those of Claude Code.
    hosts = [host for name, host in HOSTS.items() if name in names]
    own = [name for name, rule in Chooser(project).walk(project.root) or () if not rule]
    tools = checkers.set_up(plan, project, own, checks)
    ignores.set_up(plan, tools)
    languages.set_up(plan, project, tags)
    if checks and not tags:
        languages.turn_off_if_unused(
            plan, project, [name for name in own if not name.endswith(skill.NAME)]
        )
    planned = _planned_settings(plan, project)
    has_checks = checks or any(file.has_checks(plan) for file in host_hooks.FILES)
    seconds = limits.of(project.root, planned) if has_checks else None
    _set_up_hosts(plan, hosts, Wanted(_can_serve(plan, hosts, warm), seconds, warm))
    audits = planned.audit.get("languages") != []
    pre_commit.set_up(plan, pre_commit.Hooks(has_checks, audits), revise=checks or bool(tags))
    if not shutil.which("segue"):
        plan.left.append("`segue` is not on PATH, where the hooks will look for it")
    facts = [
        f"{project.shown(path)}: {'added' if turn.read(path) else 'created, with'} {_listed(why)}"
        for path, why in plan.purposes.items()
    ]
    diffs = "".join(_diff(plan, path) for path in plan.contents)
    titles = [host.title for host in hosts]
    where = f"for {_listed(titles)}" if hosts else "with no agent host"
    files, pending = count(len(facts), "file"), check and bool(facts)
    done = f"Would write {files}" if check else f"Wrote {files}"
    steps = ["To write them, run the command without --check."] if pending else []
    if facts and not check:
        new = {folder for path in plan.contents for folder in path.parents if not folder.exists()}
        turn.observe(NEW_FOLDERS, lambda: sorted(map(project.stored, new)))
        turn.write_all(plan.contents)
        steps = _steps(plan, hosts)
        if checks and not tools:
            steps.insert(0, "No checker was found. To add one, write its table under [checks].")
        if not tools.isdisjoint(("prettier", "biome", "oxfmt")):
            names = [project.shown(path) for path in plan.contents]
            command = report.command_line("check", names)
            steps.insert(0, f"If your formatter covers these files, run: segue {command}")
    contract = Contract(
        result="partial" if pending or plan.left else "success",
        next="stop" if pending else "continue",
        reason=f"{done}, {where}." if facts else f"Nothing to change: Segue is set up {where}.",
        changed=[] if check else facts,
        unverified=plan.left,
        summary=diffs,
        instruction="\n".join(steps),
        data={"files": [project.shown(path) for path in plan.contents], "hosts": titles},
    )
    return turn.finish(contract) if contract.changed else contract


def with_forecast(project: Project, done: Contract, audit: Contract) -> Contract:
    """`done`, ending with what `audit`, which only checked the project, would change."""
    if config.is_off(project, {}):
        return replace(done, instruction=f"{done.instruction}\n{languages.OFF}".strip())
    fixes, asked = audit.data.get("pending", 0), audit.data.get("review", 0)
    questions = audit.data.get("questions", asked)
    would = f"An audit would fix {count(fixes, 'word')} and ask {count(questions, 'question')}"
    forecast = f"{would}; no text was changed. To see them, run: segue audit --diff ."
    if "files" not in audit.data:
        forecast = f"An audit would fail: {audit.reason}"
    elif not fixes and not asked:
        forecast = f"An audit would change nothing in {count(audit.data['files'], 'file')}."
    gaps = list(unread.facts(audit.output.unread)) if audit.output else []
    offers = languages.offers(project, audit.output) if audit.output else ()
    if failed := audit.data.get("failed"):
        gaps.append(f"an audit would fail on {count(failed, 'file')}: {audit.reason}")
    return replace(
        done,
        result="partial" if gaps or audit.result == "failed" else done.result,
        unverified=done.unverified + gaps,
        instruction="\n".join([done.instruction, *offers, forecast]).strip(),
        data=done.data | {"audit": {"turn": audit.id, "fixes": fixes, "questions": questions}},
    )


def _check_place(project: Project) -> None:
    """Refuse if settings or state in a folder above would put the edits outside the repository."""
    root = project.root
    if root == Path.home().resolve() == project.folder:
        raise SegueError("This is your home folder.", "Run `segue init` in a repository.")
    own = find_root(project.folder, [".git"])
    has_own = (own / ".git").exists() and own != root and own.is_relative_to(root)
    is_marked = project.settings_file.exists() or (root / ".git").exists()
    if root != project.folder and (has_own or not is_marked or root == Path.home().resolve()):
        raise SegueError(
            f"This folder counts as part of {root}, so nothing was written.",
            f"Run `segue init` there; or create an empty {own / 'segue.toml'}, and run it again.",
        )


def _planned_settings(plan: Plan, project: Project) -> settings.Settings:
    content = plan.contents.get(project.settings_file.resolve())
    return settings.parse(project.settings_file, content) if content else project.settings


def _can_serve(plan: Plan, hosts: list[Host], needed: bool) -> bool:
    try:
        extras.require("mcp")
    except SegueError as error:
        if needed:
            raise
        if hosts:
            plan.left.append(f"no host got the MCP server. {error}")
        return False
    return True


def _set_up_hosts(plan: Plan, hosts: list[Host], wanted: Wanted) -> None:
    for host in hosts:
        host.set_up(plan, wanted)
    folders = [host.skills for host in hosts]
    if plan.has("AGENTS.md"):
        folders.append(".agents/skills")
    for folder in dict.fromkeys(folders):
        skill.set_up(plan, folder)
    if not hosts:
        plan.left.append(f"no agent host was found; name one with --host: {', '.join(HOSTS)}")


def _diff(plan: Plan, path: Path) -> str:
    name = plan.turn.shown(path)
    if plan.purposes[path] == [skill.PURPOSE]:
        return f"+++ {name} (the skill, as in Segue's skills/ folder)\n"
    sides = plan.turn.read(path) or b"", plan.contents[path]
    old, new = (side.decode("utf-8-sig").splitlines() for side in sides)
    lines = list(unified_diff(old, new, lineterm="", n=1))[2:]
    return "".join(f"{line}\n" for line in (f"+++ {name}", *lines) if not line.startswith("@@"))


def _steps(plan: Plan, hosts: list[Host]) -> list[str]:
    steps = [f"In {host.title}, {host.consent}." for host in hosts if host.consent]
    if plan.root / pre_commit.NAME in plan.contents:
        steps.append(f"To turn git's hooks on, run: {pre_commit.install_command(plan)}")
    return [*steps, f"To take all of this back, run: segue undo {plan.turn.id}"]


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
