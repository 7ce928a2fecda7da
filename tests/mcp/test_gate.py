"""How an agent goes on from a contract, and what it cannot settle by itself."""

from pathlib import Path

import pytest

from tests.mcp.host import CLEAN, DAMAGED, SEND
from tests.support import HEADER, drop_in, effects, git, wait_for, write


@pytest.fixture
def remote(project, tmp_path):
    git("init", "--quiet", "--bare", str(tmp_path / "site.git"))
    return str(tmp_path / "site.git")


def test_an_article_goes_through_review_input_and_approval(store, host, runtime, remote):
    post = write("post.md", DAMAGED)
    audit = host("article", path="post.md")
    decided = host("decide", turn=audit["id"], accept_rest=True)
    asks = host("work", turn=decided["id"])
    assert (asks["next"], asks["data"]["missing"]) == ("ask", ["remote"])
    host("answer", turn=asks["id"], args={"remote": remote})
    gated = host("work", turn=asks["id"])
    assert gated["decision"] == "approval"
    assert host("work", turn=gated["id"])["id"] == gated["id"]
    assert host("article", path="post.md")["id"] == gated["id"]
    assert git("branch", cwd=remote) == ""

    runtime.approve(gated["id"])
    assert host("article", path="post.md")["reason"] == "Published post.md."
    assert git("show", "main:post.md", cwd=remote) == post.read_text()
    assert host("work", turn=gated["id"])["result"] == "blocked"


def test_an_edit_after_the_approval_is_not_published(host, runtime, remote):
    write("post.md", CLEAN)
    gated = host("article", path="post.md", remote=remote)
    runtime.approve(gated["id"])
    write("post.md", CLEAN * 2)
    again = host("work", turn=gated["id"])
    assert again["decision"] == "approval"
    assert "post.md changed" in again["reason"]
    assert git("branch", cwd=remote) == ""


@pytest.mark.parametrize(
    "args", [{"remote": "--upload-pack=x"}, {"remote": "ext::x"}, {"to": "../x"}, {"to": ".git/x"}]
)
def test_a_malformed_destination_never_reaches_the_approver(host, remote, args):
    write("post.md", CLEAN)
    assert host("article", **{"path": "post.md", "remote": remote} | args)["result"] == "failed"
    assert host("queue")["data"]["waiting"] == 0


def test_after_fills_arguments_and_enforces_the_scope(host):
    drop_in("""
        @tool(effect="none")
        def find() -> Contract:
            scope = Scope([Allow("note", {"city": "Recife"})])
            return Contract(result="success", next="continue", reason="Found.", scope=scope,
                            data={"price": 480})

        @tool(effect="local")
        def note(city: str, price: int, after: str = "noon") -> None:
            mark(f"{city} {price} {after}")
    """)
    found = host("find")["id"]
    assert host("note", after="dusk", after_=found)["result"] == "success"
    assert host("note", city="Natal", after_=found)["decision"] == "approval"
    assert host("note", city="Belém", price={"$data": f"{found}.price"})["result"] == "success"
    assert effects() == ["Recife 480 dusk", "Belém 480 noon"]

    drop_in(SEND, "send")
    audit = host("audit", text=DAMAGED)
    assert "denies effect:external" in host("send", to="ana", after=audit["id"])["reason"]


def test_work_takes_a_retry_and_no_other_run(host, runtime):
    drop_in("""
        @tool(effect="local")
        def flaky(name: str) -> Contract:
            first = not Path("effects.log").exists()
            mark(name)
            return Contract(result="blocked" if first else "success",
                            next="retry" if first else "continue", reason="Tried.")
    """)
    write("segue.toml", "tools.flaky.backoff = 0.01")
    runtime.call("flaky", {"name": "theirs"}, enqueue=True)
    assert host("work", turn=host("flaky", name="mine")["id"])["result"] == "success"
    assert effects() == ["mine", "mine"]


def test_no_served_tool_lets_a_waiting_call_through(host, runtime):
    drop_in(SEND)
    write("segue.toml", 'flows = {mail = ["send"], sneak = ["approve"]}')
    turn = host("send", to="ana")["id"]
    people = {"approve", "deny", "declare", "pick", "undo"}
    assert people.isdisjoint(host.tools())
    for name in people:
        assert "for a person" in host(name, turn=turn)["reason"]
    for tool, args in (
        ("answer", {"turn": turn, "args": {"approved": True}}),
        ("work", {"turn": turn}),
        ("replay", {"turn": turn}),
        ("replay", {"turn": turn, "agent": "approve", "args": {"turn": turn}}),
        ("sneak", {"turn": turn}),
        ("mail", {"to": "ana"}),
        ("send", {"to": "ana", "after": turn}),
        ("send", {"to": "ana", "approved": True}),
        ("send", {"to": "ana"}),
    ):
        assert host(tool, **args)["result"] in ("blocked", "failed"), (tool, args)
    runtime.work(drain=True)
    assert effects() == []


def test_an_approval_serves_one_call_however_many_race_for_it(store, host, runtime):
    drop_in(SEND)
    turn = host("send", to="ana")["id"]
    approval = runtime.approve(turn).id
    assert host("send", to="bia")["decision"] == "approval"
    calls = [host.start("send", to="ana") for _ in range(4)]
    calls += [host.start("work", turn=turn) for _ in range(4)]
    results = [call.result().structured_content for call in calls]
    (done,) = (each for each in results if each["result"] == "success")
    assert host("replay", turn=approval)["result"] == "failed"
    again = host("replay", turn=done["id"])
    assert (again["decision"], effects()) == ("approval", ["sent to ana"])

    runtime.approve(again["id"])
    assert host("work", turn=again["id"])["result"] == "success"
    assert effects() == ["sent to ana"] * 2


def test_a_denied_call_stays_denied(host, runtime):
    drop_in(SEND)
    turn = host("send", to="ana")["id"]
    runtime.approve(turn)
    runtime.deny(turn)
    assert (host("work", turn=turn)["next"], effects()) == ("stop", [])


def test_an_agent_answers_neither_a_review_nor_an_unknown_outcome(host, runtime):
    drop_in("""
        @tool(effect="none")
        def check(strict: bool = True) -> Contract:
            return Contract(result="partial", next="review", reason="Somebody must look.")

        @tool(effect="external", timeout=0.05)
        def hang() -> None:
            while True:
                time.sleep(0.01)
    """)
    runtime.approve(host("hang")["id"])
    unknown, review = host("hang"), host("check")
    assert (unknown["decision"], review["decision"]) == ("outcome", "review")
    assert host("answer", turn=unknown["id"], args={"happened": True})["result"] == "failed"
    assert host("answer", turn=review["id"], args={"strict": False})["result"] == "failed"
    assert host("work", turn=unknown["id"])["id"] == unknown["id"]
    assert host("queue")["data"]["decisions"] == {"outcome": 1, "review": 1}


@pytest.mark.parametrize(
    "path",
    [
        "segue.toml",
        "docs/../segue.toml",
        "docs/segue.toml",
        "alias.txt",
        "agents/new_agent.py",
        ".segue/ledger.sqlite3",
        ".git/config",
    ],
)
def test_an_ungated_tool_is_not_pointed_at_what_decides_the_gates(host, path):
    drop_in("""
        @tool(effect="local")
        def save(path: Path, text: str) -> None:
            mark(path)
    """)
    Path("alias.txt").symlink_to("segue.toml")
    assert "without an approval" in host("save", path=path, text="")["reason"]
    assert host("save", path="docs/notes.txt", text="")["result"] == "success"
    assert effects() == ["docs/notes.txt"]


def test_a_learned_agent_runs_and_is_served_only_once_it_is_approved(host, runtime):
    source = f"{HEADER}mark('imported')\n@tool(effect='none')\ndef greet() -> str: return 'Hi.'\n"
    asked = host("learn", source=source)
    assert host("replay", turn=asked["id"])["decision"] == "approval"
    assert ("greet" in host.tools(), effects()) == (False, [])
    runtime.approve(asked["id"])
    assert host("work", turn=asked["id"])["result"] == "success"
    wait_for(lambda: host.announcements)
    assert host("greet")["summary"] == "Hi."


@pytest.mark.parametrize("name", ["send", "greeting"])
def test_a_denial_reaches_the_agent_whichever_way_it_goes_on(store, host, runtime, name):
    drop_in(SEND)
    write("segue.toml", 'flows.greeting = ["send"]')
    asked = host(name, to="ana")
    runtime.deny(asked["id"], by="eva", reason="wrong recipient")
    for told in (host("work", turn=asked["id"]), host(name, to="ana")):
        assert (told["result"], told["next"], effects()) == ("blocked", "stop", [])
        assert "eva" in told["reason"] and "wrong recipient" in told["reason"]
    assert host(name, to="ana", again=True)["result"] == "failed"
    assert host(name, to="rui")["decision"] == "approval"
