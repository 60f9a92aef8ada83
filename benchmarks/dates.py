"""How often the date reader gets the day and time right, beside the libraries that it could have been.

    python -m benchmarks.dates DATA [--misses]

Rules are developed against the even rows only, so the odd rows show how well they carry over.
"""

import argparse
import json
import math
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

SETS = ("dates_sgd", "dates_recognizers")
BOUND = re.compile(r"\b(after|before|from|until|than|onwards?)\b", re.IGNORECASE)


def ours(text, now, language):
    from business.when import read_when  # each reader imports its own, to be charged for it in the cold start

    when = read_when(text, now, language=language, day_first=language != "en")
    # The sets label "after 4 pm" with its one clock time; a range or a part of the day has no label.
    bounds = [bound for bound in (when.after, when.before) if bound]
    is_bounded = len(bounds) == 1 and BOUND.search(text)
    return None if when.last_day else when.day, bounds[0] if is_bounded else when.at


def with_dateparser(text, now, language):
    from dateparser.search import search_dates

    # An odd second marks a time that was copied from the base, not read from the text.
    base = now.replace(second=7)
    settings = {"RELATIVE_BASE": base, "PREFER_DATES_FROM": "future"}
    found = [moment for _, moment in search_dates(text, languages=[language], settings=settings) or []]
    timed = [moment for moment in found if moment.time() not in (base.time(), datetime.min.time())]
    dated = [moment for moment in found if moment not in timed] or found
    return dated[-1].date() if dated else None, timed[-1].time() if timed else None


def with_recognizers(text, now, language):
    from recognizers_date_time import recognize_datetime

    day = clock = None
    culture = {"en": "en-us", "pt": "pt-br", "es": "es-es"}[language]
    for result in recognize_datetime(text, culture, reference=now):
        reading = ((result.resolution or {}).get("values") or [{}])[-1]
        kind, written = reading.get("type"), reading.get("value", "")
        if ("start" in reading) != ("end" in reading):  # one bound counts as the time, as it does for ours
            kind, written = kind.removesuffix("range"), reading.get("start") or reading["end"]
        if kind in ("date", "datetime") and written[:1].isdigit():
            day = datetime.fromisoformat(written).date()
        if kind in ("time", "datetime") and written[:1].isdigit():
            clock = datetime.strptime(written[-8:], "%H:%M:%S").time()
    return day, clock


def is_right(row, day, clock, *, strict):
    """Strictly, a day or time that the row does not have must not be found either."""
    times = row.get("time_alternatives") or [row["time"]]
    day_right = (day and day.isoformat()) == row["date"] or not (strict or row["date"])
    time_right = (clock and f"{clock:%H:%M}") in times or not (strict or row["time"])
    return day_right and time_right


def measure(name, reader, rows, show_misses):
    stated, strict, seconds = [], [], []
    for number, row in enumerate(rows):
        started = time.process_time()
        try:
            found = reader(row["text"], datetime.fromisoformat(row["now"]), row["lang"])
        except Exception:
            if reader is ours:
                raise
            found = (None, None)
        seconds.append(time.process_time() - started)
        stated.append(is_right(row, *found, strict=False))
        strict.append(is_right(row, *found, strict=True))
        if show_misses and reader is ours and number % 2 == 0 and not strict[-1]:
            print(f"    {row['text']!r} on {row['now']}: {row['date']} {row['time']}, read", *found)
    shares = (statistics.mean(each) for each in (stated, strict, strict[::2], strict[1::2]))
    print(
        f"  {name:<18}", *(f"{share:>9.1%}" for share in shares), f"{statistics.median(seconds) * 1000:>9.2f}"
    )


def cold_start(reader):
    """Seconds and megabytes that a fresh process spends on its first message in each language."""
    status = Path("/proc/self/status")

    def megabytes():
        return (
            int(re.search(r"VmRSS:\s*(\d+)", status.read_text())[1]) / 1024 if status.exists() else math.nan
        )

    before, started = megabytes(), time.process_time()
    for language, text in (("en", "tomorrow at 3"), ("pt", "amanhã às 3"), ("es", "mañana a las 3")):
        reader(text, datetime(2027, 3, 3), language)
    return time.process_time() - started, megabytes() - before


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds " + " and ".join(SETS))
    parser.add_argument("--misses", action="store_true", help="list the even rows that are read wrongly")
    arguments = parser.parse_args()
    readers = {"business.when": ours}
    for module, reader in (("dateparser", with_dateparser), ("recognizers_date_time", with_recognizers)):
        if find_spec(module) and not arguments.misses:
            readers[module.removesuffix("_date_time")] = reader
    print("first message in each language")
    for title, reader in readers.items():
        with ProcessPoolExecutor(1) as fresh:
            print("  {:<18} {:>7.2f} s {:>6.0f} MB".format(title, *fresh.submit(cold_start, reader).result()))
    for name in SETS:
        lines = (arguments.data / name / "dates.jsonl").read_text("utf-8").splitlines()
        rows = [json.loads(line) for line in lines]
        print(f"{name}, {len(rows)} rows")
        print(" " * 20, *(f"{title:>9}" for title in ("stated", "strict", "even", "odd", "median ms")))
        for title, reader in readers.items():
            measure(title, reader, rows, arguments.misses)


if __name__ == "__main__":
    main()
