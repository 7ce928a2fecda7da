"""The name of every rule, and the reason that users are shown for it."""

from segue.accents.vocabulary import JUDGED_RIGHT

AS_TYPED = 0.7
"""The chance that a word is right as typed when there is strong evidence that it is code or a
name. It makes the typed spelling the first candidate."""

RULES = {
    "missing-accent": "The word has one spelling, and it takes an accent.",
    "context": "More than one spelling is a word, so the sentence decides.",
    "always-ask": "The settings ask about this word unless its passage is evidently accented.",
    "capitalised": "A capitalised word may be a name or an acronym.",
    "other-use": "As typed it may be a loanword, an abbreviation or a name.",
    "unlisted": "The dictionary lacks the word, but it is usually written with an accent.",
    "wrong-mark": "A mark must change or go.",
    "variant": "Portugal and Brazil accent this word differently.",
    "literal": "A program may compare this string.",
    "identifier": "It may be quoted as it is, or be the name of something in code.",
    "unsure-language": "There is too little evidence of which language the words around it are in.",
    "mojibake": "Its accents were saved in one encoding and read in another.",
    "lost-letter": "An accented letter was replaced when the text was saved or converted.",
    JUDGED_RIGHT: "It has another spelling, but seems right as typed.",
    "loanword": "It is an English word or a loanword.",
    "name": "It is a name or a brand with no accented form.",
    "term": "It is a technical or rare word with no accented form.",
    "ignored": "The settings say that it is right as typed.",
    "data-table": "It is in a table of data, which is shown as it was recorded.",
    "foreign": "The passage is in another language.",
}
