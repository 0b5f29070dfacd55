"""Fuzzes the parsers:  run_fuzzer.py JOIST FUZZER [SECONDS [TARGET...]]

Without SECONDS, each target makes a fixed number of runs from a fixed seed. With them, it keeps its
corpus beside FUZZER for the next time. Both first replay found/TARGET, which holds the inputs that
once showed a fault. A new one is left beside FUZZER.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
JOIST, FUZZER = (Path(word).resolve() for word in sys.argv[1:3])
SECONDS = sys.argv[3] if len(sys.argv) > 3 else None
PROGRAMS = [program for folder in ("interpreter", "language", "processes")
            for program in sorted((ROOT / "test" / "programs" / folder).glob("*.jasm"))]


def assembly_seeds(folder):
    for source in [*PROGRAMS, *(ROOT / "samples").rglob("*.jasm")]:
        (folder / source.name).write_bytes(source.read_bytes())


def editor_seeds(folder):
    for source in (ROOT / "samples").glob("*.jasm"):
        (folder / source.name).write_bytes(source.read_bytes())
    place = {"line": 1, "character": 3}
    params = {"capabilities": {}, "position": place,
              "textDocument": {"uri": "file:///absent/a%20b.jasm", "version": 1,
                               "text": ".module a\r\nfn f()\ntail a:f(\ud83d\ude00\ud83d)\nend"},
              "contentChanges": [{"range": {"start": place, "end": place}, "text": "g"}]}
    methods = ["initialize", *(f"textDocument/{name}" for name in (
        "didOpen", "didChange", "definition", "completion", "formatting", "didClose")), "shutdown"]
    bodies = [json.dumps({"jsonrpc": "2.0", "method": method, "params": params,
                          **({} if "did" in method else {"id": 1})}) for method in methods]
    (folder / "session").write_bytes(
        "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies).encode())


def bytecode_seeds(folder):
    for bundle in ROOT.glob("test/frozen/bytecode/bundle-*.jbc"):
        (folder / bundle.name).write_bytes(bundle.read_bytes())
    for source in [*PROGRAMS, ROOT / "samples" / "load" / "journey.jasm"]:
        subprocess.run([JOIST, "asm", source, "-o", folder / f"{source.stem}.jbc"], check=True)


def beam_seeds(folder):
    names = ["binary_parse", "calculator", "json_text", "map_ops", "nbody", "selective_receive",
             "supervision", "timers"]
    workloads = ROOT / "tools" / "scripts" / "bench" / "workloads"
    sources = [workloads / f"{name}.erl" for name in names]
    subprocess.run(["erlc", "-W0", "+deterministic", "-o", folder, *sources], check=True)


def command_seeds(folder):
    commands = ["break app.jasm:12", "b 'Elixir.App':f/2 % why", "mailbox <0.3.0>, 10\r"]
    for number, command in enumerate(commands):
        (folder / str(number)).write_text(command)


def term_seeds(folder):
    terms = """[a, 'å', 1, -300, 1 bsl 70, -(1 bsl 3000), 2.5, "text", [1 | 2], <<1, 2:3>>,
        binary:copy(<<7>>, 70), {a, {}, [b]}, #{a => 1, {1.0} => []}, self(), make_ref(),
        hd(erlang:ports()), fun lists:sort/1, fun() -> 1 end, maps:from_keys(lists:seq(1, 40), x),
        erlang:make_tuple(300, [])]"""
    write = (f"[file:write_file(integer_to_list(erlang:phash2({{T, O}})), term_to_binary(T, O))"
             f" || T <- {terms}, O <- [[], [compressed], [{{minor_version, 0}}]]], halt().")
    subprocess.run(["erl", "-noshell", "-eval", write], cwd=folder, check=True)


def packet_seeds(folder):
    streams = [b"\0\0\0\2hi\0\1x", b"one\r\ntwo\n", b"\x30\x82\0\2ab\x1f\x81\1\0",
               b"GIOP\1\0\1\0\2\0\0\0hi", b"\1\1\0\1\0\2\1\0hi.", b"\3\0\0\6hi",
               b"GET http://host:80/path?q HTTP/1.1\r\nHTTP/1.0 200 OK\r\nOPTIONS * HTTP/1.1\n",
               b"Content-Length: 5\r\nX-Folded:  a\r\n\tb\r\n\r\n"]
    for kind in range(14):
        for number, stream in enumerate(streams):
            (folder / f"{kind}-{number}").write_bytes(bytes([kind, 0, 0]) + stream)


def stream_seeds(folder):
    streams = [b"\x01\x01a\x89\x01p\x80\x02\xc3\xa5\x82\x7e\0\x80" + bytes(128)
               + b"\x88\x03\x03\xe8x",
               b"\xef\xbb\xbfdata: a\r\ndata\revent: b\nid: 1\n\n: c\ndata:d\r\n\r\n",
               b"\0\0\0\0\2hi\0\0\0\0\0\1\0\0\0\x09\x78\x9c\x4b\4\0\0\x62\0\x62"]
    for kind, stream in enumerate(streams):
        (folder / str(kind)).write_bytes(bytes([kind, 0]) + stream)


def import_seeds(folder):
    (folder / "curl").write_text(
        "curl -sL 'http://a/b?c=%20' -H \"Authorization: Bearer $T\" -d $'{\"pin\": 1}\\n' ;\n"
        "curl ${B}/d -u e:f -F 'g=@h;type=i/j' | cat\n")
    (folder / "openapi").write_text(
        "openapi: 3.0.0\npaths: {'/a/{b}': {put: {parameters: [{in: path, name: b}], requestBody: "
        "{content: {application/json: {schema: {$ref: '#/c'}}}}}}}\n"
        "c: {properties: {d: {type: integer, minimum: 2}, e: {items: {$ref: '#/c'}}}}\n")
    form = '--b\r\nContent-Disposition: form-data; name="t"\r\n\r\nabcd1234\r\n--b--'
    entry = {"startedDateTime": "2030-01-01T00:00:00.5Z",
             "request": {"method": "POST", "url": "http://a/",
                         "postData": {"mimeType": "multipart/form-data; boundary=b", "text": form}},
             "response": {"status": 200, "content": {"text": '{"t": "abcd1234"}'}}}
    first = {**entry, "request": {"method": "GET", "url": "http://a/"}}
    (folder / "har").write_text(json.dumps({"log": {"entries": [first, entry]}}))


def selector_seeds(folder):
    page = """<!doctype html><title>a</title><!-- b --><script>"<input>"</script><svg><g/></svg>
        <table><td><input name=a value='1'></table><select><option value=2>c</select>
        <p class="d e" id=f>g<b lang=en-GB>h</b><meta name="a" value="&lt;">"""
    for number, selector in enumerate([
            "input[name=a]", "meta[name^='a' i]", r"p.d#\66  > b[lang|=en], td ~ *",
            ":nth-last-of-type(-2n + 3):not(.e, :only-child) + p"]):
        (folder / str(number)).write_text(f"{selector}\n{page}")


def feeder_seeds(folder):
    for number, text in enumerate([r'[{"a": [1, "],\""]}, 2.5]', '{"a": 1}\r\n\nnull\n',
                                   'a,b\n"1,""2",3\n', 'sep=\t\n1\t"2\n3"\n4"\t5']):
        (folder / str(number)).write_text(text)


def reply_seeds(folder):
    for number, fields in enumerate(["Content-Length: 2\r\nConnection: keep-alive",
                                     "Location: /a\r\nconnection: Close\r\ncontent-length: 0",
                                     "Set-Cookie: a=1\r\nEmpty: \r\nContent-Length: 12",
                                     "Transfer-Encoding: chunked"]):
        (folder / str(number)).write_bytes(
            f"HTTP/1.1 200 OK\r\n{fields}\r\n\r\n2\r\nok\r\n0\r\n\r\n".encode())


def route_seeds(folder):
    for number, text in enumerate(["http://ada:pass%40word@proxy.test:3128/", "[::1]:8080",
                                   ".shop.test:80, 10.0.0.0/8 fe80::/10,[fe80::1]:80,*",
                                   "shop.test:443:10.0.0.7,[::1]"]):
        (folder / str(number)).write_text(text)


# With the runs that each makes without SECONDS.
TARGETS = {
    "assembler": (assembly_seeds, 1000),
    "bytecode": (bytecode_seeds, 3000),
    "beam": (beam_seeds, 3000),
    "selectors": (selector_seeds, 5000),
    "feeders": (feeder_seeds, 5000),
    "external_term": (term_seeds, 20_000),
    "streams": (stream_seeds, 10_000),
    "http_reply": (reply_seeds, 20_000),
    "routes": (route_seeds, 10_000),
    "import": (import_seeds, 2000),
    "debugger": (command_seeds, 5000),
    "language_server": (editor_seeds, 200),
    "packets": (packet_seeds, 50_000),
}


def fuzz(target):
    write_seeds, runs = TARGETS[target]
    with tempfile.TemporaryDirectory() as scratch:
        corpus = FUZZER.parent / "corpus" / target if SECONDS else Path(scratch)
        corpus.mkdir(parents=True, exist_ok=True)
        write_seeds(corpus)
        extent = [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", f"-runs={runs}"]
        result = subprocess.run(
            [FUZZER, f"--target={target}", *extent, "-max_len=8192", "-timeout=60",
             "-rss_limit_mb=4096", f"-artifact_prefix={FUZZER.parent}/{target}-", corpus,
             *HERE.glob(f"found/{target}")], capture_output=True, text=True, errors="replace")
    lines = result.stderr.splitlines()
    print(f"{target}:", *lines[-2 if result.returncode == 0 else -60:], sep="\n", flush=True)
    return result.returncode == 0


if __name__ == "__main__":
    if unknown := set(sys.argv[4:]) - set(TARGETS):
        sys.exit(f"there is no target {min(unknown)}; there are {', '.join(TARGETS)}")
    with ThreadPoolExecutor(os.cpu_count() if SECONDS else 1) as pool:
        sys.exit(0 if all(list(pool.map(fuzz, sys.argv[4:] or TARGETS))) else 1)
