"""Which files the accent auditor takes, and how it gets through many."""

import os
import threading
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial

from segue import accents
from segue.accents import DictionaryError, Policy
from segue.accents.variation import varies
from segue.checks.checker import Checker, File, Guard, Result, Skip
from segue.checks.finding import Finding, Source
from segue.checks.questions import neighbours
from segue.contract import SegueError
from segue.runtime.project import Project
from segue.tools.accents import config, links, matched, strings
from segue.tools.accents.examine import NAME, RULES, SUSPECT, examine, is_foreign
from segue.tools.accents.generated import has_notice
from segue.tools.accents.respell import speller
from segue.tools.code import hash_of

CODE = hash_of(
    "checks", "tools/accents", "tools/audit.py", "tools/decide.py", "accents", "prose", "dependents"
)
_IN_CODE = frozenset(("literal", "identifier", "string"))
"""The rules whose doubt is not about spelling, but about what a program does with the word."""
_WORTH_A_POOL = 300_000
_shared: tuple[Sequence[File], Policy]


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
        own = not is_foreign(source.language) and not has_notice(text, "")
        return SUSPECT if own and accents.lacking_accents(text) else None

    in_code = partial(strings.guard, config.load(project).strings)
    guards: list[Guard] = [links.guard, in_code, matched.guard]
    fixed = "accent restored", "accents restored"
    return Checker(
        NAME,
        CODE,
        _takes,
        check,
        guards,
        suspects,
        _context_of,
        _IN_CODE,
        speller,
        contextual=True,
        fixed=fixed,
    )


def _takes(source: Source) -> bool | Skip:
    if source.origin not in ("", "own"):
        return Skip(source.origin, RULES[source.origin])
    if source.format and is_foreign(source.language):
        return Skip("foreign-file", RULES["foreign-file"], clean=True)
    return bool(source.format)


def _context_of(finding: Finding) -> Hashable:
    """The less sure the recommendation, the more of the context must be the same."""
    kind = finding.rule if finding.rule in _IN_CODE else ""
    if finding.candidates[0].p < 0.9:
        return kind, neighbours(finding)
    return kind, neighbours(finding)[1] if varies(finding.word, "pt-BR") else None


def _examine_all(files: Sequence[File], policy: Policy) -> Iterator[Result]:
    """In order; on several cores when there is enough text, and it is safe to fork."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    cores, size = min(cores, len(files), 8), sum(len(file.text) for file in files)
    if cores < 2 or size < _WORTH_A_POOL or threading.active_count() > 1:
        yield from (examine(file, policy) for file in files)
        return
    import multiprocessing

    global _shared
    _shared = files, policy
    accents.warm()
    try:
        with multiprocessing.get_context("fork").Pool(cores) as pool:
            chunk = max(1, len(files) // (32 * cores))
            yield from pool.imap(_examine_shared, range(len(files)), chunk)
    finally:
        del _shared


def _examine_shared(index: int) -> Result:
    files, policy = _shared
    return examine(files[index], policy)
