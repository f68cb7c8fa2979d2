"""The air waybill number itself."""

from itertools import cycle

AWB_LENGTH = 12


def check_digit(serial: str) -> str:
    """The digit that follows an 11-digit serial."""
    return str(sum(int(digit) * weight for digit, weight in zip(serial, cycle((3, 1, 7)))) % 11 % 10)


def passes_check(awb: str) -> bool:
    return check_digit(awb[:-1]) == awb[-1]
