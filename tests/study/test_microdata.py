"""Survey files as they are published. Every figure in the small ones is made up."""

import re
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

import harness
from harness.experiment.prepare import prepare
from harness.study.microdata.real_answers import RealAnswers
from harness.study.questions import Question
from tests.studies import GPT, write

pytestmark = pytest.mark.usefixtures("no_results")

AGE = "You are {{ age }} years old."
NUMBER = '[question.q]\ntext = "How high?"\n'
PANEL = """"Source: a made-up survey.",,,,
date,id,weight,said,Q32
202410,101,0.8,3,34
202410,102,1.4,5,67
202411,101,0.9,4,
202411,102,1.3,6,
202411,103,1.1,2,45
"""


def study(table=None, text=AGE, population="", question=NUMBER, top="", file="people.csv"):
    if table is not None:
        Path(file).write_bytes(table if isinstance(table, bytes) else table.encode())
    top = top if "vintages" in top else f'vintages = "2024-11"\n{top}'
    table = f'[population]\nfile = "{file}"\nid = "id"\ntext = """{text}"""\n{population}\n'
    return write("s.toml", f'models = "{GPT}"\nreps = 1\n{top}\n{table}{question}')


def run(path="s.toml", **options):
    return harness.run_study(path, **{"report": False} | options)


def planned(path="s.toml"):
    return prepare("prompt", path, {}, None, None).plan.manifest.study.persona


def told(path="s.toml"):
    return {name: person.text for name, person in planned(path).items()}


def refusal(path="s.toml"):
    with pytest.raises(harness.InputError) as error:
        planned(path)
    return str(error.value)


def answering(server, answers):
    def respond(call):
        who = re.search(r"Respondent (\w+)", call.prompt)[1]
        return {"explanation": f"Reason {call.serial}.", **answers(who)}

    server.respond = respond


def everyone(table):
    return table.query("by == 'all'")


@pytest.mark.with_results
def test_real_answers_that_no_model_could_give_are_left_out_and_counted(server, cli):
    plans, expected = [1, 2, 1, 2, 1, 2, -2, -9], [2, 3, 4, 5, 3, 4, 98, 99]
    rows = [f"{i},{plans[i]},{expected[i]}" for i in range(8)]
    labels = 'labels.plan = { 1 = "save", 2 = "spend", -2 = "not asked", -9 = "refused" }'
    questions = (
        '[question.plan]\ntext = "?"\nanswer = "choice"\nchoices = { save = 0, spend = 1 }\n'
    )
    questions += f'human = "plan"\n{NUMBER}bounds = [-25, 50]\nhuman = "expects"'
    study("\n".join(["id,plan,expects", *rows]), "Respondent {{ id }}.", labels, questions)
    answering(
        server, lambda i: {"plan": ["save", "spend"][int(i) % 2], "q": min(expected[int(i)], 9)}
    )
    printed = " ".join(cli("run --study s.toml").out.split())
    table = everyone(pd.read_csv("runs/s/results/humans.csv"))
    columns = ["n", "correlation", "difference", "human_mean", "n_left_out"]
    assert table[columns].to_numpy().tolist() == [[6, 1, 0, 0.5, 2], [6, 1, 0, 3.5, 2]]
    assert table["human_mean_all"].iloc[1] == 27.25
    assert "Of the real answers to q, 2 are not a number within its bounds" in printed
    assert "3.50 without them, and 27.25 with them" in Path("runs/s/report.html").read_text("utf-8")

    study(None, "Respondent {{ id }}.", f"{labels}\nmissing = [-2, -9, 98, 99]", questions)
    table = everyone(run().humans)
    assert table[["n", "n_left_out"]].to_numpy().tolist() == [[6, 0], [6, 0]]
    assert server.count == 8


@pytest.mark.with_results
def test_a_page_is_written_when_no_real_answer_could_be_the_models(server):
    study("id,said\n1,98\n2,99", "You.", question=f'{NUMBER}bounds = [0, 50]\nhuman = "said"')
    assert run(report=True).humans[["n", "n_left_out"]].to_numpy().tolist() == [[0, 2]]


@pytest.mark.parametrize(("column", "text"), [("age", "You are {{ age }}."), ("Q32", None)])
def test_an_impossible_age_is_refused_by_row_until_it_is_declared(workspace, column, text):
    table = f"id,{column}\n1,34\n2,-9\n3,71\n4,999\n5,45\n6,66"
    text = text or AGE.replace("age", column)
    study(table, text)
    assert f"people.csv, row 3: '-9' in column '{column}' is not an age" in refusal()
    assert f"missing.{column} = [-9, 999]" in refusal()
    for missing in (f"{{ {column} = [-9, 999] }}", '[-9, "999"]'):
        study(table, text, f'missing = {missing}\nblank = "skip"')
        assert list(told()) == ["1", "3", "5", "6"]


def test_one_list_of_missing_codes_spares_the_ids(workspace):
    study("id,age\n98,30\n99,98", "{{ id }}: {{ age }}", 'missing = [98]\nblank = "skip"')
    assert told() == {"98": "98: 30"}


@pytest.mark.parametrize("file", ["people.dta", "people.sav"])
def test_a_labelled_column_is_a_number_and_shows_its_label(server, file):
    table = pd.DataFrame(
        {
            "id": range(1, 8),
            "age": [25, 35, 45, 65, 70, 89, 50],
            "owner": [0, 1, 1, 0, 1, 1, 1],
            "trust": [0, 3, 5, 7, 10, 10, "a" if file.endswith("dta") else 99],
            "unused": [1, 2, 1, 2, 1, 2, 1],
        }
    )
    labels = {
        "age": {89: "89 or older"},
        "owner": {0: "rent", 1: "own"},
        "trust": {0: "not at all", 10: "fully"},
        "unused": {1: "same", 2: "same"},
    }
    if file.endswith("dta"):
        missing = {"missing_user_values": {"trust": ["a"]}}
        pyreadstat.write_dta(table, file, variable_value_labels=labels, **missing)
    else:
        pyreadstat.write_sav(
            table, file, variable_value_labels=labels, missing_ranges={"trust": [99]}
        )
    text = "{{ age }}, {{ owner }}{% if owner == 1 %}!{% endif %}{{ '?' if owner == 'rent' }}"
    study(None, text, question=f'{NUMBER}human = "trust"', file=file)
    assert [told()[name] for name in "126"] == ["25, rent?", "35, own!", "89 or older, own!"]
    done = run()
    assert everyone(done.humans)[["n", "human_mean"]].round(2).to_numpy().tolist() == [[6, 5.83]]
    assert done.responses["owner"].tolist() == table["owner"].tolist()
    groups = harness.open_run("runs/s").summary().groupby("by")["group"].agg(list)
    assert groups["age"] == ["under 40", "40 to 59", "60 or more"]
    assert groups["owner"] == ["rent", "own"]
    for condition, count in (("age >= 30", 6), ("owner != 0", 5), ("owner in ['rent']", 2)):
        study(None, text, f'filter = "{condition}"', file=file)
        assert len(told()) == count


def test_statas_months_are_vintages(workspace):
    table = pd.DataFrame({"id": [1, 2], "age": 30, "wave": pd.to_datetime(["2024-10", "2024-11"])})
    table.to_stata("people.dta", convert_dates={"wave": "tm"}, write_index=False)
    study(None, population='vintages = "wave"', file="people.dta")
    assert list(told()) == ["2"]


CLEAN = "id,w,age,owner,income,said\n1,0.5,54,1,50000,2.5\n2,1.5,30,0,120000,\n3,1,41,1,900,4\n"


@pytest.mark.parametrize(
    "table",
    [
        CLEAN.replace(",", ";").replace(".", ",").replace(";\n", ";.a\n"),
        CLEAN.replace("50000", '"50,000"').replace("120000", '"120,000"'),
        CLEAN.replace(",", ";").replace(".", ",").replace("0000;", "0.000;"),
        CLEAN.replace("50000", "$50000").replace("2.5", "2.5%").replace(",\n", ",n/a\n"),
        CLEAN.replace("id,w,age,owner", "ID,W,Age,OWNER").replace(",\n", ",.z\n"),
        CLEAN.replace("54,1", "54,own").replace("30,0", "30,rent").replace("41,1", "41,own"),
        CLEAN.replace("54,1", "54,TRUE").replace("30,0", "30,FALSE").replace("41,1", "41,TRUE"),
        CLEAN + "Total,3,125,2,170900,6.5\n",
        CLEAN + ",3,125,2,170900,6.5\n".replace(",3", "Mean,1") + "Source: a made-up survey\n",
        CLEAN.replace("\n3,", "\nid,w,age,owner,income,said\n3,"),
        CLEAN + "4,0,-9,,,what\n",
        CLEAN.replace("\n", ",x\n").encode().replace(b"2.5,x", b"2.5,\xe9"),
    ],
    ids=lambda table: str(table[-60:]),
)
def test_a_table_saved_another_way_gives_the_same_people(workspace, table):
    settings = 'weight = "w"\nbands.income = [60000]\nlabels.owner = { 0 = "rent", 1 = "own" }'
    options = "{{ age }} {{ owner }} {{ owner == 1 }}", settings, f'{NUMBER}human = "said"'
    expected = planned(study(CLEAN, *options))
    assert expected["2"].attributes == {"age": 30, "owner": 0, "income": 120000, "said": None}
    assert planned(study(table, *options)) == expected


def test_an_amount_is_shown_as_it_is_written_and_banded_as_a_number(server):
    table = 'id,income\n1,"50,000"\n2,"120,000"'
    done = run(study(table, "You earn {{ income }}.", "bands.income = [100000]"))
    assert told() == {"1": "You earn 50,000.", "2": "You earn 120,000."}
    assert done.summary()["group"].tolist() == ["all", "under 100000", "100000 or more"]


@pytest.mark.parametrize(
    ("table", "settings", "cause"),
    [
        ("id,age\n1,30\n2,refused\n3,40", "", r"row 3: 'refused' in column 'age' is not a number"),
        ("id,age,x\n1,30,yes\n2,40,no", 'filter = "x != 0"', r"row 2: 'yes' in column 'x' is not"),
        ("id,age,x\n1,30,1\n2,40,0", "filter = \"x == 'own'\"", "none has the label 'own'"),
        ("id;age;x\n1;30;1,500\n2;40;2,500", "bands.x = [2]", "could be two numbers.*decimal"),
        ("id,age,x\n1,30,a\n2,40,b", "bands.x = [2]", "row 2: 'a' in column 'x' is not a number"),
        (b"id,age,x\n1,30,\xe9\n2,40,b", 'by = ["x"]', "row 2: .* set `encoding`"),
        ("id,age\n1,30\n1,31", "", "row 3 repeats the id '1' of row 2.*population.vintages"),
        ("id,age\n1,30\n1,31", 'carry = ["age"]', "which of a person's rows came first"),
        ("id,age\n1,30\n,31", "", "row 3: the id '' in column 'id'"),
        ("id,age\n1,1\n2,2\n3,3\n4,4\n5,5\nJumlah,15", "", "row 7: the id 'Jumlah' follows"),
        ("id,age,t\n1,30,soon", 'vintages = "t"', "row 2: its 't' is not a vintage"),
        ("id,age,t\n1,30,04/11/2024", 'vintages = "t"', "could be 2024-04-11 or 2024-11-04"),
        ("id,age,t\n1,30,2024-11-01\n1,30,2024-11-20", 'vintages = "t"', "in the same month"),
        ("id,age\n1,034\n2,-9", "", "row 3: '-9' in column 'age' is not an age"),
        ("id;age;x\n1;30;50.000\n2;40;7.500", "bands.x = [2]", "could be two numbers"),
        ('id,age,x\n1,30,"big\n2,40,a\n3,50,"small\n4,60,b', "", "row 2: a quote is out of place"),
        ("id,age\n1,30", "missing.agee = [1]", "Unknown column 'agee'"),
    ],
)
def test_what_cannot_be_read_is_named_with_its_remedy(workspace, table, settings, cause):
    assert re.search(cause, refusal(study(table, population=settings)))


@pytest.mark.parametrize(
    ("cells", "settings", "shown"),
    [
        (["TRUE", "FALSE"], 'labels.x = { TRUE = "own", FALSE = "rent" }', ["own", "rent"]),
        (['"1,250,000"', "900"], "", ["1250000", "900"]),
        (['"1,500"', "900.50"], "", ["1500", "900.5"]),  # As in 0.2.0.
        (["NA", "ZA"], 'labels.x = { NA = "NA" }', ["NA", "ZA"]),
        (["2.125", "3.375"], 'by = ["several"]', ["2.125", "3.375"]),
        (["Average", "Average"], "", ["Average", "Average"]),
    ],
)
def test_what_a_text_shows_of_a_column(workspace, cells, settings, shown):
    rows = [f'{cell},{i},"1,3"' for i, cell in enumerate(cells)]
    study("\n".join(["x,id,several", *rows, ",Total (n=2),"]), "{{ x }}", settings)
    assert list(told().values()) == shown


def test_a_study_can_reword_a_files_labels_and_use_them_as_text(workspace):
    table = pd.DataFrame({"id": [1, 2], "sex": pd.Categorical(["Male", "Female"])})
    table.to_stata("people.dta", write_index=False)
    text = "{{ sex }} {{ sex == 'Male' }} {{ 'Fem' in sex }} {{ sex.upper() }}"
    study(None, text, 'labels.sex = { Male = "man", Female = "woman" }', file="people.dta")
    assert list(told().values()) == ["man True False MAN", "woman False True WOMAN"]


def test_a_workbooks_numbers_keep_their_point_whatever_its_texts_have(workspace):
    pd.DataFrame({"id": [1, 2], "w": [2.125, "1,500"]}).to_excel("people.xlsx", index=False)
    study(None, "You.", 'weight = "w"\ndecimal = ","', file="people.xlsx")
    assert [person.weight for person in planned().values()] == [2.125, 1.5]


def test_a_later_day_of_the_same_month_is_a_later_wave(workspace):
    table = "id,t,job\na,2024-11-22,fired\na,2024-11-08,\na,2024-10-04,employed"
    study(table, "{{ job }}", 'filter = "t == \'2024-11-08\'"\ncarry = ["job"]')
    assert told() == {"a": "employed"}


def test_a_labelled_refusal_is_put_into_no_band():
    settings = {"choices": ["down", "up"], "edges": [0], "human": "x"}
    question = Question(text="?", answer="choice", **settings)
    reader = RealAnswers(question, {"-9": "-9. Refused", "20": "20 or more"})
    assert [reader.read(value).choice for value in (-9, -3, 20)] == [None, "down", "up"]


def test_real_answers_that_an_older_folder_kept_as_text_are_numbers():
    reader = RealAnswers(Question(text="?", human="x"), {})
    assert (reader.read("4.5").number, reader.read("refused").is_invalid) == (4.5, True)


def test_the_remedies_for_text_among_numbers(workspace):
    table = "id,kids\n1,0\n2,4+\n3,2"
    study(table, "{{ kids }}", 'as_text = ["kids"]')
    assert list(told().values()) == ["0", "4+", "2"]
    study(table, "{{ kids }}", 'labels.kids = { 4 = "4+" }\nfilter = "kids > 1"')
    assert told() == {"2": "4+", "3": "2"}
    study(table, "{{ kids }}", 'missing.kids = ["4+"]\nblank = "skip"')
    assert list(told()) == ["1", "3"]


@pytest.mark.parametrize("condition", ["wave == 2 and age > 20", "age > 20 and wave == 2"])
def test_a_flaw_in_a_row_that_is_not_used_stops_nothing(workspace, condition):
    table = "id,wave,age,w\n,1,refused,-1\n1,1,999,x\n1,2,30,1\n2,2,40,1"
    assert list(told(study(table, population=f'filter = "{condition}"\nweight = "w"'))) == [
        "1",
        "2",
    ]


@pytest.mark.parametrize("import_ids", [True, False])
@pytest.mark.parametrize("question_for_id", ["ID", "Who are you?"])
def test_qualtrics_further_headers_are_no_people(workspace, capsys, import_ids, question_for_id):
    lines = ["StartDate,EndDate,id,age", f"Start Date,End Date,{question_for_id},How old are you?"]
    lines += [",".join(['"{""ImportId"":""x""}"'] * 4)] if import_ids else []
    lines += ["2024-11-01,2024-11-01,R_a1,25", "2024-11-01,2024-11-01,R_a2,72"]
    assert [p.attributes["age"] for p in planned(study("\n".join(lines))).values()] == [25, 72]
    assert re.search("no people, are in rows? 2", capsys.readouterr().err)


BANDS = """[question.q]
text = "By how much?"
answer = "choice"
choices = { "Go down" = -1, "Up to 2%" = 1, "More than 2%" = 4, "No idea" = 0 }
unscored = ["No idea"]
"""


@pytest.mark.with_results
def test_an_unscored_choice_has_a_share_and_no_number(server):
    said = {"1": "Up to 2%", "2": "More than 2%", "3": "No idea", "4": "No idea"}
    answering(server, lambda who: {"q": said[who]})
    done = run(study("id\n1\n2\n3\n4", "Respondent {{ id }}.", question=BANDS), report=True)
    assert everyone(done.summary())[["n", "mean"]].to_numpy().tolist() == [[2, 2.5]]
    assert everyone(done.shares)["share"].tolist() == [0, 0.25, 0.25, 0.5]


@pytest.mark.with_results
def test_an_unscored_choice_counts_in_no_personas_mean(server):
    said = {True: iter(["More than 2%", "No idea", "Up to 2%"]), False: iter(["Go down"] * 3)}
    server.respond = lambda call: call.answer(next(said["1970" in call.prompt]))
    head = (
        f'models = "{GPT}"\nreps = 3\nvintages = "2024-11"\npersonas = ["experienced", "young"]\n'
    )
    done = run(write("s.toml", head + BANDS), report=True)
    assert done.gaps[["gap", "n_high", "n_low"]].iloc[0].tolist() == [3.5, 2, 3]
    assert done.means[["headline", "n"]].iloc[0].tolist() == [2.5, 2]
    assert len(done.answers) == 6


def test_edges_put_peoples_numbers_into_the_choices(server, capsys):
    real = {"1": -3, "2": 0, "3": 1.5, "4": 2, "5": 40, "6": "No idea", "7": 999}
    bands = {"1": "Go down", "2": "Up to 2%", "3": "Up to 2%", "6": "No idea"}
    answering(server, lambda who: {"q": bands.get(who, "More than 2%")})
    table = "id,said\n" + "".join(f"{who},{said}\n" for who, said in real.items())
    study(table, "Respondent {{ id }}.", question=f'{BANDS}human = "said"')
    unbanded = run()
    assert "give the question `edges`" in capsys.readouterr().err
    assert everyone(unbanded.humans)[["n", "n_left_out"]].iloc[0].tolist() == [0, 6]
    settings = 'human = "said"\nedges = [0, 2]\nbounds = [-50, 100]'
    done = run(study(None, "Respondent {{ id }}.", question=BANDS + settings))
    row = everyone(done.humans).iloc[0]
    assert row[["n", "difference", "human_mean", "n_left_out"]].tolist() == [5, 0, 1.8, 1]
    assert (6 * everyone(done.shares)["human_share"]).round(9).tolist() == [1, 2, 2, 1]


def test_codes_that_are_not_the_scores_of_the_choices_are_named(workspace, capsys):
    question = (
        '[question.q]\ntext = "?"\nanswer = "choice"\nchoices = { a = 0, b = 1 }\nhuman = "v"'
    )
    for codes, is_named in ("1,1\n2,2\n3,2", True), ("1,1\n2,0\n3,99", False):
        assert len(told(study(f"id,v\n{codes}", "You.", question=question))) == 3
        assert ("population.labels" in capsys.readouterr().err) == is_named


@pytest.mark.parametrize("order", [1, -1])
def test_one_wave_of_a_panel_carries_what_was_asked_once(server, order):
    title, header, *rows = PANEL.splitlines()
    settings = 'weight = "weight"\nfilter = "date == 202411"\ncarry = ["Q32"]'
    table = "\n".join([title, header, *rows[::order]])
    done = run(study(table, "{{ Q32 }}", settings, f'{NUMBER}human = "said"'))
    assert told() == {"101": "34", "102": "67", "103": "45"}
    assert everyone(done.humans)["human_mean"].item() == pytest.approx(4.12, abs=0.005)


def panel(text="{{ Q32 }}", settings="", top="", question=f'{NUMBER}human = "said"', table=PANEL):
    settings = f'weight = "weight"\nvintages = "date"\ncarry = ["Q32"]\n{settings}'
    return study(table, text, settings, question, f'vintages = ["2024-10", "2024-11"]\n{top}')


@pytest.mark.with_results
def test_each_wave_has_its_own_weight_columns_and_real_answer(server):
    text = "{% if previous is defined %}Before: {{ previous.said }}.{% else %}New.{% endif %}"
    run(panel(text, 'by = ["said"]'), report=True)
    done = harness.open_run("runs/s")
    assert done.responses[["persona", "vintage", "weight", "said"]].to_numpy().tolist() == [
        ["101", "2024-10", 0.8, 3],
        ["101", "2024-11", 0.9, 4],
        ["102", "2024-10", 1.4, 5],
        ["102", "2024-11", 1.3, 6],
        ["103", "2024-11", 1.1, 2],
    ]
    means = everyone(done.humans)["human_mean"].tolist()
    assert means == pytest.approx([(2.4 + 7) / 2.2, (3.6 + 7.8 + 2.2) / 3.3])
    assert done.summary().query("vintage == '2024-11'")["group"].tolist() == ["all", "2", "4", "6"]
    texts = [done.prompt(digest).splitlines()[-1] for digest in done.answers["prompt"]]
    assert texts == ["New.", "Before: 3.", "New.", "Before: 5.", "New."]


def test_previous_is_the_wave_before_whether_or_not_it_is_asked_and_never_a_later_one(workspace):
    table = "id,t,x\na,2024-12,3\na,2024-11,\na,2024-03,1\nb,2024-11,\nb,2024-12,9"
    text = "{{ previous.x | default('none') }} {{ x | default('none') }}"
    assert told(study(table, text, 'vintages = "t"\ncarry = ["x"]')) == {
        "a": "1 1",
        "b": "none none",
    }
    study(table, "{{ previous.x }}", 'vintages = "t"\nfilter = "previous.x > 0"')
    assert told() == {"a": "1"}
    assert "row 5 has no 'previous.x'" in refusal(
        study(table, "{{ previous.x }}", 'vintages = "t"')
    )


def test_the_person_is_the_unit_of_the_sample_and_of_the_arms(server):
    rows = [f"{month},{i},1,3,{20 + i}" for month in (202410, 202411) for i in range(30)]
    arms = '[variants.a]\n[variants.b]\nhide = ["date"]\n'
    table = "\n".join(["date,id,weight,said,Q32", *rows])
    panel("{{ Q32 }} {{ date }}", "sample = 10", 'assign = "random"', NUMBER + arms, table)
    people = run().responses.groupby("persona")
    assert people["vintage"].nunique().tolist() == [2] * 10
    assert people["variant"].nunique().tolist() == [1] * 10
    assert people["variant"].first().value_counts().tolist() == [5, 5]


def test_a_wave_that_is_added_buys_only_itself(server):
    run(panel(), vintages="2024-11")
    assert (len(run().responses), server.count) == (5, 5)


def test_only_the_documents_that_are_read_make_respondents(workspace):
    dates = pd.period_range("2004-01", "2024-11", freq="M")
    write("news.csv", "date,text\n" + "".join(f"{date},News of {date}.\n" for date in dates))
    study("id,age\n1,30\n2,40", top='documents = { path = "news.csv", each = true }')
    assert len(planned()) == 2


def test_the_whole_sce_panel_gives_the_figures_of_april_2021(server, shared_data):
    settings = 'weight = "weight"\nvintages = "wid"\ncarry = ["owner"]\nby = ["owner"]'
    text = "You are {{ age }} years old, and {{ 'own' if owner == 1 else 'rent' }}."
    path = study(None, text, settings, f'{NUMBER}human = "inflation"', 'vintages = "2021-04"')
    file = {"file": shared_data / "households/sce_panel.csv.gz", "id": "userid"}
    done = run(harness.load_study(path, population=file), concurrency=32)
    assert (len(done.responses), done.responses["owner"].count()) == (1243, 1243)
    row = everyone(done.humans).iloc[0]
    assert (row["n"], round(row["human_mean"], 3)) == (1240, 9.358)


def test_the_anes_gives_the_peoples_share_with_its_codes_declared(server, shared_data):
    settings = 'missing.V162062x = [-9, -8, -2, 3, 4, 5]\nfilter = "V162062x is defined"\n'
    settings += 'labels.V162062x = { 1 = "Clinton", 2 = "Trump" }'
    question = '[question.q]\ntext = "?"\nanswer = "choice"\nchoices = { Clinton = 0, Trump = 1 }\n'
    path = study(None, "You.", settings, question + 'human = "V162062x"')
    file = {"file": shared_data / "twins/anes_gpt3_2016.csv", "id": "V160001_orig"}
    row = everyone(run(harness.load_study(path, population=file), max_cost=50).humans).iloc[0]
    assert (row["n"], round(row["human_mean"], 3)) == (2609, 0.477)


def test_a_workbooks_percentages_and_padded_codes_are_read_as_they_are_shown(workspace):
    import openpyxl

    book = openpyxl.Workbook()
    for row in [], [None, "id", "zip", "said"], [None, 1, 2134, 0.05], [None, 2, 90210, 0.035]:
        book.active.append(row)
    for row in 3, 4:
        book.active.cell(row, 3).number_format = "00000"
        book.active.cell(row, 4).number_format = "0.0%"
    book.save("people.xlsx")
    study(None, "{{ zip }} {{ said }} {{ said > 4 }}", file="people.xlsx")
    assert told() == {"1": "02134 5% True", "2": "90210 3.5% False"}


@pytest.mark.parametrize(
    ("text", "settings"), [("{{ x }}", 'carry = ["x"]'), ("{{ previous.x }}", "")]
)
def test_an_earlier_wave_that_is_there_twice_must_agree_with_itself(workspace, text, settings):
    table = "id,date,x\n1,202410,30\n1,202410,{}\n1,202411,\n"
    settings += '\nvintages = "date"'
    study(table.format(30), text, settings)
    assert told() == {"1": "30"}
    study(table.format(70), text, settings)
    assert "row 3 repeats the person and wave of row 2" in refusal()


def test_a_vintage_in_which_nobody_takes_part_is_named(workspace, capsys):
    top = 'vintages = ["2024-11", "2024-12"]'
    study("id,date,age\n1,202411,30\n", population='vintages = "date"', top=top)
    assert list(told()) == ["1"]
    assert "nobody to ask in 2024-12" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["Weighted total", "Weighted mean", "All"])
def test_a_summary_below_ids_that_are_text_is_no_person(workspace, name):
    study(f"id,age\nR_1,30\nR_2,40\n{name},35\n")
    assert list(told()) == ["R_1", "R_2"]
