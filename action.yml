name: Segue accent audit
description: Annotates missing Portuguese accents, and fails while any word is pending. Edits no file.
branding:
  icon: type
  color: green

inputs:
  paths:
    description: Files and folders to audit, one a line.
    default: .
  changed:
    description: A git revision. Only the lines changed since it are audited, so it must be fetched.
    default: ""
  sarif:
    description: A file to write a SARIF 2.1.0 log to.
    default: ""
  working-directory:
    description: The folder to audit from, where Segue starts to look for its settings.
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
      # With -I, a file of the audited repository cannot stand in for venv or pip.
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/segue"
        "$RUNNER_TEMP/segue/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Audit
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script as variables only: a branch's name must never become code.
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PATHS: ${{ inputs.paths }}
        CHANGED: ${{ inputs.changed }}
        SARIF: ${{ inputs.sarif }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        export SEGUE_HOME="$RUNNER_TEMP/segue-state"
        audit=("$RUNNER_TEMP/segue/bin/segue" audit --check)
        if [ -n "$CHANGED" ]; then audit+=("--changed=$CHANGED"); fi
        paths=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then paths+=("$path"); fi
        done <<< "${PATHS:-.}"
        if [ -n "$SARIF" ]; then
          # The second audit gives the step its exit code.
          log=$("${audit[@]}" --format sarif "${paths[@]}" 2> /dev/null) || true
          printf '%s\n' "$log" > "$SARIF"
        fi
        "${audit[@]}" --format github "${paths[@]}"
