"""Where the bits of a message go."""

from shannoncode.coders.messages.costs import MessageCost
from shannoncode.render.document import Paragraph, Part, Table, view


@view.register
def _(cost: MessageCost) -> list[Part]:
    terms = {"ideal": cost.ideal, "rounding": cost.rounding, "coder": cost.coder, "framing": cost.framing}
    return [
        Table(("Term", "Cost\nbits"), [(name, f"{bits:z,.3f}") for name, bits in terms.items()], "<>"),
        Paragraph(f"{cost.symbols:,} symbols in {cost.message_bytes:,} bytes."),
    ]
