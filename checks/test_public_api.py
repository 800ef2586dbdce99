"""Holds the public API to its snapshot, so that a change shows in review.

It reads what `cargo doc --no-deps --all-features` wrote. TFREFLECT_BLESS=1 rewrites the snapshot.
"""

import html
import os
import re

from support import PROJECT

DOC = PROJECT / "target" / "doc" / "tfreflect"
SNAPSHOT = PROJECT / "tests" / "snapshots" / "api.txt"
DECLARATION = re.compile(r'<pre class="rust item-decl">(.*?)</pre>|<h[34] class="code-header">(.*?)</h[34]>', re.S)


def plain(markup):
    markup = re.sub(r"<summary.*?</summary>|ⓘ", "", markup).replace('<div class="where">', " ")
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split()).replace("( ", "(").replace(", )", ")")


def declarations(page):
    """An item, its own methods, and the traits that it implements in so many words."""
    own = re.split(r'<h2 id="(?:synthetic|blanket)-implementations"', page)[0]
    in_trait_impl = False
    for item, header in DECLARATION.findall(own):
        line = plain(item or header)
        if line.startswith("impl"):
            in_trait_impl = " for " in line
            if in_trait_impl:
                yield line
        elif not in_trait_impl:
            yield line


def test_the_public_api_is_as_in_its_snapshot():
    links = sorted(set(re.findall(r'<li><a href="([^"#]+\.html)">([\w:]+)</a>', (DOC / "all.html").read_text())))
    assert len(links) > 50
    api = ""
    for link, name in sorted(links, key=lambda link: link[1]):
        first, *rest = declarations((DOC / link).read_text())
        api += f"{name}: {first}\n" + "".join(f"    {line}\n" for line in sorted(set(rest)))
    if os.environ.get("TFREFLECT_BLESS"):
        SNAPSHOT.write_text(api)
    assert api.splitlines() == SNAPSHOT.read_text().splitlines()
