- id: segue
  name: segue (Portuguese accents)
  description: Restores the accents that are certain, and fails on words that need a decision.
  entry: segue audit
  args: [--]
  language: python
  types: [text]
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  # A link to a heading is seen only if one audit has both files. Segue uses the cores itself.
  require_serial: true
  minimum_pre_commit_version: "3.2.0"

- id: segue-check
  name: segue (checks)
  description: Runs the project's checkers and the accent audit, and fails on what the commit broke.
  entry: segue check --changed=HEAD
  args: [--]
  language: python
  types: [text]
  stages: [pre-commit, pre-merge-commit]
  # pre-commit names no file for a commit that only deletes.
  always_run: true
  require_serial: true
  minimum_pre_commit_version: "3.2.0"

- id: segue-commit-msg
  name: segue (Portuguese accents in the commit message)
  description: Restores the message's accents, and fails on words that need a decision.
  entry: segue audit --as commit
  language: python
  stages: [commit-msg]
  # The commit goes ahead with the fixed message, so its author must see what changed.
  verbose: true
  minimum_pre_commit_version: "3.2.0"
