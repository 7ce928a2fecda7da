"""Which file is in which format. A new format is a module in this folder, and a row below.

The table lets a file's format be known without importing any reader.
"""

import re
from pathlib import PurePath

from segue.prose.words import words

# A format's name, its extensions, its reader as module.function, and that reader's arguments.
TABLE: dict[str, tuple[str, str, *tuple[object, ...]]] = {
    "markdown": ("md markdown mdown mkd mkdn mdc qmd rmd", "markdown.read"),
    "mdx": ("mdx", "markdown.read", True),
    "text": ("txt text", "text.read"),
    "html": ("html htm xhtml", "html.read"),
    "json": ("json arb", "json.read"),
    "jsonc": ("jsonc", "json.read", True),
    "yaml": ("yaml yml", "yaml.read"),
    "po": ("po", "po.read"),
    "commit": ("", "commit.read"),
    "javascript": ("js mjs cjs jsx", "javascript.read"),
    "typescript": ("ts mts cts", "javascript.read_typed", "TypeScript"),
    "tsx": ("tsx", "javascript.read_typed", "TSX"),
    "python": ("py pyi pyw", "python.read"),
}
FORMATS: tuple[str, ...] = tuple(TABLE)
_BY_EXTENSION = {end: name for name, row in TABLE.items() for end in row[0].split()}
_BY_NAME = {
    **dict.fromkeys(("commit_editmsg", "merge_msg", "squash_msg", "tag_editmsg"), "commit"),
    **dict.fromkeys(words("readme", "readme"), "text"),
}
_SETTINGS = ("tsconfig", "jsconfig", "devcontainer", "deno.", ".eslintrc", ".vscode", ".zed")
_MACHINE_FILE = re.compile(
    r"""(?:.*[-.]lock|npm-shrinkwrap|.*\.(?:min|bundle|chunk|map)|.*_pb2|\.pnp(?:\.loader)?)\.\w+
    | (?:(?:.*[-_.])?(?:requirements|constraints)(?:[-_.].*)?|cmakelists|cmakecache|conanfile|robots
        |(?:app-)?ads|security|runtime|sources|top_level|entry_points|dependency_links|requires
        |installed-files|vocab|merges|(?:.*[-_.])?(?:stop_?words|wordlist))\.txt
    | (?:vocab|tokenizer|\.?cspell)\.json""",
    re.VERBOSE,
)


def fallback_encoding(format: str) -> str | None:
    """The encoding that a format prescribes for a file which is not UTF-8."""
    return "iso-8859-1" if format == "properties" else None


def format_named(name: str) -> str | None:
    """The format with this name or usual extension."""
    name = name.lower().removeprefix(".")
    return name if name in TABLE else _BY_EXTENSION.get(name)


def format_of(path: PurePath) -> str | None:
    """A file's format by its name; None for an unknown kind, or a file written for machines."""
    name = path.name.lower()
    found = _BY_NAME.get(name) or _BY_EXTENSION.get(path.suffix.lower()[1:])
    if found == "text" and path.parent.name.lower() == "requirements":
        return None
    if found == "json" and (name.startswith(_SETTINGS) or path.parent.name in _SETTINGS):
        return "jsonc"
    if found in ("markdown", "mdx", "html"):
        return found
    return None if _MACHINE_FILE.fullmatch(name) else found
