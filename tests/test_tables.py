import re
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandwise.errors import FileError
from bandwise.tables import delimited, excel, heading, read_tables, reading

CLEAN = "wavelength,oak,soil\n400.5,0.25,12\n410,0.5,13.5\n1420,0.75,-1e-3\n"
VALUES = [[400.5, 0.25, 12], [410, 0.5, 13.5], [1420, 0.75, -0.001]]
SEMICOLONS = CLEAN.replace(",", ";")


def read(folder, text, encoding="utf-8"):
    (folder / "t.csv").write_bytes(text.encode(encoding))
    [table] = read_tables(folder / "t.csv")
    return table


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


SAVED = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "thousands": SEMICOLONS.replace(".", ",").replace("1420", "1.420,0"),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "quoted decimal commas": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN).replace(".", ","),
    "titles": "Plots, June 2024\nExported,2024\n\n" + CLEAN,
    "comments": "# a, b\n" + CLEAN.replace("410", "# moved, twice\n410") + "# end\n",
    "commented header": "# " + CLEAN,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n,,\n \n"),
    "empty columns": "".join(f";{line};\n" for line in SEMICOLONS.splitlines()),
    "groups": ",plants,ground\n" + CLEAN,
    "footnote": CLEAN + "Measured in June\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    table = read(tmp_path, text)
    assert table.names == ("wavelength", "oak", "soil")
    np.testing.assert_array_equal(table.numbers(), VALUES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("400.5", "about 400"), "line 2, column 'wavelength'.*not a number"),
        (CLEAN.replace("0.5,13", "#DIV/0!,13"), "line 3, column 'oak'"),
        (CLEAN.replace("0.25", "0,25"), "line 2 .* 4 of 3 cells"),
        (CLEAN[:-8], "line 4 .* 2 of 3 cells.*cut short"),
        (SEMICOLONS.replace("1420", "1,420"), "line 4.*thousands"),
        (SEMICOLONS.replace(".", ",").replace("1420", "1.420"), "line 4.*thousands"),
        (CLEAN.replace("410", '"410'), "line 3 opens a quote"),
        ("wavelength,oak\n", "no rows"),
        ("\n\n", "empty"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(FileError, match=message):
        read(tmp_path, text).numbers()


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_names_are_never_garbled(tmp_path, encoding):
    with pytest.raises(FileError, match="UTF-8"):
        read(tmp_path, CLEAN.replace("oak", "chêne"), encoding)


def test_a_title_in_another_encoding_does_no_harm(tmp_path):
    assert len(read(tmp_path, "Taken at 20 °C\n" + CLEAN, "cp1252")) == 3


def test_a_row_of_units_joins_the_names(tmp_path):
    table = read(tmp_path, CLEAN.replace("soil\n", "soil\nµm,%,[%]\n"))
    assert [found.unit for found in table.headings] == ["um", "%", "%"]


def test_text_cells_survive(tmp_path):
    table = read(tmp_path, 'name,width\n"a, ""b""\nc",1\n#12,n/a\nd;e,\n')
    assert table.text(0) == ['a, "b"\nc', "#12", "d;e"]
    np.testing.assert_array_equal(table.numbers([1])[:, 0], [1, np.nan, np.nan])
    assert list(table.lines) == [2, 4, 5]


@pytest.mark.parametrize(
    ("name", "role", "unit"),
    [
        ("center_nm", "wavelength", "nm"),
        ("Central Wavelength [µm]", "wavelength", "um"),
        ("WAVELENGTH IN MICRONS", "wavelength", "um"),
        ("Wavenumber", "wavelength", "cm-1"),
        ("FWHM(nm)", "fwhm", "nm"),
        ("refl_pct", None, "%"),
        ("Spectralon 99%", None, None),
        ("gypsum", None, None),
    ],
)
def test_headings(name, role, unit):
    assert heading(name) == (role, unit)


@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 3), min_size=1),
    st.sampled_from([(",", "."), (";", "."), ("\t", "."), (" ", "."), (";", ","), ("\t", ",")]),
)
def test_numbers_are_read_exactly(tmp_path_factory, rows, style):
    rows = [(0.5, 0.5, 0.5), *rows]
    lines = [style[0].join(repr(value).replace(".", style[1]) for value in row) for row in rows]
    table = read(tmp_path_factory.mktemp("t"), "\n".join([style[0].join("abc"), *lines]))
    np.testing.assert_array_equal(table.numbers(), rows)


def test_each_visible_sheet_is_a_table(tmp_path):
    rows = [["Title"], [], [None, "wavelength", "oak", "soil"], *([None, *row] for row in VALUES)]
    book = workbook(tmp_path / "b.xlsx", one=rows, hidden=rows, two=rows[2:])
    book["hidden"].sheet_state = "hidden"
    book["two"]["C2"].number_format = "0.0%"
    book.save(tmp_path / "b.xlsx")
    tables = read_tables(tmp_path / "b.xlsx")
    assert [table.sheet for table in tables] == ["one", "two"]
    for table in tables:
        np.testing.assert_array_equal(table.numbers(), VALUES)


def test_a_formula_without_a_value_is_not_missing(tmp_path):
    workbook(tmp_path / "b.xlsx", one=[["wavelength", "oak"], [400, 1], [410, "=B2*2"]])
    with pytest.raises(FileError, match="sheet 'one', row 3, column 'oak'"):
        read_tables(tmp_path / "b.xlsx")[0].numbers()


def test_a_truncated_workbook_is_refused(tmp_path):
    path = tmp_path / "b.xlsx"
    workbook(path, one=VALUES)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(FileError, match="cut short"):
        read_tables(path)


def test_a_sheets_claimed_size_is_ignored(tmp_path):
    workbook(tmp_path / "a.xlsx", one=VALUES)
    with zipfile.ZipFile(tmp_path / "a.xlsx") as a, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as b:
        for name in a.namelist():
            b.writestr(name, a.read(name).replace(b"A1:C3", b"A1:XFD1048576"))
    np.testing.assert_array_equal(read_tables(tmp_path / "b.xlsx")[0].numbers(), VALUES)


@pytest.mark.parametrize(
    ("module", "limit", "name"),
    [
        (reading, "MAX_FILE_BYTES", "t.csv"),
        (delimited, "MAX_ROWS", "t.csv"),
        (delimited, "MAX_COLUMNS", "t.csv"),
        (excel, "MAX_UNPACKED_BYTES", "b.xlsx"),
        (excel, "MAX_CELLS", "b.xlsx"),
    ],
)
def test_size_limits(tmp_path, monkeypatch, module, limit, name):
    read(tmp_path, CLEAN)
    workbook(tmp_path / "b.xlsx", one=VALUES)
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(FileError, match=r"(than|over) [01] "):
        read_tables(tmp_path / name)


@pytest.mark.parametrize("cell", ["True", "1_0", "0x10", "1\0", "1\x002", "1e", "1d3"])
def test_what_a_parser_might_take_for_a_number_is_not_one(tmp_path, cell):
    with pytest.raises(FileError, match="line 2, column 'oak'"):
        read(tmp_path, f"wavelength,oak\n400,{cell}\n410,{cell}\n").numbers([1])


@pytest.mark.parametrize("columns", [[0], [20], [39], [3, 4, 5], [39, 0, 20], range(40)])
def test_any_columns_of_many_batches(tmp_path, monkeypatch, columns):
    monkeypatch.setattr("bandwise.tables.table._CELLS_PER_BATCH", 50)
    values = np.random.default_rng(0).random((120, 40))
    cells = values.astype(str)
    cells[70, 20], values[70, 20], cells[9, 39], values[9, 39] = "5%", 0.05, "", np.nan
    lines = [",".join(f"c{n}" for n in range(40)), *map(",".join, cells)]
    for ending in ("", ",,"):
        lines[5] += ending
        found = read(tmp_path, "\n".join(lines)).numbers(columns)
        np.testing.assert_array_equal(found, values[:, columns])
    with pytest.raises(FileError, match="line 122, column"):
        read(tmp_path, "\n".join([*lines, "x," * 40])).numbers(columns)
