"""`manyview laws`."""

from typing import Annotated

from typer import Argument, Option

from manyview.cli.terminal import literal, plain_table, print_table, results
from manyview.errors import UserError
from manyview.model.parameter import UNBOUNDED
from manyview.specifying.options import LIBRARY_HELP

_MOST_IN_FULL = 4


def laws(
    word: Annotated[str, Argument(help="Show only the laws that mention this.")] = "",
    library: Annotated[list[str] | None, Option(metavar="FILE", help=LIBRARY_HELP)] = None,
) -> None:
    """List the named laws, which --law takes."""
    from manyview.specifying.library.laws import every_law

    found = [law for law in every_law(library or ()) if law.mentions(word)]
    if not found:
        raise UserError(f"No law mentions {word!r}. `manyview laws` lists them all.")
    if len(found) > _MOST_IN_FULL:
        table = plain_table("name", "field", "formula", "also")
        for column in table.columns:
            column.justify = "left"
        for law in sorted(found, key=lambda one: "".join(one.fields[:1])):
            cells = law.name, "".join(law.fields[:1]), law.formula, ", ".join(law.aliases)
            table.add_row(*map(literal, cells))
        print_table(results, table)
        return
    for law in found:
        lines = [f"{law.name}: {law.formula}"]
        if law.fields:
            lines.append(f"Field: {', '.join(law.fields)}")
        if law.source:
            lines.append(f"Source: {law.source}")
        if law.aliases:
            lines.append(f"Also: {', '.join(law.aliases)}")
        lines += [f"{name} (input): {one.meaning}" for name, one in law.inputs.items()]
        for name, one in law.values.items():
            within = "from {:g} to {:g}".format(*one.range) if one.range != UNBOUNDED else ""
            lines.append(f"{name}: {', '.join(filter(None, [one.meaning, within]))}")
        results.print(literal("\n  ".join(lines) + "\n"), soft_wrap=True)
