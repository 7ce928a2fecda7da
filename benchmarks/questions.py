"""What it costs an agent to settle text that has lost all its accents.

    python benchmarks/questions.py [--command PATH/TO/segue] FILE_OR_FOLDER...

Give correctly accented files. Each is stripped and audited. A scripted reader then answers every id
that the printed report shows, and runs `decide`, until nothing is open. It is always right about
the places that it is shown, and answers a group as most of those are spelt.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from segue.accents import unaccent

SHOWN = re.compile(r"[\[(]([rg]\d+)[ )]")


def measure(command: str, given: Path, folder: Path) -> str:
    files = sorted(given.rglob("*.*")) if given.is_dir() else [given]
    right = {}
    for file in files:
        name = f"locales/pt-BR/{file.name}" if file.suffix in (".json", ".yml") else file.name
        right[name] = file.read_text("utf-8").split("\n")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(unaccent("\n".join(right[name])), "utf-8")
    (folder / "segue.toml").touch()

    def run(*words: str) -> tuple[str, str, list[dict]]:
        done = subprocess.run([command, *words], cwd=folder, capture_output=True, text=True)
        turn = re.search(r"\[\w+ (\w+)\]", done.stdout)[1]
        artifact = json.loads((folder / f".segue/artifacts/{turn}.json").read_bytes())
        found = artifact["output"]["findings"]
        return (
            done.stdout,
            turn,
            [f for f in found if f["verdict"] == "REVIEW" and "chosen" not in f],
        )

    def meant(entry: dict) -> str:
        word = right[entry["path"]][entry["line"] - 1][entry["column"] - 1 :][: len(entry["word"])]
        forms = [each["text"] for each in entry["candidates"]]
        return (word if word in forms else forms[0]).lower()

    report, turn, open = run("audit", ".")
    entries, questions = len(open), len({each.get("group", each["id"]) for each in open})
    read = decides = 0
    while open:
        read, decides, shown = read + len(report), decides + 1, set(SHOWN.findall(report))
        choices = {each["id"]: meant(each) for each in open if each["id"] in shown}
        for group in (id for id in shown if id[0] == "g"):
            seen = [meant(it) for it in open if it.get("group") == group and it["id"] in shown]
            choices |= {group: Counter(seen).most_common(1)[0][0]} if seen else {}
        report, turn, open = run("decide", turn, *(f"{id}={word}" for id, word in choices.items()))
    pairs = [
        pair
        for name, lines in right.items()
        for pair in zip(
            " ".join(lines).split(), (folder / name).read_text("utf-8").split(), strict=True
        )
    ]
    accuracy = sum(old == new for old, new in pairs) / len(pairs)
    size = sum(len("\n".join(lines)) for lines in right.values())
    return (
        f"{given.name}: {size:,} characters, {entries:,} entries, {questions:,} questions, "
        f"{decides} decides, {read:,} characters read, {accuracy:.3%} of words right"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--command", default="segue")
    options = parser.parse_args()
    for path in options.paths:
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(options.command, path, Path(scratch)), flush=True)
