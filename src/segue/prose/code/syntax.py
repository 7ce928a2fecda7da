"""The table that describes a programming language to the reader."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tree_sitter import Node

from segue.prose.builder import ProseBuilder
from segue.prose.dependents.uses import Use
from segue.prose.readers.escapes import Dialect


class Context(NamedTuple):
    """What the code around a node says of its value."""

    use: Use = Use.UNKNOWN
    language: str | None = None
    """The tag that an enclosing key stands for."""
    annotation: bool = False
    name: str = ""
    """The variable, key or parameter that it is stored under."""
    keyed: bool = False
    """Whether that name is a key of a map."""
    listed: bool = False
    asks: bool = False
    """Whether it is a prompt, which may spell out the answers that the program compares."""

    def used(self, use: Use) -> "Context":
        """The context of another value in the same place."""
        return Context(use, self.language, self.annotation)


class Split(NamedTuple):
    """The children of a node that start within a range get one context, and the rest another."""

    inside: Context
    outside: Context
    start: int = 0
    end: int = 0


Rule = Callable[[ProseBuilder, Node, Context], Split]


class Syntax(NamedTuple):
    """A tree-sitter grammar, and which of its node types play which part.

    Types are separated by spaces. The children of a type that is not listed have an unknown use.
    """

    name: str
    grammars: str
    """Each as module.function. The first that parses the file is taken."""
    strings: str
    interpolations: str = ""
    names: str = "identifier"
    comments: str = "comment"

    arguments: str = ""
    """Lists of arguments, whose use follows from the name that comes before them."""
    bindings: str = ""
    """A name, a sign such as `=` or `:`, and a value. Without the sign, it is transparent."""
    pairs: str = ""
    """Bindings whose name is a key of a map."""
    operators: str = ""
    """Binary expressions: a comparison, or else transparent."""
    transparent: str = ""
    """Brackets and the like, whose children are used as they themselves are."""
    lists: str = ""
    annotations: str = ""
    uses: Mapping[Use, str] = {}
    """Types whose children have a fixed use. `type.field` limits that to one field."""
    rules: Mapping[str, Rule] = {}
    """Functions for the types that none of the fields above can describe."""

    escapes: Dialect = "code"
    raw: str = "(?!)"
    """Matches the opening of a string that has no escapes. Its words are a REVIEW at most."""
    opaque: str = "(?!)"
    """Matches the opening of a string that is never prose: bytes, or a pattern."""
    references: str = "(?!)"
    """Matches how a comment refers to a name, from the start of a line or within it."""
    gaps: tuple[tuple[str, str], ...] = ()
    """Patterns of valid syntax that the grammar lacks, each with a stand-in that is no longer.
    If a pattern has a group, only that is replaced."""
    lenient: bool = False
    """Whether to overlook a missing terminator, for a grammar that demands it in valid code."""
