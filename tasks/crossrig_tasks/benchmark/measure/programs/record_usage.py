"""Run a command that reports its own times, and write down what it used."""

import sys

from crossrig_tasks.program_api.measuring.usage import run_measured, write_usage

if __name__ == "__main__":
    write_usage(run_measured(sys.argv[1:]))
