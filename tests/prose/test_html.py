import pytest

from segue.prose import Link, read
from tests.prose.harness import holds, kinds, shown


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('<P CLASS="nao">A pe&ccedil;a\n  <b>n</b>ao é<p>Dois', ["A peça nao é", "Dois"]),
        ("<img alt=\"Grafico\" src=nao title='Um > dois'>", ["Grafico", "Um > dois"]),
        ('<meta name="description" content="Um"><meta name="a" content="nao">', ["Um"]),
        ('<script>a<b; "<p>nao"</script><style>nao{}</style><!-- <p>nao -->Sim', ["Sim"]),
        ("<pre>nao <b>nao</b></pre><p>Use <code>nao</code> ja", ["Use _ ja"]),
        ('<p translate="no">nao</p><i class="material-icons">video</i> Sim', ["Sim"]),
        (
            "<a>Inicio</a><a>Acoes</a><p>Veja <a>um</a> <a>dois</a>",
            ["Inicio", "Acoes", "Veja um dois"],
        ),
        ('<p class="a"" id="b">Um</p><p id="c">Dois</p>', ["Um", "Dois"]),
        ('<input type="submit" value="Um"><input value="nao">', ["Um"]),
    ],
)
def test_html_yields_what_a_reader_sees(source, expected):
    holds(source, "html", expected)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{% if usuario %}Um {{ a|b:'<p> nao' }}{% else %}Dois{% endif %}", ["Um _", "Dois"]),
        ('<a href="{% url "a b" %}" {% if nao %}x{% endif %}>Um</a>', ["Um"]),
        ("{% blocktrans %}Nao ha{% endblocktrans %}<?php echo $a > nao ?> Um", ["Nao ha", "_ Um"]),
        ("{{#if usuario}}Um{{else}}Dois {{nao}}{{/if}}", ["Um", "Dois _"]),
        ("Uma op{% if a %}cao{% else %}coes{% endif %}", ["Uma _"]),
        ("Um usuario{% if a %}s{% endif %}", ["Um usuario", "s"]),
        ('<img alt="{% if a %}Um{% else %}Dois{% endif %}">', ["_ Um _ Dois _"]),
        ("@php\necho nao;\n@endphp Um<p>@lang('Nao ha')", ["Um", "Nao ha"]),
        ("<#list usuarios as usuario>Um</#list>", ["Um"]),
        ("@if (usuario) {\n<p>Um</p>\n}", ["Um"]),
    ],
)
def test_template_syntax_is_not_prose(source, expected):
    assert shown(source, "html") == expected


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_a_page_may_be_cut_short_anywhere(format):
    page = """<p>Um <a href="a" b='c' d=e {% f %} g={h}><!-- i --><script>j</script>"""
    for end in range(len("<p>Um "), len(page)):
        assert shown(page[:end], format)[0].startswith("Um")


def test_lang_is_honoured():
    document = read('<html lang="pt-br"><p>Um <i lang="es">dos</i> tres<p lang=fr>a<p>b', "html")
    assert document.language == "pt-BR"
    assert [passage.language for passage in document.passages] == [None, "es", None, "fr", None]


def test_a_portuguese_part_of_a_foreign_page_is_read():
    document = read('<html lang="en"><p>One<p lang="pt">Dois', "html")
    assert document.language == "en"
    assert [passage.language for passage in document.passages] == [None, "pt"]


def test_an_option_without_a_value_is_what_the_form_submits():
    assert kinds("<option>Nao<option value=1>Sim", "html") == {"Nao": "literal", "Sim": "label"}


@pytest.mark.parametrize(
    ("format", "source", "kind"),
    [
        ("html", "<p>Um <span translate>Nao ha</span> dois", "key"),
        ("html", '<p translate="yes">Nao ha', "text"),
        ("tsx", "<p>Um <Trans>Nao <b>ha</b></Trans> dois</p>", "key"),
        ("tsx", '<p><Trans i18nKey="a">Nao ha</Trans></p>', "text"),
    ],
)
def test_text_by_which_a_translation_is_found_is_not_certain(format, source, kind):
    assert kinds(source, format)["Nao ha"] == kind


def test_links_are_listed():
    assert read('<a href="a.md#se&ccedil;%C3%A3o">', "html").links == [Link("a.md", "seção")]


def test_a_script_that_does_not_parse_is_unread_and_the_page_is_not_refused():
    page = read("<p>Um</p>\n<script>alert('Nao ha';</script>", "html")
    assert ([each.text for each in page.passages], page.unread[0].line) == (["Um"], 2)


def test_a_script_may_hold_template_tags():
    source = '<script>{% if a %}f({{ b|c:"d" }}, <?= $e ?>); alert("Nao ha"){% endif %}</script>'
    assert shown(source, "html") == ["Nao ha"]


def test_a_component_binds_the_text_that_its_script_or_its_directives_compare():
    source = """<template><p v-if="a === 'Em analise'">Em analise</p><p>Nao pago</p><p>Sim</p>
    </template><script>f(b === "Nao pago")</script>"""
    assert kinds(source, "vue") == {"Em analise": "key", "Nao pago": "key", "Sim": "text"}
