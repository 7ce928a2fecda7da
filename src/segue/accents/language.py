"""What the engine needs to know about a language, and how one is found.

A language is a folder in `languages/`: its data files, and an `__init__.py` with a `LANGUAGE`.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from segue.accents.forms import Entry, Form, Listing, Use, Word
from segue.accents.sentences import token_pattern

_FOLDER = Path(__file__).with_name("languages")


class Cues(NamedTuple):
    """Words, without their accents, which show that another word is the name of something."""

    naming: frozenset[str]
    """Nouns that a name follows at once: "variable", "table"."""
    mentioning: frozenset[str]
    """Words that introduce a word itself: "type", "spell"."""
    distant: frozenset[str]
    """More words that a name may follow, further off."""
    grammar: frozenset[str]
    """Articles, prepositions and the like, which an identifier seldom follows."""
    conjunctions: frozenset[str]
    """What joins the last item of a list."""
    renaming: tuple[str, ...]
    """How the forms of "rename" begin."""
    renamed_to: frozenset[str]
    """The "from" and "to" that follow them."""
    noun_endings: tuple[str, ...] = ()
    """Endings, with their accents, of nouns that the dictionary may not tag as such."""


class Variant(NamedTuple):
    """A second standard of spelling, which accents some words otherwise than the lexicon does."""

    is_declared: Callable[[str], bool]
    """Whether a tag asks for it."""
    respell: Callable[[str], str]
    """Turn one of the lexicon's forms into this standard's."""
    evidence: Callable[[Word], int]
    """1 for a word that points to this standard, -1 for one that points away, and otherwise 0."""


class Language(NamedTuple):
    """One language's rules. Patterns are matched against lower-case letters without accents."""

    tag: str
    """Its name in the `languages` setting."""
    name: str
    folder: Path
    letters: str
    """The lower-case letters that it has beyond a to z."""
    frequencies: tuple[str, ...]
    """Eight codes of wordfreq: its own, English, its closest neighbour, and five more."""
    signs: str
    """A pattern for common words that have lost an accent, which raw text is searched for."""
    endings: Mapping[str, str]
    """Endings that call for an accent even in a word that the dictionary lacks."""
    cues: Cues
    elisions: str = "(?!)"
    """A pattern for what an apostrophe may join to the next word: the `l` of `l'été`."""
    particles: str = "(?!)"
    """A pattern for what a hyphen may join to a word without changing its accents."""
    pronouns: str = ""
    """A pattern for hyphenated pronouns that do change a verb's accents, and so join its token."""
    verb_spellings: Callable[[str], dict[str, Listing] | None] = lambda key: None
    """The forms of a key that `pronouns` made, or None for any other key."""
    is_certain_verb: Callable[[str, Use], bool] = lambda key, use: False
    """Whether such a key can only stand for its one accented form."""
    is_stem: Callable[[str], bool] = lambda form: False
    """Whether a form that is listed as a word may be no more than a verb before its `pronouns`."""
    both_right: Callable[[str, str], bool] = lambda typed, form: False
    """Whether two listed spellings are one word, which may be written either way."""
    is_regular: Callable[[str, Form], bool] = lambda typed, form: False
    """Whether a spelling that the dictionary lacks is a regular inflection of a listed form."""
    is_regional: Callable[[str, Form], bool] = lambda typed, form: False
    """Whether a listed bare word is how some regions say `form`, and so sound in accented text."""
    unlisted_neighbour: Callable[[Entry, float], float] = lambda entry, zipf: 0.0
    """Guess a word's Zipf frequency in a close language that wordfreq lacks, from its own."""
    variant: Variant | None = None
    bare_capitals: bool = False
    """Whether many careful writers leave the accent off a capital, though the rules want it."""
    bare_names: float = 0.02
    """The least chance that a name is meant bare. It is 0 if the training text shows how often."""
    caution: float = 0.0
    """Log odds for the typed form in a close call, so that accepting spoils fewer right words."""
    slips: float = 1.0
    """By how many powers of ten a word on the web outnumbers the same word typed without accents,
    at the least. If the bare letters are more common than that, they are also used on purpose."""

    # Compare by identity: a language is made once, and must be hashable to be the key of a cache.
    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__  # type: ignore[misc]

    @property
    def code(self) -> str:
        return self.folder.name

    @property
    def token(self) -> re.Pattern[str]:
        return token_pattern(self.pronouns)

    def is_bare_capital(self, typed: str, form: str) -> bool:
        """Whether `typed` opens with a capital that custom leaves without the accent of `form`."""
        is_bare = typed[0].isascii() and typed[0].isupper()
        return self.bare_capitals and is_bare and not form[0].isascii()

    def can_write(self, word: str) -> bool:
        """Whether a lower-case word has only this language's letters."""
        return all(letter.isascii() or letter in self.letters for letter in word)


@lru_cache(maxsize=256)  # It saves about 1% of the audit of stripped text.
def code_of(tag: str) -> str:
    """Return the language in a BCP 47 tag, or in a locale name such as `pt_BR.UTF-8`."""
    code = re.split("[-_.@]", tag.lower())[0]
    return {"por": "pt", "spa": "es", "fra": "fr"}.get(code, code)


@cache
def codes() -> tuple[str, ...]:
    """Return the languages that are installed."""
    return tuple(sorted(path.parent.name for path in _FOLDER.glob("*/__init__.py")))


@cache  # It saves about 2% of the audit of stripped text.
def load(tag: str) -> Language:
    """Return a language's rules, with none of its data. Raises ValueError for an unknown tag."""
    if (code := code_of(tag)) not in codes():
        known = ", ".join(load(code).tag for code in codes())
        raise ValueError(f"Segue can't audit the language {tag!r}. Choose from {known}.")
    language: Language = import_module(f"segue.accents.languages.{code}").LANGUAGE
    return language
