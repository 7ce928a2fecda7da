"""Any text is read or refused, and what is read can be respelt without harm."""

import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from segue.prose import FORMATS, ProseError, read
from tests.prose.harness import check

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
FRAGMENTS = [
    *"""nao Voce ação e\u0301 😀 ` ``` * ** _ [ ] ( ) ](a#b) ![ < > <p> </p> <b> <A> </A> <code>
    <!-- --> <a=" &eacute; & { } {{ }} {% %} $ $$ \\ \\n \\u00e3 " ' : , . - # | / // /* */ =
    --- !!! ::: @ msgid msgstr title: \u0301 \ufeff \ufffc \x00""".split(),  # noqa: SIM905
    *('<a href="', '<img alt="', '">', "<script>", "</code>", "\n```\n", "\n~~~\n", "\n[nao]: a\n"),
    *(" ", " ", " nao ", "\n", "\n", "\n\n", "\r\n", "\r", "\t", "    ", "\xa0", "{n, plural, a {"),
]
soup = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)
data = st.recursive(
    soup | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(soup, inner, max_size=3),
    max_leaves=6,
)
WRAPPERS = {
    "po": 'msgid "a"\nmsgstr "%s"',
    "python": '"""%s"""',
    "javascript": "/* %s */",
    "typescript": "alert(`%s`)",
    "tsx": "<p>%s</p>",
    "rst": ".. note:: %s",
    "notebook": '{"cells": [{"cell_type": "markdown", "source": "%s"}]}',
    "vue": "<template>%s</template>",
    "toml": 'a = """%s"""',
    "android": "<resources><string>%s</string></resources>",
    "properties": "a=%s",
    "strings": 'a = "%s";',
    "xcstrings": '{"strings": {"a": {"localizations": {"pt": {"stringUnit": {"value": "%s"}}}}}}',
    "resx": "<root><data><value>%s</value></data></root>",
    "php": '<?php echo "%s";',
    "java": "/** %s */",
    "kotlin": 'val title = "%s"',
    "dart": "var title = '''%s''';",
    "go": "var title = `%s`",
    "csharp": 'Print($"%s");',
    "markdown": "---\ntitle: %s\n---\n",
}


@pytest.mark.parametrize("format", FORMATS)
@seeded
@given(soup, st.booleans())
def test_any_text_is_read_or_refused(format, text, wrapped):
    source = WRAPPERS.get(format, "%s").replace("%s", text) if wrapped else text
    try:
        read(source, format, "pt")
    except ProseError as error:
        assert 1 <= error.line <= source.count("\n") + source.count("\r") + 1
    else:
        check(source, format, "pt", oracle=False)


@seeded
@given(data, st.booleans())
def test_valid_json_keeps_its_structure(value, escaped):
    check(json.dumps(value, ensure_ascii=escaped), "json", "pt")


@seeded
@given(data, st.sampled_from([None, '"', "'", "|", ">"]), st.booleans())
def test_valid_yaml_keeps_its_structure(value, style, literal):
    check(yaml.safe_dump(value, default_style=style, allow_unicode=literal, width=20), "yaml", "pt")


@seeded
@given(soup)
def test_valid_python_keeps_its_structure(text):
    check(f"print({text!r})\nprint({text!a})\n", "python")


@seeded
@given(st.lists(st.sampled_from([*"[]{}:,1 ", '"a"', "null"]), min_size=1, max_size=8).map("".join))
def test_json_is_refused_exactly_when_the_standard_library_refuses_it(source):
    accepted = []
    for parse in (json.loads, lambda text: read(text, "json")):
        with suppress(ValueError):
            parse(source if source.strip() else "1")
            accepted.append(parse)
    assert len(accepted) != 1
