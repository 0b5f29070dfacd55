"""Installs a build, and packages it:  install_test.py JOIST [unittest's arguments]"""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support.skips import need_program


def output(*words, **options):
    return subprocess.run([*map(str, words)], check=True, stdout=subprocess.PIPE, text=True,
                          stdin=subprocess.DEVNULL, timeout=300, **options).stdout


class Installed(unittest.TestCase):
    def test_it_runs_its_samples_without_the_source(self):
        samples = PREFIX / "share/doc/joist/samples"
        self.assertIn("ello", output(JOIST, "run", samples / "hello.jasm", cwd="/", env={}))
        self.assertEqual(output(JOIST, "check", samples / "load/server.jasm", cwd="/"), "")
        self.assertNotIn(bytes(BUILD), JOIST.read_bytes())
        self.assertTrue((PREFIX / "include/joist_plugin.h").is_file())
        self.assertTrue((PREFIX / "share/joist/vscode/jasm.tmLanguage.json").is_file())
        self.assertIn("Ericsson", (PREFIX / "share/doc/joist/otp/copyright").read_text())

    def test_it_finds_its_module_for_grpc(self):
        (PREFIX / "bad.proto").write_text("message {")
        said = subprocess.run([JOIST, "load", PREFIX / "share/doc/joist/samples/load/smoke.jasm",
                               "--proto", PREFIX / "bad.proto"], capture_output=True, text=True)
        self.assertIn("bad.proto:1:9: error: Expected message name", said.stderr)

    def test_the_manual_page_has_the_version(self):
        page = (PREFIX / "share/man/man1/joist.1").read_text()
        self.assertIn(f'"Joist {output(JOIST, "--version").split()[-1]}"', page)
        self.assertNotIn("@", page)

    def complete(self, *words):
        script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _joist "$1"; '
                  'echo "${COMPREPLY[*]}"')
        completion = PREFIX / "share/bash-completion/completions/joist"
        return output("bash", "-c", script, completion, JOIST, *words).split()

    def test_the_shell_completes_commands_and_options(self):
        self.assertEqual(self.complete("re"), ["report", "reference"])
        self.assertEqual(self.complete("--v"), ["--version"])
        self.assertEqual(self.complete("run", "a.jasm", "--sc"), ["--schedulers"])
        self.assertEqual(self.complete("run", "--red"), ["--reductions"])
        self.assertEqual(self.complete("run", "a"), [])
        self.assertEqual(self.complete("run", "a.jasm", "--", "--sc"), [])

    def test_vim_tells_the_parts_of_a_line(self):
        source = PREFIX / "line.jasm"
        source.write_text('ret {N, $%, "%", @x} % why\n')
        names = "map([1, 6, 10, 14, 18, 25], 'synIDattr(synID(1, v:val, 1), \"name\")')"
        output("vim", "-es", "-u", "NONE", "-i", "NONE",
               "--cmd", f"set nocompatible rtp^={PREFIX}/share/vim/vimfiles | syntax on",
               "-c", f"call writefile({names}, '{PREFIX}/names')", "-c", "q", source)
        self.assertEqual((PREFIX / "names").read_text().replace("jasm", "").split(),
                         ["Keyword", "Register", "Number", "Text", "Label", "Comment"])

    def test_the_package_declares_what_it_needs(self):
        need_program(shutil.which("dpkg-shlibdeps"), "Debian's dpkg-dev")
        output("cpack", "-G", "DEB", "-B", PREFIX / "package", cwd=BUILD)
        package, = (PREFIX / "package").glob("joist_*.deb")
        needs = output("dpkg-deb", "--field", package, "Depends")
        for library in ("libuv1", "libgmp10", "libssl3", "libprotobuf"):
            self.assertIn(library, needs)
        files = output("dpkg-deb", "--contents", package)
        for file in ("usr/bin/joist", "usr/include/joist_plugin.h", "man1/joist.1", "hello.jasm",
                     "otp/copyright", "otp/Apache-2.0", "usr/lib/joist/joist_protobuf.so"):
            self.assertIn(file, files)


if __name__ == "__main__":
    BUILD = Path(sys.argv[1]).resolve().parent
    with tempfile.TemporaryDirectory() as scratch:
        PREFIX = Path(scratch)
        JOIST = PREFIX / "bin" / "joist"
        output("cmake", "--install", BUILD, "--prefix", PREFIX)
        unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
