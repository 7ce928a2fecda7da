"""An audit of an 800-word page through a running MCP server, beside the cold command and Aspell.

    python -m benchmarks.mcp_warm [--rounds 15] [--text FILE]

The text loses its accents and is cut into pages. Each round has each contender fix a fresh copy
of the next page, in a project of their own. A short text comes round again, which favours the
server, as it remembers the words that it has looked up: for a fair figure, give a long one.
Needs Debian's aspell and aspell-pt-br.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters, types

from segue.accents import unaccent

WORDS = 800
COLD = "`segue audit`, cold"
SEGUE = str(Path(sys.executable).with_name("segue"))
ASPELL = ["aspell", "--lang=pt_BR", "--encoding=utf-8", "list"]
MANUAL = Path(__file__).parent.parent / "docs" / "pt-BR"


def pages(text: str) -> Iterator[str]:
    """Pages of whole paragraphs, going round the text for as long as they are asked for."""
    page: list[str] = []
    for paragraph in itertools.cycle(unaccent(text).split("\n\n" if "\n\n" in text else "\n")):
        page.append(paragraph)
        if sum(len(each.split()) for each in page) >= WORDS:
            yield "\n\n".join(page) + "\n"
            page = []


async def measure(text: str, rounds: int, scratch: Path) -> dict[str, list[float]]:
    projects = cold, warm, hooked = [scratch / name for name in ("cold", "warm", "hooked")]
    for project in projects:
        (project / ".git").mkdir(parents=True)
    # An installed command has its bytecode, and the first round leaves that behind.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    seconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timed(label: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        seconds[label].append(time.perf_counter() - began)

    servers = [StdioServerParameters(command=SEGUE, args=["mcp", str(it)]) for it in (warm, hooked)]
    async with Client(servers[0]) as agent, Client(servers[1]) as host:
        for number, page in zip(range(rounds + 1), pages(text), strict=False):
            name = f"{number}.md"
            for project in projects:
                (project / name).write_text(page, encoding="utf-8")
            with timed(COLD):
                subprocess.run([SEGUE, "audit", name], cwd=cold, env=env, stdout=subprocess.DEVNULL)
            with timed("`audit` over MCP, round trip"):
                await agent.call_tool("audit", {"paths": [name]})
            with timed("the warm hook, round trip"):
                # `call_tool` would first list the tools, to look for this unlisted one's schema.
                given = types.CallToolRequestParams(name="hook", arguments={"file_path": name})
                request = types.CallToolRequest(params=given)
                await host.session.send_request(request, types.CallToolResult)
            with timed("Aspell"):
                subprocess.run(ASPELL, input=page.encode(), stdout=subprocess.DEVNULL, check=True)
            fixed = {(project / name).read_text(encoding="utf-8") for project in projects}
            assert len(fixed) == 1 and page not in fixed, "they did not make the same fixes"
    return {label: times[1:] for label, times in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--text", type=Path, help="Portuguese text (default: the manual's)")
    options = parser.parse_args()
    sources = [options.text] if options.text else sorted(MANUAL.glob("*.md"))
    text = "\n\n".join(source.read_text(encoding="utf-8") for source in sources)
    with tempfile.TemporaryDirectory() as scratch:
        seconds = anyio.run(measure, text, options.rounds, Path(scratch))
    medians = {label: statistics.median(times) for label, times in seconds.items()}
    print(f"Median of {options.rounds} pages, cut from {len(text.split()):,} words.\n")
    print(
        "| an 800-word page | ms | against the cold command | against Aspell |\n|---|--:|--:|--:|"
    )
    for label, median in medians.items():
        ratios = " | ".join(f"{median / medians[peer]:.2f}" for peer in (COLD, "Aspell"))
        print(f"| {label} | {median * 1000:.0f} | {ratios} |")


if __name__ == "__main__":
    main()
