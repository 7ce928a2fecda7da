"""`publish` and `submit` follow the remote, and the settings of the user's repository."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from segue import Runtime
from tests.support import git, write

TEXT = "Você não recebeu o relatório.\n"


@pytest.fixture
def runtime(project):
    git("init", "--initial-branch=master")
    git("init", "--bare", "--initial-branch=master", "site.git")
    git("commit", "--allow-empty", "-m", "First")
    write("post.md", TEXT)
    with Runtime(project) as opened:
        yield opened


@pytest.fixture
def publish(runtime):
    def run(**args):
        args = {"path": "post.md", "remote": "site.git"} | args
        asked = runtime.run("article", args)
        if asked.decision != "approval":
            return asked
        runtime.approve(asked.id)
        return runtime.run("article", args)

    return run


def on_site(*args):
    return git(*args, cwd="site.git")


def branches():
    return on_site("branch", "--format=%(refname:short)").split()


def seed(*branches, name="README"):
    """Push a commit with the file `name` to each of the site's `branches`."""
    Path(name).touch()
    git("add", name)
    git("commit", "-m", "Begin")
    git("push", "site.git", *(f"HEAD:refs/heads/{branch}" for branch in branches))


def stored(path="post.md"):
    command = ["git", "cat-file", "blob", f"master:{path}"]
    return subprocess.run(command, cwd="site.git", capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize("by_url", [False, True])
@pytest.mark.parametrize(
    ("existing", "expected"), [([], "master"), (["main", "master"], "master"), (["site"], "site")]
)
def test_the_default_branch_is_the_remotes(publish, project, by_url, existing, expected):
    if existing:
        seed(*existing)
    done = publish(remote=(project / "site.git").as_uri() if by_url else "site.git")
    assert (done.data["branch"], branches()) == (expected, existing or [expected])
    assert on_site("rev-parse", expected).strip() == done.data["commit"]
    assert f"on {expected} of" in done.changed[0]


@pytest.mark.parametrize(("head", "expected"), [("trunk", "trunk"), ("master", "main")])
def test_an_empty_remotes_head_is_followed_unless_nobody_chose_it(publish, head, expected):
    git("branch", "--move", "work")
    on_site("symbolic-ref", "HEAD", f"refs/heads/{head}")
    assert (publish().data["branch"], branches()) == (expected, [expected])


def test_a_remote_with_no_default_among_its_branches_needs_one_named(publish):
    seed("one", "two")
    assert "no default branch; it has: one, two" in publish().reason


def test_a_new_branch_starts_from_the_default_one(publish):
    seed("master")
    assert publish(branch="draft").changed[0].endswith("a new branch from master")
    assert on_site("rev-parse", "draft^") == on_site("rev-parse", "master")


@pytest.mark.parametrize("already_there", [False, True])
def test_sha256(publish, already_there):
    git("init", "--bare", "--object-format=sha256", "long.git")
    if already_there:
        write("first.md", TEXT)
        publish(path="first.md", remote="long.git")
    assert len(publish(remote="long.git").data["commit"]) == 64
    assert git("rev-list", "--count", "HEAD", cwd="long.git") == f"{1 + already_there}\n"


def test_the_repositorys_ssh_command_is_used_but_not_before_the_approval(runtime, publish):
    write("ssh.sh", '#!/bin/sh\ntouch connected; shift; exec sh -c "$*"').chmod(0o755)
    seed("master")
    git("config", "core.sshCommand", "./ssh.sh")
    git("config", "ssh.variant", "simple")
    args = {"path": "post.md", "remote": "git@localhost:site.git"}
    assert runtime.run("article", args).data["args"]["branch"] == "HEAD"
    assert not Path("connected").exists()
    assert (publish(**args).exit_code, stored()) == (0, TEXT)


class GitOverHttp(BaseHTTPRequestHandler):
    """`git http-backend`, for one user. It can hang up in place of answering a push."""

    def do_GET(self):
        self.server.headers_seen.append(self.headers.get_all("X-Team"))
        if self.headers["Authorization"] != f"Basic {base64.b64encode(b'ana:pw').decode()}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            return self.end_headers()
        if self.server.is_down:
            return self.send_error(503)
        path, _, query = self.path.partition("?")
        request = {
            "GIT_PROJECT_ROOT": str(Path.cwd()),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "ana",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
        }
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        answer = subprocess.check_output(
            ["git", "http-backend"], input=body, env=os.environ | request
        )
        if path.endswith("git-receive-pack") and self.server.after_push:
            self.server.is_down = self.server.after_push == "go down"
            return None
        return self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer)

    do_POST = do_GET

    def log_message(self, *args): ...


@pytest.fixture
def host(runtime, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    git("config", "credential.helper", "!echo password=pw #")
    with ThreadingHTTPServer(("127.0.0.1", 0), GitOverHttp) as server:
        server.url = f"http://ana@127.0.0.1:{server.server_port}/site.git"
        server.headers_seen, server.after_push, server.is_down = [], None, False
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_user_name_in_the_url_and_the_repositorys_credential_helper(
    publish, host, tmp_path, monkeypatch
):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    git("config", "--global", "http.extraHeader", "X-Team: global")
    git("config", "http.extraHeader", "X-Team: local")
    assert (publish(remote=host.url).exit_code, stored()) == (0, TEXT)
    assert {tuple(each) for each in host.headers_seen} == {("global", "local")}


def test_a_push_whose_answer_is_lost_is_looked_up(publish, host):
    host.after_push = "hang up"
    assert publish(remote=host.url).data["commit"] == on_site("rev-parse", "master").strip()


def test_a_push_that_cannot_be_looked_up_has_an_unknown_outcome(publish, host):
    host.after_push = "go down"
    lost = publish(remote=host.url)
    assert (lost.decision, stored()) == ("outcome", TEXT)
    assert on_site("rev-parse", "master")[:12] in lost.reason


@pytest.mark.parametrize("user", ["ana:pw", "ghp_abc", "glpat-abc", "0123456789abcdef" * 2])
def test_a_password_or_token_in_the_url_is_refused(publish, user):
    assert "holds credentials" in publish(remote=f"https://{user}@example.invalid/x.git").reason


def test_a_commit_is_signed_if_the_repository_signs(publish, tmp_path):
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    signers = write(tmp_path / "signers", f"* {key.with_suffix('.pub').read_text()}")
    git("config", "commit.gpgSign", "true")
    git("config", "gpg.format", "ssh")
    git("config", "user.signingKey", "no such key")
    assert (publish().result, branches()) == ("failed", [])
    git("config", "user.signingKey", str(key))
    assert publish(message="Signed").exit_code == 0
    on_site("-c", f"gpg.ssh.allowedSignersFile={signers}", "verify-commit", "master")


def test_an_identity_that_depends_on_the_folder_is_used(publish, project, tmp_path, monkeypatch):
    write(tmp_path / "work", "[user]\nname = At work")
    settings = f'[user]\nname = At home\n[includeIf "gitdir:{project}/"]\npath = work'
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write(tmp_path / "gitconfig", settings)))
    monkeypatch.delenv("GIT_AUTHOR_NAME")
    publish()
    assert on_site("log", "--format=%an") == "At work\n"


def test_the_executable_bit_is_published_and_never_dropped(publish):
    for number, mode in enumerate((0o755, 0o644), 1):
        write("post.md", TEXT * number).chmod(mode)
        publish()
        assert (on_site("ls-tree", "master")[:6], stored()) == ("100755", TEXT * number)


@pytest.mark.parametrize("where", ["here", "on the remote"])
@pytest.mark.parametrize(
    ("attribute", "expected"),
    [("text", TEXT), ("-text", TEXT[:-1] + "\r\n"), ("filter=shout", TEXT.replace("V", "VV"))],
)
def test_attributes_decide_how_the_file_is_stored(publish, where, attribute, expected):
    write(".gitattributes", f"*.md {attribute}\n")
    if where == "on the remote":
        seed("master", name=".gitattributes")
        git("rm", ".gitattributes")
    git("config", "filter.shout.clean", "sed s/V/VV/")
    git("config", "core.autocrlf", str(attribute != "text"))
    Path("post.md").write_text(TEXT, newline="\r\n")
    publish()
    assert stored() == expected
    assert "already published" in publish().reason


def test_a_folder_on_the_remote_is_not_replaced_by_the_file(publish):
    publish(to="posts/one.md")
    assert "is a folder" in publish(to="posts").reason


def test_a_push_that_was_overtaken_is_made_again(publish):
    seed("master")
    git("commit", "--allow-empty", "-m", "Theirs")
    git("push", "site.git", "HEAD:refs/tags/theirs")
    hook = "unset GIT_QUARANTINE_PATH; rm $0; git update-ref refs/heads/master refs/tags/theirs"
    write("site.git/hooks/pre-receive", f"#!/bin/sh\n{hook}").chmod(0o755)
    publish()
    assert on_site("log", "--format=%s").splitlines() == [
        "Publish post.md",
        "Theirs",
        "Begin",
        "First",
    ]
