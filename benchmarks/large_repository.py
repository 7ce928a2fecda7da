"""The hook in a repository of 5,000 files, beside another build of Segue.

    python -m benchmarks.large_repository OTHER_SEGUE [--rounds 15]

The repository is made of Portuguese source files of about 3 kB that lost their accents, a fifth of
them tests: the worst case for the search for matching text, since every file holds its words.
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.audit_speed import ENV, SEGUE

FILES = 5000
NOUNS = ["pedido", "cliente", "produto", "boleto", "contrato", "cadastro", "estoque", "frete"]
VERBS = ["salvo", "enviado", "aprovado", "removido", "pago", "assinado", "criado", "lido"]
EDITS = {
    "a Markdown file": ("notas.md", "Voce nao tem permissao para sair.\n"),
    "a source file": ("aviso.js", 'throw new Error("Voce nao tem permissao para sair.");\n'),
}


def source(chance: random.Random, is_test: bool) -> str:
    message = f"O {chance.choice(NOUNS)} nao foi {chance.choice(VERBS)}."
    line = f'expect(run).toThrow("{message}");' if is_test else f'throw new Error("{message}");'
    code = (f"const {chance.choice(NOUNS)}{n} = await load({n}, options);\n" for n in range(70))
    return "".join(code) + line + "\n"


def hook(command: str, root: Path, name: str, text: str, home: Path) -> float:
    (root / name).write_text(text)
    event = json.dumps({"cwd": str(root), "tool_input": {"file_path": name}}).encode()
    env = ENV | {"SEGUE_HOME": str(home)}
    began = time.perf_counter()
    subprocess.run([command, "hook"], input=event, env=env, capture_output=True, check=True)
    seconds = time.perf_counter() - began
    if "permissão" not in (root / name).read_text():
        raise SystemExit(f"{command} did not fix {name}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("other", help="the `segue` command of the build to compare with")
    parser.add_argument("--rounds", type=int, default=15)
    options, chance = parser.parse_args(), random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "repository")
        for number in range(FILES):
            is_test = number % 5 == 0
            path = root / f"src/m{number // 20}/f{number}{'.test' * is_test}.js"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source(chance, is_test))
        for arguments in (["init", "--quiet"], ["add", "."]):
            subprocess.run(["git", *arguments], cwd=root, check=True)
        builds = {Path(scratch, "ours"): SEGUE[0], Path(scratch, "other"): options.other}
        print("| the hook, on | this build | the other | ratio |\n|---|--:|--:|--:|")
        for label, edit in EDITS.items():
            rounds = [
                [hook(command, root, *edit, home) for home, command in builds.items()]
                for _ in range(options.rounds + 1)
            ]
            ours, other = map(statistics.median, zip(*rounds[1:], strict=True))
            print(f"| {label} | {ours:.2f} s | {other:.2f} s | {ours / other:.2f} |")


if __name__ == "__main__":
    main()
