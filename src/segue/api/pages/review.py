"""An audit's open entries, laid out for review: by file, by sentence, in reading order."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

import msgspec

from segue.api import Runtime, project_of
from segue.api.pages import Pages
from segue.contract import Contract, SegueError
from segue.ledger import artifacts
from segue.ledger.records import Turn, digest
from segue.tools.audit.finding import Finding, Output
from segue.tools.audit.kept import key_of

PAGE = 300
THRESHOLDS = (0.99, 0.95, 0.9, 0.8)


@dataclass(frozen=True)
class Entry:
    """`lead` is the text since the entry before. `key` names the entry in any later audit too."""

    finding: Finding
    lead: str
    key: str

    @property
    def confidence(self) -> float | None:
        return _confidence(self.finding)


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


def has_findings(turn: Turn) -> bool:
    return turn.tool.name in ("audit", "decide") and "review" in turn.contract.data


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
    findings = msgspec.convert(artifacts.output_of(project.ledger, turn), Output).findings
    open = [each for each in findings if each.is_open]
    pages = Pages(page, PAGE, len(open))
    seen: Counter[str] = Counter()

    def key(each: Finding) -> str:
        place = f"{project.root}\0{each.path}\0{key_of(each.context, each.offset)}\0{each.word}"
        seen[place] += 1  # A file may repeat a sentence.
        return digest(f"{place}\0{seen[place]}".encode(errors="replace"))[:24]

    keys = {each.id: key(each) for each in open[: pages.end]}
    files = []
    for path, in_file in groupby(pages.of(open), lambda each: each.path):
        groups = groupby(in_file, lambda each: (each.passage, each.start - each.offset))
        files.append((path, [_sentence(list(group), keys) for _, group in groups]))
    safe = [p for p in map(_confidence, open) if p is not None]
    return Review(files, pages, {least: sum(p >= least for p in safe) for least in THRESHOLDS})


def _confidence(finding: Finding) -> float | None:
    """The first candidate's; None if it would break a link, so that no threshold takes it."""
    best = finding.candidates[0]
    return best.p if not finding.breaks_link or best.text == finding.word else None


def _sentence(findings: list[Finding], keys: dict[str, str]) -> Sentence:
    context, entries, done = findings[0].context, [], 0
    for each in findings:
        entries.append(Entry(each, context[done : each.offset], keys[each.id]))
        done = each.offset + len(each.word)
    return Sentence(entries, context[done:])
