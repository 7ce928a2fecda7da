"""Signs that a string in data or code is shown to people, by its wording or by its name."""

import re
from functools import lru_cache
from typing import Literal

from segue.prose.folding import HOLE, fold
from segue.prose.languages import ALSO_WORDS, evident_tag
from segue.prose.passage import Kind
from segue.prose.pieces import Piece, text_of
from segue.prose.readers.lines import is_code
from segue.prose.words import words

Shape = Literal["code", "word", "phrase", "sentence"]

_SHOWN = words(
    """about alt caption desc description detail error header heading help hint label message msg
    placeholder question subject subtitle summary text title tooltip warning""",
    "shown",
)
_FOR_MACHINES = words(
    """alias anchor categories category class classes column columns default file format group href
    icon id ids image key keys keywords kind layout link listen mode name names needs notify
    passphrase password path permalink ref role route secret slug src status style tag tags target
    template theme token type url value values variant workflows""",
    "for-machines",
)
_ENDINGS = "|".join(words("textcontent", "shown-endings"))
_SHOWN_NAME = re.compile(rf"(?i)(?:(?:verbose|display)_?name(?:_plural)?|{_ENDINGS})$")
_FUNCTION_WORDS = words("an and is not of the to", "function-words")
_INSTRUCTIONS = words("answer choose classify reply respond", "instructions")
_PROMPT_NAME = re.compile(r"(?i)prompt|instru|system")
_NAMES = re.compile(r"[a-z]_[a-z]|\b[a-z]++[A-Z]|[a-z]  [a-z]|[a-z][,;|][a-z]")
_FILE_NAME = re.compile(r"\w\.[a-z][a-z\d]{1,4}$")
_WORD = re.compile(r"""(?<!\S)[("'*]*+[a-zA-Z][a-zA-Z-]*+[)"'*.,;:!?\x7f]*+(?!\S)""")
_QUERY = re.compile(
    r"""(?:select|insert|update|delete|create|alter|drop|with)\s[\s\S]{0,300}?
        \b(?:from|into|set|table|index|view)\b
      | (?:declare|begin)\s*?\n | (?:query|mutation)\b[^{]{0,200}+\{
      | [\s\S]{0,300}?\b(?:(?:order|group)\ by|(?:left|right|inner)\ join|(?:is|not)\ null)\b
      | (?:where|and|or|having|set|on)\s[\s\w.(]{1,80}?(?:[=<>]|\b(?:like|between|in\ ?\())
      | from\s[\w.]++(?:\s\w++)?(?:\swhere\b|$) | select\s[\w.*]++(?:,|\sas\b)""",
    re.IGNORECASE | re.VERBOSE,
)


def wording(pieces: list[Piece]) -> str:
    """A string's folded text, which is the same whatever accents it has."""
    return fold(text_of(pieces)[1]).strip()


def shape(text: str) -> Shape:
    """What a folded string looks like."""
    if len(text.split(None, 1)) < 2:
        return "word"
    if is_code(text.partition("\n")[0].strip()) or _QUERY.match(text):
        return "code"
    count = len(_WORD.findall(text, 0, 400))
    opens = not text[0].islower()
    closes = text.rstrip("\"')")[-1:] in (".", "!", "?")
    # A list of classes, or a command, may open with a placeholder as well.
    capital = opens and text[0] not in (HOLE, "{", "%", "$")
    if (capital and count >= 6) or (closes and count >= (3 if opens else 5)):
        # A file's name may have spaces: "Ata da reuniao de vendas de maio.pdf".
        return "phrase" if _FILE_NAME.search(text[-7:]) else "sentence"
    return "phrase" if count else "code"


def uncertain(text: str, named: bool = False) -> Kind:
    """The kind of a folded phrase, when there is no sign that it is displayed.

    It is a key if it is `named` as one, or is written as class names, fields and codes are.
    """
    terms = re.findall(r"[a-z]+", text)
    listed = text[:1].islower() and text[-1:].isalnum() and _FUNCTION_WORDS.isdisjoint(terms)
    return "key" if named or listed or text.isupper() or _NAMES.search(text) else "literal"


def is_prompt(name: str, text: str) -> bool:
    """Whether a folded string of this name tells a person or a model what to answer."""
    terms = re.findall(r"[a-z]+", text.lower())
    return bool(_PROMPT_NAME.search(name)) or not _INSTRUCTIONS.isdisjoint(terms)


@lru_cache(maxsize=4096)  # Saves over 1% of the time to read code.
def last_word(name: str) -> str:
    """The last word of a name in any case style: "errorMessage" gives "message"."""
    parts: list[str] = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name[-40:])
    return parts[-1].lower() if parts else ""


def is_shown(name: str) -> bool:
    """Whether a key, argument or variable of this name holds text for display."""
    word = last_word(name)
    return word.removesuffix("s") in _SHOWN or bool(_SHOWN_NAME.search(name))


def is_for_machines(name: str) -> bool:
    """Whether a key of this name tends to hold a path, an identifier or one of a set of values."""
    return last_word(name) in _FOR_MACHINES and not is_shown(name)


@lru_cache(maxsize=4096)  # Saves about 1% of the time to read code.
def key_language(key: str) -> str | None:
    """The language that a key stands for, as in {"es": ..., "pt": ...}."""
    return evident_tag(key, key in ALSO_WORDS) if len(key) < 12 else None
