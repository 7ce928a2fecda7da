"""The page on a port of its own, and the tools that the tests wait on."""

import http.client
import re
import threading
from contextlib import closing, contextmanager
from html import unescape
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

from segue.web.server import Server
from tests.support import output

# Chromium otherwise calls its maker at every start.
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]

TOOLS = '''
from dataclasses import dataclass
from datetime import date
from typing import Literal

@dataclass
class Traveller:
    name: str
    age: int = 30

@tool(effect="external")
def send(draft: Path, to: str, price: float = 420, note: str = ""):
    """Send a draft."""
    mark(f"{to} {price} {draft.read_text().strip()}")

@tool(effect="none")
def plan(
    traveller: Traveller,
    day: date,
    seats: int,
    cabin: Literal["economy", "business"],
    flexible: bool,
    stops: list[str],
    budget: float | None = None,
):
    """Plan a trip."""
    mark(repr((traveller, day.isoformat(), seats, cabin, flexible, stops, budget)))

@tool(effect="none")
def research(city: str = "Lisbon"):
    return Contract(
        result="partial",
        next="review",
        reason=f"Found fares to {city}.",
        unverified=["the fares come from a sample"],
        summary=f"Fares to {city}",
        data={"city": city},
    )

@tool(effect="local")
def stamp(draft: Path, word: str = "draft"):
    draft.write_text(f"{draft.read_text()}{word}\\n")

@tool(effect="external", timeout=0.01)
def stall():
    while True:
        time.sleep(0.01)
'''


class Site:
    def __init__(self, runtime, link):
        self.runtime, self.link = runtime, link
        self.host, self.token = urlsplit(link).netloc, link.partition("token=")[2]
        self.origin = f"http://{self.host}"
        self.cookie = f"segue-{urlsplit(link).port}={self.token}"

    def fetch(self, path, form=None, **headers):
        """As the page's own browser would, but for `headers`; None leaves a header out."""
        usual = {"Cookie": self.cookie}
        if form is not None:
            usual |= {"Origin": self.origin, "Content-Type": "application/x-www-form-urlencoded"}
        sent = {name: value for name, value in (usual | headers).items() if value is not None}
        with closing(http.client.HTTPConnection(self.host, timeout=120)) as connection:
            body = None if form is None else urlencode(form)
            connection.request("GET" if form is None else "POST", path, body, sent)
            response = connection.getresponse()
            content = response.read()
        html = content.decode(errors="replace")
        text = " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())
        return SimpleNamespace(
            status=response.status, headers=response.headers, content=content, html=html, text=text
        )

    def item(self, id):
        return self.runtime.project.ledger.queue.get(id)

    def waiting(self):
        return self.runtime.project.ledger.queue.in_state("waiting")


@contextmanager
def served(runtime, port=0):
    server = Server(runtime, port, "Operator")
    thread = threading.Thread(target=server.serve)
    thread.start()
    try:
        yield Site(runtime, server.link)
    finally:
        server.stop()
        thread.join()


def freeze(page):
    """Keep a page as it is, as between two of its updates."""
    page.route("**/standing", lambda route: route.abort())


def button(page, name):
    return page.get_by_role("button", name=name)


def findings(contract, verdict="REVIEW", word=None):
    found = [each for each in output(contract)["findings"] if each["verdict"] == verdict]
    return [each for each in found if word in (None, each["word"])]


def entry(page, finding):
    """The choices for a finding; for one of a group, on the page that lists that group."""
    if group := finding.get("group"):
        page.goto(f"{page.url.partition('?')[0]}?show={group}")
    return page.locator(f'.entry[data-id="{finding["id"]}"]')


def choose(within, form):
    within.locator(f'label:not(.own) > input[value="{form}"]').first.check()
