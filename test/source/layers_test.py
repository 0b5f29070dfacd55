"""Checks that the includes of the product point one way: between its layers, and between any two
folders. docs/architecture.md has the picture."""

import graphlib
import re
import unittest
from collections import defaultdict
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).parents[2]

# What the files under each top-level folder may include.
MAY_INCLUDE = {
    "vm": ("vm/",),
    "loader": ("vm/", "loader/"),
    "asm": ("vm/assert.hpp", "vm/isa/", "vm/term/", "loader/image.hpp", "loader/verifier.hpp",
            "loader/outline.hpp", "loader/verify/", "asm/"),
    "sched": ("vm/", "sched/"),
    "ports": ("vm/", "sched/", "ports/"),
    "tools": ("vm/", "loader/", "asm/", "sched/", "ports/", "tools/"),
}

# The parts of a top-level folder, lowest first. Each may include only those before it. The empty
# name stands for the files that lie directly in the folder.
ORDERS = {
    "vm": ["", "term", "isa", "heap", "code", "packet", "regex", "proc", "ets", "host", "store",
           "native_api", "signals", "match_spec", "natives", "interp"],
    "tools": ["allocation", "text", "builtin_modules", "standard_library", "runtime", "launcher",
              "executable", "watch", "debugger", "protobuf", "load", "reference", "language_server",
              "cli"],
}

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)', re.MULTILINE)


def includes_in(text):
    """The project's headers that a source names. Generated files have no folder."""
    for quote, header in INCLUDE.findall(text):
        is_own = header.endswith(".hpp") and header.split("/")[0] in [*MAY_INCLUDE, "test"]
        if is_own or (quote == '"' and "/" in header):
            yield header


def part_of(path):
    top, *rest = path.split("/")
    return top, rest[0] if len(rest) > 1 else ""


def offences(sources):
    """What is wrong with the includes of `sources`, a map from each path to its text."""
    found = []
    folders = defaultdict(set)
    for source, text in sources.items():
        top, part = part_of(source)
        order = ORDERS.get(top)
        if order and part not in order:
            found.append(f"{source} is in a folder that has no place in ORDERS")
            continue
        for header in includes_in(text):
            other_top, other_part = part_of(header)
            points_up = (order and other_top == top
                         and other_part not in order[:order.index(part) + 1])
            if points_up or ".." in header or not header.startswith(MAY_INCLUDE[top]):
                found.append(f"{source} may not include {header}")
            own, other = PurePosixPath(source).parent, PurePosixPath(header).parent
            if own != other:
                folders[str(own)].add(str(other))
    try:
        graphlib.TopologicalSorter(folders).prepare()
    except graphlib.CycleError as error:
        found.append("these folders include each other: " + " <- ".join(error.args[1]))
    return found


class Layers(unittest.TestCase):
    def test_the_product(self):
        sources = {path.relative_to(ROOT).as_posix(): path.read_text()
                   for top in MAY_INCLUDE for path in (ROOT / top).rglob("*")
                   if path.suffix in (".cpp", ".hpp", ".h", ".inc")}
        self.assertGreater(len(sources), 100)
        found = offences(sources)
        self.assertFalse(found, "\n".join(found))

    def test_an_include_that_points_up_is_found(self):
        for source, header in [("vm/term/a.hpp", '"loader/linker.hpp"'),
                               ("vm/term/a.hpp", '"vm/heap/heap.hpp"'),
                               ("vm/a.cpp", '"vm/term/term.hpp"'),
                               ("vm/a.cpp", "<sched/runtime.hpp>"),
                               ("vm/term/a.cpp", '"vm/term/../../loader/linker.hpp"'),
                               ("loader/a.cpp", '"asm/assembler.hpp"'),
                               ("asm/a.cpp", '"vm/proc/process.hpp"'),
                               ("asm/a.cpp", '"loader/jbc.hpp"'),
                               ("sched/a.cpp", '"loader/linker.hpp"'),
                               ("ports/a.cpp", '"tools/runtime/vm.hpp"'),
                               ("tools/runtime/a.cpp", '"tools/load/run/user.hpp"'),
                               ("tools/cli/a.cpp", '"test/support/catch.hpp"')]:
            with self.subTest(source=source, header=header):
                self.assertEqual(offences({source: f"#include {header}  // why\n"}),
                                 [f"{source} may not include {header[1:-1]}"])

    def test_a_circle_of_any_folders_is_found(self):
        sources = {"sched/a.cpp": '#include "sched/x/b.hpp"',
                   "sched/x/b.hpp": '#include "sched/y/c.hpp"'}
        self.assertEqual(offences(sources), [])
        [offence] = offences(sources | {"sched/y/c.hpp": '#include "sched/d.hpp"'})
        self.assertIn("include each other", offence)

    def test_a_new_folder_must_be_given_a_place(self):
        self.assertIn("no place", offences({"vm/new/a.cpp": ""})[0])

    def test_system_headers_are_no_layers(self):
        self.assertEqual(offences({"sched/a.cpp": "#include <asm/unistd.h>"}), [])


if __name__ == "__main__":
    unittest.main()
