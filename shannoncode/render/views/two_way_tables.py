"""A joint distribution's entropies, and a Markov chain's entropy rate."""

from collections.abc import Callable
from fractions import Fraction

from shannoncode.render.document import Heading, Paragraph, Part, Table, facts_table, view
from shannoncode.render.exact import in_full, notation_for, short
from shannoncode.render.text import amount, symbol_label
from shannoncode.teaching.joint_tables import JointTable, Variable
from shannoncode.teaching.markov_chains import MarkovChain


def _given(known: Variable, other: Variable, written: Callable[[Fraction | float], str]) -> Table:
    rows = [(symbol_label(each.symbol), written(each.probability), short(each.entropy)) for each in known.outcomes]
    titles = f"Given {known.name}", "Probability", f"Entropy of {other.name}\nbits"
    return Table(
        titles, [*rows, (f"Mean: H({other.name} | {known.name})", "", short(other.conditional_entropy))], "<>>"
    )


@view.register
def _(table: JointTable) -> list[Part]:
    x, y, written = table.rows, table.columns, notation_for(p for row in table.probabilities for p in row)
    cells = [
        (symbol_label(outcome.symbol), *map(written, row), written(outcome.probability))
        for outcome, row in zip(x.outcomes, table.probabilities, strict=True)
    ]
    titles = f"{x.name} \\ {y.name}", *(symbol_label(outcome.symbol) for outcome in y.outcomes), f"P({x.name})"
    margin = f"P({y.name})", *(written(outcome.probability) for outcome in y.outcomes), "1"
    first, second = sorted((x, y), key=lambda variable: variable.name == "Y")  # as books order them
    both, shared = f"H({first.name}, {second.name})", f"I({first.name}; {second.name})"
    ways = (first, second), (second, first)
    figures = [
        *(("Entropy", f"H({a.name})", a.entropy) for a, _ in ways),
        *(("Conditional entropy", f"H({a.name} | {b.name})", a.conditional_entropy) for a, b in ways),
        ("Joint entropy", both, table.joint_entropy),
        ("Mutual information", shared, table.mutual_information),
    ]
    rules = [
        (
            f"{both} = H({a.name}) + H({b.name} | {a.name})",
            f"{short(table.joint_entropy)} = {short(a.entropy)} + {short(b.conditional_entropy)}",
        )
        for a, b in ways
    ]
    rules += [
        (
            f"{shared} = H({a.name}) − H({a.name} | {b.name})",
            f"{short(table.mutual_information)} = {short(a.entropy)} − {short(a.conditional_entropy)}",
        )
        for a, b in ways
    ]
    verdict = (
        "are independent: every cell is the product of its margins, so knowing one saves nothing on the other."
        if table.independent
        else f"are dependent: knowing either saves {shared} on the other, on average."
    )
    return [
        Heading(f"The joint distribution of {x.name} (rows) and {y.name} (columns)"),
        Table(titles, [*cells, margin], "<" + ">" * (len(titles) - 1)),
        *(_given(b, a, written) for a, b in ways),
        facts_table(*[(title, sign, in_full(value), "bits") for title, sign, value in figures]),
        Table(("By the chain rule", "In bits"), rules, "<<"),
        Paragraph(f"{first.name} and {second.name} {verdict}"),
    ]


@view.register
def _(chain: MarkovChain) -> list[Part]:
    written = notation_for(p for state in chain.states for p in state.transitions)
    rows = [
        (symbol_label(state.symbol), *map(written, state.transitions), in_full(state.stationary), short(state.entropy))
        for state in chain.states
    ]
    titles = "From \\ to", *(row[0] for row in rows), "Stationary π", "Entropy of the row\nbits"
    figures = [
        ("Entropy rate", "H(next | now)", chain.entropy_rate),
        ("Entropy at order 0", "H(π)", chain.stationary_entropy),
        ("Saved by context", "I(now; next)", chain.stationary_entropy - chain.entropy_rate),
    ]
    transient = not all(state.stationary for state in chain.states)
    return [
        Heading(f"A Markov chain of {amount(len(rows), 'state')}"),
        Table(titles, rows, "<" + ">" * (len(titles) - 1)),
        facts_table(*[(title, sign, in_full(value), chain.unit) for title, sign, value in figures]),
        Paragraph(
            "π solves π·P = π, and is the fraction of the time spent in each state. The entropy rate is the mean "
            "entropy of the rows, weighted by π."
            + (" A state with π = 0 is transient: the chain leaves it for good." if transient else "")
        ),
    ]
