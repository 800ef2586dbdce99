//! From a profile in any container to a trace file.

use std::io::{Cursor, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;

use crate::error::{Advice, Error, Result};
use crate::format::Format;
use crate::input::{BinaryFile, Query, is_stdin};
use crate::output::Destination;
use crate::records::{Compression, Compressor};
use crate::remark::{Remark, RemarkKind};
use crate::storage::Walk;
use crate::tf::profile::{self, Profile, Traced};

/// The containers that a [`Profile`] reads in parts.
const STREAMED: [&str; 3] = ["binary", "binary-gzip", "binary-zlib"];

/// A profile to write as a trace, with errors that say what a file is if it is no profile.
///
/// It is [`Profile::write_trace`], for any input and with the rules of a [`Destination`].
///
/// ```
/// use tfreflect::input::Query;
/// use tfreflect::output::Destination;
/// use tfreflect::tasks::ProfileSource;
///
/// # let scratch = tempfile::tempdir()?;
/// let file = Destination::file(scratch.path().join("trace.json.gz"));
/// let traced = ProfileSource::open("tests/fixtures/profiles", &Query::new())?.write_trace(file)?;
/// assert!(traced.events() > 0);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Debug)]
pub struct ProfileSource {
    profile: Profile,
    path: PathBuf,
    query: Query,
    is_filtered: bool,
}

impl ProfileSource {
    /// Opens a file, standard input for `-`, or the only `*.xplane.pb` at any depth of a folder. Of the query, only the
    /// limits, the file system and the remarks apply.
    ///
    /// A binary file is read later, in parts. A pipe is held in memory, and text and JSON are parsed whole.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if the path cannot be read, and `ErrorKind::Mismatch` if it holds something else. For a folder,
    /// `ErrorKind::NotFound` if it has no profile, and `ErrorKind::Unsupported` if it has several.
    pub fn open(path: impl AsRef<Path>, query: &Query) -> Result<Self> {
        let path = path.as_ref();
        let is_folder = !is_stdin(path) && query.files().is_folder(path);
        let path = if is_folder { only_profile_in(path, query)? } else { path.to_owned() };
        let profile = open_profile(&path, query)?.with_limits(query.limits());
        Ok(ProfileSource { profile, path, query: query.clone(), is_filtered: false })
    }

    /// As [`Profile::with_plane_filter`].
    #[must_use]
    pub fn with_plane_filter(self, is_wanted: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        ProfileSource { profile: self.profile.with_plane_filter(is_wanted), is_filtered: true, ..self }
    }

    /// As [`Profile::with_time_range`].
    #[must_use]
    pub fn with_time_range(self, time: Range<Duration>) -> Self {
        ProfileSource { profile: self.profile.with_time_range(time), is_filtered: true, ..self }
    }

    /// Writes the trace, compressed if the name ends in `.gz`. A trace with no events gets a remark.
    ///
    /// # Errors
    ///
    /// As [`Destination::create`] and [`Profile::write_trace`], and `ErrorKind::Unsupported` if the name suggests
    /// another format than JSON. No file appears then.
    pub fn write_trace(&self, destination: Destination<'_>) -> Result<Traced> {
        let advice = Advice::Text("use .json or .json.gz".to_owned());
        destination.writable_format(|format| format == Format::Json.into(), advice)?;
        let compression = destination.compression_or(Compression::None)?;
        let inputs = [self.path.clone()];
        let is_plain = compression == Compression::None;
        let output = if is_plain { destination.create(&inputs)? } else { destination.create_binary(&inputs)? };
        let mut output = Compressor::new(output, compression);
        let traced = self.profile.write_trace(&mut output)?;
        output.finish()?.finish()?;

        self.query.say_all(traced.remarks().clone());
        let emptiness = match (traced.planes(), traced.events()) {
            (0, _) if self.is_filtered => "no plane matches",
            (_, 0) if self.is_filtered => "no event lies in those planes and that time",
            (_, 0) => "the profile has no events",
            _ => return Ok(traced),
        };
        self.query.say(Remark::new(RemarkKind::Doubt, emptiness));
        Ok(traced)
    }
}

pub(super) fn is_profile(file: &BinaryFile) -> bool {
    file.ty.full_name() == profile::TYPE_NAME && STREAMED.contains(&file.container.as_str())
}

fn open_profile(path: &Path, query: &Query) -> Result<Profile> {
    let options = query.detecting_options();
    let mut piped = None;
    if is_stdin(path) || !query.files().is_file(path) {
        let mut bytes = Vec::new();
        query.open_bytes(path)?.read_to_end(&mut bytes).map_err(|error| Error::from(error).in_file(path))?;
        piped = Some(Bytes::from(bytes));
    }
    let (container, ty) = options.glance(path, || match &piped {
        Some(bytes) => Ok(Box::new(Cursor::new(bytes.clone()))),
        None => query.open_bytes(path),
    })?;
    if let Some(ty) = ty.filter(|ty| ty.full_name() != profile::TYPE_NAME) {
        return Err(Error::mismatch(format!("this is not a profile, but {ty} as {container}")).in_file(path));
    }
    if STREAMED.contains(&container.as_str()) {
        return piped.map_or_else(|| Profile::open_in(query.files(), path), |bytes| Ok(Profile::from_bytes(bytes)));
    }
    // What is foreign gets its usual error here.
    let options = options.with_type(&query.schema().message(profile::TYPE_NAME)?);
    let mut input = match piped {
        Some(bytes) => options.open_reader(path, Cursor::new(bytes))?,
        None => options.open(path)?,
    };
    Ok(Profile::from_bytes(input.read_document()?.as_bytes().clone()))
}

/// A profiler writes to `LOGS/plugins/profile/TIME/HOST.xplane.pb`.
fn only_profile_in(folder: &Path, query: &Query) -> Result<PathBuf> {
    let files = query.files();
    let is_named_so = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        (name.ends_with("xplane.pb") || name.ends_with("xplane.pb.gz")) && !name.starts_with("._")
    };
    let mut found = Vec::new();
    let mut walk = Walk::new(files, folder);
    while let Some(inner) = walk.next_folder() {
        if inner == folder || !files.storage().is_link(&inner) {
            found.extend(walk.enter(&inner)?.into_iter().filter(is_named_so));
        }
    }
    let error = match &found[..] {
        [only] => return Ok(only.clone()),
        [] => Error::not_found("there is no profile here: no file's name ends in `xplane.pb`"),
        [.., last] => Error::unsupported(format!("there are {} profiles here", found.len()))
            .with_hint(format!("name one, such as `{}`", last.display())),
    };
    Err(error.in_file(folder))
}
