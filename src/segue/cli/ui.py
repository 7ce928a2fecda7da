"""`segue ui`: serve the review page until interrupted."""

import signal
from argparse import ArgumentTypeError, Namespace

from segue import extras
from segue.api import Runtime
from segue.cli.console import Console
from segue.cli.parser import Act, Parser
from segue.contract import Contract, succeeded
from segue.runtime.requests import identified


def ui(parser: Parser) -> Act:
    parser.description = "Serve the review page on this machine."
    parser.add_argument(
        "--port", type=_port, help="0 for any free one (default: 7348 if it is free, else any)"
    )
    parser.add_argument("--by", metavar="NAME", help="who decides (default: the login name)")
    return _serve


def _port(text: str) -> int:
    if text.isdecimal() and int(text) < 2**16:
        return int(text)
    raise ArgumentTypeError("give a port from 0 to 65535")


def _serve(options: Namespace, console: Console) -> Contract | int:
    extras.require("ui")
    from segue.web.server import Server

    console.reserve_output()
    with Runtime() as runtime:
        if (queue := runtime.queue()).result == "failed":
            return queue
        server = Server(runtime, options.port, options.by)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, frame: server.stop())
        serving = succeeded(
            f"The review page is at {server.link}",
            summary=f"{queue.reason} Whoever has this link can approve. Ctrl+C ends the page.",
            data={"url": server.link},
        )
        console.show(identified(serving, "ui"))
        server.serve()
    return 0
