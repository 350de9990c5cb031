"""Translates files in the dialect of pracmln (github.com/danielnyga/pracmln) into ours, line for line.

pracmln has two grammars. In a file with `?x` variables every other name is a constant. In one without, a
lower-case name is a variable, and `v` binds tighter than `^`: `A ^ B v C` becomes `A ^ (B v C)`.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from mlnparse.logic.source import NUMBER, Piece, Statement, lines, write_constant

MAX_DEPTH = 50

_WORD = r'"[^"]*"|[^\s(),=^<>"{}]+'
_TOKEN = re.compile(rf"<=>|=>|=/=|[()=^,]|[!*]|{_WORD}|\S")
_ATOM = re.compile(r"([^\s(),=^!*]+)\s*\(([^()]*)\)")
_DOMAIN = re.compile(r"(\w+)\s*=\s*\{(.*)\}")
_DECLARATION = re.compile(r"[\w'-]+\s*\(\s*\w+[!?]?(?:\s*,\s*\w+[!?]?)*\s*\)")
_FUNCTIONS: dict[str, Callable[[Any], float]] = {
    "log": lambda x: math.log(x) if x else -math.inf,
    "logx": lambda x: math.log(x) if x else -100.0,
    "exp": math.exp,
    "sqrt": math.sqrt,
    "float": float,
}
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}


def translated_rules(pieces: Sequence[Piece]) -> list[Piece]:
    marked = any(re.search(r"[(,]\s*\+?\?\w", line.text) for piece in pieces for line in lines(piece))
    translator = _Translator(marked)
    found = [_by_line(piece, translator.line) for piece in pieces]
    return [*found, Piece(pieces[-1].name, "".join(f"\n{rule}\n" for rule in translator.implied))]


def translated_facts(piece: Piece) -> Piece:
    return _by_line(piece, _fact)


def _by_line(piece: Piece, translate: Callable[[Statement], str]) -> Piece:
    parts, done = [], 0
    for line in lines(piece):
        parts += [piece.text[done : line.start], translate(line)]
        done = line.start + len(line.text)
    return replace(piece, text="".join(parts) + piece.text[done:])


def _constant(word: str) -> str:
    word = word.strip()
    return word if re.fullmatch(r'0|[1-9]\d{0,14}|".*"', word) else write_constant(word)


def _constants(text: str) -> str:
    return ", ".join(map(_constant, re.findall(_WORD, text)))


def _fact(line: Statement) -> str:
    if line.text.startswith("---"):
        raise line.error("--- starts another database; put each in a file of its own")
    if _DOMAIN.fullmatch(line.text):
        raise line.error("a type's constants are listed in the rule file; move this line there")
    return _ATOM.sub(lambda atom: f"{atom[1]}({_constants(atom[2])})", line.text)


class _Translator:
    def __init__(self, marked: bool) -> None:
        """`marked` says that variables start with a question mark."""
        self.marked, self.fixed, self.unique = marked, False, list[str]()
        self.implied: list[str] = []
        """The rules that `?` arguments stand for."""

    def line(self, line: Statement) -> str:
        text = line.text
        if text.startswith("#"):
            return self._directive(line)
        if domain := _DOMAIN.fullmatch(text):
            return f"{domain[1]} = {{{_constants(domain[2])}}}"
        if re.fullmatch(rf"(?:P|R|SE)\(.*\)\s*=\s*{NUMBER}", text):
            raise line.error("constraints on probabilities are not supported; learn a weight for the formula")
        if _DECLARATION.fullmatch(text):
            return self._declaration(text)
        if text.endswith("."):
            return f"{_Formula(line, text[:-1], self.marked).text}."
        written, *rest = text.split(maxsplit=1)
        weight, formula = _weight(line, written), _Formula(line, "".join(rest), self.marked)
        fixed, unique, self.fixed, self.unique = self.fixed, self.unique, False, []
        if math.isinf(weight):
            return f"{formula.text}." if weight > 0 else f"!({formula.text})."
        names = [formula.term(name).lstrip("+") for name in unique]
        order = [f"{first} < {second}" for first, second in pairwise(names)]
        body = " ^ ".join([f"({formula.text})", *order]) if order else formula.text
        return f"{'@' if fixed else ''}{weight!r} {body}"

    def _directive(self, line: Statement) -> str:
        if line.text == "#fixweight":
            self.fixed = True
        elif unique := re.fullmatch(r"#unique\s*\{(.+)\}", line.text):
            self.unique = [name.strip() for name in unique[1].split(",")]
        elif line.text != "#fuzzy":
            raise line.error(
                "of pracmln's directives, only #include, #fixweight, #unique and #fuzzy are read"
            )
        return f"// {line.text}"

    def _declaration(self, text: str) -> str:
        name, _, inside = text.partition("(")
        args = [f"x{place}" for place in range(inside.count(",") + 1)]
        for arg, type_name in zip(args, inside.split(","), strict=True):
            if "?" in type_name:
                self.implied.append(f"COUNT({arg}: {name.strip()}({', '.join(args)})) <= 1.")
        return text.replace("?", "")


class _Formula:
    """Recursive descent that writes the formula out again, with brackets wherever precedence could differ."""

    def __init__(self, line: Statement, text: str, marked: bool) -> None:
        self.line, self.marked, self.tokens = line, marked, _TOKEN.findall(text)[::-1]
        self.levels = ("<=>", "=>", "v", "^") if marked else ("<=>", "=>", "^", "v")
        self.depth = 0
        self.text = self._joined(0)[0]
        self._expect("")

    def _next(self) -> str:
        return self.tokens.pop() if self.tokens else ""

    def _takes(self, token: str) -> bool:
        return self.tokens[-1:] == [token] and bool(self._next())

    def _expect(self, token: str) -> None:
        if (found := self._next()) != token:
            raise self.line.error(f"expected {token or 'the end of the rule'}, not {found or 'the end'}")

    def _joined(self, level: int) -> tuple[str, bool]:
        """The text, and whether it needs brackets inside another formula."""
        if level == len(self.levels):
            return self._item(), False
        parts = [self._joined(level + 1)]
        while self._takes(self.levels[level]):
            parts.append(self._joined(level + 1))
        if len(parts) == 1:
            return parts[0]
        return f" {self.levels[level]} ".join(f"({text})" if loose else text for text, loose in parts), True

    def _bracketed(self) -> str:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.line.error(f"nested more than {MAX_DEPTH} deep; split the rule")
        text = self._joined(0)[0]
        self._expect(")")
        self.depth -= 1
        return f"({text})"

    def _item(self) -> str:
        prefix = "!" if self._takes("!") else "*" if self._takes("*") else ""
        if self._takes("("):
            return prefix + self._bracketed()
        word = self._next()
        if word == "EXIST":
            names = ", ".join(self._terms())
            self._expect("(")
            return f"{prefix}(EXIST {names} {self._bracketed()})"
        if self._takes("("):
            atom = f"{prefix}{word}({', '.join(self._terms())})"
            self._expect(")")
            return atom
        sign = "!=" if self._takes("=/=") else "="
        if sign == "=":
            self._expect("=")
        return f"{prefix}({self.term(word)} {sign} {self.term(self._next())})"

    def _terms(self) -> Iterator[str]:
        yield self.term(self._next())
        while self._takes(","):
            yield self.term(self._next())

    def term(self, word: str) -> str:
        if not re.fullmatch(_WORD, word):
            raise self.line.error(f"expected a variable or a constant, not {word or 'the end'}")
        plus, name = ("+", word[1:]) if word.startswith("+") else ("", word)
        if self.marked and name.startswith("?"):
            return f"{plus}x_{re.sub(r'[^A-Za-z0-9]', lambda odd: f'_{ord(odd[0])}', name[1:])}"
        if not self.marked and name[:1].islower():
            # Alone, a v is our "or".
            return plus + ("v'" if name == "v" else name)
        return _constant(word)


def _weight(line: Statement, text: str) -> float:
    """Arithmetic on numbers, worked out from its syntax tree. Nothing is run."""

    def value(node: ast.expr) -> float:
        match node:
            case ast.Constant(int(number) | float(number)):
                return float(number)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, inner):
                return -value(inner) if isinstance(sign, ast.USub) else value(inner)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](value(left), value(right))
            case ast.Call(ast.Name("float"), [ast.Constant(str(word))], []):
                return float(word)
            case ast.Call(ast.Name(name), [inner], []) if name in _FUNCTIONS:
                return _FUNCTIONS[name](value(inner))
        raise ValueError

    try:
        weight = value(ast.parse(text, mode="eval").body) if len(text) <= 200 else math.nan
    except (SyntaxError, ValueError, ArithmeticError):
        weight = math.nan
    if math.isnan(weight):
        known = ", ".join(_FUNCTIONS)
        raise line.error(
            f"a rule starts with a weight, made of numbers, + - * / ** and {known}, with no spaces"
        )
    return weight
