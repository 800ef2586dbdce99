//! Running a script over many files, which stay apart.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::bound::BoundScript;
use super::report::EditReport;
use super::rewrite::{Rewrite, check_in_place};
use super::script::Script;
use crate::atomic_file::{AtomicFile, ClosedFile, Stamp};
use crate::error::{Advice, Error, Result};
use crate::input::{Query, is_stdin, skipped_all};
use crate::output::{Destination, OutputFolder, OutputOptions};
use crate::tasks::comments::DroppedComments;
use crate::tf::model::ModelFolder;

impl Script {
    /// Each of `paths` is replaced, or written under its own name in the folder `destination`: all of them or none.
    ///
    /// They are opened through `everything`, and `query` picks the messages to edit, counting across the files.
    pub(super) fn rewrite_apart(
        &self,
        paths: &[PathBuf],
        query: &Query,
        everything: &Query,
        destination: &Destination<'_>,
    ) -> Result<EditReport> {
        check_apart(paths, query, destination)?;
        let stamps: Vec<Stamp> =
            paths.iter().filter(|_| destination.is_in_place()).map(|path| Stamp::of(path)).collect();
        let together = everything.open(paths)?;
        let ty = together.message_type_if_any()?;
        let script = ty.as_ref().map_or_else(|| Ok(BoundScript::default()), |ty| BoundScript::new(self, ty))?;
        let rewrite = Rewrite {
            script: &script,
            query,
            predicate: query.predicate_for(&together)?,
            matches: AtomicU64::new(0),
            is_in_place: destination.is_in_place(),
            comments: DroppedComments::default(),
            replaced: None,
        };
        let is_stream = together.container().is_stream();
        drop(together);
        let folder = (!destination.is_in_place()).then(|| destination.create_folder(paths)).transpose()?;
        let places = paths.iter().map(|path| place_for(path, folder.as_ref())).collect::<Result<Vec<_>>>()?;

        let everything = everything.changing_options(|options| options.with_empty_as_stream(is_stream));
        let watch = query.watch_together(paths);
        let blame = |error| match &folder {
            Some(folder) => folder.blame(error),
            None => error,
        };
        let mut written = Vec::new();
        for (path, place) in paths.iter().zip(places) {
            let mut input = everything.open(&[path])?;
            match (&ty, input.message_type()) {
                (Some(ty), Ok(own)) if own != *ty => {
                    let error = Error::mismatch(format!("this holds {own}, but the first input holds {ty}"));
                    return Err(error.with_advice(Advice::UseOneType).in_file(path));
                }
                (Some(ty), Err(_)) => {
                    input = everything.changing_options(|options| options.with_type(ty)).open(&[path])?
                }
                _ => {}
            }
            if folder.is_none() {
                check_in_place(&input, query, destination)?;
            }
            let mut input = watch(input);
            let options = destination.for_file("").message_options(OutputOptions::like(input.container()))?;
            let changes_before = script.changes();
            let mut file = AtomicFile::create(place).map_err(blame)?;
            let remarks = rewrite.write_messages(&mut input, &options, false, &mut file);
            query.say_all(input.take_remarks());
            let remarks = remarks.map_err(blame)?;
            if folder.is_some() || script.changes() > changes_before {
                written.push(file.close().map_err(blame)?);
                query.say_all(remarks);
            }
        }
        for stamp in stamps.iter().filter(|_| !written.is_empty()) {
            stamp.check_unchanged()?;
            if is_stream {
                stamp.check_no_writer()?;
            }
        }
        ClosedFile::commit_all(&written)?;
        folder.map(|folder| folder.commit(query)).transpose()?;
        if let Some(remark) = skipped_all(query.skip(), rewrite.matches.load(Ordering::Relaxed), query.has_predicate())
        {
            query.say(remark);
        }
        rewrite.comments.tell(query);
        Ok(script.into_report())
    }
}

fn check_apart(paths: &[PathBuf], query: &Query, destination: &Destination<'_>) -> Result<()> {
    let files = query.files();
    let mut seen = foldhash::HashSet::default();
    for path in paths {
        let is_in_model = ModelFolder::at_in(files, path).is_some_and(|model| model.has_fingerprint());
        if is_stdin(path) || files.is_folder(path) || is_in_model && destination.is_in_place() {
            let error = Error::unsupported("only files are edited side by side, and no SavedModel or pipe");
            return Err(error.with_hint("edit this one on its own").in_file(path));
        }
        let (identity, reason) = match destination.is_in_place() {
            true => (files.real_path(path)?, "this input is given twice"),
            false => (file_name(path).to_owned(), "another input has this name, and both would go to one file"),
        };
        if !seen.insert(identity) {
            return Err(Error::unsupported(reason).in_file(path));
        }
    }
    if destination.sets_container() && !destination.is_in_place() {
        let error = Error::unsupported("in a folder, each input keeps its name, and so its format and compression");
        return Err(error.with_hint("to convert them too, write shards: NAME@N"));
    }
    Ok(())
}

fn place_for(input: &Path, folder: Option<&OutputFolder>) -> Result<PathBuf> {
    match folder {
        Some(folder) => folder.place_for(file_name(input)).map_err(|error| error.with_advice(Advice::EditInPlace)),
        None => Ok(input.to_owned()),
    }
}

fn file_name(path: &Path) -> &Path {
    path.file_name().unwrap_or_default().as_ref()
}
