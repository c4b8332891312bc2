import shutil

import pytest

from harness import run_study, wordlists
from harness._util.errors import InputError
from harness.wordlists import load


def write(folder, name, content):
    path = folder / "wordlists" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def sides(lists, text):
    return [match.side for match in lists.matcher.find(text)]


@pytest.mark.parametrize("name", ["hawkish.txt", "Hawkish.TXT", "hawkish.txt.txt"])
def test_a_file_of_the_same_name_replaces_a_list(tmp_path, name):
    write(tmp_path, name, "scorching\n")
    assert sides(load(tmp_path), "scorching, sticky, transitory") == ["hawkish", "dovish"]


def test_extra_files_move_a_phrase_from_one_list_to_another(tmp_path):
    write(tmp_path, "hawkish.extra.txt", "base effect\n")
    write(tmp_path, "dovish.extra.txt", "!base effect\n")
    assert sides(load(tmp_path), "base effects, sticky, fade") == ["hawkish", "hawkish", "dovish"]


def test_a_new_file_adds_a_list_and_earlier_folders_win(tmp_path):
    write(tmp_path / "first", "energy.txt", "oil\n")
    write(tmp_path / "second", "Energy.txt", "gas\ncoal\n")
    write(tmp_path / "second", "._energy.txt", b"\x00\x05\xff")
    assert sides(load(tmp_path / "first", tmp_path / "second"), "oil, gas, coal") == ["energy"]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffoil shock\r\nwon't last\r\n",
        "oil shock\rwon't last",
        "# Title\n\n  Oil   Shock \n\nWON'T LAST # why\noil shock\n",
        '"oil shock";;\n;;\n"won\'t last",\t\n',
        "won’t last\noil\u00a0shock\n",
    ],
)
def test_a_list_as_people_save_it_has_the_clean_lists_hash(tmp_path, saved):
    write(tmp_path, "clean.txt", "oil shock\nwon't last\n")
    write(tmp_path, "saved.txt", saved)
    hashes = load(tmp_path).hashes
    assert hashes["saved"] == hashes["clean"] != hashes["hawkish"]


@pytest.mark.parametrize(
    "line",
    ["oil, gas", "oil;1", "oil\t0.5", "... oil", "!", "*flation", r"\boil\b", "(oil|gas)", "oil/",
     "a " * 13, "a ... b ... c ... d ... e"],
)  # fmt: skip
def test_an_unreadable_line_is_named(tmp_path, line):
    write(tmp_path, "own.txt", f"fine\n{line}\n")
    with pytest.raises(InputError, match=r"own\.txt, line 2: "):
        load(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("hawkis.extra.txt", "hot", "Did you mean 'hawkish'"),
        ("own.txt", "oil".encode("utf-16"), "not UTF-8"),
        ("own.txt", "oil".encode("utf-16-le"), "cannot read"),
        ("own.txt", "oil\n" * (wordlists.MAX_ENTRIES + 1), "over the limit"),
        ("hawkish.txt", "", "no phrases"),
        ("hawkish.csv", "hot", r"hawkish\.csv.*\.txt"),
    ],
    ids=["misspelt", "utf-16", "utf-16-le", "long", "empty", "csv"],
)
def test_a_bad_file_is_refused(tmp_path, name, content, message):
    write(tmp_path, name, content)
    with pytest.raises(InputError, match=message):
        load(tmp_path)


def test_a_run_keeps_the_users_lists_and_drops_those_no_longer_in_use(workspace):
    own, kept = workspace, workspace / "runs" / "pilot" / "data"
    write(own, "Energy.txt", "oil\n")
    write(own, "hawkish.extra.txt", "scorching\n")
    run_study("pilot", reps=1, report=False)
    assert load(kept).hashes == load(own).hashes != load().hashes
    expected = load(own).hashes
    shutil.rmtree(own / "wordlists")
    assert load(run_study(replay="runs/pilot", report=False).path / "data").hashes == expected
    run_study("pilot", reps=1, report=False)
    assert load(kept).hashes == load().hashes
