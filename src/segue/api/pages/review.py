"""An audit's open entries, laid out for review: by file, by sentence, in reading order."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from segue.api import Runtime, project_of
from segue.api.findings import Finding, identity, output_of
from segue.api.findings import has_findings as has_findings
from segue.api.pages import Pages
from segue.contract import Contract, SegueError
from segue.ledger.records import digest

PAGE = 300
THRESHOLDS = (0.99, 0.95, 0.9, 0.8)


@dataclass(frozen=True)
class Entry:
    """`lead` is the text since the entry before. `key` names the entry in any later audit too."""

    finding: Finding
    lead: str
    key: str


@dataclass(frozen=True)
class Sentence:
    entries: list[Entry]
    tail: str


@dataclass(frozen=True)
class Review:
    """`confident` counts, over all pages, the entries that each threshold would accept."""

    files: list[tuple[str, list[Sentence]]]
    pages: Pages
    confident: dict[float, int]


def check_again(runtime: Runtime, id: str) -> Contract:
    """Repeat the command that asked, from its own folder, so that a flow keeps its place."""
    project = project_of(runtime)
    turn, item = project.ledger.turn(id), project.ledger.queue.get(id)
    if not has_findings(turn):
        raise SegueError(f"Turn {id} is not an audit.", "Reload the page.")
    while turn.tool.name == "decide" and turn.call.after:
        turn = project.ledger.turn(turn.call.after)
    with Runtime(project.located(turn.call.folder)) as there:
        if item and item.call.flow:
            return there.run(item.call.flow.name, item.call.flow.args)
        return there.call(turn.tool.name, turn.args)


def review_of(runtime: Runtime, id: str, page: int) -> Review:
    project = project_of(runtime)
    turn = project.ledger.turn(id)
    findings = output_of(project.ledger, turn).findings
    open = [each for each in findings if each.is_open]
    pages = Pages(page, PAGE, len(open))
    seen: Counter[str] = Counter()

    def key(each: Finding) -> str:
        place = f"{project.root}\0{each.path}\0{identity(each)}"
        seen[place] += 1  # A file may repeat a sentence.
        return digest(f"{place}\0{seen[place]}".encode(errors="replace"))[:24]

    keys = {each.id: key(each) for each in open[: pages.end]}
    files = []
    for path, in_file in groupby(pages.of(open), lambda each: each.path):
        groups = groupby(in_file, lambda each: each.sentence)
        files.append((path, [_sentence(list(group), keys) for _, group in groups]))
    safe = [p for each in open if (p := each.confidence) is not None]
    return Review(files, pages, {least: sum(p >= least for p in safe) for least in THRESHOLDS})


def _sentence(findings: list[Finding], keys: dict[str, str]) -> Sentence:
    context, entries, done = findings[0].context, [], 0
    for each in findings:
        entries.append(Entry(each, context[done : each.offset], keys[each.id]))
        done = each.offset + len(each.word)
    return Sentence(entries, context[done:])
