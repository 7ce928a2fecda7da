"""The accent auditor as a checker. Start at `checker`; `examine` judges one file.

Only `config` may be imported where the audit is off: the others load the engine.
"""
