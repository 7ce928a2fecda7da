"""How much state Segue keeps: after many small audits, a long review, and a whole repository.

    python -m benchmarks.state TEXT FOLDER

TEXT is correct Portuguese, a sentence a line, whose accents are stripped here. FOLDER is copied
and settled as it is. Sizes are those on the disk, so a small file counts as a whole block.
"""

import argparse
import json
import shutil
import tempfile
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import chdir
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from segue import Contract, Runtime

AUDITS, TURNS, STRINGS = 600, 20, 4000


def stripped(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def on_disk(folder: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*"))


def sizes(runtime: Runtime) -> tuple[int, int]:
    """Those of the ledger and of the artifacts' files."""
    runtime.close()
    artifacts = on_disk(Path(".segue/artifacts"))
    return on_disk(Path(".segue")) - artifacts, artifacts


def entries(contract: Contract) -> list[dict[str, Any]]:
    assert contract.result != "failed" and contract.artifact, contract
    findings = json.loads(Path(contract.artifact).read_bytes())["output"]["findings"]
    return [each for each in findings if each["verdict"] == "REVIEW" and "chosen" not in each]


Rows = Iterator[tuple[str, int, int, int]]


def small_audits(runtime: Runtime, lines: list[str]) -> Rows:
    """Each page has a word to decide, which is kept as typed."""
    written = 0
    for number, line in enumerate(islice(cycle(lines), AUDITS), 1):
        page = Path(f"page-{number}.md")
        written += page.write_text(f"Ela teve a idéia de escrever: {line}\n", "utf-8")
        audited = runtime.call("audit", {"paths": [page.name]})
        choices = {each["id"]: each["word"] for each in entries(audited)}
        decided = runtime.call("decide", {"turn": audited.id, "choices": choices})
        assert decided.result == "success", decided
        if number in (AUDITS // 2, AUDITS):
            yield f"{number} small audits, each with a `decide`", written, *sizes(runtime)


def in_turns(runtime: Runtime, audited: Contract) -> None:
    open = entries(audited)
    for turn in range(TURNS):
        choices = {each["id"]: each["candidates"][0]["text"] for each in open[turn::TURNS]}
        decided = runtime.call("decide", {"turn": audited.id, "choices": choices})
        assert decided.data["decided"], decided


def long_review(runtime: Runtime, lines: list[str]) -> Rows:
    strings = {f"message.{number}": line for number, line in enumerate(lines[:STRINGS])}
    file = Path("pt-BR.json")
    file.write_text(json.dumps(strings, ensure_ascii=False, indent=2), "utf-8")
    audited = runtime.call("audit", {"paths": [file.name]})
    in_turns(runtime, audited)
    yield f"a locale file settled in {TURNS} turns", file.stat().st_size, *sizes(runtime)


def repository(runtime: Runtime, folder: Path) -> Rows:
    shutil.copytree(folder, "repository", ignore=shutil.ignore_patterns(".git"))
    size = sum(path.stat().st_size for path in Path("repository").rglob("*") if path.is_file())
    audited = runtime.call("audit", {"paths": ["repository"]})
    in_turns(runtime, audited)
    runtime.call("audit", {"paths": ["repository"]})
    yield f"a repository settled in {TURNS} turns, and audited again", size, *sizes(runtime)


def measure(workload: Callable[[Runtime, Any], Rows], given: object) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Runtime() as runtime:
        for name, text, ledger, artifacts in workload(runtime, given):
            megabytes = " | ".join(f"{size / 1e6:.1f}" for size in (text, ledger, artifacts))
            print(f"| {name} | {megabytes} | {ledger / text:.1f} |", flush=True)
        assert runtime.verify().result == "success"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    lines = [stripped(line) for line in options.text.read_text("utf-8").splitlines() if line]
    print("| MB | text | ledger | artifacts | ledger ÷ text |\n|---|--:|--:|--:|--:|")
    measure(small_audits, lines)
    measure(long_review, lines)
    measure(repository, options.folder.resolve())


if __name__ == "__main__":
    main()
