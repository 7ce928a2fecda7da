"""Tell when a sentence names something, such as a field or a branch, without quoting it as code.

In stripped text only a close cue counts, since every word there lacks its accents. A writer who
does type them probably left this word bare on purpose, so there a cue counts from further off.
Fixing only adds accents, so a word that these rules protect is protected in a second audit too.
"""

from segue.accents.forms import Form, Word
from segue.accents.language import Cues
from segue.accents.spelling import word_set
from segue.prose.passage import MASK

_NAMING = word_set(
    "var let const def function class int string import from struct namespace array branch tag id"
)
_DISTANT = _NAMING | word_set(
    """tags branches bucket schema endpoint flag flags label labels slug enum prop props hook script
    job container header"""
)
"""English words that add to `Cues.naming` and `Cues.distant` in every language."""
_CLASS = word_set("class classe clase interface struct enum")
_PROGRAMS = word_set(
    """npm npx pnpm yarn bun node git gh docker kubectl helm make cargo pip uv poetry conda rake
    rails artisan composer dotnet mvn gradle terraform systemctl sudo cd mkdir touch ls rm
    SELECT FROM WHERE JOIN INTO UPDATE TABLE BY GET POST PUT PATCH DELETE"""
)
EVERYDAY = 5.8
"""The frequency from which a word, such as `não`, is too common to be anything's name."""
_COMMAND_REACH, _CUE_REACH = 4, 12


def is_named(cues: Cues, sentence: list[Word], position: int, form: Form, accented: bool) -> bool:
    """Whether the word at `position` may be a name. `accented` says that its writer types marks."""
    if not position:
        return False
    previous = _key(sentence[position - 1])
    if accented and previous in cues.mentioning:
        return True
    if form.use.zipf >= EVERYDAY:
        return False
    named = previous in _NAMING or previous in cues.naming
    if (named and is_noun(form, cues)) or _is_argument(sentence, position):
        return True
    if not accented or previous in cues.grammar:
        return False
    before = sentence[max(0, position - _CUE_REACH) : position]
    keys, lists = set(map(_key, before)), (_DISTANT, cues.naming, cues.mentioning, cues.distant)
    return before[-1].text == MASK or not all(map(keys.isdisjoint, lists))


def is_class(sentence: list[Word], position: int) -> bool:
    """Whether a capitalised word follows "class" or the like."""
    follows = position > 0 and sentence[position - 1].text in _CLASS
    return follows and sentence[position].shape == "title"


def has_article(cues: Cues, sentence: list[Word], position: int) -> bool:
    """Whether an article, a preposition or the like comes just before a word."""
    return position > 0 and _key(sentence[position - 1]) in cues.grammar


def _key(word: Word) -> str:
    return word.entry.key if word.entry else ""


def is_noun(form: Form, cues: Cues) -> bool:
    if form.text.endswith(cues.noun_endings):
        return True
    return not set(form.use.tag) & set("afvpdxge")


def _is_argument(sentence: list[Word], position: int) -> bool:
    """Whether only English words and code stand between a program's name and this word."""
    for word in reversed(sentence[max(0, position - _COMMAND_REACH) : position]):
        if word.text in _PROGRAMS:
            return True
        english = word.entry and word.entry.languages[1] > word.entry.languages[0] + 1
        if not (english or word.skip or word.text == MASK):
            break
    return False
