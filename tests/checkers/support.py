import json
import sys
from pathlib import Path

from tests.support import ROOT, git, output, write


def check(runtime, *paths, **args):
    return runtime.call("check", {"paths": list(paths) or ["."], **args})


def decide(runtime, contract, **choices):
    return runtime.call("decide", {"turn": contract.id, "choices": choices})


def approved(runtime, request):
    runtime.approve(request.id)
    return runtime.work(drain=True)


def findings(contract, verdict):
    found = output(contract)["findings"]
    return [
        each
        for each in found
        if each["verdict"] == verdict and each.get("checker", "audit") != "audit"
    ]


def rules(contract, verdict):
    return sorted(each["rule"] for each in findings(contract, verdict))


def open_entries(contract):
    return [each for each in findings(contract, "REVIEW") if not each.get("chosen")]


def read(name):
    return Path(name).read_bytes().decode()


def settings(text):
    assert Path.cwd() != ROOT, "The test needs the fixture `project`."
    with Path("segue.toml").open("a") as file:
        file.write(f"{text}\n")


def script(name, source, output, extra=""):
    """A checker of `*.txt` files that runs this Python source."""
    write(f"{name}.py", f"import json, sys, time\nfrom pathlib import Path\n{source}\n")
    command = json.dumps([sys.executable, "-S", f"{name}.py", "{files}"])
    settings(
        f'[checks.{name}]\ncommand = {command}\noutput = "{output}"\nfiles = ["*.txt"]\n{extra}'
    )


def rewriter(name, change, extra=""):
    """`change` is an expression of `text`."""
    loop = f"for n in sys.argv[1:]: text = Path(n).read_text(); Path(n).write_text({change})"
    script(name, loop, "rewrite", extra)


def scanner(name, results, extra="", code=0, **run):
    """It prints these results, for as long as a file holds the text `bad`."""
    log = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": name}}, **run}]}
    source = (
        f"log = {log!r}\n"
        "bad = any('bad' in Path(n).read_text() for n in sys.argv[1:])\n"
        f"log['runs'][0]['results'] = {results!r} if bad else []\n"
        f"print(json.dumps(log)); sys.exit({code} if bad else 0)"
    )
    script(name, source, "sarif", extra)


def result(rule, uri="a.txt", fix=None, **region):
    place = {"artifactLocation": {"uri": uri}, "region": region or {"startLine": 1}}
    found = {"ruleId": rule, "message": {"text": "No."}, "locations": [{"physicalLocation": place}]}
    if fix is not None:
        replacement = {"deletedRegion": place["region"], "insertedContent": {"text": fix}}
        change = {"artifactLocation": {"uri": uri}, "replacements": [replacement]}
        found["fixes"] = [{"artifactChanges": [change]}]
    return found


def lay_out(files):
    assert Path.cwd() != ROOT, "The test needs the fixture `project`."
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def commit(files=()):
    lay_out({".gitignore": "node_modules\n.venv\n.*_cache\ntarget\n", **dict(files)})
    git("init", "--quiet")
    git("add", "--all")
    git("commit", "--quiet", "--message=Add files")


def places(contract):
    return [f"{entry['path']}:{entry['line']}:{entry['rule']}" for entry in open_entries(contract)]


def stored():
    """All that the state folder holds."""
    return b"".join(path.read_bytes() for path in Path(".segue").rglob("*") if path.is_file())
