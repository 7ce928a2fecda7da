import pytest

from tests.prose.harness import holds, shown


@pytest.mark.parametrize(
    "token",
    [
        *"""https://a.com/nao?secao=1 www.a.org voce@a.com ./nao ~/nao /nao src/paginas a/nao/b
        C:\\nao relatorio.pdf .nao usuario.acao --saida -nao @voce #nao $NAO %NAO% ${nao} :maca:
        Qx7+nao/Zk2 a=nao {nao} {{nao}} %{nao} %(nao)s <nao> :nao nao_sim *nao $t(nao) `nao`
        {nao}s informa{fim} a::nao""".split(),  # noqa: SIM905
        "{{ a | nao }}",
        "{% if nao %}",
        "<%= nao %>",
        "$a + nao$",
        "<code>a nao</code>",
        "op{n, plural, one {cao} other {coes}}",
    ],
)
def test_technical_tokens_are_masked(token):
    (text,) = shown(f"Leia o {token} agora", "text")
    assert text.rstrip(":").replace("_:", "_") == "Leia o _ agora"


@pytest.mark.parametrize(
    "text",
    [
        "Um e/ou outro na entrada/saida",
        "De R$ 5 nao vai a R$ 10",
        "Ele (nao) viu o usuario(s) ontem",
        "Uma nota: voce leu",
        "Sim...nao, “nao”—sim, faze-lo",
        "Um **nao** e *nao* com 5% a mais",
    ],
)
def test_ordinary_punctuation_is_prose(text):
    holds(text, "text", [text])


def test_a_pair_of_words_is_a_path_after_a_word_that_announces_one():
    assert shown("Abra a pasta vendas/relatorio", "text") == ["Abra a pasta _"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("{n, plural, =0 {Nao ha} other {Voce tem {n}}}", ["Nao ha", "Voce tem _"]),
        ("Ha {g, select, nao {usuario} other {varios}} ja", ["Ha _ usuario _ varios _ ja"]),
        ("Ha {n, number, nao} ja", ["Ha _ ja"]),
        ("{0} Nao ha|[1,9] Uma opcao|[10,*] Varias", ["Nao ha", "Uma opcao", "Varias"]),
        ("Nova&nbsp;versao", ["Nova versao"]),
        ("Uma op{% if a %}cao{% else %}coes{% endif %} ja", ["Uma _ _ ja"]),
        ("Um usuario | Varios", ["Um usuario", "Varios"]),
        ("<p>Um <b>N</b>ao</p><p>Dois</p>", ["Um Nao", "Dois"]),
    ],
)
def test_message_syntax_is_masked_and_its_branches_are_prose(message, expected):
    holds(f'["{message}"]', "json", expected, "pt-BR")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Oi !usuario, entre!Agora", ["Oi _, entre!Agora"]),
        ("&cVoce &lnao §6saiu &#ff00aaAqui", ["Voce nao saiu Aqui"]),
        ("Passe &descricao ou P&D", ["Passe _ ou _"]),
        ("{a, select, nao {Use '}' aqui} versao {Um '{b}' dois}}", ["Use _ aqui", "Um _ dois"]),
        ("Abra com '{' e nao feche", ["Abra com _ e nao feche"]),
        ("O campo '{descricao}' falta", ["O campo '_' falta"]),
    ],
)
def test_drupal_placeholders_colours_and_quoted_braces_are_not_prose(text, expected):
    holds(f'"{text}"', "json", expected, "pt")
