"""Xcode's string catalogues: JSON that holds every language, with plural and device variations."""

from segue.prose.builder import ProseBuilder
from segue.prose.formats import json
from segue.prose.languages import normalise_tag
from segue.prose.readers import escapes
from segue.prose.readers.values import Place, Values


def read(builder: ProseBuilder) -> None:
    """Add each translation, tagged with its language. A key is how code finds it."""
    values, escape = Values(builder, catalogue=True), escapes.style(builder)
    found: list[tuple[Place, int, int]] = []
    untranslated = set()
    for path, start, end in json.by_path(builder):
        match path:
            case ("strings", key, "shouldTranslate") if builder.folded[start:end] == "false":
                untranslated.add(key)
            case ("strings", key, "localizations", tag, *_, "stringUnit", "value"):
                found.append((Place(key, language=normalise_tag(tag) or tag), start, end))
    for place, start, end in found:
        if place.key not in untranslated and builder.folded[start] == '"':
            values.add(place, [escapes.decode(builder, start + 1, end - 1)], escape)
    values.finish()
