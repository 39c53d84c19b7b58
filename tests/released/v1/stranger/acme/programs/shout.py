"""Write down its arguments, and which Python has run it."""

import json
import sys
from pathlib import Path

from acme.programs.volume import loud

if __name__ == "__main__":
    Path("shout.json").write_text(json.dumps({"said": loud(sys.argv[1:]), "prefix": sys.prefix}))
