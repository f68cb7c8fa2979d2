"""Check digits."""

from operator import mul

_WEIGHTS = (3, 1, 7, 3, 1, 7, 3, 1, 7, 3, 1)
_ALL_ZEROS = ord("0") * sum(_WEIGHTS)


def check_digit(serial: str) -> str:
    """The digit that follows an 11-digit serial. Weighing the bytes is quicker than int() on each."""
    return str((sum(map(mul, serial.encode(), _WEIGHTS)) - _ALL_ZEROS) % 11 % 10)


def mod_seven_digit(serial: str) -> str:
    return str(int(serial) % 7)


def gs1_digit(serial: str) -> str:
    """GS1's check digit: every second digit counts three times, starting from the last."""
    digits = [int(digit) for digit in reversed(serial)]
    return str(-(3 * sum(digits[::2]) + sum(digits[1::2])) % 10)


def ups_digit(rest: str) -> str:
    """UPS's check digit, over what follows 1Z. A counts as 2, B as 3 and so on, and every second character twice."""
    values = [int(character) if character.isdigit() else (ord(character) - 3) % 10 for character in rest[2:]]
    return str(-(sum(values[::2]) + 2 * sum(values[1::2])) % 10)
