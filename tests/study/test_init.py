"""`harness init`, from each built-in study and example."""

from pathlib import Path

import pytest

import harness
from harness.experiment.prepare import prepare
from harness.experiment.runner.access import environment
from tests.studies import ROOT, write

SOURCES = {
    path.stem: path for kind in ("studies", "examples") for path in ROOT.glob(f"{kind}/*.toml")
}
HOUSEHOLDS = "userid,wid,weight,age,female,educ,owner,inflation\n" + "".join(
    f"{i},{month},1,{30 + i},{i % 2},{1 + i % 4},{i % 2},3\n"
    for i in range(8)
    for month in (202103, 202104)
)
# Made-up files in place of those that a user brings.
BROUGHT = {
    "SCE-Oct-2021.csv": "".join(row for row in HOUSEHOLDS.splitlines(True) if "202103" not in row),
    "panel.csv": HOUSEHOLDS,
    "fomc_statements.csv": "date,text\n2021-01-27,The made-up bank waits.\n",
    "anes.csv": "V160001_orig,V161267,V161342,V161158x,V161244,V162062x\n"
    "1,30,1,1,1,1\n2,60,2,7,2,2\n",
}


def prompts(path, data_dir):
    """Those of a study's first vintage, and of its second if that remembers the first."""
    study = harness.load_study(path)
    if study.population:
        study = study.changed(population={"sample": None})
    study = study.changed(vintages=study.vintages[: 2 if study.memory else 1])
    plan = prepare("prompt", study, {}, None, data_dir).plan
    return plan.prompts, [cell.key for cell in plan.manifest.cells]


@pytest.mark.parametrize("name", SOURCES)
def test_a_copy_asks_what_its_source_asks_and_each_of_its_files_counts(
    cli, all_vintages_and_more, name
):
    status, _, said = cli(f"init mine --study {name}")
    assert status == 0
    needed = [file for file in BROUGHT if f'"{file}"' in SOURCES[name].read_text("utf-8")]
    assert [file for file in BROUGHT if f"You must bring {file}." in said] == needed
    assert said.count("You must bring") == len(needed)
    for file in needed:
        write(f"mine/{file}", BROUGHT[file])
    source = SOURCES[name]
    if needed:
        source = write("source/study.toml", f"extends = '{source}'")
        for file in needed:
            write(f"source/{file}", BROUGHT[file])
    assert prompts("mine", all_vintages_and_more) == prompts(source, all_vintages_and_more)

    # A template that the copy lacks is now found in the working folder, which comes next.
    for template in ROOT.glob("prompts/*.j2"):
        write(f"prompts/{template.name}", template.read_text("utf-8") + "Not the copy's.")
    templates, personas = list(Path().glob("mine/prompts/*")), list(Path().glob("mine/personas/*"))
    for path in templates:
        write(path, path.read_text("utf-8") + f"Edited {path.name}.")
    for path in personas:
        write(
            path, f'text = "Edited {path.name}."\nwordings = {[f"{path.stem} {i}" for i in "1234"]}'
        )
    asked = "".join(prompts("mine", all_vintages_and_more)[0].values())
    assert "Not the copy's." not in asked
    assert [path for path in templates + personas if f"Edited {path.name}." not in asked] == []


def files(folder):
    return {path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.*")}


def test_without_a_study_it_writes_the_papers_personas_and_templates(workspace):
    harness.init_study()
    assert files("my-study") == {
        *("study.toml", ".env", ".gitignore"),
        *(f"personas/{name}.toml" for name in ("experienced", "neutral", "young")),
        *(f"prompts/{name}.j2" for name in ("data", "instructions", "persona")),
    }


@pytest.mark.parametrize("folder", ["mine", "studies"])
def test_the_study_that_it_extends_and_its_table_are_the_users_to_edit(workspace, folder):
    study = harness.init_study(folder, "information")
    base, [table] = Path(folder, "households.toml"), Path().rglob("made-up-people.csv")
    write(base, base.read_text("utf-8").replace("12 months", "five years"))
    write(table, "id,weight,age,female,educ,owner\n1,1,101,1,4,1\n")
    prompt = harness.render_prompt(study)
    assert "five years" in prompt
    assert "101-year-old" in prompt


def test_an_unknown_name_is_refused_with_every_choice(cli):
    status, _, said = cli("init --study random")
    assert status == 2
    assert not [name for name in SOURCES if name not in said]
    assert not Path("my-study").exists()


def test_nothing_is_overwritten(cli):
    mine = [
        write(f"a/{name}", "Mine.") for name in ("prompts/tables.j2", "made-up-people.csv", ".env")
    ]
    assert cli("init a --study information").status == 0
    assert cli("init a --study news").status == 2
    mine.append(write("b/households.toml", "Mine."))
    status, _, said = cli("init b --study information")
    assert (status, files("b")) == (2, {"households.toml"})
    assert "households.toml exists already" in said
    assert {path.read_text("utf-8") for path in mine} == {"Mine."}


def test_a_link_to_a_file_that_is_not_there_stays_a_link(workspace):
    Path("mine").mkdir()
    Path("mine/.env").symlink_to(workspace / "unplugged" / "keys")
    harness.init_study("mine")
    assert Path("mine/.env").is_symlink()


def test_its_blank_keys_do_not_hide_those_of_the_working_folder(workspace, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    write(".env", "OPENAI_API_KEY=made-up\n")
    study = harness.load_study(harness.init_study("mine", "households"))
    assert environment(*study.folders).get("OPENAI_API_KEY") == "made-up"


def test_a_folder_with_its_own_gitignore_still_ignores_the_keys(workspace):
    Path(".gitignore").write_bytes(b"*.log")
    harness.init_study(".")
    assert Path(".gitignore").read_bytes().splitlines() == [b"*.log", b".env"]
