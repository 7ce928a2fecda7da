"""Segue's own settings."""

from segue.runtime.project import Project
from segue.tools.init.plan import Plan

_NEW = "# Segue's settings. This file also marks the top of the project.\nversion = 1\n"


def set_up(plan: Plan, project: Project) -> None:
    if not project.settings_file.exists():
        plan.edit(project.settings_file.name, "the settings", lambda _: _NEW)
