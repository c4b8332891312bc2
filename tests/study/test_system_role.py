"""What `system` puts in the system's role, and in which order."""

import pytest

import harness
from tests.studies import GPT, write

pytestmark = pytest.mark.usefixtures("no_results")

NEWS = "Prices rose again in the spring."
STUDY = f"""
models = "{GPT}"
vintages = "2021-04"
reps = 1
question.q.text = "How high?"
documents.path = "news"
"""


def run(system):
    write("news/2021-03-01.txt", NEWS)
    write("s.toml", f"system = {system}\n{STUDY}")
    return harness.run_study("s.toml", report=False)


def test_data_and_documents_come_before_the_persona_however_the_list_is_typed(server):
    run(["persona", "data"])
    starts = set()
    for call in server.calls:
        (role, system), (_, user) = call.messages
        shared, persona = system.split("# Who you are")
        assert role == "system" and persona.strip()
        assert shared.index("April 2021") < shared.index(NEWS)
        assert user.startswith("# Question") and NEWS not in user
        starts.add(shared)
    assert len(server.calls) == 3 and len(starts) == 1

    run(["data", "persona"])
    assert len(server.calls) == 3


def test_data_alone_leave_the_persona_in_the_message(server):
    run(["data"])
    (_, system), (_, user) = server.calls[0].messages
    assert system.endswith(NEWS)
    assert user.index("How high?") < user.index("# Who you are")


def test_something_must_be_left_for_the_message(server):
    with pytest.raises(harness.InputError, match="would be empty"):
        run(["data", "instructions", "persona"])
    assert not server.calls
