"""A question is rare, short and final: groups, standing choices, and what is kept."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from segue import Runtime
from segue.accents import unaccent
from tests.support import DAMAGED, DOUBTFUL, FIXED, ROOT, output, read, write

KEPT = Path(".segue-decisions/kept.jsonl")
PAGES = "Abra a pagina de ajuda.\n\nFeche a pagina de busca.\n\nPagina inicial do site\n"
REPORT = "Voce nao recebeu o relatorio.\n"


@pytest.fixture
def runtime(project):
    with Runtime() as opened:
        yield opened


def audit(runtime, path=".", **args):
    return runtime.call("audit", {"path": path, **args})


def decide(runtime, turn, choices=None, **args):
    return runtime.call("decide", {"turn": turn.id, "choices": choices, **args})


def found(contract, word):
    return [each for each in output(contract)["findings"] if each["word"].lower() == word]


def kept():
    return sorted(json.loads(line)["path"] for line in KEPT.read_text().splitlines())


def test_one_answer_settles_a_word_across_files_and_an_entry_overrides_it(runtime):
    write("a.md", PAGES)
    write("b.md", "Leia a pagina de contato.\n")
    audited = audit(runtime)
    assert (audited.data["review"], audited.data["questions"]) == (4, 1)
    assert "[g1 pagina → página" in audited.summary
    assert "4 places" in audited.summary
    decided = decide(runtime, audited, {"g1": "página", "r2": "pagina"})
    assert (decided.exit_code, decided.data["questions"]) == (0, 0)
    assert read("a.md") == PAGES.replace("agina", "ágina").replace("página de b", "pagina de b")
    assert (read("b.md"), audit(runtime).exit_code) == ("Leia a página de contato.\n", 0)


def test_a_group_keeps_its_id_and_spares_what_was_decided_before(runtime):
    write("a.md", PAGES)
    audited = audit(runtime)
    assert decide(runtime, audited, {"r1": "pagina"}).data["questions"] == 1
    assert decide(runtime, audited, {"g1": "página"}).exit_code == 0
    assert read("a.md").count("ágina") == 2


def test_a_word_whose_reading_varies_is_grouped_only_in_the_same_context(runtime):
    lines = ["O campo e obrigatorio.", "O nome e obrigatorio.", "A senha nao e muito curta."]
    write("a.md", "\n\n".join(lines))
    first, second, third = found(audit(runtime), "e")
    assert (first["group"], third.get("group")) == (second["group"], None)


def test_an_entry_that_is_held_back_is_in_no_group_and_no_standing_choice_takes_it(runtime):
    text = "# Pagina inicial\n\nVeja [acima](#pagina-inicial).\n\n" + PAGES
    write("a.md", text)
    assert "group" not in found(audit(runtime, check=True), "pagina")[0]
    contract = audit(runtime, accept_above=0)
    assert (contract.data["review"], read("a.md")[:30]) == (1, text[:30])


@pytest.mark.parametrize("where", ["flag", "setting"])
def test_a_standing_choice_is_logged_as_accepted_and_can_be_taken_back(runtime, where):
    write("segue.toml", "audit.accept_above = 0.9" * (where == "setting"))
    write("a.md", f"{DAMAGED}\nAbra a pagina de ajuda.\n")
    contract = audit(runtime, **({"accept_above": 0.9} if where == "flag" else {}))
    assert (contract.exit_code, contract.data["fixed"], contract.data["accepted"]) == (0, 2, 1)
    assert contract.changed[1] == "a.md: 1 word accepted under the standing choice of 0.9"
    (entry,) = found(contract, "pagina")
    assert (entry["verdict"], entry["chosen"], entry["accepted_above"]) == ("REVIEW", "página", 0.9)
    decide(runtime, contract, {entry["id"]: "pagina"})
    assert (audit(runtime, accept_above=0.9).changed, "pagina" in read("a.md")) == ([], True)


def test_a_standing_choice_leaves_strings_that_the_settings_ask_about(runtime):
    write("segue.toml", '[audit]\nstrings = "review"\naccept_above = 0.5')
    write("a.js", 'throw new Error("Voce nao tem saldo para sacar.");\n')
    assert (audit(runtime).exit_code, read("a.js").isascii()) == (10, True)


def test_with_check_a_standing_choice_writes_nothing(runtime):
    write("a.md", PAGES)
    assert (audit(runtime, check=True, accept_above=0.5).exit_code, read("a.md")) == (10, PAGES)


def test_a_word_is_kept_everywhere_and_a_name_does_not_shield_the_common_word(runtime):
    write("a.md", DOUBTFUL + "\n" + REPORT)
    decided = decide(runtime, audit(runtime), keep=["Sao", "relatorio"])
    assert (decided.exit_code, kept()) == (0, ["*", "*"])
    assert read("a.md") == f"{DOUBTFUL}\nVocê não recebeu o relatorio.\n"
    write("b.md", "Relatorio de vendas em Sao Carlos: os dados sao bons.\n")
    assert audit(runtime).exit_code == 0
    assert read("b.md") == "Relatorio de vendas em Sao Carlos: os dados são bons.\n"
    assert runtime.call("audit", {"text": REPORT}).data["text"].endswith("relatorio.\n")
    assert decide(runtime, audit(runtime), keep=["two words"]).exit_code == 2


@pytest.mark.parametrize("first", ["fix", "check", "undo"])
def test_a_fix_is_taken_back_for_good(runtime, first):
    write("a.md", REPORT)
    audited = audit(runtime, check=first == "check")
    if first == "undo":
        runtime.undo(audited.id)
        assert decide(runtime, audited, accept_rest=True).result == "blocked"
    assert decide(runtime, audited, {"f3": "relatorio"}).data["decided"] == 1
    assert (audit(runtime).exit_code, read("a.md")) == (0, "Você não recebeu o relatorio.\n")


def test_a_fix_that_was_written_as_an_escape_is_taken_back(runtime):
    text = '{"a": "Ol\\u00e1", "b": "Voce nao recebeu o relatorio da pagina de ajuda."}'
    write("pt-BR.json", text)
    audited = audit(runtime)
    decide(runtime, audited, {"f2": "nao"})
    decide(runtime, audited, accept_rest=True)
    assert read("pt-BR.json").isascii()
    assert json.loads(read("pt-BR.json"))["b"] == "Você nao recebeu o relatório da página de ajuda."


def test_any_spelling_can_be_typed_also_for_a_word_that_was_not_marked(runtime):
    write("a.md", "Abra a pagina de ajuda e veja o **testo** com a idéia de todos.\n")
    audited = audit(runtime)
    page, idea = found(audited, "pagina")[0], found(audited, "idéia")[0]
    assert "--spelt" in decide(runtime, audited, {page["id"]: "seção"}).reason
    assert decide(runtime, audited, spelt={page["id"]: "<b>"}).exit_code == 2
    at = f"{page['id']}@{page['context'].index('testo')}"
    decide(runtime, audited, spelt={page["id"]: "seção", at: "textinho"})
    decide(runtime, audited, {idea["id"]: "ideia"}, accept_rest=True)
    assert read("a.md") == "Abra a seção de ajuda e veja o **textinho** com a ideia de todos.\n"
    assert audit(runtime).exit_code == 0


def test_a_check_queues_nothing_and_leaves_what_was_queued(runtime):
    write("a.md", DOUBTFUL)
    audit(runtime, check=True)
    assert runtime.queue().data["items"] == []
    asked, checked = audit(runtime), audit(runtime, check=True)
    assert [item["id"] for item in runtime.queue().data["items"]] == [asked.id]
    assert decide(runtime, checked, {"r1": "São"}).exit_code == 0
    assert runtime.queue().data["items"] == []


@pytest.mark.parametrize(
    "unstaged",
    [lambda text: f"{REPORT}\n{text}", lambda text: text.replace("gato.", "gato. Voce nao viu.")],
    ids=["above", "same line"],
)
def test_a_commits_decide_works_once_the_unstaged_changes_are_back(runtime, monkeypatch, unstaged):
    write("a.md", DOUBTFUL)
    with monkeypatch.context() as hook:
        hook.setenv("PRE_COMMIT", "1")
        audited = audit(runtime)
    write("a.md", unstaged(DOUBTFUL))
    assert decide(runtime, audited, {"r1": "São"}).exit_code == 0
    assert read("a.md") == unstaged(DOUBTFUL).replace("Sao", "São")
    assert audit(runtime).data["fixed"] >= 2


def test_an_entry_whose_words_were_edited_is_not_guessed_at(runtime, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT", "1")
    write("a.md", DOUBTFUL)
    audited = audit(runtime)
    edited = write("a.md", "Ele trabalha para Sao Carlos agora.\n").read_text()
    assert "changed after" in decide(runtime, audited, {"r1": "São"}).reason
    decide(runtime, audited, accept_rest=True)
    assert read("a.md") == edited


@pytest.mark.parametrize("audits", ["one", "four"])
def test_parallel_decides_all_land_and_an_undo_removes_only_its_own(project, store, audits):
    names = [str(write(f"{name}.md", f"Que boa idéia, {name}!\n")) for name in "abcd"]
    with Runtime() as runtime:
        turns = [audit(runtime)] * 4 if audits == "one" else [audit(runtime, it) for it in names]

        def keep(turn, name):
            (id,) = (each["id"] for each in found(turn, "idéia") if each["path"] == name)
            with Runtime() as own:
                return decide(own, turn, {id: "ideia" if name == "d.md" else "idéia"})

        with ThreadPoolExecutor(4) as pool:
            decided = list(pool.map(keep, turns, names))
        assert [each.data.get("decided") for each in decided] == [1] * 4
        assert (kept(), "ideia" in read("d.md")) == (names[:3], True)
        undone = runtime.undo(decided[1].id)
        assert kept() == ["a.md", "c.md"]
        runtime.undo(undone.id)
        assert kept() == names[:3]


def test_a_decide_follows_a_file_that_its_sibling_wrote(runtime):
    for name in "ab":
        write(f"{name}.md", DOUBTFUL)
    audited = audit(runtime)
    first = decide(runtime, audited, {"r1": "São"})
    decide(runtime, audited, {"r2": "São"})
    assert decide(runtime, first, {"r2": "São"}).data["decided"] == 0


def test_the_kept_words_are_not_stored_again_by_each_turn(runtime):
    line = '{"version":1,"path":"old.md","key":"%016d","word":"marker"}\n'
    write(KEPT, "".join(line % number for number in range(50)))
    write("a.md", "Que boa idéia!\n")
    audited = audit(runtime)
    for turn in audited, decide(runtime, audited, {"r1": "idéia"}):
        inputs = json.loads(Path(turn.artifact).read_bytes())["inputs"]
        assert [each["path"] for each in inputs] == ["a.md"]
    assert len(kept()) == 51


def test_a_replay_sees_what_was_kept_then_and_a_pick_swaps_the_kept_words(runtime):
    write("a.md", "Que boa idéia!\n")
    audited = audit(runtime)
    decided = decide(runtime, audited, {"r1": "idéia"})
    assert runtime.replay(audited.id).data["review"] == 1
    runtime.pick(runtime.replay(decided.id, {"choices": {"r1": "ideia"}}).id)
    assert (read("a.md"), KEPT.exists()) == ("Que boa ideia!\n", False)
    runtime.pick(decided.id)
    assert (read("a.md"), kept()) == ("Que boa idéia!\n", ["a.md"])


def test_nothing_is_respelt_if_the_kept_words_cannot_be_written(runtime):
    write(KEPT, "").chmod(0o444)
    write("a.md", PAGES)
    refused = decide(runtime, audit(runtime), {"g1": "página", "r1": "pagina"})
    assert (refused.exit_code, read("a.md")) == (2, PAGES)


def test_a_stripped_page_is_settled_by_one_decide_from_a_shorter_report(cli):
    page = unaccent((ROOT / "tests/accents/article.txt").read_text("utf-8"))
    write("a.md", page)
    report = cli.raw("audit", "a.md").stdout.decode()
    assert len(report) < len(page)
    assert "shortened" not in report
    cli("decide", report.split("[audit ")[1][:8], "--accept-rest", exit=0)


def test_the_report_gives_the_lines_and_ids_of_fixes(runtime):
    write("a.md", f"{FIXED}\n{DAMAGED}")
    assert '"Você" (f1, line 3), "não" (f2, line 3)' in audit(runtime).summary


def test_an_audit_of_the_first_release_can_still_be_decided(project):
    release = ROOT / "tests/compatibility/v1"
    shutil.copytree(release / "project", project, dirs_exist_ok=True)
    Path("state").rename(".segue")
    ids = json.loads((release / "turns.json").read_bytes())["ids"]
    with Runtime() as runtime:
        assert runtime.undo(ids["decide"]).result == "success"
        decided = runtime.call("decide", {"turn": ids["audit"], "choices": {"r1": "ideia"}})
    assert (decided.exit_code, read("post.md")) == (0, "Você não viu a ideia do relatorio.\n")
