"""The air waybill number itself."""

from operator import mul

AWB_LENGTH = 12
_WEIGHTS = (3, 1, 7, 3, 1, 7, 3, 1, 7, 3, 1)
_ALL_ZEROS = ord("0") * sum(_WEIGHTS)


def check_digit(serial: str) -> str:
    """The digit that follows an 11-digit serial. Weighing the bytes is quicker than int() on each."""
    return str((sum(map(mul, serial.encode(), _WEIGHTS)) - _ALL_ZEROS) % 11 % 10)


def passes_check(awb: str) -> bool:
    return len(awb) == AWB_LENGTH and check_digit(awb[:-1]) == awb[-1]
