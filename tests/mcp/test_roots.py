"""The client's roots, on both generations of the protocol."""

import pytest
from mcp import types

from tests.mcp.host import DAMAGED, FIXED, VERSIONS, connect, in_process
from tests.support import write

pytestmark = pytest.mark.parametrize("version", VERSIONS)


def test_a_path_must_lie_in_a_root_as_well_as_in_the_served_folder(project, version):
    files = {name: write(f"{name}/a.md", DAMAGED) for name in ("é b", "docs", "other", "../out")}
    (project / "docs/link.md").symlink_to(project / "other/a.md")
    roots = [project / "é b", project / "docs", project.parent / "out"]
    with connect(in_process(project), version, roots) as host:
        turns = {name: host("audit", path=f"{name}/a.md") for name in files}
        assert "outside the client's roots" in turns["other"]["reason"]
        host("audit", paths=["docs"])
        assert [each.read_text() for each in files.values()] == [FIXED, FIXED, DAMAGED, DAMAGED]

        roots[:] = [project / "other"]
        if version != VERSIONS[0]:
            changed = types.RootsListChangedNotification()
            host.portal.call(host.client.session.send_notification, changed)
            host.tools()
        assert host("audit", path="other/a.md")["changed"]
        assert host("show", turn=turns["docs"]["id"])["result"] == "failed"


def test_a_server_that_was_given_no_folder_serves_the_first_root(project, version):
    opened = project.parent / "opened"
    file = write(opened / "a.md", DAMAGED)
    with connect(in_process(project, follows_roots=True), version, [opened]) as host:
        host("audit", path="a.md")
    assert (file.read_text(), (opened / ".segue").is_dir()) == (FIXED, True)


def test_a_client_with_no_roots_open_limits_nothing(project, version):
    write("a.md", DAMAGED)
    with connect(in_process(project, follows_roots=True), version, []) as host:
        assert host("audit", path="a.md")["changed"]
