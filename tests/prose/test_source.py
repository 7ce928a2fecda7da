import pytest

from tests.prose.harness import holds, kinds, shown


def test_comments_are_prose_without_their_code_and_directives():
    source = """\
// Calcula a duracao, que nao
// é negativa.
// const duracao = 1;
// eslint-disable-next-line nao
/**
 * Busca o usuario.
 * @param {string} usuario - o nome
 * @example
 * rode nao
 */
function f(usuario) { return `Ola ${usuario}, voce nao\\nsaiu.`; }
"""
    expected = ["Calcula a duracao, que nao é negativa.", "Busca o usuario.", "o nome"]
    holds(source, "javascript", [*expected, "Ola _, voce nao saiu."])


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ('a = "Voce nao tem acesso."', "text"),
        ('throw new Error("Codigo invalido: " + a)', "text"),
        ('a = { title: b ? "Pagina inicial" : c }', "text"),
        ('a = "Aguardando aprovacao"', "literal"),
        ('alert("Senha invalida"); e.includes("senha invalida")', "key"),
        ('setErro("Falha ao salvar")', "text"),
        ("a = { title: (n) => `Pagina ${n} da lista` }", "text"),
        ('const A = "Voce nao tem acesso."; if (e.message === A) f()', "key"),
        ('const A = { B: "Voce nao tem acesso." }; switch (a) { case A.B: }', "key"),
        ('const message = "Voce nao tem acesso."; e.message === message.length', "text"),
        ('new Map([["Voce nao tem acesso.", 1]])', None),
        ('assert.equal(a, "Voce nao tem acesso.")', None),
        ('a = { value: "Voce nao tem acesso." }', "key"),
        ('const password = "Eu nao sei a senha."', "key"),
        ('read("Relatorio de gestao do ano passado.pdf")', "literal"),
        ('alert("Nao foi possivel abrir o arquivo a.pdf")', "text"),
        ('a = { invalid: "Voce nao tem acesso." }', "text"),
        ('db.findOne({ title: "Nova versao" })', None),
        ('db.update({ where: { title: "Nova versao" } })', None),
        ('sha256("Voce nao tem acesso.")', None),
        ('f({ defaultMessage: "Voce nao tem acesso." })', None),
        ('a = "AND descricao IS NOT NULL AND usuario IS NULL"', None),
        ("a = `${b} order by descricao, situacao, usuario desc`", None),
        ("a = `${b} botao secao padrao ativo grande azul`", "literal"),
        ("a = `${b} nao tem acesso.`", "text"),
        ('a.textContent = "Nao ha usuarios"', "text"),
        ('a = "nao"', None),
        ('a === "Voce nao tem acesso."', None),
        ('switch (a) { case "Voce nao tem acesso.": }', None),
        ('a = { "Voce nao tem acesso.": 1 }', None),
        ('a["Voce nao tem acesso."]', None),
        ('t("Voce nao tem acesso.")', "key"),
        ("css`Voce nao tem acesso.`", None),
        ('type A = "Voce nao tem acesso."', None),
        ('enum A { B = "Voce nao tem acesso." }', None),
        ('import a from "Voce nao tem acesso."', None),
    ],
)
def test_a_script_string_is_certain_only_when_it_is_evidently_shown(source, kind):
    assert [*kinds(source, "typescript").values()] == ([kind] if kind else [])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('pgettext_lazy("a", "Voce nao tem acesso.")', ["key"]),
        ('A.objects.get(title="Nova versao")', []),
        ('A.objects.exclude(title="Nova versao")', []),
        ('a.__contains__("Voce nao tem acesso.")', []),
        ('self._compare(a, "Voce nao tem acesso.")', []),
        ('Test("Voce nao tem acesso.")', []),
        ('a.replace("Voce nao tem acesso.", b)', []),
        ('push_replacement(title="Voce nao tem acesso.")', ["text"]),
        ('app.get("/", summary="Nova versao")', ["text"]),
        ('"Voce nao tem acesso.".encode("ascii")', []),
        ('df.drop(columns=["Qual e a sua profissao?"])', ["key"]),
        ('A = [("Voce nao tem acesso.", "Voce nao leu nada.")]', ["key", "text"]),
        ('A = "Voce nao tem acesso.", 403', ["text"]),
        ('f(verbose_name="data de criacao")', ["text"]),
        ('a = input("Digite sim ou nao: ")', ["text"]),
        ('a = input("Digite sim ou nao: ")\nb = a.upper() == "NAO"', ["key"]),
    ],
)
def test_a_python_string_that_is_looked_up_stored_or_typed_back_is_not_certain(source, expected):
    assert [*kinds(source, "python").values()] == expected


def test_a_component_shows_properties_that_are_named_for_text():
    source = '<A emptyText="Nao ha" context="Um dois" defaultMessage="Um tres" tipo="Um quatro" />'
    holds(source, "tsx", ["Nao ha"])


@pytest.mark.parametrize(
    "code",
    [
        "descricao,",
        "usuario: Usuario;",
        "descricao?: string",
        "descricao TEXT NOT NULL,",
        "ORDER BY descricao",
        "descricao, opcao : str",
    ],
)
def test_a_commented_out_fragment_is_not_prose(code):
    holds(f"// {code}\n// Voce leu\n", "javascript", ["Voce leu"])


def test_a_locale_module_has_labels():
    source = 'export default { a: "Acoes", b: ["manha"], tipo: "padrao" }'
    assert kinds(source, "typescript", "pt-BR") == {"Acoes": "label", "manha": "literal"}


def test_jsx_text_and_shown_attributes_are_prose():
    source = """\
const a = <><Link>Inicio</Link><Link className="um padrao" title="Nao sei"><Icon /> Acoes</Link>
  <p>Voce{" "}<b>n</b>ao &eacute; {usuario} {ok && <i>tambem</i>} & eu</p>
  <code>nao {"Voce nao le isto."}</code></>;
"""
    expected = ["Inicio", "Nao sei", "Acoes", "Voce nao é _ _ & eu", "tambem"]
    holds(source.replace("& eu", "&amp; eu"), "tsx", expected)
    assert shown(source, "javascript") == expected


@pytest.mark.parametrize(
    "source",
    [
        'export type * from "a";',
        "interface A<in out T> {}",
        "type A = { [K in keyof readonly any[]]?: 1 };",
        "export default function (): void;",
        "function f(then: (any) => void, name: (number) => string) {}",
        "type A = ({\n  a\n}: {\n  a: 1;\n}) => {\n  b: 1;\n};",
        'export { a } from "a" with { type: "json" };',
        'declare module "a" {\n  global {\n    var a: 1;\n  }\n}',
    ],
)
def test_typescript_newer_than_the_grammar_is_read(source):
    assert shown(f"// Voce leu\n{source}", "typescript") == ["Voce leu"]


def test_python_comments_docstrings_and_messages_are_prose():
    source = '''\
#!/usr/bin/env python
def f(usuario, a=b"Voce nao le isto.", b=r"Voce nao le isto."):
    """Gera o relatório.

    usuario (str): quem nao saiu.
    :param descricao: o texto

    >>> f(1)
    relatorio
    """
    # nota: voce leu
    # print(usuario)
    print(f"Ola {usuario!r}, infor" "macao")  # noqa
    return a in ("Voce nao le isto.", b["Voce nao le isto."])
'''
    expected = ["Gera o relatório.", "quem nao saiu.", "o texto", "nota: voce leu"]
    holds(source, "python", [*expected, "Ola _, informacao"])


def test_a_python_constant_that_is_compared_or_enumerated_is_not_certain():
    source = """\
A, B = 1, 2
C = "Voce nao tem acesso."
D = "Voce nao leu nada."
class E(StrEnum):
    F = "Aguarda a aprovacao do cliente."
    def g(self):
        print("Ja acabou")
assert str(error) == C
"""
    assert [*kinds(source, "python").values()] == ["key", "text", "text"]


def test_python_with_a_legacy_coding_line_gets_accents_only_as_escapes():
    source = '# coding: latin-1\n# Voce leu\nprint("Nao ha")\n'
    holds(source, "python", ["Nao ha"], oracle=False)


def test_a_long_chain_is_no_nesting():
    assert shown("print(" + "a + " * 5000 + "'Nao ha')", "python") == ["Nao ha"]
