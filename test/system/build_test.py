"""`joist build`, and the files that it writes:  build_test.py JOIST"""

import os
import re
import shutil
import subprocess
import unittest
import zlib
from pathlib import Path

from support.assembly import program
from support.case import Case
from support.skips import need_of_kernel
from support.under_test import IS_SANITIZED, JOIST, NO_ERLANG, ROOT, SECONDS_TO_HANG

FROZEN = ROOT / "test" / "frozen" / "bytecode"

# `helper` is imported, and `worker` is named only by an atom.
APP = program("""Started = call gen_server:start(worker, Args, [])
match Started, {ok, Server}
Answer = call gen_server:call(Server, state)
call helper:main(Answer)
tail erlang:halt(7)""")
HELPER = program('Text = call json:encode(Args)\ntail io:format("~s~n", [Text])', "helper")
WORKER = (".module worker\n.export init/1, handle_call/3\nfn init(State)\nret {ok, State}\nend\n"
          "fn handle_call(_, _, State)\nret {reply, State, State}\nend\n")


def bundle_of(sections):
    head = (FROZEN / "bundle-2.jbc").read_bytes()[:12]
    return head + zlib.crc32(head + sections).to_bytes(4, "little") + sections


class Built(Case):
    def write_erlang_application(self):
        """Only its .app file names the module `till`. Gives the file that has main/1."""
        self.write("shop.app", "% It's \"open\".\r\n{application, shop, "
                   "[{description, \"it's\"}, {modules, ['till']}, {env, [{n, 42}]}]}.\r\n")
        self.erlc(self.write("till.erl", "-module(till). -export([open/0]). open() -> opened."))
        return self.erlc(self.write("app.erl", """-module(app). -export([main/1]).
            main([Name]) ->
                ok = application:start(shop),
                io:write({(list_to_atom(Name)):open(), application:get_env(shop, n, 0)})."""))

    def build_service(self, *words):
        """Builds a program of three modules, and removes its source."""
        self.write("src/app.jasm", APP)
        self.write("src/helper.jasm", HELPER)
        self.write("src/unrelated.jasm", "this is not assembly")
        self.write("lib/worker.jasm", WORKER)
        result = self.joist("build", "src/app.jasm", "-L", "lib", *words, env=NO_ERLANG)
        self.assertEqual((result.stdout, result.stderr), ("", ""))
        for folder in "src", "lib":
            shutil.rmtree(self.folder / folder)


class Bundles(Built):
    def test_it_holds_the_modules_that_the_program_names(self):
        self.build_service("-o", "out.jbc")
        self.assertEqual(self.joist("run", "out.jbc", "--", "a", code=7, env=NO_ERLANG).stdout,
                         '["a"]\n')
        self.joist("check", "out.jbc")
        modules = re.findall(r"^\.module (.*)", self.joist("dis", "out.jbc").stdout, re.MULTILINE)
        self.assertEqual((modules[0], sorted(modules)), ("app", ["app", "helper", "worker"]))

    def test_an_atom_may_be_the_name_of_a_file_that_is_no_such_module(self):
        self.write("limits.jasm", ".const MOST = 3\n")
        self.write("draft.jasm", program("ret ok", "other"))
        self.write("app.jasm", program('tail io:format("~w", [[limits, draft, shop]])'))
        for _ in range(2):  # the second build finds shop.jbc
            self.assertEqual(self.joist("build", "app.jasm", "-o", "shop.jbc").stderr, "")
        self.assertEqual(self.joist("run", "shop.jbc").stdout, "[limits,draft,shop]")
        self.write("app.jasm", program("tail draft:main([])"))
        self.assertIn("holds the module other, not draft",
                      self.joist("build", "app.jasm", "-o", "shop.jbc", code=2).stderr)

    def test_the_same_modules_give_the_same_bytes(self):
        self.build_service("-o", "first.jbc")
        self.build_service("-o", "second.jbc")
        self.joist("build", "first.jbc", "-o", "third.jbc")
        self.assertEqual(len({path.read_bytes() for path in self.folder.glob("*.jbc")}), 1)

    def test_a_bundle_is_found_by_the_name_of_its_first_module(self):
        self.write("src/inner.jasm", program("tail console:print(inner)", "inner"))
        outer = self.write("src/outer.jasm", program("tail inner:main([])", "outer"))
        self.joist("build", outer, "-o", "outer.jbc")
        self.assertEqual(self.output_of("tail outer:main([])"), "inner\n")

    def test_a_file_of_version_2_is_still_read(self):
        self.assertEqual(self.joist("run", FROZEN / "bundle-2.jbc", env=NO_ERLANG).stdout,
                         "[1,2,3]\n")
        self.refuses("run", FROZEN / "bundle-needing-otp-2.jbc", env=NO_ERLANG,
                     saying="needs an installed Erlang/OTP, for compile:forms/1")

    def test_one_that_asks_for_the_folders_of_otp_needs_it_installed(self):
        app = self.app("Root = call code:root_dir()\nThere = call filelib:is_dir(Root)\n"
                       "tail console:print(There)")
        needs = "needs an installed Erlang/OTP, for code:root_dir/0"
        self.assertIn(needs, self.joist("build", app, "-o", "out.jbc").stderr)
        self.assertEqual(self.joist("run", "out.jbc").stdout, "true\n")
        self.refuses("run", "out.jbc", env=NO_ERLANG, saying=f"out.jbc {needs}")
        self.refuses("build", app, "--executable", "-o", "out", saying=needs)
        self.refuses("build", self.app("tail compile:forms([])"), "-o", "out", env=NO_ERLANG,
                     saying="app.jasm:4:")
        self.assertFalse((self.folder / "out").exists())

    def test_erlang_needs_no_installed_otp_if_joist_has_what_it_calls(self):
        head = "-module(app). -export([main/1]).\n"
        beam = self.erlc(self.write("app.erl", head + "main([]) -> io:write(code:which(lists));\n"
                                                      "main(_) -> optional:f()."))
        self.assertEqual(self.joist("build", beam, "-o", "out.jbc").stderr,
                         "app.beam: warning: optional:f/0 was not found, so a call of it raises "
                         "undef\n")
        self.assertEqual(self.joist("run", "out.jbc").stdout, "preloaded")

    def test_an_erlang_application_comes_with_its_description_and_its_modules(self):
        beam = self.write_erlang_application()
        self.assertEqual(self.joist("build", beam, "-o", "first.jbc", env=NO_ERLANG).stderr, "")
        for file in [*self.folder.glob("*.beam"), self.folder / "shop.app"]:
            file.unlink()
        self.assertEqual(self.joist("run", "first.jbc", "--", "till", env=NO_ERLANG).stdout,
                         "{opened,42}")
        self.joist("check", "first.jbc")
        self.joist("build", "first.jbc", "-o", "second.jbc")
        self.assertEqual(len({path.read_bytes() for path in self.folder.glob("*.jbc")}), 1)

    def test_a_mistake_writes_nothing(self):
        helper = self.write("helper.jasm", HELPER)
        app = self.app("tail helper:main([])")
        for source in app, helper:
            self.refuses("build", app, "-o", source, saying="is one of the sources")
        self.assertEqual((self.folder / helper).read_text(), HELPER)
        self.refuses("build", app, "-o", "nowhere/out", saying="cannot write nowhere/out")
        self.refuses("build", self.app("tail helper:other()"), "-o", "out", saying="helper:other/0")
        self.write("worker.jasm", "nonsense")
        self.refuses("build", self.app("ret worker"), "-o", "out", saying="worker.jasm:1:")
        self.refuses("build", self.write("worker.jasm", WORKER), "--executable", "-o", "out",
                     saying="does not export main/1")
        self.assertFalse((self.folder / "out").exists())

    def test_a_damaged_bundle_is_refused(self):
        whole = (FROZEN / "bundle-2.jbc").read_bytes()

        def with_sections(sections):
            return self.write("bad.jbc", bundle_of(sections))

        self.refuses("run", self.write("bad.jbc", whole[:-1]), saying="checksum is wrong")
        nested = whole[:16]
        for sections, saying in [(b"", "section NEED is missing"),
                                 (b"NEED\1\0MODS\1\0", "it has no module"),
                                 (b"NEED\1\0MODS\2\x7f\0", "cannot fit"),
                                 (b"NEED\1\0MODS\x12\1\x10" + nested, "bad.jbc: error:"),
                                 (whole[16:] + b"FILE\7\2\1a\0\1a\0", "the same name"),
                                 (whole[16:] + b"OTPF\4\0\0\2\0", "neither 0 nor 1"),
                                 (whole[16:] + b"MORE\0", "unknown section MORE")]:
            self.refuses("run", with_sections(sections), saying=saying)
        self.joist("run", with_sections(whole[16:] + b"more\1\0"))
        self.refuses("check", with_sections(whole[16:] + b"FILE\x09\1\6a.beam\0"),
                     saying="bad.jbc: a.beam: error:")
        self.refuses("asm", "bad.jbc", "-o", "out", saying="a single module is needed")


class WithOtp(Built):
    """Bundles that hold modules of an installed OTP. Most of these tests install a false one."""

    BODY = ("{ok, _} = call application:ensure_all_started(extra)\nQueue = call queue:new()\n"
            "Answer = call extra:f()\nRelease = call erlang:system_info(otp_release)\n"
            'tail console:print(f"{Queue} {Answer} {Release}")')

    def info(self, item):
        return self.output_of(f"Text = call erlang:system_info({item})\ntail io:put_chars(Text)")

    def install(self, release, erts_version):
        """`extra` calls `deeper`, and its .app file names `named`. Nothing leads to `unused`."""
        root = self.folder / "otp"
        for application, module, function, body in [
                ("stdlib", "queue", "new", "ret installed"),
                ("extra", "extra", "f", "tail deeper:f()"), ("deeper", "deeper", "f", "ret deep"),
                ("named", "named", "f", "ret ok"), ("unused", "unused", "f", "ret ok")]:
            folder = root / "lib" / f"{application}-1" / "ebin"
            folder.mkdir(parents=True)
            (folder / f"{module}.jasm").write_text(
                f".module {module}\n.export {function}/0\nfn {function}()\n{body}\nend\n")
            needs = "named" if application == "extra" else ""
            (folder / f"{application}.app").write_text(
                f"{{application, {application}, [{{applications, [{needs}]}}]}}.")
        (root / "releases" / release).mkdir(parents=True)
        (root / f"erts-{erts_version}").mkdir()
        (self.folder / self.write("otp/bin/erl", "#!/bin/sh\nexit 1\n")).chmod(0o755)
        return {**os.environ, "PATH": str(root / "bin")}

    def held_files(self, bundle):
        return re.findall(r"OTP's file \"(.*)\"", self.joist("dis", bundle).stdout)

    def test_the_otp_that_joist_carries_gives_only_what_joist_lacks(self):
        release, version = self.info("otp_release"), self.info("version")
        installed = self.install(release, version)
        result = self.joist("build", self.app(self.BODY), "-o", "out.jbc", env=installed)
        self.assertEqual(result.stderr, "")
        self.assertEqual(self.held_files("out.jbc"), ["deeper.app", "deeper.jbc", "extra.app",
                         "extra.jbc", "named.app", "named.jbc", "stdlib.app"])
        for env in NO_ERLANG, installed:
            self.assertEqual(self.joist("run", "out.jbc", env=env).stdout,
                             f'{{[],[]}} deep "{release}"\n')
        self.joist("build", "out.jbc", "-o", "again.jbc", env=NO_ERLANG)
        self.assertEqual(len({path.read_bytes() for path in self.folder.glob("*.jbc")}), 1)

        # This is the file as a Joist that carries another release would have written it.
        own = b"%c%s%c%s" % (len(release), release.encode(), len(version), version.encode())
        sections = (self.folder / "out.jbc").read_bytes()[16:]
        self.assertEqual(sections.count(own), 1)
        self.write("other.jbc", bundle_of(sections.replace(own, own[:1] + b"1" + own[2:])))
        self.refuses("run", "other.jbc", env=NO_ERLANG, saying="of another OTP")

    def test_any_other_otp_gives_the_standard_library_too(self):
        installed = self.install("99", "1.0")
        body = ("Queue = call queue:new()\nAnswer = call extra:f()\n"
                "Sets = call code:which(sets)\nRelease = call erlang:system_info(otp_release)\n"
                'tail console:print(f"{Queue} {Answer} {Sets} {Release}")')
        self.joist("build", self.app(body), "-o", "out.jbc", env=installed)
        for bundle in "out.jbc", FROZEN / "bundle-with-otp-2.jbc":
            self.assertEqual(self.joist("run", bundle, env=NO_ERLANG).stdout,
                             'installed deep non_existing "99"\n')
        plain = self.app("Queue = call queue:new()\ntail console:print(Queue)")
        self.joist("build", plain, "--otp", "otp", "-o", "out.jbc", env=NO_ERLANG)
        self.assertEqual(self.joist("run", "out.jbc", env=NO_ERLANG).stdout, "installed\n")
        self.joist("build", plain, "-o", "out.jbc", env=installed)
        self.assertEqual(self.held_files("out.jbc"), [])

    @unittest.skipIf(IS_SANITIZED, "verifying a whole application would take long")
    def test_an_executable_of_erlang_holds_the_compiler(self):
        beam = self.erlc(self.write("app.erl", """-module(app). -export([main/1]).
            main(_) ->
                {ok, [compiler]} = application:ensure_all_started(compiler),
                {ok, Name, _} = compile:forms([{attribute, 1, module, m}]),
                io:write(Name)."""))
        self.assertEqual(self.joist("build", beam, "--executable", "-o", "app").stderr, "")
        result = subprocess.run([self.folder / "app"], env=NO_ERLANG, text=True,
                                capture_output=True, timeout=SECONDS_TO_HANG)
        self.assertEqual((result.stdout, result.stderr, result.returncode), ("m", "", 0))


@unittest.skipIf(IS_SANITIZED, "a sanitiser's runtime cannot be loaded from memory")
class Executables(Built):
    def execute(self, *command, code=0, env=NO_ERLANG):
        result = subprocess.run(command, cwd=self.folder, env=env, text=True, capture_output=True,
                                timeout=SECONDS_TO_HANG)
        self.assertEqual(result.returncode, code, result.stderr)
        return result

    def test_every_argument_is_the_program_s(self):
        self.build_service("--executable", "-o", "app")
        self.write("io.jasm", "no module is sought beside the executable")
        self.assertEqual(self.execute("./app", "--help", "--", "", "a b", code=7).stdout,
                         '["--help","--","","a b"]\n')

    def test_its_name_does_not_matter(self):
        self.build_service("--executable", "-o", "out")
        (self.folder / "out").rename(self.folder / "out.erl")
        self.assertEqual(self.execute("./out.erl", "a", code=7).stdout, '["a"]\n')

    def test_it_needs_only_the_c_library(self):
        apart = [shutil.which("unshare") or "unshare", "--map-root-user", "--mount", "--pid",
                 "--fork", "--mount-proc", "--root"]
        works = shutil.which("unshare") and subprocess.run([*apart, "/", "true"],
                                                           capture_output=True).returncode == 0
        need_of_kernel(works, "a namespace of mounts")
        self.build_service("--executable", "-o", "app")
        linked = subprocess.run(["ldd", JOIST], capture_output=True, text=True, check=True).stdout
        for file in re.findall(r"/\S*/(?:ld-|libc\.|libm\.)\S+", linked):
            copy = self.folder / Path(file).relative_to("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        (self.folder / "proc").mkdir()
        self.assertEqual(self.execute(*apart, self.folder, "/app", "a", code=7, env={}).stdout,
                         '["a"]\n')

    def test_its_children_inherit_nothing_of_the_launcher(self):
        app = self.app('Text = call os:cmd("/usr/bin/env; /bin/ls -l /proc/$PPID/fd")\n'
                       'tail io:put_chars(Text)')
        self.joist("build", app, "--executable", "-o", "app")
        output = self.execute("./app", env={"MARK": "1"}).stdout
        self.assertIn("MARK=1", output)
        self.assertIn("pipe:", output)
        self.assertNotRegex(output, "LD_|memfd")

    def test_a_file_that_is_cut_short_says_so(self):
        self.joist("build", self.app("ret ok"), "--executable", "-o", "app")
        os.truncate(self.folder / "app", (self.folder / "app").stat().st_size - 1000)
        self.assertIn("this file is damaged", self.execute("./app", code=2).stderr)


if __name__ == "__main__":
    unittest.main()
