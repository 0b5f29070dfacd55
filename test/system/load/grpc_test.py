"""gRPC in load tests:  grpc_test.py JOIST"""

import re
import shutil
import subprocess
import unittest

from support.case import make_certificate, wait_for
from support.load_case import LoadCase, script
from support.peers import service
from support.under_test import JOIST, ROOT
from support.web_servers import find_program, reserve_port

FIXTURES = ROOT / "test" / "support" / "grpc"
LAB = '.proto "lab/lab.proto"'


def obey(order, options="#{}", step=None):
    return (f'call grpc:call({step or order}, Base, "lab.Lab/Obey", #{{text => "{order}"}}, '
            f"{options})")


def mirror(message):
    return f'call grpc:call(mirror, Base, "lab.Lab/Mirror", {message})'


class GrpcCase(LoadCase):
    def setUp(self):
        super().setUp()
        shutil.copytree(FIXTURES, self.folder, dirs_exist_ok=True)

    def start_lab(self, *words):
        child = self.launch(find_program("node", "Node.js"), "server.js", *words, stderr=None)
        self.url = f"grpc://127.0.0.1:{int(child.stdout.readline())}"

    def call(self, body, *words, head=LAB, **options):
        return self.run_script(self, body, *words, head=head, **options)

    def errors_by_step(self, summary):
        return {name: step["errors"] for name, step in summary["steps"].items() if step["errors"]}

    def reasons_for(self, lines, *words, **options):
        """Runs each line in an iteration of its own, in which it must raise an error."""
        clauses = "".join(f"{number} -> {line}\n" for number, line in enumerate(lines))
        body = (f"N = call load:iteration()\ntry\nswitch N\n{clauses}end\n"
                "catch\nerror:Reason -> call console:print(Reason)\nend")
        self.call(body, *words, settings=f"users 1, iterations {len(lines)}", **options)
        return self.printed()


class Messages(GrpcCase):
    def test_every_kind_of_field_goes_and_comes_back(self):
        self.start_lab()
        fields = """small => -5, signed => -9223372036854775808, large => 18446744073709551615,
            real => 0.1, rough => infinity, flag => true, user_name => "å", raw => <<0, 255>>,
            colour => 'GREEN', numbers => [1, 4294967295], notes => #{"a" => #{text => "b"}},
            maybe => 0, word => "", at => #{seconds => 7, nanos => 0},
            json => #{"list" => [1.0, null, true, "x", #{}]},
            packed => #{'@type' => "type.googleapis.com/lab.Note", text => "in"}"""
        self.call(f"""
            Sent = #{{{" ".join(fields.split())}}}
            {{ok, #{{status := ok, message := ^Sent}}}} = {mirror("Sent")}
            {{ok, #{{message := Empty}}}} = {mirror("#{maybe => nil}")}
            call console:print(Empty)
            Loose = #{{"small" => "150", userName => c"ann", colour => 7}}
            {{ok, #{{message := #{{colour := 7}}, trailers := #{{"x-hex" := Hex}}}}}} = \
                {mirror("Loose")}
            call console:print(Hex)""")
        self.assertEqual(self.printed(), [
            "#{colour => 'RED',flag => false,large => 0,notes => #{},numbers => [],raw => <<>>,"
            "real => 0.0,rough => 0.0,signed => 0,small => 0,user_name => <<>>}",
            "089601" "3a03616e6e" "4807"])

    def test_a_message_that_does_not_fit_is_the_scripts_fault(self):
        self.url = "grpc://127.0.0.1:%d" % reserve_port(self)
        cases = {
            "#{smal => 1}": "{no_such_field,'lab.Everything.smal'}",
            "#{small => 2147483648}": "{bad_field,{'lab.Everything.small',takes,int32}}",
            "#{large => -1}": "{bad_field,{'lab.Everything.large',takes,uint64}}",
            "#{user_name => <<255>>}": "{bad_field,{'lab.Everything.user_name',takes,string}}",
            "#{colour => blue}":
                "{bad_field,{'lab.Everything.colour',takes,'lab.Everything.Colour'}}",
            "#{numbers => 1}": "{bad_field,{'lab.Everything.numbers',takes,list}}",
            "#{word => a, inner => #{}}": "{second_of_oneof,'lab.Everything.choice'}",
            "#{packed => #{'@type' => x}}": "{no_such_type,x}",
            "[]": "{bad_message,{'lab.Everything',takes,map}}",
            "#{inner => " * 100 + "#{}" + "}" * 100: "{message_too_deep,'lab.Everything'}",
        }
        others = {
            'call grpc:call(a, Base, "lab.Lab/Miror", #{})': "{no_such_method,'lab.Lab/Miror'}",
            'call grpc:call(a, Base, "lab.Lab/Join", #{})': "{not_a_list,#{}}",
            obey("a", "#{expect => deadline_exceeded}"): "{bad_option,expect}",
            obey("a", "#{deadline => 1}"): "{bad_option,deadline}",
            obey("a", "#{metadata => #{te => x}}"): "{bad_header_name,te}",
            obey("a", "#{metadata => #{a => 'x\\ny'}}"): "{bad_header_value,'x\\ny'}",
        }
        self.assertEqual(self.reasons_for([*map(mirror, cases), *others], code=99),
                         [*cases.values(), *others.values()])


class Calls(GrpcCase):
    def test_metadata_and_the_deadline_are_sent(self):
        self.start_lab()
        options = '#{timeout => 1h, metadata => #{"X-User" => ann, "x-id-bin" => <<0, 1, 2>>}}'
        summary = self.call(f"""
            {{ok, Reply}} = {obey("metadata", options)}
            #{{headers := #{{"x-seen" := "ann AAEC"}}, message := #{{text := Text}}}} = Reply
            #{{trailers := #{{"x-sum-bin" := <<1, 2>>}}}} = Reply
            {{ok, #{{message := #{{text := "unzipped"}}}}}} = {obey("zipped")}
            call console:print(Text)""")
        self.assertRegex(self.printed()[0], r"^3\d{6}m$")
        self.assertEqual((summary["requests"], summary["connections"]), (2, 1))

    def test_default_headers_are_metadata_and_connections_can_be_new(self):
        self.start_lab()
        seen = '{ok, #{headers := #{"x-seen" := "bob undefined"}}} = ' + obey("metadata")
        summary = self.call(seen, "-H", "X-User: bob", "-H", "Connection: close",
                            settings="users 1, iterations 3, connections new")
        self.assertEqual((summary["succeeded"], summary["connections"]), (3, 3))

    def test_the_status_is_the_outcome(self):
        self.start_lab()
        summary = self.call(f"""
            {{ok, #{{status := not_found, details := "no å 100%"}}}} = {obey("missing")}
            {obey("missing", "#{expect => [ok, not_found]}", "allowed")}
            {obey("hello", "#{expect => not_found}")}
            {{ok, #{{status := unknown}}}} = {obey("strange")}
            {{error, timeout}} = {obey("late")}
            {{error, timeout}} = {obey("silent", "#{timeout => 20ms}")}
            """, "-t", "late p50 < 1h", code=99)
        self.assertEqual(self.errors_by_step(summary), {
            "missing": {"grpc_not_found": 1}, "hello": {"grpc_ok": 1}, "late": {"timeout": 1},
            "strange": {"grpc_unknown": 1}, "silent": {"timeout": 1}})
        self.assertFalse(summary["thresholds"][0]["passed"])

    def test_a_reply_that_breaks_the_protocol_fails_only_its_call(self):
        self.start_lab()
        causes = {"none": "bad_reply", "two": "bad_reply", "cut": "bad_reply",
                  "statusless": "bad_reply", "garbage": "bad_message", "huge": "message_too_large",
                  "proxy": "bad_status", "page": "not_grpc", "reset": "stream_reset"}
        lines = [f"{{error, _}} = {obey(order)}" for order in causes]
        summary = self.call("\n".join([*lines, f"{{ok, _}} = {obey('hello')}"]), code=99)
        self.assertEqual(self.errors_by_step(summary),
                         {order: {cause: 1} for order, cause in causes.items()})
        self.assertEqual(summary["connections"], 1)

    def test_a_refused_call_is_sent_again_and_a_goaway_brings_a_new_connection(self):
        self.start_lab()
        summary = self.call(f"""
            {{ok, #{{message := #{{text := "second try"}}}}}} = {obey("refuse")}
            {obey("goaway")}
            {obey("hello")}""")
        self.assertEqual((summary["succeeded"], summary["connections"]), (3, 2))
        self.assertGreaterEqual(summary["resent"], 1)

    def test_a_server_that_is_not_there_fails_the_test(self):
        self.url = "grpc://127.0.0.1:%d" % reserve_port(self)
        opening = '{error, connection_refused} = call grpc:open(chat, Base, "lab.Lab/Chat")'
        summary = self.call(f"{obey('hello')}\n{opening}", code=99)
        self.assertEqual(summary["errors"], {"connection_refused": 2})

    def test_tls_with_many_users(self):
        make_certificate(self.folder, "lab", "-addext", "subjectAltName=IP:127.0.0.1")
        self.start_lab("v1", "key.pem", "cert.pem")
        self.url = self.url.replace("grpc:", "grpcs:")
        summary = self.call(obey("hello"), "--cacert", "cert.pem", head="",
                            settings="users 5, iterations 100")
        self.assertEqual((summary["requests"], summary["failed"]), (100, 0))
        self.assertEqual(self.call(obey("hello"), code=99)["succeeded"], 0)


class Streams(GrpcCase):
    def test_each_kind_as_one_call(self):
        self.start_lab()
        summary = self.call("""
            Notes = [#{text => "a"}, #{text => "b"}]
            {ok, #{message := #{text := "a+b"}}} = call grpc:call(up, Base, "lab.Lab/Join", Notes)
            {ok, #{messages := ^Notes}} = call grpc:call(down, Base, "lab.Lab/Spell", #{text => ab})
            {ok, #{messages := ^Notes}} = call grpc:call(both, Base, "lab.Lab/Chat", Notes)
            {ok, #{messages := []}} = call grpc:call(both, Base, "/lab.Lab/Chat", [])""")
        self.assertEqual(summary["succeeded"], 4)

    def test_each_kind_message_by_message(self):
        self.start_lab()
        summary = self.call("""
            {ok, Up} = call grpc:open(up, Base, "lab.Lab/Join")
            {ok, Down} = call grpc:open(down, Base, "lab.Lab/Spell")
            {ok, Both} = call grpc:open(both, Base, "lab.Lab/Chat")
            ok = call grpc:send(Up, #{text => "a"})
            {ok, #{text := "x"}} = call grpc:request(first, Down, #{text => "xyz"})
            {ok, #{text := "z"}} = call grpc:await(last, Down, #{match => #{text => z}})
            done = call grpc:await(rest, Down, #{may_end => true})
            #{status := ok} = call grpc:info(Down)
            Noisy = #{text => "noisy"}
            {ok, ^Noisy} = call grpc:request(echo, Both, Noisy, #{match => Noisy})
            {ok, #{status := ok, messages := []}} = call grpc:finish(bye, Both)
            ok = call grpc:send(Up, #{text => "b"})
            {ok, #{message := #{text := "a+b"}}} = call grpc:finish(sum, Up)""")
        self.assertEqual((summary["requests"], summary["failed"]), (6, 0))
        self.assertEqual((summary["steps"]["up"]["requests"], summary["connections"]), (1, 1))

    def test_a_bad_status_counts_once_whether_or_not_the_script_meets_it(self):
        self.start_lab()
        summary = self.call("""
            {ok, Met} = call grpc:open(met, Base, "lab.Lab/Spell")
            call grpc:request(first, Met, #{text => "!"})
            {error, grpc_aborted} = call grpc:await(second, Met, #{may_end => true})
            {ok, Unmet} = call grpc:open(unmet, Base, "lab.Lab/Spell")
            call grpc:send(Unmet, #{text => "!"})
            @again:
            Info = call grpc:info(Unmet)
            #{status := aborted} = Info else @again""", code=99)
        self.assertEqual(self.errors_by_step(summary),
                         {"second": {"grpc_aborted": 1}, "unmet": {"grpc_aborted": 1}})

    def test_closing_cancels_and_a_deadline_ends_the_stream(self):
        self.start_lab()
        summary = self.call(f"""
            {{ok, S}} = call grpc:open(chat, Base, "lab.Lab/Chat")
            call grpc:request(watch, S, #{{text => "watch"}})
            ok = call grpc:close(S)
            {{ok, #{{message := #{{text := "8"}}}}}} = {obey("cancelled")}
            {{ok, S}} = call grpc:open(short, Base, "lab.Lab/Chat", #{{deadline => 20ms}}) else @out
            {{error, timeout}} = call grpc:await(never, S, #{{timeout => 1h}})
            @out:""", code=99)
        self.assertEqual(summary["errors"], {"timeout": 1})

    def test_a_long_stream_is_read_at_the_scripts_pace_or_refused_whole(self):
        self.start_lab()
        summary = self.call("""
            {ok, S} = call grpc:open(flood, Base, "lab.Lab/Flood")
            call grpc:send(S, #{text => 80})
            call load:think(50ms)
            @more:
            Got = call grpc:await(piece, S, #{may_end => true})
            done = Got else @more
            {error, body_too_large} = call grpc:call(all, Base, "lab.Lab/Flood", #{text => 80})
            Options = #{discard => true}
            {ok, _} = call grpc:call(none, Base, "lab.Lab/Flood", #{text => 80}, Options)
            """, "--max-body", "1MiB", "--timeout", "5m", code=99)
        self.assertEqual((summary["steps"]["piece"]["succeeded"], summary["failed"]), (81, 1))

    def test_misuse_is_the_scripts_fault(self):
        self.start_lab()
        opened = '{ok, S} = call grpc:open(a, Base, "lab.Lab/Spell")\n'
        reasons = self.reasons_for([
            opened + "call grpc:await(b, S)",
            opened + "call grpc:send(S, #{})\ncall grpc:send(S, #{})",
            opened + 'call grpc:request(b, S, #{}, #{match => "x"})',
            opened + "call ws:close(S)"], code=99)
        self.assertEqual([reason.split(",")[0] for reason in reasons],
                         ["{no_request_sent", "{sending_has_ended", "{bad_option", "{bad_stream"])


class Reflection(GrpcCase):
    def test_either_version_describes_a_service_once(self):
        for version in "v1", "v1alpha":
            self.start_lab(version)
            summary = self.call(f"""
                {{ok, #{{message := #{{text := "hello"}}}}}} = {obey("hello")}
                {{ok, #{{messages := [_, _]}}}} = \
                    call grpc:call(spell, Base, "lab.Lab/Spell", #{{text => ab}})
                """, head="", settings="users 1, iterations 3")
            self.assertEqual(summary["requests"], 6)
            self.assertEqual(summary["steps"]["reflection"]["requests"], 1)

    def test_whose_fault_a_failure_is(self):
        self.start_lab("v1")
        lines = [f'call grpc:call(a, Base, "{name}", #{{}})' for name in ("x.Y/Z", "lab.Lab/Z")]
        self.assertEqual(self.reasons_for(lines, head="", code=99),
                         ["{no_such_method,'x.Y/Z'}", "{no_such_method,'lab.Lab/Z'}"])
        summary = self.call('call grpc:call(a, Base, "lab.Damaged/Z", #{}, #{reflect => true})',
                            code=99)
        self.assertEqual(self.errors_by_step(summary), {"a": {"bad_reflection": 1}})
        self.start_lab("none")
        crash, = self.call(obey("hello"), head="", code=3)["crashes"]
        self.assertIn("no_reflection", crash["reason"])


class ProtoFiles(GrpcCase):
    def refuses_proto(self, text, saying):
        self.write("bad.proto", text)
        source = self.write("app.jasm", script("", '.proto "bad.proto"'))
        self.refuses("load", source, saying=saying)

    def test_mistakes_are_found_before_the_run(self):
        start = 'syntax = "proto3";\n'
        self.refuses_proto(start + "message A { int32 a = 1 }", 'bad.proto:2:25: error: Expected')
        self.refuses_proto(start + "message A { B b = 1; }", 'bad.proto:2:13: error: "B" is not')
        self.refuses_proto(start + 'import "no.proto";', "bad.proto:2:1: error: there is no file")
        self.refuses_proto(start + 'import "bad.proto";', "circle")
        self.refuses_proto("", "has no service")
        self.refuses_proto("// a\rmessage {", "bad.proto:2:9: error: ")
        self.refuses_proto("message A {" * 100_000, "more than 100 deep")
        self.refuses("load", self.write("app.jasm", script("", '.proto "no.proto"')),
                     saying="app.jasm:3:8: error: ")

    def test_imports_from_another_folder_in_a_file_from_windows(self):
        self.start_lab()
        self.write("own/api.proto", "\ufeff" + (self.folder / "lab/lab.proto").read_text()
                   .replace("\n", "\r\n"))
        (self.folder / "vendor").mkdir()
        (self.folder / "lab").rename(self.folder / "vendor/lab")
        self.call(obey("hello"), "--proto", "vendor", head='.proto "own/api.proto"')

    def test_a_missing_module_is_named(self):
        shutil.copy(JOIST, self.folder / "alone")
        result = subprocess.run(["./alone", "load", self.write("app.jasm", script("", LAB))],
                                cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(result.returncode, 2)
        self.assertIn("joist_protobuf.so", result.stderr)


class Scripts(GrpcCase):
    def test_debugging_shows_all_and_reports_hide_secrets(self):
        self.start_lab()
        body = obey("missing", '#{metadata => #{authorization => "Bearer s3cret"}}')
        self.call(f"{body}\n{obey('hello')}", "--debug")
        for text in ("* missing: CALL http://", "> authorization: Bearer s3cret",
                     "< grpc-status: 5", '< #{text => <<"hello">>}'):
            self.assertIn(text, self.last.stderr)
        summary = self.call(f"""{body}\n{mirror('#{small => "s3cret"}')}""", code=3)
        self.assertNotIn("s3cret", str(summary) + self.last.stdout + self.last.stderr)
        self.assertIn("lab.Everything.small", self.last.stdout)

    def test_a_scenario_can_be_erlang(self):
        self.start_lab()
        self.write("spell.erl", """-module(spell). -export([load_test/0, visit/0]).
            load_test() -> #{protos => ["lab/lab.proto"], scenarios => [{visit, [{iterations, 1}]}],
                             params => [base]}.
            visit() ->
                {ok, S} = grpc:open(spell, load:param(base), "lab.Lab/Spell"),
                ok = grpc:send(S, #{text => "abc"}),
                {ok, _} = grpc:await(b, S, #{match => fun(#{text := T}) -> T =:= <<"b">> end}),
                {ok, #{messages := [#{text := <<"c">>}]}} = grpc:finish(rest, S).""")
        summary = self.load(self.erlc("spell.erl"), "-e", f"base={self.url}")
        self.assertEqual(summary["succeeded"], 2)


class Etcd(GrpcCase):
    def setUp(self):
        super().setUp()
        self.url, peer = (f"http://127.0.0.1:{reserve_port(self)}" for _ in range(2))
        log = self.folder / "etcd.log"
        child = self.launch(service("etcd"), "--data-dir=etcd", f"--listen-client-urls={self.url}",
                            f"--advertise-client-urls={self.url}", f"--listen-peer-urls={peer}",
                            f"--initial-advertise-peer-urls={peer}",
                            f"--initial-cluster=default={peer}", "--heartbeat-interval=20",
                            "--election-timeout=200", "--unsafe-no-fsync",
                            stderr=self.enterContext(log.open("w")))
        wait_for(lambda: re.search("serving (insecure|client)", log.read_text())
                 or child.poll() is not None)
        self.assertIsNone(child.poll(), log.read_text())

    def test_puts_ranges_watches_and_a_snapshot(self):
        summary = self.call("""
            Key = call load:uuid()
            {ok, W} = call grpc:open(watch, Base, "etcdserverpb.Watch/Watch")
            {ok, #{created := true}} = call grpc:request(create, W, #{create => #{key => Key}})
            call grpc:call(put, Base, "etcdserverpb.KV/Put", #{key => Key, value => "v"})
            {ok, #{events := [#{type := 'PUT', kv := #{key := ^Key}}]}} = call grpc:await(event, W)
            Found = call grpc:call(get, Base, "etcdserverpb.KV/Range", #{key => Key})
            {ok, #{message := #{count := 1, kvs := [#{value := "v"}]}}} = Found
            Future = #{key => Key, revision => 1000000}
            call grpc:call(future, Base, "etcdserverpb.KV/Range", Future, #{expect => out_of_range})
            """, "--timeout", "5m", head='.proto "etcd.proto"', settings="users 4, iterations 20")
        self.assertEqual((summary["requests"], summary["failed"]), (100, 0))
        self.call('{ok, #{messages := [_ | _]}} = '
                  'call grpc:call(all, Base, "etcdserverpb.Maintenance/Snapshot", #{})',
                  "--timeout", "5m", head='.proto "etcd.proto"')


if __name__ == "__main__":
    unittest.main()
