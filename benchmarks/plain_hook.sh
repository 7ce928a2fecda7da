#!/bin/bash
# The hook that a team would write in place of Segue, for benchmarks/agent_loop.py to compare with.
# After each edit it runs ruff on the file. When the agent stops it runs ruff on the project, and
# mypy with this script's arguments. Exit code 2 makes the host show standard error to the agent.
event=$(cat)
path=$(python -c 'import json, sys
print(json.load(sys.stdin).get("tool_input", {}).get("file_path", ""))' <<<"$event")

case $path in
*.py | *.pyi)
  ruff format --quiet --force-exclude "$path"
  # The next edit may use an import or a variable that is unused now.
  findings=$(ruff check --quiet --force-exclude --fix --unfixable=F401,F841 --output-format=concise "$path")
  ;;
"")
  grep --quiet '"stop_hook_active": *true' <<<"$event" && exit 0
  findings=$(
    ruff check --quiet --no-fix --output-format=concise
    mypy --no-error-summary --no-pretty "$@"
  )
  ;;
esac

if [ -n "$findings" ]; then
  echo "$findings" >&2
  exit 2
fi
