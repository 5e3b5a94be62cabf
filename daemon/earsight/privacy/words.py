"""Counts, as they are spoken."""


def counted(number: float, one: str, many: str = "") -> str:
    return f"1 {one}" if number == 1 else f"{number:g} {many or f'{one}s'}"
