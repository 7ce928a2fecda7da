"""The agent's skill, and the quick start in Portuguese."""

import re
import shutil

import yaml

from tests.support import DAMAGED, DOUBTFUL, ROOT, read, write

SKILL = ROOT / "skills/segue/SKILL.md"


def test_the_skill_keeps_the_agent_skills_specification():
    fields = yaml.safe_load(read(SKILL).split("---\n")[1])
    assert fields.keys() <= {"name", "description", "license", "compatibility"}
    assert fields["name"] == SKILL.parent.name
    assert 0 < len(fields["description"]) <= 1024
    assert len(fields["compatibility"]) <= 500


def test_every_command_and_flag_in_the_skill_exists(cli):
    text = read(SKILL)
    commands = set(re.findall(r"`segue (\w+)", text))
    helps = [cli.raw(command, "--help") for command in commands]
    assert [done.returncode for done in helps] == [0] * len(commands)
    known = re.findall(r"--[a-z-]+", "".join(done.stdout.decode() for done in helps))
    assert set(re.findall(r"--[a-z][a-z-]+", text)) <= set(known)


def test_the_skills_loop_ends(cli):
    write("post.md", f"{DAMAGED}\n{DOUBTFUL}")
    audited = cli("audit", "post.md", exit=10)
    assert re.search(r"\[r1 Sao (→ São \d+%|\d+% \| São)\]", audited["summary"])
    cli("decide", audited["id"], "r1=São", "--accept-rest", exit=0)
    cli("audit", "post.md", exit=0)


def test_the_quick_start_in_portuguese_is_audited_clean(cli):
    shutil.copy(ROOT / "docs/pt-BR/inicio.md", ".")
    assert cli("audit", "--check", "inicio.md", exit=0)["data"]["words"] > 200
