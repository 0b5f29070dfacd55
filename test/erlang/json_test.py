"""Compares Joist's own `json` with OTP 29's:  json_test.py JOIST [unittest's arguments]"""

import shutil
import subprocess
import unittest
from pathlib import Path

from support.case import Case
from support.peers import PEERS
from support.skips import need_program
from support.under_test import ROOT, SECONDS_TO_HANG

HERE = Path(__file__).resolve().parent
OTP_29 = PEERS / "otp29"


class Json(Case):
    maxDiff = 4000

    def otp(self, program, *words):
        return subprocess.run([OTP_29 / "bin" / program, *words], cwd=self.folder, check=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="latin1",
                              timeout=SECONDS_TO_HANG).stdout

    def test_it_gives_and_raises_what_otp_s_does(self):
        need_program(shutil.which(OTP_29 / "bin" / "erl"),
                     "Erlang/OTP 29, which `tools/dev peers` installs")
        self.otp("erlc", "-I", HERE / "programs", HERE / "json_cases.erl")
        root = self.otp("erl", "-noshell", "-eval", "io:put_chars(code:root_dir()), halt().")
        expected = self.otp("erl", "-noshell", "-eval", "json_cases:main([]), halt().").split("\n")
        self.assertGreater(len(expected), 3000)
        # A module that is named comes before OTP's.
        own = ROOT / "tools" / "standard_library" / "json.jasm"
        result = self.joist("run", "--otp", root, "json_cases.beam", own, encoding="latin1")
        self.assertEqual(result.stdout.split("\n"), expected)


if __name__ == "__main__":
    unittest.main()
