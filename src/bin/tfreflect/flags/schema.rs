//! `--schema`, and the two sides of `schema diff`.

use std::path::Path;

use tfreflect::{Error, ErrorKind, Result, Schema};

use super::suggested_format;

/// A release stands alone. The types at any paths join it, or else the embedded schema.
pub fn load(choices: &[String]) -> Result<Schema> {
    let (releases, paths): (Vec<&String>, Vec<&String>) = choices.iter().partition(|choice| is_release(choice));
    let base = match releases[..] {
        [] => Schema::tensorflow(),
        [release] => Schema::release(release)?,
        _ => return Err(Error::new(ErrorKind::Ambiguous, "--schema names more than one release").with_hint("give one")),
    };
    if paths.is_empty() {
        return Ok(base.clone());
    }
    let is_table =
        |path: &Path| path.is_file() && matches!(suggested_format(path).as_deref(), Some("parquet" | "arrow"));
    if let Some(table) = paths.iter().find(|path| is_table(Path::new(path))) {
        let error = Error::new(ErrorKind::Mismatch, "--schema takes protobuf types, and this is a table");
        return Err(error.in_file(table).with_hint("`cat --arrow-schema` takes the columns from one"));
    }
    let (schema, left_out) = base.join_paths(paths)?;
    left_out.iter().for_each(|remark| anstream::eprintln!("tfreflect: {remark}"));
    Ok(schema)
}

/// A release or a path, with nothing joined to it.
pub fn load_alone(choice: &str) -> Result<Schema> {
    if is_release(choice) { Schema::release(choice).cloned() } else { Schema::from_paths([choice]) }
}

/// A folder that has a built-in release's name is `./2.3`.
fn is_release(choice: &str) -> bool {
    let is_version = choice.split('.').all(|part| part.parse::<u32>().is_ok());
    Schema::releases().any(|release| release == choice) || is_version && !Path::new(choice).exists()
}
