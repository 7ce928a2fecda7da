"""Name what the context model may know about a token, and about each form it could take.

Nothing here depends on the accents typed, so restoring some never changes the odds of others.
Training and auditing share these functions; changing one means training again.
"""

import re

from segue.accents.forms import Entry, Form, Shape
from segue.accents.spelling import key_of, marks_of

TOKEN_FEATURES = 10
FORM_FEATURES = 7
MOST_FORMS = 5

_DIGIT = re.compile(r"\d")


def shape_of(token: str) -> Shape:
    """Classify a token's letter case. Identifiers, numbers and other scripts are `other`."""
    if not (token.replace("-", "").isalpha() and key_of(token).isascii()) or "İ" in token:
        return "other"
    if token.islower():
        return "lower"
    head = token.partition("-")[0]
    if head[0].isupper() and (len(head) == 1 or head[1:].islower()):
        return "title"
    return "upper" if token.isupper() else "other"


def token_features(token: str, shape: Shape, entry: Entry | None) -> list[str]:
    """Describe a token as context. The first feature is the word itself."""
    if not entry:
        if token[0].isdigit():
            return [f"w {_DIGIT.sub('0', token[:6])}", "number"]
        return [f"w {key_of(token)}", "identifier" if len(token) > 1 else "symbol"]
    key = entry.key
    first = entry.forms[0]
    _, lower, capital, tags = first.use
    if entry.forms[1:]:
        first, second, *_ = sorted(entry.forms, key=lambda form: (-form.use.zipf, not form.use.tag))
        tags = f"{first.use.tag}/{second.use.tag}"
        lower = sum(form.use.lower for form in entry.forms)
        capital = sum(form.use.capital for form in entry.forms)
    habit = round(4 * capital / (lower + capital)) if lower + capital > 3 else "rare"
    return [
        f"w {key}",
        f"case {shape} {habit}",
        f"tongue {shape} {_leaning(entry, 1)} {first.standing}",
        f"tags {tags}",
        f"tag {first.use.tag} {key[-1]}",
        f"tag {first.use.tag} {key[-3:]}",
        f"end {key[-2:]}",
        f"end {key[-4:]}",
        f"start {key[:4]}",
        f"start {key[:6]}",
    ]


def form_features(form: Form, shape: Shape, entry: Entry) -> list[str]:
    """Describe a candidate. All but the first two are shared by words of one accent pattern."""
    marks = marks_of(form.text)
    rivals = [other for other in entry.forms if other is not form]
    lead = round(3 * (form.use.zipf - max(other.use.zipf for other in rivals)))
    kind = f"{form.standing} {'marked' if marks else 'bare'}"
    case = "lower" if shape == "lower" else "capital"
    return [
        f"f {form.text}",
        f"f {form.text} {shape}",
        f"marks {marks} {entry.key[-3:]} {form.use.tag}",
        f"tag {form.use.tag} {marks[-2:]} {entry.key[-1]}",
        f"lead {kind} {case} {max(-9, min(9, lead))}",
        f"zipf {kind} {shape} {round(form.use.zipf)}",
        f"tongue {kind} {case} {_leaning(entry, 1)} {_leaning(entry, 2) > 0}",
    ]


def _leaning(entry: Entry, language: int) -> int:
    """How many powers of ten more common the key is in another language than in its own."""
    return max(-3, min(2, round(entry.languages[language] - entry.languages[0])))
