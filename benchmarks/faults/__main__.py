"""The fault run: payments, edits, denials and decides, by processes that are killed at random.

    python -m benchmarks.faults [--store sqlite] [--seed 1] [--kills 1000]
    python -m benchmarks.faults --broken

The seed fixes the plan and the moment of each kill. How processes interleave is also up to the
scheduler, so the counts vary.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, chdir

from benchmarks.faults import rounds
from benchmarks.faults.broken import BUILDS
from tests.postgres import Server

KILLS_PER_PROJECT = 250


def projects(seed: int, kills: int, each: int, server: Server | None) -> Iterator[rounds.Report]:
    """Runs in one new project after another, until there have been so many kills."""
    while kills > 0:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            if server:
                os.environ["SEGUE_DATABASE_URL"] = server.url(server.create())
            report = rounds.run(seed := seed * 31 + 1, min(each, kills), server)
        kills -= report.counts["kills"]
        yield report


def first_violation(build: str, seed: int, most_kills: int = 2000) -> tuple[int, str | None]:
    """After how many kills a broken build is caught, and by what."""
    kills = 0
    with BUILDS[build]():
        for report in projects(seed, most_kills, 15, None):
            kills += report.counts["kills"]
            if report.violations:
                return kills, report.violations[0]
    return kills, None


def _on(store: str, options: argparse.Namespace) -> rounds.Report:
    total = rounds.Report(Counter(), [])
    with ExitStack() as stack:
        server = stack.enter_context(Server(durable=True)) if store == "postgres" else None
        for report in projects(options.seed, options.kills, KILLS_PER_PROJECT, server):
            total.counts.update(report.counts)
            total.violations.extend(report.violations)
            print(store, total.counts["kills"], "kills", *report.violations, file=sys.stderr)
    return total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--store", choices=["sqlite", "postgres"], help="default: both")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--broken", action="store_true", help="try it on broken builds")
    options = parser.parse_args()
    for name in ("SEGUE_HOME", "SEGUE_DATABASE_URL"):
        os.environ.pop(name, None)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if options.broken:
        found = {build: first_violation(build, options.seed) for build in BUILDS}
        print("| broken build | kills | first violation |\n|---|--:|---|")
        for build, (kills, violation) in found.items():
            print(f"| {build} | {kills} | {violation or '**none**'} |")
        return not all(violation for _, violation in found.values())
    stores = [options.store] if options.store else ["sqlite", "postgres"]
    reports = [_on(store, options) for store in stores]
    print(f"| seed {options.seed} | {' | '.join(stores)} |")
    print("|---|" + "---:|" * len(stores))
    for name in sorted({name for report in reports for name in report.counts}):
        print(f"| {name} | {' | '.join(f'{report.counts[name]:,}' for report in reports)} |")
    print(f"| violations | {' | '.join(str(len(report.violations)) for report in reports)} |")
    violations = [each for report in reports for each in report.violations]
    print(*violations, sep="\n")
    return bool(violations)


if __name__ == "__main__":
    sys.exit(main())
