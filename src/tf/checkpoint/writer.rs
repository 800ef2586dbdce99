//! Writing a tensor bundle.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::checksum::Checksum;
use super::entry::Entry;
use super::locate::{data_shards, suffixed};
use super::reader::Checkpoint;
use super::table_writer::write_table;
use crate::atomic_file::{AtomicFile, ClosedFile};
use crate::builder::Builder;
use crate::error::{Error, Result};
use crate::schema::Schema;
use crate::storage::FileSystem;
use crate::tf::tensor::{Data, DataType, Tensor};
use crate::wire::push_varint;

/// Writes a checkpoint in TensorFlow's bundle format, one tensor at a time and in any order.
///
/// Values go straight to the data shard, and only the index stays in memory. Both files appear in
/// [`CheckpointWriter::finish`], or not at all.
///
/// ```
/// use tfreflect::tf::checkpoint::{Checkpoint, CheckpointWriter};
/// use tfreflect::tf::tensor::Tensor;
///
/// # let scratch = tempfile::tempdir()?;
/// # let prefix = scratch.path().join("model");
/// let bias = Tensor::new(&[2], &[0.5_f32, 1.0])?;
/// let mut writer = CheckpointWriter::create(&prefix)?;
/// writer.add("dense/bias", &bias)?;
/// writer.add("words", &Tensor::from_strings(&[2], ["yes", "no"])?)?;
/// writer.finish()?;
/// assert_eq!(Checkpoint::open(&prefix)?.read("dense/bias")?, bias);
/// # Ok::<(), tfreflect::Error>(())
/// ```
pub struct CheckpointWriter {
    index: AtomicFile,
    shard: Shard,
    entry: Builder,
    /// Each `BundleEntryProto` by key.
    entries: BTreeMap<Vec<u8>, Vec<u8>>,
    /// For copying.
    buffer: Vec<u8>,
}

struct Shard {
    file: AtomicFile,
    size: u64,
}

impl CheckpointWriter {
    /// Starts `PREFIX.index` and `PREFIX.data-00000-of-00001`. A checkpoint that has this prefix will be replaced.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if the folder does not exist, or no file can be made in it.
    pub fn create(prefix: impl AsRef<Path>) -> Result<Self> {
        let [index, shard] = CheckpointWriter::files(prefix.as_ref());
        Ok(CheckpointWriter {
            index: AtomicFile::create(index)?,
            shard: Shard { file: AtomicFile::create(shard)?, size: 0 },
            entry: Builder::new(&Schema::tensorflow().message("tensorflow.BundleEntryProto")?),
            entries: BTreeMap::new(),
            buffer: Vec::new(),
        })
    }

    /// The index and the data shard.
    pub(crate) fn files(prefix: &Path) -> [PathBuf; 2] {
        [".index", ".data-00000-of-00001"].map(|suffix| suffixed(prefix, suffix))
    }

    /// The data shards of an earlier checkpoint with this prefix, which a new one does not replace.
    pub(crate) fn stale_shards(prefix: &Path) -> Vec<PathBuf> {
        let [index, shard] = CheckpointWriter::files(prefix);
        let mut shards = data_shards(&FileSystem::local(), &index);
        shards.retain(|other| other.file_name() != shard.file_name());
        shards
    }

    /// Writes a tensor under `key`.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Mismatch` if `key` is taken, is empty or starts with a zero byte. `ErrorKind::Unsupported` for a
    /// resource. `ErrorKind::Io` if writing fails. The tensor is then not in the checkpoint.
    pub fn add(&mut self, key: impl AsRef<[u8]>, tensor: &Tensor) -> Result<()> {
        let key = key.as_ref();
        self.check_key(key)?;
        let start = self.shard.size;
        let mut checksum = Checksum::new();
        match tensor.data() {
            Data::Numbers(bytes) => self.shard.write_summed(bytes, &mut checksum)?,
            Data::Strings(strings) => self.shard.write_strings(strings, &mut checksum)?,
            Data::Messages(messages) if tensor.dtype() == DataType::Variant => {
                for message in messages {
                    self.shard.write_variant(message.as_bytes(), &mut checksum)?;
                }
            }
            Data::Messages(_) => return Err(Error::unsupported("a checkpoint has nothing to hold a resource tensor")),
        }
        self.list(key, tensor.dtype(), tensor.shape(), start, checksum.masked())
    }

    /// Writes a tensor of another checkpoint under `key`, and checks its checksum on the way.
    ///
    /// Numbers that lie in one piece pass through a small buffer. Any other tensor is read whole, and a partitioned
    /// variable becomes one tensor, from which TensorFlow restores any partition.
    ///
    /// # Errors
    ///
    /// As [`CheckpointWriter::add`] and [`Checkpoint::read`].
    pub fn copy(&mut self, key: impl AsRef<[u8]>, source: &Checkpoint, entry: &Entry) -> Result<()> {
        let key = key.as_ref();
        self.check_key(key)?;
        let start = self.shard.size;
        match source.copy_plain(entry, &mut self.buffer, &mut |bytes| self.shard.write(bytes))? {
            Some(checksum) => self.list(key, entry.dtype(), entry.shape(), start, checksum),
            None => self.add(key, &source.read_entry(entry)?),
        }
    }

    /// Writes the index, and gives both files their names.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if writing or renaming fails.
    pub fn finish(mut self) -> Result<()> {
        let mut header = Builder::new(&Schema::tensorflow().message("tensorflow.BundleHeaderProto")?);
        header.value("num_shards", 1)?.message("version", |version| version.value("producer", 1))?;
        self.entries.insert(Vec::new(), header.finish_bytes()?.to_vec());
        write_table(self.entries.iter().map(|(key, entry)| (&key[..], &entry[..])), &mut self.index)?;
        // It is the index that makes them a checkpoint, so that comes last.
        ClosedFile::commit_all(&[self.shard.file.close()?, self.index.close()?])
    }

    fn check_key(&self, key: &[u8]) -> Result<()> {
        let fault = match key.first() {
            None => "a checkpoint's key cannot be empty",
            Some(0) => "only the keys of slices start with a zero byte",
            Some(_) if self.entries.contains_key(key) => "another tensor has this key",
            Some(_) => return Ok(()),
        };
        Err(Error::mismatch(fault).about_tensor(&String::from_utf8_lossy(key)))
    }

    /// Lists what has been written since `start`.
    fn list(&mut self, key: &[u8], dtype: DataType, shape: &[u64], start: u64, checksum: u32) -> Result<()> {
        self.entry.clear();
        self.entry.value("dtype", dtype)?.message("shape", |dims| {
            for &size in shape {
                dims.message("dim", |dim| dim.value("size", size))?;
            }
            Ok(dims)
        })?;
        self.entry.value("offset", start)?.value("size", self.shard.size - start)?.value("crc32c", checksum)?;
        self.entries.insert(key.to_vec(), self.entry.finish_bytes()?.to_vec());
        Ok(())
    }
}

impl Shard {
    /// The size counts what has gone through even if the rest fails, so that later offsets stay right.
    fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let written = self.file.write(bytes)?;
            if written == 0 {
                return Err(std::io::Error::from(std::io::ErrorKind::WriteZero).into());
            }
            self.size += written as u64;
            bytes = &bytes[written..];
        }
        Ok(())
    }

    fn write_summed(&mut self, bytes: &[u8], checksum: &mut Checksum) -> Result<()> {
        checksum.add(bytes);
        self.write(bytes)
    }

    /// All the lengths as varints, their checksum, then all the strings.
    fn write_strings(&mut self, strings: &[bytes::Bytes], checksum: &mut Checksum) -> Result<()> {
        let mut lengths = Vec::new();
        for string in strings {
            push_varint(&mut lengths, string.len() as u64);
            checksum.add_string_length(string.len() as u64, false);
        }
        self.write(&lengths)?;
        self.write_summed(&checksum.masked().to_le_bytes(), checksum)?;
        strings.iter().try_for_each(|string| self.write_summed(string, checksum))
    }

    /// Its length as a varint, its bytes, and the checksum of everything so far.
    fn write_variant(&mut self, message: &[u8], checksum: &mut Checksum) -> Result<()> {
        let mut length = Vec::new();
        push_varint(&mut length, message.len() as u64);
        checksum.add(&(message.len() as u64).to_le_bytes());
        self.write(&length)?;
        self.write_summed(message, checksum)?;
        self.write_summed(&checksum.masked().to_le_bytes(), checksum)
    }
}

impl fmt::Debug for CheckpointWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CheckpointWriter")
            .field("tensors", &self.entries.len())
            .field("bytes", &self.shard.size)
            .finish()
    }
}
