"""A table as an xlsx file, in which text is never taken for a formula, a number or a date.

It is written a column at a time. openpyxl, a cell at a time, would take longer than the report.
"""

import io
from collections.abc import Mapping
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pyarrow as pa
import pyarrow.compute as pc

LONGEST_CELL = 32_767
_ROWS_AT_ONCE = 10_000
_USUAL_WIDTH = 14
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _LINKS = (
    f"{_SCHEMAS}/spreadsheetml/2006/main",
    f"{_SCHEMAS}/officeDocument/2006/relationships",
)
_TYPES = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_LINK = (
    f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    f'<Relationship Id="one" Type="{_LINKS}/{{}}" Target="{{}}"/></Relationships>'
)
_PARTS = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPES}.sheet.main+xml"/>'
        f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPES}.worksheet+xml"/>'
        "</Types>"
    ),
    "_rels/.rels": _LINK.format("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _LINK.format("worksheet", "worksheets/sheet1.xml"),
    "xl/workbook.xml": (
        f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}"><bookViews><workbookView/></bookViews>'
        '<sheets><sheet name="People" sheetId="1" r:id="one"/></sheets></workbook>'
    ),
}
_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews>"
)
_ESCAPES = {
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    r"[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]": " ",  # XML has no way to hold these.
    "_(x[[:xdigit:]]{4}_)": r"_x005F_\1",  # Excel would read _x0041_ as A.
}


def workbook(table: pa.Table, widths: Mapping[str, int]) -> bytes:
    """`widths` are in characters, by column. Equal tables give equal bytes."""
    columns = "".join(
        f'<col min="{n}" max="{n}" width="{widths.get(name, _USUAL_WIDTH)}" customWidth="1"/>'
        for n, name in enumerate(table.column_names, start=1)
    )
    header = pa.record_batch({name: [name] for name in table.column_names})
    opening = f'<worksheet xmlns="{_MAIN}">{_FROZEN_HEADER}<cols>{columns}</cols><sheetData>'
    with ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, part in _PARTS.items():
            archive.writestr(ZipInfo(name), part)
        with archive.open("xl/worksheets/sheet1.xml", "w") as sheet:
            sheet.write(opening.encode())
            for batch in (header, *table.to_batches(_ROWS_AT_ONCE)):
                rows = _joined("<row>", *map(_cells, batch.columns), "</row>")
                sheet.write("".join(rows.to_pylist()).encode())
            sheet.write(b"</sheetData></worksheet>")
    return buffer.getvalue()


def _cells(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type) or pa.types.is_integer(values.type):
        numbers = pc.if_else(pc.is_finite(values), values, None).cast(pa.string())
        return _joined("<c><v>", numbers, "</v></c>").fill_null("<c/>")
    coded = values.cast(pa.string()).dictionary_encode()
    texts = pc.utf8_slice_codeunits(coded.dictionary, 0, LONGEST_CELL)
    for pattern, replacement in _ESCAPES.items():
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    cells = _joined('<c t="inlineStr"><is><t xml:space="preserve">', texts, "</t></is></c>")
    return cells.take(coded.indices).fill_null("<c/>")


def _joined(*pieces: pa.Array | str) -> pa.Array:
    """Null wherever a piece is."""
    return pc.binary_join_element_wise(*pieces, "")
