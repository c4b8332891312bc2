"""The methods' paragraph on the data: what the prompts showed, and the outcomes."""

import re
from collections import defaultdict
from collections.abc import Iterator

from harness.report.paper.design import quoted
from harness.report.paper.references import Claim
from harness.report.prose import counted, listed
from harness.results.results import Results
from harness.store.manifest import Manifest
from harness.study.design import Study

_SOURCES = {
    "FRED-MD": "mccracken2016",
    "FRED-QD": "mccracken2021",
    "the Philadelphia Fed's": "croushore2001",
    "BLS consumer price indexes": "bls-cpi",
    "by STL": "cleveland1990",
}
"""The words in a record's provenance that call for each reference."""
_DATE = re.compile(r"[0-9]{4}(-[0-9]{2}|Q[1-4])")


def claims(run: Results) -> Iterator[Claim]:
    """The tables, surveys and documents shown, their sources and adjustment, and the outcomes."""
    manifest, study = run.manifest, run.study
    yield from _shown(study)
    if not study.series:
        return
    yield from _vintages(manifest)
    records = manifest.vintages.values()
    asked = [name for name, question in study.questions.items() if question.series]
    if asked and not any(r.periods[name].adjustment == "stl" for r in records for name in asked):
        yield Claim("We made no seasonal adjustment to the series asked about.")
    if gaps := sorted({period for record in records for period in record.interpolated}):
        yield Claim(f"No value was published for {listed(gaps)}, so we interpolate.")
    by_source = defaultdict(list)
    for name in asked:
        record = manifest.outcomes.get(name)
        by_source[record.provenance if record else ""].append(name)
    for provenance, names in by_source.items():
        which = f" for {quoted(names)}" if len(by_source) > 1 else ""
        if provenance:
            # An edition is real-time for a prompt, but its outcomes have been revised.
            plain = re.sub("real-time data:? ", "", provenance, flags=re.IGNORECASE)
            yield _sourced(f"The outcomes{which} are", plain)
        else:
            yield Claim(f"The run keeps no outcomes{which}.")
    if asked and not all(model.cutoff for model in study.model.values()):
        yield Claim(
            "Where no training cutoff is stated, a model may have seen in training any outcome "
            "that was public when it answered."
        )


def _shown(study: Study) -> Iterator[Claim]:
    data, documents = study.data, study.documents
    unless = any(v.hide or v.templates.data for v in study.variants.values())
    prompts = "Unless a variant changes that, prompts" if unless else "Prompts"
    if study.templates.data:
        yield Claim(f"The prompts’ data are laid out by the template “{study.templates.data}”.")
    elif data.months and study.series:
        series = dict.fromkeys(column.series for column in data.columns)
        series |= dict.fromkeys(each.series for each in study.question.values() if each.series)
        yield Claim(
            f"{prompts} show the last {counted(data.months, 'month')} of data on "
            f"{listed(series, 30)}."
        )
    else:
        yield Claim("Prompts show no table of data.")
    if data.survey:
        yield Claim(
            f"{prompts} show the medians of the previous Survey of Professional Forecasters.",
            ("spf",),
        )
    if documents:
        which = "one document at a time" if documents.each else "the latest document"
        dated = f"up to {counted(documents.ahead, 'month')} after" if documents.ahead else ""
        text = (
            f"{prompts} show {which} from {documents.path.name}, dated "
            f"{dated or 'no later than'} the vintage’s month."
        )
        if dated:
            text += " The answers are thus not forecasts from what was known."
        yield Claim(text)


def _vintages(manifest: Manifest) -> Iterator[Claim]:
    """One sentence for each set of vintages whose sources differ only in their dates."""
    alike = defaultdict(list)
    for name, record in sorted(manifest.vintages.items()):
        alike[_DATE.sub("", record.provenance)].append(name)
    for first, *others in alike.values():
        yield _sourced(f"Vintage {first} uses", manifest.vintages[first].provenance)
        if others:
            rest = "the other vintages" if len(alike) == 1 else f"{listed(others)}"
            yield Claim(f"The same holds for {rest}, with the dates moved accordingly.")


def _sourced(lead: str, provenance: str) -> Claim:
    sources = tuple(key for words, key in _SOURCES.items() if words in provenance)
    return Claim(f"{lead} {re.sub('^Re(?=al-time|vised)', 're', provenance)}", sources)
