"""Fields such as `maxSurge`, which hold a number or a percentage."""


def scaled(written: int | str | None, total: int, *, round_up: bool) -> int:
    if not isinstance(written, str):
        return written or 0
    hundredths = int(written.removesuffix("%")) * total
    return -(-hundredths // 100) if round_up else hundredths // 100
