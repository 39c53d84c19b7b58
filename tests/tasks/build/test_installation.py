"""What `install: true` makes of the paths in installed files."""

from pathlib import Path

from crossrig_tasks.program_api.installation import installing


def test_paths_beneath_the_prefix_are_made_relative_unless_they_are_the_machines_own(tmp_path, monkeypatch):
    prefix, folder = tmp_path / "usr/local", tmp_path / "workspace/install"
    monkeypatch.setenv("CROSSRIG_ROOT", str(folder.parent))
    for name in ("cuda", "lib"):
        (prefix / name).mkdir(parents=True)
    with installing(folder, str(prefix)) as staging:
        lib = Path(f"{staging}{prefix}/lib")
        lib.mkdir(parents=True)
        (lib / "a.pc").write_text(f"prefix={prefix}\nLibs: -L{prefix}/lib -L{prefix}/cuda")
        (lib / "own").symlink_to(prefix / "lib/a.pc")
        (lib / "other").symlink_to(prefix / "cuda")
    assert (folder / "lib/a.pc").read_text() == (
        f"prefix=${{pcfiledir}}/..\nLibs: -L${{pcfiledir}}/../lib -L{prefix}/cuda"
    )
    assert [(folder / "lib" / name).readlink() for name in ("own", "other")] == [Path("a.pc"), prefix / "cuda"]
