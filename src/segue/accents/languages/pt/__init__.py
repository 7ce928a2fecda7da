"""Portuguese. The lexicon and the model are Brazilian; `portugal` has what differs there."""

import re
from pathlib import Path

from segue.accents.forms import Entry, Listing, Use
from segue.accents.language import Cues, Language
from segue.accents.languages.pt.portugal import PORTUGAL
from segue.accents.lexicon import indexed
from segue.accents.spelling import key_of, word_set
from segue.accents.usage import UNUSED, usage_of

_PRONOUN = "(?:[mts]e|lhes?|[nv]os|[ln]?[oa]s?|(?:m|t|lh)[oa]s?)"
_TENSE = "(?:[aá]s?|[aã]o|ei|emos|eis|ias?|iam|[ií]amos|[ií]eis)"
_PRONOUNS = rf"(?i:(?:-{_PRONOUN}){{1,2}}(?:-{_TENSE})?)"
"""What may follow a verb in one word: `fazê-lo`, `deu-se-lhe`, `dir-se-á`."""
_VERB = rf"([^-]+)({_PRONOUNS})"
_FUTURE = {"a": "á", "as": "ás", "ao": "ão", "iamos": "íamos", "ieis": "íeis"}

_ENDINGS = {
    "cao": "ção",
    "coes": "ções",
    "sao": "são",
    "soes": "sões",
    "avel": "ável",
    "aveis": "áveis",
    "ivel": "ível",
    "iveis": "íveis",
    "encia": "ência",
    "encias": "ências",
    "ancia": "ância",
    "ancias": "âncias",
    "a-lo": "á-lo",
    "a-la": "á-la",
    "a-los": "á-los",
    "a-las": "á-las",
    **{
        bare + end: marked + end
        for bare, marked in (
            ("ari", "ári"),
            ("tori", "tóri"),
            ("logic", "lógic"),
            ("grafic", "gráfic"),
            ("metric", "métric"),
            ("istic", "ístic"),
            ("atic", "átic"),
            ("issim", "íssim"),
        )
        for end in ("o", "os", "a", "as")
        # -aria and -toria are as often right as they stand: "padaria", "auditoria".
        if not (bare.endswith("ri") and end.startswith("a"))
    },
}

# No frequency list covers Galician, which shares most of its words with Portuguese. It shows
# in a few words and endings of its own, and in never using these Portuguese letter groups.
_GALICIAN = re.compile(
    r"unhas?|[dnc]unhas?|[dnc]un|non|xa|coas?|pol[oa]s?|tamen|cando|moi|moit[oa]s?|mais|ben|sen"
    r"|contrasinal|cartafol|benvid[oa]s?|vostede|mensaxes?|paxinas?|imaxes?|hoxe|.+cions?|.+bel"
)
_NOT_GALICIAN = re.compile(r"m$|[aã]os?$|oes$|ss|lh|nh|j|ve(l|is)$|^(umas?|voces?)$")


def split_verb(word: str) -> tuple[str, str] | None:
    """Split a verb from its pronouns, and name the pronoun that stands for them in the index.

    A verb's accents depend only on whether `lo`, `la`, `los` or `las` comes next, and on whether
    a tense ending follows. Indexing one of each kind spares millions of keys.
    """
    if not (verb := re.fullmatch(_VERB, word)):
        return None
    first, *rest = verb[2][1:].split("-")
    pronoun = "-lo" if first in ("lo", "la", "los", "las") else "-se"
    return verb[1], pronoun + ("-ei" if rest and rest[-1][0] in "aáãeií" else "")


def _verb_spellings(key: str) -> dict[str, Listing] | None:
    if not (verb := split_verb(key)):
        return None
    head, pronoun = verb
    tail = key[len(head) :]
    forms = indexed(LANGUAGE, head + pronoun)
    if forms and pronoun.endswith("-ei"):
        pronouns, _, tense = tail.rpartition("-")
        tail = f"{pronouns}-{_FUTURE.get(tense, tense)}"
        if pronoun == "-lo-ei":
            # VERO misspells "amá-lo-á" as "ama-lo-á", but has "amá-lo" right.
            forms = indexed(LANGUAGE, f"{head}-lo") or forms
    return {form[: len(head)] + tail: "w" for form in forms}


def _is_certain_verb(key: str, target: Use) -> bool:
    """Whether a verb and its pronouns can't be meant bare, as `come-lo` can (`comes` + `o`)."""
    head, pronoun = split_verb(key) or (key, "")
    if pronoun.endswith("-ei"):
        return True
    if pronoun == "-lo" and indexed(LANGUAGE, head).get(head) == "w":
        bare = usage_of(LANGUAGE, head).forms.get(head, UNUSED).zipf
        infinitive = usage_of(LANGUAGE, f"{head}r").forms.get(f"{head}r", UNUSED).zipf
        if bare > infinitive - 2:
            return False
    return len(head) > 3 or target.lower >= 3


def _is_stem(form: str) -> bool:
    return form.endswith(("á", "ê")) and bool(indexed(LANGUAGE, f"{key_of(form)}r"))


def _galician(entry: Entry, zipf: float) -> float:
    if _GALICIAN.fullmatch(entry.key):
        return max(zipf, 6.0)
    return 0.0 if _NOT_GALICIAN.search(entry.key) else max(zipf, entry.languages[2] - 0.5) - 0.1


LANGUAGE: Language = Language(
    tag="pt-BR",
    name="Portuguese",
    folder=Path(__file__).parent,
    letters="áàâãçéêíóôõúü",
    frequencies=("pt", "en", "es", "it", "fr", "ca", "ro", "de"),
    signs=r"nao|voces?|tambem|sao|ja|apos|alem|ninguem|\w+(?:cao|coes|sao|soes|[ai]veis|[ai]vel)"
    r"|\w+(?:arios?|orios?|encias?)|codigos?|enderecos?|servicos?|precos?|proxim[oa]",
    endings=_ENDINGS,
    cues=Cues(
        naming=word_set(
            """variavel variaveis campo campos tabela tabelas coluna colunas funcao metodo classe
            atributo atributos propriedade propriedades parametro parametros argumento chave chaves
            pasta pastas diretorio arquivo pacote modulo objeto vetor constante comando rota chamado
            chamada denominado denominada nome"""
        ),
        mentioning=word_set(
            """digite digitar digita digitou escreva escreve escrever escrevem escreveu palavra
            palavras termo termos grafia chama chamam chama-se"""
        ),
        distant=word_set(
            """funcoes metodos classes argumentos diretorios comandos rotas rode execute fila filas
            conteiner repositorio cabecalho perfil senha valores"""
        ),
        grammar=word_set(
            """o a os as do da dos das no na nos nas ao aos pelo pela pelos pelas um uma num numa de
            em com sem por para sobre entre que se nao mais muito este esta estes estas esse essa
            esses essas deste desta desse dessa neste nesta nesse nessa seu sua seus suas cada ser
            sao foi for foram"""
        ),
        conjunctions=word_set("e ou"),
        renaming=("renome",),
        renamed_to=word_set("de para como"),
        noun_endings=("ão", "ões", "ário", "ários", "ório", "órios"),
    ),
    bare_names=0.0,
    caution=0.2,
    elisions="d",
    pronouns=_PRONOUNS,
    verb_spellings=_verb_spellings,
    is_certain_verb=_is_certain_verb,
    is_stem=_is_stem,
    unlisted_neighbour=_galician,
    variant=PORTUGAL,
)
