"""Arrange a pipeline so that it cannot leak: give a writer, a finisher and a reviewer only what the reader may have."""

from gate.cleanroom.briefing import Brief, brief
from gate.cleanroom.handing_off import Handoff, handoff
from gate.cleanroom.reviewing import Review, review

__all__ = ["Brief", "Handoff", "Review", "brief", "handoff", "review"]
