"""A result format: how to read what one benchmark harness writes, and how to tell its files from others."""

from collections.abc import Callable, Mapping, Sequence

import msgspec

from crossrig.api import PluginSet
from crossrig_tasks.benchmark.formats.rows import checked
from crossrig_tasks.benchmark.formats.sample import BadSample, Sample


class ResultFormat(msgspec.Struct, frozen=True):
    """What `format: <name>` means for a benchmark."""

    name: str
    read: Callable[[bytes], Sample]
    """From what one run of the command printed, or wrote to `$CROSSRIG_BENCHMARK_JSON`. It may raise BadSample."""
    recognizes: Callable[[bytes], bool] | None = None
    """Whether a file is in this format. With this, `crossrig results`, `compare` and `publish` take such files."""
    for_cpu_time: tuple[str, str] | None = None
    """For a harness that reports CPU time only when asked: a variable, and the words to add to it in a duet."""
    only_series: Callable[[str, Sequence[str], Mapping[str, str]], Mapping[str, str]] | None = None
    """For a profile: the variables with which only one series runs. It is given that series' name, those of others
    that have run all the same, and the task's variables."""
    timing_loop: str | None = None
    """For a profile: a regular expression for the function that calls all that is timed, as `<name> <file>`."""

    def parse(self, data: bytes) -> Sample:
        """`read`, with its result checked. Raises BadSample."""
        try:
            return checked(self.read(data))
        except BadSample:
            raise
        except ValueError as error:
            raise BadSample(f'did not print the format "{self.name}" ({error})') from None
        except Exception as error:
            raise BadSample(f'broke the reader of the format "{self.name}" ({error!r})') from None


Formats = Mapping[str, ResultFormat]


def result_formats(plugins: PluginSet) -> Formats:
    """By name, with crossrig's own first."""
    return plugins.collect("crossrig_result_formats", "result format")


def recognize(data: bytes, formats: Formats, on_error: Callable[[str], object] = str) -> ResultFormat | None:
    """The last is asked first: plugins' formats before crossrig's, and those that others imitate at the end.

    A format that raises an exception has not recognized the file, and `on_error` is told so.
    """
    for one in reversed([*formats.values()]):
        try:
            if one.recognizes and one.recognizes(data):
                return one
        except Exception as error:  # A plugin may take every file for XML, say. The others must still be read.
            on_error(f'"{one.name}" raised {type(error).__name__}: {error}')
    return None
