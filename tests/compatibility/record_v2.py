"""`record`, with what version 2 of the ledger adds: packed contents and records, and leases.

python -m tests.compatibility.record_v2 tests/compatibility/v2
"""

import sys
from pathlib import Path
from unittest.mock import patch

from segue.hook.reply import audit_written
from tests.compatibility import record
from tests.support import write

LINE = "Voce nao viu a informacao {}.\n\n"
_work = record.work


def long_text(lines):
    return "".join(map(LINE.format, range(lines)))


def work(runtime):
    ids = {}
    for name, lines in (("long", 60), ("longer", 61)):
        write("long.md", long_text(lines))
        ids[name] = runtime.call("audit", {"paths": ["long.md"]}, caller="editor").id
    written = write("hooked.md", LINE.format(0)).resolve()
    ids["hook"] = audit_written(runtime.project, [written], {}).id
    return ids | _work(runtime)


if __name__ == "__main__":
    # An approval that names its folder is void in a copy, and every test works on a copy.
    with (
        patch.object(record, "work", work),
        patch("segue.runtime.turn.gate.home_of", lambda _: None),
    ):
        record.main(Path(sys.argv[1]).resolve())
