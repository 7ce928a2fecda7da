"""`segue audit` beside Hunspell and Aspell, as whole processes, and how it scales.

    python -m benchmarks.audit_speed TEXT FOLDER [--rounds 9]

TEXT is correct Portuguese of 25,000 words or more, a paragraph a line, and FOLDER holds published
Markdown. Every audit fixes a fresh copy in a project of its own, so its time includes creating the
ledger; the hook runs in one repository. Needs Linux, git, and Debian's hunspell, hunspell-pt-br,
aspell and aspell-pt-br.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from segue.accents import unaccent

SEGUE = [str(Path(sys.executable).with_name("segue")), "audit", "."]
PEERS = {
    "hunspell": ["hunspell", "-d", "pt_BR", "-i", "utf-8", "-l"],
    "aspell": ["aspell", "--lang=pt_BR", "--encoding=utf-8", "list"],
}
PAGE_WORDS, SCALE_WORDS, LARGE_BYTES = 800, 25_000, 7_800_000
ENGLISH = Path(__file__).parents[1] / "docs" / "architecture.md"
# What the hook imports of other people's code. No change to Segue's own can start sooner.
LIBRARIES = "json, marisa_trie, pathlib, pyromark, typing"
AUDIT_LIBRARIES = f"{LIBRARIES}, argparse, dataclasses, hashlib, msgspec, numpy, sqlite3"
ONE_THREAD = "import os; os.environ['OPENBLAS_NUM_THREADS'] = '1'"
# An installed command has its bytecode, and a first run leaves that behind.
ENV = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
ENV.pop("SEGUE_HOME", None)
ENV.pop("SEGUE_DATABASE_URL", None)

Files = dict[str, bytes]


class Cost(NamedTuple):
    """`megabytes` counts a process and its workers together."""

    seconds: float
    megabytes: float


def run(command: list[str], files: Files, *, weigh: bool = False) -> Cost:
    """Run a command in a new folder of `files`, with all their text on standard input."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as text:
        for name, content in {**files, "segue.toml": b""}.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(content)
            text.write(content + b"\n")
        text.seek(0)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=scratch, env=ENV, stdin=text, **quiet)
        ended, sizes = threading.Event(), [0.0]

        def watch() -> None:
            while weigh and not ended.wait(0.02):
                sizes.append(resident(process.pid))

        (watcher := threading.Thread(target=watch)).start()
        code, seconds = process.wait(), time.perf_counter() - began
        ended.set()
        watcher.join()
    if code not in (0, 10):
        raise SystemExit(f"{command[0]} exited {code}")
    return Cost(seconds, max(sizes))


def resident(pid: int) -> float:
    """Megabytes held by a process and its children. Shared pages count once for each."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return pages * os.sysconf("SC_PAGESIZE") / 1e6 + sum(map(resident, map(int, children)))
    return 0.0


def pages(text: str, words: int) -> Iterator[str]:
    """Cut a text into stripped pages of whole paragraphs, each of about so many words."""
    page, size = [], 0
    for paragraph in filter(None, unaccent(text).splitlines()):
        page.append(paragraph)
        if (size := size + len(paragraph.split())) >= words:
            yield "\n\n".join(page) + "\n"
            page, size = [], 0


def compare(name: str, inputs: list[Files], own: list[str] = SEGUE) -> None:
    """Print the median time over `inputs`. The contenders take turns, so noise falls on all."""
    commands = {"segue": own, **PEERS}
    rounds = [[run(command, files).seconds for command in commands.values()] for files in inputs]
    segue, *peers = map(statistics.median, zip(*rounds, strict=True))
    cells = " | ".join(f"{seconds:.2f} s | {segue / seconds:.2f}" for seconds in peers)
    megabytes = run(own, inputs[0], weigh=True).megabytes
    print(f"| {name} | {segue:.2f} s | {megabytes:.0f} MB | {cells} |", flush=True)


def scale(name: str, shape: Callable[[int], Files]) -> None:
    once, tenfold = (run(SEGUE, shape(times), weigh=True) for times in (1, 10))
    cells = " | ".join(f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for cost in (once, tenfold))
    print(f"| {name} | {cells} | {tenfold.seconds / once.seconds:.1f} |", flush=True)


def hook(rounds: int) -> None:
    """Print the median time of the hook after an edit to an English page, beside Python's start."""
    commands = {
        "the hook on an English page": [SEGUE[0], "hook"],
        "Python, importing only the hook's libraries": [
            sys.executable,
            "-c",
            f"import {LIBRARIES}",
        ],
        "`python -c pass`": [sys.executable, "-c", "pass"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["git", "init", "-q", scratch], check=True)
        page, text = Path(scratch, "notes.md"), ENGLISH.read_text("utf-8")[:4000]
        event = json.dumps({"cwd": scratch, "tool_input": {"file_path": str(page)}}).encode()

        def seconds(command: list[str]) -> float:
            page.write_text(f"{text}\n\n{time.time()}\n", "utf-8")
            began = time.perf_counter()
            subprocess.run(command, cwd=scratch, env=ENV, input=event, check=True)
            return time.perf_counter() - began

        _, *times = ([*map(seconds, commands.values())] for _ in range(rounds + 1))
        page.write_text(f"{text}\n\nVoce nao recebeu nenhum aviso.\n", "utf-8")
        told = subprocess.check_output([SEGUE[0], "hook"], cwd=scratch, env=ENV, input=event)
        if b"restored" not in told:
            raise SystemExit("the hook does not read the page")
    medians = [*map(statistics.median, zip(*times, strict=True))]
    print("\n| start-up | time | ratio |\n|---|--:|--:|")
    for name, median in zip(commands, medians, strict=True):
        print(f"| {name} | {median * 1000:.0f} ms | {median / medians[-1]:.1f} |", flush=True)


def large(text: bytes) -> None:
    content = (text * (LARGE_BYTES // len(text) + 1))[:LARGE_BYTES].rpartition(b"\n")[0]
    cost = run(SEGUE, {"all.md": content}, weigh=True)
    size = len(content) / 1e6
    print(f"\nOne stripped file of {size:.1f} MB: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("text", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=9, help="how many pages to time")
    options = parser.parse_args()
    if missing := [peer for peer in PEERS if not shutil.which(peer)]:
        parser.error(f"install {' and '.join(missing)}, with the pt-br dictionary")
    short = [page.encode() for page in pages(options.text.read_text("utf-8"), PAGE_WORDS)]
    if len(short) * PAGE_WORDS < 0.9 * SCALE_WORDS:
        parser.error(f"{options.text} must have {SCALE_WORDS:,} words or more")
    paths = options.folder.rglob("*.md")
    folder = {str(path.relative_to(options.folder)): path.read_bytes() for path in paths}
    if not folder:
        parser.error(f"{options.folder} has no Markdown files")

    run(SEGUE, {"page.md": short[-1]})
    print("| input | segue | peak memory | hunspell | ratio | aspell | ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    rounds = [{"page.md": page} for page in short[: options.rounds]]
    compare(f"a stripped page of {PAGE_WORDS} words", rounds)
    imports = [sys.executable, "-c", f"{ONE_THREAD}; import {AUDIT_LIBRARIES}"]
    compare("the same, if Segue only imported its libraries", rounds, imports)
    compare(f"{len(folder)} files, {sum(map(len, folder.values())) / 1e6:.1f} MB", [folder])
    hook(options.rounds)

    base = short[: SCALE_WORDS // PAGE_WORDS]
    print(f"\n| {SCALE_WORDS:,} stripped words | once | ten times | ratio |\n|---|--:|--:|--:|")
    scale("as files", lambda times: {f"{n}.md": page for n, page in enumerate(base * times)})
    scale("as one file", lambda times: {"all.md": b"\n".join(base * times)})
    scale("as one line", lambda times: {"all.md": b" ".join(b" ".join(base * times).split())})
    large(b"\n".join(short))


if __name__ == "__main__":
    main()
