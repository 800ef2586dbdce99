//! Where new fields go, and what goes with an old one.

use super::{SAMPLE, check};

#[test]
fn a_new_field_follows_its_neighbours() {
    check(
        &SAMPLE,
        &[
            ["", "set child.b=true", "child {\n  b: true\n}\n"],
            ["# Only this.", "set b=true", "# Only this.\nb: true"],
            ["# Header.\nb: t", "set i32=1", "# Header.\ni32: 1\nb: t"],
            [
                "child {  # open\n  # About b.\n  b: t\n}\n",
                "set child.i32=1",
                "child {  # open\n  i32: 1\n  # About b.\n  b: t\n}\n",
            ],
            ["s: 'x'\nb: t  # last\n# After.\n", "set i32=1", "s: 'x'\nb: t  # last\ni32: 1\n# After.\n"],
            [
                "child: <\n\ts:'x';\n>\n",
                "set child.child.s='y'",
                "child: <\n\ts:'x';\n\tchild: <\n\t\ts:'y'\n\t>;\n>\n",
            ],
            ["child {\n    b: t\n}\n", "push children={b: true}", "child {\n    b: t\n}\nchildren {\n    b: true\n}\n"],
            ["child { i32: 1, b: t }  # c\n", "set child.s='x'", "child { i32: 1, b: t, s: \"x\" }  # c\n"],
            ["i32: 1 b: t\n", "set child.b=true", "i32: 1 b: t child { b: true }\n"],
            ["child {\n  b: t }\n", "set child.s='x'", "child {\n  b: t\n  s: \"x\" }\n"],
            ["child { b: t  # c\n}\n", "set child.s='x'", "child { b: t  # c\n  s: \"x\"\n}\n"],
            ["child {}\n", "set child.b=true", "child {\n  b: true\n}\n"],
            ["child {\n  # None yet.\n}\n", "set child.b=true", "child {\n  # None yet.\n  b: true\n}\n"],
            ["b: t child {}", "set child.b=true", "b: t child { b: true }"],
            ["children { b: t }\n", "push children={s: 'x'}", "children { b: t }\nchildren { s: \"x\" }\n"],
            [
                "children {\n  b: t\n}\n\nchildren {\n  b: f\n}\n",
                "push children={i32: 1}",
                "children {\n  b: t\n}\n\nchildren {\n  b: f\n}\n\nchildren {\n  i32: 1\n}\n",
            ],
        ],
    );
}

#[test]
fn a_cleared_field_takes_only_its_own_comment() {
    check(
        &SAMPLE,
        &[
            ["# Above.\nb: t  # own\n# Below.\ns: 'x'  # other\n", "clear b", "# Above.\n# Below.\ns: 'x'  # other\n"],
            ["b: t\nchild {  # in\n  b: t\n}  # end\n\ns: ''", "clear child", "b: t\n\ns: ''"],
            ["b: t\ns: '#'", "clear s", "b: t"],
            ["child {\n  b: t; s: 'x'  # both\n}\n", "clear child.b", "child {\n  s: 'x'  # both\n}\n"],
            ["child {\n  b: t s: 'x'  # both\n}\n", "clear child.s", "child {\n  b: t  # both\n}\n"],
            ["child { b: t, s: 'x' }  # outer\n", "clear child.s", "child { b: t }  # outer\n"],
            ["child { b: t }", "clear child.b", "child { }"],
            ["child {\n  b: t\n  s: 'x' }\n", "clear child.s", "child {\n  b: t\n  }\n"],
            ["loose: 1\nb: t\nloose: [2, 3]  # more\nloose: 4\n", "clear loose", "b: t\n"],
        ],
    );
}

#[test]
fn lists_in_brackets_keep_their_commas_right() {
    let tall = "names: [\n  'a',  # one\n  'b'  # two\n]\n";
    check(
        &SAMPLE,
        &[
            ["loose: [1, 2, 3]", "clear loose[0]", "loose: [2, 3]"],
            ["loose: [1, 2, 3]", "clear loose[1:]", "loose: [1]"],
            ["loose: [ 1, 2 ]", "set loose[0:0]=[0]", "loose: [ 0, 1, 2 ]"],
            ["loose:[1,0x2]", "push loose=[3, 4]", "loose:[1,0x2,3,4]"],
            ["loose: []", "push loose=[1, 2]", "loose: [1, 2]"],
            ["loose: [1]\n", "push tight=[1, 2]", "loose: [1]\ntight: [1, 2]\n"],
            [tall, "push names='c'", "names: [\n  'a',  # one\n  'b',  # two\n  'c'\n]\n"],
            [tall, "clear names[1]", "names: [\n  'a'  # one\n]\n"],
            [tall, "clear names[0]", "names: [\n  'b'  # two\n]\n"],
            ["names: ['a',\n        'b']\n", "push names='c'", "names: ['a',\n        'b',\n        'c']\n"],
            ["loose: [ 1  # a\n       , 2\n       ]\n", "set loose[1]=5", "loose: [ 1  # a\n       , 5\n       ]\n"],
            ["children [<b: t>, <b: f>]", "push children={i32: 1}", "children [<b: t>, <b: f>, <i32: 1>]"],
        ],
    );
}
