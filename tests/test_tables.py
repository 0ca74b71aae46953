import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from landshift import tables
from landshift.errors import TableError
from landshift.tables import read_table, write_table


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, ["name", "x"])


@pytest.mark.parametrize(
    "content",
    [
        "name,x\nSão João,1.5\nb,-2\n",
        "\ufeffname;x\r\nSão João;1,5\r\nb;-2\r\n",
        "name\tx\rSão João\t1.5\rb\t-2",
        "sep=;\nname;x\nSão João;1.5\nb;-2\n",
        'Plots, "2024"; all,,\n,,\n Name , X ,,\nSão João , 1.5,,\n,,,\n\nb,-2,,\n',
        'x,note,name\n"1,5","two\nlines", "São João"\nx,note,name\n-2,,b\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    table = read(tmp_path, content)
    assert table.texts("name") == ["São João", "b"]
    assert table.numbers("x") == [[1.5, -2]]
    assert table.texts("absent") == ["", ""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,y\na,1\n", "no column 'x'"),
        ("", "no column 'name' or 'x'"),
        ("name,x\né,1\n".encode("cp1252"), "not UTF-8"),
        ("name,x\na,1\n".encode("utf-16"), "not UTF-8"),
        ("title\nname,x\n\na,1,5\n", "line 4: there are 3 cells under 2 headings"),
        ('name,x\n"a,1\nb,2\n', "line 2: .*quotation marks"),
        ("name,x,X\na,1,2\n", "2 columns named 'x'"),
        ("name;x\na;1,234\n", "line 2: x is '1,234'"),
        ("name;x\na;1,5\nb;1.234\n", "line 3: x is '1.234'"),
        ("name;x\na;1.234,5\n", "line 2: x is '1.234,5'"),
        ("name,x\na,nan\n", "line 2: x is 'nan'"),
        ("name,x\na\n", "line 2: x is empty"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(TableError, match=message):
        read(tmp_path, content).numbers("x")


def test_a_file_too_large_or_missing_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MOST_BYTES", 10)
    with pytest.raises(TableError, match="larger than"):
        read(tmp_path, "name,x\na,1\nb,2\n")
    with pytest.raises(TableError, match="No such file"):
        read_table(tmp_path / "absent.csv", ["x"])


def test_formulas_are_written_as_text_and_numbers_as_numbers(tmp_path):
    write_table(tmp_path / "t.csv", [["name", "x"], ["=1+1", -2.5], ["-2+3", "-7"], [None, 1]])
    assert (tmp_path / "t.csv").read_bytes() == b"name,x\r\n'=1+1,-2.5\r\n'-2+3,-7\r\n,1\r\n"


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.text('=+-@,;"\n\t é1a').map(str.strip), max_size=5))
def test_what_is_written_is_read_back(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    write_table(path, [["name", "x"], *([name, -0.25] for name in names)])
    table = read_table(path, ["name", "x"])
    assert (table.texts("name"), table.numbers("x")) == (names, [[-0.25] * len(names)])
