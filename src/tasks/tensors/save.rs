//! Saving a source's tensors.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::source::TensorSource;
use crate::error::{Advice, Error, ErrorKind, Result};
use crate::format::{FileType, Format, lowercase_suffix};
use crate::output::{Destination, Output};
use crate::remark::{RemarkKind, Remarks};
use crate::tf::catalog::{Catalog, Entry};
use crate::tf::checkpoint::{Checkpoint, CheckpointWriter};
use crate::tf::tensor::DataType;

const CHECKPOINT: FileType = FileType::Messages(Format::Checkpoint);

impl TensorSource {
    /// Sets whether safetensors keeps [exact dtypes](Catalog::with_exact_dtypes).
    #[must_use]
    pub fn with_exact_dtypes(mut self, keeps_exact_dtypes: bool) -> Self {
        self.keeps_exact_dtypes = keeps_exact_dtypes;
        self
    }

    /// The format that tensors have in `destination`: one that [`TensorSource::save`] writes, or else text or JSON,
    /// which are the caller's to render. A name with no suffix means text, and `.ckpt` or `.index` a checkpoint.
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::Unsupported`] if the name has any other suffix, or a compression is asked for.
    #[doc(hidden)]
    pub fn format_of(destination: &Destination<'_>) -> Result<FileType> {
        destination.refuse_compression()?;
        if let Some(format) = destination.given_format() {
            return Ok(format);
        }
        let Some(path) = destination.path().filter(|path| path.extension().is_some()) else {
            return Ok(FileType::TEXT);
        };
        // Other suffixes of messages, such as .pbtxt, would promise a TensorProto in that format.
        let suffix = lowercase_suffix(path);
        let is_for_tensors = ["txt", "json", "jsonl", "npy", "npz", "safetensors", "pb", "binpb"].contains(&&*suffix);
        match FileType::for_path(path) {
            _ if suffix == "ckpt" || suffix == "index" => Ok(CHECKPOINT),
            Some(format) if is_for_tensors => Ok(format),
            _ => Err(cannot_save_as(&format!(".{suffix}"))),
        }
    }

    /// Starts an output for the caller to render to.
    ///
    /// # Errors
    ///
    /// Fails as [`Destination::create`] does. Where a checkpoint is read, any part of any checkpoint counts as an
    /// input.
    pub fn create_output<'a>(&self, destination: Destination<'a>) -> Result<Output<'a>> {
        let inputs = self.files_to_spare(&destination);
        destination.create(&inputs)
    }

    /// Saves the wanted tensors as npy, npz, safetensors, a binary `TensorProto` or a checkpoint, reading one at a
    /// time.
    ///
    /// For [`Format::Checkpoint`], the destination's path is the prefix. The object graph then stays, unless only
    /// variables are wanted, and is rewritten as [`Catalog::write_checkpoint`] says.
    ///
    /// Tensors that the format cannot hold are left out, with a remark.
    ///
    /// # Errors
    ///
    /// Fails as [`TensorSource::catalog`] and [`TensorSource::create_output`] do, for any other format, if a tensor is
    /// damaged or exceeds the limits, if the format holds one tensor and there is another number, or if the one that
    /// was named cannot be held.
    pub fn save(&self, destination: Destination<'_>) -> Result<()> {
        let format = TensorSource::format_of(&destination)?;
        if format == CHECKPOINT {
            return self.save_checkpoint(&destination);
        }
        if self.keeps_exact_dtypes && matches!(format, FileType::Npy | FileType::Npz) {
            return Err(Error::unsupported("NumPy's files cannot keep the dtypes that NumPy lacks")
                .with_hint("use .safetensors"));
        }
        let inputs = self.files_to_spare(&destination);
        let mut out = destination.create_binary(&inputs)?;
        let remarks = self.write(&self.catalog()?, format, &mut out).map_err(|error| error.in_file(&self.path))?;
        self.query.say_all(remarks);
        out.finish()
    }

    fn save_checkpoint(&self, destination: &Destination<'_>) -> Result<()> {
        let Some(path) = destination.path().filter(|_| !destination.is_folder()) else {
            let error = Error::unsupported("a checkpoint is two files, whose names start with a prefix");
            return Err(error.with_advice(Advice::NamePrefix));
        };
        let prefix = if lowercase_suffix(path) == "index" { path.with_extension("") } else { path.to_owned() };
        let inputs = self.input_files();
        // TensorFlow would read the new files in place of a V1 file that has their prefix for its name.
        for file in CheckpointWriter::files(&prefix).into_iter().chain([prefix.clone()]) {
            Destination::file(file).refuse_inputs(&inputs)?;
        }
        let catalog = self.select(true)?;
        if let (Some(name), [only]) = (&self.selection.name, catalog.entries())
            && only.dtype() == DataType::Resource
        {
            let reason = format!("`{name}` is a resource tensor, which a checkpoint has nothing to hold");
            return Err(Error::unsupported(reason).in_file(&self.path));
        }
        let remarks = catalog.write_checkpoint(&prefix).map_err(|error| error.in_file(&self.path))?;
        self.query.say_all(remarks);
        Ok(())
    }

    fn write(&self, catalog: &Catalog<'_>, format: FileType, out: &mut Output<'_>) -> Result<Remarks> {
        let mut remarks = Remarks::new();
        match format {
            FileType::Npz => remarks = catalog.write_npz(out)?,
            FileType::Safetensors => remarks = catalog.write_safetensors(out)?,
            FileType::Npy => {
                let tensor = only_entry(catalog)?.read_noting(&mut remarks)?;
                remarks.append(tensor.write_npy_with_limits(out, self.query.limits())?);
            }
            FileType::Messages(Format::Binary) => {
                let tensor = only_entry(catalog)?.read_noting(&mut remarks)?;
                out.write_all(tensor.to_proto(self.query.schema())?.as_bytes())?;
            }
            other => return Err(cannot_save_as(&other.to_string())),
        }
        // A file without the one tensor that was asked for is no success.
        if self.selection.name.is_some()
            && let Some(left_out) = remarks.iter().find(|remark| remark.kind() == RemarkKind::Skipped)
        {
            return Err(Error::unsupported(left_out.text()));
        }
        Ok(remarks)
    }

    fn files_to_spare(&self, destination: &Destination<'_>) -> Vec<PathBuf> {
        let part = destination.path().filter(|output| self.checkpoint.is_some() && Checkpoint::is_at(output));
        part.map(Path::to_owned).into_iter().chain(self.input_files()).collect()
    }

    fn input_files(&self) -> Vec<PathBuf> {
        [self.file.clone()].into_iter().chain(self.checkpoint.iter().flat_map(Checkpoint::paths)).collect()
    }
}

fn only_entry<'c, 'a>(catalog: &'c Catalog<'a>) -> Result<&'c Entry<'a>> {
    match catalog.entries() {
        [entry] => Ok(entry),
        entries => {
            let reason = format!("this format holds one tensor, but there are {}", entries.len());
            Err(Error::new(ErrorKind::Ambiguous, reason).with_advice(Advice::NameTensor))
        }
    }
}

fn cannot_save_as(format: &str) -> Error {
    Error::unsupported(format!("tensors cannot be saved as {format}")).with_advice(Advice::NameTensorFormat)
}
