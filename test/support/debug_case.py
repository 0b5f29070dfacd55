"""The base of the tests of `joist debug`."""

import re
import subprocess
import threading

from support.case import Case
from support.under_test import JOIST, SECONDS_TO_HANG

PROMPT = "(joist) "


def line_of(text, words):
    """The number of the first line of the text that has those words."""
    return next(number for number, line in enumerate(text.splitlines(), 1) if words in line)


def lines_shown(answers):
    """The number of the line of source that each answer ends with."""
    return [int(re.findall(r"^ +(\d+) \|", answer, re.MULTILINE)[-1]) for answer in answers]


class DebugCase(Case):
    def debug(self, commands, *words, code=0, **options):
        """Gives what is shown at the start, and then the answer to each of the commands, which
        have semicolons between them. What went to standard error is left in `self.errors`."""
        script = "".join(command.strip() + "\n" for command in commands.split(";"))
        result = self.joist("debug", *words, input=script, code=code, **options)
        self.errors = result.stderr
        first, *rest = result.stdout.split(PROMPT)
        return [first, *(answer.partition("\n")[2] for answer in rest)]

    def converse(self, *words):
        """Starts the debugger. Gives it, with a function that sends it commands and then gives the
        first line of its output that has some text."""
        child = self.launch(JOIST, "debug", *words, stdin=subprocess.PIPE, stderr=subprocess.STDOUT)
        watchdog = threading.Timer(SECONDS_TO_HANG, child.kill)
        watchdog.start()
        self.addCleanup(watchdog.cancel)

        def say(commands, until):
            child.stdin.write(commands)
            child.stdin.flush()
            for line in child.stdout:
                if until in line:
                    return line
            self.fail(f"it never said {until}")
        return child, say
