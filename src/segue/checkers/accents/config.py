"""The audit's name, code hash and `[audit]` settings. Nothing here loads the engine."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from segue.checks.choose import Chooser
from segue.checks.finding import Probability
from segue.ledger.records import digest
from segue.runtime.files.workspace import Workspace
from segue.runtime.project import Project
from segue.runtime.tool.hashes import hash_of

NAME = "audit"
CODE = hash_of("checks", "checkers/accents", "tools/checking.py", "tools/decide.py")
"""What `audit`, `check` and `decide` run even where the audit is off."""


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    ignore: list[str] = []
    words: list[str] = []
    always_ask: list[str] | None = None
    exclude: list[str] = []
    dictionary: str | None = None
    variant: Literal["pt-BR", "pt-PT"] = "pt-BR"
    languages: tuple[str, ...] = ("pt-BR",)
    strings: Literal["fix", "review", "skip"] = "fix"
    accept_above: Probability | None = None


def code_with_engine() -> str:
    return digest(f"{CODE} {hash_of('accents', 'prose')}".encode())


def load(project: Project) -> Section:
    return project.settings.section("audit", Section)


def chooser(project: Project, format: str | None = None) -> Chooser:
    return Chooser(project, load(project).exclude, format)


def is_off(project: Project, options: Mapping[str, str]) -> bool:
    return not load(project).languages and not options.get("language")


def language_option(tags: Sequence[str] | None) -> dict[str, str]:
    """`--language`, however often it was given, as one of a turn's options."""
    return {"language": ",".join(tags)} if tags else {}


def locate_dictionary(turn: Workspace, name: str) -> str:
    """Return the dictionary's absolute path, since `decide` may run in another folder."""
    path = turn.locate(name)
    for file in (word_list(path), word_list(path).with_suffix(".aff")):
        turn.locate(file)  # Either may be a link that leads outside a served folder.
    return str(path)


def word_list(path: Path) -> Path:
    """As with Hunspell itself, the pair may be named by either file or by their stem."""
    if path.suffix.lower() == ".dic":
        return path
    return path.with_name(f"{path.name.removesuffix('.aff')}.dic")
