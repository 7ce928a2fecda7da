"""What `segue check` costs over the bare tool, and how a rewriter's cost grows with its hunks.

    python -m benchmarks.checks [--rounds 7]

Each run gets a fresh copy of modules of the standard library, and fixes them with Ruff's rules E,
F and I. Segue's time includes the accent audit of their comments and strings, and a new ledger.
"""

import argparse
import statistics
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL, call

from benchmarks.audit_speed import ENV, SEGUE

COMMANDS = [
    [SEGUE[0], "check", "."],
    SEGUE,
    [str(Path(sys.executable).with_name("ruff")), "check", "--fix", "--no-cache", "."],
]
SETTINGS = {
    "segue.toml": b"[checks.ruff]\n",
    "ruff.toml": b'lint.select = ["E4", "E7", "F", "I"]\n',
}
REWRITER = b"""
audit.languages = []
[checks.format]
command = ["ruff", "format", "--no-cache", "{files}"]
output = "rewrite"
files = ["*.py"]
"""


def seconds(command: list[str], files: dict[str, bytes]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in (SETTINGS | files).items():
            Path(scratch, name).write_bytes(content)
        began = time.perf_counter()
        if call(command, cwd=scratch, env=ENV, stdout=DEVNULL, stderr=DEVNULL) == 2:
            raise SystemExit(f"{command} failed")
        return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    library = Path(sysconfig.get_path("stdlib"))
    paths = sorted([*library.glob("*.py"), *library.glob("asyncio/*.py")])
    modules = [each.read_bytes() for each in paths if 2000 < each.stat().st_size < 12_000]
    print("| files | `segue check` | `segue audit` alone | `ruff check --fix` | ratio |")
    print("|--:|--:|--:|--:|--:|")
    for size in (1, 1000):
        files = {f"m{n}.py": modules[n % len(modules)] for n in range(size)}
        timed = [[seconds(command, files) for command in COMMANDS] for _ in range(rounds)]
        check, audit, ruff = map(statistics.median, zip(*timed, strict=True))
        print(f"| {size:,} | {check:.2f} s | {audit:.2f} s | {ruff:.3f} s | {check / ruff:.0f} |")
    print("\n| hunks | `segue check` | against a tenth as many |\n|--:|--:|--:|")
    before = None
    for size in (100, 1000, 10_000):
        code = "".join(f"a{n}  = 1\nb{n} = 2\npass\n" for n in range(size)).encode()
        files = {"a.py": code, "segue.toml": REWRITER}
        took = statistics.median(seconds(COMMANDS[0], files) for _ in range(rounds))
        print(f"| {size:,} | {took:.2f} s | {f'{took / before:.1f}' if before else ''} |")
        before = took


if __name__ == "__main__":
    main()
