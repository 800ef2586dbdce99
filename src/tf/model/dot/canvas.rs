//! DOT's syntax. Boxes have numbers for names, so text from a file appears only in labels.

use std::io::{self, BufWriter, Write};

use crate::error::Inert;

/// How a box looks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BoxStyle {
    Op,
    Call,
    Folded,
    Input,
    Output,
    Stored,
    /// Outside the scope, or unreachable.
    Faint,
    Missing,
}

impl BoxStyle {
    fn attributes(self) -> &'static str {
        match self {
            BoxStyle::Op => "",
            BoxStyle::Call => r##", fillcolor="#e8dcf5""##,
            BoxStyle::Folded => r##", shape=box3d, style=filled, fillcolor="#dbe9f7""##,
            BoxStyle::Input => r##", fillcolor="#d9f0d3""##,
            BoxStyle::Output => r##", fillcolor="#fde3c0""##,
            BoxStyle::Stored => r##", style=filled, fillcolor="#f0f0f0""##,
            BoxStyle::Faint => r#", style="rounded,dashed", fontcolor=gray40"#,
            BoxStyle::Missing => r#", style="rounded,dashed", color=red3, fontcolor=red3"#,
        }
    }
}

pub(super) struct Canvas<W: Write>(BufWriter<W>);

impl<W: Write> Canvas<W> {
    /// `direction` is a `rankdir`.
    pub(super) fn new(out: W, title: &str, direction: &str) -> io::Result<Self> {
        let mut out = BufWriter::new(out);
        let title = label(&[title]);
        writeln!(out, "digraph {{")?;
        writeln!(out, "  graph [label={title}, labelloc=t, rankdir={direction}, ranksep=0.3, fontname=Helvetica]")?;
        writeln!(
            out,
            r#"  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica, fontsize=11]"#
        )?;
        writeln!(out, "  edge [color=gray40, arrowsize=0.7, fontname=Helvetica, fontsize=9]")?;
        Ok(Canvas(out))
    }

    pub(super) fn node(&mut self, id: usize, lines: &[impl AsRef<str>], look: BoxStyle) -> io::Result<()> {
        writeln!(self.0, "  n{id} [label={}{}]", label(lines), look.attributes())
    }

    pub(super) fn edge(&mut self, from: usize, to: usize, text: &str, is_dashed: bool) -> io::Result<()> {
        let text = (!text.is_empty()).then(|| format!("label={}", label(&[format!(" {text}")])));
        let attributes: Vec<String> = text.into_iter().chain(is_dashed.then(|| "style=dashed".to_owned())).collect();
        match attributes.join(", ") {
            none if none.is_empty() => writeln!(self.0, "  n{from} -> n{to}"),
            attributes => writeln!(self.0, "  n{from} -> n{to} [{attributes}]"),
        }
    }

    pub(super) fn open_cluster(&mut self, id: usize, name: &str) -> io::Result<()> {
        let name = label(&[name]);
        writeln!(self.0, "  subgraph cluster_{id} {{ label={name}; labeljust=l; style=rounded; color=steelblue")
    }

    pub(super) fn close_cluster(&mut self) -> io::Result<()> {
        writeln!(self.0, "  }}")
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        writeln!(self.0, "}}")?;
        self.0.flush()
    }
}

/// A quoted string that Graphviz shows as these lines, without the empty ones and without the middle of long ones.
fn label(lines: &[impl AsRef<str>]) -> String {
    const KEPT: usize = 32;
    let shown = |line: &str| {
        let head = line.floor_char_boundary(KEPT);
        let tail = line.ceil_char_boundary(line.len().saturating_sub(KEPT));
        let short = if tail > head + 1 { format!("{}…{}", &line[..head], &line[tail..]) } else { line.to_owned() };
        Inert(&short).to_string().replace('\\', r"\\").replace('"', r#"\""#).replace('&', "&amp;")
    };
    let lines: Vec<String> = lines.iter().map(AsRef::as_ref).filter(|line| !line.is_empty()).map(shown).collect();
    format!("\"{}\"", lines.join(r"\n"))
}
