"""The go toolkit, with the real Go."""

import json
import subprocess
import sys

import pytest

from tests.support.programs import need
from tests.toolkits.shop import Agent, write
from tests.toolkits.toolchains import GO_SHOP

pytestmark = pytest.mark.slow

UNTIDY, TIDY = "package  cart\n", "package cart\n"


@pytest.fixture(scope="module")
def build_cache(tmp_path_factory):
    """The usual cache, filled, since compiling the standard library for each test is slow."""
    folder = tmp_path_factory.mktemp("go")
    write(folder, GO_SHOP)
    subprocess.run([need("go"), "test", "-run=Price", "./..."], cwd=folder, check=True)
    return subprocess.check_output(["go", "env", "GOCACHE"], text=True).strip()


@pytest.fixture
def agent(project, build_cache):
    need("gofmt")
    write(project.workspace, GO_SHOP)
    project.save(json.dumps({"use": ["go"], "sandbox": {"writableRoots": [build_cache]}}))
    return Agent(project, env={"GOCACHE": build_cache, "GOPROXY": "off"})


def test_a_failing_test_is_an_answer_and_tests_are_picked_by_name_or_folder(agent):
    assert "--- FAIL: TestDiscount" in agent.read("go_test")
    assert agent.read("go_test", paths=["cart"], keyword="Price").startswith("ok")
    assert "--- FAIL: TestDiscount" in agent.read("go_test", package="cart", keyword="Discount")


def test_no_value_becomes_an_option_or_an_import_path(project, agent):
    write(project.workspace, {"fmt/own.go": "package own\n", "-x/own.go": "package own\n"})
    assert "example.test/shop/fmt" in agent.read("go_test", paths=["fmt"])
    assert "WORK=" not in agent.call("go_test", paths=["-x"]).notes
    assert "no tests to run" in agent.read("go_test", keyword="-exec=false")
    assert agent.call("go_test", paths=["cart/cart_test.go"]).code == "INVALID_ARGUMENT"


def test_a_build_of_a_lone_program_leaves_no_binary_and_its_errors_are_answers(project, agent):
    tool = project.workspace / "tool"
    write(tool, {"go.mod": "module example.test/tool\n", "main.go": GO_SHOP["main.go"]})
    agent.read("go_build", package="tool")
    assert sorted(file.name for file in tool.iterdir()) == ["go.mod", "main.go"]
    write(tool, {"main.go": "package main\n\nfunc main() { missing() }\n"})
    reply = agent.call("go_build", package="tool")
    assert (reply.code, "undefined: missing" in reply.notes) == (None, True)


def test_a_finding_is_an_answer(project, agent):
    write(project.workspace, {"cart/same.go": "package cart\n\nfunc same(a int) { a = a }\n"})
    reply = agent.call("go_vet", paths=["cart"])
    assert (reply.code, "self-assignment" in reply.notes + reply.text) == (None, True)


def test_only_the_projects_own_go_files_are_formatted(project, agent):
    others = ["notes.txt", "vendor/a/a.go", "cart/testdata/a.go", ".cache/a.go"]
    write(project.workspace, dict.fromkeys(["cart/new.go", *others], UNTIDY))
    if sys.platform != "win32":
        (project.workspace / "link.go").symlink_to("notes.txt")
    assert "+package cart" in agent.read("go_format", diff=True)
    assert agent.call("go_format", paths=["cart", "notes.txt"]).code == "INVALID_ARGUMENT"
    assert (project.workspace / "cart/new.go").read_text() == UNTIDY
    assert "new.go" in agent.read("go_format")
    assert (project.workspace / "cart/new.go").read_text() == TIDY
    assert {(project.workspace / name).read_text() for name in others} == {UNTIDY}


def test_a_file_that_does_not_parse_is_named_and_kept(project, agent):
    write(project.workspace, {"broken.go": "package main\nfunc {"})
    reply = agent.call("go_format")
    assert (reply.code, "broken.go:2" in reply.notes + reply.text) == ("PROCESS_EXIT", True)
    assert (project.workspace / "broken.go").read_text() == "package main\nfunc {"
