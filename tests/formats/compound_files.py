"""Write compound files, Outlook messages and Excel 97 workbooks, for the tests and the fuzz targets."""

import io
import struct

import olefile
import xlwt

END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def chained(table, store, data, size):
    """Append `data` to `store` as a chain of sectors, and return its first."""
    first, count = len(table), -(-len(data) // size)
    if not count:
        return END
    table += [*range(first + 1, first + count), END]
    store += data.ljust(count * size, b"\0")
    return first


def compound(tree):
    """`tree` maps names to bytes, or to another such mapping."""
    table, sectors, small_table, small, entries = [], bytearray(), [], bytearray(), []

    def add(name, content):
        entry = {"name": name, "type": 1, "next": FREE, "child": FREE, "start": 0, "size": 0}
        number = len(entries)
        entries.append(entry)
        if isinstance(content, bytes):
            place = (small_table, small, content, 64) if len(content) < 4096 else (table, sectors, content, 512)
            entry.update(type=2, start=chained(*place), size=len(content))
            return number
        for item in content.items():
            child = add(*item)
            entries[child]["next"], entry["child"] = entry["child"], child
        return number

    def packed(entry):
        name = f"{entry['name']}\0".encode("utf-16-le")
        links = (FREE, entry["next"], entry["child"])
        return struct.pack("<64sHBB3I36xIQ", name, len(name), entry["type"], 1, *links, entry["start"], entry["size"])

    def numbers(values, count):
        return struct.pack(f"<{count}I", *values, *[FREE] * (count - len(values)))

    add("Root Entry", tree)
    entries[0].update(type=5, start=chained(table, sectors, bytes(small), 512), size=len(small))
    small_count = -(-len(small_table) // 128)
    small_start = chained(table, sectors, numbers(small_table, small_count * 128), 512)
    directory = chained(table, sectors, b"".join(map(packed, entries)), 512)
    own = range(len(table), len(table) + len(table) // 127 + 1)
    header = olefile.MAGIC + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<8I", len(own), directory, 0, 4096, small_start, small_count, END, 0)
    return header + numbers(own, 109) + sectors + numbers(table + [0xFFFFFFFD] * len(own), len(own) * 128)


def properties(values, header=8):
    """A str is kept as Unicode, bytes as binary, and a bytearray as text in the message's code page."""
    tree = {"__properties_version1.0": bytes(header)}
    for number, value in values.items():
        if isinstance(value, int):
            tree["__properties_version1.0"] += struct.pack("<HH4xI4x", 3, number, value)
        elif isinstance(value, str):
            tree[f"__substg1.0_{number:04X}001F"] = value.encode("utf-16-le")
        else:
            kind = {bytes: "0102", bytearray: "001E", dict: "000D"}[type(value)]
            tree[f"__substg1.0_{number:04X}{kind}"] = value if isinstance(value, dict) else bytes(value)
    return tree


def message(values=(), recipients=(), attachments=()):
    """Recipients are (type, name, address), and attachments (name, bytes or another message)."""
    tree = properties({0x001A: "IPM.Note", **dict(values)}, header=32)
    for index, (kind, name, address) in enumerate(recipients):
        tree[f"__recip_version1.0_#{index:08X}"] = properties({0x0C15: kind, 0x3001: name, 0x3003: address})
    for index, (name, content) in enumerate(attachments):
        tree[f"__attach_version1.0_#{index:08X}"] = properties({0x3707: name, 0x3701: content})
    return tree


def record(kind, data):
    return struct.pack("<HH", kind, len(data)) + data


def workbook(value="Figures", number_format="General", title="Q3", header="", records=b""):
    """Return the streams of a workbook with `value` in C7 of a hidden sheet, which ends with these records."""
    book = xlwt.Workbook()
    book.add_sheet("Sheet1")
    sheet = book.add_sheet(title)
    sheet.visibility, sheet.header_str = 1, header.encode()
    sheet.write(6, 2, value, xlwt.easyxf(num_format_str=number_format))
    book.save(file := io.BytesIO())
    stream = olefile.OleFileIO(file).openstream("Workbook").read()
    end = stream.rindex(b"\x0a\0\0\0")
    return {"Workbook": stream[:end] + records + stream[end:]}


def text_box(text, *, as_comment=False):
    shape = record(0x5D, struct.pack("<5H12x4x", 0x15, 18, 0x19 if as_comment else 6, 1, 0))
    box = record(0x1B6, struct.pack("<10xHH4x", len(text), 16))
    box += record(0x3C, b"\1" + text.encode("utf-16-le")) + record(0x3C, struct.pack("<8xH6x", len(text)))
    note = record(0x1C, struct.pack("<5H", 6, 2, 0, 1, 3) + b"\0Sam\0")
    return shape + box + (note if as_comment else b"")
