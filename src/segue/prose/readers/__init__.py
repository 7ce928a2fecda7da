"""What the readers in `formats/` and `code/` are built from: tags, escapes, lines and values."""
