"""A real Kubernetes control plane on loopback, and a stand-in for a node.

There is no container runtime, so `Node` does what a kubelet would: it takes each pod, writes its
volumes into a folder, runs its command, reports its status and serves its log."""

import base64
import http.server
import json
import os
import re
import secrets
import ssl
import subprocess
import tempfile
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path

from support.case import hold_port, make_certificate, wait_for
from support.peers import service
from support.under_test import JOIST, SECONDS_TO_HANG

LOOPBACK = "127.0.0.1"


class ControlPlane:
    """etcd, the API server, and the controllers of Jobs and of garbage. `stack` is an ExitStack."""

    def __init__(self, stack):
        self.stack, self.children = stack, []
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        clients, peers, port = (stack.enter_context(hold_port()).getsockname()[1] for _ in range(3))
        self.url, self.token = f"https://{LOOPBACK}:{port}", secrets.token_hex()
        make_certificate(self.folder, "cluster", "-addext", f"subjectAltName=IP:{LOOPBACK}")
        certificate, key = self.folder / "cert.pem", self.folder / "key.pem"
        self.opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate)))
        (self.folder / "tokens.csv").write_text(f"{self.token},tester,1,system:masters\n")
        configuration = self.folder / "kubeconfig"
        configuration.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {
                "server": self.url, "certificate-authority": str(certificate)}}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}))
        self.environment = {
            **os.environ, "KUBECONFIG": str(configuration), "KUBECACHEDIR": str(self.folder),
            "PATH": f"{service('kubectl').parent}:{os.environ['PATH']}"}

        store, peer = f"http://{LOOPBACK}:{clients}", f"http://{LOOPBACK}:{peers}"
        self.start("etcd", "--data-dir=etcd", f"--listen-client-urls={store}",
                   f"--advertise-client-urls={store}", f"--listen-peer-urls={peer}",
                   "--unsafe-no-fsync")
        self.start("kube-apiserver", f"--etcd-servers={store}", f"--bind-address={LOOPBACK}",
                   f"--advertise-address={LOOPBACK}", f"--secure-port={port}",
                   f"--tls-cert-file={certificate}", f"--tls-private-key-file={key}",
                   "--token-auth-file=tokens.csv", f"--service-account-issuer={self.url}",
                   f"--service-account-key-file={certificate}",
                   f"--service-account-signing-key-file={key}",
                   "--endpoint-reconciler-type=none", "--disable-admission-plugins=ServiceAccount")
        wait_for(self.is_ready)
        self.start("kube-controller-manager", f"--kubeconfig={configuration}", "--secure-port=0",
                   "--controllers=job,garbagecollector", "--leader-elect=false")

    def start(self, name, *words):
        with open(self.folder / f"{name}.log", "w") as log:
            child = subprocess.Popen([service(name), *words], cwd=self.folder, stdout=log,
                                     stderr=log, stdin=subprocess.DEVNULL)
        self.stack.enter_context(child)
        self.stack.callback(child.kill)
        self.children.append((name, child))

    def is_ready(self):
        for name, child in self.children:
            assert child.poll() is None, (self.folder / f"{name}.log").read_text()[-3000:]
        try:
            return self.call("GET", "/api/v1/namespaces/default")
        except OSError:
            return False

    def call(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = urllib.request.Request(
            self.url + path, body and json.dumps(body).encode(), method=method,
            headers={"Authorization": f"Bearer {self.token}", "Content-Type": kind})
        with self.opener.open(request, timeout=SECONDS_TO_HANG) as reply:
            return json.load(reply)

    def objects(self, namespace, kind):
        group = "/apis/batch/v1" if kind == "jobs" else "/api/v1"
        return self.call("GET", f"{group}/namespaces/{namespace}/{kind}")["items"]


class Pod:
    def __init__(self, description, folder):
        metadata = description["metadata"]
        self.namespace, self.name = metadata["namespace"], metadata["name"]
        self.path = f"/api/v1/namespaces/{self.namespace}/pods/{self.name}"
        self.shard = int(metadata["annotations"]["batch.kubernetes.io/job-completion-index"])
        self.description, self.folder = description, folder
        self.log = folder / "log"
        self.log_start = 0
        self.child = self.status = None
        self.environment = {}
        # A test may set these.
        self.waiting = None
        self.restarts = 0
        self.breaks_log_after = None
        # The first reader of the log gets nothing past this text, as if it was rotated there.
        self.stalls_log_at = None

    def field(self, source):
        kind, key = re.fullmatch(r"metadata\.(\w+)\['(.+)'\]",
                                 source["fieldRef"]["fieldPath"]).groups()
        return self.description["metadata"][kind][key]

    def has_ended(self):
        return self.child is not None and self.child.poll() is not None


class Node:
    """`prepare` holds, for each namespace, a function that sees each new pod before it starts."""

    def __init__(self, plane, stack):
        self.plane, self.pods, self.prepare, self.failure = plane, {}, {}, None
        server = http.server.ThreadingHTTPServer((LOOPBACK, 0), self.log_handler())
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(plane.folder / "cert.pem", plane.folder / "key.pem")
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        plane.call("POST", "/api/v1/nodes", {"metadata": {"name": "node"}, "status": {
            "addresses": [{"type": "InternalIP", "address": LOOPBACK}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": server.server_address[1]}}}})
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.server_close)
        stack.callback(server.shutdown)
        self.is_over = threading.Event()
        self.thread = threading.Thread(target=self.run)
        self.thread.start()
        stack.callback(self.close)

    def close(self):
        self.is_over.set()
        self.thread.join()
        for pod in self.pods.values():
            if pod.child:
                pod.child.kill()
                pod.child.wait()

    def pods_in(self, namespace):
        found = [pod for pod in list(self.pods.values()) if pod.namespace == namespace]
        return sorted(found, key=lambda pod: pod.shard)

    def run(self):
        while not self.is_over.wait(0.1):
            try:
                for description in self.plane.call("GET", "/api/v1/pods")["items"]:
                    self.sync(description)
            except urllib.error.HTTPError as error:
                # The pod has just been deleted or changed, or the API server is busy.
                if error.code not in (404, 409, 429, 500, 503, 504):
                    self.failure = self.failure or error.read()

    def sync(self, description):
        name = description["metadata"]["name"]
        if name not in self.pods:
            pod = Pod(description, Path(tempfile.mkdtemp(dir=self.plane.folder)))
            self.prepare.get(pod.namespace, lambda pod: None)(pod)
            self.pods[name] = pod
        pod = self.pods[name]
        pod.description = description
        if "deletionTimestamp" in description["metadata"]:
            if pod.child and not pod.has_ended():
                return pod.child.terminate()
            self.report(pod)
            return self.plane.call("DELETE", pod.path, {"gracePeriodSeconds": 0})
        if "nodeName" not in description["spec"]:
            return self.plane.call("POST", f"{pod.path}/binding", {
                "metadata": {"name": name}, "target": {"kind": "Node", "name": "node"}})
        self.mount(pod)
        if not pod.child and not pod.waiting:
            self.launch(pod)
        self.report(pod)

    def mount(self, pod):
        spec = pod.description["spec"]
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        for mount in spec["containers"][0]["volumeMounts"]:
            volume, folder = volumes[mount["name"]], pod.folder / mount["mountPath"].lstrip("/")
            if "secret" in volume and not folder.exists():
                secret = self.plane.call("GET", f"/api/v1/namespaces/{pod.namespace}/secrets/"
                                         + volume["secret"]["secretName"])
                folder.mkdir(parents=True)
                for key, value in secret["data"].items():
                    (folder / key).write_bytes(base64.b64decode(value))
            folder.mkdir(parents=True, exist_ok=True)
            for item in volume.get("downwardAPI", {}).get("items", []):
                (folder / "new").write_text(pod.field(item))
                (folder / "new").replace(folder / item["path"])

    def launch(self, pod):
        container = pod.description["spec"]["containers"][0]
        variables = {entry["name"]: entry.get("value") or pod.field(entry["valueFrom"])
                     for entry in container["env"]}
        program, *words = [re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], word)
                           for word in container["command"]]
        assert program == "joist"
        words = [f"{pod.folder}{word}" if word.startswith("/") else word for word in words]
        with open(pod.log, "a") as log:
            pod.child = subprocess.Popen(
                [JOIST, *words], cwd=f"{pod.folder}{container['workingDir']}", stdout=log,
                stderr=log, stdin=subprocess.DEVNULL,
                env={**os.environ, **variables, **pod.environment})

    def report(self, pod):
        phase, state = "Running", {"running": {}}
        if not pod.child:
            phase, state = "Pending", {"waiting": {"reason": pod.waiting}}
        elif pod.has_ended():
            code = pod.child.returncode if pod.child.returncode >= 0 else 128 - pod.child.returncode
            phase = "Failed" if code else "Succeeded"
            state = {"terminated": {"exitCode": code, "reason": "Error" if code else "Completed"}}
        status = {"phase": phase, "containerStatuses": [{
            "name": "joist", "image": "", "imageID": "", "ready": phase == "Running",
            "restartCount": pod.restarts, "state": state}]}
        if status != pod.status:
            self.plane.call("PATCH", f"{pod.path}/status", {"status": status})
            pod.status = status

    def log_handler(node):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                pod = node.pods[self.path.split("/")[3]]
                limit, pod.breaks_log_after = pod.breaks_log_after, None
                mark, pod.stalls_log_at = pod.stalls_log_at, None
                self.send_response(200)
                self.end_headers()
                try:
                    self.stall(pod, mark) if mark else self.follow(pod, limit)
                except OSError:
                    pass

            def stall(self, pod, mark):
                text = wait_for(lambda: re.match(rf"(?s).*?{mark}.*?\n", pod.log.read_text()))[0]
                pod.log_start = len(text.encode())
                self.wfile.write(text.encode())
                self.rfile.read()

            def follow(self, pod, limit):
                with open(pod.log, "rb") as log:
                    log.seek(pod.log_start)
                    while not node.is_over.is_set():
                        had_ended = pod.has_ended()
                        self.wfile.write(log.read(limit and limit - log.tell()))
                        if had_ended or log.tell() == limit or "follow" not in self.path:
                            return
                        time.sleep(0.02)

            def log_message(self, *ignored):
                pass
        return Handler
