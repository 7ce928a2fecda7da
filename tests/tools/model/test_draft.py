"""`draft`, with a scripted model."""

from pathlib import Path

import pytest

from tests.support import git, write

ARGS = {"topic": "Escreva sobre o mar.", "path": "post.md"}


@pytest.fixture
def store(project):
    """These tools do not depend on the store, so one will do."""


def test_it_leads_the_article_flow_and_is_not_redone(runtime, model):
    model.configure('[flows]\narticle = ["draft", "audit", "publish"]')
    git("init", "--bare", "--quiet", "site.git")
    model.will("```markdown\nVoce nao conhece o mar.\n```")
    args = ARGS | {"remote": "site.git"}
    waiting = runtime.run("article", args)
    assert waiting.decision == "approval"
    runtime.approve(waiting.id)
    assert runtime.run("article", args).result == "success"
    assert git("show", "main:post.md", cwd="site.git") == "Você não conhece o mar.\n"
    assert len(model.requests) == 1


def test_it_draws_on_sources_and_material_and_can_be_undone(runtime, model):
    Path("notes.txt").write_bytes("\ufeffMaré alta".encode())
    model.will("Texto.")
    done = runtime.call("draft", ARGS | {"sources": ["notes.txt"], "material": {"c": 31}})
    assert '{"notes.txt":"Maré alta","material":{"c":31}}' in model.told("user")[0]
    assert (done.data, Path("post.md").read_text()) == ({"path": "post.md"}, "Texto.\n")
    runtime.undo(done.id)
    assert not Path("post.md").exists()


def test_an_existing_file_is_replaced_only_when_asked(runtime, model):
    write("post.md", "Meu.")
    asked = runtime.call("draft", ARGS)
    assert (asked.next, model.requests, Path("post.md").read_text()) == ("ask", [], "Meu.")
    model.will("Novo.")
    runtime.answer(asked.id, {"overwrite": True})
    runtime.work(drain=True)
    assert Path("post.md").read_text() == "Novo.\n"


@pytest.mark.parametrize("path", ["agents/x_agent.py", "segue.toml", "link.md", "Makefile"])
def test_it_writes_only_documents(runtime, model, path):
    Path("link.md").symlink_to("segue.toml")
    failed = runtime.call("draft", ARGS | {"path": path, "overwrite": True})
    assert "writes only documents" in failed.reason and model.requests == []


@pytest.mark.parametrize(
    ("source", "said"), [("gone.txt", "no file"), (".", "cannot be read"), ("old.txt", "UTF-8")]
)
def test_a_bad_source_is_named(runtime, model, source, said):
    Path("old.txt").write_bytes("maré alta".encode("latin-1"))
    assert said in runtime.call("draft", ARGS | {"sources": [source]}).reason


def test_a_reply_that_was_cut_short_is_not_saved(runtime, model):
    model.finish = "length"
    model.will("Era uma")
    assert "cut short" in runtime.call("draft", ARGS).reason
    assert not Path("post.md").exists()


def test_a_replay_with_a_note_reaches_the_file_only_when_picked(runtime, model):
    model.will("Longo.", "Curto.")
    again = runtime.replay(runtime.call("draft", ARGS).id, {"note": "Seja breve."})
    assert model.told("user")[0].endswith("Seja breve.")
    assert Path("post.md").read_text() == "Longo.\n"
    runtime.pick(again.id)
    assert Path("post.md").read_text() == "Curto.\n"
