import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import harness
from tests.studies import GPT, log_of, write

pytestmark = pytest.mark.usefixtures("no_results")

PEOPLE = """id;w;age;educ;note;secret
1.0;0.5;54.0;4.0;a;s3cr3t
2.0;1.5;54.0;4.0;b;s3cr3t
3;1;30;;c;s3cr3t
"""
AGE = 'text = "You are {{ age }}."'
EDUC = 'labels.educ = { 4 = "a degree" }\ntext = '
RUN = "run --study s.toml --no-report"


def study(population=AGE, top="", people=PEOPLE, rest=""):
    write("people.csv", people)
    head = f'vintages = ["2021-10"]\nmodels = "{GPT}"\nreps = 1\n{top}\n'
    table = f'[population]\nfile = "people.csv"\nid = "id"\nweight = "w"\n{population}\n'
    return write("s.toml", f'{head}{table}[question.q]\ntext = "How high?"\n{rest}')


def many(count):
    return "id,w,age,educ\n" + "".join(f"p{i},1,{20 + i % 60},{i % 3}\n" for i in range(count))


def texts(server):
    return sorted(call.prompt.rpartition("\n\n")[2].strip() for call in server.calls)


def run(path="s.toml", **options):
    return harness.run_study(path, report=False, **options)


@pytest.mark.with_results
def test_two_people_with_one_text_are_two_calls_and_no_other_column_is_kept(server, block_sockets):
    done = run(study())
    assert texts(server) == ["You are 30.", "You are 54.", "You are 54."]
    table = pd.read_csv("runs/s/results/responses.csv")
    contract = "model persona vintage variant rep turn question value weight age"
    assert list(table.columns[:10]) == contract.split()
    assert table[["persona", "weight", "age"]].to_numpy().tolist() == [
        [1, 0.5, 54],
        [2, 1.5, 54],
        [3, 1, 30],
    ]
    assert table["value"].nunique() == 3
    assert done.personas["3"].born == "1991-07"
    assert not any(b"s3cr3t" in path.read_bytes() for path in Path("runs").rglob("*.*"))
    Path("people.csv").unlink()
    block_sockets()
    copy = harness.run_study(replay="runs/s", out="copy", report=False)
    pd.testing.assert_frame_equal(copy.responses, done.responses)


@pytest.mark.parametrize("blank", ["", "NA", "nan", "."])
def test_a_blank_is_refused_skipped_or_worded_otherwise(cli, server, blank):
    people = PEOPLE.replace(";;", f";{blank};")
    study(EDUC + '"You have {{ educ }}."', people=people)
    assert "row 4 has no 'educ'" in cli(RUN).err
    study(EDUC + '"You have {{ educ }}."\nblank = "skip"', people=people)
    assert (cli(RUN).status, server.count) == (0, 2)
    study(
        EDUC + "\"You have {{ educ if educ is defined and educ > 3 else 'a job' }}.\"",
        people=people,
    )
    cli(RUN)
    assert texts(server) == ["You have a degree.", "You have a degree.", "You have a job."]


@pytest.mark.with_results
def test_a_cells_text_stays_text(server):
    people = 'id,w,Zip code,said\n007,1,01234,"{{ 7 * 7 }} {% if %}"\n7,1,99999,=1+1\n'
    done = run(study('text = "{{ Zip_code }}: {{ said }}"', people=people))
    assert texts(server) == ["01234: {{ 7 * 7 }} {% if %}", "99999: =1+1"]
    assert done.study.personas == ["007", "7"]
    assert ",'=1+1," in Path("runs/s/results/responses.csv").read_text("utf-8")


@pytest.mark.parametrize("save", ["to_excel", "to_stata"])
def test_a_workbook_or_stata_file(server, save):
    path = {"to_excel": "people.xlsx", "to_stata": "people.dta"}[save]
    frame = pd.DataFrame({"id": [1, 2], "w": [0.5, 1], "age": [54.0, 30.0]}).set_index("id")
    getattr(frame, save)(path)
    done = run(harness.load_study(study(), population={"file": path}))
    assert (done.study.personas, texts(server)) == (["1", "2"], ["You are 30.", "You are 54."])


def test_growing_the_sample_or_the_table_buys_only_the_new(server):
    def members(size, rows):
        settings = f'{AGE}\nfilter = "age >= 40 and educ != 0"\nsample = {size}'
        table = run(study(settings, people=many(rows))).responses
        assert table["age"].min() >= 40
        assert table["educ"].min() == 1
        return set(table["persona"])

    first = members(10, 100)
    assert first < members(15, 100) == members(15, 300)
    assert server.count == 15
    assert members(10, 100) == first
    assert set(run(harness.load_study("s.toml", seed=1), out="other").study.personas) != first


def test_a_column_says_who_takes_part_when(server):
    people = "id,w,age,waves\na,1,30,2021Q4\nb,1,40,202102\nc,1,50,2021-02; 2021-09..2021-11\n"
    done = run(study(f'{AGE}\nvintages = "waves"', people=people), vintages=["2021-02", "2021-10"])
    assert done.responses.groupby("vintage")["persona"].agg("".join).to_dict() == {
        "2021-02": "bc",
        "2021-10": "ac",
    }
    assert len(run(personas="a").responses) == server.count == 4


def test_random_arms_are_balanced_in_each_stratum_and_stay_as_the_table_grows(server):
    def arms(rows):
        variants = "".join(f"[variants.{arm}]\nvalues.n = '{arm}'\n" for arm in "xyz")
        path = study(top='assign = "random"\nstrata = ["educ"]', people=many(rows), rest=variants)
        table = run(path).responses.set_index("persona")
        assert set(Counter(zip(table["educ"], table["variant"], strict=True)).values()) == {
            rows // 9
        }
        return table["variant"].to_dict()

    assert arms(18).items() < arms(36).items()
    assert server.count == len(log_of()) == 36


def test_a_population_can_be_asked_the_papers_question(server):
    study()
    write(
        "s.toml",
        'extends = "pilot"\n' + Path("s.toml").read_text("utf-8").partition("[question")[0],
    )
    done = run()
    assert (done.study.gap, len(done.answers)) == (None, 3)
    assert "Forecast U.S. CPI inflation" in server.calls[0].prompt


def test_a_gap_with_an_unknown_respondent_is_refused_before_any_call(server):
    study(top='gap = ["p0", "p9"]', people=many(3))
    with pytest.raises(harness.InputError, match="'p9', who is not among the respondents"):
        run()
    assert server.count == 0
    study(top='gap = ["p0", "p2"]', people=many(3))
    assert run().study.gap == ("p0", "p2")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"people": PEOPLE.replace("\n3;", "\n1;")}, "row 4 repeats the id '1' of row 2"),
        ({"people": PEOPLE.replace("1.5", "-1.5")}, "row 3: '-1.5' in column 'w' is a weight"),
        ({"population": 'text = "{{ agee }}"'}, "Unknown column 'agee'. Did you mean 'age'?"),
        ({"population": 'labels.age = { 30 = "young" }\n' + AGE}, "labels has no age 54"),
        ({"population": AGE + '\nfilter = "note.__class__.__mro__"'}, "unsafe"),
        ({"population": AGE + '\nfilter = "age = 3"'}, "population.filter"),
        ({"population": AGE + "\nsample = 4"}, "only 3 rows"),
        ({"rest": '[[turn]]\nname = "a"\nask = ["qq"]'}, "Turn 'a': Unknown question 'qq'"),
        ({"top": 'personas = ["young"]'}, "counted among its people"),
        ({"top": 'control = "none"'}, "control: Unknown variant 'none'"),
    ],
)
def test_bad_input_is_refused_before_any_call(cli, server, settings, cause):
    study(**settings)
    status, _, err = cli(RUN)
    assert (status, server.count) == (2, 0)
    assert cause in err


@pytest.mark.with_results
def test_the_sce_file_works_as_it_is(server, shared_data):
    path = shared_data / "households/SCE-Oct-2021.csv"
    table = pd.read_csv(path, sep=";").dropna(subset=["age", "educ", "female", "owner", "weight"])
    settings = {"file": path, "id": "userid", "blank": "skip"}
    assert harness.estimate(harness.load_study("households", population=settings))[
        "calls"
    ].sum() == len(table)
    run(harness.load_study("households", population=settings | {"sample": 20}))
    for call in server.calls:
        assert re.search(
            r"You are a \d\d-year-old (wo)?man .* you (own|rent) ", call.messages[0][1]
        )


def test_a_new_filter_gives_the_sample_that_a_new_folder_would(server):
    run(study(f'{AGE}\nsample = 8\nfilter = "age >= 50"', people=many(40)))
    study(f"{AGE}\nsample = 8", people=many(40))
    assert set(run(yes=True).study.personas) == set(run(out="fresh").study.personas)


def test_a_sample_is_of_those_who_take_part_and_a_moved_respondent_leaves_their_wave(server):
    people = "id,w,age,wave\n" + "".join(f"p{i},1,30,2021-{10 + i % 2}\n" for i in range(12))
    assert len(run(study(f'{AGE}\nvintages = "wave"\nsample = 5', people=people)).responses) == 5
    both = {"vintages": ["2021-10", "2021-11"], "out": "waves"}
    run(study(f'{AGE}\nvintages = "wave"', people=people), **both)
    write("people.csv", people.replace("p0,1,30,2021-10", "p0,1,30,2021-11"))
    assert run(**both).responses.query("persona == 'p0'")["vintage"].tolist() == ["2021-11"]


def test_a_flag_does_not_change_a_birth_year(server):
    assert run(study(), vintages="2015-10").personas["3"].born == "1991-07"


def test_other_ids_for_the_same_people_are_bought_only_with_consent(cli, server):
    run(study())
    write("s.toml", Path("s.toml").read_text("utf-8").replace('id = "id"', 'id = "note"'))
    assert "3 answers were paid for before" in cli(RUN).err
    assert server.count == 3


def test_na_among_texts_is_a_blank_and_any_name_can_be_a_column(server):
    run(study('text = "In {{ range }}."\nblank = "skip"', people="id,w,range\na,1,90+\nb,1,NA\n"))
    assert texts(server) == ["In 90+."]
