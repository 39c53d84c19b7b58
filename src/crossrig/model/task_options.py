"""The options of `crossrig run` that a task's own program carries out."""

import msgspec

TEST, UNDER, DEBUG, FIX = "TESTBRIDGE_TEST_ONLY", "CROSSRIG_UNDER", "CROSSRIG_DEBUG", "CROSSRIG_FIX"
OPTION_VARIABLES = (TEST, UNDER, DEBUG, FIX)


class TaskOptions(msgspec.Struct, frozen=True):
    """What `--test`, `--under`, `--debug` and `--fix` were given."""

    test: str | None = None
    under: str | None = None
    debug: bool = False
    fix: bool = False

    @property
    def variables(self) -> dict[str, str]:
        """They reach the task as these."""
        values = {TEST: self.test, UNDER: self.under, DEBUG: self.debug and "1", FIX: self.fix and "1"}
        return {name: value for name, value in values.items() if value}
