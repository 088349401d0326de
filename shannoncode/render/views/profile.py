"""A profile as a sparkline and a list of regions."""

import numpy as np

from shannoncode.analysis.profile import Profile, Region
from shannoncode.render.document import Paragraph, Part, Table, Verbatim, view

_BARS = "▁▂▃▄▅▆▇█"
_COLUMNS = 72
_MOST_REGIONS = 30


def averaged(profile: Profile, most: int) -> tuple[list[int], list[float], list[float], list[float]]:
    """The edges, means, lows and highs of up to `most` steps: a profile at the resolution of a picture.

    An average would hide a small region, so extremes are kept.
    """
    entropies = np.array(profile.entropies)
    firsts = np.linspace(0, len(entropies), min(len(entropies), most), endpoint=False).astype(int)
    means = np.add.reduceat(entropies, firsts) / np.diff(firsts, append=len(entropies))
    lows, highs = (extreme.reduceat(entropies, firsts).tolist() for extreme in (np.minimum, np.maximum))
    return [*(firsts * profile.step).tolist(), profile.input_bytes], means.tolist(), lows, highs


def narrow_regions(profile: Profile, share: float) -> list[Region]:
    """Those too small to be seen at their own width, which is under this share of the input.

    Of those of one kind that lie so close together, one stands for all.
    """
    width = share * profile.input_bytes
    narrow = (region for region in profile.regions if region.end - region.start < width)
    return [*{(region.start // width, region.kind): region for region in narrow}.values()]


def _table(regions: list[Region]) -> Table:
    rows = [
        [f"{one.start:,}", f"{one.start:#x}", f"{one.end - one.start:,}", f"{one.entropy:.2f}", one.kind]
        for one in regions
    ]
    return Table(["Offset\nbytes", "Offset\nhex", "Length\nbytes", "Entropy\nbits/byte", "Looks like"], rows, ">>>><")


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
    _, means, _, _ = averaged(profile, _COLUMNS)
    sparkline = "".join(_BARS[min(int(mean), 7)] for mean in means)
    caption = f"Entropy by offset, in windows of {profile.window:,} bytes, from 0 (▁) to 8 (█) bits per byte:"
    return [Paragraph(caption), Verbatim([sparkline]), *regions_table(profile)]
