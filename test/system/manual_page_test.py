"""The manual page has the commands and options that --help has:  manual_page_test.py JOIST"""

import re
import shutil
import subprocess
import unittest

from support.case import Case
from support.skips import need_program
from support.under_test import ROOT

PAGE = ROOT / "tools" / "install" / "joist.1.in"
FLAG = r"(?<![\w-])--?[A-Za-z][\w-]*"


def parts(text, macro):
    """What comes before the first heading of that kind, and the text under each by its title."""
    first, *rest = re.split(rf"^\.{macro} (.*)\n", text, flags=re.MULTILINE)
    return first, dict(zip(rest[::2], rest[1::2]))


def entries(text):
    """The tags of the tagged paragraphs."""
    return re.findall(r"^\.TP\n\.\w+ (.*)", text, re.MULTILINE)


def flags_in(tags):
    return sorted(flag for tag in tags for flag in re.findall(FLAG, tag))


class ManualPage(Case):
    def setUp(self):
        super().setUp()
        _, self.sections = parts(PAGE.read_text().replace("\\-", "-"), "SH")
        self.help = self.joist("--help").stdout
        listing = self.help.split("Subcommands:\n")[1].split("\n\n")[0]
        self.commands = re.findall(r"^  (\w+)", listing, re.MULTILINE)

    def flags_of(self, help_text):
        return flags_in(re.findall(r"^  (-\S+)", help_text, re.MULTILINE))

    def test_it_has_the_usual_sections(self):
        self.assertEqual(list(self.sections), ["NAME", "SYNOPSIS", "DESCRIPTION", "COMMANDS",
                                               "OPTIONS", "EXIT STATUS", "SIGNALS", "ENVIRONMENT",
                                               "EXAMPLES", "SEE ALSO"])

    def test_it_has_every_command(self):
        self.assertEqual(entries(self.sections["COMMANDS"]), self.commands)
        self.assertEqual(re.findall(r'\.SY "joist (\w+)"', self.sections["SYNOPSIS"]),
                         self.commands)

    def test_each_command_has_just_its_options(self):
        general, groups = parts(self.sections["OPTIONS"], "SS")
        self.assertEqual(flags_in(entries(general)), self.flags_of(self.help))
        for command in self.commands:
            tags = [tag for title, text in groups.items() for tag in entries(text)
                    if command in title.split(": ")[1].split(", ")]
            with self.subTest(command):
                self.assertEqual(flags_in(["-h, --help", *tags]),
                                 self.flags_of(self.joist(command, "--help").stdout))

    def test_it_has_the_exit_codes_that_help_gives(self):
        given = re.findall(r"\d+", self.help.split("Exit codes:")[1])
        self.assertLessEqual(set(given), set(entries(self.sections["EXIT STATUS"])))

    def test_groff_finds_no_fault(self):
        need_program(shutil.which("groff"), "groff")
        result = subprocess.run(["groff", "-man", "-Tutf8", "-ww", "-z", PAGE], capture_output=True)
        self.assertEqual((result.returncode, result.stderr), (0, b""))


if __name__ == "__main__":
    unittest.main()
