"""The `[audit]` settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal
from unicodedata import normalize

from msgspec import Struct

from segue import accents
from segue.accents import Policy
from segue.checks.choose import Chooser
from segue.checks.finding import Probability
from segue.contract import SegueError
from segue.runtime.files.workspace import Workspace
from segue.runtime.project import Project


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    ignore: list[str] = []
    words: list[str] = []
    always_ask: list[str] | None = None
    exclude: list[str] = []
    dictionary: str | None = None
    variant: Literal["pt-BR", "pt-PT"] = "pt-BR"
    languages: tuple[str, ...] = Policy().languages
    strings: Literal["fix", "review", "skip"] = "fix"
    accept_above: Probability | None = None


def load(project: Project) -> Section:
    return project.settings.section("audit", Section)


def chooser(project: Project, format: str | None = None) -> Chooser:
    return Chooser(project, load(project).exclude, format)


def is_off(project: Project, options: Mapping[str, str]) -> bool:
    return not load(project).languages and not options.get("language")


def policy(project: Project, options: Mapping[str, str]) -> Policy:
    section = load(project)
    dictionary = options.get("dictionary") or section.dictionary
    policy = Policy(
        ignore=_words(section.ignore),
        words=_words(section.words),
        dictionary=str(_word_list(project.root / dictionary)) if dictionary else None,
        variant=section.variant,
        languages=_languages(options.get("language"), section),
    )
    if section.always_ask is not None:
        policy = policy._replace(always_ask=_words(section.always_ask))
    return policy


def language_option(tags: Sequence[str] | None) -> dict[str, str]:
    """`--language`, however often it was given, as one of a turn's options."""
    return {"language": ",".join(tags)} if tags else {}


def _languages(option: str | None, section: Section) -> tuple[str, ...]:
    tags = [tag.strip() for tag in option.split(",")] if option else section.languages
    remedy = "Correct --language." if option else "Correct `languages` under [audit]."
    try:
        for tag in tags:
            accents.load(tag)
    except ValueError as error:
        raise SegueError(str(error), remedy) from None
    return tuple(tags)


def locate_dictionary(turn: Workspace, name: str) -> str:
    """Return the dictionary's absolute path, since `decide` may run in another folder."""
    path = turn.locate(name)
    for file in (_word_list(path), _word_list(path).with_suffix(".aff")):
        turn.locate(file)  # Either may be a link that leads outside a served folder.
    return str(path)


def _word_list(path: Path) -> Path:
    """As with Hunspell itself, the pair may be named by either file or by their stem."""
    if path.suffix.lower() == ".dic":
        return path
    return path.with_name(f"{path.name.removesuffix('.aff')}.dic")


def _words(words: list[str]) -> frozenset[str]:
    return frozenset(normalize("NFC", word) for word in words)
