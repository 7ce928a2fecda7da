import pytest

from segue.prose import ProseError, read
from tests.prose.harness import holds, kinds, shown

HEADER = 'msgid ""\nmsgstr "Language: pt_BR\\nContent-Type: text/plain; charset=UTF-8\\n"\n\n'


def test_json_values_are_decoded_and_keys_are_not_prose():
    source = (
        '{\n"Nao sei o que houve.": [1, null, "Leve o pacote\\nao balc\\u00e3o \\ud83d\\ude00."]}'
    )
    holds(source, "json", ["Leve o pacote ao balcão 😀."])


def test_outside_a_locale_only_evident_prose_is_certain():
    source = """{"a": "Padrao", "b": "meu-padrao", "c": "Cartao de credito", "title": "Pagina um",
    "d": "Voce nao tem acesso.", "scripts": {"x": "Voce nao roda isto."}, "e": "select a from b",
    "f": "Nao e uma chave.", "Nao e uma chave.": 1}"""
    assert kinds(source, "json") == {
        "Padrao": "literal",
        "Cartao de credito": "literal",
        "Pagina um": "label",
        "Voce nao tem acesso.": "text",
        "Nao e uma chave.": "key",
    }


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("a: Relatorio de gestao do ano passado.pdf", "literal"),
        ("senha: Eu nao sei a minha senha!", "key"),
        ("labels: [aguardando revisao]", "key"),
        ("a: [Nao publique nada hoje.]\nif: a == 'Nao publique nada hoje.'", "key"),
        ("query: {match: {title: Nova versao}}", "key"),
        ("query: {description: Texto da pesquisa}", "label"),
        ("a: [{title: Introducao}]", "literal"),
    ],
)
def test_data_by_which_something_is_found_is_not_certain(source, kind):
    assert [*kinds(source, "yaml").values()] == [kind]


def test_a_rails_locale_has_labels_among_its_symbols_and_routes():
    source = "pt-BR:\n  a: Acao\n  b: Nao ha\n  order: [:dia, :mes]\n  routes: {c: usuarios}\n"
    found = kinds(source, "yaml")
    assert found == {"Acao": "label", "Nao ha": "label"}


def test_a_translated_address_is_not_certain():
    source = 'msgctxt "URL slug"\nmsgid "a"\nmsgstr "acoes"\n\nmsgid "b"\nmsgstr "opcoes"\n'
    assert kinds(source, "po") == {"acoes": "key", "opcoes": "label"}


def test_in_a_locale_single_words_are_labels():
    source = '{"a": "Acoes", "type": "Versao", "b": "mes", "icon": "video", "c": "Sim", "d": "a-b"}'
    assert kinds(source, "json", "pt-BR") == dict.fromkeys(
        ["Acoes", "Versao", "mes", "Sim"], "label"
    )


def test_a_file_of_machine_values_is_no_locale_whatever_its_path():
    assert set(kinds('{"a": "padrao", "b": "basico", "c": "Acao"}', "json", "pt").values()) == {
        "literal"
    }


@pytest.mark.parametrize(("language", "kind"), [("und", "label"), (None, "literal")])
def test_a_locale_that_names_no_language_is_known_by_its_shape_and_path(language, kind):
    source = '{"a": "Acoes", "b": {"c": "Salvar alteracoes"}, "status": "Concluido"}'
    assert kinds(source, "json", language) == {"Acoes": kind, "Salvar alteracoes": kind}
    assert read(source, "json", language).language is None
    assert "Acoes" not in kinds(f"[{source}]", "json", language)


def test_keys_declare_languages():
    document = read('{"es": {"a": "Usuario"}, "pt": {"a": "Usuario"}}', "json")
    assert [passage.language for passage in document.passages] == ["es", "pt"]
    assert document.language is None
    assert read("pt-BR:\n  a: Acao\n", "yaml").language == "pt-BR"
    arb = read('{"@@locale": "es", "a": "Si", "@a": {"description": "Nao"}}', "json")
    assert (arb.language, len(arb.passages)) == ("es", 1)


def test_comments_and_trailing_commas_are_accepted_where_they_are_usual():
    assert shown('{"a": ["Sim",],}', "jsonc", "pt") == ["Sim"]
    assert shown('/* nao */ {"a": "Sim", // nao\n}', "json", "pt") == ["Sim"]


def test_yaml_scalars_of_every_style_are_read():
    source = """\
padrao: &padrao
  a: &b Voce nao
    leu # nao
  b: 'D''agua é'
  c: "Um \\
    dois\\n"
  d: |
    Linha um

    Linha dois
  e: !!str Marcado
  nó: nó
copia: *padrao
---
- Outro
"""
    expected = ["Voce nao leu", "D'agua é", "Um dois", "Linha um", "Linha dois", "Outro"]
    holds(source, "yaml", expected, "pt-BR")


def test_an_icu_message_over_several_lines_keeps_its_selectors():
    source = "a: |\n  Ha {b, select,\n\n    padrao {\n    Um\n    }\n    nao {dois}}\n\n  Tres\n"
    holds(source, "yaml", ["Ha _ Um _ dois _", "Tres"], "pt")


def test_shell_in_a_workflow_is_code():
    source = "steps:\n- name: Gera a versao\n  run: |\n    Voce nao roda isto.\n"
    holds(source, "yaml", ["Gera a versao"])


def test_templated_yaml_is_never_refused():
    source = "{{- if .Values.a }}\ndescription: Voce nao {{ .b }} leu.\n{{- end }}\n"
    assert shown(source, "yaml") == ["Voce nao _ leu."]
    assert shown("{{- if .a }}\na: b: c\n", "yaml") == []


def test_only_translations_are_prose_in_a_catalogue():
    source = HEADER + (
        '# nao\n#, python-format\nmsgctxt "botao"\nmsgid "%(a)s nao"\nmsgid_plural "%(a)s b"\n'
        'msgstr[0] "%(a)s infor"\n"macao\\n"\n"é"\nmsgstr[1] "%(a)s \\"dois\\""\n\n'
        '#~ msgstr "nao"\n'
    )
    holds(source, "po", ["_ informacao é", '_ "dois"'], oracle=False)
    holds(HEADER + 'msgid "No %d"\nmsgstr "Nao %d"\n', "po", ["Nao _"])
    assert read(source, "po").language == "pt-BR"


@pytest.mark.parametrize(
    ("format", "source", "line", "cause"),
    [
        ("json", '{\n"a": 1,\n}', 3, "expected a key"),
        ("json", '{\r\n"a": "b\n}', 2, "no closing quote"),
        ("json", '{"a":\n[1\n', 2, "the file ends"),
        ("json", "[1]\n[2]", 2, "the end of the file"),
        ("json", "[\n" * 10_000, 201, "nested more than 200"),
        ("yaml", "a: b\nc: d: e\n", 2, "not valid YAML"),
        ("yaml", "[" * 10_000, 1, "nested more than 200"),
        ("yaml", "".join(" " * n + "a:\n" for n in range(400)), 201, "nested more than 200"),
        ("po", 'msgid "a"\nmsgstr "b\n', 2, "quoted string"),
        ("po", '\nmsgid "a"\n', 2, "expected msgstr"),
        ("po", HEADER.replace("UTF-8", "ISO-8859-1"), 2, "msgconv"),
        ("html", "<div>\n" * 10_000, 201, "nested more than 200"),
        ("javascript", "let a = 1;\nlet b = (;\nlet c;\n", 2, "not valid JavaScript"),
        ("typescript", "a = " + "[" * 5000 + "]" * 5000, 1, "nested more than 200"),
        ("tsx", "<b>" * 5000 + "</b>" * 5000, 1, "nested more than 200"),
        ("python", "<!--" * 10_000, 1, "not valid Python"),
        ("python", "a = 1\ndef f(:\n    pass\n", 2, "not valid Python"),
        ("python", "".join(" " * n + "if a:\n" for n in range(900)), 202, "nested more than 200"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_refused_with_its_line(format, source, line, cause):
    with pytest.raises(ProseError, match=f"^line {line}: .*{cause}") as error:
        read(source, format)
    assert error.value.line == line


def test_a_catalogue_entry_may_stand_on_one_line():
    holds('msgctxt "a" msgid "Um" msgstr "Dois" " tres"\n', "po", ["Dois tres"], oracle=False)


@pytest.mark.parametrize(
    ("format", "source"),
    [
        ("json", "[" + ",".join(['{"descricao": "Manutencao de pontes"}'] * 100) + "]"),
        ("html", '<table class="dataframe"><tr><th>descricao<td><p>Nao pago</table>'),
        ("text", "ano;descricao;valor\n2021;Manutencao de pontes;1\n2022;Nao pago;2\n"),
    ],
    ids=range(3),
)
def test_a_table_of_records_is_data(format, source):
    assert {*kinds(source, format).values()} == {"data"}


def test_a_list_of_fields_is_a_key():
    assert [*kinds("- numero  descricao\n- Em analise", "yaml").values()] == ["key", "literal"]


@pytest.mark.parametrize(
    ("name", "encoding", "before", "after"),
    [
        ("a_pt.properties", "ascii", "a=Voce saiu.", "a=Voc\\u00ea saiu."),
        ("a_pt.properties", "utf-8", "#é\na=Voce saiu.", "#é\na=Voc\\u00ea saiu."),
        ("a_pt.properties", "latin-1", "a=Voce já saiu.", "a=Você já saiu."),
        ("a.strings", "utf-16", 'a = "Voce já saiu.";', 'a = "Você já saiu.";'),
        ("a.strings", "ascii", 'a = "Voce j\\U00e1 saiu.";', 'a = "Voc\\U00ea j\\U00e1 saiu.";'),
        (
            "strings.xml",
            "ascii",
            '<resources><string name="a">Voce j&#225; saiu.</string></resources>',
            '<resources><string name="a">Voc&#234; j&#225; saiu.</string></resources>',
        ),
        (
            "a.ipynb",
            "ascii",
            '{"cells": [{"cell_type": "markdown", "source": "Voce j\\u00e1 saiu."}]}',
            '{"cells": [{"cell_type": "markdown", "source": "Voc\\u00ea j\\u00e1 saiu."}]}',
        ),
        (
            "a.html",
            "ascii",
            '<meta charset="latin1"><script>alert("Voce nao saiu.")//nao</script>',
            '<meta charset="latin1"><script>alert("Voc\\u00ea n\\u00e3o saiu.")//nao</script>',
        ),
    ],
)
def test_a_file_keeps_its_encoding_and_its_escapes(runtime, project, name, encoding, before, after):
    (project / name).write_bytes(before.encode(encoding))
    runtime.call("audit", {"paths": [name]})
    assert (project / name).read_bytes() == after.encode(encoding)
