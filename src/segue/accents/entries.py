"""Everything known about a word before its context is read: the forms it could be meant as.

Start at `entry_for`. It joins a dictionary's spellings with the usage table, and decides whether
one of them is so far ahead that the bare letters can mean nothing else.
"""

import re
from typing import TYPE_CHECKING, Literal, NamedTuple

from segue.accents.lexicon import spellings, split_verb
from segue.accents.usage import UNUSED, Usage, Use, usage_of

if TYPE_CHECKING:
    from segue.accents.hunspell import Dictionary

Standing = Literal["word", "name", "seen", "regular", "none"]
"""Why a form is a candidate: the dictionary has it as a word or as a name, it is in use, it
follows a regular ending, or it is merely what was typed."""


class Form(NamedTuple):
    """A lower-case spelling and the evidence for it."""

    text: str
    standing: Standing
    use: Use


class Entry(NamedTuple):
    """A key's forms, the bare one first. `certain` is the only thing that it can stand for."""

    key: str
    forms: tuple[Form, ...]
    languages: tuple[float, ...]
    certain: Form | None


_ENDINGS = {
    "cao": "ção",
    "coes": "ções",
    "sao": "são",
    "soes": "sões",
    "avel": "ável",
    "aveis": "áveis",
    "ivel": "ível",
    "iveis": "íveis",
    "encia": "ência",
    "encias": "ências",
    "ancia": "ância",
    "ancias": "âncias",
    "a-lo": "á-lo",
    "a-la": "á-la",
    "a-los": "á-los",
    "a-las": "á-las",
    **{
        bare + end: marked + end
        for bare, marked in (
            ("ari", "ári"),
            ("tori", "tóri"),
            ("logic", "lógic"),
            ("grafic", "gráfic"),
            ("metric", "métric"),
            ("istic", "ístic"),
            ("atic", "átic"),
            ("issim", "íssim"),
        )
        for end in ("o", "os", "a", "as")
        # -aria and -toria are as often right as they stand: "padaria", "auditoria".
        if not (bare.endswith("ri") and end.startswith("a"))
    },
}
_REGULAR = re.compile(rf"(.{{4,}}?)({'|'.join(_ENDINGS)})")
_PORTUGUESE = re.compile("[a-záàâãçéêíóôõú-]+")


def entry_for(key: str, dictionary: "Dictionary | None", extra: tuple[str, ...] = ()) -> Entry:
    """Gather the forms of `key`. `extra` holds spellings that the user vouches for."""
    usage = usage_of(key)
    standings: dict[str, Standing] = {key: "none"}
    for text, listing in spellings(key, dictionary).items():
        use = usage.forms.get(text, UNUSED)
        if listing == "n":
            standings[text] = "name"
        elif listing == "w" or use.lower >= 10:
            standings[text] = "word"
    standings.update((text.lower(), "word" if text.islower() else "name") for text in extra)
    listed = any(standing == "word" for standing in standings.values())
    for text in usage.forms:
        if text not in standings and _is_current(text, usage, listed):
            standings[text] = "seen"
    if standings == {key: "none"} and (regular := regular_form(key)):
        standings[regular] = "regular"

    bare, *marked = (
        Form(text, standing, usage.forms.get(text, UNUSED)) for text, standing in standings.items()
    )
    marked.sort(key=lambda form: -form.use.zipf)
    best = max(form.use.zipf for form in (bare, *marked))
    forms = (bare, *(form for form in marked if not _is_negligible(form, best)))
    return Entry(key, forms, usage.languages, _certain(forms, usage))


def regular_form(key: str) -> str | None:
    """Return the accents that a word's ending calls for, whether or not a dictionary has it."""
    found = _REGULAR.fullmatch(key)
    return found and found[1] + _ENDINGS[found[2]]


def _is_current(text: str, usage: Usage, listed: bool) -> bool:
    """Whether a spelling that the dictionary lacks is common enough to be more than a slip."""
    use = usage.forms[text]
    if listed:
        return (
            use.capital >= 3 and use.capital > 5 * use.lower and use.zipf > usage.languages[0] - 1
        )
    uses = sum(other.lower + other.capital for other in usage.forms.values())
    in_corpus = use.lower + use.capital >= max(2, uses / 6)
    on_web = use.zipf > max(0, usage.languages[0] - 0.7) and bool(_PORTUGUESE.fullmatch(text))
    return in_corpus or on_web


def _is_negligible(form: Form, best: float) -> bool:
    """Whether a form is never seen, while another form is hundreds of times as common."""
    unused = form.use.lower + form.use.capital == 0
    return unused and best - max(form.use.zipf, 1.0) > 2.7


def _certain(forms: tuple[Form, ...], usage: Usage) -> Form | None:
    """Return the one word that the bare, lower-case letters can stand for, if there is one."""
    bare, *marked = forms
    if bare.standing == "word" or len(marked) != 1 or marked[0].standing != "word":
        return None
    target = marked[0].use
    if verb := split_verb(bare.text):
        return marked[0] if _is_certain_verb(*verb, target) else None
    english, elsewhere = usage.languages[1], max(usage.languages[1:])
    # Careless writers drop a word's accents up to about one time in twelve. More than that, in
    # general or in edited text, means that the bare spelling is also used on purpose.
    if bare.use.zipf and bare.use.zipf > target.zipf - 1.0:
        return None
    if bare.use.lower > 2 + target.lower / 12:
        return None
    # Portuguese prose borrows freely from English, so its words are always plausible.
    if english > max(2.2, target.zipf - 1.5):
        return None
    # The shorter the letters, the likelier they are an abbreviation, a command or a name.
    needed = {1: 9.0, 2: 5.5, 3: 4.5, 4: 3.8, 5: 3.2, 6: 2.6, 7: 2.0}.get(len(bare.text), 0.0)
    if target.zipf < needed or (elsewhere and target.zipf < 2.0):
        return None
    return marked[0]


def _is_certain_verb(head: str, pronoun: str, target: Use) -> bool:
    """Whether a verb and its pronouns can't be meant bare, as `come-lo` can (`comes` + `o`)."""
    if pronoun.endswith("-ei"):
        return True
    if pronoun == "-lo" and spellings(head).get(head) == "w":
        bare, infinitive = (usage_of(key).forms.get(key, UNUSED).zipf for key in (head, f"{head}r"))
        if bare > infinitive - 2:
            return False
    return len(head) > 3 or target.lower >= 3
