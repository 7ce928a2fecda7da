"""Give each word of a sentence its verdict, its rule and its candidates."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from segue.accents import fields, guards, identify, naming, variants
from segue.accents.document import Sentence
from segue.accents.forms import Entry, Form, Odds, Word
from segue.accents.language import Variant, code_of
from segue.accents.rules import AS_TYPED
from segue.accents.spelling import adds_marks, in_case_of
from segue.accents.vocabulary import JUDGED_RIGHT, Judgement, Policy, RankedSpelling, Text, Verdict
from segue.accents.words import Words, languages_of, words_for

_Ruling = tuple[Verdict, str, dict[str, float]]
"""A verdict, its rule, and the probability of each lower-case spelling."""

_DOUBT = {"literal": 0.1, "identifier": 0.1, "unsure-language": 0.2, "meant-bare": 0.1}
"""The chance that a word is right as typed when this guard holds. The model knows no guards."""

_FOREIGN_PHRASE = -3.0


@dataclass(eq=False, repr=False)
class DocumentVerdicts:
    """Gives the verdicts on a document's sentences in one language, a sentence at a time."""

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
    def spellings(self) -> set[str]:
        return {word.text.lower() for sentence in self.sentences for word in sentence.words}

    @cached_property
    def accented(self) -> bool:
        """Whether most of the document's words of one spelling have their accents."""
        states = Counter(word.state for sentence in self.sentences for word in sentence.words)
        return states["kept"] > states["dropped"]

    @cached_property
    def variant_by_words(self) -> float:
        variant = self.known.language.variant
        return variants.by_words(variant, self.sentences) if variant else 0.0

    def judgements(self, sentence: Sentence, listed: Mapping[int, Odds]) -> Iterator[Judgement]:
        """Yield a sentence's findings. `listed` has the odds of the words that the model chose."""
        source, span = self.text.passages[sentence.passage].text, (sentence.start, sentence.end)
        starts: list[int] = []
        for position, word in enumerate(sentence.words):
            fresh = word.skip and word.text.lower() not in self.reported
            if not (fresh or position in listed or word.state in ("dropped", "mismarked")):
                continue
            tokens = self.known.language.token.finditer(source, *span)
            starts = starts or [token.start() for token in tokens]
            ruling = self._rule(sentence, position, starts[position], listed.get(position))
            if not ruling and fresh and word.skip:
                ruling = "SKIP", word.skip, {}
            if not ruling or (ruling[0] == "SKIP" and word.text.lower() in self.reported):
                continue
            verdict, rule, odds = ruling
            if verdict == "SKIP":
                self.reported.add(word.text.lower())
            ranked = _candidates(word.text, tuple(odds.items()))
            yield Judgement(
                sentence.passage, starts[position], word.text, verdict, rule, ranked, span
            )

    def _rule(
        self, sentence: Sentence, position: int, start: int, odds: Odds | None
    ) -> _Ruling | None:
        word = sentence.words[position]
        if not word.entry or not (odds or word.state in ("dropped", "mismarked")):
            return None
        entry, typed = word.entry, word.text.lower()
        passage = self.text.passages[sentence.passage]
        phrase = guards.phrase_margin(sentence.words, position)
        asked = word.state == "mismarked" or not odds or odds.doubted or odds.always
        if phrase < _FOREIGN_PHRASE:
            if word.state == "dropped":
                return "SKIP", "foreign", {}
            asked = False
        if passage.kind == "data":
            return ("SKIP", "data-table", {}) if asked else None

        rule, chances = _review_rule(word, entry, odds), _chances(word, entry, odds)
        variant = self.known.language.variant
        mismarked = word.state == "mismarked"
        remarked = mismarked and not any(adds_marks(typed, form) for form in chances)
        differs = variant and any(variant.respell(form) != form for form in chances)
        share = self._variant_share(sentence, variant) if variant and (remarked or differs) else 0.0
        if share and remarked and (differs or share == variants.LIKELY):
            return None
        as_typed = self._as_typed(sentence, position, start)
        if variant and differs and share:
            rule, chances = "variant", variants.shared(variant, chances, share)
        elif word.state == "dropped" and entry.certain:
            guard = as_typed or self._guard(sentence, position, start, entry.certain, phrase)
            if not guard:
                return "FIX", "missing-accent", {entry.certain.text: 1.0}
            rule = guard
            asked = asked or guard != "capitalised" or guards.opens_sentence(sentence, position)
        if not asked:
            return ("REVIEW", JUDGED_RIGHT, chances) if self.text.review_all else None
        doubt, best = _DOUBT.get(rule, 0.0), max(chances, key=chances.__getitem__)
        if as_typed:
            rule, doubt = as_typed, AS_TYPED
        elif passage.kind == "literal" or self._may_be_identifier(sentence, position, start, best):
            doubt = max(doubt, _DOUBT["identifier"])
        elif self._may_be_meant_bare(sentence, position, best):
            doubt = max(doubt, _DOUBT["meant-bare"])
        elif guards.is_spelt_both_ways(word, best) and best not in self.spellings:
            doubt = max(doubt, self.known.language.bare_names)
        chances = {form: p * (1 - doubt) for form, p in chances.items()}
        chances[typed] += doubt
        return "REVIEW", rule, chances

    def _variant_share(self, sentence: Sentence, variant: Variant) -> float:
        """Return the chance that a sentence follows its language's second standard."""
        declared = self.text.tag_of(sentence.passage)
        if declared and re.search("[-_]", declared):
            tags = [declared]
        else:
            settings = (self.policy.variant, *self.policy.languages)
            tags = [tag for tag in settings if code_of(tag) == self.known.language.code]
        # A tag for the lexicon's own standard settles nothing: many templates have it by default.
        return variants.LIKELY if any(map(variant.is_declared, tags)) else self.variant_by_words

    def _as_typed(self, sentence: Sentence, position: int, start: int) -> str | None:
        """Return the rule by which a word is likelier right as typed than not, if any holds."""
        words, passage = sentence.words, self.text.passages[sentence.passage]
        word, cues = words[position], self.known.language.cues
        # A string without a space, or in capitals, is more often a key than something to be shown.
        keylike = passage.kind == "literal" and (" " not in passage.text or passage.text.isupper())
        if passage.kind == "key" or keylike or (word.entry and word.entry.key in passage.keys):
            return "literal"
        if not (form := _marked_form(word)):
            return None
        if word.shape != "lower":
            if guards.is_acronym(words, position, form) and not (
                word.shape == "title" and guards.opens_sentence(sentence, position)
            ):
                return "capitalised"
            return "identifier" if naming.is_class(words, position) else None
        if len(word.text) < 3 or form.use.zipf >= naming.EVERYDAY:
            return None
        evident = (
            guards.is_code(passage.text, start, start + len(word.text), self.known)
            or fields.is_in_list(cues, words, position, naming.is_noun(form, cues))
            or fields.is_in_column(self.text.passages, sentence.passage, start)
            or fields.is_renamed(cues, words, position)
            or (
                word.text in self.text.identifiers and not naming.has_article(cues, words, position)
            )
        )
        return "identifier" if evident else None

    def _may_be_identifier(self, sentence: Sentence, position: int, start: int, form: str) -> bool:
        """Whether a word may be a name in code, by the punctuation or the words around it."""
        text, words = self.text.passages[sentence.passage].text, sentence.words
        if guards.may_be_identifier(text, start, form, self.known):
            return True
        if not (marked := _marked_form(words[position])):
            return False
        if words[position].text in self.text.identifiers and marked.use.zipf < naming.EVERYDAY:
            return True
        accented = self.accented or not all(word.text.isascii() for word in words if word.entry)
        return naming.is_named(self.known.language.cues, words, position, marked, accented)

    def _may_be_meant_bare(self, sentence: Sentence, position: int, form: str) -> bool:
        """Whether this word may be meant bare: by custom, as a right spelling, or as English."""
        word, language = sentence.words[position], self.known.language
        typed = word.text.lower()
        if language.is_bare_capital(word.text, form) or language.both_right(typed, form):
            return True
        near = sentence.words[max(0, position - 1) : position + 2]
        english = word.entry and word.text == word.entry.key and word.entry.languages[1] >= 4
        beside = any(other is not word and other.skip == "loanword" for other in near)
        return bool(english and beside and len(word.text) > 3 and self.accented)

    def _is_disputed(self, sentence: Sentence, word: Word, form: Form) -> bool:
        """Whether the sentence could be in another language that is on, and spells it otherwise."""
        language = self.known.language
        return not self.text.tag_of(sentence.passage) and any(
            other is not language
            and identify.may_be(language, other, sentence.scores)
            and (entry := words_for(self.policy, other)[word.text].entry)
            and (entry.certain or entry.forms[0]).text != form.text
            and entry.is_word()
            for other in languages_of(self.policy)
        )

    def _guard(
        self, sentence: Sentence, position: int, start: int, form: Form, phrase: float
    ) -> str | None:
        """Return the rule that keeps a word of one spelling from being fixed, if any does."""
        word, passage = sentence.words[position], self.text.passages[sentence.passage]
        if word.shape != "lower" and guards.may_be_name(sentence, position, form, self.names):
            return "capitalised"
        if self.known.language.is_bare_capital(word.text, form.text):
            return "capitalised"
        if passage.kind == "literal":
            return "literal"
        unsure = sentence.margin < identify.SURE or phrase < -1.0
        unsure = unsure or guards.is_among_english(sentence.words, position)
        borrowed = guards.may_be_borrowed(sentence.words, position)
        if unsure or borrowed or self._is_disputed(sentence, word, form):
            return "unsure-language"
        if self._may_be_identifier(sentence, position, start, form.text):
            return "identifier"
        return None


def _marked_form(word: Word) -> Form | None:
    """Return the commonest accented form of a word that is typed without accents."""
    if word.entry and word.entry.forms[1:] and word.text.isascii():
        return word.entry.forms[1]
    return None


def _chances(word: Word, entry: Entry, odds: Odds | None) -> dict[str, float]:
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


def _review_rule(word: Word, entry: Entry, odds: Odds | None) -> str:
    if not word.text.isascii():
        return "wrong-mark" if word.state == "mismarked" else "context"
    if odds and odds.always and not odds.doubted:
        return "always-ask"
    bare, *marked = entry.forms
    if word.shape == "lower" and all(form.standing in ("seen", "regular") for form in marked):
        return "unlisted"
    if word.shape != "lower" and not (bare.standing == "word" and bare.use.lower):
        return "capitalised"
    return "context" if bare.standing == "word" else "other-use"


@lru_cache(maxsize=8192)  # With `intern`, it saves about 6 MB on a stripped file of 1.5 MB.
def _candidates(word: str, chances: tuple[tuple[str, float], ...]) -> tuple[RankedSpelling, ...]:
    """Rank the spellings, leaving out those that nobody would choose."""
    ranked = sorted(chances, key=lambda chance: -chance[1])
    return tuple(
        RankedSpelling(sys.intern(in_case_of(word, form)), round(p, 4))
        for rank, (form, p) in enumerate(ranked)
        if rank < 2 or p >= 0.001 or form == word.lower()
    )
