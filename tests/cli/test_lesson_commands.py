"""`code`, `trace` and `bounds`, as a student types them."""

import json
import shlex
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest
from click.testing import CliRunner

import shannoncode as sc
from shannoncode.cli import bounds, code, joint, markov, shannoncode, trace

SMALL = {
    "huffman": "--trials 3",
    "binary": "",
    "blocks": "'$가$=3' '<b>=1' --block 3",
    "typical": "--length 100",
    "arithmetic": "--length 20 --trials 5",
    "mismatch": "a=1 b=1 c=2 --model 'a=1 b=1'",
    "learning": "--length 50 --trials 5",
    "markov": "'$가$ <b>; 0.9 0.1; 0.5 0.5' --length 1000",
    "lz": "a=3 b=1 --length 1000",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("weights.csv").write_text("symbol,count\na,2\nb,1\nc,1\n")
    Path("text.txt").write_text("abac", encoding="utf-16")


def run(line, stdin=None):
    return (
        CliRunner().invoke(shannoncode, shlex.split(line), stdin, catch_exceptions=False, standalone_mode=False).output
    )


def data(line):
    return json.loads(run(f"{line} --json"))


@pytest.mark.parametrize(
    "words",
    [
        "a=1/2 b=0.25 c=25%",
        "a=2 b=1 c=1",
        "'a=1/2, b=1/4, c=1/4'",
        "a = 2 b = 1 c = 1",
        "a:2 b:1 c:1",
        """'{"a": 0.5, "b": 0.25, "c": 0.25}'""",
        ".5 .25 .25",
        "weights.csv",
        "abac",
        "--text abac",
        "--text text.txt",
    ],
)
def test_every_way_to_give_a_distribution(words):
    table = data(f"code {words}")
    assert [(row["symbol"], row["probability_exact"], row["codeword"]) for row in table["rows"]] == [
        ("a", "1/2", "0"),
        ("b", "1/4", "10"),
        ("c", "1/4", "11"),
    ]
    assert (table["entropy"], table["average_length_exact"], table["kraft_sum"]) == (1.5, "3/2", 1)


def test_standard_input_and_negative_symbols():
    assert run("code -", "a,2\nb,1\nc,1\n") == run("code weights.csv")
    assert [row["symbol"] for row in data("code -1=0.5 1=0.5")["rows"]] == ["-1", "1"]


@pytest.mark.parametrize("words", ["a=0 b=01 c=10", "'a=0, b=01, c=10'", "0 01 10", "0,01,10"])
def test_own_codewords(words):
    assert data(f"code --codewords {words}")["ambiguity"] == {"digits": "010", "readings": [["a", "c"], ["b", "a"]]}


def test_codewords_typed_as_counts_get_a_hint():
    assert "--codewords" in run("code a=0 b=10 c=11")
    assert "--codewords" not in run("code a=1 b=10 c=11")


def test_messages_in_a_code():
    assert data("code --codewords a=0 b=10 c=11 --encode cab")["coded"] == "11010"
    assert data("code weights.csv --decode 11010")["message"] == ["c", "a", "b"]
    assert data("code sun=2 rain=1 snow=1 --encode 'snow, sun rain'")["coded"] == "11010"


@pytest.mark.parametrize("coder", ["huffman", "arithmetic", "ans"])
@pytest.mark.parametrize(
    "words", ["a=2 b=1 c=1 abac", "weights.csv a b a c", "weights.csv --message abac", ".5 .25 .25 abac", "abac"]
)
def test_every_way_to_give_a_message(coder, words):
    assert data(f"trace {coder} {words}") == data(f"trace {coder} a=1/2 b=1/4 c=1/4 --message abac")
    assert data(f"trace {coder} {words}")["message"] == list("abac")


@pytest.mark.parametrize(("coder", "key"), [("arithmetic", "bits"), ("ans", "state")])
def test_what_a_trace_writes_it_decodes(coder, key):
    coded = data(f"trace {coder} a=0.6 b=0.3 c=0.1 cabba")[key]
    assert "Message: cabba." in run(f"trace {coder} a=0.6 b=0.3 c=0.1 --decode {coded} -n 5")


def test_a_bare_bounds_lists_the_experiments():
    assert [row["experiment"] for row in data("bounds")] == list(SMALL)
    assert all(name in run("bounds") for name in SMALL)
    assert run("bounds --json huff --trials 2") == run("bounds huffman --trials 2 --json")


@pytest.mark.parametrize("name", SMALL)
def test_each_experiment_has_a_table_a_plot_and_json(name):
    printed = run(f"bounds {name} {SMALL[name]} --plot plot.svg --format latex")
    assert "Theory" in printed
    assert printed.replace("가", "").isascii()
    assert ElementTree.parse("plot.svg").getroot().tag.endswith("svg")
    assert data(f"bounds {name} {SMALL[name]}")["rows"]


@pytest.mark.parametrize(
    "line",
    [
        "code abac --compare",
        "code abac --tree",
        "trace huffman abac",
        "trace arithmetic abac",
        "trace ans abac",
        "trace adaptive abac --order 1",
        "trace lz77 abac",
        "trace lz78 abac",
        "joint '1 2; 3 4'",
        "markov '1 2; 3 4'",
        "code --lengths 1 2 2",
        "code abac -k 2",
    ],
)
def test_latex_has_no_sign_that_needs_a_package(line):
    assert run(f"{line} --format tex").isascii()


@pytest.mark.parametrize(
    ("line", "name", "start"),
    [
        ("code 가나다가", "tree.svg", b"<svg"),
        ("code '$a$' ", "tree.png", b"\x89PNG"),
        ("trace huffman abac", "tree.dot", b"digraph"),
        ("trace arithmetic '$가 \\$'", "intervals.pdf", b"%PDF"),
    ],
)
def test_pictures_replace_a_file_only_if_forced(line, name, start):
    Path(name).write_bytes(b"mine")
    with pytest.raises(sc.ArgumentError, match="-f"):
        run(f"{line} --plot {name}")
    assert Path(name).read_bytes() == b"mine"
    run(f"{line} --plot {name} -f")
    assert Path(name).read_bytes().startswith(start)


def test_a_picture_never_replaces_the_input():
    Path("weights.csv").rename("weights.svg")
    for line in "code", "trace huffman", "bounds blocks -k 2", "bounds mismatch a=1 b=1 --model":
        with pytest.raises(sc.ArgumentError, match="same file"):
            run(f"{line} weights.svg --plot weights.svg -f")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("code a=0.5 b=0.4", "sum to 0.9"),
        ("code a 0.5 b 0.5", "weights or a text"),
        ("code wieghts.csv", "no file wieghts.csv"),
        ("code text.txt", "--text"),
        ("code ''", "empty"),
        ("code abac --jsno", "No such option"),
        ("code abac -m shannon-fano", "two different codes"),
        ("code abac -m fano -D 3", "only to huffman"),
        ("code abac -m rice --divisor 3", "power of two"),
        ("code 0=1 1000000000=1 -m golomb --divisor 1", "limit is 10,000,000"),
        ("code abac --compare --tree", "one code"),
        ("code abac --plot tree.gif", ".svg"),
        ("code a=1 b=1 --codewords a=0 b=1", "in quotes"),
        ("code --codewords a=0 b=01 --decode 0", "not prefix-free"),
        ("trace abac", "there is no coder"),
        ("trace arithmetic weights.csv", "no message"),
        ("trace arithmetic weights.csv --decode 01", "--length"),
        ("bounds blocks --block 40", "at most 16"),
        ("bounds blocks 40", "--block"),
        ("bounds b", "Choose from"),
    ],
)
def test_a_slip_gets_its_cause(line, message):
    with pytest.raises((sc.ShannonError, click.UsageError), match=message):
        run(line)


def test_the_examples_in_the_help_run():
    for command in code.command, joint.command, markov.command, *trace.command.commands.values():
        examples = [line.split("shannoncode ")[1] for line in command.help.splitlines() if "shannoncode " in line]
        assert examples
        assert all("bits" in run(example) or "Message: " in run(example) for example in examples)
    assert all("shannoncode bounds" in command.help for command in bounds.command.commands.values())


def test_a_decimal_tag():
    source = "trace arithmetic 1=0.8 2=0.02 3=0.18"
    assert "0.772352" in run(f"{source} 1321")
    assert data(f"{source} --decode 0.772352 -n 4")["message"] == list("1321")
    assert data(f"{source} --tag 0.11 -n 1")["value_exact"] == "11/100"
    assert data(f"{source} --decode 0.11 -n 1")["value_exact"] == "3/4"
    assert "--tag" in run(f"{source} --decode 0.11 -n 1")


@pytest.mark.parametrize("words", ["'1 2 3 3'", "1 2 3 3", "1,2,3,3", "a=1 b=2 c=3 d=3", "'1 2 3 3' 4 2 1 1"])
def test_a_code_from_lengths(words):
    assert data(f"code --lengths {words}")["codewords"] == {"a": "0", "b": "10", "c": "110", "d": "111"}


def test_krafts_inequality_depends_on_the_arity():
    binary, ternary = data("code --lengths '1 1 2 2 2'"), data("code --lengths '1 1 2 2 2' -D 3")
    assert (binary["kraft_sum_exact"], binary["exists"], binary["codewords"]) == ("7/4", False, None)
    assert list(ternary["codewords"].values()) == ["0", "1", "20", "21", "22"]


def test_a_block_code():
    coded = data("code a=0.9 b=0.1 --block 2 --encode aabb")
    assert (coded["average_length_exact"], coded["coded"]) == ("129/200", "0111")


@pytest.mark.parametrize(
    "line",
    [
        "code a=0.5002 b=0.5",
        "code rounded.csv",
        "trace arithmetic a=0.5002 b=0.5 ab",
        "bounds blocks a=0.5002 b=0.5 -k 2",
        "joint '0.25 0.25; 0.25 0.2502'",
        "markov '0.5 0.5002; 0.3 0.7'",
    ],
)
def test_a_rounded_table_is_normalized_only_on_request(line):
    Path("rounded.csv").write_text("a,0.5002\nb,0.5\n")
    with pytest.raises(sc.ArgumentError, match=r"1\.0002.*--normalize-weights"):
        run(line)
    assert data(f"{line} --normalize-weights")
