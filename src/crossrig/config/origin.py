"""Where something was declared."""

from pathlib import Path

import msgspec

from crossrig.errors import UsageError


class Origin(msgspec.Struct, frozen=True, array_like=True):
    """A file of the workspace, and the keys that lead to a place in it."""

    file: str = "registry.yaml"
    keys: tuple[str | int, ...] = ()

    def at(self, *keys: str | int) -> "Origin":
        return Origin(self.file, self.keys + keys)

    def error(self, root: Path, message: str) -> UsageError:
        return UsageError(f"{self.locate(root)}: {message}")

    def locate(self, root: Path) -> str:
        """`file:line`. Only errors need a line, so the file is read again rather than every line stored."""
        from crossrig.config.document import read_document

        node = read_document(root, self.file)
        line = node.line
        for key in self.keys:
            if isinstance(node.value, dict) and isinstance(key, str) and key in node.value:
                line, node = node.key_lines[key], node.value[key]
            elif isinstance(node.value, list) and isinstance(key, int) and key < len(node.value):
                node = node.value[key]
                line = node.line
            else:
                break
        return f"{self.file}:{line}"
