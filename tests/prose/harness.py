"""What must hold of any file in any format, checked against parsers other than Segue's readers."""

import ast
import json
import re
import shutil
import subprocess
from functools import partial
from html.parser import HTMLParser
from unicodedata import combining, normalize

import pyromark
import pytest
import tree_sitter
import tree_sitter_javascript
import tree_sitter_typescript
import yaml

from segue import prose

ADD = str.maketrans("aceiouACEIOU", "ãçêíóúÃÇÊÍÓÚ")


def bare(text):
    return "".join(char for char in normalize("NFD", text) if not combining(char))


def shown(source, format, language=None):
    """The passages' texts, with _ for a mask."""
    passages = prose.read(source, format, language).passages
    return [" ".join(passage.text.replace(prose.MASK, "_").split()) for passage in passages]


def kinds(source, format, language=None):
    passages = prose.read(source, format, language).passages
    return dict(
        zip(
            shown(source, format, language),
            ("key" if p.keys else p.kind for p in passages),
            strict=True,
        )
    )


def rewrite(source, parsed, changes):
    """The source with each (passage, offset, word) written in."""
    edits = [
        edit for at, offset, word in changes for edit in parsed.edits(at, offset, len(word), word)
    ]
    assert len({edit[0] for edit in edits}) == len(edits), "a letter is in two passages"
    for start, end, text in sorted(edits, reverse=True):
        source = source[:start] + text + source[end:]
    return source


def respelt(source, parsed, respell):
    """The source with every word of every passage respelt."""
    changes = [
        (index, word.start(), respell(word[0]))
        for index, passage in enumerate(parsed.passages)
        for word in re.finditer(r"[a-zA-ZÀ-ÖØ-öø-ÿ]+", passage.text)
    ]
    return rewrite(source, parsed, changes)


def add_accents(word):
    return word.translate(ADD)


def _html(source):
    """Scripts, styles and attributes exactly, but for those that readers see."""
    events = []
    parser = HTMLParser()
    seen = ("alt", "title", "content", "value")
    parser.handle_starttag = lambda tag, attributes: events.append(
        (tag, [(name, bare(text or "") if name in seen else text) for name, text in attributes])
    )
    parser.handle_endtag = parser.handle_comment = events.append
    parser.handle_data = lambda data: events.append(data if parser.cdata_elem else bare(data))
    parser.feed(source)
    parser.close()
    return events


def _data(value):
    """Keys exactly, and strings without their accents."""
    if isinstance(value, dict):
        return [(key, _data(inner)) for key, inner in value.items()]
    if isinstance(value, list):
        return [_data(inner) for inner in value]
    return bare(value) if isinstance(value, str) else value


def _python(source):
    tree = ast.parse(source.encode())
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.value = _data(node.value)
    return ast.dump(tree)


def _markdown(source, indented_code=True):
    """Code and destinations exactly, and the rest without accents."""
    found, in_code = [], False
    for event in pyromark.events(source, options=pyromark.Options.ENABLE_TABLES):
        kind, value = next(iter(event.items())) if isinstance(event, dict) else (event, None)
        inner = value if isinstance(value, dict) else {}
        if kind in ("Start", "End"):
            in_code = "CodeBlock" in inner and (indented_code or inner["CodeBlock"] != "Indented")
        if link := inner.get("Link") or inner.get("Image"):
            found.append((link["dest_url"], link["id"]))
        elif kind == "Code" or in_code:
            found.append(event)
        else:
            found.append((kind, letters(value) if isinstance(value, str) else value))
    return found


def _po(source):
    """Every field as gettext reads it; only translations lose their accents."""
    if not shutil.which("msgcat"):
        pytest.skip("gettext is not installed")
    command = ["msgcat", "--no-wrap", "--force-po", "-"]
    done = subprocess.run(command, input=source.encode(), capture_output=True, check=True)
    fields = re.split(r"(?m)^(?=msg|#)", done.stdout.decode())
    return [bare(field) if field.startswith("msgstr") else field for field in fields]


def _script(grammar):
    """The syntax tree of the real bytes, where Segue parses a shadow, with every name exactly."""

    def tokens(node):
        if node.type in ("string", "comment", "string_fragment"):
            return node.type, letters(node.text.decode())
        text = ("jsx_text", "html_character_reference")
        inner = [tokens(each) for each in node.children if each.type not in text]
        return node.type, inner or node.text

    def parse(source):
        tree = tree_sitter.Parser(tree_sitter.Language(grammar())).parse(source.encode())
        return tokens(tree.root_node)

    return parse


def _lines(source):
    return bare(source).splitlines()


STRUCTURE = {
    "markdown": _markdown,
    "mdx": partial(_markdown, indented_code=False),
    "text": _lines,
    "commit": _lines,
    "html": _html,
    "json": lambda source: _data(json.loads(source)),
    "jsonc": lambda source: _data(json.loads(re.sub(r"(?m)^\s*//.*|,(?=\s*[]}])", "", source))),
    "yaml": lambda source: _data(list(yaml.safe_load_all(source))),
    "python": _python,
    "po": _po,
    "javascript": _script(tree_sitter_javascript.language),
    "typescript": _script(tree_sitter_typescript.language_typescript),
    "tsx": _script(tree_sitter_typescript.language_tsx),
}
_SPELLING = re.compile(r"\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2}|&#?\w+;")


def letters(source):
    """A source without accents, however they are spelt."""
    from html import unescape

    def letter(found):
        return chr(int(found[0][2:], 16)) if found[0][0] == "\\" else unescape(found[0])

    return bare(_SPELLING.sub(letter, source))


def differs_in_accents_only(source, rewritten, format, oracle=True):
    assert letters(rewritten) == letters(source)
    if oracle:
        before, after = (text.removeprefix("\ufeff") for text in (source, rewritten))
        assert STRUCTURE[format](after) == STRUCTURE[format](before)


def check(source, format, language=None, oracle=True):
    """Add and remove every accent that can be, and assert that nothing else happens."""
    document = prose.read(source, format, language)
    lines = re.split(r"\r\n|\r|\n", source.removeprefix("\ufeff"))
    for index, passage in enumerate(document.passages):
        assert passage.text == normalize("NFC", passage.text)
        for word in re.finditer(r"[a-zA-Z]+", passage.text):
            line, column = document.position(index, word.start())
            assert lines[line - 1][column - 1] in (word[0][0], "\\", "&")
    for respell in (add_accents, bare):
        rewritten = respelt(source, document, respell)
        differs_in_accents_only(source, rewritten, format, oracle)
        again = prose.read(rewritten, format, language)
        assert [(bare(p.text), p.kind, p.language) for p in again.passages] == [
            (bare(p.text), p.kind, p.language) for p in document.passages
        ]
        assert (again.masked, again.links) == (document.masked, document.links)
        assert respelt(rewritten, again, respell) == rewritten


def holds(source, format, expected, language=None, oracle=True):
    """Assert a file's passages, and that they survive however the file is saved or respelt."""
    saved = (source, "\ufeff" + source.replace("\n", "\r\n"), normalize("NFD", source))
    for variant in dict.fromkeys(saved):
        assert shown(variant, format, language) == expected
        check(variant, format, language, oracle)
