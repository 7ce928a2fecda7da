"""French, in its traditional spelling and in that of 1990."""

import re
from pathlib import Path

from segue.accents.forms import Form
from segue.accents.language import Cues, Language
from segue.accents.spelling import word_set

_KEEPS_CIRCUMFLEX = re.compile(
    r"dû|mûre?s?|sûre?s?|jeûne.*|cr[oû]î?[ts]|crû|.*[îû](?:mes|tes)|(?:[efpdsv]|pr|d)[ûî]t|.*înt"
)
"""Where the circumflex on `i` or `u` still tells two words or two tenses apart."""
_MUTE = re.compile(r"é(?=[^aeiouyéèê]{1,2}e[^aeiouy]+[aeiouy])")


def _reformed(word: str) -> str:
    """Spell a word by the rules of 1990: `coût`, `événement` and `aiguë` change."""
    if not _KEEPS_CIRCUMFLEX.fullmatch(word):
        word = word.replace("î", "i").replace("û", "u")
    return _MUTE.sub("è", word).replace("guë", "güe").replace("guï", "güi")


def _is_participle(typed: str, form: Form) -> bool:
    """The dictionary gives an intransitive verb no `persistés`, but programmers do."""
    return "v" in form.use.tag and re.sub("é(?=s?$)", "e", typed) == form.text


LANGUAGE = Language(
    tag="fr",
    name="French",
    folder=Path(__file__).parent,
    letters="àâæçéèêëîïôœùûüÿ",
    frequencies=("fr", "en", "es", "it", "pt", "ca", "ro", "de"),
    signs=r"deja|etre|etes|ete|etait|tres|apres|memes?|donnees?|creer|acces|echec|parametres?"
    r"|systemes?|reseaux?|\w+ilite|dernieres?|(?:verifi|reessay|selectionn|telecharg)e[rz]",
    endings={
        "ilite": "ilité",
        "ilites": "ilités",
        "ivite": "ivité",
        "isee": "isée",
        "isees": "isées",
        "iere": "ière",
        "ieres": "ières",
    },
    cues=Cues(
        naming=word_set(
            """variable variables champ champs table tables colonne colonnes fonction methode classe
            attribut attributs propriete proprietes parametre parametres argument cle cles dossier
            dossiers repertoire fichier paquet module objet tableau constante commande branche
            balise route appele appelee nomme nommee nom"""
        ),
        mentioning=word_set(
            """tapez taper tape saisissez ecrivez ecrire ecrit ecrivent mot mots terme graphie
            appelle appellent"""
        ),
        distant=word_set(
            """fonctions methodes classes arguments repertoires commandes balises routes branches
            lancez executez conteneur depot profil valeurs"""
        ),
        grammar=word_set(
            """le la les l du des de d au aux un une en dans avec sans par pour sur entre que qui se
            ne n pas plus tres ce cet cette ces son sa ses votre vos notre leur chaque etre est sont
            a ont ete"""
        ),
        conjunctions=word_set("et ou"),
        renaming=("renomm",),
        renamed_to=word_set("de en vers"),
        noun_endings=("ité", "ités"),
    ),
    elisions="[cdjlmnst]|qu|jusqu|lorsqu|puisqu|quoiqu|quelqu",
    particles="t|je|tu|ils?|elles?|on|[nv]ous|ce|l[ae]|les|lui|leur|[mt]oi|en|y|ci",
    bare_capitals=True,
    is_regular=_is_participle,
    both_right=lambda typed, form: _reformed(typed) == _reformed(form),
)
