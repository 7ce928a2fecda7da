import subprocess
import sys

import pytest

from segue.prose import read
from tests.prose.harness import rewrite, shown


def test_positions_count_code_points_without_the_bom():
    document = read("\ufeff😀 e\u0301 *nao*\r\num\rdois", "markdown")
    text = document.passages[0].text
    found = [document.position(0, text.index(word)) for word in ("nao", "um", "dois")]
    assert found == [(1, 7), (2, 1), (3, 1)]


@pytest.mark.parametrize(
    ("format", "source", "word", "expected"),
    [
        ("markdown", "**na**o", "não", "**nã**o"),
        ("text", "informac\u0327ao", "informação", "informac\u0327ão"),
        ("text", "ide\u0301ia", "ideia", "ideia"),
        ("text", "voce\u0301", "você", "voce\u0302"),
        ("html", "id&eacute;ia", "ideia", "ideia"),
        ("html", "a&ccedil;ao", "ação", "a&ccedil;&atilde;o"),
        ("html", "a&#231;ao", "ação", "a&#231;&#227;o"),
        ("html", "a&ccedil;ao é", "ação", "a&ccedil;ão é"),
        ("html", '<meta charset="latin1">nao', "não", '<meta charset="latin1">n&atilde;o'),
        ("json", '"Nao"', "Não", '"Não"'),
        ("json", '"A\\u00e7ao"', "Ação", '"A\\u00e7\\u00e3o"'),
        ("json", '\ufeff"A\\u00E7ao"', "Ação", '\ufeff"A\\u00E7\\u00E3o"'),
        ("json", '"A\\u00e7ao é"', "Ação", '"A\\u00e7ão é"'),
        ("json", '"Nao \\u003c \\\\u00e7"', "Não", '"Não \\u003c \\\\u00e7"'),
        ("yaml", '- "Nao"\n- "\\xe7"', "Não", '- "N\\u00e3o"\n- "\\xe7"'),
        ("yaml", '- Nao\n- "\\xe7"', "Não", '- Não\n- "\\xe7"'),
        ("python", '# coding: ascii\n"Nao ha"', "Não", '# coding: ascii\n"N\\u00e3o ha"'),
    ],
)
def test_only_the_letters_that_differ_are_rewritten(format, source, word, expected):
    assert rewrite(source, read(source, format, "pt"), [(0, 0, word)]) == expected


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(ValueError, match="markdown"):
        read("", "zig")


@pytest.mark.parametrize(
    ("format", "source", "expected"),
    [
        ("markdown", "um\ndois <!-- segue: ignore -->\ntres", ["um _ tres"]),
        ("markdown", "<!-- segue: off -->\n\num\n\n<!-- segue: on -->\n\ndois", ["dois"]),
        ("markdown", "`<!-- segue: off -->`\n\n```\n# segue: off\n```\n\num", ["um"]),
        ("mdx", "{/* segue: ignore-next-line */}\num\n\ndois", ["dois"]),
        ("text", "Como segue: ignore o aviso", ["Como segue: ignore o aviso"]),
        ("text", "um\r\nsegue: off\r\ndois", ["um _ _"]),
        ("html", "<p>um<!-- segue: ignore -->\n<p>dois", ["dois"]),
        ("yaml", "a: Um # segue: ignore\nb: Dois", ["Dois"]),
        ("json", '[\n// segue: ignore-next-line\n"Um",\n"Dois"]', ["Dois"]),
        ("po", 'msgid "a"\n# segue: ignore-next-line\nmsgstr "um"', []),
        ("python", "print('Um dois')  # segue: ignore\nprint('Tres')", ["Tres"]),
        ("tsx", "// segue: off\n<p>um</p>;\n/* segue: on */\n<p>dois</p>", ["dois"]),
    ],
)
def test_markers_exempt_lines(format, source, expected):
    assert shown(source, format, "pt") == expected


def test_reading_markdown_imports_no_other_parser():
    program = (
        "import sys; from segue import prose;"
        "prose.read('---\\ntitle: A\\n---\\n<p>b</p>', 'markdown');"
        "print({'yaml', 'tree_sitter'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_a_passage_says_whether_a_program_shows_it():
    source = '// Um dois\nalert("Tres quatro");\n<p title="Cinco">Seis</p>'
    roles = [passage.role for passage in read(source, "tsx").passages]
    assert roles == ["prose", "string", "display", "display"]
    for format, text in {"json": '"Um"', "html": "Um", "po": 'msgid "a"\nmsgstr "b"'}.items():
        assert read(text, format, "pt").passages[0].role == "display"
    assert read("<p>Um</p>", "markdown").passages[0].role == "prose"


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("correcao = 7", "correcao"),
        ("def media(notas, peso):", "media notas peso"),
        ("pedido.situacao", "pedido situacao"),
        ('{"descricao": "voce = nao"}  # tambem = 1', "descricao"),
        ("  endereco VARCHAR(80),", "endereco"),
        ("echo nao executa", ""),
        ("Erro: voce nao tem permissao. Atencao: leia o aviso.", ""),
    ],
)
def test_a_code_block_shows_which_words_are_identifiers(code, names):
    found = read(f"Um `outro = 1`\n\n```\n{code}\n```\n", "markdown").identifiers
    assert found.all == {*names.split()}
    assert all(name in found for name in names.split())
    assert "outro" not in found


def test_a_language_that_only_the_root_element_declares_may_be_a_default():
    assert read('<html lang="en">', "html").language_is_default
    assert not read('<html lang="en">', "html", "en").language_is_default


def test_any_respelling_becomes_edits_of_the_exact_text():
    page = read('\ufeff<meta charset="latin1">n&Atilde;&pound;o e<b>x</b>esso', "html")
    assert page.span(0, 0, 4) == (24, 41)
    assert page.edits(0, 0, 4, "não") == [(25, 40, "&atilde;")]
    assert page.edits(0, 5, 6, "excesso") == [(51, 52, "ce")]
    assert page.escapes(0)
    for word in ("isso", 'exes"o'):
        with pytest.raises(ValueError, match="markup"):
            page.edits(0, 5, 6, word)
