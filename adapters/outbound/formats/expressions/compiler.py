"""Compiling the conditions, texts and values written at one place in a playbook."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches

from waypost.adapters.outbound.formats.document import Document, Severity
from waypost.adapters.outbound.formats.expressions.braces import Braces, braces_in
from waypost.adapters.outbound.formats.expressions.jinja import BadExpression, parse
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Expression, Json, Node
from waypost.domain.expressions.values import Allowance, ExpressionError, as_text, shortened

_SURELY_OURS = re.compile(
    r"\bsteps(\.[\w-]+|\[[^]]+\])\.(output|result|note|exit_code)\b|\brun\.(id|task|dir)\b"
)
_STATEMENT = re.compile(
    r"(?:\{%|(?<!\$)\{\{-)[^%}\n]{0,100}\b(?:inputs|steps|vars)\.[^}\n]{0,100}\}+"
)
_OF_GITHUB = re.compile(r"\$\{\{\s*([\w.-]{1,200})[^}\n]{0,200}\}\}")
_ESCAPES = ("'{{'", '"{{"', "'$'", '"$"')
_STEP = re.compile(r"\bsteps\.([\w-]+)")


@dataclass(frozen=True)
class Compiler:
    document: Document
    names: frozenset[str]
    """The names that must come first inside braces for them to count as an expression."""
    has_new_keys: bool
    """Whether the playbook uses newer keys. If not, it may predate expressions, so its text is
    kept."""
    step_ids: Collection[str]
    inputs: Collection[str]

    def within(self, *names: str) -> "Compiler":
        return replace(self, names=self.names.union(filter(None, names)))

    def expression(self, written: Json, *where: Key) -> Expression:
        """An expression, bare or in braces."""
        if not isinstance(written, str):
            return self.value(written, *where)
        source = unbraced(written)
        try:
            return Expression(written.strip(), parse(source))
        except BadExpression as error:
            cause = "Put the braces around all of it, or leave them out." if "{{" in source else ""
            self._report("error", written.strip(), f"is no expression. {cause or error}", where)
            return Expression(written, tree.Name("run"))

    def template(self, text: str, *where: Key) -> Expression | None:
        """Text that holds expressions, or None if it holds none."""
        parts: list[str | Node] = []
        done = 0
        if self.has_new_keys and (statement := _STATEMENT.search(text)):
            advice = "Text takes only `{{ expression }}`, such as `{{ A if C else B }}`."
            self._report("warning", statement[0], f"stays as written. {advice}", where)
        for written in self._with_dollars(text):
            self._report("warning", written, "stays as written. Take away the `$`.", where)
        for braces in braces_in(text) if "{{" in text else ():
            if (node := self._braced(braces, where)) is not None:
                parts += [text[done : braces.start], node]
                done = braces.end
        parts = [part for part in (*parts, text[done:]) if part != ""]
        if not done:
            return None
        filled = [part for part in parts if not isinstance(part, str) or part.strip()]
        if len(filled) == 1 and not isinstance(filled[0], str):
            return Expression(text, filled[0])
        return Expression(text, tree.Template(tuple(parts)))

    def value(self, written: Json, *where: Key) -> Expression:
        """Any value, with templates at any depth."""
        try:
            return Expression(as_text(written), self._value(written, where))
        except ExpressionError as error:
            self.document.error(f"{where[-1]}: {error}.", *where)
            return Expression("", tree.Name("run"))

    def value_or_expression(self, written: Json, *where: Key) -> Expression:
        """Compile a value. Bare text is an expression if it reads a name or has only literals."""
        if isinstance(written, str) and "{{" not in written:
            first = Braces(0, 0, written, True).first_name
            is_path = re.search(rf"(?<![\w-]){re.escape(first)}(\.\w|\[|\s*(\||$))", written)
            if first in self.names and is_path:
                return self.expression(written, *where)
            with suppress(BadExpression):
                expression = Expression(written, parse(written))
                read = {path[0] for path in tree.paths(expression)}
                if not read or read & self.names or (first != written and self._meant(first)):
                    return expression
        return self.value(written, *where)

    def first_template(self, text: str) -> Braces | None:
        return next((b for b in braces_in(text) if b.is_closed and self._is_ours(b)), None)

    def near_misses(self, text: str) -> list[str]:
        """List braces that are not expressions, but look meant for one of this playbook's
        values."""
        others = (b for b in braces_in(text) if self.has_new_keys and not self._is_ours(b))
        return self._with_dollars(text) + [b.written for b in others if self._advice(b.first_name)]

    def _with_dollars(self, text: str) -> list[str]:
        found = _OF_GITHUB.finditer(text) if self.has_new_keys else ()
        return [each[0] for each in found if self._is_declared(each[1])]

    def _is_declared(self, path: str) -> bool:
        match path.split("."):
            case ["inputs", name, *_]:
                return name in self.inputs
            case ["steps", name, field, *_]:
                return name in self.step_ids and field in tree.STEP_FIELDS
        return path == "item" and path in self.names

    def _value(self, written: Json, where: tuple[Key, ...]) -> Node:
        if isinstance(written, list):
            return tree.ListOf(tuple(self._value(v, (*where, n)) for n, v in enumerate(written)))
        if isinstance(written, dict):
            pairs = written.items()
            return tree.MapOf(
                tuple((tree.Constant(as_text(k)), self._value(v, (*where, k))) for k, v in pairs)
            )
        if not isinstance(written, str):
            return tree.Constant(Allowance().plain(written))
        if (source := unbraced(written)) != written.strip():
            with suppress(BadExpression):
                if not any(tree.paths(literal := Expression(source, parse(source)))):
                    return literal.tree
        if self._is_declared(written) and re.fullmatch(r"[\w.-]+", written):
            advice = f'is plain text here. For its value, write "{{{{ {written} }}}}".'
            self._report("warning", written, advice, where)
        template = self.template(written, *where)
        return template.tree if template else tree.Template((written,))

    def _is_ours(self, braces: Braces) -> bool:
        if braces.first_name not in self.names:
            return False
        named = (found[1] in self.step_ids for found in _STEP.finditer(braces.source))
        return self.has_new_keys or bool(_SURELY_OURS.search(braces.source)) or any(named)

    def _braced(self, braces: Braces, where: tuple[Key, ...]) -> Node | None:
        if self.has_new_keys and braces.is_closed and braces.source in _ESCAPES:
            return tree.Constant(braces.source[1:-1])
        first = braces.first_name
        if not self._is_ours(braces):
            if advice := self._advice(first):
                self._report("warning", braces.written, f"stays as written. {advice}", where)
            return None
        try:
            if not braces.is_closed:
                raise BadExpression("Close it with `}}`, and close each quote inside it.")
            return parse(braces.source)
        except BadExpression as error:
            if braces.source.startswith(first):
                self._report("error", braces.written, f"is no expression. {error}", where)
            else:
                self._report("warning", braces.written, f"stays as written. {error}", where)
            return None

    def _advice(self, name: str) -> str:
        if name in self.names:
            return "Write `steps.ID.output`, `.result` or `.note`, or `run.id`, `.task` or `.dir`."
        if not self.has_new_keys:
            return "Declare `inputs` to have it filled in." if name == "inputs" else ""
        if name in ("item", "loop"):
            return f"`{name}` is a name only inside a {'loop' if name == 'loop' else '`for_each`'}."
        meant = self._meant(name)
        return meant and f"Did you mean `{meant}`?"

    def _meant(self, name: str) -> str:
        if name in self.inputs or name in self.step_ids:
            return f"inputs.{name}" if name in self.inputs else f"steps.{name}.output"
        return "".join(get_close_matches(name[:50].lower(), sorted(self.names), n=1, cutoff=0.8))

    def _report(self, severity: Severity, source: str, rest: str, where: tuple[Key, ...]) -> None:
        word = source.removeprefix("{{ ").removesuffix(" }}").partition("\n")[0]
        message = f"`{shortened(' '.join(source.split()), 100)}` {rest}"
        self.document.report(severity, message, where, word)


def unbraced(text: str) -> str:
    """What is inside the braces if they enclose the whole text, and else the text."""
    text = text.strip()
    first = next(braces_in(text), None)
    is_whole = first and first.is_closed and (first.start, first.end) == (0, len(text))
    return first.source if first and is_whole else text
