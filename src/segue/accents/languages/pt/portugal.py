"""European Portuguese: the words it accents otherwise, and how a text shows itself to be it."""

import re
from functools import lru_cache

from segue.accents.forms import Word
from segue.accents.language import Variant
from segue.accents.spelling import word_set

_CLOSED = "[êô](?=[mn][aeiou])|(?<=[^cuv])(?<!^[dl])(?<!cr)[êô](?=s?$)(?<!ês)(?!s)"
"""The vowels that are open in Portugal: `econômico` is `económico`, and `bebê` is `bebé`."""
_ACUTE = {"ê": "é", "ô": "ó"}
_SHARED = "fême", "estômag", "têmper", "sêmol", "cômor", "serôdi"

_PORTUGAL = word_set(
    """utilizador utilizadora ficheiro ecra telemovel telemoveis equipa registo registar registado
    registada registou registe facto contacto seccao seccoes autocarro comboio desporto
    camiao morada gerir aceder partilhar partilhado partilhada partilha planeamento
    connosco dezasseis dezassete dezanove golo adepto autarca concelho
    freguesia sondagem percentagem consola descarregar predefinicao predefinido predefinida
    hiperligacao ciberseguranca controlo israelita palestiniano canadiano polaco"""
)
_BRAZIL = word_set(
    """usuario arquivo tela celular equipe registro registrar registrado fato contato secao secoes
    onibus trem esporte caminhao gerenciar gerenciamento acessar compartilhar planejamento conosco
    dezesseis dezessete dezenove gol prefeitura prefeito senha baixar salvar aplicativo voce
    controle porcentagem cadastro cadastrar brasil reais"""
)
_SILENT_LETTER = (
    r"(?:re|inter|trans)?acc(?:ao|oes|ion.+)|(?:in|des)?act(?:ual.*|iv[oai].*|or(?:es)?|riz|os?|ua[rc].*)"
    r"|.*(?:[lrjt]e|fra|tra|da)cc(?:ao|oes|ion.+)|(?:proj|obj|dir|corr|ef|col|sel|arquit|dial|af)"
    r"ect(?:[oa]s?|iv.+|amente|or[ae]s?|ores|ura|a[rd].*)|electr(?:ic|on).*[oae]s?|sectores|factores"
    r"|exact[oa].*|optim[oa]s?|adopt(?:ar|ad[oa]s?|ou)|adopcao|excepto|excepc(?:ao|oes)"
)
"""Spellings from before 2009, with a `c` or a `p` that Brazil never wrote."""


@lru_cache(maxsize=4096)  # It saves about 1% of the audit of stripped text.
def _respell(form: str) -> str:
    return (
        form if form.startswith(_SHARED) else re.sub(_CLOSED, lambda vowel: _ACUTE[vowel[0]], form)
    )


@lru_cache(maxsize=8192)  # It saves about 0.5% of the audit of many files.
def _evidence(word: Word) -> int:
    if not (entry := word.entry):
        return 0
    keys = {entry.key, entry.key.removesuffix("s"), entry.key.removesuffix("es")}
    own, english, *_ = entry.languages
    if keys & _PORTUGAL or (re.fullmatch(_SILENT_LETTER, entry.key) and english <= own):
        return 1
    # A name keeps its accents wherever it is printed, so only a common word's accents count.
    if word.state == "mismarked" and word.shape == "lower":
        respelt = any(word.text == _respell(form.text) for form in entry.forms)
        return int(respelt or word.text.endswith("ámos"))
    return -bool(keys & _BRAZIL or (word.state == "kept" and _respell(word.text) != word.text))


def _is_declared(tag: str) -> bool:
    """Africa and Asia spell as Portugal does."""
    return bool(re.search(r"[-_](?!br)[a-z]{2}(?![a-z])", tag.lower()))


PORTUGAL = Variant(_is_declared, _respell, _evidence)
