"""What a Python test knows of the build that it tests, whose program is its first argument."""

import os
import sys
from pathlib import Path

JOIST = str(Path(sys.argv.pop(1)).resolve())
ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "samples"
# A sanitiser is many times slower and keeps freed memory, so the tests then do and measure less.
IS_SANITIZED = "JOIST_SANITIZE" in os.environ
# Anything that takes longer than this has hung, even on a busy machine.
SECONDS_TO_HANG = 300

# A proxy that the machine uses must not come between a test and its own servers.
for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[variable]

# An environment in which Joist finds no installed Erlang/OTP.
NO_ERLANG = {**os.environ, "PATH": "", "TZ": "UTC"}
