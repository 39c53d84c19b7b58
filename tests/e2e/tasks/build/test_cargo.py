"""`uses: cargo`, against the real Cargo. No crate comes from a registry."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import services
from crossrig_tasks.program_api.elf import elf_architecture

ARM = "aarch64-unknown-linux-gnu"
LIBRARY = """
    /// ```
    /// assert_eq!(sums::add(1, 2), 3);
    /// ```
    pub fn add(a: u8, b: u8) -> u8 {
        a + b
    }
    #[test] fn adds() { assert_eq!(add(2, 2), 4); }
    #[test] #[should_panic] fn adds_too_much() { add(200, 200); }
    #[test] #[ignore = "slow"] fn counts_all() {}
"""


def manifest(name, more=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}'


SUMS = {
    "Cargo.toml": manifest("sums"),
    "src/lib.rs": LIBRARY,
    "src/main.rs": 'fn main() { println!("sum {}", sums::add(20, 22)); }',
    "tests/outer.rs": 'mod deep { #[test] fn reads() { std::fs::read("src/lib.rs").unwrap(); } }',
}


@pytest.fixture
def rust(rig, need):
    need("cargo", "cc")
    rig.variables |= {"CARGO_HOME": str(rig.outside / "cargo"), "CARGO_NET_OFFLINE": "true"}
    rig.write({"tasks.yaml": "tasks: {b: {uses: cargo}}"})
    return rig


@pytest.fixture
def cross(rust, need, lacking):
    """With the first Rust on PATH that has the standard library for arm64."""
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    for folder in os.get_exec_path():
        if rustc := shutil.which("rustc", path=folder):
            found = subprocess.check_output([rustc, "--print=target-libdir", f"--target={ARM}"], text=True)
            if os.path.isdir(found.strip()):
                rust.variables["PATH"] = f"{folder}:{os.environ['PATH']}"
                return rust
    return lacking(f"needs Rust's standard library for {ARM}")


def counts(result):
    found = [task["tests"] for task in result.tasks.values() if task.get("tests")]
    return [sum(one.get(verdict, 0) for one in found) for verdict in ("passed", "failed", "skipped")]


def compiled(rig, name):
    return [line.split()[1] for line in rig.read(f".crossrig/logs/{name}.log").splitlines() if "Compiling" in line]


def lock(rig, folder=""):
    subprocess.run(["cargo", "generate-lockfile", "-q"], cwd=rig.root / folder, env=rig.variables, check=True)


def debugging(rig, text, *arguments):
    command = [sys.executable, "-m", "crossrig", *arguments, "--debug"]
    done = subprocess.run(command, cwd=rig.root, env=rig.variables, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_package_with_no_lock_is_built_tested_and_run_and_its_checkout_stays_clean(rust):
    rust.write(SUMS | {".gitignore": "/build\n"})
    rust.commit()
    assert counts(rust("run", "//...")) == [4, 0, 1]
    assert rust.git("status", "--porcelain") == ""
    assert len(list(rust.root.glob(".crossrig/build/*/target/debug/deps/libsums-*.rlib"))) == 1
    assert rust("exec", ":b", "--", "sums").stdout == "sum 42\n"
    assert not rust("run", "//...").having("ran")

    rust.write({"src/lib.rs": LIBRARY.replace("add(1, 2), 3", "add(1, 2), 5").replace("2), 4", "2), 7")})
    assert counts(rust("run", "//...", status=1)) == [2, 2, 1]
    assert "right: 7" in rust.read("build/results/junit.xml")


def test_tests_run_after_a_cache_hit_and_force_builds_again(rust):
    rust.write({"Cargo.toml": manifest("one"), "src/main.rs": "fn main() { let idle = 1; }\n#[test] fn t() {}"})
    rust("run", ":b")
    shutil.rmtree(rust.root / ".crossrig")
    result = rust("run", "//...")
    assert result.statuses == {"//:b": "cached", "//:b-test": "ran"}
    assert "src/main.rs:1:17: unused variable: `idle`" in result.stdout
    for _ in range(2):
        rust("run", ":b", "--force")
        assert compiled(rust, "b") == ["one"]


def test_one_test_or_one_shard_runs_alone_and_can_be_wrapped_or_debugged(rust, need):
    need("gdb")
    rust.write(SUMS | {"tasks.yaml": "tasks: {b: {uses: cargo, shards: 2}}"})
    result = rust("run", "//...")
    assert counts(result) == [4, 0, 1]
    assert all(task["tests"]["passed"] for label, task in result.tasks.items() if "-of-" in label)
    for name in ("reads", "add"):
        assert counts(rust("run", ":b", "--test", name)) == [1, 0, 0]
    assert '"deep::reads"' in rust("run", ":b", "--test", "read", status=1).stdout
    wrapper = 'sh -c \'echo "wraps $0" >&2; exec "$0" "$@"\''
    assert rust("run", ":b", "--test", "adds", "--under", wrapper).stdout.count("wraps /") == 1
    said = debugging(rust, "break src/lib.rs:5\nrun\nprint a\ncontinue\nquit\n", "run", ":b", "--test", "adds")
    assert "$1 = 2" in said


def test_a_crash_is_counted_and_a_package_with_no_tests_is_skipped(rust):
    rust.write({"Cargo.toml": manifest("one"), "src/main.rs": "fn main() {}"})
    assert rust("run", "//...").having("skipped") == {"//:b-test"}
    rust.write(
        {"tests/own.rs": "fn main() {}", "Cargo.toml": manifest("one", '[[test]]\nname = "own"\nharness = false')}
    )
    assert rust("run", "//...").statuses["//:b-test"] == "ran"
    rust.write({"tests/crash.rs": "#[test] fn t() { std::process::abort() }"})
    assert counts(rust("run", "//...", status=1)) == [0, 1, 0]


def test_what_cargo_would_miss_is_built_again_and_downloads_are_not(rust):
    script = """fn main() {
        println!("cargo:rerun-if-changed=build.rs");
        println!("cargo:rustc-env=WORD={}", std::fs::read_to_string("word.txt").unwrap());
    }"""
    main = 'fn main() { print!("{} {} NUMBER", env!("WORD"), far::FAR); }'
    sources = '[source.crates-io]\nreplace-with = "own"\n[source.own]\ndirectory = "<outside>/crates"\n'
    rust.write(
        {
            f"{rust.outside}/cargo/config.toml": sources,
            f"{rust.outside}/crates/far/Cargo.toml": manifest("far"),
            f"{rust.outside}/crates/far/.cargo-checksum.json": json.dumps({"files": {}, "package": "0" * 64}),
            f"{rust.outside}/crates/far/src/lib.rs": "pub const FAR: bool = cfg!(flagged);",
            "Cargo.toml": manifest("one", '[dependencies]\nfar = "0.1"'),
            "build.rs": script,
            "word.txt": "first",
            "src/main.rs": main,
        }
    )
    lock(rust)
    assert rust("exec", ":b").stdout == "first false NUMBER"
    rust.write({"word.txt": "second"})
    assert rust("exec", ":b").stdout == "second false NUMBER"
    rust.write({"src/main.rs": main.replace("NUMBER", "2")})
    os.utime(rust.root / "src/main.rs", (1e9, 1e9))
    assert rust("exec", ":b").stdout == "second false 2"
    assert compiled(rust, "b") == ["one"]
    rust.write({f"{rust.outside}/cargo/config.toml": f'{sources}[build]\nrustflags = ["--cfg=flagged"]'})
    assert rust("exec", ":b").stdout == "second true 2"


def test_the_cargo_workspace_path_dependencies_and_configuration_above_are_inputs(rust):
    main = 'fn main() { print!("{} {} {}", base::N, env!("CARGO_PKG_VERSION"), option_env!("SET").unwrap_or("")); }'
    top = '[workspace]\nresolver = "2"\nmembers = ["crates/*"]\n[workspace.package]\nversion = "1.0.0"'
    app = '[package]\nname = "app"\nversion.workspace = true\n[dependencies]\nbase.path = "../../../base"'
    rust.write(
        {
            "tasks.yaml": "tasks: {}",
            "rust/Cargo.toml": top,
            "rust/crates/app/tasks.yaml": "tasks: {b: {uses: cargo}}",
            "rust/crates/app/Cargo.toml": app,
            "rust/crates/app/src/main.rs": main,
            "base/Cargo.toml": manifest("base"),
            "base/src/lib.rs": "pub const N: u8 = 1;",
        }
    )
    steps = [
        ({}, "1 1.0.0 "),
        ({"base/src/lib.rs": "pub const N: u8 = 2;"}, "2 1.0.0 "),
        ({"rust/Cargo.toml": top.replace("1.0.0", "1.1.0")}, "2 1.1.0 "),
        ({".cargo/config.toml": '[env]\nSET = "yes"'}, "2 1.1.0 yes"),
    ]
    for files, printed in steps:
        rust.write(files)
        assert rust("exec", "//rust/crates/app:b").stdout == printed
    assert not (rust.root / "rust/Cargo.lock").exists()
    lock(rust, "rust")
    rust.write({"data/n.txt": "3", "base/src/lib.rs": 'pub const N: u8 = include!("../../data/n.txt");'})
    assert 'Add data: ["//data/n.txt"]' in rust("run", "//rust/crates/app:b", status=1).stdout


def test_a_path_dependency_outside_the_workspace_is_never_cached(rust):
    far = {f"{rust.outside}/far/Cargo.toml": manifest("far"), f"{rust.outside}/far/src/lib.rs": ""}
    rust.write(far | {"Cargo.toml": manifest("one", '[dependencies]\nfar.path = "../outside/far"'), "src/lib.rs": ""})
    assert "cargo generate-lockfile" in rust("run", ":b", status=1).stdout
    lock(rust)
    assert 'add "cache: false"' in rust("run", ":b", status=1).stdout
    rust.write({"tasks.yaml": "tasks: {b: {uses: cargo, cache: false}}"})
    rust("run", ":b")
    rust.write({"Cargo.toml": manifest("other")})
    assert "cargo update --workspace" in rust("run", ":b", status=1).stdout


def test_a_mode_chooses_the_profile_and_a_sanitizer_is_real_or_refused(rust):
    source = """
        fn main() { print!("{}", cfg!(debug_assertions)); }
        #[test] fn overflows() { let block = vec![0u8; 6]; unsafe { block.as_ptr().add(7).read_volatile() }; }
    """
    rust.write({"Cargo.toml": manifest("one"), "src/main.rs": source})
    assert rust("exec", ":b", "--mode", "release").stdout == "false"
    result = rust("run", "//...", "--mode", "ubsan")
    assert result.having("skipped") == {"//:b-test"}
    assert "this is not instrumented" in result.stdout
    rust.write({"tasks.yaml": "tasks: {b: {uses: cargo, env: {RUSTC_BOOTSTRAP: '1'}}}"})  # As on nightly.
    assert "heap-buffer-overflow" in rust("run", "//...", "--mode", "asan", status=1).stdout


def test_other_targets_link_with_their_compilers_and_test_under_qemu(cross):
    cross.write(SUMS | {"tasks.yaml": "tasks: {b: {uses: cargo, targets: [arm64, android]}}"})
    cross.variables["ANDROID_NDK_HOME"] = ""
    assert counts(cross("run", ":b-test@arm64")) == [4, 0, 1]
    assert elf_architecture(cross.root / "crossrig-out/b-arm64/bin/sums") == "aarch64"
    cross("run", ":b@android")
    # With no glibc, as on a phone.
    assert subprocess.check_output(["qemu-aarch64", cross.root / "crossrig-out/b-android/bin/sums"]) == b"sum 42\n"


def test_a_missing_standard_library_is_a_skip_that_names_it(rust):
    task = "{uses: cargo, targets: [arm64], rust_targets: {arm64: aarch64-unknown-netbsd}}"
    rust.write(SUMS | {"tasks.yaml": f"tasks: {{b: {task}}}"})
    result = rust("run", ":b")
    assert result.having("skipped") == {"//:b@arm64"}
    assert "rustup target add aarch64-unknown-netbsd" in result.stdout


def test_tests_and_doc_tests_run_on_another_machine(rust, need):
    need("sshd", "ssh")
    with services.sshd(rust.outside) as keys:
        devices = json.dumps({"version": 1, "devices": {"board": {"targets": ["x86"], **keys}}})
        there = f'#[test] fn there() {{ assert!(std::env::current_dir().unwrap().starts_with("{keys["folder"]}")); }}'
        rust.write(SUMS | {"registry.yaml": devices, "tasks.yaml": "tasks: {b: {uses: cargo, targets: [x86]}}"})
        rust.write({"src/lib.rs": LIBRARY + there})
        assert counts(rust("run", "//...", "--device", "board")) == [5, 0, 1]
