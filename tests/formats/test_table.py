from importlib import import_module

import pytest

from gate.formats.collector import Collector
from gate.formats.table import FORMATS


@pytest.mark.parametrize("place", [place for _, _, place in FORMATS])
def test_every_row_names_a_parser(place):
    module, _, function = place.rpartition(".")
    assert callable(getattr(import_module(f"gate.formats.{module}"), function))


def test_one_more_row_holds_for_nested_data_too():
    collector = Collector("page", [("text", lambda text, _: text.startswith("SEALED"), "plain.read_locked"), *FORMATS])
    collector.read(b'<a href="data:text/plain;base64,U0VBTEVEIGVudmVsb3Bl">')
    assert [(unread.part, unread.rule) for unread in collector.unread] == [("inline data", "input.locked")]
