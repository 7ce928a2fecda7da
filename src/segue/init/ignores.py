"""Keeps what Segue writes from failing the project's own formatters and linters."""

import re
from collections.abc import Collection

from segue.checkers.configuration import text_of
from segue.checks import patterns
from segue.init.plan import Plan
from segue.runtime.project import STATE

_LINTS_JSON = r"@eslint/json|eslint-plugin-json"


def set_up(plan: Plan, presets: Collection[str]) -> None:
    """These programs would read the artifacts, in spite of the state folder's `.gitignore`."""
    names = set()
    if "prettier" in presets:
        names.add(".prettierignore" if plan.has(".prettierignore") else ".gitignore")
    if "biome" in presets:
        names.add(".gitignore")
        settings = "".join(map(text_of, plan.root.glob("*biome.json*")))
        if not re.search(rf'"useIgnoreFile"\s*:\s*true|{re.escape(STATE)}', settings):
            plan.left.append(f"Biome will read {STATE}/: exclude that folder in its configuration")
    if "eslint" in presets and (
        settings := "".join(map(text_of, plan.root.glob("eslint.config.*")))
    ):
        names.add(".gitignore")  # A shared configuration may lint JSON, and leave what is listed.
        if re.search(_LINTS_JSON, settings) and not re.search(
            f"gitignore|{re.escape(STATE)}", settings
        ):
            plan.left.append(f"ESLint will read {STATE}/: ignore that folder in its configuration")
    for name in sorted(names):
        plan.edit(name, f"{STATE}/", _with_state)


def _with_state(text: str) -> str:
    if patterns.covers(patterns.parse(text.splitlines()), STATE, is_folder=True):
        return text
    return f"{text}{STATE}/\n" if text.endswith("\n") or not text else f"{text}\n{STATE}/\n"
