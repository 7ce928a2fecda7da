"""Xcode's string catalogues: JSON that holds every language, with plural and device variations."""

from segue.prose import escapes
from segue.prose.draft import Draft
from segue.prose.formats import json
from segue.prose.languages import normalise_tag
from segue.prose.values import Place, Values


def read(draft: Draft) -> None:
    """Add each translation, tagged with its language. A key is how code finds it."""
    values, escape = Values(draft, catalogue=True), escapes.style(draft)
    found: list[tuple[Place, int, int]] = []
    untranslated = set()
    for path, start, end in json.by_path(draft):
        match path:
            case ("strings", key, "shouldTranslate") if draft.folded[start:end] == "false":
                untranslated.add(key)
            case ("strings", key, "localizations", tag, *_, "stringUnit", "value"):
                found.append((Place(key, language=normalise_tag(tag) or tag), start, end))
    for place, start, end in found:
        if place.key not in untranslated and draft.folded[start] == '"':
            values.add(place, [escapes.decode(draft, start + 1, end - 1)], escape)
    values.finish()
