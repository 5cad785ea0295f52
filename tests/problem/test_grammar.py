"""The syntax of descriptions and constraints, and the numbers in them."""

from fractions import Fraction

import pandas as pd
import pytest

import abduce
from abduce.problem import grammar, parsing
from abduce.problem.parsing import parse_constraint


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        ("age>47 and sex = Female", [("age", ">", "47"), ("sex", "==", "Female")]),
        (" home town != New  York ", [("home town", "!=", "New  York")]),
        ("sand and band == a <b>", [("sand", None, None), ("band", "==", "a <b>")]),
        (r'''`a > b` <= "c and \"d\""''', [("a > b", "<=", 'c and "d"')]),
        ("it's == don't know", [("it's", "==", "don't know")]),
        ("x == and", [("x", "==", "and")]),
        ("x is missing and y is  known", [("x", "is missing", None), ("y", "is known", None)]),
        ('"x is known" is missing', [("x is known", "is missing", None)]),
        ('x in {A, "B c"}', [("x", "in", ("A", "B c"))]),
        ("born in in{<5,a and b, ',}'}", [("born in", "in", ("<5", "a and b", ",}"))]),
        ("x in {don't} and y == 'a'", [("x", "in", ("don't",)), ("y", "==", "a")]),
        ("x is missing == 1", [("x is missing", "==", "1")]),
        ("x == it is known", [("x", "==", "it is known")]),
        ("cost in {USD} > 3", [("cost in {USD}", ">", "3")]),
        ("this missing", [("this missing", None, None)]),
    ],
)
def test_descriptions(text, clauses):
    assert [(c.column, c.op, c.value) for c in grammar.description(text)] == clauses


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a column at the end"),
        ("> 3", "a column at '> 3'"),
        ("x > 3 and ", "a column at the end"),
        ("x >", "a value at the end"),
        ('"x" y', "a comparison at 'y'"),
        ('x == "a" b', "nothing more at 'b'"),
        ("x in {}", "a value at '}'"),
        ('x in {"a" b}', "a comma or a closing brace at 'b}'"),
    ],
)
def test_bad_descriptions(text, cause):
    with pytest.raises(abduce.InputError) as error:
        grammar.description(text)
    assert str(error.value) == f"Cannot read {text!r}: expected {cause}."


def test_every_form_of_condition_is_typed_in_one_place(monkeypatch):
    frame = pd.DataFrame({"x": ["a", "b", None], "y": [0, 1, 1]})
    problem = abduce.Problem.from_table(frame, target="y")
    monkeypatch.setattr(parsing, "typed_condition", lambda column, *rest: (column.name, *rest))
    assert problem.describe("X is missing and x in {a, b} and x = a").conditions == (
        ("x", "is missing", None),
        ("x", "in", ("a", "b")),
        ("x", "==", "a"),
    )


def test_an_attribute_may_be_named_like_a_condition(tmp_path):
    (tmp_path / "pots.cxt").write_text("B\n\n2\n2\n\np\nq\nlid\nlid is missing\nX.\n.X\n")
    (tmp_path / "weights.csv").write_text("w\n1\n-1\n")
    problem = abduce.read(tmp_path / "pots.cxt", join=tmp_path / "weights.csv", objective="w")
    [condition] = problem.describe("lid is missing").conditions
    assert (condition.column, condition.kind) == ("lid is missing", "attribute")


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("size() >= 1 + 2 * 3 - 8 / 4 / 2", "size() >= 6"),
        ("- -size() * -2 <= .5e1", "-2 * size() <= 5"),
        ("50% * (size() - length() + 2) / 2 = 1.", "0.25 * size() - 0.25 * length() + 0.5 == 1"),
        ("3 <= (mean( 'a (b)' ))", "mean(a (b)) >= 3"),
        ("score() >= score(z)", "score() >= score(z)"),
        ('count(x == "a)") <= 1', 'count(x == "a)") <= 1'),
        ("size() <= 1e99*1e99*1e99*1e99 / 1e99 / 1e99", "size() <= 1e+198"),
    ],
)
def test_constraints(text, meaning):
    found = parse_constraint(text)
    assert f"{found.left} {found.sense} {found.right}" == meaning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("size() >=", r"expected a number, or a function such as size\(\) at the end"),
        ("(size() >= 1", "expected a closing bracket at '>= 1'"),
        ("1 <= size() <= 3", "expected nothing more at '<= 3'"),
        ("total(a (b)) >= 1", "inner ones in quotes"),
        ("size(x) >= 1", "takes no argument"),
        ("includes(x > 1) >= 1", "on its own"),
        ("-excludes(x > 1)", "on its own"),
        ("1 / size() <= 1", "linear"),
        (r'total("\q") <= 1', "backslashes"),
        ("size() >= 1e99*1e99*1e99*1e99", "too large"),
        ("size() >= 1e999", "too large"),
        ("size() / 1e-99 / 1e-99 / 1e-99 / 1e-99 >= 1", "too large"),
        pytest.param("size() >= 1" + "*1e-99" * 5000, "too many digits", id="long product"),
        pytest.param("(" * 30_000 + "1" + ")" * 30_000 + "<= 1", "less nesting", id="nesting"),
    ],
)
def test_bad_constraints(text, cause):
    with pytest.raises(abduce.InputError, match=cause):
        parse_constraint(text)


@pytest.mark.parametrize(
    "make",
    [
        lambda: abduce.size() >= 10**400,
        lambda: abduce.size() >= Fraction(10**5000, 3),
        lambda: abduce.size() + 1e308 + 1e308,
        lambda: abduce.size() * 1e150 * 1e150,
        lambda: abduce.size() / 1e-320,
        lambda: abduce.mean("x") <= 1e308,
    ],
)
def test_numbers_that_overflow_in_python(make):
    with pytest.raises(abduce.InputError, match="too large"):
        make()


def test_long_texts():
    gap = " " * 300_000
    assert parse_constraint(f"{gap}size(){gap}>={gap}1{gap}").name == "size() >= 1"
    [clause] = grammar.description(f"a{gap}b{gap}={gap}c{gap}d{gap}")
    assert (clause.column, clause.value) == (f"a{gap}b", f"c{gap}d")
    assert len(parse_constraint("-" * 3000 + "size()+" * 3000 + "1 >= 1").terms) == 3000


def test_a_text_is_parsed_once():
    assert grammar.description("x > 1") is grammar.description("x > 1")
    assert grammar.constraint("f() >= 1", ("f",)) is grammar.constraint("f() >= 1", ("f",))
