"""Neovim, set up as docs/editors.md says, works with `joist lsp`:  neovim_test.py JOIST"""

import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from support.case import Case
from support.skips import need_program
from support.under_test import JOIST, ROOT, SECONDS_TO_HANG

HELPER = ".module helper\n.export twice/1\n% Doubles a number.\nfn twice(N)\nret {N, N}\nend\n"
APP = ('\n\n.module app\n.export main/1\nfn main( Args )\nText="😀é"\n\n\n'
       'tail helper:twice({"😀", Text, Arg})\nend\n\n')
TIDY = ('.module app\n.export main/1\nfn main(Args)\n    Text = "😀é"\n\n'
        '    tail helper:twice({"😀", Text, Args})\nend\n')


class Neovim(Case):
    def test_a_session(self):
        need_program(shutil.which("nvim"), "Neovim")
        setup, = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.DOTALL)
        self.write("init.lua", setup.replace("/usr/local/share/vim/vimfiles",
                                             str(ROOT / "tools" / "install" / "vim")))
        self.write("my é/helper.jasm", HELPER)
        self.write("my é/app.jasm", APP.replace("\n", "\r\n"))
        self.write("session.lua", Path(__file__).with_name("neovim_session.lua").read_text())
        environment = {"HOME": str(self.folder), "LANG": "C.UTF-8",
                       "PATH": f"{Path(JOIST).parent}:{os.environ['PATH']}",
                       **{name: value for name, value in os.environ.items() if "SAN_" in name}}
        result = subprocess.run(
            ["nvim", "--headless", "-n", "-i", "NONE", "-u", "init.lua", "my é/app.jasm",
             "-c", "luafile session.lua"], cwd=self.folder, env=environment, text=True,
            stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS_TO_HANG)
        self.assertEqual(result.returncode, 0, result.stderr)

        seen = json.loads((self.folder / "seen.json").read_text())
        self.assertEqual(seen["underlined"], "Arg")
        self.assertIn("did you mean `Args`?", seen["message"])
        self.assertIn("% Doubles a number.\nfn twice(N)", seen["hover"])
        self.assertEqual(seen["definition"], ["helper.jasm", 4, 3])
        self.assertEqual((self.folder / "my é/app.jasm").read_bytes().decode(),
                         TIDY.replace("\n", "\r\n"))


if __name__ == "__main__":
    unittest.main()
