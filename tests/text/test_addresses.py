import pytest

from gate.text.addresses import addresses_in


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ('"Doe, \\"J\\"" <j@a.example>; k@b.example', ["j@a.example", "k@b.example"]),
        ('"odd \\" one"@a.example', [""]),
        ('j@a.example, "never closed <k@a.example>', ["j@a.example", ""]),
        pytest.param('\\"x,' * 100_000 + "k@a.example", ["", ""], id="many escaped quotes"),
    ],
)
def test_what_does_not_parse_is_kept_as_an_empty_address(header, expected):
    assert addresses_in(header) == expected
