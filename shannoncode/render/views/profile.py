"""A profile as a sparkline and a list of regions."""

import numpy as np

from shannoncode.analysis.profile import Profile, Region
from shannoncode.render.document import Paragraph, Part, Table, Verbatim, view

_BARS = "▁▂▃▄▅▆▇█"
_COLUMNS = 72
_MOST_REGIONS = 30


def averaged(profile: Profile, most: int) -> tuple[list[int], list[float]]:
    """At most so many stretches: the offsets of their edges, and their mean entropies."""
    points = len(profile.entropies)
    firsts = np.linspace(0, points, min(points, most), endpoint=False).astype(int)
    means = np.add.reduceat(np.array(profile.entropies), firsts) / np.diff(firsts, append=points)
    return [*(firsts * profile.step).tolist(), profile.input_bytes], means.tolist()


def _table(regions: list[Region]) -> Table:
    rows = [
        [f"{region.start:,}", f"{region.end - region.start:,}", f"{region.entropy:.2f}", region.kind]
        for region in regions
    ]
    return Table(["Offset\nbytes", "Length\nbytes", "Entropy\nbits/byte", "Looks like"], rows, ">>><")


@view.register
def _region(region: Region) -> list[Part]:
    return [_table([region])]


def regions_table(profile: Profile) -> list[Part]:
    longest = sorted(profile.regions, key=lambda region: region.start - region.end)[:_MOST_REGIONS]
    parts: list[Part] = [_table(sorted(longest, key=lambda region: region.start))]
    if len(longest) < len(profile.regions):
        parts.append(Paragraph(f"These are the longest {len(longest)} of {len(profile.regions):,} regions."))
    return parts


@view.register
def _profile(profile: Profile) -> list[Part]:
    if not profile.entropies:
        return []
    sparkline = "".join(_BARS[min(int(mean), 7)] for mean in averaged(profile, _COLUMNS)[1])
    caption = f"Entropy by offset, in windows of {profile.window:,} bytes, from 0 (▁) to 8 (█) bits per byte:"
    return [Paragraph(caption), Verbatim([sparkline]), *regions_table(profile)]
