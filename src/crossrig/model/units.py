"""Durations and sizes as people write and read them. The fast path imports this, and does without `re`."""

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_NUMBER = r"\d{1,18}(?:\.\d+)?"


def parse_duration(text: str) -> float:
    """Seconds, from `90`, `500ms`, `10m` or `1h30m`."""
    import re

    spelled = text + "s" if re.fullmatch(_NUMBER, text) else text
    part = rf"({_NUMBER}) ?(ms|s|m|h|d) ?"
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(part, spelled))
    if not re.fullmatch(f"(?:{part})+", spelled) or seconds <= 0:
        raise ValueError("a duration above zero, such as 30s, 10m or 1h30m")
    return seconds


def parse_size(text: str) -> int:
    """Bytes, from `1048576`, `500MB` or `2GiB`."""
    import re

    match = re.fullmatch(rf"({_NUMBER}) ?(?:([KMGT])(I)?)?B?", text.upper())
    if not match:
        raise ValueError("a size such as 500MB or 2GiB")
    number, prefix, binary = match.groups()
    return int(float(number) * (1024 if binary else 1000) ** " KMGT".index(prefix or " "))


def format_size(size: float) -> str:
    """Bytes as `512 B` or `1.5 MB`."""
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.1f} TB"


def format_duration(seconds: float) -> str:
    """Seconds as `2.5s`, `3m05s` or `1h20m`."""
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def format_count(number: int, noun: str) -> str:
    """`1 task`, or `2 tasks`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"
