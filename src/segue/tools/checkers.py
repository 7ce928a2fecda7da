"""The checkers that a project has."""

from collections.abc import Callable, Mapping

from segue.checks.checker import Checker
from segue.runtime.project import Project
from segue.tools.accents import checker as accents

BUILT_IN: list[Callable[[Project, Mapping[str, str]], Checker]] = [accents.load]
"""Those of `audit` and the hook. Each is made from the settings and an `Output`'s `options`."""


def built_in(project: Project, options: Mapping[str, str]) -> list[Checker]:
    return [load(project, options) for load in BUILT_IN]
