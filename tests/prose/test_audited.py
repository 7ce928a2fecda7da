"""A file of each format through the real auditor. In a sample, «não» is a word to be fixed."""

import re
from pathlib import Path
from unicodedata import normalize

import pytest

from segue.prose import FORMATS, format_of
from tests.prose import samples
from tests.prose.harness import bare, differs_in_accents_only
from tests.support import write

SAMPLES = {
    "guia.md": """\
---
title: «Você» «não» leu
slug: voce-nao-leu
---
«Você» «não» precisa de `nao`, nem de [outra «versão»](versao.md). A porta já esta aberta.

    echo nao
""",
    "guia.mdx": """\
import { Atencao } from "./atencao"

<Atencao tipo="informacao">
  «Você» «não» precisa da «versão» {versao}, que já esta pronta.
</Atencao>
""",
    "notas.txt": "«Você» «não» leu /tmp/relatorio, que já esta pronto.\n\n$ cat nao\n",
    "pagina.html": """\
<html lang="pt-BR"><p class="nao">«Você» «não» viu a pe&ccedil;a, que já esta aqui.</p>
<img src="versao.png" alt="Nova «versão»"><p lang="es">El usuario</p><script>nao()</script>
""",
    "pt-BR.json": """\
{
  "configuracoes": "«Configurações»",
  "nao": "{usuario}, «você» «não» saiu.\\n«Você» já esta aqui.",
  "itens": "{numero, plural, one {# «notificação»} other {# «notificações»}}",
  "icone": "botao_salvar"
}
""",
    "ajustes.jsonc": '{\n// nao\n"acao": ["nao"], "title": "«Você» «não» saiu, já esta aqui.",}\n',
    "pt-BR.yml": """\
pt-BR:
  padrao: &padrao
    aviso: "«Você» «não» saiu, %{usuario}."
    texto: |
      A «versão» já esta pronta.
  copia: *padrao
""",
    "pt_BR.po": """\
msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\n"

msgctxt "botao"
msgid "%(usuario)s nao"
msgstr "%(usuario)s «não» saiu e já esta aqui"
""",
    "COMMIT_EDITMSG": """\
fix(sessao): «não» expira a «versão» que já esta pronta

Signed-off-by: Joao <nao@example.com>
# nao
""",
    "treino.js": """\
// Calcula a «duração», que «não» muda e já esta pronta.
const duracao = usuario.acao === "nao" ? 0 : 1;
alert(`«Você» «não» treinou ${duracao} minutos.`);
""",
    "treino.ts": """\
type Opcao = "nao" | "Voce nao saiu daqui.";
export function f(duracao: Opcao): never {
  throw new Error("«Você» «não» saiu e já esta aqui.");
}
""",
    "Treino.tsx": """\
export const A = ({ duracao }: Opcoes) => (
  <p className="secao" title="Nova «versão»">«Você» «não» treinou {duracao} e já esta aqui.</p>
);
""",
    "treino.py": '''\
def f(duracao, acao="nao"):
    """Calcula a «duração», que já esta pronta."""
    print(f"«Você» «não» treinou {duracao} minutos.", {"versao": 1})
''',
}
SAVED = {
    "plainly": str.encode,
    "with a BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "as UTF-16": lambda text: text.encode("utf-16"),
}
BROKEN = {
    "a.json": ('{"title": "Voce nao saiu daqui.",\n"b": }', 2),
    "a.yml": ("title: Voce nao saiu daqui.\nb: c: d\n", 2),
    "a.po": ('msgid "a"\nmsgstr "Voce nao saiu daqui."\nmsgid "b\n', 3),
    "a.js": ("// Voce nao saiu daqui.\nlet b = (;\n", 2),
    "a.py": ("# Voce nao saiu daqui.\ndef f(:\n", 2),
    "a.vue": ("<template><p>Voce nao saiu.</p></template>\n<script>let b = (;</script>", 2),
    "b.vue": ("<script></script>\n<template><p>Voce nao saiu daqui.</p>", 2),
    "a.svelte": ("<p>Voce nao saiu daqui.</p>\n{#if a", 2),
    "a.blade.php": ("<p>Voce nao saiu daqui.</p>\n@if(a", 2),
    "strings.xml": ('<resources><string name="a">Voce nao saiu.</string>\n</string>', 2),
    "a.resx": ('<root><data name="a"><value>Voce nao saiu.</value></data>\n&</root>', 2),
    "a.properties": ("a=Voce nao saiu daqui.\nb=\\u00z", 2),
    "a.strings": ('"a" = "Voce nao saiu daqui.";\n"b" = "c"\n"d" = "e";', 2),
    "a.xcstrings": ('{"strings":\n}', 2),
    "a.toml": ('a = "Voce nao saiu daqui."\nb = = 1\n', 2),
    "a.ipynb": ('{"cells": [{"cell_type": "markdown", "source": "Voce nao saiu."},\n}', 2),
    "a.php": ("<?php // Voce nao saiu daqui.\n$b = (;\n", 2),
    "a.java": ("// Voce nao saiu daqui.\nclass A { int b = (; }\n", 2),
    "a.kt": ("// Voce nao saiu daqui.\nval b = (;\n", 2),
    "a.dart": ("// Voce nao saiu daqui.\nvar b = (;\n", 2),
    "a.go": ("package a // Voce nao saiu daqui.\nvar b = (;\n", 2),
    "a.cs": ("// Voce nao saiu daqui.\nvar b = (;\n", 2),
    "deep.toml": ('a = "Voce nao saiu daqui."\nb = ' + "[" * 201 + "]" * 201, 2),
    "deep.resx": ("<root>\n" + "<a>" * 200 + "</a>" * 200 + "</root>", 2),
    "deep.json": ('["Voce nao saiu daqui.",\n' + "[" * 200 + "]" * 201, 2),
    "deep.yml": ("title: Voce nao saiu daqui.\nb: " + "[" * 200 + "]" * 200, 2),
    "deep.html": ("<p>Voce nao saiu daqui.</p>\n" + "<div>" * 201, 2),
    "deep.tsx": ("// Voce nao saiu daqui.\n" + "<b>" * 201 + "</b>" * 201, 2),
}


def versions(sample, form="NFC"):
    """The sample before and after its fixes. `form` is that of the accents that it had."""
    parts = re.split("[«»]", sample)
    parts[::2] = [normalize(form, part) for part in parts[::2]]
    return "".join(bare(part) if n % 2 else part for n, part in enumerate(parts)), "".join(parts)


def audit(runtime, name):
    return runtime.call("audit", {"paths": [name]})


def test_every_format_has_a_sample():
    names = [*SAMPLES, *samples.SAMPLES]
    assert sorted(format_of(Path(name)) for name in names) == sorted(FORMATS)


@pytest.mark.parametrize("name", SAMPLES)
def test_audit_and_decide_change_accents_only_and_settle(runtime, name):
    before, after = versions(SAMPLES[name])
    path, format = write(name, before), format_of(Path(name))
    audit(runtime, name)
    assert path.read_text("utf-8") == after
    again = audit(runtime, name)
    assert again.changed == []
    (entry,) = (each for each in again.output.findings if each.word == "esta")
    choices = {"turn": again.id, "choices": {entry.id: "está"}, "accept_rest": True}
    assert runtime.call("decide", choices).exit_code == 0
    decided = path.read_text("utf-8")
    assert "já está" in decided
    differs_in_accents_only(before, decided, format)
    last = audit(runtime, name)
    assert (last.exit_code, last.changed) == (0, [])


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("saved", SAVED)
def test_a_file_is_fixed_alike_however_it_is_saved(runtime, saved, form):
    expected = {}
    for name, sample in SAMPLES.items():
        path = Path(name).with_suffix(Path(name).suffix.upper())
        before, expected[path] = map(SAVED[saved], versions(sample, form))
        path.write_bytes(before)
    audit(runtime, ".")
    assert {path: path.read_bytes() for path in expected} == expected
    assert audit(runtime, ".").changed == []


def test_a_file_that_cannot_be_read_is_left_untouched_and_its_line_named(runtime):
    for name, (text, _) in BROKEN.items():
        write(name, text)
    write("b.md", "Voce nao saiu daqui.")
    contract = audit(runtime, ".")
    assert (contract.exit_code, contract.changed) == (2, ["b.md: 2 accents restored"])
    for name, (text, line) in BROKEN.items():
        assert Path(name).read_text() == text
        assert any(fact.startswith(f"{name}: line {line}: ") for fact in contract.unverified)


def test_a_locale_is_fixed_by_its_path_and_the_others_stay(runtime):
    labels = '{"a": "Configuracoes", "b": "Informacoes", "c": "Salvar alteracoes"}'
    spanish = '{"a": "Usuario", "b": "Comentario obligatorio", "c": "Guardar los cambios"}'
    fixed = ["locales/pt-BR/menu.json", "web/i18n/menu.json"]
    for name in [*fixed, "dados/pedido.json", "locales/gl/menu.json"]:
        write(name, labels)
    for name in ("locales/es.json", "app/i18n/menu.json"):
        write(name, spanish)
    changed = audit(runtime, ".").changed
    assert changed == [f"{name}: 3 accents restored" for name in fixed]


def test_only_the_portuguese_part_of_a_page_is_fixed(runtime):
    page = '<html lang="es"><p>El usuario</p><p lang="pt">«Você» «não» saiu daqui.</p>'
    before, after = versions(page)
    write("a.html", before)
    audit(runtime, "a.html")
    assert Path("a.html").read_text("utf-8") == after
