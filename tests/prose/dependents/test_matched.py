"""Text that other code matches is never fixed alone."""

import subprocess
import sys
from pathlib import Path

import pytest

from segue import Runtime
from tests.support import output, write

THROWS = 'export function buscar() { throw new Error("O pedido nao foi encontrado."); }\n'


@pytest.fixture
def runtime(project):
    with Runtime(project) as opened:
        yield opened


def audit(runtime, *paths):
    contract = runtime.call("audit", {"paths": list(paths) or ["."]})
    assert contract.result != "failed", contract.reason
    return contract


def entries(contract):
    return [each for each in output(contract)["findings"] if each["verdict"] == "REVIEW"]


def choose(runtime, contract, *words):
    """Choose these spellings wherever they are offered."""
    offered = ((each["id"], it["text"]) for each in entries(contract) for it in each["candidates"])
    choices = {id: text for id, text in offered if text in words}
    return runtime.call("decide", {"turn": contract.id, "choices": choices})


def read(name):
    return Path(name).read_bytes().decode()


MATCHERS = {
    "equality": ("rota.mjs", 'if (e.message === "O pedido nao foi encontrado.") stop();'),
    "reversed": ("Rota.java", 'if ("O pedido nao foi encontrado.".equals(e.getMessage())) {}'),
    "case": ("rota.php", "switch ($m) { case 'O pedido nao foi encontrado.': break; }"),
    "part": ("rota.ts", 'if (e.message.includes("nao foi encontrado")) stop();'),
    "one-word": ("rota.py", 'if "nao" in str(error).lower():\n    pass'),
    "other-case": ("rota.rb", 'fail if message.upcase.include?("PEDIDO NAO FOI")'),
    "pattern": ("rota.js", "const achou = /pedido\\s+nao\\s+foi/i.test(m);"),
    "alternatives": ("rota.js", "const achou = /(recusado|nao foi \\w+)/.test(m);"),
    "class": ("test_rota.py", 'with raises(Error, match=r"[Nn]ao foi encontrado\\.$"):\n    go()'),
    "next-line": ("a.spec.ts", 'expect(go).toThrow(\n  "O pedido nao foi encontrado.",\n);'),
    "longer": ("a_test.go", 'want := "Erro: O pedido nao foi encontrado."'),
    "template": ("a.test.js", "expect(m).toBe(`O ${tipo} nao foi encontrado.`);"),
    "constant": ("rota.cs", 'const string FALTA = "nao foi";\nvar x = m.Contains(FALTA);'),
    "list": ("rota.py", 'KNOWN = ["tempo esgotado", "nao foi encontrado"]'),
    "key": ("status.json", '{"O pedido nao foi encontrado.": 404}'),
    "msgid": ("en.po", 'msgid "O pedido nao foi encontrado."\nmsgstr "Order not found."'),
    "query": ("conta.sql", "SELECT 1 FROM log WHERE erro LIKE '%nao foi encontrado%';"),
    "shell": ("vigia.sh", 'grep -q "pedido nao foi" app.log'),
    "snapshot": (
        "__snapshots__/a.snap",
        "exports[`a`] = `\n<p>\n  O pedido nao foi encontrado.\n`;",
    ),
    "scenario": ("a.feature", 'Then I see "O pedido nao foi encontrado."'),
    "selector": ("e2e/a.ts", "await page.click('text=O pedido nao foi');"),
    "after-emoji": ("rota.js", 'const x = "😀 é" + (m === "O pedido nao foi encontrado.");'),
}


@pytest.mark.parametrize(("name", "code"), MATCHERS.values(), ids=MATCHERS)
def test_a_matched_text_changes_everywhere_or_nowhere(runtime, name, code):
    write("servico.mjs", THROWS)
    write(name, f"{code}\n")
    audited = audit(runtime, "servico.mjs")
    (entry,) = entries(audited)
    assert read("servico.mjs") == THROWS
    assert (entry["rule"], [place["path"] for place in entry["places"]]) == ("matched", [name])
    assert choose(runtime, audited, "não").result == "success"
    assert read("servico.mjs") == THROWS.replace("nao", "não")
    respelt = code.replace("nao", "não").replace("NAO", "NÃO").replace("]ao", "]ão")
    assert read(name) == f"{respelt}\n"


@pytest.mark.parametrize(
    ("typed", "right"),
    [("utiliza-las", "utilizá-las"), ("faze-lo", "fazê-lo")],
)
def test_a_word_with_a_hyphen_is_matched_like_any_other(runtime, typed, right):
    shown = f'throw new Error("Veja as rotas e como {typed} depois.");\n'
    sought = f'if (e.message.includes("e como {typed}")) stop();\n'
    write("servico.mjs", shown)
    write("rota.mjs", sought)
    audited = audit(runtime, "servico.mjs")
    assert [each["rule"] for each in entries(audited)] == ["matched"]
    assert read("servico.mjs") == shown
    assert choose(runtime, audited, right).result == "success"
    assert read("servico.mjs") == shown.replace(typed, right)
    assert read("rota.mjs") == sought.replace(typed, right)


UNRELATED = {
    "whole-word": ("rota.ts", 'const vazio = tipo === "nao";'),
    "whole-phrase": ("rota.ts", 'const falta = status === "nao foi";'),
    "another-message": ("a.test.js", 'expect(go).toThrow("O cliente nao foi avisado.");'),
    "comment": ("rota.js", '// Compare with m === "O pedido nao foi encontrado."'),
    "title": ("a.test.js", 'it("O pedido nao foi encontrado.", () => {});'),
    "also-shown": ("log.js", 'console.error("O pedido nao foi encontrado.");'),
    "document": ("notes.md", 'It answers "O pedido nao foi encontrado."'),
    "variable": ("a.test.js", "expect(nao).toBe(`${nao} foi`);"),
    "key": ("test_a.py", 'assert "nao" in body'),
    "tolerant": ("a.test.js", "expect(go).toThrow(/n[aã]o foi/);"),
    "vendored": ("vendor/app.js", 'm === "O pedido nao foi encontrado."'),
    "not-a-test": ("src/features/a.js", 'console.error("O pedido nao foi encontrado.");'),
    "ignored": ("build/app.js", 'm === "O pedido nao foi encontrado."'),
}


@pytest.mark.parametrize(("name", "code"), UNRELATED.values(), ids=UNRELATED)
def test_a_text_that_nothing_matches_is_fixed(runtime, name, code):
    write(".gitignore", "build/\n")
    write("servico.mjs", THROWS)
    write(name, f"{code}\n")
    assert audit(runtime, "servico.mjs").exit_code == 0
    assert (read("servico.mjs"), read(name)) == (THROWS.replace("nao", "não"), f"{code}\n")


def test_a_pattern_brings_in_every_text_that_it_matches(runtime):
    write("servico.mjs", THROWS)
    write("cliente.rb", 'raise "O cliente nao foi encontrado."\nraise "Isso nao vale."\n')
    write(
        "rota.js", 'const status = (e) => (e.message.includes("nao foi encontrado") ? 404 : 500);'
    )
    write("locales/gl/a.json", other := '{"a": "O pedido nao foi encontrado."}')
    choose(runtime, audit(runtime, "servico.mjs"), "não")
    assert read("locales/gl/a.json") == other
    assert read("cliente.rb") == 'raise "O cliente não foi encontrado."\nraise "Isso nao vale."\n'


def test_a_search_for_one_word_brings_in_text_and_never_code(runtime):
    write("a.py", 'raise ValueError("Usuario nao pode entrar na loja.")\n')
    write("test_a.py", 'assert "Usuario" in response.text\nuser = Usuario(nome="Ana")\n')
    write("lista.tpl", "<h1>\n  Lista de Usuarios\n</h1>\n")
    code = (
        "import { Usuario } from './a';\nexport interface Usuario {}\nnew Usuario(\n"
        "let all: Array<Usuario> = run('SELECT nome FROM Usuario');\n"
    )
    write("modelo.xts", code)
    choose(runtime, audit(runtime, "a.py"), "Usuário")
    assert read("test_a.py") == 'assert "Usuário" in response.text\nuser = Usuario(nome="Ana")\n'
    assert "Usuários" in read("lista.tpl")
    assert read("modelo.xts") == code


def test_a_template_is_matched_by_all_its_parts(runtime):
    write("a.js", "throw new Error(`Usuario ${id} foi bloqueado pela loja.`);\n")
    write("b.js", "throw new Error(`Usuario ${id} mudou de senha na loja.`);\n")
    write("a.test.js", 'expect(go).toThrow("Usuario 7 foi bloqueado pela loja.");\n')
    audit(runtime, "a.js", "b.js")
    assert "Usuario" in read("a.js") and "Usuário" in read("b.js")


def test_escaped_quotation_marks_do_not_hide_a_template(runtime):
    write("a.js", code := "throw new Error(`A funcao '${f}' espera ${n} parametros.`);\n")
    write("a.test.js", "expect(m).toBe('A funcao \\'f\\' espera 2 parametros.');\n")
    runtime.call("decide", {"turn": audit(runtime, "a.js").id, "accept_rest": True})
    assert read("a.js") == code


def test_taking_the_rest_leaves_a_tests_input_and_mends_its_title(runtime):
    write("a.test.js", "it('nao aceita a opcao', () => run('escrever nao falso com a opcao'));\n")
    runtime.call("decide", {"turn": audit(runtime).id, "accept_rest": True})
    assert (
        read("a.test.js")
        == "it('não aceita a opção', () => run('escrever nao falso com a opcao'));\n"
    )


def test_a_whole_audit_asks_once_and_remembers(runtime):
    write("servico.mjs", THROWS)
    write("outro.mjs", THROWS)
    write("rota.mjs", f"{MATCHERS['equality'][1]}\n")
    audited = audit(runtime)
    (entry,) = entries(audited)
    assert len(entry["places"]) == 2
    assert "rota.mjs:1" in audited.summary
    runtime.call("decide", {"turn": audited.id, "accept_rest": True})
    assert audit(runtime).exit_code == 0
    assert read("servico.mjs") == read("outro.mjs") == THROWS


def test_deciding_another_word_leaves_the_question_open(runtime):
    write("servico.mjs", THROWS)
    write("z.mjs", f"// Voce nao abriu a pagina do curso.\n{MATCHERS['equality'][1]}\n")
    choose(runtime, audit(runtime), "página")
    assert [each["rule"] for each in entries(audit(runtime))] == ["matched"]


def test_two_copies_that_nobody_compares_are_both_fixed(runtime):
    for name in ("a.py", "b.py"):
        write(name, 'AVISO = "O pedido nao foi encontrado na loja."\n')
    assert audit(runtime).exit_code == 0
    assert "não" in read("a.py") and "não" in read("b.py")


def test_a_pattern_may_end_within_the_word(runtime):
    write("a.js", 'throw new Error("O nome do cliente deve ser obrigatorio aqui.");\n')
    write("a.test.js", "expect(go).toThrow(/obrigatori/);\n")
    choose(runtime, audit(runtime, "a.js"), "obrigatório")
    assert read("a.test.js") == "expect(go).toThrow(/obrigatóri/);\n"


def test_a_label_is_not_tied_to_a_key_of_the_same_name(runtime):
    write("locales/pt-BR.json", '{"a": "Descricao", "b": "Voce nao entrou"}\n')
    write("api.py", 'x = row["descricao"]\n')
    assert audit(runtime).exit_code == 0


def test_a_bytes_literal_gets_escapes(runtime):
    write("app.py", 'def page():\n    raise ValueError("O pedido nao foi encontrado.")\n')
    code = "import app\ntry:\n    app.page()\nexcept ValueError as e:\n    data = str(e).encode()\n"
    write("test_app.py", f'{code}assert b"pedido nao foi" in data\n')
    choose(runtime, audit(runtime), "não")
    assert "não" in read("app.py")
    subprocess.run([sys.executable, "-B", "test_app.py"], check=True)


@pytest.mark.parametrize("name", ["prompt.md", "ia.py"])
def test_a_word_that_a_prompt_asks_for_is_held(runtime, name):
    prompt = "Voce avalia pedidos. Responda apenas com a palavra aprovado ou invalido."
    write(name, f'PROMPT = "{prompt}"\n' if name.endswith(".py") else f"{prompt}\n")
    write("rota.js", 'const ruim = resposta.trim() === "invalido";\n')
    runtime.call("decide", {"turn": audit(runtime, name).id, "accept_rest": True})
    assert "ou invalido." in read(name)


def test_excluding_the_tests_from_audits_does_not_hide_them(runtime):
    write("segue.toml", '[audit]\nexclude = ["checagens"]\n')
    write("servico.mjs", THROWS)
    write("checagens/rota.mjs", MATCHERS["equality"][1])
    assert audit(runtime).exit_code == 10


def test_an_edit_to_any_place_stops_the_choice_and_undo_restores_them_all(runtime):
    write("servico.mjs", THROWS)
    write("rota.rb", code := 'retry if m == "O pedido nao foi encontrado."\r\n')
    audited = audit(runtime)
    write("rota.rb", f"\n{code}")
    assert choose(runtime, audited, "não").result == "blocked"
    decided = choose(runtime, audit(runtime), "não")
    assert "não" in read("rota.rb")
    runtime.undo(decided.id)
    assert (read("servico.mjs"), read("rota.rb")) == (THROWS, f"\n{code}")


def test_no_change_is_offered_when_a_place_cannot_be_edited(runtime):
    write("servico.mjs", THROWS)
    Path("rota.rb").write_bytes(b'# caf\xe9\nretry if m == "O pedido nao foi encontrado."\n')
    (entry,) = entries(audit(runtime, "servico.mjs"))
    assert [each["text"] for each in entry["candidates"]] == ["nao"]
    assert "rota.rb" in entry["reason"]


def test_a_served_folder_neither_shows_nor_edits_a_place_outside_it(project):
    write("app/servico.mjs", THROWS)
    write("rota.mjs", MATCHERS["equality"][1])
    with Runtime(project / "app", confined=True) as served:
        (entry,) = (each for each in audit(served).output.findings if each.is_open)
    assert (entry.places, len(entry.candidates)) == ((), 1)


def test_a_replay_sees_the_matches_as_they_were(runtime):
    write("servico.mjs", THROWS)
    matcher = write("rota.rb", 'retry if m == "O pedido nao foi encontrado."\n')
    audited = audit(runtime, "servico.mjs")
    matcher.unlink()
    assert entries(runtime.replay(audited.id)) == entries(audited)
