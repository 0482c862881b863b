"""A notebook that has had the sandboxed kernel gets it again, whatever a client asks for."""

import http.client
import itertools
import json
import os
import shutil
import uuid
from contextlib import closing

import nbformat
import pytest

from tests.support import scope, stranger
from tests.support.server import END_SOON, INSIDE, WHO, Server

SANDBOXED, HOST = "nb-sandbox", "python3"
_numbers = itertools.count()


def write(server, name="lesson.ipynb"):
    path = f"folder-{next(_numbers)}/{name}"
    (server.folder / path).parent.mkdir()
    nbformat.write(stranger.notebook(), server.folder / path)
    return path


def sandboxed(server, **options):
    """Its file still names the host's kernel."""
    path = write(server, **options)
    server.ok("DELETE", f"api/sessions/{server.session(path, SANDBOXED)['id']}")
    return path


def kernel_for(server, path, asked=HOST):
    session = server.session(path, asked)
    server.ok("DELETE", f"api/sessions/{session['id']}")
    return session["kernel"]["name"]


def test_each_kernel_that_is_asked_for_is_the_sandboxed_one_but_not_for_another_notebook(server):
    path = sandboxed(server)
    for asked in ("python3", "PYTHON3", "missing", {}):
        assert kernel_for(server, path, asked) == SANDBOXED, asked
    assert kernel_for(server, write(server)) == HOST


def test_each_way_to_name_the_notebook_leads_to_the_sandbox(server):
    path = sandboxed(server)
    folder, name = path.split("/")
    (server.folder / folder / "link.ipynb").symlink_to(name)
    for alias in (f"/{path}", f"{folder}/../{path}", f"RTC:{path}", f"{folder}/link.ipynb"):
        assert kernel_for(server, alias) == SANDBOXED, alias
    as_lab_does = server.session(f"{folder}/{uuid.uuid4()}", name=name)
    assert as_lab_does["kernel"]["name"] == SANDBOXED
    assert server.ok("POST", "api/kernels", {"name": HOST, "path": path})["name"] == SANDBOXED


def test_a_running_kernel_of_the_host_is_never_bound_to_it(server):
    path, host = sandboxed(server), server.ok("POST", "api/kernels", {"name": HOST})
    session = server.session(path, {"id": host["id"]})
    url, kernel = f"api/sessions/{session['id']}", session["kernel"]
    assert server.run(kernel, f"kept = 'still here'; {WHO}") == INSIDE
    for asked in ({"id": host["id"]}, {"name": HOST}):
        assert server.ok("PATCH", url, {"kernel": asked})["kernel"]["id"] == kernel["id"]
    assert kernel["name"] == SANDBOXED and "still here" in server.run(kernel, "kept")
    server.ok("DELETE", url)

    elsewhere = server.session("elsewhere", {"id": host["id"]})
    moved = server.ok("PATCH", f"api/sessions/{elsewhere['id']}", {"path": path})
    assert moved["kernel"]["name"] == SANDBOXED


def test_a_change_to_the_sandboxed_kernel_keeps_the_session_and_is_recorded(server):
    path = write(server)
    url = f"api/sessions/{server.session(path)['id']}"
    kernel = server.ok("PATCH", url, {"kernel": {"name": SANDBOXED}})["kernel"]
    assert [each["id"] for each in server.ok("GET", "api/kernels")] == [kernel["id"]]
    server.ok("DELETE", url)
    assert kernel_for(server, path) == SANDBOXED


def test_a_session_from_before_the_choice_ends_and_keeps_its_variables(server):
    path = write(server)
    host = server.session(path)["kernel"]
    shown = server.run(host, f"kept = 'still here'; {WHO}")
    assert shown.startswith("ran as ") and shown != INSIDE
    server.ok("POST", "api/kernels", {"name": SANDBOXED, "path": path})
    assert server.ok("GET", "api/sessions") == []
    assert kernel_for(server, path) == SANDBOXED and "still here" in server.run(host, "kept")


def test_it_follows_a_rename_and_a_move(server):
    path = sandboxed(server)
    folder = path.split("/")[0]
    # As git does. The server has never seen this inode.
    os.replace(shutil.copy(server.folder / path, server.folder / "draft"), server.folder / path)
    server.ok("PATCH", f"api/contents/{folder}", {"path": "moved"})
    server.ok("PATCH", "api/contents/moved/lesson.ipynb", {"path": "renamed.ipynb"})
    (server.folder / "renamed.ipynb").rename(server.folder / "in a terminal.ipynb")
    assert kernel_for(server, "in a terminal.ipynb") == SANDBOXED


@pytest.mark.needs(scope.TIME)
def test_a_copy_inherits_the_choice_and_no_files(server):
    path = sandboxed(server)
    folder = path.split("/")[0]
    server.run(server.session(path)["kernel"], "open('made.txt', 'w').close()")
    duplicate = server.ok("POST", f"api/contents/{folder}", {"copy_from": path})["path"]
    server.save("saved-as.ipynb", server.read(path))
    (server.folder / "into").mkdir()
    server.ok("POST", "api/contents/into", {"copy_from": folder})
    for copy in (duplicate, "saved-as.ipynb", f"into/{path}"):
        nbformat.write(stranger.notebook(), server.folder / copy)
        assert kernel_for(server, copy) == SANDBOXED, copy
    kernel = server.session(duplicate)["kernel"]
    assert server.run(kernel, "import os; os.listdir()") == "[]"


def test_a_new_notebook_is_not_the_one_that_had_its_name(server):
    path = sandboxed(server, name="Untitled.ipynb")
    folder = path.split("/")[0]
    server.ok("PATCH", f"api/contents/{path}", {"path": f"{folder}/named.ipynb"})
    assert server.ok("POST", f"api/contents/{folder}", {"type": "notebook"})["path"] == path
    assert kernel_for(server, path) == HOST
    assert kernel_for(server, f"{folder}/named.ipynb") == SANDBOXED


def test_no_save_ends_it_but_the_pages_request_does(server):
    path = sandboxed(server)
    server.save(path, stranger.notebook())
    assert server.ok("GET", f"nb-sandbox/notebooks/{path}")["sandboxed"] is True
    token, server.token = server.token, "wrong"
    assert server.request("DELETE", f"nb-sandbox/notebooks/{path}")[0] == 403
    server.token = token
    server.ok("DELETE", f"nb-sandbox/notebooks/{path}")
    assert kernel_for(server, path) == HOST


def test_the_relay_serves_only_who_may_use_the_server(server):
    def status(token):
        headers = {"Authorization": f"token {token}"} if token else {}
        with closing(http.client.HTTPConnection(server.url.split("/")[2])) as connection:
            connection.request("GET", f"/nb-sandbox/kernels/{uuid.uuid4()}", headers=headers)
            return connection.getresponse().status

    # To the login page, or on to look for the kernel.
    assert [status(""), status("wrong"), status(server.token)] == [302, 302, 404]


@pytest.mark.needs(scope.TIME)
def test_it_outlasts_the_server_and_fails_closed(tmp_path):
    with Server(tmp_path, END_SOON) as server:
        path, other = sandboxed(server), write(server)
        server.restart()
        assert kernel_for(server, path) == SANDBOXED
        (entry,) = (tmp_path / "state" / "notebooks").glob("path-*")
        for content, said in (("{", "Can't read"), ('{"format": 2}', "newer nb-sandbox")):
            entry.write_text(content)
            body = {"path": path, "type": "notebook", "kernel": {"name": HOST}}
            assert said in json.dumps(server.request("POST", "api/sessions", body))
            assert said in json.dumps(server.request("GET", f"api/contents/{path}"))
            server.save(path, stranger.notebook(first=said))
            assert said in (server.folder / path).read_text() and entry.read_text() == content
        assert server.ok("GET", "api/kernels") == [] and kernel_for(server, other) == HOST

        shutil.rmtree(entry.parent)
        entry.parent.write_text("")
        body = {"path": other, "type": "notebook", "kernel": {"name": SANDBOXED}}
        assert "Can't note" in json.dumps(server.request("POST", "api/sessions", body))
