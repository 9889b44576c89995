"""A Go project and a Rust project with one bug each, and the real programs that build them."""

import os
import subprocess

from tests.support.programs import need

GO_SHOP = {
    "go.mod": "module example.test/shop\n\ngo 1.21\n",
    "main.go": "package main\n\nfunc main() {}\n",
    "cart/cart.go": ("package cart\n\nfunc Total(price, discount int) int {\n\treturn price + discount\n}\n"),
    "cart/cart_test.go": """package cart

import "testing"

func TestPrice(t *testing.T) {
\tif Total(3, 0) != 3 {
\t\tt.Fail()
\t}
}

func TestDiscount(t *testing.T) {
\tif Total(5, 2) != 3 {
\t\tt.Fail()
\t}
}
""",
}

RUST_SHOP = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
    "src/lib.rs": """pub fn total(price: i32, discount: i32) -> i32 {
    price + discount
}

#[test]
fn keeps_the_price() {
    assert_eq!(total(3, 0), 3);
}

#[test]
fn takes_the_discount() {
    assert_eq!(total(5, 2), 3);
}
""",
}


def path_with_rust():
    """PATH with the toolchain itself in front, since rustup finds none from a scratch home."""
    for program in ("cc", "cargo", "cargo-clippy", "cargo-fmt"):
        need(program)
    root = subprocess.check_output([need("rustc"), "--print", "sysroot"], text=True).strip()
    return os.pathsep.join([os.path.join(root, "bin"), os.environ["PATH"]])
