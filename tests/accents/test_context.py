"""The context model: quiet on correct text, short and well ranked on damaged text."""

import random
import re

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from segue.accents import damage, unaccent
from segue.accents.spelling import adds_marks
from tests.accents.harness import ARTICLE, assess, fixed, forms, found, meant, written
from tests.support import output, write

STRIPPED = unaccent(ARTICLE)
PARAGRAPHS = ARTICLE.strip().split("\n\n")
WORD = re.compile(r"\w+")


def damaged(text, rate, seed):
    chance = random.Random(seed)
    return WORD.sub(lambda word: unaccent(word[0]) if chance.random() < rate else word[0], text)


def mistakes(text):
    pairs = zip(WORD.findall(text), WORD.findall(ARTICLE), strict=True)
    return [(word, right) for word, right in pairs if word != right]


def places(judgements):
    return {(judgement.passage, judgement.start) for judgement in judgements}


def test_correct_text_passes():
    assert {judgement.verdict for judgement in assess(ARTICLE).judgements} <= {"SKIP"}


@pytest.mark.parametrize(
    ("text", "word", "first"),
    [
        ("O relatorio nao esta pronto.", "esta", "está"),
        ("Voce nao leu esta mensagem.", "esta", "esta"),
        ("A solucao nao e simples.", "e", "é"),
        ("Os usuarios nao tem acesso.", "tem", "têm"),
        ("O acesso nao foi negado devido a falta de espaco.", "a", "à"),
        ("A saude publica nao melhorou.", "publica", "pública"),
    ],
)
def test_the_sentence_ranks_the_candidates(text, word, first):
    assert forms(text, word)[0] == first


def test_a_close_call_on_a_name_leaves_it_as_typed():
    text = "A reuniao nao comecou, segundo Celia Santos e Joao Lima."
    assert (forms(text, "Celia"), forms(text, "Joao")[0]) == (["Celia", "Célia"], "João")


def test_stripped_text_gets_a_short_list_that_restores_it():
    judgements = [
        judgement for judgement in assess(STRIPPED).judgements if judgement.verdict != "SKIP"
    ]
    assert sum(judgement.verdict == "REVIEW" for judgement in judgements) < 90
    assert len(mistakes(written(STRIPPED, judgements))) <= 8


def test_probabilities_say_how_often_first_candidates_are_right():
    entries = found(STRIPPED, "REVIEW", review_all=True)
    wrong = [
        judgement
        for judgement in entries
        if judgement.candidates[0].text != meant(ARTICLE, judgement)
    ]
    expected = sum(1 - judgement.candidates[0].p for judgement in entries)
    assert len(entries) > 250
    assert [judgement.word for judgement in wrong if judgement.candidates[0].p >= 0.99] == []
    assert abs(len(wrong) - expected) < 3 * expected**0.5
    assert expected < 10


def test_only_the_damaged_half_of_a_file_is_questioned():
    text = "\n\n".join([*PARAGRAPHS[:6], *map(unaccent, PARAGRAPHS[6:])])
    assert {judgement.passage for judgement in found(text, "REVIEW")} == set(
        range(6, len(PARAGRAPHS))
    )


def test_one_slip_in_correct_text_is_still_caught():
    slipped = ARTICLE.replace("número de páginas", "numero de páginas")
    assert [judgement.word for judgement in found(slipped, "REVIEW")] == ["numero"]


@pytest.mark.parametrize("paragraph", PARAGRAPHS, ids=range(len(PARAGRAPHS)))
def test_fixing_alone_does_not_get_damaged_text_approved(paragraph):
    once = fixed(unaccent(paragraph))
    needed = [e for e in found(unaccent(paragraph), "REVIEW") if e.word != meant(paragraph, e)]
    assert needed
    assert places(needed) <= places(found(once, "REVIEW"))


def test_one_audit_and_one_decide_settle_a_stripped_article(cli):
    path = write("article.md", STRIPPED)
    report = cli.raw("audit", "--check", path).stdout.decode()
    audit = cli("audit", path, exit=10)
    entries = [finding for finding in output(audit)["findings"] if finding["verdict"] == "REVIEW"]
    assert len(report) <= 8000
    asked = {finding.get("group") or finding["id"] for finding in entries}
    assert [id for id in asked if f"[{id} " not in report] == []
    cli("decide", audit["id"], "--accept-rest", exit=0)
    cli("audit", path, exit=0)
    assert len(mistakes(path.read_text("utf-8"))) <= 8


@settings(max_examples=25)
@given(st.integers(0, len(PARAGRAPHS) - 1), st.floats(0, 1), st.integers(0, 999))
def test_fixes_are_right_and_a_second_audit_has_nothing_new(first, rate, seed):
    gold = "\n\n".join(PARAGRAPHS[first:][:3])
    text = damaged(gold, rate, seed)
    assert all(
        judgement.candidates[0].text == meant(gold, judgement) for judgement in found(text, "FIX")
    )
    assert found(fixed(text), "FIX") == []
    assert places(found(fixed(text), "REVIEW")) <= places(found(text, "REVIEW"))


PIECES = [
    *[
        "nao",
        "Voce",
        "SAO",
        "esta",
        "é",
        "a",
        "idéia",
        "faze-lo",
        "the",
        "İstanbul",
        "straße",
        "ǅ",
        "日本",
        "x1",
        "ß",
        "ﬁm",
    ],
    *" .,-\"“”'(\n\ufffc\u0301",
    "\n\n",
    " ",
    "a" * 600,
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=30).map("".join))
@example("\ufffd\ufffd")
def test_any_text_gets_well_formed_judgements(text):
    for judgement in assess(text, review_all=True, language="pt").judgements:
        assert meant(text, judgement) == judgement.word
        assert judgement.sentence[0] <= judgement.start < judgement.sentence[1]
        texts, chances = [c.text for c in judgement.candidates], [c.p for c in judgement.candidates]
        if judgement.rule not in ("lost-letter", "mojibake"):  # These restore letters too.
            assert {unaccent(form) for form in texts} <= {unaccent(judgement.word)}
        assert chances == sorted(chances, reverse=True)
        if judgement.verdict == "FIX":
            assert adds_marks(judgement.word, *texts)
        elif judgement.verdict == "REVIEW":
            assert judgement.word in texts
            assert sum(chances) == pytest.approx(1, abs=0.005)


def test_a_rate_carries_over_to_neighbours_that_have_no_evidence():
    clean, stripped, silent = (1.0, 0.5, 0.01, 1e-9), (1e-9, 1e-6, 1e-3, 1.0), (1.0,) * 4
    rows = clean, silent, clean, stripped, silent, stripped
    rates = damage.rates(np.array(rows), [0, 0, 0, 1, 1, 1])
    assert rates[1] < 0.05
    assert rates[4] > 0.9
