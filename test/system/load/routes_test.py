"""How a load test reaches its servers, and proves who it is:  routes_test.py JOIST"""

import base64
import os
import subprocess
import unittest

from support import http2_server as h2
from support.case import make_certificate
from support.http_server import OK, reply
from support.load_case import GET, PATIENT, LoadCase
from support.web_servers import reserve_port, start_nginx, start_tinyproxy

ONCE = ("-n", "1", *PATIENT)


def basic(credentials):
    return "Basic " + base64.b64encode(credentials.encode()).decode()


class RouteCase(LoadCase):
    def assert_kept(self, *secrets):
        """No secret is in what the last run wrote."""
        files = [path.read_text() for path in self.folder.glob("out.*")]
        for secret in secrets:
            self.assertNotIn(secret, "".join([self.last.stdout, self.last.stderr, *files]))


class Proxies(RouteCase):
    def test_clear_text_is_forwarded_and_the_rest_is_tunnelled(self):
        proxy = f"127.0.0.1:{start_tinyproxy(self)}"
        clear, secure = self.serve(), self.serve_tls()
        frames = h2.Http2Server(lambda request: h2.ok(request.id))
        self.addCleanup(frames.close)
        # tinyproxy closes after each reply without saying so, and only a PUT survives that surely.
        for url, words in (clear.url, ()), (secure.url, ()), (frames.url, ("--http", "2")):
            report = self.load(url + "/a?b", "--proxy", proxy, "--cacert", "cert.pem", "-u", 1,
                               "-n", 3, "-X", "PUT", "--body", "x", *PATIENT, *words)
            self.assertEqual(report["status"], {"200": 3})
            self.assertIn(f"the proxy http://{proxy}, which --proxy names", report["notes"][0])
        self.assertEqual([(r.target, r.body, "via" in r.headers) for r in clear.requests],
                         [("/a?b", b"x", True)] * 3)
        log = (self.folder / "proxy.log").read_text()
        self.assertEqual([log.count(f"CONNECT {url.split('//')[1]} ")
                          for url in (clear.url, secure.url, frames.url)], [0, 1, 1])

    def test_its_password_goes_only_to_the_proxy(self):
        port = start_tinyproxy(self, "BasicAuth ada hunter2")
        for server, failure in (self.serve(), "status"), (self.serve_tls(), "errors"):
            words = server.url, "-k", *ONCE, "--html", "out.html", "--proxy"
            self.load(*words, f"http://ada:hunter%32@127.0.0.1:{port}")
            self.assert_kept("hunter", basic("ada:hunter2"))
            self.assertNotIn("proxy-authorization", server.requests[0].headers)
            report = self.load(*words, f"http://127.0.0.1:{port}", code=99)
            self.assertIn(report[failure], [{"407": 1}, {"proxy_auth_required": 1}])
            self.assertEqual(len(server.requests), 1)

    def test_a_failure_of_the_proxy_is_not_the_servers(self):
        url = self.serve_tls().url
        for proxy, cause in [(f"127.0.0.1:{reserve_port(self)}", "proxy_unreachable"),
                             (self.serve(lambda _: reply(status=403)).url, "proxy_refused"),
                             (self.serve(lambda _: b"SSH-2.0\r\n").url, "proxy_refused"),
                             (self.serve(lambda _: None).url, "proxy_refused")]:
            self.assertEqual(self.load(url, *ONCE, "--proxy", proxy, code=99)["errors"], {cause: 1})

    def test_the_environment_names_proxies_and_their_exceptions(self):
        proxy, server = self.serve(), self.serve()

        def is_proxied(*words, url=server.url, **variables):
            before = len(proxy.requests)
            self.load(url, *ONCE, *words, env={**os.environ, **variables})
            return len(proxy.requests) > before

        self.assertTrue(is_proxied(http_proxy=proxy.url, url="http://shop.test/a"))
        self.assertEqual(proxy.requests[0].target, "http://shop.test/a")
        self.assertTrue(is_proxied(HTTP_PROXY=proxy.url))
        self.assertFalse(is_proxied(https_proxy=proxy.url))
        self.assertFalse(is_proxied("--proxy", "", http_proxy=proxy.url))
        self.assertFalse(is_proxied("--no-proxy", "*", http_proxy=proxy.url))
        self.assertFalse(is_proxied(http_proxy="socks5://127.0.0.1:1"))
        for hosts in "a.test, 127.0.0.1", "127.0.0.0/8", f"127.0.0.1:{server.port}":
            self.assertFalse(is_proxied(http_proxy=proxy.url, no_proxy=hosts), hosts)
        self.assertTrue(is_proxied(http_proxy=proxy.url,
                                   no_proxy="0.0.1,127.0.0.1:1,127.1.0.0/16,127.0.0.0/99,::1,:"))

    def test_a_domain_covers_only_the_names_under_it(self):
        proxy, server = self.serve(), self.serve()
        words = (f"http://www.shop.test:{server.port}", *ONCE, "--proxy", proxy.url, "--resolve",
                 f"www.shop.test:{server.port}:127.0.0.1", "--no-proxy")
        for hosts in "shop.test", ".SHOP.test", "*.shop.test", "www.shop.test":
            self.load(*words, hosts)
        self.assertEqual([len(server.requests), len(proxy.requests)], [4, 0])
        self.refuses("load", *words, "hop.test", saying="the proxy would look up www.shop.test")

    def test_one_that_cannot_be_used_is_refused_without_its_password(self):
        url = self.serve().url
        for text, saying in [("socks5://a:hunter2@127.0.0.1:1", "only http:// proxies"),
                             ("http://a:hunter2/@127.0.0.1:1", "not of the form")]:
            self.last = self.joist("load", url, "--proxy", text, code=2)
            self.assertIn(saying, self.last.stderr)
            self.assert_kept("hunter2")
        self.refuses("load", "http://shop.test/", saying="the proxy in http_proxy: only http://",
                     env={**os.environ, "http_proxy": "socks5://127.0.0.1:1"})


class Addresses(RouteCase):
    def test_a_fixed_address_keeps_the_name_for_http_and_tls(self):
        server = self.serve_tls(names="DNS:shop.test", port=reserve_port(self))
        place = f"shop.test:{server.port}"
        self.load(f"https://{place}/", *ONCE, "--cacert", "cert.pem", "--resolve",
                  f"{place}:127.0.0.2,127.0.0.1")
        self.assertEqual(server.requests[0].headers["host"], place)
        for text, saying in [("shop.test:127.0.0.1", "is not HOST:PORT:ADDRESS"),
                             ("shop.test:99999:127.0.0.1", "is not HOST:PORT:ADDRESS"),
                             ("shop.test:80:localhost", "not an IP address"),
                             ("shop.test:80:127.0.0.1,", "not an IP address")]:
            self.refuses("load", server.url, "--resolve", text, saying=saying)

    def test_a_unix_socket_carries_every_protocol(self):
        make_certificate(self.folder, "test", "-addext", "subjectAltName=DNS:shop.test")
        start_nginx(self, """ssl_certificate cert.pem; ssl_certificate_key key.pem;
            server { listen unix:one backlog=1; listen unix:two http2; listen unix:tls ssl http2;
                     if ($host != shop.test) { return 400; } return 200; }""")
        for scheme, path, words in ("http", "one", ()), ("http", "two", ("--http", "2")), (
                "https", "tls", ("--cacert", "cert.pem")):
            report = self.load(f"{scheme}://shop.test/", "--unix-socket", path, "-u", 20, "-n", 40,
                               *PATIENT, *words)
            self.assertEqual(report["status"], {"200": 40})
        self.refuses("load", "http://shop.test/", "--unix-socket", "cert.pem",
                     saying="there is no socket at `cert.pem`")


class Credentials(RouteCase):
    def test_a_client_certificate_is_presented(self):
        (self.folder / "client").mkdir()
        make_certificate(self.folder / "client", "ada")
        make_certificate(self.folder, "test")
        subprocess.run("openssl pkey -in key.pem -aes128 -passout pass:hunter2 -out locked.pem"
                       .split(), cwd=self.folder / "client", check=True)
        port = reserve_port(self)
        start_nginx(self, f"""server {{ listen 127.0.0.1:{port} ssl http2;
            ssl_certificate cert.pem; ssl_certificate_key key.pem;
            ssl_client_certificate client/cert.pem; ssl_verify_client on; return 200; }}""")
        words = f"https://127.0.0.1:{port}/", "-k", *ONCE
        certificate = "--cert", "client/cert.pem"
        self.assertEqual(self.load(*words, code=99)["status"], {"400": 1})
        self.load(*words, *certificate, "--key", "client/key.pem")
        self.load(*words, *certificate, "--key", "client/locked.pem", "--key-password", "hunter2")
        for key in "key.pem", "client/locked.pem", "absent.pem":
            self.refuses("load", *words, *certificate, "--key", key, saying=f"key from {key}")
        self.refuses("load", *words, "--cert", "nginx.conf", saying="in PEM from nginx.conf")
        self.refuses("load", *words, "--key", "key.pem", saying="--cert")

    def test_basic_authentication_is_sent_and_not_shown(self):
        server = self.serve(lambda _: reply(status=500))
        secret_url = server.url.replace("//", "//ada:hunter2@:%2F@")
        for run in [
            lambda *more: self.load(secret_url, *ONCE, *more, code=99),
            lambda *more: self.load(server.url, "--basic-auth", "ada:hunter2@:/", *ONCE, *more,
                                    code=99),
            lambda *more: self.run_script(server, GET, "--basic-auth", "ada:hunter2@:/", *more,
                                          code=99),
            lambda *more: self.run_script(server, f'call http:get(a, "{secret_url}/")', *more,
                                          code=99),
            lambda *more: self.run_script(
                server, 'call http:get(a, Base, #{basic_auth => {ada, "hunter2@:/"}})', *more,
                code=99),
        ]:
            run("--html", "out.html")
            sent = server.requests.pop().headers["authorization"]
            self.assertEqual(sent, basic("ada:hunter2@:/"))
            self.assert_kept("hunter2", basic("ada:hunter2@:/"))
        for words in (server.url, "--basic-auth", "hunter2"), (secret_url.replace("%2F", "/"),):
            self.last = self.joist("load", *words, code=2)
            self.assert_kept("hunter2")

    def test_a_password_stays_with_its_request_and_its_origin(self):
        other = self.serve()
        places = {"/a": "/b", "/b": other.url}
        server = self.serve(lambda r: reply(status=302, headers=f"Location: {places[r.target]}\r\n")
                            if r.target in places else OK)
        secret_url = server.url.replace("//", "//ada:hunter2@")
        self.run_script(server, f'call http:get(a, "{secret_url}/a")\n{GET}')
        self.assertEqual([r.headers.get("authorization") for r in server.requests + other.requests],
                         [basic("ada:hunter2")] * 2 + [None] * 2)


if __name__ == "__main__":
    unittest.main()
