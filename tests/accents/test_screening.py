"""The cheap test of raw text, and what an audit does not load."""

import subprocess
import sys

import pytest

from segue.accents import lacking_accents, unaccent
from tests.accents.harness import ARTICLE


@pytest.mark.parametrize(
    "text",
    [
        "Voce nao tem permissao para abrir as configuracoes.",
        '<string name="denied_message">Acesso nao autorizado</string>',
        'const user = load(); // nao mude esta linha\nreturn error("file not found");',
        "msg = 'Informe o codigo do produto'",
        unaccent(ARTICLE),
    ],
    ids=range(5),
)
def test_portuguese_without_accents_is_noticed_in_any_syntax(text):
    assert lacking_accents(text) == "pt-BR"


@pytest.mark.parametrize(
    "text",
    [
        ARTICLE,
        "In this scenario, the NAO robot flies to Sao Paulo with Mario.",
        "El usuario tiene un comentario sobre el calendario de su familia.",
        "SELECT descricao, situacao FROM usuarios WHERE codigo = 3;",
        "usuario.endereco = configuracao.padrao",
        "font-family: 'Menlo', 'Deja Vu Sans Mono', monospace;",
        "a" * 100_000,
        "",
    ],
    ids=range(8),
)
def test_other_text_is_not(text):
    assert lacking_accents(text) is None


def test_numpy_is_imported_only_for_a_word_that_needs_the_model():
    script = """if True:
        import sys
        from segue import accents, audit_text
        accents.lacking_accents("Voce nao sabe se esta e a hora.")
        for text in ("It is a list.", "configuracao", "Não há opção de saída", "Ele esta bem"):
            audit_text(text)
            print("numpy" in sys.modules, "ftfy" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines() == ["False False"] * 3 + ["True False"]
