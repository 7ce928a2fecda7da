"""The accent auditor as a checker. Start at `checker`; `examine` judges one file."""
