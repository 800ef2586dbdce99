//! `tfreflect cat`.

use tfreflect::{Error, ErrorKind, Result};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &Context) -> Result<Outcome> {
    Err(Error::new(ErrorKind::Unsupported, "`cat` is not built yet"))
}
