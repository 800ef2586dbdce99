//! `--schema`.

use tfreflect::{Result, Schema};

/// The schema that the values of `--schema` ask for.
pub fn load(choices: &[String]) -> Result<Schema> {
    match choices.first() {
        Some(path) => Schema::from_descriptor_set(std::fs::read(path)?),
        None => Ok(Schema::tensorflow().clone()),
    }
}
