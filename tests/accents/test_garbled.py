"""Accents lost to an encoding: each word is asked about, with the mended word first."""

import pytest

from tests.accents.harness import ARTICLE, assess, found
from tests.support import write

RIGHT = "Você não viu que a configuração do serviço é útil às ações de João."
SPOILERS = {
    "mojibake": lambda text: text.encode().decode("cp1252"),
    "latin-1": lambda text: text.encode().decode("latin-1"),
    "twice": lambda text: text.encode().decode("cp1252").encode().decode("cp1252"),
    "replaced": lambda text: text.encode("cp1252").decode(errors="replace"),
    "question": lambda text: text.encode("ascii", "replace").decode(),
    "each-byte": lambda text: text.encode().decode("ascii", "replace"),
}


def mended(text):
    paragraphs = text.split("\n\n")
    for judgement in reversed(assess(text).judgements):
        assert judgement.verdict != "FIX"
        if judgement.rule in ("mojibake", "lost-letter"):
            old, end = paragraphs[judgement.passage], judgement.start + len(judgement.word)
            assert old[judgement.start : end] == judgement.word in dict(judgement.candidates)
            paragraphs[judgement.passage] = (
                old[: judgement.start] + judgement.candidates[0].text + old[end:]
            )
    return "\n\n".join(paragraphs)


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_each_kind_of_harm_is_mended(spoil):
    assert mended(spoil(RIGHT)) == RIGHT


@pytest.mark.parametrize("kind", ["latin-1", "replaced", "question"])
def test_an_article_is_mended_but_for_a_few_words(kind):
    pairs = zip(mended(SPOILERS[kind](ARTICLE)).split(" "), ARTICLE.split(" "), strict=True)
    assert sum(ours != right for ours, right in pairs) <= (0 if kind == "latin-1" else 10)


def test_the_sentence_chooses_a_lone_letter():
    right = "A reunião é hoje. Ele não foi à praia."
    assert mended(SPOILERS["replaced"](right)) == right


def test_misread_punctuation_is_mended_with_the_letters():
    right = "Ele não veio — ficou no 2º andar."
    assert mended(SPOILERS["mojibake"](right)) == right


@pytest.mark.parametrize(
    "text",
    [
        "O que você quer ser? Não sei.",
        "Ele escreveu “AMANHÃ” e “MAÇÃ” no quadro.",
        "Você vem?Eu não vou.",
        "A consulta não usa ? como marcador.",
        "The pattern n?o matches two words of the file.",
    ],
)
def test_sound_text_is_not_taken_for_spoilt(text):
    assert found(text, "REVIEW") == []


def test_a_real_question_mark_stays_in_spoilt_text():
    assert mended("Ele n?o sabe o que quer ser? Talvez.") == "Ele não sabe o que quer ser? Talvez."


def test_a_word_that_cannot_be_guessed_is_still_reported():
    (entry,) = found("Ele não conhece a cidade de Xq\ufffdzk hoje.", "REVIEW")
    assert (entry.rule, entry.candidates) == ("lost-letter", (("Xq\ufffdzk", 1.0),))


@pytest.mark.parametrize(
    ("kind", "name", "frame"),
    [("mojibake", "a.md", "# Aviso\n\n{}\n")],
)
def test_decide_writes_the_mended_words(cli, kind, name, frame):
    path = write(name, frame.format(SPOILERS[kind](RIGHT)))
    audit = cli("audit", path, exit=10)
    cli("decide", audit["id"], "--accept-rest", exit=0)
    assert path.read_text("utf-8") == frame.format(RIGHT)
