"""The compiled index and the reader of users' dictionaries, against spylls as the oracle."""

import itertools
import random
import re
from functools import partial
from pathlib import Path

import pytest
from spylls.hunspell import Dictionary

from segue.accents import hunspell, lexicon
from segue.accents.language import codes, load
from segue.accents.spelling import key_of, marks_of, with_marks
from segue.accents.vocabulary import DictionaryError
from tests.accents.harness import ARTICLE, fixed, ruling
from tests.support import ROOT, write

spellings = partial(lexicon.spellings, load("pt"))
VERO = Path("/usr/share/hunspell/pt_BR.dic")
MARKED = {"a": "aáàâã", "e": "eéê", "i": "ií", "o": "oóôõ", "u": "uú", "c": "cç"}

AFF = """\
    SET UTF-8
    FORBIDDENWORD !
    NEEDAFFIX ?
    PFX R Y 1
    PFX R 0 re .
    SFX P Y 2
    SFX P ão ões ão
    SFX P 0 s [^ã][aeo]
    SFX V N 1
    SFX V ar ável/L ar
    SFX L Y 1
    SFX L l is vel
    """
DIC = "7\nação/PR\nnão\nlavar/VR\ncafé/P\ncafés/!\nmédi/?P\nGoiás\n"


@pytest.fixture(scope="module")
def oracle():
    if not VERO.exists():
        pytest.skip("needs Debian's hunspell-pt-br")
    lookup = Dictionary.from_files(str(VERO.with_suffix(""))).lookuper
    # Without splitting at hyphens, which would accept any two words.
    return lambda word: any(lookup.good_forms(word, compound_forms=False))


@pytest.fixture
def dic(tmp_path):
    write(tmp_path / "own.aff", AFF)
    return write(tmp_path / "own.dic", DIC)


def respellings(key):
    """Every way to put at most two marks on a key, or none."""
    places = [at for at, letter in enumerate(key) if letter in MARKED]
    for pair in itertools.combinations(places, min(2, len(places))):
        choices = (MARKED[letter] if at in pair else letter for at, letter in enumerate(key))
        yield from map("".join, itertools.product(*choices))


def test_indexed_forms_are_words_of_vero(oracle):
    chance = random.Random(0)
    starts = ["".join(chance.choices("abcdefgilmnoprstuv", k=3)) for _ in range(600)]
    keys = {
        key
        for start in starts
        for key in itertools.islice(lexicon.table(load("pt"), "lexicon").iterkeys(start), 4)
    }
    plain = [form for key in sorted(keys) if "-" not in key for form in spellings(key).items()]
    assert len(plain) > 500
    words = [form for form, listing in plain if listing != "n"]
    assert [form for form in words if not oracle(form)] == []


def test_a_key_has_every_spelling_that_vero_accepts(oracle):
    keys = {key_of(word) for word in re.findall(r"\w{2,8}", ARTICLE) if word.islower()}
    for key in random.Random(0).sample(sorted(keys), 120):
        accepted = {form for form in set(respellings(key)) if oracle(form)}
        words = {form for form, listing in spellings(key).items() if listing != "n"}
        assert accepted <= set(spellings(key)), key
        assert words <= accepted, key


@pytest.mark.parametrize(
    "form",
    [
        "fazê-lo",
        "vendê-las",
        "pô-lo",
        "dá-se",
        "dir-se-á",
        "far-lhe-á",
        "poder-se-á",
        "vendê-lo-á",
        "recém-nascido",
    ],
)
def test_verbs_with_pronouns_and_compounds_are_covered(oracle, form):
    assert oracle(form)
    assert spellings(key_of(form))[form] == "w"


def test_names_are_listed_as_names():
    assert spellings("goiania") == {"goiânia": "n"}


def test_veros_misspelt_future_is_not_passed_on():
    assert list(spellings("canta-lo-a")) == ["cantá-lo-á"]


@pytest.mark.parametrize("form", ["ação", "pão", "sem", "órfãozinhozinhozinho", "dir-se-á"])
def test_marks_are_stored_without_loss(form):
    assert with_marks(key_of(form), marks_of(form)) == form


def test_a_users_dictionary_is_read_as_spylls_reads_it(dic):
    ours, theirs = hunspell.read(dic), Dictionary.from_files(str(dic.with_suffix("")))
    keys = [
        "acao",
        "acoes",
        "reacoes",
        "acaos",
        "lavavel",
        "lavaveis",
        "relavar",
        "relavavel",
        "cafe",
        "cafes",
        "medi",
    ]
    for key in keys:
        assert ours.spellings(key) == set(filter(theirs.lookup, respellings(key))), key
    assert ours.spellings("reacoes") == {"reações"}
    assert ours.spellings("goias") == {"Goiás"}


def test_a_users_dictionary_takes_veros_place(dic):
    text = "Ele nao entendeu as reacoes do usuario."
    assert fixed(text, dictionary=str(dic)) == "Ele não entendeu as reações do usuario."
    assert ruling(text, "usuario", dictionary=str(dic)) == ("REVIEW", "unlisted")


def test_an_edited_dictionary_is_read_again(dic):
    text = "Ele nao entendeu o usuario."
    assert "usuario" in fixed(text, dictionary=str(dic))
    dic.write_text(f"{DIC}usuário\n", "utf-8")
    assert "usuário" in fixed(text, dictionary=str(dic))


@pytest.mark.parametrize(
    ("aff", "words", "encoding"),
    [
        ("SET ISO8859-1\nSFX P Y 1\nSFX P ão ões ão\n", "1\nação/P\n", "latin-1"),
        ("\ufeffSET UTF-8\r\nSFX P Y 1\r\nSFX P ão ões ão\r\n", "\ufeff1\r\nação/P\r\n", "utf-8"),
        ("SET UTF-8\nFLAG long\nSFX Pl Y 1\nSFX Pl ão ões .\n", "1\nação/XxPl\n", "utf-8"),
        ("SET UTF-8\nFLAG num\nSFX 12 Y 1\nSFX 12 ão ões .\n", "1\nação/3,12\n", "utf-8"),
        ("SET UTF-8\nAF 1\nAF P\nSFX P Y 1\nSFX P ão ões .\n", "1\nação/1\t[CAT=nc]\n", "utf-8"),
        ("SET UTF-8\nSFX P Y 1\nSFX P ão ões ão\n", "1\nac\u0327a\u0303o/P\n", "utf-8"),
    ],
    ids=["latin-1", "bom-crlf", "long-flags", "numbers", "aliases", "nfd"],
)
def test_dictionaries_are_read_as_they_are_really_saved(tmp_path, aff, words, encoding):
    (tmp_path / "a.aff").write_bytes(aff.encode(encoding))
    (tmp_path / "a.dic").write_bytes(words.encode(encoding))
    assert hunspell.read(tmp_path / "a.dic").spellings("acoes") == {"ações"}


@pytest.mark.parametrize(
    ("aff", "words", "cause"),
    [
        (None, DIC, "own.aff: No such file"),
        (AFF, "ação\n", "must start with its number"),
        ("SET UTF-8\nSFX P Y\n", DIC, "incomplete"),
        ("SET UTF-8\nSFX P Y 1\nSFX P 0 s [ab\n", DIC, "malformed"),
        ("SET KLINGON\n", DIC, "KLINGON"),
    ],
)
def test_a_broken_dictionary_is_refused_with_its_cause(tmp_path, aff, words, cause):
    if aff:
        write(tmp_path / "own.aff", aff)
    with pytest.raises(DictionaryError, match=cause):
        fixed("Ele nao veio.", dictionary=str(write(tmp_path / "own.dic", words)))


def test_the_data_is_small_and_every_file_is_credited():
    files = [
        file for code in codes() for file in load(code).folder.glob("*.*") if file.suffix != ".py"
    ]
    assert sum(file.stat().st_size for file in files) < 42_000_000
    notice = (ROOT / "NOTICE").read_text("utf-8")
    assert [file.name for file in files if file.name not in notice] == []
