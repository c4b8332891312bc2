"""EDSL (`pip install 'edsl[inference]'`) on a design of benchmarks/input_cost.py.

After the usual arguments it takes DESIGN MODEL SETTING. EDSL places no markers, and has no setting
that would. It puts a respondent's traits in the system role, and earlier answers in one message.
Tuned, its user moves the document ahead of the traits, so that every call begins with it.
"""

import sys

import cache_designs as made_up
from design import BASE_URL, ROOT_URL, isolate

DESIGN, (SERVICE, MODEL), TUNED = sys.argv[5], sys.argv[6].split(":"), sys.argv[7] == "tuned"
CONCURRENCY = 8  # The harness's default.


def main() -> None:
    from edsl import Agent, AgentList, Model, QuestionMultipleChoice, QuestionNumerical, Survey
    from edsl.inference_services.services.open_router_service import OpenRouterService

    OpenRouterService._base_url_ = BASE_URL  # No variable replaces this default address.
    opening = "" if TUNED else made_up.DOCUMENT
    instruction = {"instruction": made_up.DOCUMENT} if TUNED else {}

    def number(name: str, text: str) -> QuestionNumerical:
        return QuestionNumerical(question_name=name, question_text=f"{text}\n\n{made_up.NUMBER}")

    if DESIGN == "shuffled":
        question = QuestionMultipleChoice(
            question_name="expected",
            question_text=f"{opening}\n\n{made_up.CHOICE}",
            question_options=made_up.CHOICES,
            use_code=True,
        )
        survey = Survey([question], questions_to_randomize=["expected"])
    else:
        texts = made_up.NEWS if DESIGN == "turns" else made_up.ARMS
        later = [number(f"later_{place}", text) for place, text in enumerate(texts)]
        survey = Survey([number("prior", opening), *later])
        if DESIGN == "turns":
            survey = survey.set_full_memory_mode()
        else:
            for question in later:
                survey = survey.add_targeted_memory(question.question_name, "prior")
    people = range(made_up.TALKERS if DESIGN == "turns" else made_up.RESPONDENTS)
    agents = [
        Agent(name=f"r{i}", traits={"persona": made_up.persona(i)}, **instruction) for i in people
    ]
    service = "open_router" if SERVICE == "openrouter" else SERVICE
    model = Model(MODEL, service_name=service, base_url=BASE_URL, rpm=10**7, tpm=10**11)
    results = (
        survey.by(AgentList(agents))
        .by(model)
        .run(
            max_concurrency=CONCURRENCY,
            disable_remote_inference=True,
            disable_remote_cache=True,
            offload_execution=False,
            use_api_proxy=False,
            progress_bar=False,
            print_exceptions=False,
            verbose=False,
        )
    )
    if any(result.answer[name] is None for result in results for name in survey.question_names):
        sys.exit("Some questions have no answer.")


if __name__ == "__main__":
    isolate(
        OPEN_ROUTER_API_KEY="mock",
        EDSL_FETCH_TOKEN_PRICES="False",
        EXPECTED_PARROT_URL=ROOT_URL.replace("http:", "https:"),
        EDSL_CAS_URL=ROOT_URL,
        EDSL_SURVEY_GENERATION_URL=ROOT_URL,
        EDSL_GIT_SERVER_URL=ROOT_URL,
        EDSL_MAX_CONCURRENT_TASKS=str(CONCURRENCY),
    )
    main()
