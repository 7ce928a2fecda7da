"""Finds the code that matches a text, so that respelling the text breaks nothing.

`uses` names what a program may do with a string, and `calls` lists the functions that search or
compare. Two checks are built on them, and each holds back words that the other would let through:

- `same_file` holds back the words that a file's own code may match, going by its syntax tree. It
  needs no project. It changes nothing, so one shared word or pair of words is enough.
- `search` finds the places in a project that must be respelt together, so it asks for a real
  match. It uses no grammar, since a match may be in any language. `scan` finds a word in the files,
  `places` reads the literal around it, `surroundings` gives that literal's use, and `matching`
  says whether it could match another.
"""
