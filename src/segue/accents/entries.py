"""Everything known about a word before its context is read: the forms it could be meant as.

Start at `entry_for`. It joins a dictionary's spellings with the usage table, and decides whether
one of them is so far ahead that the bare letters can mean nothing else.
"""

from segue.accents.forms import Dictionary, Entry, Form, Standing
from segue.accents.language import Language
from segue.accents.lexicon import spellings
from segue.accents.usage import UNUSED, Usage, usage_of

_SHORTEST_STEM = 4


def entry_for(
    language: Language,
    key: str,
    dictionary: Dictionary | None = None,
    extra: tuple[str, ...] = (),
) -> Entry:
    """Gather the forms of `key`. `extra` holds spellings that the user vouches for."""
    usage = usage_of(language, key)
    standings: dict[str, Standing] = {key: "none"}
    listings = spellings(language, key, dictionary)
    for text, listing in listings.items():
        # A verb's stem, the `fazê` of `fazê-lo`, is no word unless edited text has it alone.
        stem = listing == "s" or (key in listings and language.is_stem(text))
        if listing == "n":
            standings[text] = "name"
        elif not stem or usage.forms.get(text, UNUSED).lower >= 10:
            standings[text] = "word"
    for text in extra:
        standings[text.lower()] = "word" if text.islower() else "name"
    listed = "word" in standings.values()
    for text in usage.forms:
        if (
            text not in standings
            and text not in listings
            and _is_current(language, text, usage, listed)
        ):
            standings[text] = "seen"
    if language.bare_capitals:
        # `Elysée` is only `Élysée` with a bare capital, and no spelling to recommend.
        for text in {key[0] + form[1:] for form in standings if form[0] != key[0]}:
            if standings.get(text) == "seen":
                del standings[text]
    if standings == {key: "none"} and (regular := regular_form(language, key)):
        standings[regular] = "regular"

    bare, *marked = [
        Form(text, standing, usage.forms.get(text, UNUSED)) for text, standing in standings.items()
    ]
    if not marked:
        return Entry(key, (bare,), usage.languages, None)
    marked.sort(key=lambda form: -form.use.zipf)
    best = max(form.use.zipf for form in (bare, *marked))
    forms = (bare, *(form for form in marked if not _is_negligible(form, best)))
    return Entry(key, forms, usage.languages, _certain(language, forms, usage))


def regular_form(language: Language, key: str) -> str | None:
    """Return the accents that a word's ending calls for, whether or not a dictionary has it."""
    for at in range(_SHORTEST_STEM, len(key)):
        if key[at:] in language.endings:
            return key[:at] + language.endings[key[at:]]
    return None


def _is_current(language: Language, text: str, usage: Usage, listed: bool) -> bool:
    """Whether a spelling that the dictionary lacks is common enough to be more than a slip."""
    use = usage.forms[text]
    if listed:
        return (
            use.capital >= 3 and use.capital > 5 * use.lower and use.zipf > usage.languages[0] - 1
        )
    uses = sum(other.lower + other.capital for other in usage.forms.values())
    in_corpus = use.lower + use.capital >= max(2, uses / 6)
    on_web = use.zipf > max(0, usage.languages[0] - 0.7) and language.can_write(text)
    return in_corpus or on_web


def _is_negligible(form: Form, best: float) -> bool:
    """Whether a form is never seen, while another form is hundreds of times as common."""
    unused = form.use.lower + form.use.capital == 0
    return unused and best - max(form.use.zipf, 1.0) > 2.7


def _certain(language: Language, forms: tuple[Form, ...], usage: Usage) -> Form | None:
    """Return the one word that the bare, lower-case letters can stand for, if there is one."""
    bare, *marked = forms
    if bare.standing == "word" or len(marked) != 1 or marked[0].standing != "word":
        return None
    target = marked[0].use
    if "-" in bare.text:
        return marked[0] if language.is_certain_verb(bare.text, target) else None
    english, elsewhere = usage.languages[1], max(usage.languages[1:])
    if bare.use.zipf and bare.use.zipf > target.zipf - language.slips:
        return None
    # Even edited text drops a word's accents up to about one time in twelve.
    if bare.use.lower > 2 + target.lower / 12:
        return None
    # Prose borrows freely from English, so its words are always plausible.
    if english > max(2.2, target.zipf - 1.5):
        return None
    # The shorter the letters, the likelier they are an abbreviation, a command or a name.
    needed = {1: 9.0, 2: 5.5, 3: 4.5, 4: 3.8, 5: 3.2, 6: 2.6, 7: 2.0}.get(len(bare.text), 0.0)
    if target.zipf < needed or (elsewhere and target.zipf < 2.0):
        return None
    return marked[0]
