"""Finds the foreign syntax inside Markdown and HTML: tags, JSX expressions and template tags."""

import re

from segue.prose.readers.markup import ELEMENTS, Tag

_NAME = r"</?([A-Za-z][\w.:-]*+)(?=[\s/>{])"
_ATTRIBUTE = r"""[\s,;]*+(?:(/?>)|([^\s"'<>/={]++)(?:\s*+=\s*+([^\s"'<>{]*+))?|(?=["'{]|<[%?])|/)"""
_CLOSERS = {
    "{{": "}}",
    "{%": "%}",
    "{#": "#}",
    "{*": "*}",
    "{!": "!}",
    "<%": "%>",
    "<?": "?>",
    "$$": "$$",
    "\\(": "\\)",
    "\\[": "\\]",
}
_CODE_SHORTCODE = (
    r"\{\{[<%]\s*+(highlight|code[\w-]*+|mermaid|katex|math)\b|\{\{<\s*+(tab)\s"
    r"|\{%-?\s*+(highlight|codeblock|comment|katex|mermaid|schema|javascript|stylesheet"
    r"|blocktrans|blocktranslate|trans(?!\s*+[\"']))\b"
)
_SCRIPT = r"""[{}]|"(?:[^"\\\n]|\\.){0,500}+"|(?<!\w)'(?:[^'\\\n]|\\.){0,500}+'|`[^`]*+`|/\*"""
_RAW = ("script", "style", "textarea", "xmp")


class Scanner:
    """Each method takes the offset of an opener, and says where the construct ends."""

    def __init__(self, folded: str) -> None:
        self._folded = folded
        self._found: dict[str, tuple[int, int]] = {}
        self._lower: Scanner | None = None
        self._unbalanced = False
        self._no_tag_before = 0

    def after(self, closer: str, start: int) -> int:
        """The offset just past the next `closer`, or 0. A missing one is looked for only once."""
        since, found = self._found.get(closer, (start + 1, 0))
        if start < since or 0 <= found < start:
            since, found = self._found[closer] = start, self._folded.find(closer, start)
        return found + len(closer) if found >= 0 else 0

    def template(self, at: int) -> int:
        """The end of a template tag or formula, or 0. A tag that opens code ends with that code."""
        begin = self._folded.startswith("\\begin{", at)
        closer = "\\end" if begin else _CLOSERS.get(self._folded[at : at + 2])
        end = self.after(closer, at + 2) if closer else 0
        if end and any(0 < self.after(fence, at) < end for fence in ("```", "~~~")):
            return 0  # That closer lies in a code block, and has nothing to do with this opener.
        if end and closer == "#}" and self.after("}", at) < end:
            return 0  # This is a heading's id, "{#nome}", and not a Jinja comment.
        if end and (code := re.compile(_CODE_SHORTCODE).match(self._folded, at)):
            last = self.after(f"end{code[3]}" if code[3] else f"/{(code[1] or code[2])[:4]}", end)
            end = (last and self.after(closer or "", last)) or end
        return end

    def expression(self, at: int) -> int:
        """The end of the JavaScript in balanced braces, or 0."""
        script, depth = re.compile(_SCRIPT), 0
        while not self._unbalanced and (token := script.search(self._folded, at)):
            at = token.end()
            if token[0] == "/*":
                at = self.after("*/", at) or at
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if not depth:
                return at
        self._unbalanced = True
        return 0

    def tag(self, at: int) -> Tag | None:
        """The start or end tag at `at`. HTML's own names are put in lower case."""
        folded = self._folded
        opener = re.compile(_NAME).match(folded, at)
        if not opener or at < self._no_tag_before:
            return None
        name = opener[1]
        if name.isupper() and name.lower() in ELEMENTS:
            name = name.lower()
        attributes: dict[str, tuple[int, int]] = {}
        done = opener.end()
        while found := re.compile(_ATTRIBUTE).match(folded, done):
            done = found.end()
            if found[1]:
                return Tag(name, at, done, attributes, found[1] == "/>")
            value = found.span(3) if found[3] else (done, done)
            if not found[0] and folded.startswith(('"', "'"), done):
                done += 1  # A stray quote, as in `class="a""`, opens no value.
            elif found[3] == "" or not found[2]:
                end = self._value(done)
                if not end:
                    break
                if folded.startswith(('"', "'"), done):
                    value = (done + 1, end - 1)
                done = end
            if found[2]:
                attributes.setdefault(found[2].lower(), value)
        self._no_tag_before = done
        return None

    def raw_text(self, tag: Tag) -> int:
        """Where markup resumes after a start tag: a script's content has no tags."""
        if tag.name not in _RAW or tag.empty:
            return tag.end
        self._lower = self._lower or Scanner(self._folded.lower())
        end = self._lower.after(f"</{tag.name}", tag.end)
        return end - len(tag.name) - 2 if end else len(self._folded)

    def _value(self, at: int) -> int:
        char = self._folded[at : at + 1]
        if char == "{":
            jinja = self._folded.startswith(("{%", "{#"), at)
            return self.template(at) if jinja else self.expression(at)
        if char not in ("'", '"'):
            return self.template(at) if char == "<" else at
        # A template tag within the value may have quotes of its own.
        stop = re.compile(char + r"|\{[{%]|<[%?]")
        while found := stop.search(self._folded, at + 1, self.after(char, at + 1)):
            if found[0] == char:
                return found.end()
            at = (self.template(found.start()) or found.end()) - 1
        return 0
