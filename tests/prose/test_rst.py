import pytest

from segue.prose import read
from tests.prose.harness import holds, kinds


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("====\nUm\n====\n\ndois\ntres", ["Um", "dois tres"]),
        (
            "Um *dois tres* ``a\nb`` :ref:`Quatro <a>` `a b`_ |a| [1]_",
            ["Um dois tres _ Quatro _ _ _"],
        ),
        ("1. Um\n   dois\n2. Tres\n\n:nao: Quatro", ["Um dois", "Tres", "Quatro"]),
        ("- Um::\n\n    nao\n\n  Dois", ["Um::", "Dois"]),
        ("::\n\n> nao\n> nao\n\nUm", ["Um"]),
        (".. figure:: nao\n   :alt: Um\n   :name: nao\n\n   Dois", ["Um", "Dois"]),
        (".. toctree::\n   :caption: Um\n\n   nao\n\n.. [1] Dois", ["Um", "Dois"]),
        (".. py:function:: nao(a)\n\n   Um\n\n..\n   nao\n\n__ nao", ["Um"]),
        ("===  ====\nUm   Dois\n===  ====", ["Um", "Dois"]),
    ],
)
def test_markup_is_not_prose(source, expected):
    holds(source, "rst", expected, oracle=False)


@pytest.mark.parametrize(
    "reference", ["`Nova versao`_", "`a <nova versao_>`_", ":ref:`Nova versao`"]
)
def test_a_title_that_is_referred_to_is_a_key(reference):
    assert kinds(f"Nova versao\n===========\n\n{reference}", "rst")["Nova versao"] == "key"


def test_an_unknown_directive_is_reported_as_unread():
    (unread,) = read("Um\n\n.. aviso::\n\n   Dois\n\nTres", "rst").unread
    assert (unread.line, unread.text.split()) == (3, ["..", "aviso::", "Dois"])
