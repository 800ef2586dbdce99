//! The inputs of a conversion, which may be tables, and may have to be read twice.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::Conversion;
use crate::arrow::{FlatFormat, TableFolder, TableReader, Tables};
use crate::atomic_file::Temporary;
use crate::error::{Advice, Error, ErrorKind, Result};
use crate::format::FileType;
use crate::input::{Input, Query, is_other_folder, is_stdin};
use crate::path::{FieldPath, Predicate};
use crate::remark::Remarks;
use crate::schema::MessageType;
use crate::storage::{FileSystem, Metadata};

pub(super) struct ConversionInputs<'q> {
    query: &'q Query,
    paths: Vec<PathBuf>,
    tables: Option<Tables>,
    pub(super) is_csv: bool,
    /// Whether the reader of tables leaves out all the columns that are not wanted.
    pub(super) has_picked_columns: bool,
    kept_paths: Vec<FieldPath>,
    /// The only input, if it is a pipe that has yet to be read, and its first bytes.
    pipe: Mutex<Option<Box<dyn Read + Send>>>,
    pipe_head: Vec<u8>,
    /// What a pipe held, if it has to be read twice or from its end.
    spool: Option<Temporary>,
}

impl<'q> ConversionInputs<'q> {
    /// A folder of tables stands for its tables.
    pub(super) fn new(patterns: &[PathBuf], query: &'q Query, conversion: &Conversion) -> Result<Self> {
        let named = query.options().expand_inputs(patterns)?;
        let flat = flat_format(&named, query, conversion)?;
        let are_tables = flat.is_some() || conversion.input_type.is_some_and(FileType::is_table);
        let mut paths = Vec::new();
        for path in &named {
            let folder = TableFolder::new(path);
            match folder.tables_in(query.files()) {
                Ok(tables) if !tables.is_empty() => paths.extend(tables),
                Err(error) if folder.has_parts(query.files()) && is_other_folder(query.files(), path) => {
                    return Err(error);
                }
                _ => paths.push(path.clone()),
            }
        }
        let mut inputs = ConversionInputs {
            query,
            paths,
            tables: None,
            is_csv: flat.is_some_and(FlatFormat::is_csv),
            has_picked_columns: false,
            kept_paths: conversion.kept_paths.clone(),
            pipe: Mutex::new(None),
            pipe_head: Vec::new(),
            spool: None,
        };
        if !are_tables && !query.has_format() && !query.has_range() {
            inputs.look_into_pipe()?;
        }
        if !are_tables && (query.has_format() || !inputs.all_start_as_tables()?) {
            return Ok(inputs);
        }
        if query.has_range() {
            return Err(Error::unsupported("only an uncompressed TFRecord file can be read by byte range"));
        }
        inputs.spool_pipe()?;
        let files = inputs.spool.as_ref().map_or(named, |spool| vec![spool.path().to_owned()]);
        let whole = || flat.into_iter().fold(Tables::new(&files), Tables::with_flat_format);
        let picked = &conversion.columns;
        inputs.tables = Some(match with_those_of_predicate(picked, query).filter(|_| !picked.is_empty()) {
            Some(needed) if needed.len() == picked.len() => {
                inputs.has_picked_columns = true;
                whole().with_columns(needed)
            }
            // A predicate may ask for a feature that is no column.
            Some(needed) => {
                let fewer = whole().with_columns(needed);
                if inputs.open_rows(&fewer).is_err_and(|error| error.kind() == ErrorKind::NotFound) {
                    whole()
                } else {
                    fewer
                }
            }
            None => whole(),
        });
        Ok(inputs)
    }

    pub(super) fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    pub(super) fn are_tables(&self) -> bool {
        self.tables.is_some()
    }

    /// All of them as one input, from the start.
    pub(super) fn open(&self) -> Result<Input> {
        let input = match (&self.tables, &self.spool) {
            (Some(tables), _) => self.open_rows(tables)?,
            (None, Some(spool)) => {
                self.query.options().open_reader(&self.paths[0], FileSystem::local().open(spool.path())?)?
            }
            (None, None) => {
                let input = match self.take_pipe() {
                    Some(pipe) => self.query.open_pipe(&self.paths[0], pipe)?,
                    None => self.query.open(&self.paths)?,
                };
                return input.with_kept_paths(&self.kept_paths);
            }
        };
        self.query.select(input)?.with_kept_paths(&self.kept_paths)
    }

    fn open_rows(&self, tables: &Tables) -> Result<Input> {
        // An earlier pass has had the same to say.
        let _ = tables.take_remarks();
        let mut options = self.query.detecting_options();
        if self.spool.is_some() {
            options = options.with_file_system(&FileSystem::local());
        }
        let input = tables.open(&options)?;
        let ty = input.message_type()?;
        if self.query.given_type().is_some_and(|given| *given != ty) {
            return Err(Error::unsupported(format!("the rows of this table can be read only as {ty}")));
        }
        Ok(input)
    }

    pub(super) fn open_shard(&self, shard: &Path, ty: &MessageType) -> Result<Input> {
        if self.paths.len() == 1 {
            return self.open();
        }
        // Among shards, a file with no bytes holds no records, and not one empty message.
        let options = self.query.options().clone().with_type(ty).with_empty_as_stream(true);
        self.query.select(options.open(shard)?)?.with_kept_paths(&self.kept_paths)
    }

    /// The temporary file that holds a pipe's table, and the pipe.
    pub(super) fn spooled_table(&self) -> Option<(PathBuf, PathBuf)> {
        Some((self.spool.as_ref()?.path().to_owned(), self.paths[0].clone()))
    }

    /// What the rows of tables could not carry.
    pub(super) fn take_remarks(&self) -> Remarks {
        self.tables.as_ref().map(Tables::take_remarks).unwrap_or_default()
    }

    /// Saves what a pipe holds to a temporary file, if an input is one.
    pub(super) fn spool_pipe(&mut self) -> Result<()> {
        if self.spool.is_some() {
            return Ok(());
        }
        let Some(pipe) = self.paths.iter().find(|path| self.is_pipe(path)) else { return Ok(()) };
        if self.paths.len() > 1 {
            let error = Error::unsupported("a pipe cannot be read twice beside other inputs");
            return Err(error.with_hint("give it alone").in_file(pipe));
        }
        let (mut file, spool) = Temporary::spool()?;
        let mut source = self.take_pipe().map_or_else(|| self.query.open_bytes(pipe), Ok)?;
        io::copy(&mut source, &mut file).map_err(|error| Error::from(error).in_file(pipe))?;
        self.spool = Some(spool);
        Ok(())
    }

    fn take_pipe(&self) -> Option<Box<dyn Read + Send>> {
        self.pipe.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    fn is_pipe(&self, path: &Path) -> bool {
        is_stdin(path) || self.query.files().storage().metadata(path).ok() == Some(Metadata::stream())
    }

    /// Takes the first bytes of a pipe that is the only input, and keeps them for whoever reads it.
    fn look_into_pipe(&mut self) -> Result<()> {
        let [path] = &self.paths[..] else { return Ok(()) };
        if self.is_pipe(path) {
            let mut pipe = self.query.open_bytes(path)?;
            pipe.by_ref().take(8).read_to_end(&mut self.pipe_head).map_err(|error| Error::from(error).in_file(path))?;
            self.pipe = Mutex::new(Some(Box::new(io::Cursor::new(self.pipe_head.clone()).chain(pipe))));
        }
        Ok(())
    }

    /// Fails for a mix.
    fn all_start_as_tables(&self) -> Result<bool> {
        // What cannot be read gets its error when it is opened.
        let mut kinds = self.paths.iter().filter_map(|path| Some((path, self.starts_as_table(path)?)));
        let Some((_, are_tables)) = kinds.next() else { return Ok(false) };
        if let Some((odd, _)) = kinds.find(|&(_, is_table)| is_table != are_tables) {
            let error = Error::unsupported("tables and other inputs cannot be read as one");
            return Err(error.with_hint("convert the tables first").in_file(odd));
        }
        Ok(are_tables)
    }

    /// `None` if it cannot be read. It takes nothing away from a pipe.
    fn starts_as_table(&self, path: &Path) -> Option<bool> {
        let mut head = Vec::new();
        if self.is_pipe(path) {
            // Among other inputs it has not been looked into, and is taken to be as they are.
            return (self.paths.len() == 1).then(|| TableReader::recognizes(&self.pipe_head));
        } else if self.query.files().is_file(path) {
            self.query.open_bytes(path).ok()?.take(8).read_to_end(&mut head).ok()?;
        } else if !self.query.files().exists(path) {
            return None;
        }
        Some(TableReader::recognizes(&head))
    }
}

/// `picked`, and the other features that the query's predicate looks at. `None` if it may look at any.
fn with_those_of_predicate(picked: &[String], query: &Query) -> Option<Vec<String>> {
    let mut needed = picked.to_vec();
    // One that does not parse gets its error later.
    if let Some(predicate) = query.predicate().and_then(|text| Predicate::parse(text).ok()) {
        for name in predicate.features()? {
            let name = String::from_utf8(name).ok()?;
            needed.extend((!needed.contains(&name)).then_some(name));
        }
    }
    Some(needed)
}

/// The format that the inputs are said to have, or that all their names suggest, if it is CSV or rows.
fn flat_format(paths: &[PathBuf], query: &Query, conversion: &Conversion) -> Result<Option<FlatFormat>> {
    let format = match conversion.input_type {
        Some(file_type) => FlatFormat::of(file_type),
        None if query.has_format() || paths.iter().all(|path| FlatFormat::for_path(path).is_none()) => None,
        None => match paths.iter().find(|path| FlatFormat::for_path(path).is_none()) {
            Some(odd) => {
                let error = Error::unsupported("CSV and other inputs cannot be read as one");
                return Err(error.with_hint("convert the CSV first").in_file(odd));
            }
            // Only names that all end in `.tsv` tell the delimiter.
            None if paths.iter().all(|path| FlatFormat::for_path(path) == FlatFormat::for_path(&paths[0])) => {
                FlatFormat::for_path(&paths[0])
            }
            None => Some(FlatFormat::csv()),
        },
    };
    if let Some(folder) = paths.iter().find(|path| format.is_some() && query.files().is_folder(path)) {
        return Err(Error::unsupported("this is a folder")
            .with_advice(Advice::NameFilesIn(folder.clone()))
            .in_file(folder));
    }
    format.map(|format| Ok(conversion.delimiting(format)?.with_quoting(!conversion.has_plain_quotes))).transpose()
}
