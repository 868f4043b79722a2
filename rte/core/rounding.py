"""Rounding for display that preserves comparisons between values."""

_MAX_DECIMALS = 9


def format_rate(value: float, *, signed: bool = False) -> str:
    """Format a rate to three decimals, after removing floating-point error so that equal rates round alike.

    Args:
        value: A rate, or a difference between two.
        signed: Whether to prefix a positive value with "+".

    Returns:
        The formatted value. Zero never has a sign.
    """
    value = round(value, _MAX_DECIMALS)
    return "0.000" if round(value, 3) == 0 else f"{value:{'+' if signed else ''}.3f}"


def get_display_precision(value: float, *bounds: float, min_decimals: int = 2) -> int:
    """Get the number of decimals needed to distinguish a value from its thresholds.

    Args:
        value: The number to display.
        *bounds: Thresholds that it is compared with. Those within 1e-9 of `value` are ignored.
        min_decimals: Lower limit of the result.

    Returns:
        The smallest count, at most 9, at which `value` rounds differently from every bound.
    """
    distinct_bounds = [bound for bound in bounds if abs(bound - value) > 10**-_MAX_DECIMALS]
    for decimals in range(min_decimals, _MAX_DECIMALS):
        if all(round(float(value), decimals) != round(float(bound), decimals) for bound in distinct_bounds):
            return decimals
    return _MAX_DECIMALS
