//! The requests that TensorFlow Serving runs before it serves a model.

use std::path::{Path, PathBuf};

use super::folder::ModelFolder;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::records::{Compression, ReadOptions};
use crate::schema::Schema;
use crate::storage::FileSystem;
use crate::view::{Document, View};

pub(crate) const WARMUP_FILE: &str = "tf_serving_warmup_requests";

/// Serving's `kMaxNumRecords`.
pub(super) const MOST_REQUESTS: u64 = 1000;

impl ModelFolder {
    /// Its warm-up file, if it has one.
    pub(crate) fn warmup_file(&self) -> Option<PathBuf> {
        Some(self.path().join("assets.extra").join(WARMUP_FILE)).filter(|path| self.files.is_file(path))
    }

    /// What to say if its warm-up requests name a signature that `saved_model` lacks. Damage is for [`check_warmup`].
    pub(crate) fn stale_warmup(&self, saved_model: View<'_>) -> Option<String> {
        let file = self.files.open(&self.warmup_file()?).ok()?;
        let limits = *saved_model.schema().limits();
        let ty = Schema::tensorflow().with_limits(limits).message("tensorflow.serving.PredictionLog").ok()?;
        let signatures: Vec<&str> = saved_model.vec("meta_graphs[*].signature_def[*].key").ok()?;
        let options = ReadOptions::new().with_limits(limits).with_compression(Compression::None);
        for record in options.reader(file).take(MOST_REQUESTS as usize) {
            let log = Document::parse(&ty, record.ok()?.bytes().clone()).ok()?;
            let names: Vec<&str> = log.vec("..request..model_spec.signature_name").ok()?;
            let is_default = names.is_empty() || names.contains(&"");
            let mut names =
                names.into_iter().filter(|name| !name.is_empty()).chain(is_default.then_some("serving_default"));
            if let Some(name) = names.find(|name| !signatures.contains(name)) {
                return Some(format!(
                    "assets.extra/{WARMUP_FILE} names the signature `{name}`, which the model lacks; Serving will not \
                     load it until that file is written anew or removed"
                ));
            }
        }
        None
    }
}

/// Fails where Serving would refuse to load the model for the sake of this file. The requests are not run.
pub(crate) fn check_warmup(files: &FileSystem, path: &Path, limits: Limits) -> Result<()> {
    check_requests(files, path, limits).map_err(|error| {
        let error = error.in_file(path);
        if matches!(error.kind(), ErrorKind::Malformed | ErrorKind::Truncated) {
            error.with_hint("Serving needs its warm-up requests as an uncompressed TFRecord file of PredictionLog")
        } else {
            error
        }
    })
}

fn check_requests(files: &FileSystem, path: &Path, limits: Limits) -> Result<()> {
    let ty = Schema::tensorflow().with_limits(limits).message("tensorflow.serving.PredictionLog")?;
    let mut log = Document::new(&ty);
    let options = ReadOptions::new().with_limits(limits).with_compression(Compression::None);
    let mut reader = options.reader(files.open(path)?);
    while let Some(record) = reader.next_record()? {
        if record.number() >= MOST_REQUESTS {
            return Err(Error::mismatch(format!("Serving refuses more than {MOST_REQUESTS} warm-up requests")));
        }
        log.reparse(record.bytes().clone()).map_err(|error| record.locate(error))?;
        let request = log.view().raw_fields().find(|(field, _)| field.oneof.is_some());
        let fault = match request.map(|(field, _)| field.name.as_str()) {
            None => Error::malformed("this record holds no request, such as a `predict_log`"),
            Some("session_run_log") => Error::mismatch("Serving refuses a `session_run_log` as a warm-up request"),
            Some(_) => continue,
        };
        return Err(record.locate(fault));
    }
    Ok(())
}
