import gzip

import numpy as np
import pandas as pd
import pytest

from harness._util.errors import InputError
from harness.data.rows import read_rows
from tests.data.samples import workbook

CLEAN = "id,age,town\n007,54,Évry\n8,,NA\n"
ROWS = [{"id": "007", "age": "54", "town": "Évry"}, {"id": "8", "age": "", "town": "NA"}]


def read(tmp_path, content, **options):
    (path := tmp_path / "table").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return texts(path, list(ROWS[0]), **options)


def texts(path, names, **options):
    rows = read_rows(path, names, **options)
    return pd.DataFrame({name: rows.texts(name) for name in names})


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", " ; ").replace("\n", "\r\n"),
        "\ufeffPeople\nDrawn,2021\n\n" + CLEAN + "\nSource: made up\n",
        ",id,age,town\n0,007,54,Évry\n1,8,,NA\n",
        workbook({"A": [["About"]], "B": [list(ROWS[0]), ["007", 54, "Évry"], [8, None, "NA"]]}),
        gzip.compress(CLEAN.upper()[:11].encode() + CLEAN[11:].replace("\n", "\r").encode()),
        "x,id,x,age,town,said\n1,007,2,54,Évry,".encode() + b'\xff\n3,8,4,,NA,"a\nb"\n',
    ],
    ids=[
        "clean",
        "semicolons",
        "title and note",
        "row numbers",
        "workbook",
        "packed capitals",
        "flaws elsewhere",
    ],
)
def test_cells_stay_text(tmp_path, content):
    assert read(tmp_path, content).to_dict("records") == ROWS


def test_rows_keep_their_numbers_in_the_file(tmp_path):
    assert read(tmp_path, "Title\n" + CLEAN.replace("Évry\n", "Évry\n\n")).index.tolist() == [3, 5]
    sheet = [[], [None, *ROWS[0]], [None, 7, 54, "a"], [], [None, 8, 30, "b"]]
    assert read(tmp_path, workbook({"A": sheet})).index.tolist() == [3, 5]


def test_stata(tmp_path):
    people = {
        "age": [54, np.nan],
        "weight": np.float32([0.1, 2]),
        "sex": pd.Categorical(["f", "m"]),
    }
    pd.DataFrame(people).to_stata(path := tmp_path / "people.dta", write_index=False)
    assert texts(path, list(people)).to_numpy().tolist() == [["54", "0.1", "f"], ["", "2", "m"]]
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(InputError, match="not a readable Stata file"):
        read_rows(path, ["age"])


def test_another_encoding_must_be_named(tmp_path):
    with pytest.raises(InputError, match="set `encoding`"):
        read(tmp_path, CLEAN.encode("utf-16"))
    for encoding in ("cp1252", "utf-16"):
        assert read(tmp_path, CLEAN.encode(encoding), encoding=encoding).to_dict("records") == ROWS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,age\n", "needs a header row"),
        (CLEAN.replace("town", "age"), "two columns named 'age'"),
        (CLEAN + "9,30,Paris, Texas\n", "row 4 has more values"),
        (CLEAN + "9,3", "stops in the middle of row 4"),
        (CLEAN + '9,30,"Paris\n', "a quote is out of place"),
        ("A\nx,y\n1,2\n,\nB\nx,z\n1,2\n", "holds several tables"),
    ],
)
def test_a_bad_table_gets_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_the_real_households(shared_data):
    path = shared_data / "households" / "SCE-Oct-2021.csv"
    expected = pd.read_csv(path, sep=";", dtype=str, keep_default_na=False)
    assert texts(path, ["userid"])["userid"].tolist() == expected["userid"].tolist()
