//! Choosing a schema by the words that a user types, and exporting one.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{Advice, Error, ErrorKind, Result};
use crate::format::FileType;
use crate::output::Destination;
use crate::output::guard::Threatened;
use crate::remark::Remarks;
use crate::schema::{Schema, Symbol, SymbolKind};
use crate::storage::FileSystem;

impl Schema {
    /// The schema that some choices stand for. Each is a release such as `2.12`, or a path for [`Schema::join_paths`].
    ///
    /// The types at the paths join the release, or else the embedded schema. The remarks say what was left out. A
    /// folder that has a built-in release's name is `./2.3`.
    ///
    /// ```
    /// let (schema, _) = tfreflect::Schema::from_choices(&["2.22", "tests/fixtures/schema/editions.binpb"])?;
    /// assert!(schema.message("GraphDef").is_ok());
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [`Schema::release`] and [`Schema::join_paths`] do, with [`ErrorKind::Ambiguous`] for more than one
    /// release, and with [`ErrorKind::Mismatch`] for a Parquet or Arrow file.
    pub fn from_choices(choices: &[impl AsRef<str>]) -> Result<(Schema, Remarks)> {
        let (releases, paths): (Vec<&str>, Vec<&str>) =
            choices.iter().map(AsRef::as_ref).partition(|choice| is_release(choice));
        let base = match releases[..] {
            [] => Schema::tensorflow(),
            [release] => Schema::release(release)?,
            _ => {
                let error = Error::new(ErrorKind::Ambiguous, "more than one release is named");
                return Err(error.with_advice(Advice::NameOneRelease));
            }
        };
        if paths.is_empty() {
            return Ok((base.clone(), Remarks::new()));
        }
        let is_table =
            |path: &Path| FileSystem::local().is_file(path) && FileType::for_path(path).is_some_and(FileType::is_table);
        if let Some(table) = paths.iter().find(|path| is_table(Path::new(path))) {
            let error = Error::mismatch("a schema is made of protobuf types, and this is a table");
            return Err(error.in_file(table).with_advice(Advice::TakeColumnsFromTable));
        }
        base.join_paths(paths)
    }

    /// The schema of one release or one path, with nothing joined to it.
    ///
    /// # Errors
    ///
    /// Fails as [`Schema::release`] does for a version, and as [`Schema::from_paths`] does for anything else.
    pub fn from_release_or_path(choice: &str) -> Result<Schema> {
        if is_release(choice) { Schema::release(choice).cloned() } else { Schema::from_paths([choice]) }
    }
}

fn is_release(choice: &str) -> bool {
    let is_version = choice.split('.').all(|part| part.parse::<u32>().is_ok());
    Schema::releases().any(|release| release == choice) || is_version && !FileSystem::local().exists(Path::new(choice))
}

/// What a [`SchemaExport`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SchemaFormat {
    /// A folder of `.proto` sources: a name with no suffix.
    Sources,
    /// A `FileDescriptorSet`: `.binpb`, `.pb`, `.desc`, `.protoset`.
    DescriptorSet,
    /// A JSON Schema for the messages' JSON: `.json`.
    JsonSchema,
}

impl SchemaFormat {
    /// The format that the name of `path` suggests.
    pub fn for_path(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension().and_then(|suffix| suffix.to_str()) {
            None => Some(SchemaFormat::Sources),
            Some("binpb" | "pb" | "desc" | "protoset") => Some(SchemaFormat::DescriptorSet),
            Some("json") => Some(SchemaFormat::JsonSchema),
            Some(_) => None,
        }
    }
}

/// Writes a schema, or what some of its types need, for other tools.
///
/// ```
/// use tfreflect::Schema;
/// use tfreflect::output::Destination;
/// use tfreflect::tasks::{SchemaExport, SchemaFormat};
///
/// let mut set = Vec::new();
/// let export = SchemaExport::new().with_format(SchemaFormat::DescriptorSet).with_symbols(["tensorflow.Example"]);
/// export.run(Schema::tensorflow(), Destination::writer(&mut set))?;
/// assert!(Schema::from_descriptor_set(set)?.message("Feature").is_ok());
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct SchemaExport {
    format: Option<SchemaFormat>,
    symbols: Vec<String>,
    inputs: Vec<PathBuf>,
}

/// What [`SchemaExport::run`] wrote.
#[derive(Clone, Debug)]
pub struct ExportedSchema {
    files: Vec<PathBuf>,
    remarks: Remarks,
}

impl ExportedSchema {
    /// The files. There are none if the destination was a writer.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What sources could not carry.
    pub fn remarks(&self) -> &Remarks {
        &self.remarks
    }
}

impl SchemaExport {
    /// The whole schema, in the format that the destination's name suggests.
    pub fn new() -> Self {
        SchemaExport::default()
    }

    /// Sets the format, whatever the name suggests.
    #[must_use]
    pub fn with_format(mut self, format: SchemaFormat) -> Self {
        self.format = Some(format);
        self
    }

    /// Exports only what these types, services or files need. With no names, it exports all.
    #[must_use]
    pub fn with_symbols(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.symbols = names.into_iter().map(Into::into).collect();
        self
    }

    /// Names the files and folders that the schema was loaded from, so that they are not overwritten. Sources would
    /// lose their layout, and a set whatever was not asked for.
    #[must_use]
    pub fn with_inputs(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.inputs = paths.into_iter().map(Into::into).collect();
        self
    }

    /// Writes it, and tells what was written.
    ///
    /// # Errors
    ///
    /// Fails if nothing says which format, if a name is not in the schema, if sources are not to go to a folder, if a
    /// JSON Schema has no message to start from, if an input would be overwritten, or if writing fails.
    pub fn run(&self, schema: &Schema, destination: Destination<'_>) -> Result<ExportedSchema> {
        destination.refuse_compression()?;
        let format = self.format_of(&destination)?;
        let symbols: Vec<Symbol<'_>> = self.symbols.iter().map(|name| schema.symbol(name)).collect::<Result<_>>()?;
        let subset =
            if symbols.is_empty() { schema.clone() } else { schema.subset(symbols.iter().map(Symbol::file_name))? };
        if format == SchemaFormat::Sources {
            return self.write_sources(&subset, &destination);
        }
        let files: Vec<PathBuf> = destination.path().map(Path::to_owned).into_iter().collect();
        self.spare_inputs(&files)?;
        let bytes = if format == SchemaFormat::DescriptorSet {
            destination.refuse_terminal().map_err(|error| error.with_advice(Advice::Redirect))?;
            subset.descriptor_set().to_vec()
        } else {
            json_schema(schema, &symbols)?.into_bytes()
        };
        let mut out = destination.start()?;
        out.write_all(&bytes)?;
        out.finish()?;
        Ok(ExportedSchema { files, remarks: Remarks::new() })
    }

    fn format_of(&self, destination: &Destination<'_>) -> Result<SchemaFormat> {
        match (self.format, destination.path()) {
            (Some(format), _) => Ok(format),
            (None, Some(path)) => SchemaFormat::for_path(path).ok_or_else(|| {
                Error::unsupported("the format is not clear from the name").with_advice(Advice::NameSchemaFormat)
            }),
            (None, None) => Err(Error::unsupported("no format is given").with_advice(Advice::NameSchemaFormatOrFolder)),
        }
    }

    fn write_sources(&self, schema: &Schema, destination: &Destination<'_>) -> Result<ExportedSchema> {
        let Some(folder) = destination.path() else {
            return Err(Error::unsupported("sources are written to a folder").with_advice(Advice::NameFolderForSources));
        };
        let files: Vec<PathBuf> =
            schema.list(SymbolKind::File, "")?.iter().map(|file| folder.join(file.full_name())).collect();
        self.spare_inputs(&files)?;
        Ok(ExportedSchema { files, remarks: schema.write_protos(folder)? })
    }

    fn spare_inputs(&self, files: &[PathBuf]) -> Result<()> {
        let is_input =
            |path: &Path| Threatened::at(path).is_some_and(|it| self.inputs.iter().any(|input| it.is(input)));
        for file in files.iter().filter_map(|file| FileSystem::local().real_path(file).ok()) {
            let is_source = file.extension().is_some_and(|suffix| suffix == "proto");
            if is_input(&file) || is_source && file.ancestors().any(is_input) {
                let error = Error::unsupported("this would overwrite an input of the schema");
                return Err(error.in_file(file).with_advice(Advice::ExportElsewhere));
            }
        }
        Ok(())
    }
}

fn json_schema(schema: &Schema, symbols: &[Symbol<'_>]) -> Result<String> {
    let mut roots = Vec::new();
    for symbol in symbols {
        let types = symbol.message_types();
        if types.is_empty() {
            let error = Error::unsupported(format!("the {} {symbol} has no message", symbol.kind()));
            return Err(error.with_hint("a JSON Schema starts from one"));
        }
        roots.extend(types);
    }
    schema.json_schema(&roots)
}
