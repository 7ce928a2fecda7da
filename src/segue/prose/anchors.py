"""The link fragments that site generators make of headings.

Only schemes that keep accents matter: a slug that drops them survives any edit that Segue makes.
"""

import re
from collections import Counter
from collections.abc import Iterator
from unicodedata import normalize

# Headings with one title are numbered, so respelling one changes the anchors of the later ones.
# Only this many of those are counted, which keeps the work linear.
_MOST_NAMESAKES = 50
_PUNCTUATION = re.compile(r"[^\w\- ]")


def slug(title: str) -> str:
    """GitHub's slug, which Docusaurus and Hugo use as well."""
    return _PUNCTUATION.sub("", normalize("NFC", title[:1000]).strip().lower()).replace(" ", "-")


def of(titles: list[str]) -> Iterator[tuple[str, ...]]:
    """For each of a file's headings, the fragments that would break if it were respelt."""
    slugs = [slug(title) for title in titles]
    totals = Counter(slugs)
    seen: Counter[str] = Counter()
    for github in slugs:
        # GitLab and Pandoc squeeze hyphens; Pandoc and kramdown also start at the first letter.
        squeezed = "-".join(filter(None, github.split("-")))
        forms = dict.fromkeys((github, squeezed, squeezed.lstrip("0123456789-_")))
        numbers = range(seen[github], min(totals[github], seen[github] + _MOST_NAMESAKES))
        seen[github] += 1
        yield tuple(
            f"{form}-{number}" if number else form for number in numbers for form in forms if form
        )
