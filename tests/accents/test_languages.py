"""French, alone and beside Portuguese."""

import subprocess
import sys

import pytest

from segue.accents import lacking_accents, load, unaccent
from tests.accents.harness import assess, fixed, forms, found, ruling, written
from tests.support import write

FR = {"languages": ("fr",)}
ALL = {"languages": ("pt-BR", "fr")}
SAMPLES = {
    "pt-BR": "O usuário não salvou a configuração do serviço.",
    "fr": "Le fichier a déjà été transmis par l'hôpital sur le réseau.",
}


def accepted(text, **options):
    judgements = assess(text, **options).judgements
    return written(text, [each for each in judgements if each.verdict != "SKIP"])


@pytest.mark.parametrize(
    ("right", "options"),
    [
        ("Je n'ai pas reçu la leçon qu'il écrivait pendant l'été.", FR),
        ("Vous pouvez peut-être le vérifier, ou vérifiez-le plus tard.", FR),
    ],
)
def test_words_of_one_spelling_are_fixed(right, options):
    assert fixed(unaccent(right), **options) == right


@pytest.mark.parametrize(
    ("right", "options"),
    [
        ("Il a parlé à son frère, là où le marché se tient.", FR),
        ("Le compte a été supprimé, et le serveur passe à la suite.", FR),
    ],
)
def test_context_recommends_but_never_rewrites(right, options):
    assert found(right, "REVIEW", **options) == []
    assert fixed(unaccent(right), **options) != right
    assert accepted(unaccent(right), **options) == right


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Il paraît que le coût de l'événement va entraîner une réponse ambiguë.", FR),
        ("Il parait que le cout de l'évènement va entrainer une réponse ambigüe.", FR),
        ("Sa sœur a mis tout son cœur à l'œuvre.", FR),
        ("Sa soeur a mis tout son coeur à l'oeuvre.", FR),
        ("A la fin de la journée, il était déjà très fatigué.", FR),
    ],
)
def test_either_of_two_right_spellings_passes(text, options):
    assert {each.verdict for each in assess(text, **options).judgements} <= {"SKIP"}


@pytest.mark.parametrize(
    ("text", "word", "options"),
    [
        ("Il faut deja connaitre le reseau.", "connaitre", FR),
    ],
)
def test_an_optional_accent_is_not_asked_about_beside_a_missing_one(text, word, options):
    assert ruling(text, word, **options) is None


def test_a_circumflex_that_tells_two_words_apart_is_not_optional():
    assert forms("Il a du partir tres tot.", "du", **FR)[0] == "dû"


def test_a_bare_french_capital_is_asked_about_and_never_fixed():
    text = "Ecrivez votre nom sur la première page."
    assert ruling(text, "Ecrivez", **FR) == ("REVIEW", "capitalised")
    assert forms(text, "Ecrivez", **FR)[0] == "Écrivez"
    assert forms("A la fin, il etait deja tres tard.", "A", **FR)[0] == "À"


def test_each_passage_is_judged_in_its_own_language():
    right = "\n\n".join([*SAMPLES.values(), "The media area has a video series."])
    assert accepted(unaccent(right), **ALL) == right
    assert found(right, "REVIEW", **ALL) == []


@pytest.mark.parametrize("tag", SAMPLES)
def test_a_language_that_is_off_is_named_and_left_alone(tag):
    others = tuple(each for each in SAMPLES if each != tag)
    typed = unaccent(SAMPLES[tag])
    assert lacking_accents(typed) == tag
    for declared in (None, tag):
        assert assess(typed, language=declared, languages=others).unaudited == tag
        assert assess(SAMPLES[tag], language=declared, languages=others).unaudited is None
        assert fixed(typed, language=declared, languages=others) == typed


def test_an_unknown_language_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match="Choose from fr, pt-BR"):
        load("tlh")


def test_a_languages_data_is_loaded_only_when_it_is_needed():
    script = f"""if True:
        from segue.accents import Policy, Text, judge, lexicon, network
        from segue.prose import Passage
        judge([Text([Passage({unaccent(SAMPLES["fr"])!r})], "fr")], Policy(**{ALL!r}))
        print(lexicon.table.cache_info().currsize, network.weights.cache_info().currsize)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "2 1\n"


def test_the_setting_and_the_flag_turn_a_language_on(cli):
    paths = {
        tag: write(f"locales/{tag}.json", f'{{"a": "{unaccent(SAMPLES[tag])}"}}') for tag in SAMPLES
    }

    def audited():
        return {tag for tag, path in paths.items() if not path.read_text("utf-8").isascii()}

    contract = cli("audit", "locales", exit=0)
    assert (contract["result"], audited()) == ("partial", {"pt-BR"})
    (french,) = (line for line in contract["unverified"] if "locales/fr.json" in line)
    assert 'languages = ["pt-BR", "fr"]' in french
    cli("audit", "locales", "--language", "fr", "--language", "pt-BR", exit=0)
    assert audited() == {"pt-BR", "fr"}
    write("segue.toml", '[audit]\nlanguages = ["pt-BR", "fr"]\n')
    assert cli("audit", "locales")["result"] == "success"
    assert audited() == set(SAMPLES)


def test_a_wrong_language_is_a_clear_error(cli):
    path = write("a.md", "Voce nao veio.\n")
    assert "Choose from" in str(cli("audit", path, "--language", "klingon", exit=2))
    write("segue.toml", "[audit]\nlanguages = []\n")
    assert "languages" in str(cli("audit", path, exit=2))
    assert path.read_text() == "Voce nao veio.\n"
