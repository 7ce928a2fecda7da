"""Score `segue audit` on correctly accented text, through its command line alone.

    python -m benchmarks.score [--peers] [--errors] [--typos LIST] [--language TAG] FILE...

Each FILE holds one paragraph a line. It is cut into documents of about 400 words, which
are audited in four conditions: as published (clean), with a fifth of the accented words
unaccented (partial), with every accent removed (stripped), and stripped, audited, and
audited once more as a fresh clone would be, with no record of the first run (again).
A FILE named ui*.txt holds interface strings. Its documents are JSON locale files, and
*partial* strips a fifth of the strings whole, as happens when an agent adds keys.

Columns:
    wrong     words that the auditor rewrote into something other than the original
    fixed     % of missing accents restored by FIX
    silent    % of missing accents neither restored nor handed to REVIEW
    review    REVIEW entries per 1,000 words
    unsure    those whose first candidate has p < 0.99, per 1,000 words
    harmed    right words that accepting every first candidate makes wrong, per 1,000 words
    sure_bad  % of the other entries whose first candidate is wrong
    accuracy  % of words right once every first candidate is accepted
"""

import argparse
import json
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.audit_speed import PEERS

WORD = re.compile(r"[^\W\d_]+")
LINE = re.compile(".+")
DROP_RATES = {"clean": 0.0, "partial": 0.2, "stripped": 1.0, "again": 1.0}
SURE = 0.99


def unaccent(text: str) -> str:
    parts = unicodedata.normalize("NFD", text)
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", parts))


def mend(text: str, right_forms: list[str]) -> str:
    """Correct the accents that the published text itself lacks."""
    table = {unaccent(form): form for form in right_forms}
    return WORD.sub(lambda word: table.get(word[0], word[0]), text)


def documents(text: str) -> Iterator[str]:
    paragraphs: list[str] = []
    words = 0
    for line in filter(str.strip, unicodedata.normalize("NFC", text).splitlines()):
        paragraphs.append(line)
        words += len(line.split())
        if words >= 400:
            yield "\n\n".join(paragraphs) + "\n"
            paragraphs, words = [], 0
    if paragraphs:
        yield "\n\n".join(paragraphs) + "\n"


def locale_file(document: str) -> str:
    strings = dict(enumerate(document.strip().split("\n\n")))
    return json.dumps(strings, ensure_ascii=False, indent=0).replace("\ufffc", "{0}") + "\n"


def drop(gold: str, rate: float, unit: re.Pattern[str], chance: random.Random) -> str:
    return unit.sub(lambda each: unaccent(each[0]) if chance.random() < rate else each[0], gold)


def audit(command: list[str], folder: Path, *paths: str, language: str = "") -> list[dict]:
    """Audit `paths` in place and return every finding."""
    flags = ["--language", language] if language else []
    run = subprocess.run(
        [*command, "audit", "--json", *(str(folder / path) for path in paths), *flags],
        env={**os.environ, "SEGUE_HOME": str(folder / ".segue")},
        capture_output=True,
        text=True,
    )
    if run.returncode not in (0, 10):
        raise SystemExit(f"audit exited {run.returncode}: {(run.stderr or run.stdout)[-300:]}")
    artifact = Path(json.loads(run.stdout)["artifact"])
    return json.loads(artifact.read_text("utf-8"))["output"]["findings"]


def words_at(text: str) -> dict[tuple[int, int], str]:
    return {
        (row, word.start() + 1): word[0]
        for row, line in enumerate(text.split("\n"), 1)
        for word in WORD.finditer(line)
    }


def tally(gold: str, typed: str, written: str, reviews: list[dict], errors: Counter) -> Counter:
    if unaccent(written) != unaccent(typed):
        raise SystemExit("the auditor changed something other than accents")
    count = Counter(review=len(reviews))
    right, before, after = words_at(gold), words_at(typed), words_at(written)
    proposed: dict[tuple[int, int], str] = {}
    for entry in reviews:
        first = entry["candidates"][0]
        # One entry may span several runs of letters, as in "faze-lo".
        runs = {
            (entry["line"], entry["column"] + run.start()): run[0]
            for run in WORD.finditer(first["text"])
        }
        if any(unaccent(right.get(at, "")) != unaccent(run) for at, run in runs.items()):
            raise SystemExit(f"a REVIEW entry does not point at its word: {entry}")
        proposed |= runs
        count["sure" if first["p"] >= SURE else "unsure"] += 1
        count["sure_bad"] += first["p"] >= SURE and any(right[at] != runs[at] for at in runs)
    for at, word in right.items():
        missing = before[at] != word
        wrong = after[at] not in (before[at], word)
        silent = missing and after[at] == before[at] and at not in proposed
        final = proposed.get(at, after[at])
        count.update(words=1, missing=missing, wrong=wrong, silent=silent)
        count.update(fixed=missing and after[at] == word, right=final == word)
        count.update(harmed=not missing and final != word)
        if final != word:
            errors["wrong" if wrong else "silent" if silent else "ranked", word, final] += 1
    return count


def audit_texts(
    command: list[str], texts: list[str], ui: bool, language: str
) -> tuple[list[str], list[list[dict]]]:
    """Audit `texts` in a new folder; return what each became, and its REVIEW entries."""
    inner, ending = (f"locales/{language or 'pt-BR'}", "json") if ui else ("docs", "txt")
    with tempfile.TemporaryDirectory() as name:
        Path(name, inner).mkdir(parents=True)
        paths = [Path(name, inner, f"{number}.{ending}") for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "utf-8")
        reviews: list[list[dict]] = [[] for _ in texts]
        for finding in audit(command, Path(name), inner, language=language):
            if finding["verdict"] == "REVIEW":
                reviews[int(Path(finding["path"]).stem)].append(finding)
        return [path.read_text("utf-8") for path in paths], reviews


def score(
    command: list[str],
    text: str,
    condition: str,
    errors: Counter,
    ui: bool = False,
    language: str = "",
) -> dict[str, float]:
    chance, rate = random.Random(0), DROP_RATES[condition]
    golds = [locale_file(each) if ui else each for each in documents(text)]
    drafts = [drop(gold, rate, LINE if ui else WORD, chance) for gold in golds]
    written, reviews = audit_texts(command, drafts, ui, language)
    if condition == "again":
        written, reviews = audit_texts(command, written, ui, language)
    count: Counter = Counter()
    for document in zip(golds, drafts, written, reviews, strict=True):
        count += tally(*document, errors)
    return {
        "wrong": count["wrong"],
        "fixed": 100 * count["fixed"] / max(1, count["missing"]),
        "silent": 100 * count["silent"] / max(1, count["missing"]),
        "review": 1000 * count["review"] / count["words"],
        "unsure": 1000 * count["unsure"] / count["words"],
        "harmed": 1000 * count["harmed"] / count["words"],
        "sure_bad": 100 * count["sure_bad"] / max(1, count["sure"]),
        "accuracy": 100 * count["right"] / count["words"],
    }


def score_peer(command: list[str], text: str) -> tuple[float, float]:
    """A spelling checker's `review` on the clean text, and its `silent` on the stripped one."""

    def listed(given: str) -> list[str]:
        done = subprocess.run(command, input=given, capture_output=True, text=True, check=True)
        return done.stdout.split()

    words = WORD.findall(unicodedata.normalize("NFC", text))
    missing = [bare for word in words if (bare := unaccent(word)) != word]
    reported = {run for word in listed(unaccent(text)) for run in WORD.findall(word)}
    silent = sum(word not in reported for word in missing)
    return 1000 * len(listed(text)) / len(words), 100 * silent / len(missing)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--command", default=[sys.executable, "-m", "segue"], type=shlex.split)
    parser.add_argument("--errors", action="store_true", help="list the commonest mistakes")
    parser.add_argument("--typos", type=Path, help="right forms of words that FILE misspells")
    parser.add_argument("--peers", action="store_true", help="also score Hunspell and Aspell")
    parser.add_argument("--language", default="", help="passed on to the audit")
    options = parser.parse_args()
    right_forms = options.typos.read_text("utf-8").split() if options.typos else []
    for path in options.files:
        text = mend(path.read_text("utf-8"), right_forms)
        for peer, command in PEERS.items() if options.peers else ():
            review, silent = score_peer(command, text)
            print(f"{path.stem:11}{peer:9}clean review {review:.2f}  stripped silent {silent:.2f}")
        for condition in DROP_RATES:
            errors: Counter = Counter()
            ui = path.stem.startswith("ui")
            figures = score(options.command, text, condition, errors, ui, options.language)
            cells = "  ".join(f"{key} {round(value, 2):<6g}" for key, value in figures.items())
            print(f"{path.stem:11}{condition:9}{cells}", flush=True)
            for kind in ("wrong", "silent", "ranked") if options.errors else ():
                rows = [f"{w}>{got} x{n}" for (k, w, got), n in errors.most_common() if k == kind]
                if rows:
                    print(f"    {kind}: {', '.join(rows[:25])}")


if __name__ == "__main__":
    main()
