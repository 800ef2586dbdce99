//! One line for each point.

use std::borrow::Cow;
use std::io::{self, Write};

use tfreflect::tf::event::Scalar;

use super::summary::brief;
use crate::commands::tensors::json_float;
use crate::term::{Out, inert};

#[derive(Clone, Copy)]
pub enum Form {
    Csv,
    Json,
    Lines,
}

impl Form {
    pub fn write_heading(self, out: &mut Out) -> io::Result<()> {
        match self {
            Form::Csv => writeln!(out, "run,tag,step,wall_time,value"),
            Form::Json | Form::Lines => Ok(()),
        }
    }

    pub fn write(self, scalar: Scalar<'_>, out: &mut Out) -> io::Result<()> {
        let (run, tag, step) = (scalar.run(), scalar.tag(), scalar.step());
        match self {
            Form::Csv => {
                let (mut time, mut value) = (zmij::Buffer::new(), zmij::Buffer::new());
                let (time, value) = (time.format(scalar.wall_time()), value.format(scalar.value()));
                writeln!(out, "{},{},{step},{time},{value}", cell(run), cell(tag))
            }
            Form::Json => {
                let (run, tag) = (serde_json::to_string(run)?, serde_json::to_string(tag)?);
                let (time, value) = (json_float(scalar.wall_time()), json_float(scalar.value()));
                writeln!(out, r#"{{"run":{run},"tag":{tag},"step":{step},"wall_time":{time},"value":{value}}}"#)
            }
            Form::Lines => writeln!(out, "{}  {}  {step}  {}", inert(run), inert(tag), brief(scalar.value())),
        }
    }
}

/// Text that a spreadsheet takes for one cell, and not for a formula.
fn cell(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if !is_formula && !text.contains([',', ';', '"', '\n', '\r', '\t']) {
        return text.into();
    }
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\"")).into()
}
