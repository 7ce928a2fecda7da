"""Whether `segue check` agrees with a project's own commands, on deliberate breakages.

    python benchmarks/agreement.py REPO --own 'ruff check' --own mypy [--breakages 20] [--seed 1]

After `segue init`, the own commands must still pass, and `segue check .` must pass and change
nothing. Then one file at a time is broken, whether or not the project checks it. Where the own
commands pass, `segue check FILE` must pass and change nothing. Where they fail, it must fail too,
or fix the file so that they pass. An own command that rewrites a file has failed, as in pre-commit.

It works in the checkout itself, where the project's tools are installed, and puts the files back.
"""

import argparse
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

SEGUE = str(Path(sys.executable).with_name("segue"))
LANGUAGES = {".py": "python", ".go": "go", ".rs": "rust", ".md": "markdown"}
LANGUAGES |= dict.fromkeys([".ts", ".tsx", ".mts"], "typescript")
LANGUAGES |= dict.fromkeys([".sh", ".bash"], "shell")
END, TEST_MODULE = r"\Z", r"^(?=#\[cfg\(test\)\]\nmod )|\Z"
# For each kind of breakage and language: a pattern, and what replaces one of its matches.
BREAKAGES: dict[str, dict[str, tuple[str, str]]] = {
    "layout": dict.fromkeys(LANGUAGES.values(), (r"^[ \t]*\w[\w .:]*(?= :?= )", r"\g<0>  "))
    | {"shell": (r"^[ \t]+(?=\w)", r"\g<0> "), "markdown": (r"^#+ ", r"\g<0>  ")},
    "unused name": {
        "python": (r"^(?=import |from (?!__future__))", "import wave\n"),
        "typescript": (END, "\nconst leftOver = 1;\n"),
        "go": (END, "\nfunc leftOver() {}\n"),
        "rust": (TEST_MODULE, "fn left_over() {}\n\n"),
        "shell": (END, "left_over=1\n"),
        "markdown": (END, "\n[left-over]: https://example.com\n"),
    },
    "undefined name": {
        "python": (END, "\n\nprint(nowhere)\n"),
        "typescript": (END, "\nnowhere();\n"),
        "go": (END, "\nvar _ = nowhere\n"),
        "rust": (TEST_MODULE, "const _: u8 = NOWHERE;\n\n"),
        "shell": (END, 'echo "$nowhere"\n'),
        "markdown": (END, "\nSee [this](#nowhere).\n"),
    },
    "type error": {
        "python": (END, '\n\nAMOUNT: int = "one"\n'),
        "typescript": (END, "\nexport const amount: number = true;\n"),
        "go": (END, '\nvar _ int = "one"\n'),
        "rust": (TEST_MODULE, 'const _: u8 = "one";\n\n'),
        "shell": (END, '[ "$#" -eq "one or two" ]\n'),
    },
    "deleted line": dict.fromkeys(LANGUAGES.values(), (r"^.*\S.*\n", "")),
    "renamed definition": {
        "python": (r"^(?:def|class) (?!test)\w+", r"\g<0>2"),
        "typescript": (r"^export (?:const|function|class|interface) \w+", r"\g<0>2"),
        "go": (r"^(?:func|type) (?!Test|Example)\w+", r"\g<0>2"),
        "rust": (r"^(?:pub )?(?:fn|struct|trait) \w+", r"\g<0>2"),
        "shell": (r"^\s*(?:local )?[a-z_]+(?==)", r"\g<0>2"),
        "markdown": (r"^#+ \w+", r"\g<0>2"),
    },
    "syntax error": dict.fromkeys(LANGUAGES.values(), (r"^[^#/*\n]*\w\(", r"\g<0>("))
    | {"shell": (r"; then$", ""), "markdown": (r"^(#+) ", r"\1")},
    "misspelling": dict.fromkeys(LANGUAGES.values(), (r"(?<= )the(?= )", "teh")),
    "harmless edit": dict.fromkeys(LANGUAGES.values(), (r"^(\s*(?:#|//+) .* )the ", r"\1one ")),
}


def language_of(path: Path) -> str | None:
    if not path.suffix and re.match(rb"#!.*\b(ba)?sh\b", path.read_bytes()):
        return "shell"
    return LANGUAGES.get(path.suffix)


def breakages(paths: list[Path], chance: random.Random) -> Iterator[tuple[str, Path, int, bytes]]:
    """Each kind in turn, without end: the kind, the file, the line and the file's broken bytes."""
    languages = {path: language for path in paths if (language := language_of(path))}
    if not any(path.read_bytes().strip() for path in languages):
        raise SystemExit("No tracked file is in a language that this can break.")
    for kind, edits in itertools.cycle(BREAKAGES.items()):
        suitable = [path for path, language in languages.items() if language in edits]
        for path in chance.sample(suitable, len(suitable)):
            pattern, replacement = edits[languages[path]]
            text = path.read_bytes()
            if matches := list(re.finditer(pattern.encode(), text, re.MULTILINE)):
                match = chance.choice(matches)
                edited = text[: match.start()] + match.expand(replacement.encode())
                yield kind, path, edited.rstrip().count(b"\n") + 1, edited + text[match.end() :]
                break


@dataclass
class Checkout:
    root: Path
    own: list[str]
    ledger: str
    setup: list[Path] = field(default_factory=list)  # What `init` writes: git may ignore some.
    seconds: dict[str, float] = field(default_factory=lambda: {"own": 0.0, "segue": 0.0})

    def git(self, *words: str) -> str:
        return subprocess.check_output(["git", *words], cwd=self.root, text=True)

    def listed(self, *flags: str) -> list[Path]:
        return [self.root / name for name in self.git("ls-files", "-z", *flags).split("\0") if name]

    def files(self) -> dict[Path, bytes]:
        paths = self.listed("--cached", "--others", "--exclude-standard") + self.setup
        return {path: path.read_bytes() for path in paths if is_plain(path)}

    def changed(self, files: dict[Path, bytes]) -> list[Path]:
        now = self.files()
        return sorted(path for path in now | files if now.get(path) != files.get(path))

    def restore(self, files: dict[Path, bytes]) -> None:
        for path in self.changed(files):
            if path in files:
                path.write_bytes(files[path])
            else:
                path.unlink()

    def own_failure(self) -> str | None:
        """The first own command that fails or rewrites a file. What it wrote is put back."""
        before = self.files()
        for command in self.own:
            began = time.perf_counter()
            done = subprocess.run(command, shell=True, cwd=self.root, capture_output=True)
            self.seconds["own"] += time.perf_counter() - began
            if done.returncode or self.changed(before):
                self.restore(before)
                return command
        return None

    def segue(self, *words: str) -> tuple[int, dict]:
        command, env = [SEGUE, *words, "--json"], os.environ | {"SEGUE_HOME": self.ledger}
        began = time.perf_counter()
        done = subprocess.run(command, cwd=self.root, env=env, stdout=subprocess.PIPE)
        self.seconds["segue"] += time.perf_counter() - began
        return done.returncode, json.loads(done.stdout)

    def names(self, paths: Iterable[Path]) -> str:
        return ", ".join(str(path.relative_to(self.root)) for path in paths)


def is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def compare(checkout: Checkout, target: Path) -> tuple[str, str | None, str]:
    """The outcome on the files as they are, the own command that fails, and what Segue did."""
    before, failure = checkout.files(), checkout.own_failure()
    code, contract = checkout.segue("check", checkout.names([target]))
    changed = checkout.changed(before)
    account = f"exit {code}, changed {checkout.names(changed) or 'nothing'}: {contract['reason']}"
    if not failure:
        outcome = "disagreed" if code or changed else "both passed"
    elif code:
        outcome = "could not check" if contract["result"] == "failed" else "reported"
    else:
        outcome = "fixed" if changed and not checkout.own_failure() else "disagreed"
    checkout.restore(before)
    return outcome, failure, account


def measure(checkout: Checkout, count: int, chance: random.Random) -> Counter[str]:
    print("| case | where | the own commands | Segue |\n|---|---|---|---|")
    totals: Counter[str] = Counter()
    outcome, failure, account = compare(checkout, checkout.root)
    if outcome != "both passed":
        totals["disagreed"] += 1
        print(f"| after init | . | {f'`{failure}` fails' if failure else 'pass'} | {account} |")
    if failure:
        raise SystemExit("What `segue init` wrote fails the project's own commands.")
    checkout.seconds.update(own=0, segue=0)
    tracked = [path for path in checkout.listed() if is_plain(path)]
    for kind, path, line, broken in itertools.islice(breakages(tracked, chance), count):
        whole = path.read_bytes()
        path.write_bytes(broken)
        outcome, failure, account = compare(checkout, path)
        path.write_bytes(whole)
        totals.update({outcome: 1, "own failed": bool(failure)})
        if outcome == "disagreed":
            own = f"`{failure}` fails" if failure else "pass"
            print(f"| {kind} | {checkout.names([path])}:{line} | {own} | {account} |", flush=True)
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repository", type=Path, help="the top of a git checkout")
    parser.add_argument("--own", action="append", required=True, metavar="COMMAND")
    parser.add_argument("--breakages", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options, init = parser.parse_args(), ["init", "--host", "claude", "--checks"]
    with tempfile.TemporaryDirectory() as ledger:
        checkout = Checkout(options.repository.resolve(), options.own, ledger)
        if checkout.git("status", "--porcelain"):
            raise SystemExit("The checkout has uncommitted changes.")
        if failure := checkout.own_failure():
            raise SystemExit(f"`{failure}` fails before anything is broken.")
        plan = checkout.segue(*init, "--check", "--full")[1]["data"] or {}
        checkout.setup = [checkout.root / name for name in plan.get("files", [])]
        folders = {folder for path in checkout.setup for folder in path.parents}
        new_folders = [folder for folder in folders if not folder.exists()]
        original = checkout.files()
        try:
            code, contract = checkout.segue(*init, "--yes")
            if code:
                raise SystemExit(f"`segue init` exited {code}: {contract['reason']}")
            totals = measure(checkout, options.breakages, random.Random(options.seed))
        finally:
            checkout.restore(original)
            for folder in sorted(filter(Path.exists, new_folders), reverse=True):
                folder.rmdir()
    outcomes = ["own failed", "fixed", "reported", "could not check", "both passed", "disagreed"]
    print("\n" + ", ".join(f"{outcome} {totals[outcome]}" for outcome in outcomes))
    print("the own commands took {own:.0f} s, and Segue {segue:.0f} s".format(**checkout.seconds))
    raise SystemExit(1 if totals["disagreed"] else 0)


if __name__ == "__main__":
    main()
