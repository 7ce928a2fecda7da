name: Segue check
description: Runs the project's checkers and the accent audit, annotates the findings, and fails while any is pending. Edits no file.
branding:
  icon: type
  color: green

inputs:
  paths:
    description: Files and folders to check, one a line.
    default: .
  changed:
    description: A git revision. Only what is new since it counts, so it must be fetched.
    default: ""
  audit-only:
    description: With `true`, only the accent audit runs, and none of the project's commands.
    default: "false"
  sarif:
    description: A file to write a SARIF 2.1.0 log to.
    default: ""
  working-directory:
    description: The folder to check from, where Segue starts to look for its settings.
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - name: Install Segue
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # In a container or on a self-hosted runner, this Python finds its shared library only by
      # LD_LIBRARY_PATH. It is set in each step, so that the rest of the job keeps its own.
      # With -I, a file of the checked repository cannot stand in for venv or pip.
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/segue"
        "$RUNNER_TEMP/segue/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script as variables only: a branch's name must never become code.
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PATHS: ${{ inputs.paths }}
        CHANGED: ${{ inputs.changed }}
        AUDIT_ONLY: ${{ inputs.audit-only }}
        SARIF: ${{ inputs.sarif }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        export SEGUE_HOME="$RUNNER_TEMP/segue-state"
        case "$AUDIT_ONLY" in
          true) tool=audit ;;
          false | "") tool=check ;;
          *) echo "::error::audit-only must be true or false." && exit 2 ;;
        esac
        segue=("$RUNNER_TEMP/segue/bin/segue" "$tool" --check)
        if [ -n "$CHANGED" ]; then segue+=("--changed=$CHANGED"); fi
        paths=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then paths+=("$path"); fi
        done <<< "${PATHS:-.}"
        if [ -z "$SARIF" ]; then exec "${segue[@]}" --format github "${paths[@]}"; fi
        code=0
        log=$("${segue[@]}" --format sarif "${paths[@]}") || code=$?
        printf '%s\n' "$log" > "$SARIF"
        # The annotations are made from the log, so that no checker runs twice.
        "$RUNNER_TEMP/segue/bin/python" -I -X utf8 - "$SARIF" << 'END'
        import json, re, sys
        from pathlib import Path
        from urllib.parse import unquote
        from segue.cli import github
        from segue.cli.problems import FAILURE, Problem

        def problem(entry):
            place = entry.get("locations", [{}])[0].get("physicalLocation", {})
            path = unquote(place.get("artifactLocation", {}).get("uri", "")).removeprefix("file://")
            region = place.get("region", {})
            line, column = region.get("startLine"), region.get("startColumn")
            end = (region.get("endLine", line), region["endColumn"]) if column else None
            message = re.sub(r"\{(\{)|\}(\})|\\([][])", r"\1\2\3", entry["message"]["text"])
            rule = entry.get("ruleId", FAILURE)
            return Problem(entry["level"], rule, message, path, line, column, end=end)

        log = Path(sys.argv[1]).read_text()
        if log.startswith("{"):
            (run,) = json.loads(log)["runs"]
            entries = run["invocations"][0]["toolExecutionNotifications"] + run["results"]
            problems = [problem(entry) for entry in entries]
        else:  # Segue could not start, and says why.
            problems = [Problem("error", FAILURE, log.strip())]
        sys.stdout.write(github.render(problems))
        END
        exit "$code"
