"""Scripts that build the data in `src/segue/accents/languages`. See docs/model.md."""
