"""Build the lexicon and the usage table.

python -m training.tables LANGUAGE CORPUS [--dictionaries /usr/share/hunspell]
"""

import math
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from marisa_trie import BytesTrie
from wordfreq import get_frequency_dict

from segue.accents.entries import regular_form
from segue.accents.language import Language
from segue.accents.sentences import sentences
from segue.accents.spelling import key_of, marks_of
from training import corpus
from training.corpus import Recipe
from training.expand import NAME, STEM


def write_lexicon(language: Language, tags: dict[str, str]) -> None:
    """Index forms by key, except rare ones that neither have an accent nor seem to need one."""
    # "dar-se-ei" stands for every tense after a pronoun, "dar-se-á" among them.
    wanted = {
        key_of(form)
        for form in tags
        if not form.isascii() or regular_form(language, form) or form.endswith("-ei")
    }
    wanted.update(_by_key(language.frequencies[0]))

    def listing(tag: str) -> str:
        return "w" if tag.strip(NAME + STEM) else "n" if NAME in tag else "s"

    _save(
        language,
        "lexicon",
        [
            (key, listing(tag) + marks_of(form))
            for form, tag in tags.items()
            if (key := key_of(form)).isascii() and key in wanted
        ],
    )


def count_words(recipe: Recipe, folder: Path) -> tuple[Counter[str], Counter[str]]:
    """Count the corpus's words in lower case, and with a capital in mid-sentence."""
    tokens: Counter[str] = Counter()
    for source in recipe.weights:
        for line in corpus.lines(recipe, folder, source):
            for start, end, _ in sentences(line):
                first, *rest = recipe.language.token.findall(line, start, end) or [""]
                tokens.update([first, *rest] if first.islower() else rest)
    lower: Counter[str] = Counter()
    capital: Counter[str] = Counter()
    for token, count in tokens.items():
        if _is_word(token) and (token.islower() or token[1:].islower()):
            (lower if token.islower() else capital)[token.lower()] += count
    return lower, capital


def write_usage(
    recipe: Recipe, tags: dict[str, str], lower: Counter[str], capital: Counter[str]
) -> None:
    """Record each attested key, in the layout that `usage_of` reads."""
    codes = recipe.language.frequencies
    web: dict[str, float] = defaultdict(float)
    for word, frequency in get_frequency_dict(codes[0]).items():
        if _is_word(word):
            web[word if word.isascii() else recipe.respell(word)] += frequency
    by_key = defaultdict(list)
    for form in sorted({*web, *(form for form, count in (lower + capital).items() if count > 1)}):
        by_key[key_of(form)].append(form)

    languages = [_by_key(language) for language in codes]
    accented = {key_of(form) for form in tags if not form.isascii()}
    keys = set(by_key)
    for language, frequencies in zip(codes, languages, strict=True):
        common = 3e-7 if language == "en" else 5e-6
        keys.update(key for key, share in frequencies.items() if share > common or key in accented)

    records = []
    for key in keys:
        shares = [frequencies.get(key, 0) for frequencies in languages]
        if key not in accented:
            # Only the language of a passage rests on these, and coarse figures compress well.
            shares = [10 ** (round(2 * math.log10(s)) / 2) if s > 5e-8 else 0 for s in shares]
        rows = [
            f"{_zipf(web[form])}{_count(lower[form])}{_count(capital[form])}"
            f"{marks_of(form)}:{tags.get(form, '')}"
            for form in by_key[key]
        ]
        records.append((key, "|".join(["".join(map(_zipf, shares)), *rows])))
    _save(recipe.language, "usage", records)


@cache
def _by_key(language: str) -> dict[str, float]:
    frequencies: dict[str, float] = defaultdict(float)
    for word, frequency in get_frequency_dict(language).items():
        if _is_word(word):
            frequencies[key_of(word)] += frequency
    return frequencies


def _is_word(token: str) -> bool:
    return token.replace("-", "").isalpha() and key_of(token).isascii() and "İ" not in token


def _zipf(frequency: float) -> str:
    return chr(ord("!") + (round(10 * (math.log10(frequency) + 9)) if frequency else 0))


def _count(count: int) -> str:
    return chr(ord("!") + round(3 * math.log2(count + 1)))


def _save(language: Language, name: str, records: list[tuple[str, str]]) -> None:
    path = language.folder / f"{name}.marisa"
    BytesTrie((key, record.encode()) for key, record in sorted(records)).save(str(path))
    print(f"{path.name}: {len(records):,} records, {path.stat().st_size / 1e6:.1f} MB", flush=True)


def main() -> None:
    parser = corpus.options(__doc__)
    parser.add_argument("--dictionaries", type=Path, default=Path("/usr/share/hunspell"))
    options = parser.parse_args()
    recipe = options.recipe
    tags = recipe.forms(options.dictionaries / f"{recipe.dictionary}.dic")
    write_lexicon(recipe.language, tags)
    write_usage(recipe, tags, *count_words(recipe, options.corpus))


if __name__ == "__main__":
    main()
