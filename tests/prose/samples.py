"""A file of each format that is built on another, or read by the table of a programming language.

`¶` stands for a sentence that is to be fixed, and `¤` for one that must stay as it is. Beside each
file are the placeholders and escapes that its sentences may hold.
"""

SAMPLES = {
    "Aviso.vue": (
        """\
<template>
  <p :title="a > b ? '¤' : descricao" @click="acao" title="¶">¶</p>
  <template v-if="situacao"><Aviso error-message="¶" v-text="'¤'" /></template>
  <!-- ¤ --><pre>¤</pre>
</template>
<script setup lang="ts">
// ¶
const descricao: string = "padrao";
alert("¶");
</script>
<i18n>{"pt-BR": {"permissao": "¶"}, "es": {"permissao": "Usuario"}}</i18n>
<style>p::after { content: "¤" }</style>
""",
        ["{{ situacao }}", "{{ acao.descricao }}"],
    ),
    "Aviso.svelte": (
        """\
<script>
  // ¶
  let { descricao, acoes } = $props();
</script>
{#each acoes as acao}<p title="¶" onclick={() => f("¤")}>¶</p>{:else}{"¤"}{/each}
<style>p::after { content: "¤" }</style>
""",
        ["{descricao}", "{acoes.length > 1}"],
    ),
    "views/aviso.blade.php": (
        """\
@extends('¤')
@if($pedido->situacao > f(')'))
<p @class(['¤' => $a->b]) @click="acao" title="¶">¶</p>
@else {{-- ¤ --}}
@php abort(403, 'Enfim, «você» «não» tem acesso.'); @endphp
@endif
<script>const descricao = @json($descricao); alert("¶");</script>
""",
        ["{{ $descricao }}", "{!! $acao->descricao !!}"],
    ),
    "res/values-pt-rBR/avisos.xml": (
        """\
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
  <!-- ¤ -->
  <string name="permissao">¶</string>
  <string name="rota" translatable="false">¤</string>
  <string name="aviso"><![CDATA[<p class="descricao">«Você» «não» tem acesso.</p>]]></string>
  <plurals name="acao"><item quantity="other">¶</item></plurals>
  <string-array name="acoes"><item>@string/descricao</item><item>¶</item></string-array>
</resources>
""",
        ['<xliff:g id="acao">descricao</xliff:g>', "%1$s", r"\'a\'", r"\n", "&amp;", "<b>isto</b>"],
    ),
    "avisos_pt_BR.properties": (
        "# ¤\nok=Operação\nerro.permissao = ¶\nnao\\ sei:¶ \\\n    ¶\n! ¤\n",
        ["{0}", "{descricao}", r"\n", r"\:", "''a''"],
    ),
    "pt-BR.lproj/Avisos.strings": (
        '/* ¤ */\n"¤" = "¶";\npermissao = "¶"; // ¤\n',
        ["%@", "%1$@", r"\"a\"", r"\n"],
    ),
    "Avisos.xcstrings": (
        """\
{"sourceLanguage": "en", "strings": {
  "¤": {"comment": "¤", "localizations": {
    "es": {"stringUnit": {"state": "translated", "value": "Usuario"}},
    "pt-BR": {"variations": {"plural": {"one": {"stringUnit": {"value": "¶"}}}}}}},
  "a": {"localizations": {"pt-BR": {"stringUnit": {"value": "¤"}}}, "shouldTranslate": false}}}
""",
        ["%lld", "%#@descricao@", r"\n"],
    ),
    "Avisos.pt-BR.resx": (
        """\
<root>
  <resheader name="descricao"><value>¤</value></resheader>
  <data name="Permissao" xml:space="preserve"><value>¶</value><comment>¤</comment></data>
  <data name="Icone" type="System.Resources.ResXFileRef"><value>¤</value></data>
  <data name="&gt;&gt;acao.Parent"><value>¤</value></data>
</root>
""",
        ["{0}", "{descricao:N2}", "&amp;", "&lt;b&gt;isto&lt;/b&gt;"],
    ),
    "i18n/pt-BR.toml": (
        """\
"¤" = "¶" # ¤
[permissao.acao]
other = '''
¶'''
[[acoes]]
a = [1, { descricao = "¶" }, "¶"]
""",
        ["{{.Descricao}}", "%{descricao}"],
    ),
    "analise.ipynb": (
        r"""{"cells": [
 {"cell_type": "markdown", "metadata": {}, "source": ["¶\n", "\n", "    ¤"]},
 {"cell_type": "raw", "metadata": {}, "source": "¤"},
 {"execution_count": 1, "metadata": {"title": "¤"},
  "outputs": [{"output_type": "stream", "name": "stdout", "text": ["¤\n"]}],
  "source": "!echo ¤\n# ¶\ndf[\"situacao\"]", "cell_type": "code"}
], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
""",
        ["`descricao`", r"\"a\"", "$acao$"],
    ),
    "guia.rst": (
        """\
A «versão» que «você» «não» viu
===========================

.. _descricao:

¶

- ¶ Veja::

      ¤

.. note:: ¶

   ¶

.. code:: text

   ¤

.. ¤

+-----------------------+---+
| «Você» «não» tem acesso.  | a |
+-----------------------+---+

>>> ¤
""",
        [
            "``nao sei``",
            ":code:`nao sei`",
            "descricao_",
            "`isto <descricao.html>`__",
            "*isto aqui*",
        ],
    ),
    "Pedido.php": (
        """\
<?php
/**
 * ¶
 * @return Situacao
 */
#[Rota("¤")]
function f($descricao) {
    if ($descricao === 'padrao') { throw new Exception("¶"); }
    $sql = "SELECT descricao FROM acao WHERE situacao = 'nao'";
    return <<<SQL
    ¤
    SQL;
}
?>
<p title="<?= f('?>') ?>">«Você» «não» tem <?= $acao->descricao ?> aqui.</p>
""",
        ["$descricao", "{$acao['descricao']}", "$acao->descricao"],
    ),
    "Pedido.java": (
        """\
/** ¶ {@link Situacao} */
class Pedido {
  @SuppressWarnings("¤") String descricao;
  // private String situacao;
  void f() {
    String sql = "select descricao from acao " + "where situacao = 'nao'";
    throw new RuntimeException(String.format("¶", descricao));
  }
}
""",
        ["%s", r"\"a\"", "{0}"],
    ),
    "Pedido.kt": (
        """\
/** ¶ [descricao] */
@Deprecated("¤")
fun f(descricao: String) {
    when (descricao) {
        "padrao" -> println("¶")
    }
    Aviso(text = "¶", mapOf("situacao" to 1))
}
""",
        ["$descricao", "${acao.descricao}"],
    ),
    "pedido.dart": (
        """\
import 'descricao.dart';

/// ¶ [descricao]
@Deprecated('¤')
f(descricao) => Aviso(Text('¶' ' ¶'), title: "¶", padrao: r'¤');
""",
        ["$descricao", "${acao.descricao}"],
    ),
    "pedido.go": (
        """\
package descricao

type Pedido struct {
	Descricao string `json:"descricao" doc:"¤"`
}

// Situacao diz: ¶
func Situacao() error {
	return fmt.Errorf("¶", `descricao do item`)
}

func Example() {
	// Output:
	// ¤
}
""",
        ["%w", "%[1]s", r"\"a\""],
    ),
    "Pedido.cs": (
        """\
class Pedido {
  /// <summary>¶</summary>
  /// <param name="descricao">¶</param>
  [Column("¤")]
  void F(string descricao) {
    Abrir(@"C:\\descricao\\", descricao is "padrao");
    throw new Exception($"¶");
  }
}
""",
        ["{descricao}", "{acao.Descricao:N2}"],
    ),
}
