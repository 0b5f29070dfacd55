"""Compiles each header and source by itself:  compile_alone.py COMPILER BUILD [FILE...]

The build joins the sources of a folder into one unit, and gives them all a precompiled header, so a
file that forgets an #include still builds. This finds such files. COMPILER is a clang, and BUILD a
configured build folder. Only the syntax is checked. It is checked as in a release, with NDEBUG,
which no test build defines, and with warnings as errors.

Two things keep it quick, and neither hides a fault. A source that includes its own header first
proves that header. And the libraries' headers are precompiled in several combinations, of which a
file gets only one that it includes in full anyway.
"""

import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Each takes about as long to make as three files take to check.
MOST_PRECOMPILED = 16
# The standard library, and others whose meaning no source changes by defining a macro.
PRECOMPILABLE = re.compile(r"[a-z_]+|(fmt|nlohmann|spdlog)/.*")


def flags_of(build):
    """The warnings, definitions and include folders of all the commands of the build together."""
    found = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        found |= dict.fromkeys(word for word in words if re.match(r"-(D|I|isystem|std=|W)", word))
    return [*found, "-DNDEBUG", "-Werror", "-Wno-deprecated-declarations"]


@functools.cache
def includes(file):
    """What a file includes outside any #if, in order: a Path if it is ours, and else a name."""
    found, depth = [], 0
    for directive, rest in re.findall(r"^#\s*(\w+) *(.*)", file.read_text(), re.MULTILINE):
        depth += directive.startswith("if") - (directive == "endif")
        if directive == "include" and depth == 0 and (name := re.match(r'["<](.+?)[">]', rest)):
            found.append(ROOT / name[1] if (ROOT / name[1]).is_file() else name[1])
    return found


@functools.cache
def libraries_of(file):
    """The precompilable headers that a file includes, itself or through headers of ours."""
    return frozenset(name for header in includes(file)
                     for name in (libraries_of(header) if isinstance(header, Path) else [header])
                     if PRECOMPILABLE.fullmatch(name))


def choose_precompiled(files):
    """Gives each file a set of headers, each time adding the set that saves the most reading."""
    chosen = dict.fromkeys(files, frozenset())
    candidates = sorted({libraries_of(file) for file in files}, key=sorted)

    def gainers(headers):
        return [file for file in files
                if headers <= libraries_of(file) and len(headers) > len(chosen[file])]

    for _ in range(min(MOST_PRECOMPILED, len(files) // 10)):
        best = max(candidates, key=lambda headers: sum(len(headers) - len(chosen[file])
                                                       for file in gainers(headers)))
        chosen |= dict.fromkeys(gainers(best), best)
    return chosen


def all_files():
    folders = [path for path in ROOT.iterdir() if path.name != "build" and path.name[0] != "."]
    files = {file for folder in folders for file in folder.glob("**/*.[ch]pp")}
    proved = {file.with_suffix(".hpp") for file in files
              if includes(file)[:1] == [file.with_suffix(".hpp")]}
    return sorted(files - proved)


def main(compiler, build, *named):
    files = [Path(name).resolve() for name in named] or all_files()
    if missing := [file for file in files if not file.is_file()]:
        sys.exit(f"there is no file {missing[0]}")
    command = [compiler, *flags_of(Path(build))]
    chosen = choose_precompiled(files)
    with (tempfile.TemporaryDirectory() as scratch,
          ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool):
        def precompile(number, headers):
            source = Path(scratch) / f"{number}.hpp"
            source.write_text("".join(f"#include <{name}>\n" for name in sorted(headers)))
            subprocess.run([*command, "-fpch-instantiate-templates", source, "-o", f"{source}.pch"],
                           check=True)
            return ["-include-pch", f"{source}.pch"]

        def compiles(file):
            # A header is included, since a main file is warned about what it does not use itself.
            subject = ["-include", file, "-xc++", os.devnull] if file.suffix == ".hpp" else [file]
            result = subprocess.run([*command, *precompiled[chosen[file]], "-fsyntax-only",
                                     "-ferror-limit=3", *subject], capture_output=True, text=True)
            if result.returncode != 0:
                print(f"{os.path.relpath(file)} does not compile alone:\n{result.stderr}",
                      flush=True)
            return result.returncode == 0

        sets = list(set(chosen.values()))
        precompiled = dict(zip(sets, pool.map(precompile, range(len(sets)), sets)))
        outcomes = list(pool.map(compiles, files))
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if outcomes and all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
