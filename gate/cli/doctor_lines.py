"""What each section of `gate doctor` yields."""

from typing import Literal

Level = Literal["ok", "note", "warning", "problem", "error"]
Line = tuple[Level, str]
