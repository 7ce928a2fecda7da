"""Ordinary Python as tools: methods, objects and partials, their hashes, and direct calls."""

import asyncio
import functools
import inspect
import runpy
import sys
import warnings

import pytest

from segue import Runtime, tool
from segue.runtime.tool.definition import tool_of
from tests.support import drop_in, write

pytestmark = pytest.mark.usefixtures("project")


class Shop:
    """Sell things."""

    def __init__(self):
        self.sold = []

    def sell(self, item: str, number: int = 1):
        """Sell one thing."""
        self.sold.append((item, number))

    async def __call__(self, item: str, number: int = 1):
        self.sell(item, number)

    @tool(effect="external")
    def decorated(self, item: str, number: int = 1):
        self.sell(item, number)


def sell(shop, item: str, number: int = 1, key: str = ""):
    shop.sell(item, number)


FORMS = {
    "sell": lambda shop: tool(effect="external")(shop.sell),
    "Shop": lambda shop: tool(effect="external")(shop),
    "decorated": lambda shop: shop.decorated,
    "bound": lambda shop: tool(effect="external", name="bound")(
        functools.partial(sell, shop, key="private")
    ),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.filterwarnings("error")
def test_any_callable_is_a_tool(name):
    with Runtime(tools=[FORMS[name](shop := Shop())]) as runtime:
        assert list(runtime.tools(name).data["schema"]["properties"]) == ["item", "number"]
        assert runtime.call(name, {"item": 1}).result == "failed"
        asked = runtime.call(name, {"item": "tea"})
        assert (asked.data["args"], shop.sold) == ({"item": "tea", "number": 1}, [])
        runtime.approve(asked.id)
        assert runtime.call(name, {"item": "tea"}).result == "success"
    assert shop.sold == [("tea", 1)]


def test_a_description_comes_from_the_method_the_class_or_the_wrapped_function():
    given = [Shop().sell, Shop(), functools.partial(Shop().sell, number=2)]
    described = [tool_of(tool(effect="none")(each)).description for each in given]
    assert described == ["Sell one thing.", "Sell things.", "Sell one thing."]


def test_what_a_partial_binds_is_part_of_its_code():
    def hashed(key):
        return tool_of(tool(effect="external")(functools.partial(sell, Shop(), key=key))).sha256

    assert hashed("test") == hashed("test") != hashed("live")


def test_a_dropped_in_file_offers_methods_and_partials(runtime):
    drop_in("""
        import functools
        class Counter:
            @tool(effect="none")
            def add(self, n: int): return n + 1
        add = Counter().add
        def power(base: int, exponent: int): return base**exponent
        square = tool(effect="none", name="square")(functools.partial(power, exponent=2))
    """)
    assert [runtime.call("add", {"n": 2}).output, runtime.call("square", {"base": 3}).output] == [
        3,
        9,
    ]


PROGRAMS = {
    "import": "import billing\n@tool(effect='external')\ndef pay(): billing.charge()",
    "in the body": "@tool(effect='external')\ndef pay():\n    from billing import charge",
    "by name": "b = __import__('billing')\n@tool(effect='external')\ndef pay(): b.charge()",
    "method": "import billing\npay = tool(effect='external')(billing.Bank().pay)",
    "wrapped": "import billing, functools as f\npay = tool(effect='none')(f.cache(billing.charge))",
    "closure": "import billing, library\npay = tool(effect='local')(library.wrap(billing.charge))",
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_programs_hash_covers_the_projects_modules_and_no_library(project, monkeypatch, program):
    monkeypatch.syspath_prepend(write("src/bank/__init__.py", "").parent.parent.resolve())
    library = write(
        "site-packages/library.py", "def wrap(f):\n    def call(): f()\n    return call"
    )
    monkeypatch.syspath_prepend(library.parent.resolve())
    write(
        "src/billing.py",
        "import bank.rates, library\ndef charge(): ...\nclass Bank:\n def pay(s): ...",
    )
    write("src/bank/rates.py", "FEE = 1")
    write("src/unused.py", "")
    write("app.py", f"from segue import tool\n{PROGRAMS[program]}")

    def hash_after(edited):
        write(edited, (project / edited).read_text() + "\n# edited")
        try:
            return tool_of(runpy.run_path("app.py")["pay"]).sha256
        finally:
            for name in ("billing", "bank", "bank.rates", "library"):
                sys.modules.pop(name, None)

    first = hash_after("src/unused.py")
    assert hash_after("src/unused.py") == hash_after(library) == first
    assert len({first, hash_after("src/billing.py"), hash_after("src/bank/rates.py")}) == 3


def test_a_direct_call_of_an_external_tool_works_and_warns():
    @tool(effect="external")
    def pay(amount):
        return amount

    @tool(effect="external")
    async def send():
        return pay(1)

    with pytest.warns(UserWarning, match="skips Segue's gate") as caught:
        assert pay(5) == 5
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="pay|send"):
        assert inspect.iscoroutinefunction(send) and asyncio.run(send()) == 1
    with warnings.catch_warnings(action="error"), Runtime(tools=[send]) as runtime:
        assert tool(effect="local", name="free")(lambda: 1)() == 1
        runtime.approve(runtime.call("send").id)
        assert runtime.call("send").output == 1  # Its approval covers what it calls.


def test_an_ungated_tool_that_calls_an_external_one_warns():
    pay = tool(effect="external", name="pay")(lambda: 1)
    look = tool(effect="none", name="look")(lambda: pay())
    with pytest.warns(UserWarning, match="pay has"), Runtime(tools=[look]) as runtime:
        runtime.call("look")
