"""Spanish, of Spain and of the Americas, voseo included."""

import re
from pathlib import Path

from segue.accents.forms import Entry, Form
from segue.accents.language import Cues, Language
from segue.accents.lexicon import indexed
from segue.accents.spelling import key_of, word_set

_OPTIONAL = re.compile(r"s[oó]lo|[eé]st?(?:[ea]|[ao]s)|aqu[eé]l(?:la|l[ao]s)?|gui[oó]n")
"""Words that lost their accent in the Academy's rules of 2010, and are still written both ways."""

# No frequency list covers Galician. It shows in a few words and endings of its own, and in never
# using these Spanish words and letter groups.
_GALICIAN = re.compile(
    r"unhas?|[dnc]unhas?|[dnc]un|non|xa|coas?|tamen|cando|moi|moit[oa]s?|mais|ben|sen|d[oa]|na|ao"
    r"|contrasinal|cartafol|benvid[oa]s?|vostede|mensaxes?|paxinas?|imaxes?|hoxe|.+cions|.+bel"
)
_NOT_GALICIAN = re.compile(r"^(?:y|l[ao]s?|del|al|una|su|sus|es|le)$|j|[^qg]ue|ie|ones$|dad$")


def _both_right(typed: str, form: str) -> bool:
    return bool(_OPTIONAL.fullmatch(typed) and _OPTIONAL.fullmatch(form))


def _is_voseo(typed: str, form: Form) -> bool:
    """`fijate` is to vos what `fíjate` is to tú."""
    return "e" in form.use.tag and bool(re.search("[aei](?:me|te|nos|l[oae]s?)$", typed))


def _is_regular(typed: str, form: Form) -> bool:
    """The dictionary lacks some plurals (`cachés`), and forms for vos (`podés`, of `poder`)."""
    if not (stem := re.fullmatch("([a-zñ]+[áéí])s?", typed)):
        return False
    key = key_of(stem[1])
    return stem[1] in indexed(LANGUAGE, key) or bool(indexed(LANGUAGE, f"{key}r"))


def _galician(entry: Entry, zipf: float) -> float:
    if _GALICIAN.fullmatch(entry.key):
        return max(zipf, 6.0)
    return 0.0 if _NOT_GALICIAN.search(entry.key) else zipf - 0.1


LANGUAGE: Language = Language(
    tag="es",
    name="Spanish",
    folder=Path(__file__).parent,
    letters="áéíóúüñ",
    frequencies=("es", "en", "pt", "it", "fr", "ca", "ro", "de"),
    signs=r"tambien|ademas|despues|segun|aqui|asi|algun|ningun|\w+cion|sesion|conexion|paginas?"
    r"|contrasenas?|codigos?|espanol|tamano|anadir|dias?|electronic[oa]|proxim[oa]",
    endings={
        "cion": "ción",
        "logia": "logía",
        "logias": "logías",
        **{
            key_of(ending) + end: ending + end
            for ending in ("lógic", "gráfic", "métric", "ístic", "átic", "ísim")
            for end in ("o", "os", "a", "as")
        },
    },
    cues=Cues(
        naming=word_set(
            """variable variables campo campos tabla tablas columna columnas funcion metodo clase
            atributo atributos propiedad propiedades parametro parametros argumento clave claves
            carpeta carpetas directorio archivo fichero paquete modulo objeto arreglo constante
            comando rama etiqueta ruta llamado llamada denominado denominada nombre"""
        ),
        mentioning=word_set(
            """teclea teclee teclear escribe escriba escribir escriben escribio palabra palabras
            termino grafia llama llaman"""
        ),
        distant=word_set(
            """funciones metodos clases argumentos directorios comandos etiquetas rutas ramas
            ejecuta ejecute cola colas esquema contenedor repositorio cabecera encabezado perfil
            contrasena valores"""
        ),
        grammar=word_set(
            """el la los las lo del al un una unos unas de en con sin por para sobre entre que se no
            mas muy este esta estos estas ese esa esos esas su sus tu tus mi cada ser es son fue
            a"""
        ),
        conjunctions=word_set("y e o u"),
        renaming=("renombr",),
        renamed_to=word_set("de a por como"),
        noun_endings=("ión",),
    ),
    slips=0.5,
    is_regional=_is_voseo,
    is_regular=_is_regular,
    both_right=_both_right,
    unlisted_neighbour=_galician,
)
