//! One line for each point.

use std::io::{self, Write};

use tfreflect::Result;
use tfreflect::output::{Output, inert_cell, inert_line};
use tfreflect::tf::event::Scalar;

use super::summary::brief;
use crate::term::json;

#[derive(Clone, Copy)]
pub enum PointFormat {
    Csv,
    Json,
    Lines,
}

impl PointFormat {
    pub fn write_heading(self, out: &mut Output<'_>) -> io::Result<()> {
        match self {
            PointFormat::Csv => writeln!(out, "run,tag,step,wall_time,value"),
            PointFormat::Json | PointFormat::Lines => Ok(()),
        }
    }

    pub fn write(self, scalar: Scalar<'_>, out: &mut Output<'_>) -> Result<()> {
        let step = scalar.step();
        match self {
            PointFormat::Csv => {
                let mut time = zmij::Buffer::new();
                let mut value = zmij::Buffer::new();
                let time = time.format(scalar.wall_time());
                let value = value.format(scalar.value());
                writeln!(out, "{},{},{step},{time},{value}", inert_cell(scalar.run()), inert_cell(scalar.tag()))?;
            }
            PointFormat::Json => json::write_line(&scalar, out)?,
            PointFormat::Lines => {
                let value = brief(scalar.value());
                writeln!(out, "{}  {}  {step}  {value}", inert_line(scalar.run()), inert_line(scalar.tag()))?;
            }
        }
        Ok(())
    }
}
