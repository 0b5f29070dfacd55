"""Checks that every file and folder of the source that the manual names is there."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
PATH = re.compile(r"`((?:vm|loader|asm|sched|ports|tools|test|samples)/[\w./-]+)`")


class Paths(unittest.TestCase):
    def test_each_exists(self):
        pages = [ROOT / "README.md", ROOT / "test/README.md", *(ROOT / "docs").glob("*.md")]
        named = [(page.name, path) for page in pages for path in PATH.findall(page.read_text())]
        self.assertGreater(len(named), 50)
        self.assertEqual([(page, path) for page, path in named if not (ROOT / path).exists()], [])


if __name__ == "__main__":
    unittest.main()
