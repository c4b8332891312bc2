"""What a folder has been asked for: vintages, models, and personas that the study does not list."""

from collections.abc import Sequence
from contextlib import suppress

from harness._util.errors import InputError
from harness.data.names import LATEST
from harness.providers.resolve import resolve_model
from harness.store.manifest import Manifest
from harness.store.memory import Asked
from harness.store.migrations import flag_values
from harness.study.design import Study, Variant
from harness.study.models import Model
from harness.study.personas import Persona


def with_command(
    earlier: Manifest | None,
    written: Study,
    chosen: Study,
    study: Study,
    only: Sequence[str] | None,
) -> Asked:
    """`chosen` is the `written` study under a command's flags, and `study` is that, resolved.

    `only` are the ids that the command names, of a population.
    """
    before = earlier.asked if earlier else Asked()
    live = {*(before.live or ()), *(name for name in study.vintages if name not in chosen.vintages)}
    if earlier and before.live is None:
        named = {*written.vintages, *chosen.vintages} | flag_values(earlier.commands, "--vintage")
        if LATEST in named:
            live |= set(before.vintages) - named
    personas, variants = _unlisted(earlier, written)
    if not written.has_many_respondents:
        personas |= dict.fromkeys(study.persona_names)
    in_part = dict(before.only)
    for vintage in study.vintages:
        if only and (vintage in in_part or vintage not in before.vintages):
            in_part[vintage] = sorted({*in_part.get(vintage, ()), *only})
        else:
            in_part.pop(vintage, None)
    return Asked(
        vintages=sorted({*before.vintages, *study.vintages}),
        live=sorted(live),
        only=in_part if written.has_many_respondents else {},
        models=_models(before.models, written, study),
        personas={name: own for name, own in personas.items() if name not in written.persona_names},
        variants={name: own for name, own in variants.items() if name not in written.variants},
    )


def _models(earlier: dict[str, Model], written: Study, study: Study) -> dict[str, Model]:
    """As the study defines them now. One that it no longer knows stays as it was."""
    found = earlier | study.model
    for label in dict.fromkeys([*written.models, *written.model]):
        if label not in study.model and (label in earlier or label in written.models):
            with suppress(InputError):  # A model that the command leaves out must not stop it.
                found[label] = resolve_model(label, written.model)
    # A model that was renamed is known by its new name only.
    labels: list[str] = []
    for label in dict.fromkeys([*study.models, *written.models, *found]):
        if label not in found:
            continue
        if label in study.models or all(found[label].identity != found[x].identity for x in labels):
            labels.append(label)
    return {label: found[label] for label in (*written.models, *found) if label in labels}


def _unlisted(
    earlier: Manifest | None, written: Study
) -> tuple[dict[str, Persona | None], dict[str, Variant]]:
    """Two studies of personas can share a folder, and neither removes the other's."""
    if earlier is None or written.has_many_respondents:
        return {}, {}
    personas, variants = dict(earlier.asked.personas), dict(earlier.asked.variants)
    if written.is_one_design or earlier.study.is_one_design:
        return personas, {}
    if earlier.study.name != written.name:
        defined = earlier.study.persona
        personas |= {name: defined[name] for name in earlier.listed_personas if name in defined}
        variants |= earlier.study.variants
    return personas, variants
