"""Holds the public API to its snapshot, so that a change shows in review.

It reads what `cargo doc --no-deps --all-features` wrote. TFREFLECT_BLESS=1 rewrites the snapshot.
"""

import html
import os
import re
from collections import Counter

from support import PROJECT

DOC = PROJECT / "target" / "doc" / "tfreflect"
SNAPSHOT = PROJECT / "tests" / "snapshots" / "api.txt"
DECLARATION = re.compile(r'<pre class="rust item-decl">(.*?)</pre>|<h[34] class="code-header">(.*?)</h[34]>', re.S)
LISTED = re.compile(r'<dt[^>]*><a class="(\w+)" href="([^"#]+\.html)"[^>]*>(.*?)</a>', re.S)
REEXPORT = re.compile(r"<dt[^>]*><code>(pub (?:use|extern crate) .*?)</code>", re.S)
STANDARD = re.compile(r"impl(?:<[^>]*>)? (Clone|Copy|Debug|Default|Display|Eq|Hash|Ord|PartialEq|PartialOrd) for ")


def plain(markup):
    markup = re.sub(r"<summary.*?</summary>|ⓘ", "", markup).replace('<div class="where">', " ")
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split()).replace("( ", "(").replace(", )", ")")
    return re.sub(r" \{ /\* private fields \*/ \}|\(/\* private fields \*/\);", "", text).replace("]pub", "] pub")


def declarations(page):
    """An item, its own methods, and the traits that it implements in so many words."""
    own = re.split(r'<h2 id="(?:synthetic-implementations|blanket-implementations|aliased-type)"', page)[0]
    own = re.sub(r'<h2 id="variants".*?(?=<h2 |$)', "", own, flags=re.S)
    in_trait_impl = False
    for item, header in DECLARATION.findall(own):
        line = plain(item or header)
        if line.startswith("impl"):
            in_trait_impl = " for " in line
            if in_trait_impl and "StructuralPartialEq" not in line:
                yield line
        elif not in_trait_impl:
            yield line


def described(name, page):
    first, *rest = declarations(page)
    standard = sorted({found[1] for line in rest if (found := STANDARD.match(line))})
    lines = sorted({line for line in rest if not STANDARD.match(line)})
    lines = [f"impl {', '.join(standard)}", *lines] if standard else lines
    return f"{name}: {first}\n" + "".join(f"    {line}\n" for line in lines)


def surface(folder, prefix=""):
    """Each path that a module gives, and what it leads to."""
    index = (folder / "index.html").read_text()
    for reexport in REEXPORT.findall(index):
        yield prefix, f"{prefix}{plain(reexport)}\n"
    for kind, link, name in LISTED.findall(index):
        path = prefix + plain(name)
        if kind == "mod":
            yield from surface((folder / link).parent, path + "::")
        else:
            yield path, described(path, (folder / link).read_text())


def test_the_public_api_is_as_in_its_snapshot():
    items = sorted(surface(DOC))
    assert len(items) > 50
    api = "".join(text for _, text in items)
    if os.environ.get("TFREFLECT_BLESS"):
        SNAPSHOT.write_text(api)
    assert api.splitlines() == SNAPSHOT.read_text().splitlines()


def test_each_item_has_one_path():
    """Rustdoc gives a second path as a re-export, or as a second page with the same source."""
    assert not [text for _, text in surface(DOC) if re.search(r"pub use (crate|self|\w+::)", text)]
    pages = (DOC / link for link in re.findall(r'<li><a href="([^"#]+\.html)">', (DOC / "all.html").read_text()))
    sources = Counter(re.search(r'<a class="src" href="[./]*(.*?)"', page.read_text())[1] for page in pages)
    assert len(sources) > 50 and max(sources.values()) == 1
