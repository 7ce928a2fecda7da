"""Decide which ambiguous words are worth asking about, and rank their forms.

The network says what was probably meant, and the rate of dropped accents how likely a writer
who meant it was to type what stands there. Start at `weigh`.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np

from segue.accents import damage
from segue.accents.document import Sentence
from segue.accents.features import MOST_FORMS
from segue.accents.forms import Entry, Odds, Word
from segue.accents.language import Language
from segue.accents.network import ABSENT, Array, Reading, by_blocks, normalised
from segue.accents.spelling import adds_marks, key_of
from segue.accents.words import Words

_SLIP = 1e-4
"""How often a writer adds or swaps a mark by mistake."""
_CLEAN, _DAMAGED = 0.003, 0.1
"""The rate up to which a passage is clean, and from which it is not evidently accented."""
_WHOLE_TEXT = 100
"""The number of tokens from which a text can show that it loses accents throughout."""
_UNCHECKED = 0.01
"""The least rate for a long word: a spelling checker passes `numero`, so clean text has a few."""
_ASK_CLEAN, _ASK_DAMAGED = 0.25, 0.1
"""The chance of being wrong from which a word is listed. Lower if the text is damaged."""
_CLOSER_LOOK = 8.0
"""A word's sentence is read in full if `Reading.glance` puts that chance within this factor."""
_EVIDENT = 0.9995
"""When the glance is this sure of a form, reading the sentence adds nothing."""
_SELDOM = 20
"""Fewer uses in training than this teach the model little about a form."""
_NAME_CAUTION = 4
"""The factor on `Language.caution` for a name, whose owner may write it without its accent."""
_NAME_BONUS = 3.0
"""Log odds in favour of a name's spelling that the document uses elsewhere."""

_TRAITS = np.dtype(
    [
        ("same", bool, MOST_FORMS),  # The form is the one typed.
        ("fuller", bool, MOST_FORMS),  # The form only adds marks to the typed one.
        ("optional", bool, MOST_FORMS),  # The form is another right spelling of the same word.
        ("customary", bool, MOST_FORMS),  # The form has a mark that many writers leave out.
        ("least_rate", float),  # The least rate of dropped accents to assume.
        ("caution", np.float32),  # The log odds by which a close call leans to the typed form.
        ("required", bool),  # The typed word is none of the forms, so it must be listed.
        ("evidence", bool),  # The word counts towards its passage's rate.
        ("name", bool),  # The word may be a name that has lost an accent.
    ]
)
"""What is known of a typed word without its context."""


def weigh(
    language: Language, sentences: Sequence[Sentence], always_ask: frozenset[str], everything: bool
) -> tuple[Iterator[dict[int, Odds]], int]:
    """Return each sentence's words to list, by position, and how many words had a choice.

    With `everything`, all of those are listed.
    """
    reading = Reading(language, [sentence.words for sentence in sentences])
    words, chooser = reading.choosers, reading.chooser
    traits = np.frombuffer(b"".join([_traits(language, word) for word in words]), _TRAITS)[chooser]
    same, required = traits["same"], traits["required"]
    scores = reading.glance()
    rate = _rates(sentences, reading, traits, np.exp(scores[:, 0]))[reading.sentence]
    is_whole_text = reading.lengths.sum() > _WHOLE_TEXT
    channel = by_blocks(partial(_channel, is_whole_text=is_whole_text), traits, rate)
    limit = by_blocks(_limit, traits, rate)
    always = np.array([word.text.lower() in always_ask for word in words])[chooser]
    unmarked = all(word.text.isascii() for word in reading.types if word.entry)
    always &= unmarked | (rate >= _DAMAGED)
    # In a text with no accents at all, however short, a name may have lost its own.
    name = traits["name"] & unmarked

    doubt = by_blocks(_doubt, scores, channel, same)
    suspect = doubt > limit / _CLOSER_LOOK
    unsure = scores.max(1) < np.log(_EVIDENT)
    closer = np.flatnonzero((suspect | always | required | name) & unsure)
    if len(closer):
        scores[closer] = reading.read(closer, scores[closer])
        doubt[closer] = by_blocks(_doubt, scores[closer], channel[closer], same[closer])
    doubted = (suspect & (doubt > limit)) | name

    chosen = np.flatnonzero(doubted | always | required | everything)
    # The bonus only ranks. If it could list a word, one decision would raise new questions.
    bonus = _name_bonus(words)

    def ranked(rows: Array) -> Array:
        return _ranked(scores[rows] + channel[rows] + bonus[chooser[rows]], traits[rows])

    odds = by_blocks(ranked, chosen)
    ends = np.searchsorted(reading.sentence[chosen], np.arange(len(sentences)), "right")
    columns = reading.position[chosen], odds, doubted[chosen], always[chosen]
    return _by_sentence(ends.tolist(), *columns), len(chooser)


def _by_sentence(ends: list[int], *columns: Array) -> Iterator[dict[int, Odds]]:
    """Convert one sentence at a time: as Python objects, the odds take ten times the memory."""
    for first, end in pairwise([0, *ends]):
        if first == end:
            yield {}
            continue
        rows = zip(*(column[first:end].tolist() for column in columns), strict=True)
        yield {position: Odds(*fields) for position, *fields in rows}


def _channel(traits: Array, rate: Array, is_whole_text: bool) -> Array:
    """The log probability of typing what stands there, for each form that may have been meant."""
    fuller, chance = traits["fuller"], np.maximum(rate, traits["least_rate"])
    channel: Array = np.log(np.where(traits["same"], 1, np.where(fuller, chance[:, None], _SLIP)))
    # An optional accent is only worth restoring to a whole text that has lost the others too.
    damaged = (rate >= _DAMAGED) & is_whole_text
    channel[traits["optional"] & ~(fuller & damaged[:, None])] = ABSENT
    excused = (rate < _DAMAGED) & ~traits["required"]
    channel[traits["customary"] & excused[:, None]] = ABSENT
    return channel


def _limit(traits: Array, rate: Array) -> Array:
    """The chance of being wrong from which each word is listed."""
    chance = np.maximum(rate, traits["least_rate"])
    limit: Array = np.interp(np.log(chance), np.log([_CLEAN, _DAMAGED]), [_ASK_CLEAN, _ASK_DAMAGED])
    limit[~(traits["fuller"] & ~traits["optional"]).any(1)] = 0.5
    return limit


def _doubt(scores: Array, channel: Array, same: Array) -> Array:
    wrong: Array = 1 - (np.exp(normalised(scores + channel)) * same).sum(1)
    return wrong


def _ranked(scores: Array, traits: Array) -> Array:
    """Each form's probability. A close call leans to the typed form, and a clear one is left."""
    typed = np.exp(normalised(scores)) * traits["same"]
    return np.exp(normalised(scores + traits["caution"][:, None] * 4 * typed * (1 - typed)))


def in_context(
    known: Words, words: list[Word], position: int, weights: dict[str, float]
) -> dict[str, float]:
    """Reweigh the accented words that could stand at a position, by how well each fits there."""
    result = {}
    for text, weight in weights.items():
        word = known[key_of(text)]
        forms = {form.text: form for form in word.entry.forms[:MOST_FORMS]} if word.entry else {}
        if word.has_choice() and text.lower() in forms:
            reading = Reading(known.language, [[*words[:position], word, *words[position + 1 :]]])
            target = np.flatnonzero(reading.position == position)
            scores = reading.read(target, reading.glance()[target])[0]
            weight = sum(10**form.use.zipf for form in forms.values())
            weight *= float(np.exp(scores[list(forms).index(text.lower())]))
        result[text] = weight
    return result


@lru_cache(maxsize=8192)  # It saves 5% of the audit of many files.
def _traits(language: Language, word: Word) -> bytes:
    """Return a word's row of `_TRAITS`."""
    assert word.entry, "only words have forms"
    typed, (bare, *marked) = word.text.lower(), word.entry.forms
    forms = [form.text for form in word.entry.forms[:MOST_FORMS]]
    absent = [False] * (MOST_FORMS - len(forms))
    # Letters that spell no word are suspect even in a clean passage.
    least_rate = 0.0
    if bare.standing == "none" and word.shape == "lower":
        least_rate = 0.01 if word.skip else 0.05
    elif bare.standing == "none" and word.entry.certain:
        least_rate = 0.01
    elif word.shape == "lower" and len(typed) > 4:
        least_rate = _UNCHECKED
    # A name's bare spelling may be its owner's choice, so names are no evidence.
    common = word.shape == "lower" or len(typed) < 4
    rival = any(form.use.zipf > bare.use.zipf and form.use.capital > 2 for form in marked)
    is_name = sum(form.use.capital - form.use.lower for form in word.entry.forms) >= 0
    meant = _is_rare_and_marked(typed, word.entry)
    optional = [
        typed != form and (language.both_right(typed, form) or (meant and adds_marks(form, typed)))
        for form in forms
    ]
    customary = [
        bare.standing != "none"
        and typed == bare.text != form.text
        and (
            language.is_regional(typed, form)
            or (language.is_bare_capital(word.text, form.text) and form.text[1:].isascii())
        )
        for form in word.entry.forms[:MOST_FORMS]
    ]
    traits = (
        [typed == form for form in forms] + absent,
        [adds_marks(typed, form) for form in forms] + absent,
        optional + absent,
        customary + absent,
        least_rate,
        language.caution * (_NAME_CAUTION if not common and is_name else 1),
        word.state != "ambiguous",
        word.state == "ambiguous" and common and not any(optional + customary),
        word.shape == "title" and not common and rival and bare.standing != "word",
    )
    return np.array(traits, _TRAITS).tobytes()


def _is_rare_and_marked(typed: str, entry: Entry) -> bool:
    """Whether a word has accents that must be believed, since the model has hardly met it."""
    return not typed.isascii() and any(
        form.text == typed and form.standing == "word" and form.use.lower < _SELDOM
        for form in entry.forms
    )


def _name_bonus(words: list[Word]) -> Array:
    names = [(row, word) for row, word in enumerate(words) if word.shape != "lower"]
    used = {word.text.lower() for _, word in names if not word.text.isascii()}
    bonus = np.zeros((len(words), MOST_FORMS))
    for row, word in names if used else ():
        if word.entry and len(word.text) > 3:
            for column, form in enumerate(word.entry.forms[:MOST_FORMS]):
                bonus[row, column] = _NAME_BONUS * (form.text in used and form.use.lower < 50)
    return bonus


def _rates(sentences: Sequence[Sentence], reading: Reading, traits: Array, bare: Array) -> Array:
    """Estimate the rates twice, and believe the higher. `bare` is each bare form's probability.

    One estimate uses only ambiguous words, which no FIX changes. The other adds the words of one
    form, so a FIX can only lower it. A second audit therefore asks nothing new.
    """
    states, evidence = np.array(damage.RATES), traits["evidence"]
    right = np.maximum(bare[evidence], 0.003)
    typed_bare = traits["same"][evidence, 0]
    terms = (
        np.log(np.where(typed_bare, right + (1 - right) * rate, 1 - rate))
        for rate in states[:, None]
    )
    owners = reading.sentence[evidence]
    ambiguous = np.stack(
        [np.bincount(owners, term, len(sentences)) for term in terms], 1, dtype=float
    )

    def tally(state: str) -> Array:
        marked = np.array([word.state == state and word.shape == "lower" for word in reading.types])
        by_token = np.append(marked, False)[reading.tokens]
        return np.add.reduceat(by_token, reading.starts, dtype=np.int16).astype(int)[:, None]

    passages = [sentence.passage for sentence in sentences]
    rates = damage.rates(np.exp(normalised(ambiguous)), passages)
    if (dropped := tally("dropped")).any():
        one_form = dropped * np.log(states) + tally("kept") * np.log1p(-states)
        rates = np.maximum(rates, damage.rates(np.exp(normalised(ambiguous + one_form)), passages))
    return rates
