"""Squared error, shown as the code length that it is."""

from shannoncode.losses import GaussianLoss
from shannoncode.render.document import Paragraph, Part, Table, view


@view.register
def _(loss: GaussianLoss) -> list[Part]:
    parts = {"Fixed by the noise": loss.fixed_part, "From the squared error": loss.error_part, "Loss": loss.loss}
    return [
        Table(
            ("Part", f"Length\n{loss.unit} per value"), [(name, f"{part:.4f}") for name, part in parts.items()], "<>"
        ),
        Paragraph(
            f"In the data's units, the mean squared error is {loss.mean_squared_error:.6g} and std is {loss.std:.6g}."
        ),
    ]
