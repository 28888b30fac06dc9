"""The shell, as scripts and people use it. Expected layouts are those of psql 15."""

import html.parser
import json
import os
import select
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SHELL = sys.argv.pop(1)
PATIENCE_SECONDS = 60


def run(*arguments: str, script: str = "") -> tuple[int, str]:
    """The exit status, and both output streams in the order they were written."""
    done = subprocess.run([SHELL, *arguments], input=script.encode(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return done.returncode, done.stdout.decode()


def lines(*texts: str) -> str:
    return "".join(text + "\n" for text in texts)


class ShellCase(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))


class Maintenance(ShellCase):
    def test_a_backup_can_be_checked_and_read_but_not_changed_when_read_only(self) -> None:
        copy = str(self.folder / "copy")
        script = lines("CREATE TABLE t (a integer);", "INSERT INTO t VALUES (7) RETURNING a;", rf"\backup '{copy}'")
        written = lines("CREATE TABLE", "7", "INSERT 0 1", "The backup is on disk.")
        self.assertEqual(run("-tA", str(self.folder / "original"), script=script), (0, written))
        self.assertEqual(run("-tAr", copy, "-c", r"\check", "-c", "TABLE t"), (0, lines("No damage found.", "7")))
        self.assertEqual(run("-r", copy, "-c", "DELETE FROM t")[0], 1)
        self.assertEqual(run(copy, "-c", rf"\backup '{copy}'")[0], 1)


class Copy(ShellCase):
    def test_data_follows_its_statement_and_is_never_run(self) -> None:
        script = lines("CREATE TABLE t (a integer, b text);", "COPY t FROM STDIN;", "1\tx;", r"\.")
        script += lines(r"\copy t from stdin csv", "oops,y", "DROP TABLE t;", r"\.", "COPY t TO STDOUT (FORMAT csv);")
        status, output = run("-v", "ON_ERROR_STOP=0", script=script)
        self.assertEqual(status, 0)
        self.assertRegex(output, r"^CREATE TABLE\nCOPY 1\nERROR: STDIN, line 1, column a: [^\n]*\n1,x;\n$")

    def test_commands_read_standard_input_and_take_bare_paths(self) -> None:
        path = self.folder / "it's.csv"
        commands = ["CREATE TABLE t (a integer)", "COPY t FROM STDIN", rf"\copy (SELECT a + 1 AS b FROM t) to {path}"]
        self.assertEqual(run("-q", *(f"--command={command}" for command in commands), script="41\n"), (0, ""))
        self.assertEqual(path.read_text(), "b\n42\n")


class Output(ShellCase):
    def test_aligns_numbers_right_and_measures_wide_characters(self) -> None:
        sql = "SELECT * FROM (VALUES (1, '日本語', NULL), (100, 'é', 'x')) v(n, w, z)"
        table = ["  n  |   w    | z ", "-----+--------+---", "   1 | 日本語 | ", " 100 | é      | x", "(2 rows)", ""]
        self.assertEqual(run("-c", sql), (0, lines(*table)))

    def test_continues_lines_and_escapes_control_characters(self) -> None:
        sql = r"SELECT E'a\tb\x1B' AS x, E'1\n22' AS y, 5 AS n"
        table = ["       x       | y  | n ", "---------------+----+---", r" a       b\x1B | 1 +| 5", "               | 22 | "]
        self.assertEqual(run("-c", sql), (0, lines(*table, "(1 row)", "")))

    def test_no_rows(self) -> None:
        self.assertEqual(run("-c", "SELECT 1 AS n WHERE false"), (0, lines(" n ", "---", "(0 rows)", "")))

    def test_formats(self) -> None:
        sql = """SELECT 1 AS n, NULL AS z, 'a,"b' AS t"""
        for flags, expected in [
            (["-t"], [' 1 |   | a,"b', ""]),
            (["-A"], ["n|z|t", '1||a,"b', "(1 row)"]),
            (["-At", "-P", "null=?"], ['1|?|a,"b']),
            (["--csv"], ["n,z,t", '1,,"a,""b"']),
            (["--csv", "-t", "-P", "null=NULL"], ['1,NULL,"a,""b"']),
        ]:
            self.assertEqual(run(*flags, "-c", sql), (0, lines(*expected)))

    def test_widths_hold_across_batches(self) -> None:
        expected = lines(*(f"{i:7}" for i in range(1, 100001)), "")
        self.assertEqual(run("-t", "-c", "SELECT i FROM generate_series(1, 100000) g(i) ORDER BY i"), (0, expected))

    def test_command_tags(self) -> None:
        script = "CREATE TABLE t (a int); INSERT INTO t VALUES (1), (2);"
        self.assertEqual(run(script=script), (0, lines("CREATE TABLE", "INSERT 0 2")))
        self.assertEqual(run("-q", script=script), (0, ""))

    def test_reports_a_full_disk(self) -> None:
        with open("/dev/full", "wb") as full:
            done = subprocess.run([SHELL, "-c", "SELECT 1"], stdout=full, stderr=subprocess.PIPE, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("No space left on device", done.stderr)


class Input(ShellCase):
    def test_statements_end_at_semicolons_outside_quotes_and_comments(self) -> None:
        script = "\ufeff-- a; comment\nSELECT ';\n\\q' ; SELECT /* ; */\n 2;;\\echo 'a  b'  c\n/* only this */;\nSELECT 3"
        self.assertEqual(run("-At", script=script), (0, lines(";", "\\q", "2", "a  b c", "3")))

    def test_commands_and_files_run_in_order_on_a_lasting_database(self) -> None:
        database, script = str(self.folder / "db"), self.folder / "script.sql"
        script.write_text("INSERT INTO t VALUES (7);")
        self.assertEqual(run("-q", "-c", "CREATE TABLE t (a int)", "-f", str(script), "-c", r"\echo -n ok", database), (0, "ok"))
        self.assertEqual(run("-At", database, "-f", "-", script="TABLE t"), (0, "7\n"))

    def test_quit(self) -> None:
        self.assertEqual(run("-At", script="SELECT 1;\n\\q\nSELECT 2;"), (0, "1\n"))

    def test_timing(self) -> None:
        _, output = run("-At", script="\\timing on\nSELECT 1;\n\\timing\nSELECT 2;")
        self.assertRegex(output, r"\ATiming is on.\n1\nTime: \d+\.\d{3} ms\nTiming is off.\n2\n\Z")

    def test_answers_before_the_input_ends(self) -> None:
        with subprocess.Popen([SHELL, "-At"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as shell:
            assert shell.stdin and shell.stdout
            shell.stdin.write(b"SELECT 6 * 7;\n")
            self.assertTrue(select.select([shell.stdout], [], [], PATIENCE_SECONDS)[0])
            self.assertEqual(shell.stdout.readline(), b"42\n")

    def test_help_and_version(self) -> None:
        self.assertIn("--csv", run("--help")[1])
        self.assertRegex(run("--version")[1], r"\Awinnow \d+\.\d+\.\d+\n\Z")


class Errors(ShellCase):
    def test_a_script_stops_at_its_first_error(self) -> None:
        script = "SELECT 1; SELECT 1 / 0; SELECT 2;"
        self.assertEqual(run("-At", script=script)[0], 3)
        self.assertRegex(run("-At", script=script)[1], r"\A1\nERROR: division by zero\n[^2]*\Z")
        status, output = run("-At", "-v", "ON_ERROR_STOP=0", script=script)
        self.assertEqual((status, output[-2:]), (0, "2\n"))
        status, output = run("-c", "SELECT 1 / 0", "-c", r"\echo reached")
        self.assertEqual((status, "reached" in output), (1, False))

    def test_points_at_the_place(self) -> None:
        _, output = run("-c", "SELECT 1,\n\t'日本', nope")
        self.assertEqual(output.splitlines()[1:], ["LINE 2:  '日本', nope", " " * 17 + "^"])

    def test_cuts_a_long_line_around_the_place(self) -> None:
        _, output = run("-c", "SELECT " + "1111111111," * 7 + " nope, " + "1111111111," * 3 + "1")
        self.assertEqual(output.splitlines()[1:], ["LINE 1: ...1111," + "1111111111," * 4 + " nope, 1111...", " " * 61 + "^"])

    def test_attaching_says_that_constraints_are_lost(self) -> None:
        sql = "CREATE TABLE t (a int) PARTITION BY LIST (a); CREATE TABLE p (a int {}); ALTER TABLE t ATTACH PARTITION p DEFAULT"
        self.assertIn('NOTICE: partition "p" takes the constraints', run("-c", sql.format("UNIQUE"))[1])
        self.assertNotIn("NOTICE", run("-c", sql.format(""))[1])

    def test_notice(self) -> None:
        self.assertRegex(run("-c", "DROP TABLE IF EXISTS t")[1], r"\ANOTICE: .*skipping\nDROP TABLE\n\Z")

    def test_bad_invocations(self) -> None:
        for arguments, status, message in [
            (["--nope"], 1, "--help"),
            (["-P", "border=2"], 1, "unknown option"),
            (["-v", "ON_ERROR_STOP=maybe"], 1, "on or off"),
            (["one", "two"], 1, "one database"),
            (["-f", str(self.folder / "missing.sql")], 1, "No such file"),
            (["-f", str(self.folder)], 1, "Is a directory"),
            (["-c", r"\nope"], 1, "invalid command"),
            (["-c", r"\echo 'open"], 1, "unterminated"),
            ([str(self.folder / "missing" / "db")], 2, "ERROR: "),
        ]:
            outcome = run(*arguments)
            self.assertEqual(outcome[0], status, arguments)
            self.assertIn(message, outcome[1])

    def test_a_nul_byte_does_not_cut_a_statement_short(self) -> None:
        self.assertEqual(run(script="SELECT 1\0 WHERE false;"), (3, "ERROR: the input holds a NUL byte\n"))


class Formats(ShellCase):
    def test_expanded(self) -> None:
        sql = r"SELECT * FROM (VALUES (1, E'a\nbc'), (22, 'a longer one')) v(n, words)"
        first = ["-[ RECORD 1 ]-------", "n     | 1", "words | a           +", "      | bc"]
        self.assertEqual(run("-xc", sql), (0, lines(*first, "-[ RECORD 2 ]-------", "n     | 22", "words | a longer one", "")))
        self.assertEqual(run("-xAc", sql), (0, lines("n|1", "words|a", "bc", "", "n|22", "words|a longer one")))

    def test_json_keeps_types_and_every_column(self) -> None:
        sql = r"""SELECT 1.50 AS a, true AS a, NULL AS "b""c", 'NaN'::float AS f, E'"\\\n\x01é' AS t FROM generate_series(1, 2)"""
        row = {"a": 1.5, "a_2": True, 'b"c': None, "f": "NaN", "t": '"\\\n\x01é'}
        self.assertEqual(json.loads(run("--json", "-c", "SET threads = 1", "-c", sql)[1]), [row, row])
        self.assertEqual([json.loads(line) for line in run("--json", "-tc", sql)[1].splitlines()], [row, row])
        self.assertEqual(run("--json", "-c", "SELECT 1 WHERE false"), (0, "[]\n"))

    def test_markdown_keeps_text_as_text(self) -> None:
        sql = r"""SELECT -1 AS "a|b", E'<b>*x*</b>\n[a](http://b) a_b _c' AS t"""
        row = r"| -1 | \<b\>\*x\*\</b\><br>\[a\](http\://b) a_b \_c |"
        self.assertEqual(run("--markdown", "-c", sql), (0, lines(r"| a\|b | t |", "|--:|---|", row, "")))

    def test_csv_escapes_formulas_on_request(self) -> None:
        sql = "SELECT '=1+1', -1, 'a'"
        self.assertEqual(run("--csv", "-tc", sql), (0, "=1+1,-1,a\n"))
        self.assertEqual(run("--csv", "-P", "escape_formulas=on", "-tc", sql), (0, "\"'=1+1\",-1,a\n"))

    def test_a_table_too_large_to_hold_is_still_aligned_to_its_last_row(self) -> None:
        sql = "SELECT i * i, repeat('x', 100) FROM generate_series(1::bigint, 100000) g(i) ORDER BY i"
        self.assertTrue(run("-tc", sql) == (0, lines(*(f"{i * i:12} | {'x' * 100}" for i in range(1, 100001)), "")))


class Commands(ShellCase):
    SCHEMA = """CREATE TABLE a_b (id int PRIMARY KEY, price decimal(9,2) DEFAULT 1 CHECK (price > 0));
        CREATE TABLE axb (id int REFERENCES a_b); CREATE TABLE "It's" (c varchar(3)); CREATE INDEX i ON axb (id DESC);
        CREATE VIEW v AS SELECT 1 AS one; CREATE FUNCTION f(x int) RETURNS int IMMUTABLE RETURN x;"""

    def test_listings(self) -> None:
        for command, expected in [
            (r"\d", ["public|It's|table", "public|a_b|table", "public|axb|table", "public|v|view"]),
            (r"\dt A_B", ["public|a_b|table"]),
            (r"\dt public.a?b", ["public|a_b|table", "public|axb|table"]),
            (r"\dv *", ["public|v|view"]),
            (r"\di", ["public|a_b_pkey|a_b|primary key|id", "public|i|axb|lookup|id DESC"]),
            (r"\df", ["public|f(integer)|integer|sql|immutable"]),
            ('\\d "It\'s"', ["c|character varying(3)||"]),
        ]:
            self.assertEqual(run("-qAt", "-c", self.SCHEMA, "-c", command), (0, lines(*expected)))

    def test_describes_a_table(self) -> None:
        _, output = run("-q", "-c", self.SCHEMA, "-c", r"\d a*")
        for part in ['Table "public.a_b"', " price  | numeric(9,2) |          | 1", '"a_b_pkey" primary key (id)']:
            self.assertIn(part, output)
        self.assertIn("CHECK (price > 0)", output)
        self.assertIn("FOREIGN KEY (id) REFERENCES a_b(id)", output)
        self.assertEqual(run("-c", r"\d nope")[0], 1)

    def test_includes_scripts(self) -> None:
        inner = self.folder / "inner.sql"
        script = lines(rf"SELECT 1; \i {inner}", "SELECT 4;")
        inner.write_text("SELECT 2;\n\\q\nSELECT 3;")
        self.assertEqual(run("-At", script=script), (0, lines("1", "2", "4")))
        inner.write_text("SELECT 1 / 0;\nSELECT 3;")
        status, output = run("-At", script=script)
        self.assertEqual((status, "3\n" in output, "4\n" in output), (3, False, False))
        inner.write_text(rf"\i {inner}")
        self.assertEqual(run("-At", script=script), (3, lines("1", "ERROR: scripts include each other more than 64 deep")))

    def test_redirects_results_but_not_onto_the_database(self) -> None:
        result, database = self.folder / "result", str(self.folder / "db")
        script = lines(rf"\o {result}", r"\pset format csv", "SELECT 1 AS a;", r"\echo said", r"\o", "SELECT 2 AS b;")
        self.assertEqual(run("-q", script=script), (0, lines("said", "b", "2")))
        self.assertEqual(result.read_text(), "a\n1\n")
        self.assertEqual(run(database, "-c", "CREATE TABLE t AS SELECT 7", "-c", rf"\o {database}")[0], 1)
        self.assertEqual(run("-At", database, "-c", "TABLE t"), (0, "7\n"))
        self.assertEqual(run("-c", r"\o /dev/full", "-c", "SELECT 1")[0], 1)


class Page(html.parser.HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.tags: list[tuple[str, dict[str, str | None]]] = []
        self.text = ""
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data: str) -> None:
        self.text += data

    def count(self, kind: str) -> int:
        return sum(kind in (attributes.get("class") or "").split() for _, attributes in self.tags)


class Plans(ShellCase):
    def explain(self, options: str, name: str = "facts", literal: str = "x") -> str:
        table = '"' + name.replace('"', '""') + '"'
        script = f"""SET jit = on; CREATE TABLE {table} AS SELECT i / 1000 AS k FROM generate_series(0, 199999) g(i);
            CREATE TABLE few AS SELECT i AS k, i::text AS t FROM generate_series(7, 8) g(i);
            EXPLAIN ({options}) SELECT max(t) FROM {table} JOIN few USING (k) WHERE t <> $${literal}$$;"""
        status, output = run("-q", *([] if "html" in options else ["-At"]), script=script)
        self.assertEqual(status, 0, output)
        return output

    def test_a_page_has_the_picture_funnels_and_timeline_and_no_table_around_it(self) -> None:
        source = self.explain("ANALYZE, FORMAT html")
        self.assertTrue(source.startswith("<!DOCTYPE html>\n") and source.endswith("</html>\n"))
        page = Page(source)
        self.assertEqual([page.count(kind) for kind in ("scan", "arrow", "funnel", "timeline")], [2, 1, 2, 1])
        self.assertGreater(page.count("compiling"), 1)
        self.assertIn("Rows read, of 200,000", page.text)
        self.assertNotRegex(source, r"https?:|url\(|@import| src=| href=|<script")
        planned = Page(self.explain("FORMAT html"))
        self.assertEqual([planned.count(kind) for kind in ("scan", "arrow", "funnel", "timeline")], [2, 1, 0, 0])

    def test_names_and_literals_in_a_page_stay_text(self) -> None:
        name, literal = '</title></svg>"><script>&lt;', '" onclick="x"></pre><img src=x>\x1b'
        source = self.explain("ANALYZE, FORMAT html", name, literal)
        page = Page(source)
        self.assertEqual({tag for tag, _ in page.tags} & {"script", "img"}, set())
        self.assertEqual({key for _, attributes in page.tags for key in attributes} & {"onclick", "src"}, set())
        self.assertIn(f"Scan {name}", page.text)
        self.assertIn(literal[:-1], page.text)
        self.assertNotIn("\x1b", source)

    def test_wide_characters_are_wrapped_by_their_width(self) -> None:
        plan = self.explain("VERBOSE", literal="語語語 " * 40)
        self.assertLess(max(len(line) + line.count("語") for line in plan.splitlines()), 100)

    def test_options_leave_figures_out_or_add_them(self) -> None:
        for options, present, absent in [
            ("COSTS off", "Scan on facts", "estimated|cost|Time"),
            ("SUMMARY", "Planning Time", "Execution Time"),
            ("ANALYZE, TIMING off", "Execution Time", r"\btime\b"),
            ("ANALYZE, COSTS off, TIMING off, SUMMARY off", "actual rows 2000", "estimated|ms|bytes.read"),
            ("ANALYZE, BUFFERS", r"bytes read [1-9]", "Start Time"),
        ]:
            plan = self.explain(options)
            self.assertRegex(plan, present)
            self.assertNotRegex(plan, absent)


unittest.main()
