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

from segue.checks.checker import File

Parser = Callable[[str], object | None]
"""Gives equal values for texts that say the same, and None for a text that does not parse."""

_PUNCTUATION = frozenset(";,()'\"")


def parser_for(file: File) -> Parser | None:
    parse = _BY_SUFFIX.get(file.path.suffix.lower()) if file.path else None
    return parse and partial(_with_words, parse)


def _with_words(parse: Callable[[str], object], text: str) -> object | None:
    """Most parsers drop comments, so the letters are compared too: a lost comment is no layout."""
    text = text.removeprefix("\ufeff")
    try:
        return parse(text), "".join(re.findall(r"[^\W\d_]", text)).casefold()
    except (ValueError, SyntaxError, RecursionError):
        return None


def _python(text: str) -> object:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.dump(ast.parse(text))
    return tree, re.findall(r"\d+", "".join(re.findall(r"#.*", text)))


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
        return [*map(visit, list(yaml.compose_all(text, yaml.SafeLoader)))]
    except yaml.YAMLError as error:
        raise ValueError from error


def _markdown(text: str) -> object:
    import pyromark

    options = pyromark.Options
    enabled = options.ENABLE_TABLES | options.ENABLE_STRIKETHROUGH | options.ENABLE_TASKLISTS
    enabled |= options.ENABLE_FOOTNOTES | options.ENABLE_YAML_STYLE_METADATA_BLOCKS
    events = pyromark.events(text.replace("\r\n", "\n"), options=enabled)
    parts: list[Any] = []
    for is_text, run in groupby(events, lambda event: _words(event) is not None):
        if not is_text:
            parts += run
            continue
        words = "".join(_words(event) or "" for event in run)
        verbatim = parts and re.search("CodeBlock|MetadataBlock", repr(parts[-1]))
        parts.append(words if verbatim else re.sub(" +", " ", words))
    return parts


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


_JAVASCRIPT = partial(_script, "tree_sitter_javascript", "language")
_TYPESCRIPT = partial(_script, "tree_sitter_typescript", "language_typescript")
_BY_SUFFIX: dict[str, Callable[[str], object]] = {
    **dict.fromkeys((".py", ".pyi"), _python),
    **dict.fromkeys((".yaml", ".yml"), _yaml),
    **dict.fromkeys((".md", ".markdown"), _markdown),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), _JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), _TYPESCRIPT),
    ".tsx": partial(_script, "tree_sitter_typescript", "language_tsx"),
    ".json": _json,
    ".toml": lambda text: repr(tomllib.loads(text)),
}
