"""Finds the value that a telling name is given, in the syntaxes of code, settings and commands.

A value is judged by its start alone, and read to its end only once it is taken for a secret.
So each name costs a bounded time, beyond the text that it has masked.
"""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from backscroll.sharing.masking import verdict
from backscroll.sharing.masking.names import LONGEST_NAME, STEMS, Hint, hint_of, words_of
from backscroll.sharing.masking.patterns import MASK, compiled
from backscroll.sharing.masking.verdict import Context

Span = tuple[int, int]

_JUDGED = 160  # characters
_SURROUNDINGS = 1000
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_NAME_END = rf"(?i)(?=[pstkca])(?:{STEMS})(?:\w|[.-](?=\w)){{0,{LONGEST_NAME}}}+"

_GAP = r"[ \t]{0,40}+"
_QUOTE = r"\\{0,3}[\"'`]"
# The end of a line, also inside JSON, and then any line number or sign of a diff.
_NEXT_LINE = rf"{_GAP}(?:\r?\n|(?:\\r)?\\n)(?: {{0,8}}\d{{1,6}}[\t→:|]|[+-](?=  |\t))?{_GAP}"
_SPACE = rf"(?:{_NEXT_LINE}|{_GAP})"
_CLOSED = rf"(?:{_QUOTE})?(?:\[\w{{0,20}}\]|\]|\*\*|[?!](?=:))?"
_TYPE = r"[A-Za-z&*\[][\w&'*.?\[\]<>()]{0,40}+(?:(?:, | ?\| ?| (?=str))[\w.\[\]<>]{1,40}+){0,3}"
_VALUE_WORD = r"(?i:(?:parameter_?|secret-?|string_?)?value|default|val)"


class _Syntax(NamedTuple):
    link: str  # what stands between the name and the value
    bare: Context | None  # None if only a value in quotes counts
    before: str = ""  # how the line must end before the name
    most: Hint = Hint.SURE


_DECLARING = r"(?:\b(?:ENV|ARG|setenv|SetEnv|setx|define|set|env)(?: -\w+)*[ \t]+|(?<![\w-])(?=-))"
_SETTER = rf"(?i:define|set|put|add|env|get|fetch|header|property|config|const)\w*\( ?{_QUOTE}"
_LINE_START = r"(?:^|\\n)(?:\s*\d+[\t→:|]|[\w./-]+:\d+:)?[\s#>*+-]*(?:export )?[\"']?"

# The first that fits and finds a secret counts.
_SYNTAXES = (
    # A pair: `name: PASSWORD` and then `value: …`, in YAML, JSON, XML, Terraform or flags.
    _Syntax(
        rf"{_CLOSED}(?:[,:;]| ?\{{)?"
        rf"(?:{_NEXT_LINE}(?:type|description|sensitive)\b[^\n]{{0,200}}+){{0,3}}"
        rf"{_SPACE}(?:--{_VALUE_WORD}[ =]"
        rf"|(?:{_QUOTE})?{_VALUE_WORD}(?:{_QUOTE})?{_GAP}(?:=>|[:=])){_GAP}",
        Context.EITHER,
    ),
    # A declaration with a type, as in TypeScript, Rust, Python, Go, SQL or Visual Basic.
    _Syntax(
        rf"{_CLOSED}(?: ?: ?| As | (?=(?i:\[\]byte|string|n?varchar|text))){_TYPE} :?={_SPACE}",
        Context.CODE,
    ),
    _Syntax(rf"{_CLOSED}: ?{_TYPE}=(?={_QUOTE}\w)", None),
    _Syntax(rf"{_CLOSED}{_GAP}(?:=>|<-(?= )|\|\|=|\?\?=){_SPACE}", Context.CODE),
    _Syntax(rf" ?\{{ ?get;[\w; ]{{0,30}}+\}} ={_SPACE}|\{{", None),  # C# and C++
    _Syntax(rf"{_CLOSED} ?= ?<<[-~<]?[\"']?[A-Z_]{{1,20}}+[\"']?{_NEXT_LINE}", Context.DATA),
    _Syntax(r" (?:--body[ =]|-b )", Context.DATA, before=r"secret set "),
    _Syntax(r"[\"'] (?=[\"'])", None, before=r"\bsetx? [\"'](?:\w+:)*"),
    _Syntax(r"(?: is| \([\w ]{1,30}+\)| for [\w@.-]{1,60}+): ", Context.CODE),
    _Syntax(r":?-(?=[^\s}]{1,200}\})", Context.DATA, before=r"\$\{"),
    _Syntax(rf"{_CLOSED}{_GAP}(?::\*\*|[:?]?=(?!=[ =])|:(?!:)|：){_GAP}", Context.EITHER),
    _Syntax(rf"{_CLOSED}{_GAP}(?:=|= \\|:){_NEXT_LINE}", None),
    # A comparison, a fallback, or a pair in Kotlin or Scala.
    _Syntax(rf"{_CLOSED}\)?{_GAP}(?:\|\||\?\?|\?:|or){_SPACE}", None),
    _Syntax(rf"{_CLOSED}{_GAP}[=!]==?{_GAP}", None),
    _Syntax(r"\" (?:->|to) ", None),
    # Arguments: `define('PASSWORD', …)`, `setPassword(…)`.
    _Syntax(rf"{_QUOTE},{_SPACE}(?:default=)?", None, before=_SETTER),
    _Syntax(rf"{_QUOTE},{_SPACE}", None, before=rf"{_QUOTE}(?=--)"),
    _Syntax(
        r"\( ?", None, before=r"(?=(?:[\w.]*\.)?(?:[Ss]et|[Ww]ith|(?i:password|api_?key|secret)$))"
    ),
    _Syntax(rf"{_QUOTE},{_SPACE}|\(", None, most=Hint.FAINT),
    # Only a space: a Dockerfile, a flag, SQL, a macro, and many files of settings.
    _Syntax(r"[ \t]{1,40}+(?![-=|<>&])", Context.DATA, before=_DECLARING),
    _Syntax(
        rf"[ \t]{{1,40}}+(?=\S{{0,40}}\d\S{{0,200}}+{_GAP}(?:\r?\n|$))",
        Context.CODE,
        before=_LINE_START,
    ),
    _Syntax(r"(?<![Tt]oken)(?<!ecret)(?<!\b[Pp]ass)[ \t]{1,40}+(?=[EN]?\\?[\"'])", None),
    _Syntax(rf"(?:{_CLOSED} {_GAP}(?:\||is|-(?= ))|[ \t]){_GAP}", Context.CODE, most=Hint.FAINT),
)

# What may stand before a quote: a string's prefix, a bracket, or a call that only wraps it.
_OPENING = (
    r"(?:(?:new )?(?:Secret\w{0,10}(?:::new|::from)?|Some|String(?:::from)?|str|\[\]byte"
    r"|Buffer\.from|PASSWORD|\w{1,20}\.(?:String|Ptr|To)|[Ff]ield|(?i:crypt|md5|sha\d{1,3}))?"
    rf"\({_SPACE}(?:default ?= ?)?|(?P<list>\[){_SPACE})?"
    r"(?:[bruLEN@]|br|rb|u8|r#|f(?!.{1,40}\{))?"
    r"(?P<quote>\"\"\"|'''|\\{0,3}[\"']|[`“‘])"
)
_MAY_BE_RANDOM = r"(?s).*?(?:\d[A-Za-z]|[A-Za-z]\d|[A-Z][a-z]{0,2}[A-Z])"  # only for speed
_CLOSING_QUOTES = {"“": "”", "‘": "’"}
# A word goes on through all punctuation, up to what plainly ends a string or begins a field.
_WORD = (
    r"(?:(?!\\{0,3}[\"'`](?:[\s,;)\]}>]|\.\s|\\n|/>|$)|</"
    r"|[;&,](?:amp;)?[A-Za-z][a-z_]{2,30}+[A-Za-z_ ]{0,20}+="
    r"|\\[nr](?:[\s\\\"'#]|$|[\w.-]{1,60}+[=:]))\S)++"
)
_QUERY_WORD = r"(?:(?!&[\w.;-]{1,60}+=|[\"'`](?!\w))\S)++"
_FIELD = r"(?:\{[^\n}]{1,200}+\}|(?:(?!;[\w ]{1,40}+=|;?[\"'`](?!\w)|;\s|;$)[^\r\n])++)"
_REST_OF_LINE = r"(?:(?![ \t]{1,40}+(?:#|//|\\?\r?$|\\?\r?\n)|\\n)[^\r\n])++"
_ELEMENT = (
    rf"(?:</\w{{1,20}}>{_SPACE}<(?:string|value)|(?:{_QUOTE})?(?: [^<>\n]{{0,100}}+)?)>"
    rf"(?:{_SPACE}<value>)?{_SPACE}"
    r"(?:<!\[CDATA\[(.{1,2000}?)\]\]>|([^<\r\n]{1,4000}+)(?=\s{0,80}+</))"
)
# YAML: indented lines after `|` or `>`, or one word on the next line.
_BLOCK = (
    r":(?: [|>][+-]?\r?\n(?P<indent>[ \t]{1,80}+)"
    r"(?P<lines>[^\r\n]*+(?:\r?\n(?P=indent)[^\r\n]*+)*+))"
)
_WORD_BELOW = r":[ \t]{0,40}+\r?\n[ \t]{1,80}+(?=\S{300}|\S{1,300}+(?<![:,;{])\r?(?:\n|$))"


def without_values(text: str) -> str:
    parts: list[str] = []
    done = 0
    harmless: set[int] = set()  # an output may repeat itself many thousands of times
    for found in compiled(_NAME_END, re.ASCII).finditer(text):
        left = max(0, found.start() - LONGEST_NAME)
        surroundings = hash((found.start() - left, text[left : found.end() + _SURROUNDINGS]))
        if found.start() < done or surroundings in harmless:
            continue
        before = text[left : found.start()].rpartition("\n")[2]
        name = before[len(before.rstrip(_NAME_CHARACTERS)) :] + found[0]
        if hint := hint_of(name):
            mention = _Mention(text, found.end(), name, before.rstrip(_NAME_CHARACTERS), hint)
            for start, end in mention.secrets():
                parts += (text[done:start], MASK)
                done = end
            if done < found.end():
                harmless.add(surroundings)
    return "".join((*parts, text[done:]))


class _Mention(NamedTuple):
    """One telling name in a text."""

    text: str
    end: int
    name: str
    before: str  # on its line
    hint: Hint

    def secrets(self) -> list[Span]:
        if self.hint is Hint.FAINT and not self._glance(_MAY_BE_RANDOM, self.end):
            return []
        if spans := self._element() or self._below():
            return spans
        for syntax in _SYNTAXES:
            link = compiled(syntax.link).match(self.text, self.end)
            if link and (not syntax.before or self._follows(syntax.before)):
                mention = self._replace(hint=min(self.hint, syntax.most))
                if spans := mention._value(link, syntax.bare):
                    return spans
        return []

    def _follows(self, before: str) -> bool:
        """`before` may look ahead into the name."""
        pattern = compiled(rf"{before}(?<![\w.-])[\w.-]++$")
        return bool(pattern.search(self.before + self.name))

    def _element(self) -> list[Span]:
        found = "<" in self.before and compiled(_ELEMENT).match(self.text, self.end)
        if not (found and found.lastindex):
            return []
        is_closing = self.before.endswith("</")
        is_secret = verdict.is_secret_literal(found[found.lastindex].strip(), self.name, self.hint)
        return [found.span(found.lastindex)] if is_secret and not is_closing else []

    def _below(self) -> list[Span]:
        if not (self.text.startswith(":", self.end) and self._follows(_LINE_START)):
            return []
        if link := compiled(_WORD_BELOW).match(self.text, self.end):
            return self._value(link, Context.EITHER)
        start = self._glance(_BLOCK, self.end)
        if start and verdict.is_secret_literal(start["lines"], self.name, self.hint):
            return [self._whole(start).span("lines")]
        return []

    def _value(self, link: re.Match[str], bare: Context | None) -> list[Span]:
        if opening := compiled(_OPENING).match(self.text, link.end()):
            return list(self._strings(opening))
        return self._word(link, self._context(link, bare)) if bare else []

    def _strings(self, opening: re.Match[str]) -> Iterator[Span]:
        """Yield a string, and those that are joined to it or listed with it."""
        quote, at = opening["quote"], opening.end()
        inside = self._glance(_inside(quote), at)
        if not inside or self._is_closing(quote, inside[0]):
            return
        if not verdict.is_secret_literal(inside[0], self.name, self.hint):
            return
        sign = "," if opening["list"] else r"[+.\\]?" if "(" in opening[0] else r"[+.\\]"
        joint = compiled(rf"{re.escape(quote)}{_SPACE}{sign}{_SPACE}{re.escape(quote)}")
        while inside:
            yield (span := self._whole(inside).span())
            more = joint.match(self.text, span[1])
            inside = more and self._glance(_inside(quote), more.end())

    def _is_closing(self, quote: str, after: str) -> bool:
        """In `input("Password: ")`, the name is inside the string that the quote ends."""
        is_open = self.before.count(quote) % 2 == 1
        is_quoted_name = self.text.startswith(quote, self.end)
        goes_on = compiled(r"[\s),;+\]}]|\.\w+\(|[.:>]\s|[.:>]$").match(after)
        return is_open != is_quoted_name and bool(goes_on)

    def _context(self, link: re.Match[str], usual: Context) -> Context:
        if usual is not Context.EITHER:
            return usual
        is_flag = self.name.startswith("-")
        is_field = self.before.endswith(("?", "&", ";"))
        is_argument = self.before.rstrip().endswith(("(", ","))
        if link[0] == "=" and (is_flag or is_field or (self.name.isupper() and not is_argument)):
            return Context.DATA
        is_declared = compiled(r"\b(?:const|let|var|val|final|if|[Ss]tring) $|\$$").search(
            self.before
        )
        is_member = self.name.startswith(("self.", "this."))
        ends_as_code = self._glance(
            r"[^\s,;)]*+(?:[,;)](?!\w)| [?|&+}=]| (?:or|if|as) )", link.end()
        )
        is_code = is_declared or is_member or is_argument or ends_as_code
        return Context.CODE if is_code else Context.EITHER

    def _word(self, link: re.Match[str], context: Context) -> list[Span]:
        at, hint = link.end(), self.hint
        is_field = link[0] == "=" and self.before.endswith(";")
        is_query = link[0] == "=" and self.before.endswith(("?", "&"))
        word = self._glance(_FIELD if is_field else _QUERY_WORD if is_query else _WORD, at)
        line = self._glance(_REST_OF_LINE, at)
        if not (word and line):
            return []
        if context is Context.DATA and self.name.endswith("_KEY"):
            hint = max(hint, Hint.LIKELY)
        value = self._trimmed(word[0])
        if verdict.is_placeholder(line[0]):
            return []
        if not verdict.is_secret_word(value, line[0], self.name, hint, context):
            return []
        if value.strip(",.:").isalpha() and verdict.is_sentence(line[0]) and link[0] != "=":
            return []
        if self._takes_line(value, line[0], context):
            return [self._whole(line).span()]
        return [(at, at + len(self._trimmed(self._whole(word)[0])))]

    def _takes_line(self, word: str, line: str, context: Context) -> bool:
        """A setting's value may have spaces, but a command may follow a variable."""
        if " " not in line or context is Context.CODE:
            return False
        if not (self._follows(_LINE_START) or self.before == "ENV "):
            return False
        if context is Context.DATA and self.before != "ENV ":
            is_phrase = word.isalpha() and compiled(r"\w+(?: \w+){2,}").fullmatch(line)
            return bool(is_phrase) and "pass" in "".join(words_of(self.name))
        return not (verdict.is_sentence(line) or compiled(r" [\w-]+(?:=|: )| \(").search(line))

    def _trimmed(self, word: str) -> str:
        """Leave the punctuation that belongs to what is around the value."""
        word = word.rstrip(",;")
        for opener, closer in ("()", "[]", "{}", "()"):
            if opener in self.before and word.count(closer) > word.count(opener):
                word = word.removesuffix(closer).rstrip(",;")
        return word

    def _glance(self, pattern: str, at: int) -> re.Match[str] | None:
        return compiled(pattern).match(self.text, at, at + _JUDGED)

    def _whole(self, glanced: re.Match[str]) -> re.Match[str]:
        return glanced.re.match(self.text, glanced.start()) or glanced


def _inside(quote: str) -> str:
    """Give the pattern of a string's content. One that is never closed ends with its line."""
    end = re.escape(_CLOSING_QUOTES.get(quote, quote))
    if quote in ('"""', "'''"):
        return rf"(?:(?!{end}|\n\n)[\s\S])++"
    if quote.startswith("\\"):  # a string within a string, in which a quote is escaped twice
        return rf"(?:\\\\{end}|(?!{end})[^\r\n])++"
    return rf"(?:\\[^\r\n]|{end}{end}(?=\w)|(?!{end})[^\r\n])++"
