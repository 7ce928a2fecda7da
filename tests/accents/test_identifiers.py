"""Words that are names in code: never fixed, and left as typed by the first candidate."""

import pytest

from segue import audit_text
from segue.accents import unaccent
from tests.accents.harness import assess, fixed, found, ruling, written


def accepted(text, **options):
    judgements = assess(text, **options).judgements
    return written(text, [judgement for judgement in judgements if judgement.verdict != "SKIP"])


@pytest.mark.parametrize(
    "text",
    [
        "A tabela guarda os dados da loja.\n\nid, cliente_id, status, observacoes, descricao",
        "O pedido tem valorTotal, endereco e situacao.",
        "A resposta traz \ufffc, descricao, \ufffc, entre outros.",
        "Cada linha guarda um pedido da loja.\n\ncliente_id\n\ndescricao\n\nendereco: texto livre",
        "O papel da conta (admin | usuario | visitante) muda a tela.",
        "refactor: renomeia descricao para observacao no DTO",
        "Troca no modelo do pedido: descricao -> observacao",
        "O valor vem de pedido.descricao quando existe.",
        "Passe numero=3 e --versao para o programa.",
        "A tela ficou sem aria-labels depois da troca.",
        "A classe Usuario herda de outra.",
        "A empresa virou uma SA no ano passado.",
        "Ative o Bluetooth LE antes de sair.",
        "Falei com a Gra ontem.",
    ],
)
def test_accepting_every_first_candidate_leaves_a_name_alone(text):
    assert accepted(text) == text


@pytest.mark.parametrize(
    "right",
    [
        "Defina max_size, então reinicie o serviço.",
        "O curso cobre JavaScript, programação, lógica e testes.",
        "adiciona validação de endereço no cadastro do usuário",
        "Renomeie o arquivo antes da publicação do relatório.",
        "Os pré-requisitos do curso mudaram na última versão.",
        "ESTA AÇÃO NÃO PODE SER DESFEITA",
        "Ela mora na Grã-Bretanha desde a infância.",
    ],
)
def test_ordinary_words_beside_a_name_are_still_restored(right):
    assert accepted(unaccent(right)) == right


def test_a_name_from_the_documents_own_code_is_no_fix():
    text = "No exemplo, correcao recebe a nota, e a correcao nao demora."
    assert fixed(text).count("correção") == 2
    assert fixed(text, names={"correcao", "nao"}) == text.replace("nao", "não")
    assert accepted(text, names={"correcao"}) == (
        "No exemplo, correcao recebe a nota, e a correção não demora."
    )


@pytest.mark.parametrize(
    ("text", "kind"), [("Voce nao tem o numero do pedido", "key"), ("TARIFA DO CARTAO", "literal")]
)
def test_a_key_is_asked_about_and_recommended_as_typed(text, kind):
    assert {judgement.rule for judgement in found(text, "REVIEW", kind=kind)} == {"literal"}
    assert accepted(text, kind=kind) == text


def test_a_cell_of_data_is_skipped():
    assert ruling("Manutencao de pontes", "Manutencao", kind="data") == ("SKIP", "data-table")


@pytest.mark.parametrize("verb", ["reverte", "sobrescreve", "visualiza", "escreve"])
def test_a_verbs_stem_is_never_a_candidate(verb):
    text = f"Ele nao sabe se {verb} \ufffc ou se fica."
    assert verb not in {judgement.word for judgement in found(text, "REVIEW", review_all=True)}


def test_only_the_words_that_a_files_code_matches_are_keys():
    source = 'P = "Responda ao usuario apenas com sim ou nao."\nok = lambda r: r == "nao"\n'
    first = {e.word: e.candidates[0].text for e in audit_text(source, format="python")}
    assert first == {"usuario": "usuário", "nao": "nao"}
