"""`joist load --kubernetes`, against a real control plane:  kubernetes_test.py JOIST"""

import base64
import collections
import contextlib
import json
import random
import re
import signal
import subprocess
import threading
import time
import unittest

from support.case import wait_for
from support.cluster import ControlPlane, Node
from support.http_server import OK, reply
from support.load_case import LENIENT, PATIENT, LoadCase, script
from support.under_test import IS_SANITIZED, JOIST, SECONDS_TO_HANG

IMAGE = ("--image", "joist:test")
# libfaketime would also move the timers of the monotonic clock.
SLOW_CLOCK = """
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int clock_gettime(clockid_t clock, struct timespec* now) {
    const long result = syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME) now->tv_sec -= 3600;
    return (int)result;
}
"""
# The coordinator has one thread, so a sanitiser learns little from each further way to fail.
plain_build_only = unittest.skipIf(IS_SANITIZED, "the plain build runs it")


def meeting(count):
    """A function that holds its first callers until there are that many. Shards whose requests
    have met have run at the same time, however slow the machine is."""
    barrier, has_met = threading.Barrier(count), threading.Event()

    def meet():
        if not has_met.is_set():
            barrier.wait(SECONDS_TO_HANG)
            has_met.set()
    return meet


class Manifests(LoadCase):
    """These need no cluster, and no kubectl."""

    def dry_run(self, *words):
        return self.joist("load", *words, "--kubernetes", "2", *IMAGE, "--dry-run",
                          env={"PATH": ""}).stdout

    def test_all_that_may_be_secret_is_in_a_secret(self):
        self.write("users.csv", "name,password\nann,in-a-row\nbo,another\n")
        source = self.write("app.jasm", script("", '.feeder users = "users.csv"', "users 2"))
        *secrets, job = json.loads(self.dry_run(source, "-e", "base=in-a-flag"))["items"]
        self.assertEqual([item["kind"] for item in [*secrets, job]], ["Secret", "Job"])
        sent = b"".join(map(base64.b64decode, secrets[0]["data"].values()))
        for text in "in-a-row", "in-a-flag", ".scenario":
            self.assertIn(text.encode(), sent)
            self.assertNotIn(text, json.dumps(job))
        self.assertNotIn(str(self.folder).encode(), sent)

    def test_files_of_one_name_stay_apart_in_a_pod(self):
        server = self.serve()
        self.write("own/a", "own")
        self.write("test/a", "other")
        self.write("own/app.jasm", script(
            'A = call load:asset(a)\nB = call load:asset(b)\n'
            'call http:get(page, f"{Base}/{A}/{B}")', '.asset a = "a"\n.asset b = "../test/a"'))
        made = subprocess.run(
            [JOIST, "load", "app.jasm", "-e", f"base={server.url}", "-u", "1", "-n", "1", *LENIENT,
             *PATIENT, "--kubernetes", "1", *IMAGE, "--dry-run"], cwd=self.folder / "own",
            stdout=subprocess.PIPE, check=True, timeout=SECONDS_TO_HANG)
        for key, value in json.loads(made.stdout)["items"][0]["data"].items():
            self.write(f"payload-0/{key}", base64.b64decode(value))
        self.write("orders/order", '{"order": "unattended"}')
        self.joist("shard", ".", "--run", "run", "--shard", "0/1", "--shard-timeout", "5m")
        self.assertEqual([request.target for request in server.requests], ["/own/other"])

    def test_a_template_is_laid_over_the_pod(self):
        self.write("pod.json", '\ufeff{"spec": {"nodeSelector": {"pool": "load"}}}\r\n')
        made = self.dry_run("http://shop/", "--pod-template", "pod.json", "--pod-cpu", "4")
        spec = json.loads(made)["items"][-1]["spec"]["template"]["spec"]
        self.assertEqual(spec["nodeSelector"], {"pool": "load"})
        self.assertEqual(spec["containers"][0]["resources"]["requests"]["cpu"], "4")

    def test_mistakes_are_refused_before_anything_is_created(self):
        self.write("own.json", '{"spec": {"containers": []}}')
        self.write("far.jasm", script("", f'.feeder rows = "{self.folder}/rows.csv"', "users 2"))
        self.write("rows.csv", "a\n1\n2\n")
        self.write("huge", random.Random(1).randbytes(33 << 20))
        cluster = ("--kubernetes", "2", *IMAGE)
        for words, saying in [
                (("http://shop/", "--kubernetes", "2"), "--image"),
                (("http://shop/", *IMAGE), "--kubernetes"),
                (("http://shop/", "--dry-run"), "--kubernetes"),
                (("http://shop/", *cluster, "--shard", "1/2"), "--shard"),
                (("http://shop/", *cluster, "--debug"), "--debug"),
                (("http://shop/", *cluster, "-u", "1"), "too little for 2 shards"),
                (("http://shop/", *cluster, "--dry-run", "--html", "a.html"), "--html"),
                (("http://shop/", *cluster, "--pod-template", "own.json"), "/spec/containers"),
                (("http://shop/", *cluster, "--pod-template", "rows.csv"), "rows.csv"),
                (("http://shop/", *cluster, "--body-file", "huge"), "32"),
                (("http://shop/", *cluster, "--body-file", "/dev/null"), "only regular files"),
                (("far.jasm", *cluster), "a pod has no /"),
                (("http://shop/", *cluster), "needs kubectl")]:
            with self.subTest(words):
                self.refuses("load", *words, saying=saying, env={"PATH": ""})


class Cluster(LoadCase):
    @classmethod
    def setUpClass(cls):
        stack = cls.enterClassContext(contextlib.ExitStack())
        cls.plane = ControlPlane(stack)
        cls.node = Node(cls.plane, stack)

    def setUp(self):
        super().setUp()
        self.namespace = self.folder.name.lower().replace("_", "x")
        self.plane.call("POST", "/api/v1/namespaces", {"metadata": {
            "name": self.namespace,
            "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}})

    def tearDown(self):
        self.assertIsNone(self.node.failure)
        for pod in self.pods():
            self.assertNotIn("Sanitizer", pod.log.read_text() if pod.child else "")

    def pods(self):
        return self.node.pods_in(self.namespace)

    def on_pod(self, shard, **changes):
        def prepare(pod):
            if pod.shard == shard:
                vars(pod).update(changes)
        self.node.prepare[self.namespace] = prepare

    def begin(self, *words, shards=2):
        return self.launch(JOIST, "load", *words, "--kubernetes", str(shards), *IMAGE, *LENIENT,
                           "--namespace", self.namespace, "--json", "out.json", "-S", "1",
                           env=self.plane.environment)

    def finish(self, child, code):
        """Gives the JSON summary, once all that the run created has gone."""
        self.output, self.errors = child.communicate(timeout=SECONDS_TO_HANG)
        self.assertEqual(child.returncode, code, self.output + self.errors)
        self.assert_nothing_is_left()
        return json.loads((self.folder / "out.json").read_text())

    def assert_nothing_is_left(self):
        for kind in "jobs", "secrets":
            self.assertEqual(self.plane.objects(self.namespace, kind), [])
        wait_for(lambda: not self.plane.objects(self.namespace, "pods"))

    def under_way(self):
        """Starts a test that would go on for long, and waits until both shards send requests."""
        server = self.serve()
        child = self.begin(server.url, "-u", "2", "-d", "10m", "--think", "20ms")
        wait_for(lambda: len({request.peer for request in list(server.requests)}) == 2
                 or child.poll() is not None)
        return child

    def test_shards_share_the_work_and_start_together(self):
        came, set_ups, meet = [], [], meeting(3)

        def answer(request):
            is_set_up = request.target == "/set-up"
            if is_set_up and set_ups:
                # A shard that did not wait would send its load meanwhile.
                time.sleep(1)
            (set_ups if is_set_up else came).append((time.monotonic(), request.target))
            if not is_set_up:
                meet()
            return OK
        server = self.serve(answer)
        # The feeder is too large for one Secret, even compressed.
        noise = random.Random(1)
        self.write("data/rows.csv", "id,more\n" + "".join(
            f"{i},{noise.randbytes(200_000).hex()}\n" for i in range(6)))
        self.write("tests/helper.jasm", ".module helper\n.export id/1\nfn id(Row)\n"
                   'tail erlang:map_get("id", Row)\nend\n')
        self.write("tests/app.jasm", script(
            'Row = call load:next(rows)\nId = call helper:id(Row)\n'
            'call http:get(page, f"{Base}/{Id}")',
            '.feeder rows = "../data/rows.csv"\n.setup prepare/0\n.threshold requests == 6',
            "users 3, iterations 6",
            'fn prepare()\nBase = param base\ncall console:print("setting up")\n'
            'tail http:get(prepare, f"{Base}/set-up")\nend\n'))
        self.on_pod(1, breaks_log_after=150)
        summary = self.finish(
            self.begin(str(self.folder / "tests/app.jasm"), "-e", f"base={server.url}",
                       "--html", "out.html", *PATIENT, shards=3), 0)
        self.assertEqual(sorted(target for _, target in came), [f"/{i}" for i in range(6)])
        self.assertEqual(len(set_ups), 3)
        self.assertLess(max(set_ups), min(came))
        self.assertEqual((summary["verdict"], summary["requests"], summary["shards"]),
                         ("passed", 6, [0, 1, 2]))
        self.assertEqual(sorted(line for line in self.errors.splitlines() if "setting up" in line),
                         [f"shard {i}: setting up" for i in range(3)])
        self.assertNotIn("one shard", " ".join(summary["notes"]))
        self.assertIn("passed", (self.folder / "out.html").read_text().lower())

    @plain_build_only
    def test_a_log_that_stalls_when_it_is_rotated_is_opened_again(self):
        meet = meeting(2)
        server = self.serve(lambda request: meet() or OK)
        source = self.write("app.jasm", script(
            'call http:get(page, Base)\ncall console:print("after")', ".setup prepare/0",
            "users 2, iterations 2", 'fn prepare()\ntail console:print("before")\nend\n'))
        self.on_pod(1, stalls_log_at="before")
        summary = self.finish(self.begin(source, "-e", f"base={server.url}", *PATIENT), 0)
        self.assertEqual(summary["requests"], 2)
        self.assertEqual(re.findall("^shard 1: (before|after)$", self.errors, re.MULTILINE),
                         ["before", "after"])

    @plain_build_only
    def test_the_verdict_is_on_the_whole(self):
        # Each shard would pass by itself.
        counts, meet = collections.Counter(), meeting(2)

        def answer(request):
            meet()
            counts[request.peer] += 1
            return OK if counts[request.peer] == 3 else reply(status=500)
        summary = self.finish(self.begin(self.serve(answer).url, "-u", "2", "-n", "6", *PATIENT,
                                         "-t", "failed < 3"), 99)
        self.assertEqual(summary["reasons"], ["`failed < 3` was missed"])

    @unittest.skipIf(IS_SANITIZED, "a sanitiser must be the first library to load")
    def test_a_wrong_clock_is_allowed_for(self):
        self.shared_library("slow.so", self.write("slow.c", SLOW_CLOCK))
        self.on_pod(0, environment={"LD_PRELOAD": str(self.folder / "slow.so")})
        meet = meeting(3)
        server = self.serve(lambda request: meet() or OK)
        summary = self.finish(self.begin(server.url, "-u", "3", "-n", "6", *PATIENT, shards=3), 0)
        self.assertRegex("\n".join(summary["notes"]), r"the clock of shard 0 is -3[56]\d\d\.\d s")

    def assert_invalid(self, child, saying):
        summary = self.finish(child, 3)
        named = [reason for reason in summary["reasons"] if reason.startswith("shard ")]
        self.assertEqual(len(named), 1, summary["reasons"])
        self.assertRegex(named[0], rf"^shard 1 \(pod {self.pods()[1].name}\) {saying}")
        self.assertIn(named[0], " ".join(self.output.split()))
        return summary

    def test_a_shard_that_dies_is_named(self):
        child = self.under_way()
        self.pods()[1].child.kill()
        summary = self.assert_invalid(child, "died: .*exit code 137")
        self.assertEqual(summary["shards"], [0])
        self.joist("report", "out.json", code=3)

    @plain_build_only
    def test_a_shard_that_is_restarted_is_named(self):
        child = self.under_way()
        self.pods()[1].restarts = 1
        self.assert_invalid(child, "was restarted")

    @plain_build_only
    def test_a_shard_that_is_evicted_is_named(self):
        child = self.under_way()
        self.plane.call("DELETE", self.pods()[1].path)
        self.assert_invalid(child, "was (deleted or evicted|stopped by a signal)")

    @plain_build_only
    def test_a_shard_that_never_starts_is_named_and_no_load_is_sent(self):
        server = self.serve()
        self.on_pod(1, waiting="InvalidImageName")
        self.assert_invalid(self.begin(server.url), "never started: InvalidImageName")
        self.assertEqual(server.requests, [])

    @plain_build_only
    def test_a_shard_that_was_ready_still_tears_down(self):
        server = self.serve()
        self.on_pod(1, waiting="ContainerCreating")
        source = self.write("app.jasm", script(
            "call http:get(page, Base)", ".teardown tidy/0", "users 2",
            'fn tidy()\nBase = param base\ntail http:get(tidy, f"{Base}/tidy")\nend\n'))
        child = self.begin(source, "-e", f"base={server.url}")
        # Progress is shown every five seconds, and names the first shard that is not ready.
        while "shard 1: " not in (line := child.stderr.readline()):
            self.assertTrue(line)
        child.send_signal(signal.SIGINT)
        self.finish(child, 130)
        self.assertEqual([request.target for request in server.requests], ["/tidy"])

    @plain_build_only
    def test_shards_have_only_so_long_to_get_ready(self):
        self.node.prepare[self.namespace] = lambda pod: setattr(pod, "waiting", "ErrImagePull")
        summary = self.finish(self.begin("http://shop/", "--shard-timeout", "1s"), 3)
        for shard in 0, 1:
            self.assertRegex("\n".join(summary["reasons"]), rf"shard {shard} .*never started")

    def test_ctrl_c_gives_a_summary_and_cleans_up(self):
        child = self.under_way()
        child.send_signal(signal.SIGINT)
        summary = self.finish(child, 130)
        self.assertEqual((summary["verdict"], summary["shards"]), ("interrupted", [0, 1]))

    @plain_build_only
    def test_the_job_owns_the_secrets_in_case_the_coordinator_is_killed(self):
        child = self.under_way()
        child.kill()
        job, = self.plane.objects(self.namespace, "jobs")
        self.assertEqual(job["spec"]["ttlSecondsAfterFinished"], 600)
        self.kubectl("delete", "job", job["metadata"]["name"])
        wait_for(lambda: not self.plane.objects(self.namespace, "secrets"))

    @plain_build_only
    def test_a_refusal_is_shown_and_leaves_nothing(self):
        self.refuses("load", "http://shop/", "--kubernetes", "2", *IMAGE, "--pod-cpu", "lots",
                     "--namespace", self.namespace, saying="quantities must match",
                     env=self.plane.environment)
        self.assert_nothing_is_left()

    def kubectl(self, *words, **options):
        return subprocess.run(["kubectl", "--namespace", self.namespace, *words], check=True,
                              stdout=subprocess.PIPE, text=True, timeout=SECONDS_TO_HANG,
                              env=self.plane.environment, **options).stdout

    @plain_build_only
    def test_a_dry_run_makes_a_job_that_runs_by_itself(self):
        server = self.serve()
        manifest = self.joist("load", server.url, "-u", "2", "-n", "6", "--kubernetes", "2",
                              *IMAGE, *LENIENT, "--dry-run").stdout
        self.kubectl("create", "-f", "-", input=manifest)
        wait_for(lambda: self.plane.objects(self.namespace, "jobs")[0]["status"]
                 .get("succeeded") == 2)
        logs = [self.write(pod.name, self.kubectl("logs", pod.name)) for pod in self.pods()]
        # On a busy machine the shards may have missed each other, which is another verdict.
        merged = subprocess.run([JOIST, "report", *logs, "--json", "-"], cwd=self.folder,
                                capture_output=True, timeout=SECONDS_TO_HANG)
        self.assertEqual(json.loads(merged.stdout)["requests"], 6)


if __name__ == "__main__":
    unittest.main()
