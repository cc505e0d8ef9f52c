"""A MkDocs hook that turns LaTeX into MathML, which browsers draw without a script or a network."""

import html
import re

from latex2mathml.converter import convert

_MATHS = re.compile(r'(<(span|div) class="arithmatex">)\\[(\[](.*?)\\[)\]](</\2>)', re.DOTALL)


def on_page_content(content, **_):
    def typeset(match):
        opening, tag, latex, closing = match.groups()
        return (
            opening + convert(html.unescape(latex), display="block" if tag == "div" else "inline") + closing
        )

    return _MATHS.sub(typeset, content)
