"""Where something was declared."""

from pathlib import Path

import msgspec

from crossrig.model.errors import UsageError


class Origin(msgspec.Struct, frozen=True, array_like=True):
    """A place in one of the workspace's YAML files, for errors: `Origin().at("models", "resnet50")`."""

    file: str = "registry.yaml"
    keys: tuple[str | int, ...] = ()
    """The keys, and the positions in lists, that lead to it."""
    template: "Origin | None" = None
    """Where to look for a key that is not here."""

    @property
    def names_one_package(self) -> bool:
        return self.file != "registry.yaml" and self.template is None

    @property
    def declares_task(self) -> bool:
        """Whether a user wrote the task, in a `tasks.yaml` or a template."""
        return self.file != "registry.yaml" or self.keys[:1] == ("templates",)

    def at(self, *keys: str | int) -> "Origin":
        """A place beneath this one."""
        return Origin(self.file, self.keys + keys, self.template.at(*keys) if self.template else None)

    def error(self, root: Path, message: str) -> UsageError:
        """An error to raise, which starts with this place's file and line."""
        return UsageError(f"{self.locate(root)}: {message}")

    def locate(self, root: Path) -> str:
        """`file:line`. Only errors need a line, so the file is read again rather than every line stored."""
        places = [origin._find(root) for origin in (self, self.template) if origin]
        return min(places, key=lambda place: place[0])[1]

    def _find(self, root: Path) -> tuple[int, str]:
        """How many of the keys are missing, and the place of the last that is not."""
        import yaml

        documents = yaml.compose_all((root / self.file).read_bytes(), yaml.CSafeLoader)
        node: yaml.Node | None = next((node for node in documents if isinstance(node, yaml.MappingNode)), None)
        line, missing = node.start_mark.line if node else 0, len(self.keys)
        for key in self.keys:
            children: dict[str | int, tuple[yaml.Node, yaml.Node]] = {}
            if isinstance(node, yaml.MappingNode):
                yaml.constructor.SafeConstructor().flatten_mapping(node)  # Applies "<<".
                children = {name.value: (name, value) for name, value in node.value}
            elif isinstance(node, yaml.SequenceNode):
                children = {at: (item, item) for at, item in enumerate(node.value)}
            if key not in children:
                break
            line, node, missing = children[key][0].start_mark.line, children[key][1], missing - 1
        return missing, f"{self.file}:{line + 1}"
