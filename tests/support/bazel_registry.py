"""A Bazel registry in a folder. It stands in for the modules that Bazel itself would download for any build."""

import json

_WANTED = {
    "abseil-cpp": "20250814.1",
    "apple_support": "1.24.2",
    "bazel_features": "1.30.0",
    "buildozer": "8.2.1",
    "platforms": "1.0.0",
    "protobuf": "33.4",
    "rules_apple": "4.1.0",
    "rules_cc": "0.2.14",
    "rules_java": "9.0.3",
    "rules_license": "1.0.0",
    "rules_python": "1.7.0",
    "rules_shell": "0.6.1",
    "rules_swift": "3.1.2",
    "zlib": "1.3.1.bcr.5",
    "words": "1.0",
}
"""By Bazel 9.0.0, in its `@bazel_tools//:MODULE.bazel`. The last is for a test's own module to depend on."""
_PUBLIC = 'package(default_visibility = ["//visibility:public"])\n'


def _constraints(setting, values):
    lines = (f'constraint_value(name = "{value}", constraint_setting = ":{setting}")\n' for value in values.split())
    return f'{_PUBLIC}constraint_setting(name = "{setting}")\n{"".join(lines)}'


_CONTENTS = {
    "platforms/os/BUILD": _constraints("os", "linux windows macos osx freebsd openbsd android ios"),
    "platforms/cpu/BUILD": _constraints("cpu", "x86_64 aarch64 arm64"),
    "platforms/host/BUILD": f'{_PUBLIC}platform(name = "host", constraint_values = ["//os:linux"])',
    "platforms/host/constraints.bzl": 'HOST_CONSTRAINTS = ["@platforms//os:linux"]',
    "rules_shell/shell/BUILD": "",
    "rules_shell/shell/sh_binary.bzl": "def sh_binary(name, **_):\n    native.filegroup(name = name)",
    "rules_cc/cc/BUILD": "",
    **{
        f"rules_cc/cc/{rule}.bzl": f"def {rule}(name, **_):\n    native.filegroup(name = name)"
        for rule in ("cc_binary", "cc_library", "cc_test")
    },
    "words/BUILD": f'{_PUBLIC}genrule(name = "greeting", outs = ["greeting.txt"], cmd = "echo hi > $@")',
}


def registry_files(folder):
    """For `Rig.write`."""
    files = {f"{folder}/{path}": text for path, text in _CONTENTS.items()}
    files[f"{folder}/bazel_registry.json"] = "{}"
    for name, version in _WANTED.items():
        module, listed = f'module(name = "{name}", version = "{version}")', f"{folder}/modules/{name}/{version}"
        files |= {f"{folder}/{name}/MODULE.bazel": module, f"{listed}/MODULE.bazel": module}
        files[f"{listed}/source.json"] = json.dumps({"type": "local_path", "path": f"{folder}/{name}"})
    return files
