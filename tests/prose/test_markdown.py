import pytest

from segue.prose import Link, read
from tests.prose.harness import holds, kinds

MARKDOWN = {
    "paragraph": ("`x` e **um** valor\nque [nao](a/nao.md) há.\n", ["_ e um valor que nao há."]),
    "word across markup": ("**N**ao &eacute; <b>s</b>o\n", ["Nao é so"]),
    "image and titles": (
        'Um ![grafico](a.png) e [b](c "titulo")',
        ["Um _ e b", "grafico", "titulo"],
    ),
    "labels": (
        "[secao], [secao][] e [a secao][secao] [[Pagina]] [^nota]\n\n[secao]: /a\n",
        ["_, _ e a secao _ _"],
    ),
    "undefined label": ("Veja [o guia][secao] ja\n", ["Veja [o guia _ ja"]),
    "code blocks": ("    nao\n\n~~~\nnao\n~~~\n    nao\n\n> ```\n> nao\n> ```\n\nsim\n", ["sim"]),
    "fence in a list": ("- ```sh\n  nao\n\n  nao\n  ```\n- sim\n", ["sim"]),
    "closer inside a fence": ("Use {{ ou $$.\n\n```\n}} $$\n\nnao\n```\n", ["Use _"]),
    "closer inside tildes": ("Use {{\n\n~~~\n}} nao\n~~~\n", ["Use _"]),
    "html block": ('<div class="a nao">\n    <p>Voce <code>nao</code></p>\n</div>\n', ["Voce _"]),
    "html code": ("<pre>\nnao\n\nnao\n</pre>\n\n<script>\n\nnao\n</script>\n\nsim\n", ["sim"]),
    "tag in code": ('    <img alt="nao">\n\n`<code>` sim\n', ["_ sim"]),
    "placeholder": ("Rode com <usuario> e nao pare\n", ["Rode com _ e nao pare"]),
    "comment": ("a <!-- nao\n\nnao --> b\n", ["a b"]),
    "math": ("$$\nnao\n\nnao\n$$\n\nSe $a * nao$ e \\(x nao\\), sim\n", ["Se _ e _, sim"]),
    "money": ("De R$5 nao vai a R$10\n", ["De R$5 nao vai a R$10"]),
    "shortcodes": ('{{% nota a="b c" %}}\nVoce {{< x nao >}} leu\n{{% /nota %}}\n', ["Voce _ leu"]),
    "code shortcode": ("{% highlight py %}\nnao\n\nnao\n{% endhighlight %}\n\nsim\n", ["sim"]),
    "admonition": (
        '!!! atencao "Titulo"\n\n    Voce leu\n\n        nao\n\n    Sim\n\nFim\n\n    nao\n',
        ['"Titulo"', "Voce leu", "Sim", "Fim"],
    ),
    "containers": (":::atencao\nVoce\n:::\n\n/// dica | Titulo\n\n///\n", ["Voce", "Titulo"]),
    "titles of asides": (
        "::: tip Um\nDois\n:::\n\n> [!atencao]- Tres\n> Quatro\n> e cinco\n",
        ["Um", "Dois", "Tres", "Quatro e cinco"],
    ),
    "folder tree": ("Um\n├── relatorio\n└─ versao dois\n", ["Um _ _ dois"]),
    "callout at the top": ("> [!dica] Um\n> Dois\n", ["Um", "Dois"]),
    "definition": ("Termo\n: Definicao\n", ["Termo", "Definicao"]),
    "nested front matter": (
        '---\nhero:\n  title: "Um \\"dois\\" tr\\u00eas"\n  lang: es\nitens:\n- title: Quatro\n'
        "  link: nao\nrun: |\n  title: nao\n---\n",
        ['Um "dois" três', "Quatro"],
    ),
    "alert and task": ("> [!NOTE]\n> - [ ] Voce\n", ["Voce"]),
    "yaml front matter": (
        '---\ntitle: "Inicio" # nao\nslug: nao\ndescription: >\n  Voce\n  leu\ntags: [nao]\n---\n',
        ["Inicio", "Voce leu"],
    ),
    "toml front matter": ("+++\ntitle = 'Inicio'\nslug = 'nao'\n+++\nsim\n", ["Inicio", "sim"]),
    "rule is no front matter": ("---\nVoce leu\n\n---\n", ["Voce leu"]),
}
MDX = {
    "statements": ('import { nao } from "a"\n\nexport const a = {\n\n b: nao }\n\nsim\n', ["sim"]),
    "expressions": ("A {f({ a: '}' }) + nao} e {/* nao */} b\n", ["A _ e _ b"]),
    "props": ('<A\n  f={() => nao > 1}\n  tipo="nao"\n>\n      Voce\n</A>\n', ["Voce"]),
    "indented fence": ("<A>\n    ```\n    nao\n\n    nao\n    ```\n\n    sim\n</A>\n", ["sim"]),
    "code component": ("<CodeBlock>\n\nnao\n\n</CodeBlock>\n\nsim\n", ["sim"]),
}


@pytest.mark.parametrize("name", MARKDOWN)
def test_markdown_yields_only_prose(name):
    # CommonMark, the outside parser, takes an admonition's body for code.
    holds(MARKDOWN[name][0], "markdown", MARKDOWN[name][1], oracle=name != "admonition")


@pytest.mark.parametrize("name", MDX)
def test_mdx_yields_only_prose(name):
    holds(MDX[name][0], "mdx", MDX[name][1])


@pytest.mark.parametrize("tag", ["<br>", "<br/>", "</br>"])
def test_a_line_break_parts_words_however_it_is_spelt(tag):
    assert list(kinds(f"**Um**{tag}(dois)\n", "markdown")) == ["Um (dois)"]


def test_passages_have_kinds():
    source = "---\ntitle: Um\n---\n# Dois\n\nTres\n\n|Quatro|\n|-|\n"
    expected = {"Um": "label", "Dois": "heading", "Tres": "text", "Quatro": "label"}
    assert kinds(source, "markdown") == expected


def test_a_lower_case_word_that_heads_a_row_or_an_item_may_be_the_name_of_a_field():
    source = "|campo|b|\n|-|-|\n| descricao | nao |\n|**duracao**|\n|Opcao|\n|nova versao|\n"
    source += "\n- **ação** (int): um\n- usuario - dois\n- Nota: tres\n- nao ha: quatro\n"
    literals = [text for text, kind in kinds(source, "markdown").items() if kind == "literal"]
    assert literals == ["descricao", "duracao", "ação", "usuario"]
    holds(
        "- **ação** (int): um\n- opcao: dois\n",
        "markdown",
        ["ação", "_ (int): um", "opcao", "_: dois"],
    )


def test_headings_carry_the_anchors_that_an_edit_would_break():
    source = "# Ação: `a.b`!\n# Uso\n# Uso\n# 1. A - B\n# Fixo {#id}\n# Fixo {/*id*/}\n"
    assert [passage.anchors for passage in read(source, "markdown").passages] == [
        ("ação-ab",),
        ("uso", "uso-1"),
        ("uso-1",),
        ("1-a---b", "1-a-b", "a-b"),
        (),
        (),
    ]


def test_every_link_with_a_fragment_is_listed():
    source = (
        '[a](#ação) [b](b.md#a%C3%A7) [c](c.md) <a href="d#e">f</a> [[G#Um Dois]] `[x](#y)`\n'
        '[i]({{< ref "j#k" >}})\n\n[h]: h.md#i\n'
    )
    assert set(read(source, "markdown").links) == {
        Link("", "ação"),
        Link("b.md", "aç"),
        Link("d", "e"),
        Link("G", "um-dois"),
        Link("j", "k"),
        Link("h.md", "i"),
    }


def test_front_matter_declares_the_language():
    assert read("---\nlang: es\n---\nHola", "markdown", "pt").language == "es"


def test_toml_front_matter_may_have_strings_of_many_lines():
    source = "+++\na = '''\ntitle = 'Nao'\n'''\ntitle = \"\"\"\nUm \\\n  dois\n\"\"\"\n+++\n"
    holds(source, "markdown", ["Um dois"])
