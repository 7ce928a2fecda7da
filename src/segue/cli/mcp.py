"""`segue mcp`."""

import signal
from argparse import Namespace
from pathlib import Path

from segue import extras
from segue.api import Runtime
from segue.cli.console import Console
from segue.cli.parser import Act, Parser
from segue.contract import SegueError

_UNNAMED = Path()


def mcp(parser: Parser) -> Act:
    parser.description = "Serve the tools to an MCP host, over standard input and output."
    parser.add_argument(
        "folder",
        nargs="?",
        default=_UNNAMED,
        metavar="FOLDER",
        help="default: the current folder, or the client's first root if that lies in none",
    )
    parser.add_argument("--caller", metavar="NAME", help="whose calls the client's are")

    def act(options: Namespace, console: Console) -> int:
        if not console.json:
            console.descriptor = 2  # A host logs this, and takes standard output for protocol.
        extras.require("mcp")
        # A host starts this command without a shell, which would have expanded `~`.
        folder = Path(options.folder).expanduser()
        if not folder.is_dir():
            raise SegueError(f"There is no folder {folder}.", "Name the folder to serve.")
        # The thread that reads standard input cannot be interrupted, so Python would wait for it.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        from segue.mcp.server import serve

        with Runtime(folder, confined=True, caller=options.caller) as runtime:
            serve(runtime, follows_roots=options.folder is _UNNAMED)
        return 0

    return act
