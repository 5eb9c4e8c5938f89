"""A viewer's files: the Your data page, and references to what it has read."""

import io

import openpyxl
import pandas as pd
import pytest
from support.app import follow, home

from modelkit import InputError, data
from modelkit.explorer.regimes.tabs import RegimeView
from modelkit.explorer.shell import uploads
from modelkit.explorer.shell.library import Library
from modelkit.explorer.shell.uploads import Upload, added

FIRST = b"date,value\n2019,1\n2020,2\n2021,4"
SECOND = b"date,value\n2019,7\n2020,8\n2021,5"


def library(*files):
    held = ()
    for name, content in files:
        held = added(held, name, content)
    return Library(held)


def references(library):
    return [reference for reference in library.titles() if reference.startswith("file:")]


@pytest.fixture
def page(headless):
    return follow(home(), "your_data")


def upload(page, name, content):
    page.file_uploader[0].set_value((name, content, "text/csv")).run()
    assert not page.exception


def held(page):
    now = page.session_state["viewer"].library
    return {now.titles()[r]: now.levels(r).dropna().tolist() for r in references(now)}


def said(elements):
    return " ".join(element.value for element in elements).replace("\\", "").replace("\u2060", "")


def control(page, label):
    return next(box for box in page.selectbox if box.label == label)


def show(page, name):
    page.button_group(key="open-file").set_value(name).run()


def remove(page, name):
    show(page, name)
    next(button for button in page.button if button.label == "Remove this file").click().run()


def test_files_and_pastes_are_kept_until_each_is_removed(page):
    upload(page, "a.csv", FIRST)
    upload(page, "a.csv", SECOND)
    assert "goes by a (2).csv" in said(page.info)
    for content in (FIRST, SECOND):
        page.text_area[0].set_value(content.decode()).run()
    remove(page, "pasted.txt")
    assert held(page) == {
        "value (a.csv)": [1, 2, 4],
        "value (a (2).csv)": [7, 8, 5],
        "value (pasted (2).txt)": [7, 8, 5],
    }
    show(page, "a.csv")
    assert "Read 1 series from a.csv" in said(page.markdown)


def test_an_empty_file_says_so_and_gives_way_to_its_repair(page):
    upload(page, "a.csv", FIRST)
    upload(page, "b.csv", b"")
    assert "file is empty" in said(page.error)
    assert "Read 1 series" not in said(page.markdown)
    upload(page, "b.csv", SECOND)
    assert held(page) == {"value (a.csv)": [1, 2, 4], "value (b.csv)": [7, 8, 5]}


def test_a_bad_sheet_leaves_the_choice_of_sheet(page):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, values in (("Bad", [1, "2O", 3, 4]), ("Good", [5, 6])):
        sheet = book.create_sheet(name)
        for row in [["d", "v"], *enumerate(values, 2000)]:
            sheet.append(row)
    book.save(file)
    upload(page, "book.xlsx", file.getvalue())
    assert 'Sheet "Bad"' in said(page.error)
    assert "=" not in said(page.error)
    control(page, "Sheet").set_value("Good").run()
    assert held(page) == {"v (book.xlsx)": [5, 6]}


@pytest.mark.parametrize(
    ("text", "label", "answer", "values"),
    [
        ("d,v\n2023-01-01,1\n2023-01-08,2", "A week's date is its", "starting", [1, 2]),
        ("d,v\n2019,1\n2020,-", "A dash means", "zero", [1, 0]),
        ("d,v\n2019,1\n2020,9999", "Numbers like -999 are", "gap", [1]),
        ("d;v\n2019;1.234\n2020;1.345", "The decimal mark is a", ",", [1234, 1345]),
        ("d,v\n01/02/2020,1\n01/03/2020,2\n01/06/2020,3", "01/02/2020 is", False, [1, 2, 3]),
        ("d,v\n2020-01-01,1\n2020-07-01,2", "Each value is for a", "Q", [1, 2]),
    ],
)
def test_a_question_has_its_control_and_no_python(page, text, label, answer, values):
    upload(page, "a.csv", text.encode())
    assert "say wh" in said(page.warning)
    assert "=" not in said(page.warning)
    control(page, label).set_value(answer).run()
    assert not page.warning
    upload(page, "b.csv", FIRST)
    assert control(page, label).value is None
    show(page, "a.csv")
    assert control(page, label).value == answer
    assert held(page)["v (a.csv)"] == values


def test_the_page_says_what_was_left_out_and_how_years_were_read(page):
    upload(page, "a.csv", b"d,v,flag\nJan-20,1,A\nFeb-20,2,B")
    assert 'Left out: flag (text such as "A").' in said(page.markdown)
    control(page, "Two-digit years start in the").set_value(1900).run()
    assert "Jan 1920 to Feb 1920" in said(page.markdown)


def test_past_the_limits_a_file_is_refused_and_none_is_lost(page, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_FILES", 2)
    for name in ("a.csv", "b.csv", "c.csv"):
        upload(page, name, FIRST)
    assert "c.csv wasn't added. There is room for 2 files" in said(page.error)
    assert list(held(page)) == ["value (a.csv)", "value (b.csv)"]

    remove(page, "b.csv")
    monkeypatch.setattr(uploads, "MAX_MEMORY", 2000)
    for content in (SECOND, SECOND * 100):  # too large once read, and too large as it is
        upload(page, "c.csv", content)
        assert "of memory" in said(page.error)
        assert list(held(page)) == ["value (a.csv)"]


def test_a_pin_finds_the_same_numbers_or_none():
    before = library(("a.csv", FIRST))
    pin = RegimeView(before, series=references(before)[0]).pin

    def pinned(now):
        return now.levels(RegimeView(now).from_text(pin).reference).tolist()

    assert pinned(library(("a.csv", SECOND), ("a.csv", FIRST), ("b.csv", SECOND))) == [1, 2, 4]
    with pytest.raises(InputError, match="other dates or values"):
        pinned(library(("a.csv", SECOND)))
    with pytest.raises(InputError, match=r"uploaded file, a\.csv, which isn't here"):
        pinned(library())


def test_references_are_part_of_the_link_format():
    assert references(library(("a.csv", FIRST))) == ["file:a.csv@53d2e80cc5:value"]


def test_a_link_that_names_only_a_column_opens_if_one_series_can_be_meant():
    one = library(("a.csv", FIRST), ("copy.csv", FIRST))
    assert one.levels("file:value").tolist() == [1, 2, 4]
    assert one.canonical("file:value") == references(one)[0]
    with pytest.raises(InputError, match=r'"value" in a\.csv or "value" in b\.csv'):
        library(("a.csv", FIRST), ("b.csv", SECOND)).levels("file:value")
    stacked = library(("c.csv", b",Real,Hourly\nDate,GDP,Pay\n2019,1,2\n2020,3,4"))
    assert stacked.name("file:Hourly (Pay)") == stacked.name("file:Pay") == "Hourly Pay"


@pytest.mark.parametrize(
    "name", ["Ж" * 500, "a:b/c@0123456789:d", "Sales\x1a 'index'\\", "fred:GDP"]
)
def test_any_name_survives_a_link_and_a_script(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / f"{name.replace('/', '')[:100]}.csv"
    file.write_text(f'd,"{name}"\n2019,1\n2020,-\n2021,4', "utf-8")
    now = Library((Upload.read(file.name, file.read_bytes(), dash="zero"),))
    view = RegimeView(now, series=references(now)[0])
    reference = view.from_text(view.link()).reference
    assert now.name(reference) == name[:120]
    assert now.levels(reference).tolist() == [1, 0, 4]
    pd.testing.assert_series_equal(
        eval(now.scripted(reference).code, {"data": data}), now.levels(reference)
    )
