"""Which files the accent auditor takes, and how it gets through many."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial

from segue import accents
from segue.accents.usage import varies
from segue.accents.vocabulary import DictionaryError, Policy
from segue.checkers.accents import config, links, matched, strings
from segue.checkers.accents.examine import (
    NAME,
    RULES,
    examine,
    is_foreign,
    language_is_off,
    seems_to_be,
)
from segue.checkers.accents.generated import has_notice
from segue.checkers.accents.respell import speller
from segue.checks.checker import Checker, File, Guard, Result, Skip
from segue.checks.finding import Finding, Source
from segue.checks.questions import neighbours
from segue.contract import SegueError
from segue.runtime.project import Project
from segue.runtime.system import parallel
from segue.runtime.tool.hashes import hash_of

CODE = hash_of(
    "checks", "checkers/accents", "tools/checking.py", "tools/decide.py", "accents", "prose"
)
_IN_CODE = frozenset(("literal", "identifier", "string"))
"""The rules that ask because a program may depend on the word, though its spelling is known."""
_WORTH_A_POOL = {"fork": 300_000, "spawn": 1_000_000}
"""The characters of text from which a pool saves time. A spawned process loads all data anew."""


def load(project: Project, options: Mapping[str, str]) -> Checker:
    policy = config.policy(project, options)

    def check(files: Sequence[File]) -> Iterator[Result]:
        try:
            yield from _examine_all(files, policy)
        except DictionaryError as error:
            raise SegueError(
                str(error), "Name a Hunspell .dic file that has its .aff beside it."
            ) from None

    def suspects(source: Source, text: str) -> str | None:
        declared = accents.code_of(source.language or "und")
        among = [code for code in accents.codes() if declared in (code, "und")]
        if has_notice(text, source.format) or not (tag := accents.lacking_accents(text, among)):
            return None
        return language_is_off(tag, policy) if source.format else seems_to_be(tag)

    in_code = partial(strings.guard, config.load(project).strings)
    guards: list[Guard] = [links.guard, in_code, partial(matched.guard, policy)]
    return Checker(
        NAME,
        CODE,
        partial(_takes, policy),
        check,
        guards,
        suspects,
        partial(_context_of, policy),
        _IN_CODE,
        speller,
        contextual=True,
        fixed=("accent restored", "accents restored"),
    )


def _takes(policy: Policy, source: Source) -> bool | Skip:
    if source.origin not in ("", "own"):
        return Skip(source.origin, RULES[source.origin])
    if source.format and is_foreign(source.language, policy):
        installed = accents.code_of(source.language or "") in accents.codes()
        return Skip("foreign-file", RULES["foreign-file"], clean=True, suspect=installed)
    return bool(source.format)


def _context_of(policy: Policy, finding: Finding) -> Hashable:
    """What findings must share to be asked as one question: more, if the spelling is less sure."""
    kind = finding.rule if finding.rule in _IN_CODE else ""
    if finding.candidates[0].p < 0.9:
        return kind, neighbours(finding)
    varied = any(varies(accents.load(tag), finding.word) for tag in policy.languages)
    return kind, neighbours(finding)[1] if varied else None


def _examine_all(files: Sequence[File], policy: Policy) -> Iterator[Result]:
    """Examine the files in order, on several cores if there is enough text."""
    size, work = sum(len(file.text) for file in files), partial(examine, policy=policy)
    method = parallel.start_method() if len(files) > 1 and size >= _WORTH_A_POOL["fork"] else None
    if method is None or size < _WORTH_A_POOL[method]:
        return map(work, files)
    if method == "fork":
        accents.warm(policy)
    return parallel.mapped(work, files, method)
