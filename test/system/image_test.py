"""`tools/dev image`: the image is valid, and the program runs inside it:  image_test.py JOIST"""

import json
import shutil
import subprocess
import sys
import tarfile
import unittest
from pathlib import Path

from support.load_case import LENIENT, LoadCase
from support.skips import need_of_kernel, need_program
from support.under_test import JOIST, ROOT, SECONDS_TO_HANG

# A user namespace lets anyone change root. /proc is there as a container runtime would mount it.
ENTER = ("unshare", "--map-root-user", "--mount", "sh", "-c",
         'mount --rbind /proc "$0/proc" && mount --rbind /dev "$0/dev" && '
         'exec unshare --root "$0" --wd /tmp "$@"')


class Image(LoadCase):
    def unpack(self, *packages):
        need_program(shutil.which("umoci"), "umoci")
        need_of_kernel(subprocess.run([*ENTER, "/", "true"]).returncode == 0, "user namespaces")
        subprocess.run([sys.executable, "-B", ROOT / "tools/scripts/image/main.py",
                        Path(JOIST).parent, self.folder / "image.tar", *packages], check=True)
        with tarfile.open(self.folder / "image.tar") as archive:
            archive.extractall(self.folder / "layout")
        subprocess.run(["umoci", "unpack", "--rootless", "--image", "layout:latest", "bundle"],
                       cwd=self.folder, check=True)
        self.process = json.loads((self.folder / "bundle/config.json").read_text())["process"]
        self.work = self.folder / "bundle/rootfs/tmp"

    def inside(self, *words):
        """Runs the image's entry point, with nothing of this machine's but the kernel."""
        variables = dict(entry.split("=", 1) for entry in self.process["env"])
        result = subprocess.run([*ENTER, self.work.parent, self.process["args"][0], *words],
                                env=variables, capture_output=True, text=True,
                                timeout=SECONDS_TO_HANG)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def test_programs_and_load_tests_run_in_it(self):
        self.unpack()
        self.assertEqual(self.process["user"], {"uid": 65532, "gid": 65532})
        self.assertIn("fib(10) = 55", self.inside(
            "run", "/usr/local/share/doc/joist/samples/fib.jasm", "--", "10"))
        server = self.serve_tls(names="DNS:localhost")
        # A runtime provides the first, and the second stands for a public authority.
        (self.work / "../etc/hosts").write_text("127.0.0.1 localhost\n")
        with open(self.work / "../etc/ssl/certs/ca-certificates.crt", "a") as authorities:
            authorities.write((self.folder / "cert.pem").read_text())
        url = f"https://localhost:{server.port}/"
        summary = self.inside("load", url, "-u", "1", "-n", "2", *LENIENT, "--json", "-")
        self.assertEqual(json.loads(summary)["succeeded"], 2)

    def test_packages_bring_erlang(self):
        self.unpack("erlang-base")
        (self.work / "hello.erl").write_text(
            '-module(hello).\n-export([main/1]).\nmain(_) -> io:format("~w~n", [[hello]]).\n')
        self.assertEqual(self.inside("run", "hello.erl"), "[hello]\n")


if __name__ == "__main__":
    unittest.main()
