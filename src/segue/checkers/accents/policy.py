"""The `[audit]` settings and a turn's options, as the engine takes them."""

from collections.abc import Mapping
from unicodedata import normalize

from segue import accents
from segue.accents import Policy
from segue.checkers.accents.config import Section, load, word_list
from segue.contract import SegueError
from segue.runtime.project import Project


def policy_of(project: Project, options: Mapping[str, str]) -> Policy:
    section = load(project)
    dictionary = options.get("dictionary") or section.dictionary
    policy = Policy(
        ignore=_words(section.ignore),
        words=_words(section.words),
        dictionary=str(word_list(project.root / dictionary)) if dictionary else None,
        variant=section.variant,
        languages=_languages(options.get("language"), section),
    )
    if section.always_ask is not None:
        policy = policy._replace(always_ask=_words(section.always_ask))
    return policy


def _languages(option: str | None, section: Section) -> tuple[str, ...]:
    tags = [tag.strip() for tag in option.split(",")] if option else section.languages
    remedy = "Correct --language." if option else "Correct `languages` under [audit]."
    try:
        for tag in tags:
            accents.load(tag)
    except ValueError as error:
        raise SegueError(str(error), remedy) from None
    return tuple(tags)


def _words(words: list[str]) -> frozenset[str]:
    return frozenset(normalize("NFC", word) for word in words)
