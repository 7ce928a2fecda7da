"""The names that a change gave anew, so that a message which holds one can be known again."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from segue.checks.patch import hunks
from segue.checks.run_output import HEADING
from segue.runtime.system.paths import relative

_NAME = re.compile(r"[^\W\d]\w*")
_DECLARES = (
    r"\b(?:def|fn|func|function)\b(?:(?!\):)[^={\"'])*$"
    r"|\b(?:class|let|const|var|type|struct|enum|interface|mod|as|for) +$"
)
_TITLE = r"""\b(?:(describe|context|suite)|it|test|Run)\(\s*(["'`])(.{1,200}?)\2"""
"""The name of a test that is given as a string."""
_CLASS_OF_TESTS = r"(?m)^ *class (Test\w*)"
_NAMES_A_TEST = rf"{HEADING}|\s*([×✕✘❯]|Test: |FAILED )"
_SPLIT_INTO_CASES = {
    ".go": (".Run(", r"(?m)^ +--- FAIL: \S+/.*", ""),
    ".py": ("parametrize(", r"(?m)^((?:_+|FAILED) [^\s\[]+)\[.*?\](?= _|$| - )", r"\1"),
}
"""By the kind of file: the call that splits a test, and how to take a case's name from a report."""


class Renamed(NamedTuple):
    """The earlier name, and whether the file held the new one already."""

    name: str
    was_taken: bool


def between(before: str, now: str) -> dict[str, Renamed]:
    """The earlier name for each new one that a line declares, if only its names have changed."""
    changes, known = hunks(before, now), set(_NAME.findall(before))
    found = _retitled(before, now)
    taken = _declared("\n".join(before[hunk.start : hunk.end] for hunk in changes))
    more = _declared("\n".join(hunk.text for hunk in changes)) - taken
    for hunk in changes:
        earlier: dict[str, list[str]] = defaultdict(list)
        for line in reversed(before[hunk.start : hunk.end].splitlines()):
            earlier[_shape(line)].append(line)
        for line in hunk.text.splitlines():
            if like := earlier[_shape(line)]:
                for old, new in zip(_NAME.findall(like.pop()), _NAME.finditer(line), strict=True):
                    if new[0] != old and more[new[0]] and _is_declared(line, new):
                        found[new[0]] = Renamed(old, new[0] in known)
    suites = set(re.findall(_CLASS_OF_TESTS, now)) - known - found.keys()
    return found | {f'"{suite}': Renamed("", True) for suite in suites}


def removed(before: str, now: str) -> set[str]:
    """The names that are declared no more, but for those too short to tell anything."""
    return {name for name in _declared(before).keys() - _declared(now).keys() if name[2:]}


def _retitled(before: str, now: str) -> dict[str, Renamed]:
    """Each new title stands for one that is gone, in their order; a further suite's, for none.

    A quotation mark before it tells it from a name in the code.
    """
    old, new = ([title for *_, title in re.findall(_TITLE, text)] for text in (before, now))
    suites = {title for kind, _, title in re.findall(_TITLE, now) if kind and title not in old}
    same = set(old) & set(new)
    gone, added = ([title for title in own if title not in same] for own in (old, new))
    paired = {title: Renamed(was, False) for was, title in zip(gone, added, strict=False)}
    every = dict.fromkeys(suites, Renamed("", True)) | paired
    return {f'"{title}': was for title, was in every.items()}


def _declared(text: str) -> Counter[str]:
    lines = text.splitlines()
    return Counter(
        name[0] for line in lines for name in _NAME.finditer(line) if _is_declared(line, name)
    )


def _shape(line: str) -> str:
    return _NAME.sub("_", line).strip()


def _is_declared(line: str, name: re.Match[str]) -> bool:
    """A wrong name in place of another is no rename."""
    lead, rest = line[max(0, name.start() - 200) : name.start()], line[name.end() : name.end() + 80]
    return bool((not lead.strip() and re.match(r" *:?=[^=]", rest)) or re.search(_DECLARES, lead))


def undone(names: Mapping[str, str], in_prose: bool, text: str) -> str:
    """`text` with the earlier names. A plain word between two others may be a message's own."""

    def earlier(name: re.Match[str]) -> str:
        is_plain = name[0].isalpha() and name[0].islower() and name.start()
        is_prose = is_plain and text[name.start() - 1] == text[name.end() : name.end() + 1] == " "
        return name[0] if is_prose and not in_prose else names.get(name[0], name[0])

    for title in (name for name in names if name.startswith('"')):
        text = _with_title(title[1:], names[title], text)
    return _NAME.sub(earlier, text)


def _with_title(new: str, old: str, text: str) -> str:
    """Only where a line names a test: a title may be a word of a message or a path too."""

    def renamed(line: str) -> str:
        if new in line and (line.strip(" :\r\n") == new or re.match(_NAMES_A_TEST, line)):
            joint = "" if old else r"( [›>] |\.|::)?"
            return re.sub(rf"(?<!\w){re.escape(new)}(?!\w){joint}", lambda _: old, line)
        return line

    return "".join(map(renamed, text.splitlines(keepends=True))) if new in text else text


def modules(new: Path, old: Path) -> list[tuple[str, str]]:
    """Each as it begins a class's name, and in quotes. A bare one could be a variable."""
    outside = (folder for folder in new.parents if not (folder / "__init__.py").exists())
    top = next(outside, new.parent)
    lead = "<" if top == new.parent else ""

    def dotted(path: Path) -> str:
        parts = Path(relative(path, top)).with_suffix("").parts
        return ".".join(parts).removesuffix(".__init__")

    return [
        (form.format(dotted(new)), form.format(dotted(old))) for form in (f"{lead}{{}}.", "'{}'")
    ]


def without_cases(output: str, texts_of: Callable[[str], list[tuple[str, str]]]) -> str:
    """`output` as it may have been before a test was split into cases.

    `texts_of` has the edited files of a kind, before and now.
    """
    for suffix, (call, named, plain) in _SPLIT_INTO_CASES.items():
        texts = texts_of(suffix) if re.search(named, output) else ()
        if sum(now.count(call) - before.count(call) for before, now in texts) > 0:
            output = re.sub(named, plain, output)
    return output
