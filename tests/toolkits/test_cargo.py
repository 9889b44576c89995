"""The cargo toolkit, with the real Cargo."""

import pytest

from tests.toolkits.shop import Agent, write
from tests.toolkits.toolchains import RUST_SHOP, path_with_rust

pytestmark = pytest.mark.slow

UNTIDY, TIDY = "pub async fn  open() {}\n", "pub async fn open() {}\n"


@pytest.fixture
def agent(project):
    write(project.workspace, RUST_SHOP)
    project.save("use: [cargo]")
    return Agent(project, env={"PATH": path_with_rust(), "CARGO_NET_OFFLINE": "true"})


def test_a_failing_test_is_an_answer_and_a_test_is_picked_by_name(agent):
    assert "1 passed; 1 failed" in agent.read("cargo_test")
    assert "1 passed; 0 failed" in agent.read("cargo_test", keyword="the_price")
    assert agent.call("cargo_test", keyword="--logfile=log").code == "INVALID_ARGUMENT"


def test_compile_errors_and_findings_are_answers(project, agent):
    write(project.workspace, {"src/lib.rs": "pub fn same(a: i32) -> bool { a == a }\n"})
    reply = agent.call("cargo_clippy")
    assert (reply.code, "eq_op" in reply.notes) == (None, True)
    write(project.workspace, {"src/lib.rs": "pub fn open() { missing() }\n"})
    reply = agent.call("cargo_build")
    assert (reply.code, "cannot find function `missing`" in reply.notes) == (None, True)


def test_a_benchmark_that_needs_a_nightly_compiler_is_left_alone(project, agent):
    write(project.workspace, {"benches/total.rs": "#![feature(test)]\n"})
    for tool in ("cargo_build", "cargo_clippy"):
        assert agent.call(tool).run["exitCode"] == 0


def test_only_the_rust_files_of_the_chosen_crate_are_formatted(project, agent):
    others = ["src/lib.rs", "till/src/notes.txt"]
    write(project.workspace, dict.fromkeys(["till/src/lib.rs", *others], UNTIDY))
    manifests = {
        "Cargo.toml": RUST_SHOP["Cargo.toml"] + '[workspace]\nmembers = ["till"]\n',
        "till/Cargo.toml": RUST_SHOP["Cargo.toml"].replace("shop", "till"),
    }
    write(project.workspace, manifests)
    assert f"+{TIDY}" in agent.read("cargo_format", package="till", diff=True)
    assert (project.workspace / "till/src/lib.rs").read_text() == UNTIDY
    assert "lib.rs" in agent.read("cargo_format", package="till")
    assert (project.workspace / "till/src/lib.rs").read_text() == TIDY
    assert {(project.workspace / name).read_text() for name in others} == {UNTIDY}
