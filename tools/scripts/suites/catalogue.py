"""Which upstream suites judge Joist, and the jobs that run them."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from running import Job, command_for
from sources import fetch

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "bench"))
import peers  # noqa: E402

EMULATOR = """num_bif big small float op bs_construct bs_match_bin bs_match_int bs_match_misc
    bs_match_tail bs_bincomp bs_bit_binaries bs_utf binary list_bif tuple map fun guard exception
    receive process signal monitor timer_bif""".split()
STDLIB = """lists maps sets queue string unicode binary_module io ets gen_server gen_statem
    gen_event supervisor""".split()
# Modules that those call, besides their own.
HELPERS = """erts_test_utils random_iolist sets_test_lib error_logger_forwarder sys_sp1 sys_sp2
    dummy_h dummy1_h dummy_via format_status_* oc_* supervisor_1 supervisor_2 supervisor_3
    supervisor_4 supervisor_deadlock naughty_child random_unicode_list binref""".split()
ELIXIR = """enum stream list keyword map map_set range tuple access collectable string string_io
    regex base process task agent gen_server supervisor dynamic_supervisor registry""".split()


def compiled(sources: list[Path], out: Path, compiler: str = "erlc") -> None:
    """Once. A source that does not compile has no cases, on either VM."""
    out.mkdir(parents=True, exist_ok=True)
    for source in sources:
        stamp = out / f"{source.name}.done"
        if not stamp.exists() or stamp.stat().st_mtime < source.stat().st_mtime:
            subprocess.run([compiler, "-o", out, source], cwd=source.parent, capture_output=True)
            stamp.touch()


def driver(folder: Path) -> Path:
    compiled([HERE / "suite_case.erl"], folder / "driver")
    return folder / "driver" / "suite_case.beam"


def of_otp(folder: Path, part: str, names: list[str]) -> Iterator[Job]:
    tests = fetch("erlang", folder) / part / "test"
    out = folder / Path(part).name
    compiled([source for name in HELPERS for source in tests.glob(f"{name}.erl")], out)
    for name in names:
        suite = f"{name}_SUITE"
        compiled([tests / f"{suite}.erl"], out)
        listing = command_for(Job(suite, driver(folder), ("list", suite), (out,)), None)
        for path in subprocess.check_output(listing, text=True).splitlines():
            yield Job(suite, driver(folder), ("run", suite, str(tests), *path.split()), (out,))


def of_elixir(folder: Path) -> Iterator[Job]:
    root = fetch("elixir-lang", folder) / "lib" / "elixir"
    compiled([HERE / "suite_file.ex"], folder / "driver", "elixirc")
    installed = Path(shutil.which("elixir") or "").resolve().parents[1] / "lib"
    for name in ELIXIR:
        yield Job(name, folder / "driver" / "Elixir.SuiteFile.beam",
                  (f"test/elixir/{name}_test.exs",), tuple(sorted(installed.glob("*/ebin"))), root)


def of_getopt(folder: Path) -> Iterator[Job]:
    root = fetch("erlang-getopt", folder)
    compiled([root / "src" / "getopt.erl", root / "test" / "getopt_test.erl"], folder / "getopt")
    yield Job("getopt", driver(folder), ("eunit", "getopt_test"), (folder / "getopt",))


def of_compiler(folder: Path, release: int) -> Iterator[Job]:
    peer = peers.install(release)
    includes = [str(peer.library(name) / "include") for name in ("stdlib", "kernel")]
    for source in sorted((peer.library("stdlib") / "src").glob("*.erl")):
        yield Job(source.stem, driver(folder), ("compile", str(source), *includes),
                  otp=Path(peer.root()))


def of_gleam(folder: Path) -> Iterator[Job]:
    project = folder / "gleam"
    shutil.copytree(HERE / "gleam", project, dirs_exist_ok=True)
    subprocess.run([peers.install_tool("gleam"), "build"], cwd=project, check=True,
                   capture_output=True)
    yield Job("gleam", project / "build" / "dev" / "erlang" / "tour" / "ebin" / "tour.beam", ())


# Each with the function that prepares its jobs in a folder.
GROUPS: dict[str, Callable[[Path], Iterator[Job]]] = {
    "emulator": lambda folder: of_otp(folder, "erts/emulator", EMULATOR),
    "stdlib": lambda folder: of_otp(folder, "lib/stdlib", STDLIB),
    "elixir": of_elixir,
    "getopt": of_getopt,
    "compiler_25": lambda folder: of_compiler(folder, 25),
    "compiler_29": lambda folder: of_compiler(folder, 29),
    "gleam": of_gleam,
}
