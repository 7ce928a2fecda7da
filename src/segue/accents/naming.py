"""Tell when a sentence names something, such as a field or a branch, without quoting it as code.

In stripped text only a close cue counts, since every word there lacks its accents. A writer who
does type them probably left this word bare on purpose, so there a cue counts from further off.
Fixing only adds accents, so a word that these rules protect is protected in a second audit too.
"""

from segue.accents.entries import Form
from segue.accents.spelling import word_set
from segue.accents.words import Word
from segue.prose.passage import MASK

_NAMING = word_set(
    """variavel variaveis campo campos tabela tabelas coluna colunas funcao metodo classe atributo
    atributos propriedade propriedades parametro parametros argumento chave chaves pasta pastas
    diretorio arquivo pacote modulo objeto array vetor constante comando branch tag rota id struct
    namespace chamado chamada denominado denominada nome var let const def function class int string
    import from"""
)
_MENTIONING = word_set(
    """digite digitar digita digitou escreva escreve escrever escrevem escreveu palavra palavras
    termo termos grafia chama chamam chama-se"""
)
_CUES = {*_NAMING, *_MENTIONING} | word_set(
    """funcoes metodos classes argumentos diretorios comandos tags rotas branches rode execute fila
    filas bucket schema endpoint flag flags label labels slug enum prop props hook script job
    container conteiner repositorio cabecalho header perfil senha valores"""
)
_PROGRAMS = word_set(
    """npm npx pnpm yarn bun node git gh docker kubectl helm make cargo pip uv poetry conda rake
    rails artisan composer dotnet mvn gradle terraform systemctl sudo cd mkdir touch ls rm
    SELECT FROM WHERE JOIN INTO UPDATE TABLE BY"""
)
_GRAMMAR = word_set(
    """o a os as do da dos das no na nos nas ao aos pelo pela pelos pelas um uma num numa de em com
    sem por para sobre entre que se nao mais muito este esta estes estas esse essa esses essas deste
    desta desse dessa neste nesta nesse nessa seu sua seus suas cada ser sao foi for foram"""
)
"""A word that follows one of these is part of the sentence. An identifier seldom follows one."""

_EVERYDAY = 5.8
"""The frequency from which a word, such as `não`, is too common to be anything's name."""
_COMMAND_REACH, _CUE_REACH = 4, 12


def is_named(sentence: list[Word], position: int, form: Form, accented: bool) -> bool:
    """Whether the word at `position` may be a name. `accented` says that its writer types marks."""
    if not position:
        return False
    previous = _key(sentence[position - 1])
    if accented and previous in _MENTIONING:
        return True
    if form.use.zipf >= _EVERYDAY:
        return False
    if (_is_noun(form) and previous in _NAMING) or _is_argument(sentence, position):
        return True
    if not accented or previous in _GRAMMAR:
        return False
    before = sentence[max(0, position - _CUE_REACH) : position]
    return before[-1].text == MASK or any(_key(word) in _CUES for word in before)


def _key(word: Word) -> str:
    return word.entry.key if word.entry else ""


def _is_noun(form: Form) -> bool:
    if form.text.endswith(("ão", "ões", "ário", "ários", "ório", "órios")):
        return True
    return not set(form.use.tag) & set("afvpdx")


def _is_argument(sentence: list[Word], position: int) -> bool:
    """Whether only English words and code stand between a program's name and this word."""
    for word in reversed(sentence[max(0, position - _COMMAND_REACH) : position]):
        if word.text in _PROGRAMS:
            return True
        english = word.entry and word.entry.languages[1] > word.entry.languages[0] + 1
        if not (english or word.skip or word.text == MASK):
            break
    return False
