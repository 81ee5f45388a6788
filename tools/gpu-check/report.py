"""Runs the steps of the GPU check, counts them, and keeps all that they print in one file."""

import os
import subprocess
from pathlib import Path
from typing import Container, Mapping, Optional, Sequence

STEP_LIMIT_SECONDS = 900


class Report:
    def __init__(self, path: Path) -> None:
        self.path, self.passed, self.failed, self.skipped = path, 0, 0, 0
        path.write_text("")

    def log(self, text: str) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            print(text, file=file)

    def say(self, text: str) -> None:
        print(text, flush=True)
        self.log(text)

    def require(self, title: str, holds: bool, found: object) -> bool:
        self.passed, self.failed = self.passed + holds, self.failed + (not holds)
        self.say(f"{'ok    ' if holds else 'FAILED'} {title}: {found}")
        return holds

    def skip(self, title: str, reason: str) -> None:
        self.skipped += 1
        self.say(f"skip   {title}: {reason}")

    def step(
        self,
        title: str,
        statuses: Container[int],
        command: Sequence[object],
        env: Optional[Mapping[str, str]] = None,
    ) -> Optional[str]:
        """The command's output, or None unless it ends with one of the statuses."""
        words = [str(word) for word in command]
        try:
            result = subprocess.run(
                words,
                env={**os.environ, **(env or {})},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                timeout=STEP_LIMIT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            self.require(title, False, error)
            return None
        holds = result.returncode in statuses
        wanted = "" if holds else f", not one of {statuses}"
        self.require(title, holds, f"status {result.returncode}{wanted}")
        (self.log if holds else self.say)(f"$ {' '.join(words)}\n{result.stdout}{result.stderr}")
        return result.stdout if holds else None

    def finish(self) -> int:
        self.say(f"The whole report is {self.path}.")
        self.say(f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped")
        return int(self.failed > 0)
