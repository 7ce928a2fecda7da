"""The checkers that a project has."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from segue.checkers.accents import config
from segue.checks.checker import Checker, Skip
from segue.checks.file import File
from segue.checks.finding import RULES, Finding, Source
from segue.contract import SegueError
from segue.runtime.project import Project


def _audit(project: Project, options: Mapping[str, str]) -> Checker:
    """The engine is loaded only where it is on."""
    if config.is_off(project, options):
        return Checker(config.NAME, config.CODE, lambda source: False, lambda job: (), "words")
    from segue.checkers.accents import checker

    return checker.load(project, options)


def speller(file: File) -> Callable[[Finding, str], Finding]:
    """For `decide`, which needs the engine only to give a word a spelling that was not offered."""
    from segue.checkers.accents import respell

    return respell.speller(file)


BUILT_IN: list[Callable[[Project, Mapping[str, str]], Checker]] = [_audit]
"""Those of `audit` and the hook. Each is made from the settings and an `Output`'s `options`."""


def built_in(project: Project, options: Mapping[str, str]) -> list[Checker]:
    return [load(project, options) for load in BUILT_IN]


def within_settings(project: Project, options: Mapping[str, str]) -> list[Checker]:
    """The built-in ones, each leaving what `[audit] exclude` names. That is for them alone."""
    chooser = config.chooser(project)

    def takes(checker: Checker, source: Source) -> bool | Skip:
        if chooser.excludes(project.located(source.stored or "")):
            return Skip("excluded", RULES["excluded"])
        return checker.takes(source)

    return [
        replace(checker, takes=partial(takes, checker)) for checker in built_in(project, options)
    ]


def every(project: Project, options: Mapping[str, str]) -> list[Checker]:
    """Those of `check`. This loads the project's agents."""
    from segue.checkers import configured

    own = within_settings(project, options)
    others = configured.load(project, [checker.name for checker in own], options)
    return others if "quick" in options else own + others


def code_of_every(project: Project) -> str:
    """Differs once any checker of `check` is another."""
    try:
        return " ".join(checker.code for checker in every(project, {}))
    except SegueError:
        return ""  # The check itself says what is wrong with the settings.
