"""The `article` flow at each of its boundaries, against a real git remote."""

import re
from pathlib import Path

import pytest

from tests.support import git, write

TYPED, RIGHT = "Voce nao recebeu o relatorio.\n", "Você não recebeu o relatório.\n"
ARGS = {"path": "post.md", "remote": "site.git"}


@pytest.fixture(autouse=True)
def site(project):
    git("init", "--bare", "--initial-branch=main", "site.git")
    write("post.md", TYPED)


def published(remote="site.git"):
    if not git("branch", cwd=remote):
        return {}
    names = git("ls-tree", "-rz", "--name-only", "main", cwd=remote).split("\0")[:-1]
    return {name: git("show", f"main:{name}", cwd=remote) for name in names}


def only_item(runtime):
    (item,) = runtime.queue().data["items"]
    return runtime.show(item["id"]).data["contract"]


def test_success_after_the_required_review(runtime):
    asked = runtime.run("article", ARGS)
    assert (asked.decision, asked.changed) == ("approval", ["post.md: 3 accents restored"])
    assert (RIGHT.strip() in asked.summary, published()) == (True, {})
    runtime.approve(asked.id)
    done = runtime.run("article", ARGS)
    assert (done.exit_code, published()) == (0, {"post.md": RIGHT})
    assert done.data["commit"] == git("rev-parse", "main", cwd="site.git").strip()
    assert [turn["tool"] for turn in runtime.log().data["turns"]].count("audit") == 1


def test_partial_output_holds_the_flow_until_it_is_decided(runtime):
    write("post.md", "A pagina nao esta pronta.\n")
    audited = runtime.run("article", ARGS)
    assert (audited.result, audited.decision) == ("partial", "accents")
    assert runtime.approve(audited.id).exit_code == 2
    assert runtime.call("publish", ARGS, after=audited.id).result == "blocked"
    runtime.call("decide", {"turn": audited.id, "accept_rest": True})
    runtime.work(drain=True)
    runtime.approve(only_item(runtime)["id"])
    assert runtime.work(drain=True).exit_code == 0
    assert published() == {"post.md": "A página não está pronta.\n"}


def test_missing_input_is_asked_for(runtime):
    asked = runtime.run("article", {"path": "post.md"})
    assert (asked.next, asked.data["missing"]) == ("ask", ["remote"])
    runtime.answer(asked.id, {"remote": "site.git"})
    runtime.work(drain=True)
    assert (only_item(runtime)["decision"], published()) == ("approval", {})


def test_an_edit_after_approval_is_audited_and_asked_about_anew(runtime):
    runtime.approve(runtime.run("article", ARGS).id)
    write("post.md", RIGHT + "\nTambem há uma surpresa.\n")
    runtime.work(drain=True)
    assert only_item(runtime)["data"]["changes"] == ["the content of post.md changed"]
    assert ("Também" in Path("post.md").read_text(), published()) == (True, {})


def test_a_repointed_remote_is_a_changed_destination(runtime):
    git("init", "--bare", "other.git")
    git("init")
    git("remote", "add", "origin", "site.git")
    runtime.approve(runtime.run("article", ARGS | {"remote": "origin"}).id)
    git("remote", "set-url", "origin", "other.git")
    runtime.work(drain=True)
    assert "remote changed" in only_item(runtime)["reason"]
    assert published() == published("other.git") == {}


@pytest.mark.parametrize("audited", [None, {"check": True}, {"text": RIGHT, "path": None}])
def test_publishing_needs_a_clean_audit_of_these_bytes(runtime, audited):
    if audited:
        runtime.call("audit", {"path": "post.md"} | audited)
    refusal = runtime.call("publish", ARGS)
    assert (refusal.result, refusal.next) == ("blocked", "stop")
    assert "segue audit post.md" in refusal.instruction


def test_each_commit_holds_one_file_and_the_local_repository_is_untouched(runtime):
    git("init")
    write("notícias/dois posts.md", RIGHT)
    for path in ("post.md", "notícias/dois posts.md", "post.md"):
        runtime.approve(runtime.run("article", ARGS | {"path": path}).id)
        runtime.work(drain=True)
    assert published() == {"post.md": RIGHT, "notícias/dois posts.md": RIGHT}
    assert git("rev-list", "--count", "main", cwd="site.git") == "2\n"
    assert git("ls-files") == git("rev-list", "--all") == ""


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"remote": "nowhere"}, "no remote"),
        ({"remote": "--upload-pack=x"}, "not a git remote"),
        ({"remote": "https://me:token@example.invalid/x.git"}, "holds credentials"),
        ({"branch": "a..b"}, "cannot name a branch"),
        ({"to": "../x.md"}, "no path within"),
    ],
)
def test_a_bad_destination_fails_before_anyone_is_asked(runtime, change, cause):
    assert cause in runtime.run("article", ARGS | change).reason
    assert runtime.queue().data["waiting"] == 0


def test_a_refused_push_fails_and_says_why(runtime):
    write("site.git/hooks/pre-receive", "#!/bin/sh\necho frozen >&2; exit 1").chmod(0o755)
    runtime.approve(runtime.run("article", ARGS).id)
    done = runtime.run("article", ARGS)
    assert (done.result, "frozen" in done.reason, published()) == ("failed", True, {})


@pytest.mark.parametrize("format", ["commit", "po"])
def test_an_audit_in_a_format_that_sees_none_of_the_prose_clears_nothing(runtime, format):
    write("post.md", f"# {TYPED}")
    refused = runtime.run("article", ARGS | {"format": format})
    assert "no fresh, clean audit" in refused.reason
    assert runtime.run("article", ARGS | {"format": "mdx"}).decision == "approval"


def test_a_file_that_audits_pass_over_is_told_how_to_get_one(runtime):
    write("post.adoc", RIGHT)
    args = ARGS | {"path": "post.adoc"}
    assert runtime.run("article", args).instruction.endswith("segue audit --as=text post.adoc")
    runtime.call("audit", {"path": "post.adoc", "format": "text"})
    assert runtime.run("article", args).decision == "approval"
    write("segue.toml", 'audit.exclude = ["post.md"]')
    assert "take it out of `exclude`" in runtime.run("article", ARGS).instruction


def test_a_request_is_not_compared_with_the_publication_of_another_file(runtime):
    runtime.approve(runtime.run("article", ARGS).id)
    runtime.work(drain=True)
    write("other.md", RIGHT)
    assert runtime.run("article", ARGS | {"path": "other.md"}).data["changes"] == []
    write("post.md", RIGHT * 2)
    assert runtime.run("article", ARGS).data["changes"] == ["the content of post.md changed"]


def test_a_replay_with_other_bytes_can_do_as_its_refusal_says(runtime, cli):
    runtime.approve(runtime.run("article", ARGS).id)
    done = runtime.run("article", ARGS)
    write("post.md", TYPED * 2)
    refusal = runtime.replay(done.id, files={"post.md": "post.md"})
    audit, replay = (
        command.split() for command in re.findall(r"segue (.+?\.md)", refusal.instruction)
    )
    cli(*audit, exit=0)
    runtime.approve(cli(*replay, exit=10)["id"])
    assert (runtime.work(drain=True).exit_code, published()) == (0, {"post.md": RIGHT * 2})
