//! Where a command's data goes.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use clap::builder::styling::Style;
use tfreflect::Result;
use tfreflect::output::{Output, inert_text};

use super::Progress;

/// Buffered standard output, or a file that appears only on [`Out::finish`]. A terminal gets no control characters.
pub struct Out {
    target: OutTarget,
    has_colour: bool,
    outlasts_reader: bool,
}

enum OutTarget {
    File(Output<'static>),
    Pipe(BufWriter<Stdout>),
    Terminal(Terminal),
}

impl Out {
    pub fn stdout(progress: &Progress) -> Self {
        let stdout = io::stdout();
        let has_colour = anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never;
        let target = if stdout.is_terminal() {
            OutTarget::Terminal(Terminal { line: Vec::new(), progress: progress.clone() })
        } else {
            OutTarget::Pipe(BufWriter::with_capacity(64 << 10, stdout))
        };
        Out { target, has_colour, outlasts_reader: false }
    }

    pub fn file(file: Output<'static>) -> Self {
        Out { target: OutTarget::File(file), has_colour: false, outlasts_reader: false }
    }

    /// Takes a closed pipe for no error.
    pub fn outlasting_its_reader(self) -> Self {
        Out { outlasts_reader: true, ..self }
    }

    /// Writes `text` in `style` where colour is wanted, and plainly elsewhere.
    pub fn styled(&mut self, style: Style, text: impl Display) -> io::Result<()> {
        match &mut self.target {
            OutTarget::Terminal(terminal) if self.has_colour => {
                terminal.flush()?;
                terminal.print(&format!("{style}{}{style:#}", inert_text(&text.to_string())))
            }
            _ if self.has_colour => write!(self, "{style}{text}{style:#}"),
            _ => write!(self, "{text}"),
        }
    }

    /// Flushes standard output, or gives the file its name.
    pub fn finish(mut self) -> Result<()> {
        match self.target {
            OutTarget::File(file) => file.finish(),
            _ => Ok(self.flush()?),
        }
    }

    fn forgive<T>(&self, result: io::Result<T>, done: T) -> io::Result<T> {
        result.or_else(|error| {
            if self.outlasts_reader && error.kind() == io::ErrorKind::BrokenPipe { Ok(done) } else { Err(error) }
        })
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.target {
            OutTarget::File(file) => file,
            OutTarget::Pipe(pipe) => pipe,
            OutTarget::Terminal(terminal) => terminal,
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
        self.print(&inert_text(&String::from_utf8_lossy(&ready)))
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

/// `1 record`, `2 records`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
