"""What only findings about a word need, whose candidates are spellings of it.

`sentences` keeps each one's sentence true, `rows` lists them, and `typed` reads the words that
someone gives to `decide`.
"""
