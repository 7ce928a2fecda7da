"""Language tags: their usual spelling, and the one that a file's path declares."""

import re
from functools import lru_cache
from pathlib import PurePath

from segue.prose.words import words

_LANGUAGES = words(
    """af am an ar as ast az be bg bn bo br bs ca ckb co cs cy da de dz el en eo es et eu fa fi fil
    fo fr fur fy ga gd gl gn gu ha he hi hr ht hu hy ia id ig io is it ja jv ka kab kk km kn ko ku
    ky la lb lo lt lv mg mi mk ml mn mr ms mt my nb nds ne nl nn no oc or pa pl ps pt qu rm ro ru rw
    sc sd si sk sl so sq sr sv sw ta te tg th tk tl tr tt ug uk ur uz vi wa xh yi yo zh
    zu"""
)
# These tags are not also a common word, extension or abbreviation, so they count anywhere.
_UNMISTAKABLE = frozenset(("en", "es", "fr", "ja", "ko", "nl", "pt", "ru", "zh"))
ALSO_WORDS = ("de", "it", "gl", "ca")
"""Tags that are also common words, so they count only where a language is expected."""
_LOCALE_WORDS = words(
    """_locales i18n intl l10n lang langs language languages locale locales localization messages po
    strings translation translations""",
    "locale-folders",
)
_CATALOGUES = (".json", ".arb", ".yaml", ".yml", ".toml", ".properties")
# Android: "values-pt-rBR", "values-b+pt+BR", "values-mcc724-pt-land". Apple: "pt-BR.lproj",
# but "mul.lproj" holds all languages.
_RESOURCE_FOLDER = r"""(?xi)
    values(?:-m[cn]c\d++)*+-
        (?:b\+(?P<long>[a-z\d+]++)|(?!car\b|hdr\b)(?P<short>[a-z]{2,3}(?:-r[a-z]{2})?))(?:-.*)?
    | (?!mul\.)(?P<apple>[a-z]{2,3}(?:[-_][\w-]++)?)\.lproj"""
_JOINED = words("", "joined-tags")
# Projects often name their own locale after the country, whose code may be another language's.
_COUNTRIES = words("", "countries")
UNDETERMINED = "und"
"""The tag of a locale file whose path does not say which language it is in."""
_TAG = re.compile(r"([a-z]{2,3})(?:[-_](hans|hant|latn|cyrl))?(?:[-_]?r?([a-z]{2}|\d{3}))??")
_REGIONS = {
    "pt": "br pt ao mz cv gw st tl mo",
    "en": "us gb uk au ca ie in nz za sg ph",
    "es": "419 ar bo cl co cr do ec gt hn la mx ni pa pe pr py sv us uy ve",
    "fr": "be ca ch lu",
    "de": "at ch lu",
    "zh": "cn hk sg tw",
}
_OTHER_PAIRS = "ca-es cs-cz da-dk el-gr eu-es gl-es he-il hi-in it-ch ja-jp ko-kr nb-no sv-se uk-ua"


def normalise_tag(text: str) -> str | None:
    """The usual spelling of a language tag ("pt_br" gives "pt-BR"), or None if it is not one."""
    text = text.strip().lower().partition(".")[0].partition("@")[0]
    found = _TAG.fullmatch(text := f"{text[:2]}-{text[2:]}" if text in _JOINED else text)
    if not found or found[1] not in _LANGUAGES or (found[3] and text.isalpha()):
        return None
    language, script, region = found.groups("")
    return "-".join(filter(None, (language, script.title(), region.upper())))


def evident_tag(text: str, among_locales: bool = False) -> str | None:
    """The tag that a name is, unless it could as well be something else ("id", "to-do")."""
    if re.fullmatch("[a-z]{2}[A-Z]{2}", text):  # "esES", or else "isOK".
        text = f"{text[:2]}-{text[2:].lower()}"
    tag = None if "." in text or "@" in text else normalise_tag(text)
    if not tag:
        return None
    language, _, region = tag.lower().partition("-")
    if among_locales:
        return None if tag in _COUNTRIES else tag
    if not region:
        return tag if text in _UNMISTAKABLE else None
    evident = (
        region == language
        or len(region) > 3
        or region in _REGIONS.get(language, "").split()
        or tag.lower() in _OTHER_PAIRS.split()
        or (text[:2].islower() and text[-2:].isupper())
    )
    return tag if evident else None


def language_of(path: PurePath) -> str | None:
    """The language that a project-relative path declares. The part nearest to the file wins."""
    folders = path.parts[:-1]
    for folder in reversed(folders):
        likely = "values-" in folder.lower() or ".lproj" in folder.lower()
        if likely and (found := re.fullmatch(_RESOURCE_FOLDER, folder)):
            name = found[found.lastgroup or 0].replace("+", "-")
            return normalise_tag(name) or name.lower()
    stem, *infixes = (path.stem or "-").split(".")
    names = [word.lower() for word in (*folders, *re.split(r"[-_]", stem))]
    suffix = path.suffix.lower()
    in_locale_folder = not _LOCALE_WORDS.isdisjoint(names)
    among_locales = in_locale_folder or suffix in (".po", ".arb", ".resx", ".resw")
    translated = among_locales or stem.lower().startswith(("readme", "contributing", "changelog"))
    for infix in reversed(infixes):
        if tag := evident_tag(infix, translated or infix in ALSO_WORDS):
            return tag
    # In "locales/pt/id.json", the folder is the language and the file is a topic.
    beside_locales = bool(folders) and folders[-1].lower() in _LOCALE_WORDS
    if tag := evident_tag(stem, beside_locales or suffix == ".po"):
        return tag
    # A name may end in a tag ("messages_de", "guia-pt-br"), or in a word ("o-que-es").
    for cut in re.finditer(r"[-_]", stem):
        prefix, rest = stem[: cut.start()].lower(), stem[cut.end() :]
        named = prefix in _LOCALE_WORDS or prefix == "readme" or suffix in (".arb", ".properties")
        if (named or len(rest) > 3) and (tag := evident_tag(rest, named)):
            return tag
    # A short name that is no known tag may be that of a language which is not listed here.
    untagged = beside_locales or stem.lower() in _LOCALE_WORDS
    untagged &= len(stem) > 3 or stem in _COUNTRIES
    catalogue = untagged and suffix in _CATALOGUES
    return _folder_language(folders) or (UNDETERMINED if catalogue else None)


@lru_cache(maxsize=256)  # The files of a folder come one after another.
def _folder_language(folders: tuple[str, ...]) -> str | None:
    for index in reversed(range(len(folders))):
        name, parent = folders[index], folders[index - 1].lower() if index else ""
        documents = parent in ("doc", "docs", "content") and name in ALSO_WORDS
        # "es" is also where JavaScript packages keep their ES modules.
        if name == "es" and parent in ("dist", "lib", "build", "src"):
            continue
        if tag := evident_tag(name, documents or parent in _LOCALE_WORDS):
            return tag
    return None
