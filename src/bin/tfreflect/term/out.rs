//! Where a command's data goes.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::path::Path;

use clap::builder::styling::Style;
use tfreflect::{AtomicFile, Error, ErrorKind, Result};

use super::Progress;

/// Buffered standard output, or a file that appears only on [`Out::finish`]. A terminal gets no control characters.
pub struct Out {
    sink: Sink,
    has_colour: bool,
    outlasts_reader: bool,
}

enum Sink {
    File(AtomicFile),
    Pipe(BufWriter<Stdout>),
    Terminal(Terminal),
}

impl Out {
    pub fn stdout(progress: &Progress) -> Self {
        let stdout = io::stdout();
        let has_colour = anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never;
        let sink = match stdout.is_terminal() {
            true => Sink::Terminal(Terminal { line: Vec::new(), progress: progress.clone() }),
            false => Sink::Pipe(BufWriter::with_capacity(64 << 10, stdout)),
        };
        Out { sink, has_colour, outlasts_reader: false }
    }

    pub fn file(path: &Path) -> Result<Self> {
        if names_folder(path) {
            let error = Error::new(ErrorKind::Unsupported, "this names a folder, and the output is one file");
            return Err(error.in_file(path).with_hint("give a file's name"));
        }
        Ok(Out { sink: Sink::File(AtomicFile::create(path)?), has_colour: false, outlasts_reader: false })
    }

    /// Takes a closed pipe for no error.
    pub fn outlasting_its_reader(self) -> Self {
        Out { outlasts_reader: true, ..self }
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.sink, Sink::Terminal(_))
    }

    pub fn is_file(&self) -> bool {
        matches!(self.sink, Sink::File(_))
    }

    /// Itself, unless it is a terminal.
    pub fn for_binary(self) -> Result<Self> {
        if self.is_terminal() {
            let error = Error::new(ErrorKind::Unsupported, "binary is not written to a terminal");
            return Err(error.with_hint("give -o FILE, redirect it, or use --to hex"));
        }
        Ok(self)
    }

    /// Writes `text` in `style` where colour is wanted, and plainly elsewhere.
    pub fn styled(&mut self, style: Style, text: impl Display) -> io::Result<()> {
        match &mut self.sink {
            Sink::Terminal(terminal) if self.has_colour => {
                terminal.flush()?;
                terminal.print(&format!("{style}{}{style:#}", escaped(&text.to_string(), true)))
            }
            _ if self.has_colour => write!(self, "{style}{text}{style:#}"),
            _ => write!(self, "{text}"),
        }
    }

    /// Flushes standard output, or gives the file its name.
    pub fn finish(mut self) -> Result<()> {
        match self.sink {
            Sink::File(file) => file.commit(),
            _ => Ok(self.flush()?),
        }
    }

    fn forgive<T>(&self, result: io::Result<T>, done: T) -> io::Result<T> {
        result.or_else(|error| {
            if self.outlasts_reader && error.kind() == io::ErrorKind::BrokenPipe { Ok(done) } else { Err(error) }
        })
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.sink {
            Sink::File(file) => file,
            Sink::Pipe(pipe) => pipe,
            Sink::Terminal(terminal) => terminal,
        }
    }
}

impl Write for Out {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.writer().write(bytes);
        self.forgive(written, bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.writer().flush();
        self.forgive(flushed, ())
    }
}

/// Whether `path` is a folder, or ends with a slash to say that it is to be one.
pub fn names_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}

/// Holds back the last line until it is whole, since a character may come in two writes.
struct Terminal {
    line: Vec<u8>,
    progress: Progress,
}

impl Terminal {
    fn print(&self, text: &str) -> io::Result<()> {
        self.progress.make_way(|| io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()))
    }

    fn release(&mut self, count: usize) -> io::Result<()> {
        if count == 0 {
            return Ok(());
        }
        let ready: Vec<u8> = self.line.drain(..count).collect();
        self.print(&escaped(&String::from_utf8_lossy(&ready), true))
    }
}

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let held = self.line.len();
        self.line.extend_from_slice(bytes);
        self.release(memchr::memrchr(b'\n', bytes).map_or(0, |at| held + at + 1))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.release(self.line.len())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.flush();
    }
}

/// Text from a file or a file's name, kept to one line that a terminal will only show.
pub fn inert(text: &str) -> Cow<'_, str> {
    escaped(text, false)
}

/// The escapes are ones that both JSON and text format read.
fn escaped(text: &str, keeps_layout: bool) -> Cow<'_, str> {
    let is_active = |c: char| match c {
        '\n' | '\t' => !keeps_layout,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        c => c.is_control(),
    };
    if !text.contains(is_active) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            c if !is_active(c) => safe.push(c),
            '\n' | '\t' | '\r' => safe.extend(c.escape_default()),
            c => safe.push_str(&format!("\\u{:04x}", u32::from(c))),
        }
    }
    safe.into()
}
