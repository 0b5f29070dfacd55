"""`joist import`. Its scripts are judged by what a server receives:  import_test.py JOIST"""

import base64
import email.parser
import json
import random
import secrets
import shlex
import subprocess
import unittest
import urllib.parse

from support.http_server import OK, reply
from support.load_case import LoadCase

SITE = "https://shop.example"
FORM = "application/x-www-form-urlencoded"
AWKWARD = ['"', "\\", "{", "}", "{Reply}", "%", "\n", "\r\n", "\t", "'", "$(id)", "é", "\u202e",
           '"""', "\nend\n", "?MACRO", "\x01", " ", "a", "😀"]


def entry(second, method, url, status=200, headers=(), body=None, answer="", kind="text/html",
          reply_headers=(), **more):
    def pairs(items):
        return [{"name": name, "value": value} for name, value in dict(items).items()]
    request = {"method": method, "url": url if "://" in url else SITE + url,
               "headers": pairs({":authority": "shop.example", "User-Agent": "Browser",
                                 "Referer": SITE + "/?ticket=private", **dict(headers)})}
    if body:
        request["postData"] = {"mimeType": body[0], "text": body[1]}
    return {"startedDateTime": f"2030-01-01T12:00:{second:06.3f}+02:00", "time": 10,
            "request": request, **more,
            "response": {"status": status, "headers": pairs(reply_headers),
                         "content": {"mimeType": kind, "text": answer}}}


def har(*entries):
    return json.dumps({"log": {"version": "1.2", "entries": entries}})


def fields_of(text):
    return dict(urllib.parse.parse_qsl(text, keep_blank_values=True))


class ImportCase(LoadCase):
    def convert(self, text, *words):
        source = self.write("input", text)
        self.notes = self.joist("import", source, "-o", "app.jasm", *words).stderr
        self.joist("check", "--strict", "app.jasm")
        self.joist("fmt", "--check", "app.jasm")
        return (self.folder / "app.jasm").read_text()

    def replay(self, server, *words, code=0, **parameters):
        given = [word for name, value in parameters.items() for word in ("-e", f"{name}={value}")]
        self.summary = self.load("app.jasm", "--base", server.url, "-u", "1", "-n", "1", *given,
                                 *words, code=code)
        return server.requests

    def refuses_input(self, text, saying, *words):
        self.refuses("import", self.write("input", text), "-o", "app.jasm", *words, saying=saying)
        self.assertFalse((self.folder / "app.jasm").exists())


class Har(ImportCase):
    def test_a_visit_is_replayed_with_the_tokens_of_the_live_server(self):
        def page(csrf, nonce):
            return (f'<form><input type="hidden" name="csrf" value="{csrf}"></form>'
                    f'<script>window.nonce = "{nonce}";</script>')
        recorded = {"csrf": "recorded-csrf-1", "nonce": "recorded0nonce0123456789abcdef",
                    "token": "recorded-token-1", "xsrf": "recorded-xsrf-1="}
        bearer = {"Authorization": "Bearer recorded-token-1", "X-XSRF-Token": recorded["xsrf"]}
        source = self.convert(har(
            entry(0, "GET", "http://shop.example/", 301, reply_headers={"Location": SITE}),
            entry(0.01, "GET", "/login", answer=page(recorded["csrf"], recorded["nonce"]),
                  headers={"Cookie": "_ga=GA1.2; old_session=recorded-session"}),
            entry(0.02, "GET", "/app.js", kind="text/javascript"),
            entry(0.02, "GET", "/logo", _resourceType="image"),
            entry(0.03, "POST", "https://tracker.example/hit"),
            entry(0.17, "POST", "/login", 302, {"Origin": SITE},
                  (FORM, "user=ann&password=recorded+password&csrf=recorded-csrf-1"),
                  reply_headers={"Location": "/home", "Set-Cookie": "XSRF=recorded-xsrf-1%3D"}),
            entry(0.18, "GET", "/home", answer='{"auth": {"token": "recorded-token-1"}}'),
            entry(0.19, "POST", f"/orders?n={recorded['nonce']}", 201, bearer,
                  ("application/json", '{"items": [7], "note": null}'), '{"id": 7}'),
            entry(0.20, "PUT", "/orders/7", 404, bearer, ("application/json", '{"orderId": 7}')),
            entry(0.21, "GET", "/leave", 302, reply_headers={"Location": "https://sso.example/"})))
        self.assertNotRegex(source, "recorded|private|tracker|app.js|logo|sso")
        self.assertIn("load:think(150ms)", source)
        self.assertEqual(source.count("load:think"), 1)
        self.assertIn("-e password=...", self.notes)
        self.assertIn("https://tracker.example", self.notes)

        live = {name: secrets.token_hex(8) for name in recorded}
        answers = {
            "GET /login": reply(page(live["csrf"], live["nonce"]).encode()),
            "POST /login": reply(b"", 302,
                                 f"Location: /home\r\nSet-Cookie: XSRF={live['xsrf']}%3D\r\n"),
            "GET /home": reply(json.dumps({"auth": {"token": live["token"]}}).encode()),
            f"POST /orders?n={live['nonce']}": reply(b'{"id": 4242}', 201),
            "PUT /orders/4242": reply(b"", 404),
            "GET /leave": reply(b"", 302, "Location: /not-followed\r\n")}
        server = self.serve(lambda request: answers.get(f"{request.method} {request.target}"))
        _, login, _, order, change, _ = self.replay(server, password="p&w")
        self.assertEqual([f"{r.method} {r.target}" for r in server.requests], list(answers))
        self.assertEqual(fields_of(login.body.decode()),
                         {"user": "ann", "password": "p&w", "csrf": live["csrf"]})
        self.assertEqual(order.headers["authorization"], f"Bearer {live['token']}")
        self.assertEqual(order.headers["x-xsrf-token"], live["xsrf"] + "=")
        self.assertEqual(order.headers["user-agent"], "Browser")
        self.assertEqual(json.loads(order.body), {"items": [7], "note": None})
        self.assertEqual(json.loads(change.body), {"orderId": 4242})
        self.assertIn("put_orders", self.summary["steps"])

    def test_a_token_that_the_live_reply_lacks_fails_the_run(self):
        self.convert(har(entry(0, "GET", "/", answer='{"token": "abc12345"}'),
                         entry(0, "GET", "/a", headers={"X-Token": "abc12345"})))
        self.replay(self.serve(), code=99)
        self.assertEqual(self.summary["checks"]["token_found"]["failed"], 1)

    def test_no_secret_is_written(self):
        token = "eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln"
        source = self.convert(har(
            entry(0, "GET", f"/early/hidden-one?x={token}&api_key=hidden-two&author=ann"),
            entry(0, "POST", "/a", body=("application/json", json.dumps(
                {"password": "hidden-one", "pin": 987123, "credentials": {"a": ["hidden-3"]}}))),
            entry(0, "POST", "/b", body=("text/xml", "<a><Password>hidden-four</Password></a>")),
            entry(0, "POST", "/c", body=(FORM, 'data={"secret": "hidden-five"}')),
            entry(0, "GET", "https://me:hidden-six@shop.example/d",
                  headers={"X-Api-Key": "hidden-seven"})))
        self.assertNotRegex(source + self.notes, "hidden|eyJ|987123")
        self.assertIn("author=ann", source)

    def test_a_secret_inside_a_value_is_not_written(self):
        def tree(secret):
            return {"query": f'mutation {{ logIn(pin: "", password: "{secret}1") {{ token }} }}',
                    "inner": json.dumps({"deep": json.dumps({"secret": f"{secret}2"})}),
                    "next": f"https://shop.example/?token={secret}3&a=b",
                    "typed": "mutation M($password: String!) { logIn(password: $password) }",
                    "prose": "Session: morning yoga"}
        source = self.convert(har(entry(
            0, "POST", "/a;jsessionid=hidden4;v=1?to=%2Fb%3Fsig%3Dhidden5",
            headers={"X-From": "/c?api_key=hidden6"},
            body=("application/json", json.dumps(tree("hidden"))))))
        self.assertNotIn("hidden", source)
        request, = self.replay(self.serve(), password="x1", secret="x2", token="x3",
                               jsessionid="x4", sig="x5", api_key="x6")
        self.assertEqual(json.loads(request.body), tree("x"))
        self.assertEqual((request.target, request.headers["x-from"]),
                         ("/a;jsessionid=x4;v=1?to=%2Fb%3Fsig%3Dx5", "/c?api_key=x6"))

    def test_a_body_that_was_not_recorded_is_asked_for(self):
        self.convert(har(
            entry(0, "POST", "/", headers={"Content-Type": "multipart/form-data; boundary=b",
                                           "Content-Length": "4280"}),
            entry(0, "PUT", "/", headers={"Content-Length": "10"}),
            entry(0, "POST", "/", headers={"Content-Length": "0"})))
        self.assertEqual(self.notes.count("the recording lacks the body of request"), 2)
        self.refuses("load", "app.jasm", "--base", self.serve().url, saying="cannot read body-1")
        self.write("body-1.bin", "one")
        self.write("body-2.bin", "two")
        form, whole, empty = self.replay(self.serve())
        self.assertEqual([parts_of(form), whole.body, empty.body],
                         [[("file", "body-1.bin", b"one")], b"two", b""])

    def test_secrets_in_xml_are_not_written(self):
        def xml(secret):
            return (f'<s:Password Type="text">{secret}1,&amp;</s:Password>\n<auth:user>ann'
                    f'</auth:user><pwd token="{secret}2">\n <![CDATA[{secret}3<]]></pwd><pin/>1')
        source = self.convert(har(entry(0, "POST", "/", body=("text/xml", xml("hidden")))))
        self.assertNotIn("hidden", source)
        request, = self.replay(self.serve(), password="x1,&amp;", token="x2", pwd="x3<")
        self.assertEqual(request.body.decode(), xml("x"))

    def test_a_later_post_is_not_taken_for_the_hop_of_a_redirect(self):
        source = self.convert(har(entry(0, "GET", "/", 302, reply_headers={"Location": "/login"}),
                                  entry(0, "POST", "/login")))
        self.assertIn("post_login", source)

    def test_a_reply_may_be_cut_off_within_a_character(self):
        source = self.convert(har(
            entry(0, "POST", "/", body=("text/plain", "😀\\ud83d"), answer="\ude00😀\ud83d")))
        self.assertIn(r'"😀\\ud83d"', source)

    def test_a_landmark_holds_no_part_of_another_token(self):
        token = "abcdefgh0123456789abcdefgh"
        source = self.convert(har(entry(0, "GET", "/", answer=f'["hidden1234","{token}" and more'),
                                  entry(0, "GET", "/a", headers={"X-Token": token})))
        self.assertNotRegex(source, "1234|text_between")

    def test_recorded_text_stays_text(self):
        chance = random.Random(1)
        texts = ["".join(chance.choices(AWKWARD, k=8)) for _ in range(20)]
        entries = [entry(0, "GET", "/", answer='{"token": "abcdef0123456789"}')]
        for text in texts:
            entries += [
                entry(0, "POST", "/" + urllib.parse.quote(text, safe=""),
                      body=("text/plain", text + " abcdef0123456789")),
                entry(0, "POST", "/", body=(FORM, urllib.parse.urlencode({"a" + text: text}))),
                entry(0, "POST", "/", body=("application/json", json.dumps({"a" + text: [text]})))]
        self.convert(har(*entries))
        _, *requests = self.replay(self.serve(lambda request: reply(b'{"token": "live"}')))
        for text, raw, form, tree in zip(texts, *(requests[i::3] for i in range(3)), strict=True):
            self.assertEqual(urllib.parse.unquote(raw.target), "/" + text)
            self.assertEqual(raw.body.decode(), text + " live")
            self.assertEqual(fields_of(form.body.decode()), {"a" + text: text})
            self.assertEqual(json.loads(tree.body), {"a" + text: [text]})

    def test_an_upload_comes_from_a_file_beside_the_script(self):
        body = ('--b\r\nContent-Disposition: form-data; name="title"\r\n\r\nCat\r\n'
                '--b\r\nContent-Disposition: form-data; name="photo"; filename="../cat.png"\r\n'
                "Content-Type: image/png\r\n\r\n\r\n--b--\r\n")
        self.write("cat.png", b"\x89PNG")
        self.convert(har(entry(0, "POST", "/", body=("multipart/form-data; boundary=b", body))))
        request, = self.replay(self.serve())
        self.assertEqual(parts_of(request), [("title", None, b"Cat"),
                                             ("photo", "../cat.png", b"\x89PNG")])

    def test_other_hosts_can_be_kept(self):
        archive = har(entry(0, "GET", "/"), entry(1, "GET", "https://api.shop.example/cart"))
        self.assertIn('"https://api.shop.example/cart"',
                      self.convert("\ufeff" + archive, "--host", "api.shop.example"))

    def test_bad_input(self):
        for text, saying in [
                ("", "not a HAR file"), ('{"log": {}}', "`entries`"), ('{"log": [1,\n}', "line 2"),
                (har(), "no request"), (har({"request": {}}), "entry 1"),
                (har(entry(0, "GET", "/", headers={"A": "b\r\nC: d"})), "cannot be sent"),
                (har(entry(0, "GET /", "/")), "method"),
                ('{"a":' * 9999 + "1" + "}" * 9999, "deep"),
                (har(*[entry(0, "GET", "/")] * 2001), "more than 2000"),
                (har().encode("utf-16"), "UTF-8")]:
            with self.subTest(saying):
                self.refuses_input(text, saying)
        self.refuses_input(har(entry(0, "GET", "/")), "--host x is not in it", "--host", "x")


def parts_of(request):
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    return [(part.get_param("name", header="content-disposition"), part.get_filename(),
             part.get_payload(decode=True))
            for part in email.parser.BytesParser().parsebytes(head + request.body).get_payload()]


PETS = """
openapi: 3.0.3
servers: [{url: "https://{host}/v1/", variables: {host: {default: pets.example}}}]
security: [{bearer: []}]
paths:
  /pets/{petId}:
    parameters: [{name: petId, in: path, schema: {type: integer, minimum: 5}}]
    delete: {operationId: deletePet}
    get: {operationId: showPet, security: [{key: []}]}
  /pets:
    get:
      parameters:
        - {name: tag, in: query, required: true, example: [a b, "7"]}
        - {name: optional, in: query}
    post:
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    key: {type: apiKey, in: header, name: X-Client}
  schemas:
    Named: {properties: {name: {type: string, example: "010"}, id: {readOnly: true}}}
    Pet:
      allOf:
        - $ref: "#/components/schemas/Named"
        - properties:
            born: {type: string, format: date}
            kind: {enum: [cat, dog]}
            weight: {type: number, minimum: 0, maximum: 1, exclusiveMinimum: true,
                     exclusiveMaximum: true}
            friends: {type: array, items: {$ref: "#/components/schemas/Pet"}}
"""


class OpenApi(ImportCase):
    def test_each_operation_is_called_once(self):
        source = self.convert(PETS)
        self.assertIn('.base "https://pets.example"', source)
        self.assertEqual(self.convert("\ufeff" + PETS.replace("\n", "\r\n")), source)
        requests = self.replay(self.serve(), token="t", x_client="k")
        self.assertEqual([f"{r.method} {r.target}" for r in requests], [
            "POST /v1/pets", "GET /v1/pets?tag=a%20b&tag=7", "GET /v1/pets/5", "DELETE /v1/pets/5"])
        self.assertEqual(json.loads(requests[0].body), {
            "name": "010", "born": "2030-01-01", "kind": "cat", "weight": 0.5, "friends": []})
        self.assertEqual([(r.headers.get("authorization"), r.headers.get("x-client"))
                          for r in requests[1:3]], [("Bearer t", None), (None, "k")])
        self.assertIn("show_pet", self.summary["steps"])

    def test_parameters_are_sent_in_their_styles(self):
        def given(name, place, example, **more):
            return {"name": name, "in": place, "required": True, "example": example, **more}
        self.convert(json.dumps({
            "openapi": "3.1.0", "security": [{"b": []}],
            "components": {"securitySchemes": {"b": {"type": "http", "scheme": "bearer"}}},
            "paths": {"/a({id})": {"get": {"parameters": [given("id", "path", "x")]}},
                      "/b/{id}:go": {"get": {"parameters": [
                          given("id", "path", 5), given("Authorization", "header", "text"),
                          given("Accept", "header", "text"),
                          given("d", "query", {"k": 1}, style="deepObject"),
                          given("o", "query", {"k": 1}, explode=False),
                          given("p", "query", [1, 2], style="pipeDelimited")]}}}}))
        first, second = self.replay(self.serve(), token="t")
        self.assertEqual([first.target, second.target],
                         ["/a(x)", "/b/5:go?d%5Bk%5D=1&o=k%2C1&p=1%7C2"])
        self.assertEqual(second.headers["authorization"], "Bearer t")
        self.assertNotEqual(second.headers.get("accept"), "text")

    def test_swagger(self):
        self.convert(json.dumps({
            "swagger": "2.0", "basePath": "/api", "security": [{"b": []}],
            "securityDefinitions": {"b": {"type": "basic"}},
            "paths": {"/a": {"post": {"parameters": [
                {"name": "n", "in": "formData", "required": True, "type": "integer"}]}}}}))
        self.assertIn("--base URL", self.notes)
        request, = self.replay(self.serve(), user="u", password="p")
        self.assertEqual((request.target, request.body, request.headers["authorization"]),
                         ("/api/a", b"n=1", "Basic " + base64.b64encode(b"u:p").decode()))

    def test_bad_input(self):
        bomb = "openapi: 3\na0: &a0 [1]\n" + "".join(
            f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(12))
        for text, saying in [
                (PETS.replace('"#/components/schemas/Named"', "more.yaml"), "POST /pets: the $ref"),
                (PETS.replace("schemas/Named", "nothing"), "leads nowhere"),
                ("openapi: 3\npaths: [\n", "line 3"), ("openapi: 3\na: &a [*a]\n", "deep"),
                (bomb.replace("[1]", f"[{'x' * 9999}]"), "more than")]:
            with self.subTest(saying):
                self.refuses_input(text, saying)


class Curl(ImportCase):
    def test_the_request_is_the_one_that_curl_makes(self):
        self.write("body.bin", b"\xff\x00\n")
        for options in [
                "", "-sSL -XPUT -H 'X-A: b c' -H 'X-Empty;' -A Agent", "-d a=1 -d 'b=x%20y' -e /",
                "--data-urlencode 'q=a&b c' -G", "--json '{\"a\": [1, 2.5, true]}'",
                r"--data-raw $'a\n\x01\u00e9\'\xff' -H 'Content-Type: text/plain'",
                "--data-binary @body.bin", "-T body.bin", '-d "a\\"\\$b" \\\n -X PATCH | cat',
                ">out -d a=1 2>&1 -d b=2",
                r"""-F 'a="{\"b;\":\\1}"' -F 'c={};type=application/json;charset=UTF-8'""",
                "-F a=b -F 'f=@body.bin;type=image/png;filename=x.png' --form-string 'c=@d'"]:
            with self.subTest(options):
                server = self.serve(lambda request: OK)
                command = f"curl --noproxy '*' {shlex.quote(server.url + '/p?x=%2F')} {options}"
                subprocess.run(["bash", "-c", command], cwd=self.folder, check=True,
                               capture_output=True, env={"LANG": "C.UTF-8", "PATH": "/usr/bin"})
                self.convert(command.replace("--noproxy '*' ", "").replace("\n", "\r\n"))
                theirs, ours = map(self.essence, self.replay(server))
                self.assertEqual(ours, theirs)

    @staticmethod
    def essence(request):
        kind = request.headers.get("content-type", "").split(";")[0]
        body = (parts_of(request) if kind.startswith("multipart") else
                json.loads(request.body) if kind.endswith("json") else request.body)
        return (request.method, urllib.parse.unquote_plus(request.target), kind, body,
                [request.headers.get(name) for name in ("x-a", "referer")],
                any(name.startswith("x-empty") for name in request.headers))

    def test_a_form_that_a_browser_wrote_out_is_taken_apart(self):
        source = self.convert(
            "curl http://shop.example/ -H 'content-type: multipart/form-data; boundary=b' "
            r"""--data-raw $'--b\r\nContent-Disposition: form-data; name="password"\r\n\r\n"""
            r"""hidden\r\n--b\r\nContent-Disposition: form-data; name="a"; filename="cat.png"\r\n"""
            r"Content-Type: image/png\r\n\r\n\r\n--b--\r\n'")
        self.assertNotIn("hidden", source)
        self.write("cat.png", b"\x89PNG")
        request, = self.replay(self.serve(), password="p")
        self.assertEqual(parts_of(request), [("password", None, b"p"),
                                             ("a", "cat.png", b"\x89PNG")])

    def test_a_number_that_may_be_rounded_is_noted(self):
        self.convert("""curl http://a/ --json '{"sum": 123456789012345678901, "token": "t"}'""")
        self.assertIn("may have been rounded, in request 1", self.notes)

    def test_an_upload_to_a_folder_takes_the_name_of_its_file(self):
        self.assertIn('"/up/a%20b.txt"', self.convert("curl -T 'in/a b.txt' http://a/up/"))

    def test_a_variable_hides_no_other_cookie(self):
        source = self.convert('curl http://a/ http://a/b -A "$AGENT" -b "a=$ONE; b=hidden"')
        self.assertNotIn("hidden", source)
        request, _ = self.replay(self.serve(), agent="x", one="1", b_cookie="2")
        self.assertEqual((request.headers["cookie"], request.headers["user-agent"]),
                         ("a=1; b=2", "x"))

    def test_variables_and_secrets_become_parameters(self):
        source = self.convert('# 2\n$ curl -k "$API/a/${ID}" -H "Authorization: Bearer $TOKEN" ;\n'
                              "curl $API/b -u ann:hidden -b 'sid=hidden-too'\n")
        self.assertNotIn("hidden", source)
        self.assertIn("run `joist load` with -k", self.notes)
        first, second = self.replay(self.serve(), id="1/2", token="t", auth_user="bo", password="p",
                                    cookie="sid=s")
        self.assertEqual((first.target, first.headers["authorization"]), ("/a/1%2F2", "Bearer t"))
        self.assertEqual((second.headers["cookie"], second.headers["authorization"]),
                         ("sid=s", "Basic " + base64.b64encode(b"bo:p").decode()))

    def test_bad_input(self):
        for text, saying in [
                ("curl --digest http://a/", "--digest cannot be imported"), ("curl -H", "a value"),
                ("curl http://a/\nrm x", "line 2: this is not a curl"), ("curl 'a", "quote"),
                ("curl http://a/$(id)", "is not run"), ("curl -s", "no URL"),
                ("curl ftp://a/", "http or https"), ('curl ^"http://a/^"', "for bash"),
                ("curl -X $HOW http://a/", "`how` can stand for a value"),
                ("curl -F 'a=b;c' http://a/", "--form-string"),
                ("curl http://a/?b&c", "in quotes")]:
            with self.subTest(text):
                self.refuses_input(text, saying)


if __name__ == "__main__":
    unittest.main()
