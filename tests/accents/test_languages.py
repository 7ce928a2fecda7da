"""Spanish and French, alone and beside Portuguese."""

import subprocess
import sys

import pytest

from segue.accents import lacking_accents, load, unaccent
from tests.accents.harness import assess, fixed, forms, found, ruling, written
from tests.support import output, write

ES, FR = {"languages": ("es",)}, {"languages": ("fr",)}
ALL = {"languages": ("pt-BR", "es", "fr")}
SAMPLES = {
    "pt-BR": "O usuário não salvou a configuração do serviço.",
    "es": "El usuario también perdió la contraseña de su sesión.",
    "fr": "Le fichier a déjà été transmis par l'hôpital sur le réseau.",
}


def accepted(text, **options):
    judgements = assess(text, **options).judgements
    return written(text, [judgement for judgement in judgements if judgement.verdict != "SKIP"])


@pytest.mark.parametrize(
    ("right", "options"),
    [
        ("El señor vive aquí, y su antigüedad es también una lección.", ES),
        ("Je n'ai pas reçu la leçon qu'il écrivait pendant l'été.", FR),
        ("Vous pouvez peut-être le vérifier, ou vérifiez-le plus tard.", FR),
    ],
)
def test_words_of_one_spelling_are_fixed(right, options):
    assert fixed(unaccent(right), **options) == right


@pytest.mark.parametrize(
    ("right", "options"),
    [
        ("¿Cómo sabes que la conexión falló hace un año?", ES),
        ("El fallo está en tu código, y no hay más.", ES),
        ("Si él no viene, tú tendrás que cerrar la sesión.", ES),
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
        ("Solo tú sabes si este es el guion de la película.", ES),
        ("Sólo tú sabes si éste es el guión de la película.", ES),
        ("Vos tenés razón: mirá la página, fijate qué pasó y avisame si podés.", ES),
        ("Primero ejecutá la prueba, y después debés revisar el informe.", ES),
        ("Seleccioná una canción de la lista.", ES),
        ("Los cachés también ocupan mucho espacio.", ES),
        ("Si te gusta el curso, apóyalo, revísalo y cámbialo también.", ES),
        ("Qué hora es? No lo sé.", ES),
        ("Il paraît que le coût de l'événement va entraîner une réponse ambiguë.", FR),
        ("Il parait que le cout de l'évènement va entrainer une réponse ambigüe.", FR),
        ("Sa sœur a mis tout son cœur à l'œuvre.", FR),
        ("Les certificats sont persistés dans le volume.", FR),
        ("Sa soeur a mis tout son coeur à l'oeuvre.", FR),
        ("A la fin de la journée, il était déjà très fatigué.", FR),
    ],
)
def test_either_of_two_right_spellings_passes(text, options):
    assert {judgement.verdict for judgement in assess(text, **options).judgements} <= {"SKIP"}


@pytest.mark.parametrize(
    ("text", "word", "options"),
    [
        ("Solo necesitas la configuracion de la sesion.", "Solo", ES),
        ("Il faut deja connaitre le reseau.", "connaitre", FR),
    ],
)
def test_an_optional_accent_is_not_asked_about_beside_a_missing_one(text, word, options):
    assert ruling(text, word, **options) is None


@pytest.mark.parametrize(
    ("label", "word"), [("header / referer", "referer"), ("Requete not allowed", "Requete")]
)
def test_a_word_with_only_english_around_it_is_not_fixed(label, word):
    text = "\n\n".join([SAMPLES["fr"]] * 9 + [label])
    assert ruling(text, word, **FR) == ("REVIEW", "unsure-language")


def first_choice(text, word, **options):
    return next(
        judgement.candidates[0]
        for judgement in assess(text, **options).judgements
        if judgement.word == word
    )


def test_no_standing_choice_respells_a_name_unless_the_text_shows_its_accent():
    text = "La reunion empezo tarde, segun explico Pedro Roldan en la sesion."
    form, p = first_choice(text, "Roldan", **ES)
    assert (form, p < 0.99) == ("Roldán", True)
    assert first_choice(f"{text} Lo dijo Roldán.", "Roldan", **ES)[1] >= 0.99


def test_no_standing_choice_adds_an_optional_accent():
    text = "Il faut deja rafraichir la page, car le reseau a ete tres lent des le debut. " * 8
    form, p = first_choice(text, "rafraichir", **FR)
    assert (form, p < 0.99) == ("rafraîchir", True)


def test_no_standing_choice_respells_a_word_that_touches_code():
    text = "Le cache garde les donnees de cette region{} tant que tout est deja pret."
    assert first_choice(text.format(""), "region", **FR)[1] >= 0.99
    assert first_choice(text.format(":*"), "region", **FR)[1] < 0.99


def test_a_command_of_voseo_is_never_fixed():
    assert "asegurate" in fixed("Por favor asegurate de cerrar la sesion.", **ES)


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


def test_a_passage_that_could_be_either_gets_no_fix_on_which_they_disagree():
    text = unaccent("\n\n".join([SAMPLES["pt-BR"]] * 5 + ["Calendario"]))
    assert fixed(text).endswith("Calendário")
    assert ruling(text, "Calendario", **ALL) == ("REVIEW", "unsure-language")
    assert fixed(text.replace("Calendario", "Codigo"), **ALL).endswith("Código")


@pytest.mark.parametrize("tag", SAMPLES)
def test_a_language_that_is_off_is_named_and_left_alone(tag):
    others = tuple(other for other in SAMPLES if other != tag)
    typed = unaccent(SAMPLES[tag])
    assert lacking_accents(typed) == tag
    for declared in (None, tag):
        assert assess(typed, language=declared, languages=others).unaudited == tag
        assert assess(SAMPLES[tag], language=declared, languages=others).unaudited is None
        assert fixed(typed, language=declared, languages=others) == typed


def test_an_unknown_language_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match="Choose from es, fr, pt-BR"):
        load("tlh")


def test_a_languages_data_is_loaded_only_when_it_is_needed():
    script = f"""if True:
        from segue.accents import Policy, Text, judge, lexicon, network
        from segue.prose import Passage
        judge(Text([Passage({unaccent(SAMPLES["es"])!r})], "es"), Policy(**{ALL!r}))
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
    (spanish,) = (line for line in contract["unverified"] if "locales/es.json" in line)
    assert 'languages = ["pt-BR", "es"]' in spanish
    assert "locales/fr.json" not in spanish
    cli("audit", "locales", "--language", "fr", "--language", "pt-BR", exit=0)
    assert audited() == {"pt-BR", "fr"}
    write("segue.toml", '[audit]\nlanguages = ["pt-BR", "es", "fr"]\n')
    assert cli("audit", "locales")["result"] == "success"
    assert audited() == set(SAMPLES)


def test_decide_judges_again_in_the_languages_of_its_audit(cli):
    path = write("aviso.md", "La conexion fallo hace un ano.\n")
    audit = cli("audit", path, "--language", "es", exit=10)
    assert "ano" in {finding["word"] for finding in output(audit)["findings"]}
    assert cli("decide", audit["id"], "--accept-rest", exit=0)["result"] == "success"
    assert path.read_text("utf-8") == "La conexión falló hace un año.\n"


def test_a_wrong_language_is_a_clear_error(cli):
    path = write("a.md", "Voce nao veio.\n")
    assert "Choose from" in str(cli("audit", path, "--language", "klingon", exit=2))
    write("segue.toml", "[audit]\nlanguages = []\n")
    assert "audit is off" in str(cli("audit", path, exit=0))
    assert path.read_text() == "Voce nao veio.\n"
