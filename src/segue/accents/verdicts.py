"""Give each word of a Portuguese sentence its verdict, its rule and its candidates."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from segue.accents import guards, language, naming
from segue.accents.document import Sentence
from segue.accents.entries import Entry, Form
from segue.accents.sentences import TOKEN
from segue.accents.spelling import adds_marks, in_case_of
from segue.accents.vocabulary import JUDGED_RIGHT, Judgement, Policy, RankedSpelling, Text, Verdict
from segue.accents.words import Word, Words

if TYPE_CHECKING:
    from segue.accents.context import Odds

_Ruling = tuple[Verdict, str, dict[str, float]]
"""A verdict, its rule, and the probability of each lower-case spelling."""

_DOUBT = {"literal": 0.1, "identifier": 0.1, "unsure-language": 0.2}
"""The chance that a guard is right, which the model, trained on plain prose, can't know."""

_BRAZILIAN = re.compile("[êô](?=[mn][aeiou])|(?<=[^cuv])(?<!^[dl])(?<!cr)[êô](?=s?$)(?<!ês)(?!s)")
_ACUTE = {"ê": "é", "ô": "ó"}
_QUIET = ("right", "kept", "ambiguous")
_FOREIGN_PHRASE = -3.0


@dataclass
class DocumentVerdicts:
    """Gives one document's verdicts, a sentence at a time."""

    text: Text
    sentences: list[Sentence]
    known: Words
    policy: Policy
    reported: set[str] = field(default_factory=set)
    """Words already given a SKIP: once in a document is enough."""

    @cached_property
    def names(self) -> set[str]:
        return guards.names_in(self.sentences)

    @cached_property
    def accented(self) -> bool:
        """Whether most of the document's words of one spelling have their accents."""
        states = Counter(word.state for sentence in self.sentences for word in sentence.words)
        return states["kept"] > states["dropped"]

    def _is_named(self, sentence: Sentence, position: int, form: Form) -> bool:
        words = sentence.words
        accented = self.accented or not all(word.text.isascii() for word in words if word.entry)
        return naming.is_named(words, position, form, accented)

    def judgements(self, sentence: Sentence, listed: Mapping[int, "Odds"]) -> Iterator[Judgement]:
        """Yield a sentence's findings. `listed` has the odds of the words that the model chose."""
        source, span = self.text.passages[sentence.passage].text, (sentence.start, sentence.end)
        starts: list[int] = []
        for position, word in enumerate(sentence.words):
            fresh = word.skip and word.text.lower() not in self.reported
            if not (fresh or position in listed or word.state in ("dropped", "mismarked")):
                continue
            starts = starts or [token.start() for token in TOKEN.finditer(source, *span)]
            ruling = self._rule(sentence, position, starts[position], listed.get(position))
            if not ruling and fresh and word.skip:
                ruling = "SKIP", word.skip, {}
            if not ruling or (ruling[0] == "SKIP" and word.text.lower() in self.reported):
                continue
            verdict, rule, odds = ruling
            if verdict == "SKIP":
                self.reported.add(word.text.lower())
            ranked = _candidates(word, odds) if odds else ()
            yield Judgement(
                sentence.passage, starts[position], word.text, verdict, rule, ranked, span
            )

    def _rule(
        self, sentence: Sentence, position: int, start: int, odds: "Odds | None"
    ) -> _Ruling | None:
        word = sentence.words[position]
        if not word.entry or not (odds or word.state in ("dropped", "mismarked")):
            return None
        entry, typed = word.entry, word.text.lower()
        passage = self.text.passages[sentence.passage]
        european = language.is_european(
            passage.language or self.text.language, self.policy.variant == "pt-PT"
        )
        if (
            european
            and word.state == "mismarked"
            and not any(adds_marks(typed, f.text) for f in entry.forms)
        ):
            return None
        chances = _chances(word, entry, odds)
        phrase = guards.phrase_margin(sentence.words, position)
        asked = word.state == "mismarked" or not odds or odds.doubted or odds.always
        if phrase < _FOREIGN_PHRASE:
            if word.state == "dropped":
                return "SKIP", "foreign", {}
            asked = False

        rule = _review_rule(word, entry, odds)
        if european and (variants := _european(chances)) != chances:
            rule, chances = "variant", variants
        elif word.state == "dropped" and entry.certain:
            guard = self._guard(sentence, position, start, entry.certain, phrase)
            if not guard:
                return "FIX", "missing-accent", {entry.certain.text: 1.0}
            rule, asked = (
                guard,
                asked or guard != "capitalised" or guards.opens_sentence(sentence, position),
            )
        if not asked:
            return ("REVIEW", JUDGED_RIGHT, chances) if self.text.review_all else None
        doubt = _DOUBT.get(rule, 0.0)
        if (
            entry.forms[1:]
            and typed == entry.key
            and self._is_named(sentence, position, entry.forms[1])
        ):
            doubt = max(doubt, _DOUBT["identifier"])
        if passage.kind == "literal":
            # A string without a space is more often a key than something to be shown.
            doubt = _DOUBT["literal"] if " " in passage.text else 0.7
        chances = {form: p * (1 - doubt) + doubt * (form == typed) for form, p in chances.items()}
        return "REVIEW", rule, chances

    def _guard(
        self, sentence: Sentence, position: int, start: int, form: Form, phrase: float
    ) -> str | None:
        """Return the rule that keeps a word of one spelling from being fixed, if any does."""
        word, passage = sentence.words[position], self.text.passages[sentence.passage]
        if word.shape != "lower" and guards.may_be_name(sentence, position, form, self.names):
            return "capitalised"
        if passage.kind == "literal":
            return "literal"
        borrowed = guards.may_be_borrowed(sentence.words, position)
        if borrowed or sentence.margin < language.SURE or phrase < -1.0:
            return "unsure-language"
        glued = guards.may_be_identifier(
            passage.text, start, start + len(word.text), form.text, self.known
        )
        return "identifier" if glued or self._is_named(sentence, position, form) else None


def _chances(word: Word, entry: Entry, odds: "Odds | None") -> dict[str, float]:
    """Return the probability of each form, the typed one included."""
    if odds:
        chances = {form.text: p for form, p in zip(entry.forms, odds.forms, strict=False)}
    else:
        chances = {(entry.certain or entry.forms[0]).text: 1.0}
    typed = word.text.lower()
    if typed not in chances:
        # The model knows nothing of this spelling. A name's is often deliberate.
        share = 0.3 if word.shape != "lower" else 0.02 if word.state == "mismarked" else 0.002
        chances = {form: p * (1 - share) for form, p in chances.items()} | {typed: share}
    return chances


def _review_rule(word: Word, entry: Entry, odds: "Odds | None") -> str:
    if not word.text.isascii():
        return "wrong-mark" if word.state == "mismarked" else "context"
    if odds and odds.always and not odds.doubted:
        return "always-ask"
    if (
        all(form.standing in ("seen", "regular") for form in entry.forms[1:])
        and word.shape == "lower"
    ):
        return "unlisted"
    if word.shape != "lower" and not (
        entry.forms[0].standing == "word" and entry.forms[0].use.lower
    ):
        return "capitalised"
    return "context" if entry.forms[0].standing == "word" else "other-use"


def _european(chances: dict[str, float]) -> dict[str, float]:
    """Give most of each form's chance to its probable spelling in Portugal, where that differs."""
    shared = dict(chances)
    for form, p in chances.items():
        if (variant := _BRAZILIAN.sub(lambda vowel: _ACUTE[vowel[0]], form)) != form:
            shared[form] -= 0.9 * p
            shared[variant] = shared.get(variant, 0.0) + 0.9 * p
    return shared


def _candidates(word: Word, chances: dict[str, float]) -> tuple[RankedSpelling, ...]:
    """Rank the spellings, leaving out those that nobody would choose."""
    ranked = sorted(chances.items(), key=lambda chance: -chance[1])
    return tuple(
        RankedSpelling(in_case_of(word.text, form), round(p, 4))
        for rank, (form, p) in enumerate(ranked)
        if rank < 2 or p >= 0.001 or form == word.text.lower()
    )
