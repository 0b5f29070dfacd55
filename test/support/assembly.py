"""Pieces of assembly, from which the Python tests put their programs together."""

from support.under_test import ROOT, SAMPLES

FIB = SAMPLES / "fib.jasm"
# The functions that the assembly programs under test/programs share.
HELPERS = f'.include "{ROOT / "test" / "programs" / "shared.jasm"}"\n'
SPIN = "fn spin()\ntail spin()\nend\n"
# Leaves a listening socket in L, and its number in Port.
LISTEN = ("R = call gen_tcp:listen(0, [binary, {active, false}, {ip, loopback}])\n"
          "match R, {ok, L}\nR = call inet:port(L)\nmatch R, {ok, Port}\n")
# Also prints that number, and leaves the first connection in S.
ACCEPT = LISTEN + "call console:print(Port)\nR = call gen_tcp:accept(L)\nmatch R, {ok, S}\n"


def program(body, name="app", more=""):
    """A module whose main/1 has that body, followed by the functions in `more`."""
    return f".module {name}\n.export main/1\nfn main(Args)\n{body}\nend\n{more}"


PRINTS_FOR_EVER = program('@again:\ncall console:print("line")\ngoto @again')
