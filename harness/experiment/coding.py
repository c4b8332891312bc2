"""From a study's codings to their coders, and which texts a command has them code."""

from collections.abc import Iterator

from harness._util.errors import InputError, unknown
from harness.data.rows import column_name
from harness.providers.resolve import resolve_model
from harness.store.log_summary import LogSummary
from harness.store.manifest import Cell, Coder, Manifest
from harness.study.blanks import UNKNOWN
from harness.study.coding import OF_EXPLANATION, TEXT_COLUMN, Coding
from harness.study.definitions import digest
from harness.study.design import Study
from harness.study.templates import TemplateSet
from harness.study.wording import Wording

_TEMPLATE = "coding"
_SPOT = "\0the text\0"
_TAKEN = (TEXT_COLUMN, "explanation", "reasoning")


def make_coders(study: Study, wording: Wording) -> dict[str, Coder]:
    """`study` is not yet resolved, so it still defines the models that answer no question."""
    coders, requests = {}, dict[str, str]()
    for name, coding in study.coding.items():
        try:
            _check(coding, study)
            coder = coders[name] = _coder(coding, study, wording)
        except InputError as error:
            raise InputError(f"Coding {name!r}: {error}") from None
        twin = requests.setdefault(digest(coder.model.identity, coder.prompt, coding.of), name)
        if twin != name:
            raise InputError(f"Codings {twin!r} and {name!r} make the very same request.")
    return coders


def _check(coding: Coding, study: Study) -> None:
    if coding.of != OF_EXPLANATION:
        if coding.of not in study.questions:
            raise unknown("question", coding.of, [OF_EXPLANATION, *study.questions])
        if study.questions[coding.of].answer_type.name != "text":
            raise InputError(
                f"the question {coding.of!r} is not answered in words. Code a question with "
                f'answer = "text", or set of = "{OF_EXPLANATION}".'
            )
    if all(variant.task != "forecast" for variant in study.variants.values()):
        raise InputError("no variant asks the study's questions, so there is nothing to code.")
    if (coding.sheet or coding.encoding) and not coding.check:
        raise InputError("`sheet` and `encoding` are those of a `check` file, and it has none.")
    seen: dict[str, str] = {}
    for code, meaning in coding.codes.items():
        # Neither an answer's fields nor a file's columns are told apart by their case.
        plain = column_name(code).casefold()
        if plain in _TAKEN:
            raise InputError(f"the code {code!r} needs another name, since that one is taken.")
        if (twin := seen.setdefault(plain, code)) != code:
            raise InputError(f"the codes {twin!r} and {code!r} need names that differ more.")
        if not meaning.strip():
            raise InputError(f"say what the code {code!r} means.")


def _coder(coding: Coding, study: Study, wording: Wording) -> Coder:
    model = resolve_model(coding.model, study.model)
    if not model.is_called:
        raise InputError(
            f"the answers of {coding.model!r} are pasted or replayed. Name a model that is called."
        )
    values = {"codes": coding.codes, "text": _SPOT, "example": coding.form.example}
    prompt = TemplateSet(*wording.search_path(study.folders)).render(_TEMPLATE, values)
    if prompt.count(_SPOT) != 1:
        raise InputError(f"the template {_TEMPLATE}.j2 must show {{{{ text }}}} once, as it is.")
    return Coder(
        model=model,
        prompt=prompt.replace(_SPOT, UNKNOWN),
        text_at=prompt.index(_SPOT),
        labels=coding.read_labels(study.located(coding.check)) if coding.check else [],
    )


def to_code(asked: Manifest, whole: Manifest, logged: LogSummary, everything: bool) -> list[Cell]:
    """The coders' cells for what a command asks, and for the answers that were pasted.

    With `everything`, they also cover all other answers in the folder, whose manifest is `whole`.
    """

    def further() -> Iterator[Cell]:
        own = {cell.key: cell for cell in asked.cells}
        for cell in whole.cells:
            reps = {trial.rep for trial in own[cell.key].trials()} if cell.key in own else set()
            if everything or whole.study.model[cell.model].provider == "pasted":
                reps.update(logged.answers(cell))
            if reps:
                yield cell.with_only(reps)

    return asked.coding_of(further()) if asked.coders else []
