"""Runs each command of docs/scheduler-tour.md, and compares what it prints with the page:
scheduler_tour_test.py JOIST"""

import re
import unittest

from support.case import Case
from support.under_test import ROOT, SAMPLES

PAGE = (ROOT / "docs" / "scheduler-tour.md").read_text()
TOUR = SAMPLES / "scheduler"


def transcripts():
    """Gives the words of each command after `joist`, with its output."""
    for block in re.findall(r"^```console\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
        for transcript in re.split(r"^\$ joist ", block, flags=re.MULTILINE)[1:]:
            command, output = transcript.split("\n", 1)
            yield command.split(), output


class Tour(Case):
    def test_each_command_prints_what_the_page_says(self):
        (self.folder / "samples").symlink_to(SAMPLES)
        for words, output in transcripts():
            with self.subTest(" ".join(words)):
                result = self.joist(*words)
                self.assertEqual((result.stdout, result.stderr), (output, ""))

    def test_the_page_runs_every_program_and_none_has_a_warning(self):
        programs = sorted(TOUR.glob("*.jasm"))
        self.assertEqual({ROOT / words[-1] for words, _ in transcripts()}, set(programs))
        self.joist("check", "--strict", *programs)


if __name__ == "__main__":
    unittest.main()
