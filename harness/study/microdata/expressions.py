"""What a population's `text` and `filter` say of the table's columns."""

import re
from collections.abc import Iterator, Mapping

import jinja2
from jinja2 import nodes
from jinja2.meta import find_undeclared_variables

from harness._util.errors import InputError
from harness.study.templates import SANDBOX

PREVIOUS = "previous"
"""`previous.age` is the column `age` in the person's wave before, and has that name here too."""

# Jinja's own names, such as `range`, must not hide a column.
_PARSER = jinja2.Environment()
_PARSER.globals.clear()
_AS_AGE = re.compile(
    r"\{\{-?\s*([\w.]+)\s*(?:\|[^}]*)?-?\}\}[\s-]*(?:years?[\s-]+(?:old|of age))"
    r"|\baged\s+\{\{-?\s*([\w.]+)\s*(?:\|[^}]*)?-?\}\}",
    re.IGNORECASE,
)


class _Blank(jinja2.ChainableUndefined, jinja2.StrictUndefined):
    """So that `previous.age is defined` can be asked in a person's first wave."""


class Expression:
    """A parsed template, or one condition of a filter."""

    def __init__(self, tree: nodes.Template) -> None:
        self._tree = tree.set_environment(_PARSER)
        bare = find_undeclared_variables(tree)
        earlier = {name for node in tree.find_all(nodes.Expr) if "." in (name := _column(node))}
        self.columns = sorted((bare - {PREVIOUS} if earlier else bare) | earlier)

    @property
    def compared(self) -> Iterator[tuple[str, object, str]]:
        """Each column that meets a constant, with that constant and the operator."""
        for node in self._tree.find_all((nodes.Compare, nodes.BinExpr)):
            if isinstance(node, nodes.Compare):
                sides = [node.expr, *(each.expr for each in node.ops)]
                operators = [each.op for each in node.ops]
            elif isinstance(node, nodes.BinExpr) and node.operator not in ("and", "or"):
                sides, operators = [node.left, node.right], [node.operator]
            else:
                continue
            for left, right, operator in zip(sides, sides[1:], operators, strict=False):
                # In `"Fem" in sex`, the constant is only a part of the column's label.
                pairs = (
                    [(left, right)]
                    if operator in ("in", "notin")
                    else [(left, right), (right, left)]
                )
                for one, other in pairs:
                    if (name := _column(one)) in self.columns:
                        yield from ((name, value, operator) for value in _constants(other))


class Condition(Expression):
    """One of the conditions that a filter joins with `and`."""

    def __init__(self, test: nodes.Expr) -> None:
        met = nodes.If(test, [nodes.Output([nodes.TemplateData("met")])], [], [])
        tree = nodes.Template([met]).set_lineno(1)
        assert isinstance(tree, nodes.Template)
        super().__init__(tree)
        self._template = SANDBOX.from_string(tree)

    def holds(self, cells: Mapping[str, object]) -> bool:
        """A blank meets no condition. The filter is the user's, and can raise anything else."""
        try:
            return bool(self._template.render(template_values(cells)))
        except jinja2.UndefinedError:
            return False


def text_expression(text: str) -> Expression:
    try:
        return Expression(_PARSER.parse(text))
    except jinja2.TemplateError as error:
        raise InputError(f"population.text: {error}") from None


def conditions(written: str | None) -> list[Condition]:
    """Apart, each needs few columns, and so can be tried once for all the rows that share them."""

    def parts(test: nodes.Expr) -> list[nodes.Expr]:
        return parts(test.left) + parts(test.right) if isinstance(test, nodes.And) else [test]

    try:
        outputs = list(_PARSER.parse(f"{{{{ {written or 'true'} }}}}").find_all(nodes.Output))
        if len(outputs) > 1 or len(outputs[0].nodes) > 1:
            raise jinja2.TemplateError("it must be one condition, without double braces")
        return list(map(Condition, parts(outputs[0].nodes[0])))
    except jinja2.TemplateError as error:
        raise InputError(f"population.filter: {error}") from None


def template_values(cells: Mapping[str, object]) -> dict[str, object]:
    """From the cells by column, where None is a blank."""
    values: dict[str, object] = {}
    earlier: dict[str, object] = {}
    for name, value in cells.items():
        own = earlier if "." in name else values
        own[name.rpartition(".")[2]] = _Blank(name=name) if value is None else value
    if earlier and cells.get(PREVIOUS) is not None:
        values[PREVIOUS] = earlier
    return values


def told_as_ages(text: str) -> list[str]:
    """The columns that a text gives as someone's age, as in "{{ Q32 }} years old"."""
    return [before or after for before, after in _AS_AGE.findall(text)]


def _column(node: nodes.Node) -> str:
    """The column that a node names, or nothing."""
    if isinstance(node, nodes.Name):
        return node.name
    if isinstance(node, nodes.Getattr) and _column(node.node) == PREVIOUS:
        return f"{PREVIOUS}.{node.attr}"
    if isinstance(node, nodes.Getitem) and _column(node.node) == PREVIOUS:
        return f"{PREVIOUS}.{node.arg.value}" if isinstance(node.arg, nodes.Const) else ""
    return ""


def _constants(node: nodes.Expr) -> list[object]:
    try:
        value = node.as_const()
    except nodes.Impossible:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]
