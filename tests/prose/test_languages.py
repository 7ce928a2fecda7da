"""What the table of each programming language makes of its strings and comments."""

import sys

import pytest

from segue.prose import read
from tests.prose.harness import holds, kinds, shown

WRAPPERS = {
    "php": "<?php %s;",
    "java": "class A { void f() { %s; } }",
    "kotlin": "fun f() { %s }",
    "dart": "void f() { %s; }",
    "go": "package a\nfunc f() { %s }",
    "csharp": "class A { void F() { %s; } }",
    "javascript": "%s",
    "python": "%s",
}
SENTENCE = '"Voce nao tem acesso."'


def kinds_in(format, code):
    return [*kinds(WRAPPERS[format] % code.replace("¶", SENTENCE), format).values()]


@pytest.mark.parametrize("format", WRAPPERS)
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("f(¶)", ["text"]),
        ('f("Em analise")', ["literal"]),
        ('showError("Em analise")', ["text"]),
        ('setText("Configuracoes")', ["label"]),
        ('f("padrao")', []),
        ("f(a == ¶)", []),
        ("f(a[¶])", []),
        ("assertEquals(¶, a)", []),
        ("f(¶, a == ¶)", ["key"]),
        ('f(¶, contains(a, "nao tem"))', ["key"]),
        ('f(¶, a == "nao")', ["text"]),
        ("gettext(¶)", ["key"]),
        ('f("campo obrigatorio")', ["key"]),
        ('f("TARIFA DO CARTAO")', ["key"]),
        ('f("select descricao, situacao from pedido")', []),
        ('f(" and situacao = ? and descricao is not null")', []),
        (f'f("{"Voce nao tem acesso. " * 20}")', ["key"]),
    ],
)
def test_every_language_gets_the_same_care(format, code, expected):
    assert kinds_in(format, code) == expected


@pytest.mark.parametrize(
    ("format", "code", "expected"),
    [
        ("php", "$a = match ($b) { ¶ => 1 }", []),
        ("php", "$aviso = ¶; f($b === $aviso)", ["key"]),
        ("php", "echo <<<A\nVoce nao tem $b aqui.\nA", ["text"]),
        ("php", "echo <<<'A'\nVoce nao tem acesso.\nA", ["literal"]),
        ("php", '$a->where("b", ¶)', []),
        ("java", "switch (a) { case ¶: }", []),
        ("java", "¶.equals(a)", []),
        ("java", "sql.append(¶)", []),
        ("java", "@Query(value = ¶) int a", []),
        ("java", "@NotNull(message = ¶) int a", ["literal"]),
        ("java", 'f("""\n  Voce nao tem acesso.\n  """)', ["text"]),
        ("kotlin", "when (a) { ¶ -> 1 }", []),
        ("kotlin", "mapOf(¶ to 1)", []),
        ("kotlin", "a shouldBe ¶", []),
        ("kotlin", 'val message: String = "Em analise"', ["text"]),
        ("kotlin", 'f(""¶"")', ["literal"]),
        ("dart", "expect(find.text(¶), a)", []),
        ("dart", "Text(¶.tr())", ["key"]),
        ("dart", "A(hintText: 'Descricao')", ["label"]),
        ("go", 'errors.New("pedido invalido")', ["text"]),
        ("go", "switch a { case ¶: }", []),
        ("go", "f(`Voce nao tem acesso.`)", ["literal"]),
        ("csharp", "f(a switch { ¶ => 1 })", []),
        ("csharp", "f(@¶)", ["literal"]),
        ("csharp", "[Description(¶)] void G() {}", ["literal"]),
        ("javascript", "alert(¶); expect(f).toThrow(/\\bnao tem/)", ["key"]),
        ("javascript", 'const A = ["Em analise"]; A.some((a) => b.includes(a))', ["key"]),
        ("javascript", '<p>Pedido nao enviado</p>; getByText("nao enviado")', ["key"]),
    ],
)
def test_each_language_has_its_own_ways_to_compare_and_to_quote(format, code, expected):
    assert kinds_in(format, code) == expected


def test_a_match_of_some_words_makes_the_whole_string_uncertain():
    (passage,) = read(f"alert({SENTENCE}); f(/nao tem/)", "javascript").passages
    assert (passage.kind, passage.keys) == ("literal", {"nao", "tem"})


def test_only_the_answer_that_a_prompt_asks_for_is_bound():
    source = 'a = "Voce e um juiz. Responda sim ou nao."\nb = "Voce nao saiu."\nc == "nao"'
    assert [each.keys for each in read(source, "python").passages] == [{"nao"}, set()]


@pytest.mark.parametrize(
    ("format", "source"),
    [
        ("javascript", "var using;\nusing = f;\nusing(1);"),
        ("kotlin", "class A { companion object { val a = 1 } }"),
        ("kotlin", 'interface A { fun f() }\nval a = $$"b"'),
        ("kotlin", "val a = when (b) {\n  is C if b.d -> 1\n}"),
        ("go", "package a\nvar b = new(1)\ntype A struct{}"),
        ("java", "import module java.base;\nclass A { A() { int b; super(); } }"),
        ("java", "class A { boolean b = c instanceof D.E(var f); }"),
        ("csharp", "var async = 1; var a = async + 1;"),
    ],
)
def test_valid_code_that_the_grammar_lacks_is_read(format, source):
    assert shown(f"// Voce leu\n{source}", format) == ["Voce leu"]


@pytest.mark.parametrize(
    "code",
    [
        "private String descricao;",
        "Situacao situacao = f;",
        "$pedido->descricao",
        "descricao, erro := f()",
        "@ORM\\Column(\n//   descricao do item\n// )",
        "@throws Excecao",
        "<code>\n// descricao do item\n// </code>",
        "go:generate gera descricao",
    ],
)
def test_code_and_names_in_a_comment_are_not_prose(code):
    holds(f"// {code}\n// Voce leu\n", "java", ["Voce leu"], oracle=False)


def test_a_file_whose_grammar_is_missing_is_unverified(runtime, project, monkeypatch):
    monkeypatch.setitem(sys.modules, "tree_sitter_kotlin", None)
    (project / "a.kt").write_text("// Voce nao leu.\n")
    contract = runtime.call("audit", {"paths": ["a.kt"]})
    assert (contract.result, contract.changed) == ("partial", [])
    assert "pip install tree-sitter-kotlin" in " ".join(contract.unverified)
