"""Runs every command that the manual shows:  manual_test.py JOIST

Its programs are run by programs_test.py, and its way of installing by install_test.py.
"""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from support.case import Case
from support.under_test import JOIST, ROOT, SAMPLES, SECONDS_TO_HANG
from support.web_servers import reserve_port

BUILDING = ("tools/dev test", "cmake ", "sudo cmake ")
# What the manual takes the reader to have.
FILES = {
    "app.erl": '-module(app).\n-export([main/1]).\nmain(Args) -> io:format("~p~n", [Args]).\n',
    "app.ex": "defmodule App do\n  def main(_), do: IO.puts(Enum.sum(1..4))\nend\n",
    "shop.erl": "-module(shop).\n-export([visit/0]).\n"
                "visit() -> load:next(accounts), http:get(home, load:param(base)).\n",
    "accounts.csv": "user\nfirst\n",
    "shop.jasm": ".module shop\n.scenario visit/0\nfn visit()\n"
                 "tail load:step(nothing, fun erlang:self/0)\nend\n",
}
# Which verdict a load test comes to depends on how busy the machine is.
VERDICTS = {0, 3, 99}


def blocks_in(page):
    text = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    return [[line[4:] for line in block.splitlines()]
            for block in re.findall(r"(?<=\n\n)(?:    .*\n(?:\n(?=    ))?)+", text)]


class Manual(Case):
    def shell(self, command):
        path = f"{Path(JOIST).parent}:{os.environ['PATH']}"
        return subprocess.Popen(["bash", "-c", command.replace("8080", self.port)], text=True,
                                cwd=self.folder, env={**os.environ, "PATH": path},
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT)

    def shell_output(self, command, codes=frozenset({0})):
        with self.shell(command) as child:
            output, _ = child.communicate(timeout=SECONDS_TO_HANG)
        self.assertIn(child.returncode, codes, f"{command}\n{output}")
        return output

    def prepare(self):
        self.port = str(reserve_port(self))
        shutil.copytree(SAMPLES, self.folder / "samples")
        for script in (self.folder / "samples" / "load").glob("*.jasm"):
            script.write_text(script.read_text().replace("8080", self.port))
        for name, text in FILES.items():
            self.write(name, text)
        tutorial = (ROOT / "docs" / "tutorial.md").read_text()
        self.write("watcher.jasm", re.findall(r"```jasm\n(.*?)```", tutorial, re.DOTALL)[-1])
        self.shell_output("erlc shop.erl && elixirc app.ex")

    def follow(self, command):
        command = command.replace("tools/dev run", "joist run")
        if command.endswith("&"):
            server = self.enterContext(self.shell(f"exec {command[:-1]}"))
            self.addCleanup(server.kill)
            self.assertIn(self.port, server.stdout.readline())
        elif command.startswith(("joist load", "joist report")):
            is_open_ended = command.startswith("joist load") and " -d " not in command
            output = self.shell_output(command + " -d 1s" * is_open_ended, VERDICTS)
            self.assertRegex(output, r"(?i)requests")
            self.assertNotIn("crash", output)
        else:
            self.shell_output(command, {1 if "samples/races" in command else 0})
        for written in re.findall(r"(?:--html|--json|--trace|-o) (\S+)", command):
            self.assertGreater((self.folder / written).stat().st_size, 0)

    def test_every_command_works(self):
        self.prepare()
        followed = 0
        for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
            for block in blocks_in(page) if page.name != "architecture.md" else []:
                if block[0].startswith("$ "):
                    output = self.shell_output(block[0][2:], {1})
                    for line in block[1:]:
                        self.assertIn(line.replace("...", "").strip(), output)
                    block = block[-1:]
                for command in block:
                    if not command.startswith(BUILDING):
                        self.follow(command)
                        followed += 1
        self.assertGreater(followed, 15)

    def test_every_link_leads_somewhere(self):
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
            for file, place in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
                target = page.parent / file if file else page
                self.assertTrue(target.exists(), f"{page.name}: {file}")
                if place:
                    titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                    slugs = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                    self.assertIn(place, slugs, f"{page.name}: {file}")


if __name__ == "__main__":
    unittest.main()
