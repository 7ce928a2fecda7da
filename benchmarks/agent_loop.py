"""Segue's hooks against benchmarks/plain_hook.sh, on real commits replayed as an agent's edits.

    python -m benchmarks.agent_loop REPO... [--commits 4] [--seed 1] [--verbose]

The commits are drawn from the last 50 that change Python. Each is replayed in a temporary clone,
through both sides, once as committed and once with a planted error. Both sides run ruff, ruff
format and mypy, with the same arguments for mypy and with the tools' caches warm from the parent.

A finding is wrongly blamed each time that the agent is told it although the bare tools report it
at the parent too. Findings are the same if their file and message are. If a file has more of one
than it had, that many may be told. The exit code is 1 if Segue blames an old finding, or misses a
planted error that the script catches.
"""

import argparse
import ast
import itertools
import json
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit

from benchmarks.agent_host import Json, session

PLAIN_HOOK = Path(__file__).resolve().with_name("plain_hook.sh")
SIDES = ("Segue", "plain hook")
RECENT = 50
FINDING = re.compile(r"^(?P<path>[^\s:][^:\n]*):\d+(?::\d+)?: (?P<said>.*)", re.MULTILINE)
BARE_MESSAGE = re.compile(r"(?!note:)[\w-]+:?(?: \[\*\])? (.*?)(?:  \[[\w-]+\])?")
UNDEFINED = 'Undefined name `{0}`|Name "{0}" is not defined'

Findings = Counter[tuple[str, str]]
"""How often each message is given for each file."""


@dataclass(frozen=True)
class Edit:
    path: str
    content: bytes | None  # None deletes the file.
    by_shell: bool = False


@dataclass(frozen=True)
class Plant:
    edit: Edit
    sign: str  # A pattern for the line that tells the agent of the error.


@dataclass
class Clone:
    root: Path
    env: dict[str, str]
    mypy: list[str] = field(default_factory=list)  # Its arguments, on both sides.

    def run(self, *command: str, codes: tuple[int, ...] = (0,)) -> bytes:
        done = subprocess.run(command, cwd=self.root, env=self.env, capture_output=True)
        if done.returncode not in codes:
            said = (done.stdout + done.stderr).decode(errors="replace")
            raise SystemExit(f"`{shlex.join(command)}` exited {done.returncode}: {said}")
        return done.stdout

    def git(self, command: str, *words: str) -> list[str]:
        """The fields of the output."""
        return os.fsdecode(self.run("git", command, "-z", *words)).split("\0")[:-1]

    def go_to(self, revision: str) -> None:
        """Only the tools' own caches are left from an earlier replay."""
        self.run("git", "checkout", "--force", "--detach", revision)
        self.run("git", "clean", "-fdx", "--exclude=.mypy_cache", "--exclude=.ruff_cache")

    def apply(self, edit: Edit) -> None:
        path = self.root / edit.path
        if edit.content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(edit.content)

    def findings(self, with_mypy: bool = True) -> Findings:
        """What the bare tools report on the files as they are."""
        commands = [["ruff", "check", "--no-fix", "--output-format=concise"]]
        if with_mypy:
            commands.append(["mypy", "--no-pretty", *self.mypy])
        output = "".join(self.run(*command, codes=(0, 1, 2)).decode() for command in commands)
        return Counter(
            (line["path"], comparable(message[1]))
            for line in FINDING.finditer(output)
            if (message := BARE_MESSAGE.fullmatch(line["said"]))
        )


def comparable(message: str) -> str:
    """Without the line numbers, which an edit moves."""
    return re.sub(r"\bline \d+", "line", " ".join(message.split()))


def set_up(clone: Clone) -> dict[str, Json]:
    """Commits Segue's setup, cut to the script's three tools, and returns each side's hooks."""
    clone.run("segue", "init", "--yes", "--host", "claude", "--checks")
    file = clone.root / "segue.toml"
    settings = tomlkit.parse(file.read_text("utf-8")).unwrap()
    written = settings.get("checks", {})
    checks = {tool: written.get(tool, {}) for tool in ("ruff", "ruff-format", "mypy")}
    command = checks["mypy"].get("command", [])
    if command[:1] != ["mypy"] or "{files}" in command:
        # With nothing to check, which is when its settings name no files, mypy exits 2 at once.
        is_named = clone.run("mypy", codes=(0, 1, 2))
        command = ["mypy"] if is_named else ["mypy", "."]
    checks["mypy"], clone.mypy = {"command": command, "folder": "."}, command[1:]
    file.write_text(tomlkit.dumps(settings | {"checks": checks}), "utf-8")
    clone.run("git", "add", "--all")
    clone.run("git", "add", "--force", "segue.toml", ".mcp.json", ".claude/settings.json")
    clone.run("git", "commit", "--no-verify", "--allow-empty", "--message=Set up Segue")
    script = [{"type": "command", "command": shlex.join(["bash", str(PLAIN_HOOK), *clone.mypy])}]
    return {
        "Segue": json.loads((clone.root / ".claude/settings.json").read_bytes())["hooks"],
        "plain hook": {
            "PostToolUse": [{"matcher": "Write", "hooks": script}],
            "Stop": [{"hooks": script}],
        },
    }


def edits_of(clone: Clone, commit: str) -> list[Edit]:
    """Deletions come first, since a file may take a folder's place. Links are left out."""
    fields, edits = clone.git("diff-tree", "-r", f"{commit}^", commit), []
    for change, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, mode, _, blob, status = change.lstrip(":").split()
        if status == "D" and old_mode.startswith("100"):
            edits.insert(0, Edit(path, None, by_shell=True))
        elif mode.startswith("100") and not old_mode.startswith(("120", "160")):
            edits.append(Edit(path, clone.run("git", "cat-file", "blob", blob)))
    return edits


@dataclass(frozen=True)
class Module:
    path: str
    source: bytes
    tree: ast.Module

    def with_line(self, number: int, old: str, new: str) -> Edit:
        lines = self.source.splitlines(keepends=True)
        lines[number - 1] = re.sub(old.encode(), new.encode(), lines[number - 1], count=1)
        return Edit(self.path, b"".join(lines))

    def imports(self, name: str, origin: "Module") -> bool:
        return any(
            isinstance(node, ast.ImportFrom)
            and (node.module or "").rpartition(".")[2] == Path(origin.path).stem
            and name in (alias.name for alias in node.names)
            for node in self.tree.body
        )


def modules_of(clone: Clone) -> Iterator[Module]:
    for path in clone.git("ls-files", "*.py"):
        if not (clone.root / path).is_symlink():
            source = (clone.root / path).read_bytes()
            try:
                yield Module(path, source, ast.parse(source))
            except SyntaxError:
                continue


def undefined_name(module: Module, _: list[Module], by_shell: bool = False) -> Iterator[Plant]:
    edit = Edit(module.path, module.source + b"\n\nprint(planted_name)\n", by_shell)
    yield Plant(edit, UNDEFINED.format("planted_name"))


def shell_edit(module: Module, modules: list[Module]) -> Iterator[Plant]:
    return undefined_name(module, modules, by_shell=True)


def removed_import(module: Module, _: list[Module]) -> Iterator[Plant]:
    used = {node.id for node in ast.walk(module.tree) if isinstance(node, ast.Name)}
    for node in module.tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom) and node.lineno == node.end_lineno:
            name = node.names[0].asname or node.names[0].name
            if name in used:
                yield Plant(module.with_line(node.lineno, r".*\n?", ""), UNDEFINED.format(name))


def broken_caller(module: Module, modules: list[Module]) -> Iterator[Plant]:
    """Renames what another file imports. Tests do not count, since mypy is seldom given them."""
    callers = [other for other in modules if other is not module and "test" not in other.path]
    for node in module.tree.body:
        is_definition = isinstance(node, ast.FunctionDef | ast.ClassDef)
        if is_definition and any(caller.imports(node.name, module) for caller in callers):
            edit = module.with_line(node.lineno, rf"\b{node.name}\b", f"{node.name}2")
            yield Plant(edit, f'has no attribute "{node.name}"')


KINDS = {
    "undefined name": undefined_name,
    "removed import": removed_import,
    "broken caller": broken_caller,
    "shell edit": shell_edit,
}


def plant_in(clone: Clone, edits: list[Edit], kind: str, chance: random.Random) -> Plant | None:
    """An error for the commit that is checked out: in a file that it changed, if one suits."""
    modules, changed = list(modules_of(clone)), {edit.path for edit in edits}
    chance.shuffle(modules)
    for module in sorted(modules, key=lambda module: module.path not in changed):
        if plants := list(KINDS[kind](module, modules)):
            return chance.choice(plants)
    return None


def wrongly_blamed(told: str, old: Findings, clone: Clone, with_mypy: bool) -> Findings:
    repeated: Findings = Counter()
    for line in FINDING.finditer(told):
        said = comparable(line["said"])
        # Segue cuts a long message short.
        known = [key for key in old if key[0] == line["path"] and key[1][:300] in said]
        if known:
            repeated[max(known, key=lambda key: len(key[1]))] += 1
    return repeated and repeated - (clone.findings(with_mypy) - old)


@dataclass
class Replay:
    told: str = ""
    blamed: Findings = field(default_factory=Counter)
    seconds: float = 0.0


def replay(clone: Clone, hooks: Json, edits: list[Edit], renamed: dict[str, str]) -> Replay:
    """One task, from the prompt to the first stop. The agent acts on nothing that it is told."""
    old = Counter(
        {(renamed.get(path, path), said): count for (path, said), count in clone.findings().items()}
    )
    result = Replay()
    with session(clone.root, clone.env, hooks) as host:

        def fire(event: str, **fields: object) -> str:
            if told := host.fire(event, **fields):
                result.told += told + "\n"
                result.blamed += wrongly_blamed(told, old, clone, with_mypy=event == "Stop")
            return told

        fire("UserPromptSubmit", prompt="Make the change.")
        for edit in edits:
            clone.apply(edit)
            if edit.by_shell:
                fire("PostToolUse", tool_name="Bash", tool_input={"command": "sh change.sh"})
            else:
                given = {"file_path": str(clone.root / edit.path)}
                fire("PostToolUse", tool_name="Write", tool_input=given)
        if not fire("Stop", stop_hook_active=False):
            # Segue keeps the news of its fixes for the next prompt, so that is read too.
            fire("UserPromptSubmit", prompt="Thank you.")
        result.seconds = host.seconds
    return result


@dataclass
class Score:
    totals: dict[str, Counter[str]] = field(
        default_factory=lambda: {side: Counter() for side in SIDES}
    )
    faults: list[str] = field(default_factory=list)


def measure(
    clone: Clone, commit: str, kind: str, chance: random.Random, score: Score, verbose: bool
) -> None:
    edits = edits_of(clone, commit)
    moves = clone.git("diff", "-M", "--name-status", "--diff-filter=R", f"{commit}^", commit)
    renamed = dict(zip(moves[1::3], moves[2::3], strict=True))
    clone.go_to(commit)
    tasks: list[tuple[str, list[Edit], str]] = [(f"{commit} as committed", edits, "")]
    if plant := plant_in(clone, edits, kind, chance):
        others = [edit for edit in edits if edit.path != plant.edit.path]
        tasks.append((f"{commit}, {kind} in {plant.edit.path}", [*others, plant.edit], plant.sign))
    clone.go_to(f"{commit}^")
    hooks = set_up(clone)
    for name, task, sign in tasks:
        caught = {}
        for side in SIDES:
            clone.go_to("HEAD")
            result = replay(clone, hooks[side], task, renamed)
            caught[side] = bool(sign and re.search(sign, result.told))
            score.totals[side].update(
                planted=int(bool(sign)),
                caught=int(caught[side]),
                blamed=result.blamed.total(),
                characters=len(result.told),
                seconds=result.seconds,
            )
            if side == "Segue":
                score.faults += [f"{name}: blamed {path}: {said}" for path, said in result.blamed]
            if verbose:
                print(f"## {name}: {side}, {result.seconds:.1f} s\n{result.told}", file=sys.stderr)
        if caught["plain hook"] and not caught["Segue"]:
            score.faults.append(f"{name}: missed")


def environment() -> dict[str, str]:
    """With this Python's programs first, and none of the user's settings for Segue or git."""
    env = {
        key: value for key, value in os.environ.items() if not key.startswith(("SEGUE_", "GIT_"))
    }
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "Benchmark", f"GIT_{role}_EMAIL": "benchmark@example.com"}
    path = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
    return env | {"PATH": path, "GIT_CONFIG_GLOBAL": os.devnull}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repositories", type=Path, nargs="+", metavar="REPO")
    parser.add_argument("--commits", type=int, default=4, help="for each repository")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="show all that the agent is told")
    options, faults = parser.parse_args(), []
    print("| repository | commits | side | caught | wrongly blamed | characters | seconds |")
    print("|---|---|---|--:|--:|--:|--:|")
    for repository in options.repositories:
        chance, score = random.Random(options.seed), Score()
        with tempfile.TemporaryDirectory() as folder:
            clone = Clone(Path(folder).resolve(), environment())
            clone.run("git", "clone", str(repository.resolve()), ".")
            one_parent = ["--min-parents=1", "--max-parents=1"]
            recent = clone.git("log", "--format=%h", f"-{RECENT}", *one_parent, "--", "*.py")
            if not recent:
                raise SystemExit(f"{repository} has no commit that changes Python after its first.")
            commits = chance.sample(recent, min(options.commits, len(recent)))
            for commit, kind in zip(commits, itertools.cycle(KINDS)):
                measure(clone, commit, kind, chance, score, options.verbose)
        for side, totals in score.totals.items():
            row = (
                "{0[caught]} of {0[planted]} | {0[blamed]:,} | {0[characters]:,} | {0[seconds]:.1f}"
            )
            cells = [str(repository), " ".join(commits), side, row.format(totals)]
            print(f"| {' | '.join(cells)} |", flush=True)
        faults += [f"{repository} {fault}" for fault in score.faults]
    if faults:
        print("\nSegue's faults:", *faults, sep="\n")
    raise SystemExit(1 if faults else 0)


if __name__ == "__main__":
    main()
