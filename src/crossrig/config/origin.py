"""Where something was declared."""

from pathlib import Path

import msgspec

from crossrig.errors import UsageError


class Origin(msgspec.Struct, frozen=True, array_like=True):
    """A file of the workspace, and the keys that lead to a place in it."""

    file: str = "registry.yaml"
    keys: tuple[str | int, ...] = ()
    template: "Origin | None" = None
    """Where to look for a key that is not here."""

    @property
    def names_one_package(self) -> bool:
        return self.file != "registry.yaml" and self.template is None

    def at(self, *keys: str | int) -> "Origin":
        return Origin(self.file, self.keys + keys, self.template.at(*keys) if self.template else None)

    def error(self, root: Path, message: str) -> UsageError:
        return UsageError(f"{self.locate(root)}: {message}")

    def locate(self, root: Path) -> str:
        """`file:line`. Only errors need a line, so the file is read again rather than every line stored."""
        places = [origin._find(root) for origin in (self, self.template) if origin]
        return min(places, key=lambda place: place[0])[1]

    def _find(self, root: Path) -> tuple[int, str]:
        """How many of the keys are missing, and the place of the last that is not."""
        from crossrig.config.document import read_document

        node = read_document(root, self.file)
        line, missing = node.line, len(self.keys)
        for key in self.keys:
            if isinstance(node.value, dict) and isinstance(key, str) and key in node.value:
                line, node = node.key_lines[key], node.value[key]
            elif isinstance(node.value, list) and isinstance(key, int) and key < len(node.value):
                node = node.value[key]
                line = node.line
            else:
                break
            missing -= 1
        return missing, f"{self.file}:{line}"
