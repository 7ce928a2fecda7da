"""Each rule and guard, on a sentence that calls for it."""

import re

import pytest

from segue.accents import unaccent
from segue.accents.vocabulary import JUDGED_RIGHT
from segue.checkers.accents.examine import RULES
from tests.accents.harness import ARTICLE, assess, fixed, forms, found, ruling
from tests.support import ROOT

PAGE = (ROOT / "docs/rules.md").read_text("utf-8")
EXAMPLES = [
    (verdict, *row)
    for verdict, section in re.findall(r"^## (\w+)(.*?)(?=^## |\Z)", PAGE, re.M | re.S)
    for row in re.findall(r"^\| `([\w-]+)` \|[^|]*\| ([^|]*\*\*(.+)\*\*[^|]*) \|$", section, re.M)
]
FOREIGN = [
    "The media area has a video series, so the audio module is a bonus for the senior editor.",
    "Our friend Voce wrote about his familia and the historia of the area.",
    "El usuario tiene un comentario sobre la historia de su familia y la memoria del pueblo.",
    "La famiglia e la memoria sono la storia della nostra terra, ma il calendario e necessario.",
    "Le journal de la famille est tres utile pour la video et pour la memoire du village.",
    "Lorem ipsum dolor sit amet, consectetur adipiscing elit, in memoria aeterna erit iustus.",
    "O usuario non pode gardar a mensaxe sen un contrasinal, e tamen cando hai moitas paxinas.",
]


def test_the_page_of_rules_lists_exactly_the_rules():
    assert sorted(re.findall(r"^\| `([\w-]+)` \|", PAGE, re.M)) == sorted(RULES)
    assert len(EXAMPLES) == PAGE.count("**") // 2


@pytest.mark.parametrize(("verdict", "rule", "sentence", "word"), EXAMPLES)
def test_each_example_on_the_page_gets_its_rule(verdict, rule, sentence, word):
    assert ruling(sentence.replace("**", ""), word) == (verdict, rule)


@pytest.mark.parametrize(
    ("typed", "right"),
    [
        ("Voce nao veio.", "Você não veio."),
        ("A informaçao do orgão chegou.", "A informação do órgão chegou."),
        ("Configuracao", "Configuração"),
        ("Choveu muito. Tambem fez frio.", "Choveu muito. Também fez frio."),
        ("Ele prometeu faze-lo hoje.", "Ele prometeu fazê-lo hoje."),
        ("Com o tempo, dir-se-a que foi sorte.", "Com o tempo, dir-se-á que foi sorte."),
        ("O recem-nascido chegou na terca-feira.", "O recém-nascido chegou na terça-feira."),
        ("Avise o(s) usuario(s) da equipe.", "Avise o(s) usuário(s) da equipe."),
    ],
)
def test_words_of_one_spelling_are_fixed(typed, right):
    assert fixed(typed) == right


@pytest.mark.parametrize(
    "word",
    [
        "esta",
        "e",
        "pagina",
        "numero",
        "secretaria",
        "publica",
        "medium",
        "dashboard",
        "repo",
        "muta",
        "ves",
        "media",
        "come-lo",
    ],
)
def test_letters_with_a_plausible_use_are_never_fixed(word):
    assert fixed(f"Ele nao sabe se {word} foi dito.") == f"Ele não sabe se {word} foi dito."


@pytest.mark.parametrize(
    "text",
    [
        "Falei com a Patricia ontem.",
        "Patricia chegou cedo ao trabalho.",
        "Agua Caliente fica perto da fronteira.",
        "Atala abriu outro restaurante.",
        "O voo para SAO saiu com o robô NAO.",
        "Falei com o Dr. Simao ontem.",
        "Cancao foi o apelido dele. Todos gostavam do Cancao.",
    ],
)
def test_possible_names_are_never_fixed(text):
    assert fixed(text) == text


def test_a_word_that_the_document_uses_as_a_name_is_not_fixed():
    opening = "Conexao abriu outra loja ontem."
    assert ruling(opening, "Conexao") == ("FIX", "missing-accent")
    assert ruling(f"{opening} Todos gostam da Conexao.", "Conexao") == ("REVIEW", "capitalised")


def test_a_phrase_that_only_leans_to_portuguese_is_not_fixed():
    assert ruling("O proximo dia", "proximo") == ("REVIEW", "unsure-language")


def test_a_name_is_asked_about_where_no_accent_vouches_for_it():
    assert set(forms("Falei com a Patricia ontem.", "Patricia")) == {"Patricia", "Patrícia"}


def test_a_names_spelling_elsewhere_in_the_document_ranks_it():
    def chance(before):
        text = f"{before}\n\nVoce nao viu que o Doria ja saiu da reuniao."
        (entry,) = (judgement for judgement in found(text, "REVIEW") if judgement.word == "Doria")
        return dict(entry.candidates)["Dória"]

    assert chance("Falei com o Dória ontem.") > chance("Falei com o Mário ontem.")


@pytest.mark.parametrize(
    "shape",
    [
        *['"{}"', "[{}]", "{}=3", "${}", "{}()", "meu-{}-novo", "obj.{}", "o campo {}"],
        *["npm run {}", "git push origin {}", "mkdir {}", "docker compose up {}"],
    ],
)
def test_a_word_that_may_be_code_is_asked_about_and_never_sure(shape):
    text = f"Ele não usou {shape.format('usuario')} no exemplo de ontem."
    (entry,) = (judgement for judgement in found(text, "REVIEW") if judgement.word == "usuario")
    assert entry.rule == "identifier"
    assert entry.candidates[0].p < 0.99


@pytest.mark.parametrize(
    "text",
    [
        "Rode \ufffc producao e aguarde a conclusão.",
        "Depois rode mkdir relatorios no terminal.",
        "No psql, rode SELECT descricao FROM usuarios.",
        "O campo endereco é obrigatório.",
        "As colunas preco, codigo e situacao são opcionais.",
        "A fila notificacoes já existe.",
        "O método salvar recebe usuario e endereco como argumentos.",
        "O cabeçalho deve ser: nome,endereco,descricao",
        "Entre com o usuário admin e a senha padrao.",
        "Digite nao para cancelar a operação.",
        "A chave situacao aceita os valores pendente, concluido e invalido, e só.",
        "Muita gente escreve voce sem acento, não é?",
        "Você já viu a saída.\n\nO bucket se chama relatorios.",
    ],
)
def test_a_name_that_is_not_quoted_as_code_is_asked_about(text):
    assert fixed(text) == text
    assert "identifier" in {judgement.rule for judgement in found(text, "REVIEW")}


@pytest.mark.parametrize("text", ["A classe Usuario nao herda.", "O campo numero nao existe."])
def test_an_ambiguous_word_that_may_be_a_name_is_never_sure(text):
    assert [judgement.candidates[0].p < 0.99 for judgement in found(text, "REVIEW")] == [True]


def test_a_slip_near_a_technical_word_is_still_fixed():
    typed = "O campo nao é obrigatório, e a função devolve a descricao do usuario."
    assert fixed(typed) == "O campo não é obrigatório, e a função devolve a descrição do usuário."


def test_prose_about_a_program_is_still_fixed():
    right = "O git não avisa, e o docker também mostra a versão ao usuário."
    assert fixed(unaccent(right)) == right


def test_a_string_that_a_program_may_compare_is_asked_about():
    assert ruling("Voce nao tem acesso", "nao", kind="literal") == ("REVIEW", "literal")
    assert forms("nao", "nao", kind="literal", language="pt-BR")[0] == "nao"


@pytest.mark.parametrize("text", FOREIGN)
def test_other_languages_are_left_alone(text):
    assert assess(text).foreign
    inside = assess(f"{ARTICLE}\n{text}\n\nVoce nao veio.").judgements
    last = ARTICLE.count("\n\n") + 1
    assert {judgement.verdict for judgement in inside if judgement.passage == last} == {"SKIP"}
    assert [judgement.word for judgement in inside if judgement.verdict == "FIX"] == ["Voce", "nao"]


@pytest.mark.parametrize("quoted", FOREIGN[:5])
def test_a_foreign_quotation_is_left_alone_and_its_frame_is_not(quoted):
    assert fixed(f'O aviso nao foi traduzido: "{quoted}"') == (
        f'O aviso não foi traduzido: "{quoted}"'
    )


def test_a_short_document_vouches_for_its_heading():
    typed = "Usuarios\n\nVoce nao viu o texto de hoje sobre a cidade."
    assert fixed(typed).startswith("Usuários")


@pytest.mark.parametrize("phrase", ["sotto voce", "una familia", "nuevo usuario"])
def test_a_foreign_phrase_within_a_sentence_is_not_fixed(phrase):
    typed = f"Ele nao explicou o que quis dizer com {phrase} na carta de ontem."
    assert fixed(typed) == typed.replace("nao", "não")


def test_a_declared_language_settles_a_lone_word():
    assert fixed("Calendario", language="pt-BR") == "Calendário"
    assert fixed("Voce nao veio.", language="es") == "Voce nao veio."


@pytest.mark.parametrize("where", [{"variant": "pt-PT"}, {"language": "pt-PT"}])
@pytest.mark.parametrize("form", ["fenómeno", "económico", "prémio", "género", "bebé", "ténis"])
def test_forms_that_differ_in_portugal_are_never_fixed(where, form):
    bare = form.replace("ó", "o").replace("é", "e")
    text = f"Ele nao falou do {bare} com a equipa."
    assert fixed(text, **where) == text.replace("nao", "não")
    assert forms(text, bare, **where)[0] == form
    assert not found(f"Ele não falou do {form} com a equipa.", "REVIEW", **where)


@pytest.mark.parametrize(
    "sign", ["O utilizador abriu o ficheiro.", "O projecto actual mudou.", "Ganhou um prémio."]
)
def test_a_text_that_shows_itself_european_is_not_given_brazils_forms(sign):
    typed = "Ele nao falou do plano economico."
    assert "econômico" in fixed(typed)
    assert ruling(f"{sign} {typed}", "economico") == ("REVIEW", "variant")
    assert forms(f"{sign} {typed}", "economico")[0] == "económico"
    assert not found(f"{sign} Ontem não falámos do plano económico.", "REVIEW")


def test_a_long_text_is_given_brazils_forms_only_if_it_shows_itself_brazilian():
    text = "Ele nao falou do plano economico. " + "A casa fica perto do rio e da escola. " * 15
    assert forms(text, "economico")[:2] == ["econômico", "económico"]
    assert "econômico" in fixed(f"{text} A equipe salvou o arquivo.")


def test_a_european_form_is_asked_about_in_plainly_brazilian_text():
    text = "Você e a equipe não viram na tela do celular o arquivo do usuário sobre o prémio."
    assert forms(text, "prémio")[0] == "prêmio"


def test_forms_that_the_variants_share_are_fixed_in_both():
    assert fixed("Voce nao fala ingles.", variant="pt-PT") == "Você não fala inglês."


@pytest.mark.parametrize(
    ("old", "new"),
    [("idéia", "ideia"), ("vôo", "voo"), ("freqüente", "frequente"), ("pára", "para")],
)
def test_an_old_spelling_is_offered_the_new_one(old, new):
    text = f"Ele não escreveu {old} na redação."
    assert ruling(text, old) == ("REVIEW", "wrong-mark")
    assert forms(text, old)[0] == new


def test_settings_extend_the_word_lists():
    text = "Voce nao viu a desgamificacao do usuario."
    assert ruling(text, "usuario", ignore=frozenset({"Usuario"})) == ("SKIP", "ignored")
    assert "desgamificação" in fixed(text, words=frozenset({"desgamificação"}))


def test_listed_words_are_asked_about_unless_the_passage_is_evidently_accented():
    ask = {"always_ask": frozenset({"de"})}
    assert ruling("Voce nao gosta de cafe.", "de", **ask) == ("REVIEW", "always-ask")
    assert ruling("Voce nao gosta de cafe.", "de") is None
    assert ruling("Você não gosta de café.", "de", **ask) is None


def test_words_judged_right_are_counted_and_listed_on_request():
    text = "Você não sabe se esta é a hora de sair."
    every = [judgement.word for judgement in found(text, "REVIEW", review_all=True)]
    assert {"esta", "é", "a", "de"} <= set(every)
    assert ruling(text, "esta", review_all=True) == ("REVIEW", JUDGED_RIGHT)
    assert (found(text, "REVIEW"), assess(text).judged_right) == ([], len(every))
