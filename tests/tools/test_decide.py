import shutil
from pathlib import Path
from unicodedata import normalize

import pytest

from segue import Runtime
from segue.checks import lineage
from tests.support import git, output, write

TYPED = "Voce nao viu que a pagina esta vazia?\n\nPor esta razao, ela nao abre.\n"
RIGHT = "Você não viu que a página está vazia?\n\nPor esta razão, ela não abre.\n"


def audit(runtime, path="a.md"):
    return runtime.call("audit", {"path": path})


def entries(contract, word=None):
    found = [each for each in output(contract)["findings"] if each["verdict"] == "REVIEW"]
    return [each["id"] for each in found if word in (None, each["word"]) and "chosen" not in each]


def decide(runtime, turn, choices=None, **args):
    return runtime.call("decide", {"turn": turn.id, "choices": choices, **args})


def text(path="a.md"):
    return Path(path).read_bytes().decode()


@pytest.fixture
def audited(runtime):
    write("a.md", TYPED)
    return audit(runtime)


def test_one_decide_settles_all_and_the_next_audit_passes(runtime, audited):
    assert (audited.exit_code, audited.scope.denies) == (10, ["effect:external"])
    assert decide(runtime, audited, accept_rest=True).exit_code == 0
    assert (audit(runtime).exit_code, text()) == (0, RIGHT)
    assert runtime.queue().data["waiting"] == 0


def test_auditing_again_without_deciding_asks_again(runtime, audited):
    again = audit(runtime)
    assert (again.exit_code, entries(again)) == (10, entries(audited))
    assert [item["id"] for item in runtime.queue().data["items"]] == [again.id]


def test_an_open_entry_stays_open_in_text_that_is_otherwise_right(runtime, audited):
    write("a.md", text() + "\nA informação está na página, e você já pode lê-la.\n" * 30)
    assert len(entries(audit(runtime))) >= len(entries(audited))


def test_ids_survive_a_partial_decide_that_names_the_same_audit(runtime, audited):
    (page,), (verb, pronoun) = entries(audited, "pagina"), entries(audited, "esta")
    partial = decide(runtime, audited, {page: "página"})
    assert (partial.exit_code, entries(partial, "esta")) == (10, [verb, pronoun])
    assert "already decided" in decide(runtime, audited, {page: "pagina"}).reason
    decide(runtime, audited, {verb: "está", pronoun: "esta"}, accept_rest=True)
    assert text() == RIGHT


@pytest.mark.parametrize("wrong", [{"r99": "está"}, {"r1": "banana"}, {"f1": "vaca"}])
def test_one_bad_choice_writes_nothing(runtime, audited, wrong):
    before = text()
    choices = {entries(audited, "esta")[0]: "está"} | wrong
    assert (decide(runtime, audited, choices).exit_code, text()) == (2, before)


def test_a_file_changed_since_the_audit_blocks_the_decision(runtime, audited):
    edited = write("a.md", "Novo.\n\n" + text()).read_text()
    refusal = decide(runtime, audited, accept_rest=True)
    assert (refusal.result, refusal.exit_code, text()) == ("blocked", 10, edited)
    assert "segue audit a.md" in refusal.instruction


def test_accept_above_leaves_the_less_certain_open(runtime, audited):
    found = [each for each in output(audited)["findings"] if each["verdict"] == "REVIEW"]
    chances = {each["id"]: each["candidates"][0]["p"] for each in found}
    best = max(chances.values())
    left = entries(decide(runtime, audited, accept_above=best))
    assert left == [id for id, p in chances.items() if p < best]
    assert decide(runtime, audited, accept_above=99).exit_code == 2


def test_accepting_never_breaks_a_link(runtime):
    write("a.md", "# Configuracao\n\nVeja [acima](#configuracao), que nao demora.\n")
    left = decide(runtime, audit(runtime), accept_rest=True)
    assert (left.exit_code, text().split()[1]) == (10, "Configuracao")
    named = decide(runtime, left, {entries(left)[0]: "Configuração"})
    assert (text().split()[1], "new anchor" in named.unverified[0]) == ("Configuração", True)


def test_an_undone_decision_can_be_made_again(runtime, audited):
    before = text()
    runtime.undo(decide(runtime, audited, accept_rest=True).id)
    assert (text(), Path(".segue-decisions/kept.jsonl").exists()) == (before, False)
    assert (decide(runtime, audited, accept_rest=True).exit_code, text()) == (0, RIGHT)


def test_decisions_follow_text_saved_with_crlf_and_combining_marks(runtime):
    write("a.md", "\ufeffA ac\u0327a\u0303o nao veio,\r\ne a pagina esta vazia.\r\n")
    decide(runtime, audit(runtime), accept_rest=True)
    assert text().startswith("\ufeffA ac\u0327a\u0303o n")
    assert (text().count("\r\n"), audit(runtime).exit_code) == (2, 0)


def test_a_text_is_decided_without_a_file(runtime):
    audited = runtime.call("audit", {"text": TYPED})
    assert decide(runtime, audited, accept_rest=True).data["text"] == RIGHT


def keep_the_old_spelling(runtime, path, sentence):
    write(path, sentence)
    audited = audit(runtime, path)
    assert decide(runtime, audited, {entries(audited, "idéia")[0]: "idéia"}).exit_code == 0


def test_a_kept_word_is_not_asked_about_until_its_sentence_changes(project):
    with Runtime() as runtime:
        keep_the_old_spelling(runtime, "a.md", "Ontem tive uma idéia sobre o texto.\n")
    shutil.rmtree(".segue")
    with Runtime() as clone:
        write("a.md", "Um começo novo.\n\nOntem tive uma idéia\nsobre o texto.\n")
        assert audit(clone).exit_code == 0
        write("a.md", "Hoje surgiu outra idéia sobre o texto.\n")
        assert audit(clone).exit_code == 10


@pytest.mark.parametrize(("saved", "named"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_decisions_hold_whether_accents_are_composed_or_not(runtime, saved, named):
    keep_the_old_spelling(runtime, "lição.md", "Que boa idéia!\n")
    kept = ".segue-decisions/kept.jsonl"
    write(kept, normalize(saved, text(kept)))
    path = Path("lição.md").rename(normalize(named, "lição.md"))
    assert audit(runtime, str(path)).exit_code == 0


def test_decisions_of_two_branches_merge(project):
    def commit(path, sentence):
        keep_the_old_spelling(runtime, path, sentence)
        git("add", ".")
        git("commit", "-m", path)

    git("init", "--initial-branch=main")
    with Runtime() as runtime:
        commit("a.md", "Ontem tive uma idéia sobre o texto.\n")
        git("switch", "-c", "other")
        commit("b.md", "Hoje surgiu outra idéia sobre o livro.\n")
        git("switch", "main")
        commit("c.md", "Todos esperam que a idéia chegue cedo.\n")
        git("merge", "other")
        assert audit(runtime, ".").exit_code == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [("junk", "is no decision"), ('{"version":2,"path":"","key":"","word":""}', "newer format")],
)
def test_a_damaged_or_newer_decisions_file_is_named(runtime, line, cause):
    write(".segue-decisions/kept.jsonl", line)
    write("a.md", TYPED)
    contract = audit(runtime)
    assert (contract.exit_code, cause in contract.reason, text()) == (2, True, TYPED)


def test_an_edit_made_while_decide_runs_is_neither_respelt_nor_taken_for_audited(
    runtime, audited, monkeypatch
):
    edited = text().replace("vazia?", "cheia? Voce nao viu.")
    latest = lineage.output_of

    def edit_meanwhile(*args):
        write("a.md", edited)
        return latest(*args)

    monkeypatch.setattr(lineage, "output_of", edit_meanwhile)
    decided = decide(runtime, audited, accept_rest=True)
    assert (decided.result, decided.data, text()) == (
        "blocked",
        {"stale": ["a.md changed"]},
        edited,
    )


def test_a_replay_does_not_carry_decisions_over_to_another_text(runtime, audited):
    other = write("b.md", text() + "\nVoce nao viu.\n")
    decided = decide(runtime, audited, accept_rest=True)
    assert runtime.replay(decided.id).result == "success"
    assert runtime.replay(decided.id, files={"a.md": str(other)}).result == "blocked"
