"""Open words in a list: enough of each sentence to decide from, and no more."""

from msgspec.structs import replace

from segue.checks.finding import Finding
from segue.checks.rows import Layout, certainty, marks


def of_sentence(members: list[Finding], layout: Layout) -> str:
    """A terse list of several files does not say where its nearly sure entries are."""
    context, parts, done, head = members[0].context, list[str](), 0, 0
    for finding in members:
        between = _trimmed(context[done : finding.offset], head, _window(finding, layout))
        parts += between, _choice(finding, finding.id, layout)
        done, head = finding.offset + len(finding.word), _window(finding, layout)
    text = ("".join(parts) + _trimmed(context[done:], head, 0)).strip()
    if layout.is_terse and not layout.is_one_file and min(map(certainty, members)) >= 0.99:
        return text.strip("… ")
    return f"{layout.where(members[0])}: {text}"


def of_group(members: list[Finding], layout: Layout) -> str:
    """Its least certain members are shown, since an exception would be among them."""
    ranked = sorted(members, key=certainty)
    plain = next((finding for finding in members if finding.word.islower()), ranked[0])
    best, *others = plain.candidates
    shown = replace(plain, candidates=(replace(best, p=certainty(ranked[0])), *others))
    head = _choice(shown, plain.group, layout, f", {len(members):,} places")
    examples: dict[str, str] = {}
    for finding in ranked[:50]:
        window, end = _window(finding, layout), finding.offset + len(finding.word)
        before = " ".join(finding.context[: finding.offset].split(" ")[-window - 1 :])
        after = " ".join(finding.context[end:].split(" ")[: window + 1])
        text = f"{before}{'_' if layout.is_terse else finding.word}{after}".strip()
        line = f"{finding.line}: " if layout.is_one_file else ""
        examples.setdefault(text, f"{line}{text} ({finding.id})")
        if len(examples) == (2 if certainty(ranked[0]) >= 0.9 else 3):
            break
    return f"{head} {'; '.join(examples.values())}"


def _window(finding: Finding, layout: Layout) -> int:
    return layout.windows[(certainty(finding) >= 0.9) + (certainty(finding) >= 0.99)]


def _trimmed(text: str, head: int, tail: int) -> str:
    """`text` with only so many words at each end."""
    words = text.split(" ")
    head, tail = head and head + 1, tail and tail + 1  # The split yields a stub at a cut end.
    if len(words) <= head + tail + 1:
        return text
    return " ".join([*words[:head], "…", *words[len(words) - tail :]])


def _choice(finding: Finding, id: str, layout: Layout, note: str = "") -> str:
    """`[r1 old → new 92%]` recommends a change; `[r2 old 70% | new]` recommends none."""
    best, *others = finding.candidates
    typed = "" if best.text == finding.word else f"{finding.word} → "
    rest = "".join(f" | {candidate.text}" for candidate in others if candidate.text != finding.word)
    odds = "" if layout.is_terse and best.p >= 0.99 else f" {min(int(best.p * 100), 99)}%"
    return f"[{id} {typed}{best.text}{odds}{rest}{note}{marks(finding)}]"
