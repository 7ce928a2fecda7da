"""Classify a token as typed, once, so that its later occurrences cost one dictionary look-up."""

from collections import defaultdict
from functools import lru_cache

from segue.accents import identify
from segue.accents.entries import entry_for
from segue.accents.features import shape_of
from segue.accents.forms import Dictionary, Entry, Shape, State, Word
from segue.accents.language import Language, load
from segue.accents.lexicon import open_dictionary, spellings
from segue.accents.spelling import adds_marks, key_of
from segue.accents.vocabulary import Policy

_MOST_WORDS, _LONG_TEXT = 100_000, 500_000


class Words(dict[str, Word]):
    """The words met so far in one language, under one policy. Looking a token up classifies it."""

    def __init__(self, language: Language, policy: Policy, dictionary: Dictionary | None) -> None:
        self.language = language
        self.dictionary = dictionary
        self.ignored = {word.lower() for word in policy.ignore}
        self.extra: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for word in sorted(policy.words):
            self.extra[key_of(word)] += (word,)
        self.entries: dict[str, Entry] = {}

    def __missing__(self, token: str) -> Word:
        word = self[token] = self._classify(token)
        return word

    def trim(self, words_read: int) -> None:
        """Forget all words once there are many, so that a server's memory stays bounded.

        Forget them after one long text too, whose findings need the memory.
        """
        if len(self) > _MOST_WORDS or words_read > _LONG_TEXT:
            self.clear()
            self.entries.clear()

    def _classify(self, token: str) -> Word:
        shape = shape_of(token)
        if shape == "other":
            foreign = (
                token.isalpha() and len(token) > 2 and not self.language.can_write(token.lower())
            )
            return Word(token, shape, scores=identify.OTHER if foreign else 0)
        typed, key = token.lower(), key_of(token)
        if not (entry := self.entries.get(key)):
            entry = self.entries[key] = entry_for(
                self.language, key, self.dictionary, self.extra.get(key, ())
            )
        if typed != key and not self.language.can_write(typed):
            return Word(token, shape, entry, scores=identify.OTHER)
        scores = identify.scores_of(self.language, entry, capitalised=shape != "lower")
        if typed in self.ignored:
            return Word(token, shape, entry, "skipped", scores, "ignored")
        if token in (vouched := self.extra.get(key, ())) or typed in vouched:
            return Word(token, shape, entry, "right", scores)
        if typed != key:
            return Word(token, shape, entry, self._marked_state(typed, shape, entry), scores)
        skip = _skip_rule(shape, entry)
        return Word(token, shape, entry, _bare_state(shape, entry, skip), scores, skip)

    def _marked_state(self, typed: str, shape: Shape, entry: Entry) -> State:
        if entry.certain and typed == entry.certain.text:
            return "kept"
        if any(typed == form.text for form in entry.forms):
            return "ambiguous"
        if typed in spellings(self.language, entry.key, self.dictionary):
            return "right"
        for form in entry.forms:
            if self.language.is_regular(typed, form) or self.language.both_right(typed, form.text):
                return "right"
        if entry.certain and adds_marks(typed, entry.certain.text):
            return "dropped"
        if any(adds_marks(typed, form.text) for form in entry.forms):
            return "mismarked"
        # A name may be spelt as its owner likes, so only a common word's marks are questioned.
        common = any(
            form.standing == "word" and (shape == "lower" or form.use.lower > form.use.capital)
            for form in entry.forms
        )
        return "mismarked" if common else "right"


def _bare_state(shape: Shape, entry: Entry, skip: str | None) -> State:
    if entry.certain:
        return "dropped"
    marked = entry.forms[1].use.zipf if entry.forms[1:] else None
    if marked is None or (skip == "loanword" and marked < min(4.0, entry.languages[1] - 1)):
        return "skipped" if skip else "right"
    return "ambiguous"


def _skip_rule(shape: Shape, entry: Entry) -> str | None:
    own, english, *_ = entry.languages
    bare = entry.forms[0]
    if len(entry.key) < 3 or "-" in entry.key:
        return None
    unknown = bare.standing == "none" and len(entry.forms) == 1
    if shape != "lower" and unknown:
        return "name"
    if english >= 3 and english > own + (bare.standing != "none"):
        return "loanword"
    return "term" if unknown else None


def languages_of(policy: Policy) -> list[Language]:
    """Return the languages that are on, each once."""
    return list(dict.fromkeys(map(load, policy.languages)))


def words_for(policy: Policy, language: Language) -> Words:
    """Return a language's classified words under a policy, which calls share."""
    languages = languages_of(policy)
    replaced = next((other for other in languages if other.code == "pt"), languages[0])
    path = policy.dictionary if language is replaced else None
    return _words(language, policy, open_dictionary(path) if path else None)


_words = lru_cache(maxsize=8)(Words)
