"""Which files the accent auditor takes, and how it gets through many."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from segue import accents
from segue.accents.usage import varies
from segue.accents.vocabulary import DictionaryError, Policy
from segue.checkers.accents import config, examined, links, matched, strings
from segue.checkers.accents.examine import (
    RULES,
    examine,
    is_foreign,
    language_is_off,
    seems_to_be,
)
from segue.checkers.accents.generated import has_notice
from segue.checkers.accents.policy import policy_of
from segue.checks.checker import Checker, Job, Result, Skip
from segue.checks.file import File
from segue.checks.finding import Finding, Source
from segue.checks.questions import neighbours
from segue.contract import SegueError
from segue.runtime.files.workspace import Workspace
from segue.runtime.project import Project
from segue.runtime.system import parallel

_IN_CODE = frozenset(("literal", "identifier", "string"))
"""The rules that ask because a program may depend on the word, though its spelling is known."""
_WORTH_A_POOL = {"fork": 300_000, "spawn": 1_000_000}
"""The characters of text from which a pool saves time. A spawned process loads all data anew."""


def load(project: Project, options: Mapping[str, str]) -> Checker:
    policy, in_strings = policy_of(project, options), config.load(project).strings

    def check(job: Job) -> Iterator[Result]:
        try:
            yield from examined.results(
                job.turn, job.files, policy, partial(_examine_all, policy=policy)
            )
        except DictionaryError as error:
            raise SegueError(
                str(error), "Name a Hunspell .dic file that has its .aff beside it."
            ) from None

    def guard(turn: Workspace, judged: Sequence[tuple[File, Result]]) -> Iterator[Result]:
        steps = links.guard, partial(strings.guard, in_strings), partial(matched.guard, policy)
        for step in steps:
            results = step(turn, judged)
            judged = [(file, new) for (file, _), new in zip(judged, results, strict=True)]
        for _, result in judged:
            yield result._replace(
                findings=[_as_question(policy, found) for found in result.findings]
            )

    code = config.code_with_engine()
    return Checker(config.NAME, code, partial(_takes, policy), check, "words", guard=guard)


def _takes(policy: Policy, source: Source) -> bool | Skip:
    if source.origin not in ("", "own"):
        return Skip(source.origin, RULES[source.origin])
    if not source.format:
        return Skip("unknown-kind", "", doubt=partial(_doubt, policy, source))
    if is_foreign(source.language, policy):
        installed = accents.code_of(source.language or "") in accents.codes()
        doubt = partial(_doubt, policy, source) if installed else None
        return Skip("foreign-file", RULES["foreign-file"], True, doubt)
    return True


def _doubt(policy: Policy, source: Source, text: str) -> str | None:
    declared = accents.code_of(source.language or "und")
    among = [code for code in accents.codes() if declared in (code, "und")]
    if has_notice(text, source.format) or not (tag := accents.lacking_accents(text, among)):
        return None
    return language_is_off(tag, policy) if source.format else seems_to_be(tag)


def _as_question(policy: Policy, finding: Finding) -> Finding:
    """With what entries must share to be asked as one: more, if the spelling is less sure."""
    if finding.verdict != "REVIEW":
        return finding
    shared = [finding.rule if finding.rule in _IN_CODE else ""]
    if finding.candidates[0].p < 0.9:
        shared += neighbours(finding)
    elif any(varies(accents.load(tag), finding.word) for tag in policy.languages):
        shared.append(neighbours(finding)[1])
    return replace(finding, group="\0".join(shared), always_asked=finding.rule in _IN_CODE)


def _examine_all(files: Sequence[File], policy: Policy) -> Iterator[Result]:
    """Examine the files in order, on several cores if there is enough text."""
    size, work = sum(len(file.text) for file in files), partial(examine, policy=policy)
    method = parallel.start_method() if len(files) > 1 and size >= _WORTH_A_POOL["fork"] else None
    if method is None or size < _WORTH_A_POOL[method]:
        return map(work, files)
    if method == "fork":
        accents.warm(policy)
    return parallel.mapped(work, files, method)
