"""Showing a prompt before anything is sent."""

from pathlib import Path

from harness._util.errors import InputError
from harness.experiment.prepare import prepare
from harness.study.design import Study
from harness.study.factors import crossed
from harness.study.files import as_study


def render_prompt(
    study: Study | str | Path | None = None,
    vintage: str | None = None,
    persona: str | None = None,
    variant: str | None = None,
    *,
    data_dir: str | Path | None = None,
) -> str:
    """One prompt, exactly as it would be sent. What is left out is the study's first.

    A system message and later turns each come under a line that names them. A part that
    waits for answers shows its template or, in a memory, "…" for each answer.
    """
    study = as_study(study)
    crossed(study).variant(variant)
    if not (persona or study.has_many_respondents or study.assigns_at_random):
        persona = study.persona_names[0]
    flags = {
        "vintages": vintage or study.vintages[0],
        "models": study.models[0],
        "personas": persona,
    }
    plan = prepare("prompt", study, flags, None, data_dir).plan
    arms = {name: each.arm or name for name, each in plan.manifest.study.variants.items()}
    cells = [c for c in plan.manifest.cells if variant in (None, c.variant, arms[c.variant])]
    if not cells:
        raise InputError(f"Respondent {persona!r} is not assigned to the variant {variant!r}.")
    parts = []
    for cell in (cell for cell in cells if cell.place == cells[0].place):
        text = plan.prompts[cell.prompt]
        if cell.system_length:
            parts.append(f"[system]\n{text[: cell.system_length]}\n\n[user]\n")
        if cell.after:
            parts.append(f"\n[the model answers]\n\n[user, turn {cell.turn}]\n")
        parts.append(text[cell.system_length :])
    return "".join(parts)
