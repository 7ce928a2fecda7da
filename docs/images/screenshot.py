"""Makes review.png from a real audit of the sample below. Run: python docs/images/screenshot.py"""

import shutil
import tempfile
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

from segue import Runtime
from segue.web.server import Server

TYPED = """\
Nossa pagina de ajuda esta de cara nova.

Agora voce encontra cada video em menos de um minuto, sem sair do aplicativo.

Se a duvida continua, a secretaria responde ate sexta-feira.

Para sugerir um tema, abra a pagina de contato.
"""
FIRST_CHOICES = ["página", "está"]


def photograph(link: str, turn: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 960, "height": 1100})
        page.goto(link.replace("/?", f"/turns/{turn}?"))
        for form in FIRST_CHOICES:
            page.locator(f'.entry input[value="{form}"]').first.press("Enter")
        end = page.locator(".bar").evaluate("bar => bar.getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": 960, "height": end + 20}
        page.screenshot(path=Path(__file__).with_name("review.png"), clip=clip)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "blog")).mkdir()
        (folder / "segue.toml").touch()
        (folder / "novidades.md").write_text(TYPED, encoding="utf-8")
        with Runtime(folder) as runtime:
            audit = runtime.run("article", {"path": "novidades.md", "remote": "origin"})
            server = Server(runtime, 0)
            serving = threading.Thread(target=server.serve)
            serving.start()
            try:
                photograph(server.link, audit.id)
            finally:
                server.stop()
                serving.join()


if __name__ == "__main__":
    main()
