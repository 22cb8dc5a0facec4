"""Gather many small texts into a few parts, each text keeping the name of its own place."""

from gate.formats.collector import BREAK, Collector


class Sections:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._texts: dict[tuple[str, str | None], list[tuple[str, str]]] = {}

    def add(self, label: str, text: str, *, place: str = "", channel: str | None = None) -> None:
        if text and not text.isspace():
            self._texts.setdefault((label, channel), []).append((text, place or label))

    def close(self) -> None:
        for (label, channel), texts in self._texts.items():
            places: list[tuple[int, str]] = []
            offset, previous = 0, None
            for text, place in texts:
                if place != previous:
                    places.append((offset, self._collector.name(place)))
                offset, previous = offset + len(text) + len(BREAK), place
            joined = BREAK.join(text for text, _ in texts)
            self._collector.add(label, joined, places=places, channel=channel)
