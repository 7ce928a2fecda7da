"""The `segue` command, and `python -m segue`. An agent waits for it after every edit."""

import gc
import io
import os
import sys


def run() -> int:
    gc.set_threshold(200_000)  # Start-up makes almost no garbage. This saves 4% of a short audit.
    if sys.argv[1:2] in (["audit"], ["check"], ["decide"], ["hook"], ["mcp"]):
        # The model's matrices are small: BLAS threads would add a quarter to an audit's CPU time.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:] in (["hook"], ["hook", "--changed"]) and sys.stdin and not sys.stdin.isatty():
        from segue.hook.precheck import needs_no_audit

        if needs_no_audit(event := sys.stdin.buffer.read()):
            os._exit(0)
        sys.stdin = io.TextIOWrapper(io.BytesIO(event))
    from segue.cli import main  # Only now, so that the precheck runs without the runtime.

    code = main()
    # These run nobody else's code and have closed their ledger, so there is nothing to tidy up.
    # Skipping Python's shutdown saves 14% of a short audit.
    if sys.argv[1:2] in (["audit"], ["decide"], ["hook"]):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
    return code


if __name__ == "__main__":
    raise SystemExit(run())
