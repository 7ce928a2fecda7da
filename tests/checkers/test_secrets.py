"""Once a file is known to hold a secret, the secret stays out of the ledger and of every report."""

import random
import string

import pytest

from segue import Runtime
from segue.checkers import secrets
from tests.checkers.support import (
    approved,
    check,
    commit,
    decide,
    lay_out,
    places,
    read,
    rewriter,
    script,
    settings,
    stored,
)
from tests.support import drop_in, write

SECRET = "correct-horse-battery"
LINE = f'password = "{SECRET}"  # Voce nao abriu a pagina do curso.\n'


@pytest.fixture
def known(runtime):
    settings("[checks.ruff]")
    lay_out({"ruff.toml": 'lint.select = ["S105", "F"]\n', "a.py": LINE})
    assert check(runtime, "a.py", check=True).exit_code == 10


def leaks(*contracts, secret=SECRET):
    return secret in str(contracts) or secret.encode() in stored()


@pytest.mark.parametrize("formatter", ["black", "ruff-format"])
@pytest.mark.parametrize("secret", [SECRET, "another-horse-battery"])
def test_it_stays_out_when_the_file_no_longer_parses(runtime, needs, known, formatter, secret):
    needs("black")
    settings(f"[checks.{formatter}]")
    write("a.py", f'pin = ("{secret}" 1\n')
    checked = check(runtime, "a.py")
    assert checked.exit_code == 2 and not leaks(checked, secret=secret)


def test_it_stays_out_of_any_later_turn(runtime, known):
    drop_in("@tool(effect='none')\ndef show(path: Path) -> str:\n    return path.read_text()")
    write("a.py", f"{LINE}x = 1\n")
    audit, shown = (runtime.call(name, {"path": "a.py"}) for name in ("audit", "show"))
    assert (audit.data["review"], shown.result) == (1, "success") and not leaks(audit, shown)
    assert runtime.verify().result == "success"


def test_it_stays_out_of_a_test_run_for_another_file(runtime, known):
    script("tests", "sys.exit(Path('a.py').read_text().replace('password', 'x'))", "exit")
    write("b.txt", "One.\n")
    contract = check(runtime, "b.txt")
    assert contract.exit_code == 10 and not leaks(contract)


def test_it_stays_out_of_a_formatters_question_and_of_displaced_bytes(runtime):
    settings('[checks.ruff]\ncommand = ["ruff", "--select=S105"]\n[checks.ruff-format]')
    rewriter("upper", "text.replace('y', 'Y') + '#'")
    write("segue.toml", read("segue.toml").replace("*.txt", "a.py"))
    commit({"a.py": f"password  = '{SECRET}!'\n".replace("battery", "batter")})
    contract = check(runtime, "a.py", diff=True)
    assert "unformatted" in contract.summary and not leaks(contract, secret="horse-batter")


def test_a_file_is_recorded_again_once_its_scanner_finds_it_clean(store):
    settings('[checks.ruff]\ncommand = ["ruff", "--select=S105,F"]')
    with Runtime() as runtime:
        write("a.py", LINE)
        check(runtime, "a.py")
        write("a.py", clean := 'x = f"a"\n')
        fixed = check(runtime, "a.py")
        assert (fixed.unverified, runtime.undo(fixed.id).result) == ([], "success")
        assert (read("a.py"), runtime.verify().result) == (clean, "success")


def test_one_such_file_does_not_block_the_undo_of_the_others(runtime, known):
    lay_out({"a.py": f'{LINE}x = f"a"\n', "b.py": (typed := 'y = f"b"\n')})
    undone = runtime.undo(check(runtime).id)
    assert (undone.result, read("b.py")) == ("partial", typed) and not leaks()
    assert any(doubt.startswith("a.py: not restored") for doubt in undone.unverified)


@pytest.mark.parametrize(
    ("code", "is_secret"),
    [
        ("sorted(rows, key=lambda row: row.name)", False),
        ('rows.sort(key="created_at")', False),
        ("token = lexer.next_token2()", False),
        ("password = args.password", False),
        ('api_key = "hunter-two"', True),
        ("DB_PASSWORD=hunter22", True),
    ],
)
def test_code_that_only_names_a_key_is_no_secret(code, is_secret):
    assert secrets.looks_secret(code) == is_secret


def test_a_message_that_only_quotes_a_name_tells_of_no_secret():
    assert secrets.tells_of_secret("A password in the code", quotes_names=False)
    assert not secrets.tells_of_secret("Undefined name `password`; a memory leak", False)


def test_a_scanner_that_only_passes_or_fails_is_not_quoted(runtime):
    script("secrets", "sys.exit(Path('a.txt').read_text())", "exit")
    write("a.txt", f"{SECRET}\n")
    contract = check(runtime, "a.txt")
    assert contract.exit_code == 10 and not leaks(contract)


def token(seed):
    return "ghp_" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=36))


@pytest.mark.parametrize("others", [0, 30])
@pytest.mark.parametrize("ignored", [[], ["in/a.txt:github-pat:2"]])
def test_gitleaks_finds_the_secrets_of_the_given_files_alone(runtime, needs, others, ignored):
    needs("gitleaks")
    settings('[checks.gitleaks]\ncommand = ["gitleaks", "protect", "--staged", "-v"]')
    commit({f"in/{n}.txt": "One.\n" for n in range(others)} | {".gitignore": "*.env\n.segue\n"})
    names = ["in/a.txt", "in/b.txt", "in/own.env", "-c.txt"]
    lay_out({name: f"One.\né😀 {token(name)}\n" for name in names})
    lay_out({".gitleaksignore": ignored[0]} if ignored else {})
    contract = check(runtime)
    found = [f"{name}:2:github-pat" for name in ["-c.txt", *names[len(ignored) : 2]]]
    assert places(contract) == found
    assert not any(leaks(contract, secret=token(name)) for name in names[len(ignored) :])
    assert places(check(runtime, changed="HEAD")) == found


def test_a_broken_configuration_of_gitleaks_is_no_pass(runtime, needs):
    needs("gitleaks")
    settings("[checks.gitleaks]")
    lay_out({".gitleaks.toml": "[[rules", "a.txt": "One.\n"})
    assert check(runtime, "a.txt").exit_code == 2


def test_a_secret_in_place_of_an_old_one_is_new(runtime, needs):
    needs("gitleaks")
    settings("[checks.gitleaks]")
    line = "git clone --quiet https://x-access-token:{}@example.com/some/long/name.git\n"
    commit({"a.txt": line.format(token(1))})
    write("a.txt", f"One.\n  {line.format(token(1))}")
    assert check(runtime, changed="HEAD").exit_code == 0
    write("a.txt", line.format(token(2)))
    assert places(check(runtime, changed="HEAD")) == ["a.txt:1:github-pat"]


def test_a_private_key_in_place_of_a_kept_one_is_asked_about(runtime, needs):
    needs("gitleaks")
    settings("[checks.gitleaks]")
    key = "-----BEGIN {0} KEY-----\n{1}\n{1}\n-----END {0} KEY-----\n".format
    commit({"a.txt": key("PRIVATE", token(1)[4:])})
    approved(runtime, decide(runtime, check(runtime, "a.txt"), r1="keep"))
    assert check(runtime, "a.txt").exit_code == 0
    write("a.txt", key("PRIVATE", token(2)[4:]))
    assert [check(runtime, **how).exit_code for how in ({}, {"changed": "HEAD"})] == [10, 10]


def test_a_file_that_another_checker_brings_in_is_scanned_before_it_is_quoted(runtime, needs):
    needs("gitleaks")
    settings("audit.languages = []\n[checks.gitleaks]\n[checks.mypy]")
    lay_out({"a.py": "one = 1\n", "b.py": f'token: int = "{token(1)}"\n'})
    contract = check(runtime, "a.py")
    assert places(contract) == ["b.py:1:assignment"] and not leaks(contract, secret=token(1))


def test_a_binary_file_that_no_scanner_got_is_named(runtime, needs):
    needs("gitleaks")
    settings("[checks.gitleaks]")
    write("a.dat", f"a\0b\n{token(1)}\n")
    write("b.png", "\0")
    assert check(runtime).unverified == ["a.dat: not read. It is binary, so no scanner got it."]


def test_a_linter_s_message_may_tell_of_a_secret_but_a_name_in_it_does_not(runtime, needs):
    needs("golangci-lint", "go")
    settings("[checks.golangci-lint]")
    config = '{"version": "2", "linters": {"default": "none", "enable": ["gosec"]}}'
    lay_out({"go.mod": "module a\n", ".golangci.json": config})
    write("a.go", "package a\n\nvar Door = password\n")
    assert "var Door = password" in check(runtime, "a.go").summary
    write("a.go", f'package a\n\nconst Password = "{token(1)[4:]}"\n')
    contract = check(runtime, "a.go")
    assert "if a person approves" in contract.summary and not leaks(contract, secret=token(1)[4:])
