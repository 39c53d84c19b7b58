"""Finding the Android NDK."""

import os
import re
from pathlib import Path

from crossrig.api import Absent, CrossrigError, Device

_NAMES = ("ANDROID_NDK_HOME", "ANDROID_NDK_ROOT", "ANDROID_NDK")
_SDKS = ("ANDROID_HOME", "ANDROID_SDK_ROOT")


def find_ndk() -> Device | Absent:
    """If one of the variables is set but empty, no NDK is used."""
    name = next((name for name in _NAMES if name in os.environ), None)
    if name:
        folders = [Path(os.environ[name])] if os.environ[name] else []
    else:
        sdks = [Path(os.environ[sdk]) for sdk in _SDKS if os.environ.get(sdk)]
        folders = [path.parent for sdk in sdks for path in sdk.glob("ndk/*/source.properties")]
    if not folders:
        return Absent("needs the Android NDK. Install it, and set ANDROID_NDK_HOME")
    folder = max(folders, key=_revision).absolute()
    revision = ".".join(map(str, _revision(folder)))
    return Device("ndk", f"Android NDK {revision}", revision, variables=(("CROSSRIG_NDK", str(folder)),), on_host=True)


def _revision(folder: Path) -> list[int]:
    properties = folder / "source.properties"
    found = re.search(r"Pkg\.Revision *= *(.+)", properties.read_text("utf-8")) if properties.is_file() else None
    if not found:
        raise CrossrigError(f"{folder} is not an Android NDK: it has no source.properties with a revision.")
    return list(map(int, re.findall(r"\d+", found[1])))
