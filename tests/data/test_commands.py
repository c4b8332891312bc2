import subprocess
import sys

import pytest
from click.testing import CliRunner

from harness._util.errors import InputError
from harness.cli.data import data
from harness.data import DataFolder, store, surveys
from harness.data.reader import read_series
from tests.data import samples
from tests.data.samples import fred_md, zipped

ARCHIVE = "historical-vintages-of-fred-md-2015-01-to-{}-12.zip"


@pytest.fixture
def run(folder):
    def invoke(*arguments):
        arguments = [*map(str, arguments), "--data-dir", str(folder.path)]
        return CliRunner().invoke(data, arguments, catch_exceptions=False).stdout

    return invoke


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def test_a_missing_vintage_is_downloaded_once_with_its_archive(folder, publisher):
    members = {"a/2021-04.csv": fred_md("2021-04"), "FRED-MD_2024m03.csv": fred_md("2024-03")}
    publisher.files[ARCHIVE.format(2025)] = zipped(members)
    assert folder.vintage("2021-04").month == "2021-04"
    assert folder.vintage("2024-03").month == "2024-03"
    assert publisher.asked == [ARCHIVE.format(2025)]


@pytest.mark.parametrize(
    ("month", "name"),
    [
        ("2003-01", "historical_fred-md.zip"),
        ("2021-04", ARCHIVE.format(2024)),
        ("2021-04", "2021-04-md.csv"),
        ("2026-02", "2026-02-md.csv"),
    ],
)
def test_each_place_is_tried(folder, publisher, month, name):
    content = fred_md(month)
    publisher.files[name] = zipped({f"{month}.csv": content}) if ".zip" in name else content
    folder.vintage(month)
    assert folder.file("fred-md", month).read_bytes() == content


@pytest.mark.parametrize(
    ("body", "missing_bytes", "cause"),
    [
        (None, 0, "HTTP 404"),
        (b"<html>Blocked</html>", 0, "HTML page"),
        (fred_md("2026-03"), 0, "leak"),
        (fred_md("2026-02"), 10, "complete"),
        (fred_md("2026-02"), 10**9, "over the limit"),
    ],
    ids=["absent", "page", "later vintage", "dropped", "huge"],
)
def test_a_failed_download_leaves_nothing(folder, publisher, body, missing_bytes, cause):
    publisher.files.update({"2026-02-md.csv": body} if body else {})
    publisher.missing_bytes = missing_bytes
    with pytest.raises(InputError, match=f"vintage 2026-02.*2026-02-md.csv.*{cause}.*data add"):
        folder.vintage("2026-02")
    assert not (folder.path / "fred-md").exists()


def test_nothing_is_requested_when_it_cannot_help(folder, publisher, run):
    for month in ("1990-01", "2099-01"):
        with pytest.raises(InputError, match=f"no FRED-MD vintage {month}"):
            folder.vintage(month)
    for item, cause in [("2021-13", "YYYY-MM"), ("2021-05..2021-04", "backwards"), ("cbo", "add")]:
        with pytest.raises(InputError, match=cause):
            run("fetch", "sce", item)
    with pytest.raises(InputError, match="offline"):
        DataFolder(folder.path, offline=True).vintage("2021-04")
    assert publisher.asked == []


@pytest.mark.skipif(sys.platform == "win32", reason="folders have no mode there")
def test_a_read_only_folder_is_named_before_downloading(folder, publisher):
    folder.path.mkdir(mode=0o555)
    with pytest.raises(InputError, match=r"vintage 2021-04 is not in .* read-only"):
        folder.vintage("2021-04")
    assert publisher.asked == []


def test_fetch_and_list(folder, publisher, run):
    publisher.files |= {
        "2026-01-md.csv": fred_md("2026-01"),
        "2026-02-md.csv": fred_md("2026-02"),
        "2026-02-qd.csv": samples.FRED_QD,
        "frbny-sce-data.xlsx": samples.sce(),
        "Individual_CPI.xlsx": samples.spf(),
        "gscpi_data.xlsx": samples.gscpi(),
        "fredgraph.csv?id=PPIACO": samples.FRED_SERIES,
    }
    items = ["2026-01..2026-02", "fred-qd:2026-02", "sce", "SPF:cpi", "gscpi", "ppiaco"]
    assert run("fetch", *items).count(": added") == 7
    assert run("fetch", *items).count(": already there") == 7
    assert len(publisher.asked) == 7
    assert "2026-01..2026-02 (2 in all)" in run("list")
    assert surveys.gscpi(folder).tolist() == [-0.5, 1.5]
    assert folder.vintage("2021-03", "bls", also=["PPIACO"]).series("PPIACO").iloc[-1] == 101
    publisher.files["2026-02-md.csv"] = fred_md("2026-02", start=200)
    assert run("fetch", "2026-02", "--replace") == "fred-md/2026-02.csv: replaced\n"


def test_a_passing_fault_is_tried_again_and_a_refusal_is_not(folder, publisher):
    publisher.files["2026-02-md.csv"] = fred_md("2026-02")
    publisher.faults += [503, 429]
    folder.vintage("2026-02")
    assert publisher.asked == ["2026-02-md.csv"] * 3
    assert all("persona-harness" in agent for agent in publisher.agents)
    publisher.faults += [403]
    with pytest.raises(InputError, match="HTTP 403"):
        folder.vintage("2026-03")
    assert publisher.asked.count("2026-03-md.csv") == 1


def test_a_name_that_moved_is_found_on_the_publishers_page(folder, publisher, run):
    links = [
        "http://127.0.0.1:9/monthly/2026-02-elsewhere.csv",
        "/media/quarterly/2026-rev-02-qd.csv",
        "https://www.stlouisfed.org/media/monthly/2026-rev-02-md.csv?a=1&amp;b=2",
        "/media/vintages-of-fred-md-2015-01-to-2023-12.zip?a=1",
    ]
    publisher.files |= {
        "fred-databases": ("<html>" + "".join(f'<a href="{a}">x</a>' for a in links)).encode(),
        "2026-rev-02-md.csv?a=1&b=2": fred_md("2026-02"),
        "2026-rev-02-qd.csv": samples.FRED_QD,
        "vintages-of-fred-md-2015-01-to-2023-12.zip?a=1": zipped(
            {"2021-04.csv": fred_md("2021-04")}
        ),
    }
    assert run("fetch", "2026-02", "fred-qd:2026-02", "2021-04").count(": added") == 3
    assert not [name for name in publisher.asked if "elsewhere" in name]


def test_fetch_spf_gets_what_its_studies_need_and_names_what_it_could_not(folder, publisher, run):
    variables = ("CORECPI", "UNEMP", "TBILL", "RGDP")
    publisher.files |= {f"individual_{v.lower()}.xlsx": samples.spf_sheets(v) for v in variables}
    publisher.files |= {
        "Individual_CPI.xlsx": samples.spf(),
        "prob.xlsx": b"<!DOCTYPE html><html>Not found</html>",
        "medianLevel.xlsx": samples.spf_sheets("NGDP", "CPI", individual=False),
        "routputqvqd.xlsx": samples.matrix(),
        "2026-02-md.csv": fred_md("2026-02"),
        "2026-02-qd.csv": samples.FRED_QD,
        "historical_fred-md.zip": zipped({"2000-01.csv": fred_md("2000-01")}),
    }
    (folder.path / "fred-md").mkdir(parents=True)
    for year in range(2000, 2026):
        for month in {f"{year}-{m:02d}" for m in (1, 4, 7, 10)} - {"2000-01"}:
            folder.file("fred-md", month).touch()
    with pytest.raises(InputError, match=r"prob\.xlsx .*HTML page"):
        run("fetch", "spf")
    publisher.files["prob.xlsx"] = samples.spf_sheets("PRGDP", "PRCCPI", individual=False)
    shown = run("fetch", "spf")
    assert (shown.count("already there"), shown.count("added")) == (9, 1)
    assert folder.file("fred-md", "2000-01").is_file()
    listed = run("list")
    assert "Individual_UNEMP.xlsx, medianLevel.xlsx, prob.xlsx" in listed
    assert "ROUTPUTQvQd.xlsx" in listed


def test_a_download_that_holds_another_file_is_not_kept(folder, publisher, run):
    publisher.files["individual_unemp.xlsx"] = samples.spf_sheets("TBILL")
    with pytest.raises(InputError, match=r"holds Individual_TBILL\.xlsx instead"):
        run("fetch", "spf:unemp")
    assert not (folder.path / "surveys").exists()


def test_alfreds_vintages_are_gathered_in_one_file(folder, publisher, run, saved):
    query = "alfredgraph.csv?id=X&vintage_date="
    publisher.files |= {
        query + "2021-02-28": b"observation_date,X_20210228\n2020-12-01,1\n2021-01-01,2\n",
        query + "2021-03-31": b"observation_date,X_20210331\n2021-01-01,2.5\n2021-02-01,3\n",
    }
    assert run("fetch", "alfred:x:2021-03").count(": added") == 1
    assert run("fetch", "alfred:x:2021-02..2021-03") == (
        "real-time/X.csv, X_20210228: added\nreal-time/X.csv, X_20210331: already there\n"
    )
    published = read_series((folder.path / "real-time" / "X.csv").read_bytes(), "X")
    assert (published.as_of("2021-02").tolist(), published.values.tolist()) == ([1, 2], [2.5, 3])
    with pytest.raises(InputError, match=r"X_20210331 in .* --replace"):
        run("add", saved("x.txt", b"date\tX_20210331\n2021-01-01\t9\n2021-02-01\t3\n"))


def test_the_price_panels_are_fetched(folder, publisher, run):
    publisher.files["WS_LONG_CPI_csv_col.zip"] = zipped({"WS_LONG_CPI_csv_col.csv": samples.BIS})
    publisher.files["Inflation-data.xlsx"] = samples.WORLD_BANK
    assert run("fetch", "bis", "worldbank").count(": added") == 2
    assert (folder.path / store.PANELS["bis"]).read_bytes() == samples.BIS
    assert "Inflation-data.xlsx, WS_LONG_CPI_csv_col.csv" in run("list")


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("2021-04 (1).csv", fred_md("2021-04"), "fred-md/2021-04.csv"),
        ("current.csv", fred_md("2021-04"), "fred-md/2021-04.csv"),
        ("2026-02-QD.csv", samples.FRED_QD, "fred-qd/2026-02.csv"),
        ("a.xlsx", samples.sce(), "surveys/FRBNY-SCE-Data.xlsx"),
        ("a.xlsx", samples.spf(), "surveys/Individual_CPI.xlsx"),
        ("a.xlsx", samples.gscpi(), "surveys/gscpi_data.xlsx"),
        ("51135-2021-07.xlsx", samples.cbo(), "surveys/51135-2021-07-economicprojections.xlsx"),
        ("a.csv", samples.FOMC, "fomc/fomc_statements.csv"),
        ("a.xlsx", samples.matrix(), "real-time/ROUTPUTQvQd.xlsx"),
        ("a.csv", samples.BIS, "international/WS_LONG_CPI_csv_col.csv"),
        ("a.xlsx", samples.WORLD_BANK, "international/Inflation-data.xlsx"),
        ("trends.csv", samples.TRENDS, "attention/trends.csv"),
        ("fredgraph.csv", samples.FRED_SERIES, "series/PPIACO.csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_add_recognizes_a_file(folder, run, saved, name, content, place):
    assert run("add", saved(name, content)) == f"{place}: added\n"
    assert (folder.path / place).read_bytes() == content


def test_add_recognizes_the_publishers_own_files(folder, run, shared_data):
    kinds = ["surveys/*.xlsx", "fomc/*.csv", "fred-qd/*.csv", "real-time/ROUT*", "international/*"]
    files = [file for kind in kinds for file in shared_data.glob(kind)]
    assert run("add", *files).count(": added") == len(files) >= 14
    assert all((folder.path / file.relative_to(shared_data)).is_file() for file in files)


def test_the_spfs_means_are_never_stored_as_its_medians(run, saved):
    sheets = {v: [["YEAR", "QUARTER", f"{v}1", f"{v}2"], [2021, 1, 2, 3]] for v in ("NGDP", "CPI")}
    content = samples.workbook(sheets)
    assert run("add", saved("meanLevel (1).xlsx", content)) == "surveys/meanLevel.xlsx: added\n"
    with pytest.raises(InputError, match="medians or its means"):
        run("add", saved("a.xlsx", content))


def test_add_overwrites_only_when_told_to(folder, run, saved):
    run("add", file := saved("2021-04.csv", fred_md("2021-04")))
    assert "already there" in run("add", file)
    other = saved("2021-04.csv", fred_md("2021-04", start=200))
    with pytest.raises(InputError, match="--replace"):
        run("add", other)
    assert folder.vintage("2021-04").levels.iloc[0, 0] == 100
    run("add", other, "--replace")
    assert folder.vintage("2021-04").levels.iloc[0, 0] == 200


def test_a_zip_gives_its_good_members_and_names_the_bad(folder, run, saved):
    members = {
        "2021-03.csv": fred_md("2021-04"),
        "../../2021-04.csv": fred_md("2021-04"),
        "__MACOSX/._2021-05.csv": b"\0",
        "appendix.csv": b"id,name",
    }
    with pytest.raises(InputError, match=r"2021-03\.csv in .*leak"):
        run("add", saved("all.zip", zipped(members)))
    assert folder.available() == ["2021-04"]


def test_a_cut_or_oversized_zip_is_refused(run, saved, monkeypatch):
    content = zipped({"2021-04.csv": fred_md("2021-04")})
    with pytest.raises(InputError, match="not a whole zip"):
        run("add", saved("all.zip", content[:-30]))
    monkeypatch.setattr(store, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="unpacked, is over the limit"):
        run("add", saved("all.zip", content))


def test_listing_and_describing_a_series_do_not_load_pandas():
    code = "import sys, harness.cli.data, harness.data.own; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
