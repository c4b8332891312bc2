"""EDSL (`pip install 'edsl[inference]'`) on an information experiment. CALLS counts respondents.

Each gives a prior and then, in each of three arms, reads a text and gives a posterior.
"""

from design import BASE_URL, CALLS, CONCURRENCY, MODEL, ROOT_URL, finish, isolate

ASK = "What rate of inflation do you expect over the next 12 months?"
TEXTS = [
    "No news.",
    "Prices rose by 5% over the last 12 months.",
    "The central bank aims at 2% inflation.",
]


def main() -> None:
    from edsl import Agent, AgentList, Model, Scenario, ScenarioList, Survey
    from edsl.questions import QuestionPydantic
    from pydantic import BaseModel

    class Expectation(BaseModel):
        forecast: list[float]
        reasoning: str

    questions = [
        QuestionPydantic(question_name=name, question_text=text, pydantic_model=Expectation)
        for name, text in {"prior": ASK, "posterior": "{{ scenario.text }} " + ASK}.items()
    ]
    people = [
        Agent(name=f"r{i}", traits={"age": 18 + i % 70, "income": 20_000 + 100 * i})
        for i in range(CALLS)
    ]
    plenty = {"rpm": 10**7, "tpm": 10**11}
    results = (
        Survey(questions)
        .set_full_memory_mode()
        .by(AgentList(people))
        .by(ScenarioList([Scenario({"text": text}) for text in TEXTS]))
        .by(Model(MODEL, service_name="openai", temperature=1.0, base_url=BASE_URL, **plenty))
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
    finish([result.answer["posterior"] for result in results], CALLS * len(TEXTS))


if __name__ == "__main__":
    isolate(
        EDSL_FETCH_TOKEN_PRICES="False",
        EXPECTED_PARROT_URL=ROOT_URL.replace("http:", "https:"),
        EDSL_CAS_URL=ROOT_URL,
        EDSL_SURVEY_GENERATION_URL=ROOT_URL,
        EDSL_GIT_SERVER_URL=ROOT_URL,
        EDSL_MAX_CONCURRENT_TASKS=str(CONCURRENCY),
        EDSL_SERVICE_RPM_OPENAI="10000000",
        EDSL_SERVICE_TPM_OPENAI="100000000000",
    )
    main()
