"""A document as its parser sees it, so that a change of layout can be told from any other."""

import ast
import json
import re
import tomllib
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import groupby
from typing import Any

from segue.checks.file import File
from segue.checks.finding import Edit
from segue.checks.patch import edited

Parser = Callable[[str], object | None]
"""Gives equal values for texts that say the same, and None for a text that does not parse."""

_PUNCTUATION = frozenset(";,()'\"")
_MOST_PARSES = 64
"""For one file. Hunks that are still untried after so many are handed back."""
_TEMPLATE = re.compile(r"\{\{[^\n]{0,200}?\}\}|\{%[^\n]{0,200}?%\}")
_EXTENSION = re.compile(
    r"^[ \t>]*(?:!!!|\?\?\?|=== |:::|\$\$|\[!|: |\+\+\+|import |export ).*(?:\n\n*[ \t].*)*"
    r"|(?<=\S\n)(?: {4}|\t)\s*(?![-*+] |\d+[.)] )\S+",
    re.MULTILINE,
)
"""What CommonMark takes for a plain paragraph, and other dialects read by its lines and indents."""


def parser_for(file: File) -> Parser | None:
    known = _BY_SUFFIX.get(file.path.suffix.lower()) if file.path else None
    return known and partial(_with_the_rest, *known)


def _with_the_rest(parse: Callable[[str], object], optional: str, text: str) -> object | None:
    """A parser drops comments and digits, so all but spaces and `optional` signs must stay too."""
    text = text.removeprefix("\ufeff")
    try:
        return parse(text), "".join(text.translate(dict.fromkeys(map(ord, optional))).split())
    except (ValueError, SyntaxError, RecursionError):
        return None


def harmless(parse: Parser, text: str, changes: list[Edit]) -> set[Edit]:
    """Hunks that together leave the parsed document the same. A group that does not is halved."""
    if (before := parse(text)) is None:
        return set()
    accepted, pending = list[Edit](), [changes]
    for _ in range(_MOST_PARSES):
        if not pending:
            break
        group = pending.pop()
        if parse(edited(text, accepted + group)) == before:
            accepted += group
        elif half := len(group) // 2:
            pending += group[half:], group[:half]
    return set(accepted)


def _python(text: str) -> object:
    with warnings.catch_warnings(action="ignore"):
        return ast.dump(ast.parse(text))


def _json(text: str) -> object:
    return repr(json.loads(text, object_pairs_hook=lambda pairs: ("object", pairs)))


def _yaml(text: str) -> object:
    import yaml

    seen: dict[int, int] = {}

    def visit(node: Any) -> object:
        if id(node) in seen:  # An alias, which may stand inside its own anchor.
            return seen[id(node)]
        seen[id(node)] = len(seen)
        if isinstance(node, yaml.MappingNode):
            return node.tag, [(visit(key), visit(value)) for key, value in node.value]
        return node.tag, node.value if isinstance(node.value, str) else [*map(visit, node.value)]

    try:
        documents = list(yaml.compose_all(text, yaml.SafeLoader))
        return [*map(visit, documents)], _TEMPLATE.findall(text)
    except yaml.YAMLError as error:
        raise ValueError from error


def _markdown(text: str) -> object:
    import pyromark

    options = pyromark.Options
    enabled = options.ENABLE_TABLES | options.ENABLE_STRIKETHROUGH | options.ENABLE_TASKLISTS
    enabled |= options.ENABLE_FOOTNOTES | options.ENABLE_YAML_STYLE_METADATA_BLOCKS
    events = pyromark.events(text := text.replace("\r\n", "\n"), options=enabled)
    parts: list[Any] = []
    for is_text, run in groupby(events, lambda event: _words(event) is not None):
        if not is_text:
            parts += run
            continue
        words = "".join(_words(event) or "" for event in run)
        verbatim = parts and re.search("CodeBlock|MetadataBlock", repr(parts[-1]))
        parts.append(words if verbatim else re.sub(" +", " ", words))
    return parts, _EXTENSION.findall(text), _TEMPLATE.findall(text)


def _words(event: Any) -> str | None:
    """A line break within a paragraph reads as a space."""
    return " " if event == "SoftBreak" else event.get("Text") if isinstance(event, dict) else None


def _script(package: str, function: str, text: str) -> object:
    """The tree without its optional semicolons, commas, brackets and kind of quotation marks."""
    from tree_sitter import Language
    from tree_sitter import Parser as TreeParser

    grammar = Language(getattr(import_module(package), function)())
    content = text.replace("\r\n", "\n").encode(errors="replace")
    root = TreeParser(grammar).parse(content).root_node
    if root.has_error:
        raise ValueError
    shape, pending = list[object](), [(root, 0)]
    while pending:
        node, depth = pending.pop()
        children = node.children
        is_hole = node.type == "," and node.prev_sibling and node.prev_sibling.type in ("[", ",")
        if node.type == "parenthesized_expression" and b"?." not in (node.text or b""):
            depth -= 1
        elif node.type == "comment":
            shape.append((node.text or b"").split())
        elif node.type not in _PUNCTUATION or node.is_named or is_hole:
            shape.append((depth, node.type, None if children else node.text))
        pending += [(child, depth + 1) for child in reversed(children)]
    return shape


_IN_CODE = ";,()'\"\\"
_JAVASCRIPT = partial(_script, "tree_sitter_javascript", "language"), _IN_CODE
_TYPESCRIPT = partial(_script, "tree_sitter_typescript", "language_typescript"), _IN_CODE
_BY_SUFFIX: dict[str, tuple[Callable[[str], object], str]] = {
    **dict.fromkeys((".py", ".pyi"), (_python, _IN_CODE)),
    **dict.fromkeys((".yaml", ".yml"), (_yaml, "'\"\\,{}[]-")),
    **dict.fromkeys((".md", ".markdown"), (_markdown, "*_+-~`|\\:=#>")),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), _JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), _TYPESCRIPT),
    ".tsx": (partial(_script, "tree_sitter_typescript", "language_tsx"), _IN_CODE),
    ".json": (_json, ""),
    ".toml": (lambda text: repr(tomllib.loads(text)), ",'\""),
}
