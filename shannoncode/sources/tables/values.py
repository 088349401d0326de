"""Which cells are one value, such as 2.5 and 2.50, and which are missing.

That depends on the rest of the column, so cells are first counted as they are spelled, in the table `spelled`. The
few that are a second spelling of something are then renamed, in the view `pairs`. A missing value is the empty string.
"""

from collections import defaultdict
from collections.abc import Sequence

from shannoncode.sources.delimited import LINE_BREAK
from shannoncode.sources.tables.cells import TEXT, Cells, among, bare
from shannoncode.sources.tables.database import Run
from shannoncode.sources.tables.dialect import WORDS_FOR_MISSING

_NANS = ("NaN", "nan", "-nan")
_IS_TEXT = f"prefix(value, '{TEXT}')"

_NUMBER = r"([-+]?)(?:(0|[1-9]\d*)(?:([.,])(\d*))?|([.,])(\d+))(?:[eE]([-+]?\d{1,3}))?"  # 007 is a code
_THOUSANDS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_MAY_BE_UNTIDY = "contains(value, ' ') OR length(value) < strlen(value)"  # a space, or something outside ASCII
# A quick test, which a number that is already in its shortest plain form fails.
_MAY_BE_RESPELLED = """(value >= '+' AND value < ':' AND (
    suffix(value, '0') AND (contains(value, '.') OR contains(value, ',') OR value = '-0') OR suffix(value, '.')
    OR contains(value, 'e') OR contains(value, 'E') OR value < '-' OR prefix(value, '.') OR prefix(value, '-.')))"""
# The shortest plain form, made from the digits and so exact at any length: +2.50e1 is 25, and -0.0 is 0.
_NUMBERS = f"""
    WITH parts AS (
        SELECT place, value,
               regexp_extract(value, '^{_NUMBER}$', ['sign', 'whole', 'm1', 'f1', 'm2', 'f2', 'power']) AS p
        FROM doubtful),
    digits AS (
        SELECT place, value, p.sign AS sign, CASE WHEN p.m1 || p.m2 = ',' THEN ',' ELSE '.' END AS mark,
               p.whole || p.f1 || p.f2 AS figures, strlen(p.whole) + coalesce(try_cast(p.power AS INT), 0) AS point
        FROM parts WHERE p.whole || p.f2 <> ''),
    padded AS (
        SELECT place, value, sign, mark, greatest(point, 0) AS cut,
               repeat('0', -point) || figures || repeat('0', point - strlen(figures)) AS plain FROM digits),
    unsigned AS (
        SELECT place, value, sign, coalesce(nullif(ltrim(plain[:cut], '0'), ''), '0')
               || rtrim(mark || plain[cut + 1:], '0.,') AS size FROM padded)
    SELECT place, value, CASE WHEN sign = '-' AND size <> '0' THEN '-' || size ELSE size END AS meaning FROM unsigned"""


def _tidied(cell: str) -> str:
    """SQL for the cell in composed Unicode and, unless it is text, without spaces around it."""
    padded = f"(prefix({cell}, ' ') OR suffix({cell}, ' ')) AND NOT prefix({cell}, '{TEXT}')"
    return f"nfc_normalize(CASE WHEN {padded} THEN trim({cell}) ELSE {cell} END)"


def shown(value: str) -> str:
    return value.removeprefix(TEXT).replace(LINE_BREAK, "\n")[:40]


def _words_for_missing(cells: Cells, missing: Sequence[str] | None) -> list[str]:
    usual = [] if cells.typed or missing is not None else list(WORDS_FOR_MISSING)
    words = [*usual, *(missing or ()), *(_NANS if cells.typed else ())]
    words += [TEXT + word for word in missing or (usual if cells.all_quoted else ())]
    return [word for word in words if word]


def _rename_missing(run: Run, cells: Cells, words: list[str], usual: bool, notes: defaultdict[int, list[str]]) -> None:
    run(
        """INSERT INTO renamed SELECT place, value, '' FROM doubtful
        WHERE value IN (SELECT unnest($words::TEXT[]))
        UNION SELECT place, value, '' FROM numbers WHERE meaning IN (SELECT unnest($words::TEXT[]))""",
        words=words,
    )
    # Databases write "" for an empty string and nothing for a null, but others write "" for both.
    if cells.quoted:
        run(f"""INSERT INTO renamed SELECT place, '{TEXT}', '' FROM spelled WHERE value IN ('', '{TEXT}') GROUP BY place
            HAVING min(value) <> '' OR {cells.all_quoted} EXCEPT FROM renamed""")
    ambiguous = f"""SELECT place, min(value) FROM renamed
        WHERE {bare("value")} IN ('NA', 'nan', 'null', 'NULL') AND place IN (
        SELECT place FROM spelled ANTI JOIN renamed USING (place, value) WHERE regexp_matches(value, '^{TEXT}?\\pL'))
        GROUP BY place"""
    for place, word in run(ambiguous) if usual and run("FROM renamed LIMIT 1") else ():
        notes[place].append(f"{shown(word)} is taken as missing. If it is a value, pass --missing ''.")


def _rename_quoted(run: Run) -> None:
    """In a column that has both, "a" is a."""
    mixed = f"SELECT place FROM present GROUP BY place HAVING bool_or({_IS_TEXT}) AND NOT bool_and({_IS_TEXT})"
    for (place,) in run(mixed):
        run(f"""INSERT INTO renamed SELECT DISTINCT place, value, '{TEXT}' || value FROM present WHERE place = {place}
            AND NOT {_IS_TEXT} AND value IN (SELECT value[2:] FROM present WHERE place = {place} AND {_IS_TEXT})""")


def _rename_numbers(run: Run, cells: Cells, forced: list[int], notes: defaultdict[int, list[str]]) -> None:
    run("""CREATE OR REPLACE TEMP TABLE clashes AS WITH spellings AS (
            FROM numbers ANTI JOIN renamed USING (place, value)
            UNION SELECT place, value, value FROM present
                  SEMI JOIN (SELECT place, meaning AS value FROM numbers) USING (place, value))
        FROM spellings SEMI JOIN (SELECT place, meaning FROM spellings GROUP BY ALL HAVING count(*) > 1)
        USING (place, meaning)""")
    examples = """SELECT place, list(value ORDER BY strlen(value), value) FROM clashes
        SEMI JOIN (SELECT place, min(meaning) AS meaning FROM clashes GROUP BY place) USING (place, meaning)
        GROUP BY place"""
    if not (found := dict(run(examples))):
        return
    # 3.10 is no number beside 3.10.2 or "3.11", and 2.000 is 2 only if something shows that the point marks decimals.
    number = f"regexp_full_match(value, '{_NUMBER}')"
    numeric = f"""SELECT place FROM present WHERE {among(found)} GROUP BY place HAVING bool_and(
        CASE WHEN NOT {number} THEN CASE WHEN regexp_matches(value, '\\d') THEN false END
             WHEN NOT regexp_full_match(value, '-?\\d+|{_THOUSANDS}') THEN true END)"""
    places = [*forced, *(found if cells.typed else (place for (place,) in run(numeric)))]
    run(f"INSERT INTO renamed FROM clashes WHERE {among(places)}")
    for place, (one, other, *_) in found.items() if not cells.typed else ():
        if place in places:
            note = "are taken as one number. To keep spellings apart, pass --as-text."
        else:
            note = "count as different values. If the column holds decimals, pass --numeric."
        notes[place].append(f"{shown(one)} and {shown(other)} {note}")


def merge_spellings(
    run: Run, cells: Cells, target: int | None, missing: Sequence[str] | None, as_text: bool, numeric: list[int]
) -> defaultdict[int, list[str]]:
    """Make `pairs`, with one row for each value and label. Gives, for each column, what was assumed."""
    notes: defaultdict[int, list[str]] = defaultdict(list)
    as_text, words = as_text and not cells.typed, _words_for_missing(cells, missing)
    if run(f"FROM spelled WHERE CASE WHEN {_MAY_BE_UNTIDY} THEN value <> {_tidied('value')} END LIMIT 1"):
        run(f"""CREATE OR REPLACE TEMP TABLE spelled AS SELECT place, {_tidied("value")} AS value,
            {_tidied("label")} AS label, sum(n)::BIGINT AS n FROM spelled GROUP BY ALL""")
    run("CREATE OR REPLACE TEMP VIEW pairs AS FROM spelled")
    query = f"""CREATE OR REPLACE TEMP TABLE doubtful AS SELECT DISTINCT place, value FROM spelled
        WHERE value IN (SELECT unnest($words::TEXT[])) OR {_MAY_BE_RESPELLED}"""
    [(doubts,)] = run(query, words=words)
    if not (doubts or cells.quoted):
        return notes
    run("CREATE OR REPLACE TEMP TABLE renamed (place SMALLINT, value VARCHAR, meaning VARCHAR)")
    run(f"CREATE OR REPLACE TEMP TABLE numbers AS FROM ({_NUMBERS}) WHERE meaning <> value AND NOT {as_text}")
    run("CREATE OR REPLACE TEMP VIEW present AS FROM spelled ANTI JOIN renamed USING (place, value) WHERE value <> ''")
    _rename_missing(run, cells, words, missing is None and not cells.typed, notes)
    if cells.quoted:
        _rename_quoted(run)
    _rename_numbers(run, cells, numeric, notes)
    if run("FROM renamed LIMIT 1"):
        # Only the rows that are renamed, and those that they are renamed to, are counted again.
        run("""INSERT INTO renamed SELECT DISTINCT place, meaning, meaning FROM renamed r
            WHERE NOT EXISTS (FROM renamed WHERE place = r.place AND value = r.meaning)""")
        labels = f"FROM renamed WHERE place = {-1 if target is None else target}"
        run(f"""CREATE OR REPLACE TEMP TABLE touched AS
            SELECT p.rowid AS row FROM spelled p SEMI JOIN renamed USING (place, value) UNION ALL
            SELECT p.rowid FROM spelled p SEMI JOIN ({labels}) l ON l.value = p.label""")
        run(f"""CREATE OR REPLACE TEMP TABLE recounted AS
            SELECT p.place, coalesce(v.meaning, p.value), coalesce(l.meaning, p.label), sum(n)::BIGINT
            FROM (FROM spelled WHERE rowid IN (FROM touched)) p LEFT JOIN renamed v USING (place, value)
            LEFT JOIN ({labels}) l ON l.value = p.label GROUP BY ALL""")
        run("""CREATE OR REPLACE TEMP VIEW pairs AS
            FROM spelled ANTI JOIN touched ON spelled.rowid = row UNION ALL FROM recounted""")
    return notes
