"""How sure a share is."""

_Z = 1.96


def wilson(count: float, total: float) -> tuple[float, float]:
    """The 95% interval."""
    if not total:
        return 0.0, 1.0
    centre, reach = count + _Z**2 / 2, _Z * (count * (total - count) / total + _Z**2 / 4) ** 0.5
    low, high = max(centre - reach, 0) / (total + _Z**2), (centre + reach) / (total + _Z**2)
    return round(float(low), 3), round(float(high), 3)


def often(count: float, total: float, share: float) -> bool:
    """Whether it happens in surely more than this share of cases. One case alone is never enough."""
    return count >= 2 and wilson(count, total)[0] > share
