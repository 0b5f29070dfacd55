"""Reads the machine code of the interpreter:  handlers_jump_test.py JOIST

A handler that called its successor instead of jumping to it would overflow the C++ stack in a long
slice. GCC gives no way to insist on the jump, so this checks that it was made.
"""

import re
import subprocess
import sys

listing = subprocess.check_output(["objdump", "-dC", "--no-show-raw-insn", sys.argv[1]], text=True)
functions = re.findall(r"^\w+ <void joist::(execute|slow_path)<(.*)>:\n((?:.+\n)+)", listing, re.M)
# A slow path calls its general form, which may be inlined and call anything. Each must still end
# in an indirect jump.
calls_a_handler = re.compile(r"\tcall\s+\*|\tblr\s|\t(call|bl)\s.*joist::(execute|slow_path)<")
jumps_on = re.compile(r"\t(notrack )?jmp\s+\*|\tbr\s")
faults = [name for kind, name, code in functions
          if (calls_a_handler.search(code) if kind == "execute"
              else not jumps_on.search(code) and ".cold" not in name)]
print(*faults, sep="\n")
print(f"{len(functions) - len(faults)} passed, {len(faults)} failed")
sys.exit(1 if faults or len(functions) < 500 else 0)
