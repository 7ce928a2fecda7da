"""Finds what else in a project matches a text, so that respelling the text breaks nothing.

It needs no grammar, since a match may be in any language's file. Start at `search`. `scan` finds a
word in the files, `places` reads the literal around it, `uses` says whether a program compares
that, and `matching` whether it could match another.
"""

from segue.prose.dependents.places import is_test_data, respelt
from segue.prose.dependents.search import Word, find
from segue.prose.dependents.uses import is_test

__all__ = ["Word", "find", "is_test", "is_test_data", "respelt"]
