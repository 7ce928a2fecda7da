"""Which file is in which format. A new format is a module in this folder, and a row below.

The table lets a file's format be known without importing any reader.
"""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING

from segue.prose.words import words

if TYPE_CHECKING:
    from segue.prose.builder import ProseBuilder

# A format's name, its extensions, its module, and any more arguments for that module's `read`.
_TABLE: dict[str, tuple[str, str, *tuple[object, ...]]] = {
    "markdown": ("md markdown mdown mkd mkdn mdc qmd rmd livemd", "markdown"),
    "mdx": ("mdx", "markdown", True),
    "rst": ("rst", "rst"),
    "notebook": ("ipynb", "notebook"),
    "text": ("txt text", "text"),
    "commit": ("", "commit"),
    "html": ("html htm xhtml", "html"),
    "vue": ("vue", "vue"),
    "svelte": ("svelte", "svelte"),
    "blade": ("", "blade"),
    "json": ("json arb", "json"),
    "jsonc": ("jsonc", "json", True),
    "yaml": ("yaml yml", "yaml"),
    "toml": ("toml", "toml"),
    "po": ("po", "po"),
    "android": ("", "android"),
    "properties": ("properties", "properties"),
    "strings": ("strings", "strings"),
    "xcstrings": ("xcstrings", "xcstrings"),
    "resx": ("resx resw", "resx"),
    "javascript": ("js mjs cjs jsx", "javascript"),
    "typescript": ("ts mts cts", "javascript", "TypeScript"),
    "tsx": ("tsx", "javascript", "TSX"),
    "python": ("py pyi pyw", "python"),
    "php": ("php phtml", "php"),
    "java": ("java", "java"),
    "kotlin": ("kt kts", "kotlin"),
    "dart": ("dart", "dart"),
    "go": ("go", "go"),
    "csharp": ("cs", "csharp"),
}
FORMATS: tuple[str, ...] = tuple(_TABLE)
_BY_EXTENSION = {end: name for name, row in _TABLE.items() for end in row[0].split()}
_BY_NAME = {
    **dict.fromkeys(("commit_editmsg", "merge_msg", "squash_msg", "tag_editmsg"), "commit"),
    **dict.fromkeys(words("readme", "readme"), "text"),
}
_SETTINGS = ("tsconfig", "jsconfig", "devcontainer", "deno.", ".eslintrc", ".vscode", ".zed")
_MACHINE_FILE = r"""(?x)
    (?:.*[-.]lock|npm-shrinkwrap|.*\.(?:min|bundle|chunk|map)|.*_pb2|\.pnp(?:\.loader)?)\.\w+
    | (?:(?:.*[-_.])?(?:requirements|constraints)(?:[-_.].*)?|cmakelists|cmakecache|conanfile|robots
        |(?:app-)?ads|security|runtime|sources|top_level|entry_points|dependency_links|requires
        |installed-files|vocab|merges|(?:.*[-_.])?(?:stop_?words|wordlist))\.txt
    | (?:vocab|tokenizer|\.?cspell)\.json | donottranslate.*\.xml | \.?(?:segue|_?typos)\.toml"""


def reader_of(format: str) -> Callable[["ProseBuilder"], None]:
    """The function that reads a format. Its module is imported now."""
    _, module, *arguments = _TABLE[format]
    read = import_module(f"{__name__}.{module}").read
    return lambda builder: read(builder, *arguments)


def fallback_encoding(format: str) -> str | None:
    """The encoding that a format prescribes for a file which is not UTF-8."""
    return "iso-8859-1" if format == "properties" else None


def format_named(name: str) -> str | None:
    """The format with this name or usual extension."""
    name = name.lower().removeprefix(".")
    return name if name in _TABLE else _BY_EXTENSION.get(name)


def format_of(path: PurePath) -> str | None:
    """A file's format by its name; None for an unknown kind, or a file written for machines."""
    name = path.name.lower()
    found = _BY_NAME.get(name) or _BY_EXTENSION.get(path.suffix.lower()[1:])
    if name.endswith(".blade.php"):
        return "blade"
    resource = name == "strings.xml" or path.parent.name.lower().partition("-")[0] == "values"
    if resource and name.endswith(".xml"):
        found = "android"
    if found == "text" and path.parent.name.lower() == "requirements":
        return None
    if found == "json" and (name.startswith(_SETTINGS) or path.parent.name in _SETTINGS):
        return "jsonc"
    if found in ("markdown", "mdx", "html"):
        return found
    return None if re.fullmatch(_MACHINE_FILE, name) else found
