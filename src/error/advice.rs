//! What to try after an error or a remark, as a value.

use std::fmt;
use std::path::PathBuf;

use super::kind::Limit;

/// What to try after an [`Error`](crate::Error) or a [`Remark`](crate::Remark).
///
/// `Display` words it for a Rust caller, and names the functions to call. Another front end, such as a command or a
/// binding, matches the cases for which it has words of its own, and leaves the rest to `Display`.
///
/// ```
/// use tfreflect::{Advice, Document, Limit, Limits, Schema};
///
/// let schema = Schema::tensorflow().with_limits(Limits::new().with_max_size(2));
/// let error = Document::parse(&schema.message("NodeDef")?, b"\x0a\x01x".to_vec()).unwrap_err();
/// assert!(error.to_string().ends_with("; raise it with `Limits::with_max_size`"));
///
/// let reworded = match error.advice() {
///     Some(Advice::RaiseLimit(Limit::Size)) => error.with_hint("pass a larger max_size"),
///     _ => error,
/// };
/// assert!(reworded.to_string().ends_with("; pass a larger max_size"));
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Advice {
    /// Words that suit every front end, such as how to mend a line of text.
    Text(String),
    /// Use this name, which is near to the one that was not found.
    DidYouMean(String),
    /// Raise this limit.
    RaiseLimit(Limit),

    /// Use the schema of one of these TensorFlow releases, which have the name. The oldest comes first.
    UseRelease(Vec<&'static str>),
    /// Add the file that declares the type to the schema.
    ExtendSchema,
    /// Parse leniently, which skips the fields that a text gives by number.
    SkipNumberedFields,

    /// Name the message type, since the content does not settle it.
    NameType,
    /// Name the message type, and give its schema if that is not TensorFlow's.
    NameTypeAndSchema,
    /// Name a type to see where the bytes fail as one, or read them as length-delimited messages.
    NameTypeOrDelimited,
    /// Name a type to see where the bytes fail as one.
    NameTypeToSeeDamage,
    /// Name a type, as which an empty file is a message with no field set.
    NameTypeOfEmptyFile,
    /// Name the type with this full name, which fits better than the one that was given.
    TryType(String),
    /// Give inputs of one type at a time, or name one type for all.
    UseOneType,
    /// Read the records as `SequenceExample`s, if their unknown fields are feature lists.
    ReadAsSequenceExample,
    /// Read the input as hexadecimal digits.
    ReadAsHex,
    /// Count, verify or copy the records, which needs no type.
    ReadUntyped,

    /// Narrow a stream to one message.
    PickOneMessage,
    /// Write a format that holds many messages, or narrow the stream to one.
    WriteRecordsOrPickOne,
    /// Name the files in this folder, not the folder.
    NameFilesIn(PathBuf),
    /// Rescue the sound records of a damaged file.
    RescueRecords,
    /// Read the checkpoint's tensors, since it has no messages.
    ReadTensors,
    /// List the graph's functions.
    ListFunctions,

    /// Read the rows of the Parquet or Arrow table as `Example`s.
    ConvertTable,
    /// Leave the feature out of the columns, or filter the record out.
    LeaveOutFeatureOrRecord,
    /// Pick only the columns that an `Example` can hold.
    PickExampleColumns,
    /// Select records that have features, or give the columns as an Arrow schema.
    GiveColumns,
    /// Pick some of the features as columns, since there are too many.
    PickFewerColumns,

    /// Slice a list in a path, since there are no records to count.
    SliceList,
    /// Name the files in the folder, or pick no records.
    NameFilesOrPickAll,
    /// Name the input's format, if it is one that is not detected.
    NameInputFormat,
    /// Find out what the file is.
    Identify,
    /// List the checkpoint's tensors, since it has no records.
    ListTensors,
    /// List the model's variables and other resources.
    ListResources,
    /// Read the scalars of every tag, to see which there are.
    ListAllTags,
    /// Pick one meta graph by its tags.
    PickTags,
    /// Ask for no tags.
    LeaveOutTags,
    /// Name one tensor, or save all in a format that holds many.
    NameTensor,
    /// Compare with no ignored paths.
    IgnoreNothing,

    /// Write to a file that is no input.
    WriteElsewhere,
    /// Ask for the input to be replaced.
    EditInPlace,
    /// Edit one file or folder in place at a time.
    EditOneInput,
    /// Write to a file, or redirect standard output.
    Redirect,
    /// Write to a file, redirect standard output, or write hex.
    RedirectOrWriteHex,
    /// Write it uncompressed, and compress that.
    CompressAfterwards,
    /// Name the output's format, if the default is not wanted.
    PickOutputFormat,
    /// Name a format of messages, or extract a field's bytes.
    NameMessageFormat,
    /// Use the suffix of a format of tensors, or name one.
    NameTensorFormat,
    /// Save tensors, since messages cannot be written in this format.
    SaveTensors,
    /// Convert, since nothing else writes tables.
    UseConversion,
    /// Write JSON, or leave out its options.
    WriteJson,
    /// Write text format, or leave out its options.
    WriteText,
    /// Write a TFRecord file, and convert that.
    WriteTfRecord,
    /// Write a table, or leave out the settings for columns.
    WriteTable,
    /// Write one file, not a folder of tables.
    WriteOneTable,
    /// Print values whole.
    PrintInFull,
    /// Print text format, or rows, since protobuf's JSON is always whole and has bytes in base64.
    WriteTextOrRows,
    /// Read the lines as flat rows, not as protobuf's JSON.
    ReadAsRows,
    /// Read CSV with quotes as plain text.
    ReadWithoutQuotes,
    /// Read a safetensors file as tensors.
    ReadArchive,
    /// Name the character between the cells of a CSV file.
    NameDelimiter,
    /// Write the index of the records again.
    IndexAgain,
    /// Name the folder to write files to.
    NameOutputFolder,

    /// Name at most one release.
    NameOneRelease,
    /// Give the table as the source of a conversion's columns, not as a schema.
    TakeColumnsFromTable,
    /// Name the format to export a schema in.
    NameSchemaFormat,
    /// Name the format to export a schema in, or a folder for its sources.
    NameSchemaFormatOrFolder,
    /// Name the folder to write sources to.
    NameFolderForSources,
    /// Export to a place that the schema was not loaded from.
    ExportElsewhere,

    /// Give the runtime's ops as an `OpList`.
    GiveOpList,
    /// Remove the attributes that only have their defaults.
    StripDefaultAttrs,
    /// Check the model, for all its problems.
    CheckModel,
    /// Give the shape of a signature's input.
    GiveShape,
    /// Give the tensors names that differ.
    RenameTensors,
    /// Name the prefix of the checkpoint to write.
    NamePrefix,
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Advice::Text(text) => text,
            Advice::DidYouMean(name) => return write!(f, "did you mean `{name}`?"),
            Advice::RaiseLimit(Limit::Depth) => "raise it with `Limits::with_max_depth`",
            Advice::RaiseLimit(Limit::Size) => "raise it with `Limits::with_max_size`",
            Advice::RaiseLimit(Limit::Expansion) => "raise it with `Limits::with_max_expansion`",

            Advice::UseRelease(versions) => {
                let newest = versions.last().unwrap_or(&"");
                return write!(f, "in {}: use `Schema::release(\"{newest}\")`", versions.join(" and "));
            }
            Advice::ExtendSchema => "add its file with `Schema::join_paths`",
            Advice::SkipNumberedFields => "fields printed by number cannot be read back; `with_lenient` skips them",

            Advice::NameType => "name the type with `OpenOptions::with_type`",
            Advice::NameTypeAndSchema => {
                "name one with `OpenOptions::with_type`, from a schema of your own if it is not TensorFlow's"
            }
            Advice::NameTypeOrDelimited => {
                "`OpenOptions::with_type` shows where it fails as one; length-delimited messages need `Format::Delimited`"
            }
            Advice::NameTypeToSeeDamage => "`OpenOptions::with_type` shows where it fails as one",
            Advice::NameTypeOfEmptyFile => "with `OpenOptions::with_type` it reads as a message with no field set",
            Advice::TryType(name) => return write!(f, "this looks like {name}: give that to `OpenOptions::with_type`"),
            Advice::UseOneType => "give inputs of one type at a time, or force one with `OpenOptions::with_type`",
            Advice::ReadAsSequenceExample => {
                "if they are feature lists, give SequenceExample to `OpenOptions::with_type`"
            }
            Advice::ReadAsHex => "hexadecimal digits need `Format::Hex`",
            Advice::ReadUntyped => "they can still be counted, copied, and read as bytes with `Item::bytes`",

            Advice::PickOneMessage => "pick one with `Input::with_limit`, after `with_skip` or `with_filter`",
            Advice::WriteRecordsOrPickOne => {
                "write `Format::TfRecord` or `Format::Delimited`, or pick one with `Input::with_limit`"
            }
            Advice::NameFilesIn(folder) => {
                let pattern = folder.join("*");
                return write!(f, "name the files in it, as in '{}'; `Summary::of_folder` lists them", pattern.display());
            }
            Advice::RescueRecords => "`ReadOptions::rescue` reads the sound records",
            Advice::ReadTensors => "`Checkpoint::open` lists and reads them",
            Advice::ListFunctions => "`Graph::functions` lists them",

            Advice::ConvertTable => "`arrow::Tables::open` reads its rows as Examples",
            Advice::LeaveOutFeatureOrRecord => {
                "leave out the feature with `with_columns`, or the record with `Input::with_filter`"
            }
            Advice::PickExampleColumns => {
                "rows come back only as Examples: pick columns of numbers, strings or lists of those with `with_columns`"
            }
            Advice::PickFewerColumns => "pick the ones that are needed with `with_columns`",
            Advice::GiveColumns => "select other records, or give the columns with `with_arrow_schema`",

            Advice::SliceList => "a path can slice a list, as in [:2]",
            Advice::NameFilesOrPickAll => "name the files in it, or give the query no predicate, skip, limit or range",
            Advice::NameInputFormat => "`OpenOptions::with_format` names its format",
            Advice::Identify => "`OpenOptions::identify` says what it is",
            Advice::ListTensors => "`Checkpoint::entries` lists what it holds",
            Advice::ListResources => "see `Graph::resources`",
            Advice::ListAllTags => "without `ScalarScan::with_tag_filter`, all are read",
            Advice::PickTags => "`ModelSource::with_tags` picks one",
            Advice::LeaveOutTags => "leave out `ModelSource::with_tags`",
            Advice::NameTensor => "name it with `TensorSource::with_name`, or save all as .npz",
            Advice::IgnoreNothing => "leave out `CompareOptions::with_ignored`",

            Advice::WriteElsewhere => "write to another file; only a `Script` can replace its input",
            Advice::EditInPlace => "use `Destination::in_place`",
            Advice::EditOneInput => "give one file or folder at a time",
            Advice::Redirect => "write to a file, or redirect it",
            Advice::RedirectOrWriteHex => "write to a file, redirect it, or use `Format::Hex`",
            Advice::CompressAfterwards => "compress the output afterwards",
            Advice::PickOutputFormat => "`Destination::with_format` picks another",
            Advice::NameMessageFormat => "name a `Format` with `Destination::with_format`; an `Extraction` writes a field's bytes as they are",
            Advice::NameTensorFormat => "`TensorSource::save` writes .npy, .npz, .safetensors, .pb and .ckpt",
            Advice::SaveTensors => "`TensorSource::save` saves tensors",
            Advice::UseConversion => "only a `Conversion` writes tables",
            Advice::WriteJson => "write `Format::Json`",
            Advice::WriteText => "write `Format::Text`",
            Advice::WriteTfRecord => "write a TFRecord file, and convert that with `tasks::copy`",
            Advice::WriteTable => "write `FileType::Parquet` or `FileType::Arrow`",
            Advice::WriteOneTable => "write to one file",
            Advice::PrintInFull => "without `PrintOptions::with_brief`, values are whole",
            Advice::WriteTextOrRows => "write `Format::Text`, or `FileType::Rows` for JSON with text as text",
            Advice::ReadWithoutQuotes => "a quote inside a cell is written twice; if quotes are plain text here, use `with_quoting(false)`",
            Advice::ReadArchive => "`tasks::TensorSource` reads it, as does the safetensors library",
            Advice::ReadAsRows => "if each line is a row of features, give `FileType::Rows` to `with_input_format`",
            Advice::NameDelimiter => "name the character between cells with `with_delimiter`",
            Advice::IndexAgain => "`index_records` writes it again",

            Advice::NameOneRelease => "give one",
            Advice::TakeColumnsFromTable => "`Conversion::with_columns_from` takes the columns from one",
            Advice::NameSchemaFormat => "name one with `SchemaExport::with_format`",
            Advice::NameSchemaFormatOrFolder => "name one with `SchemaExport::with_format`, or write sources to a folder",
            Advice::NameFolderForSources | Advice::NameOutputFolder => "name one with `Destination::file`",
            Advice::ExportElsewhere => "export it to another place",

            Advice::GiveOpList => "`OpRegistry::new` takes the OpList of any other",
            Advice::StripDefaultAttrs => "`strip_default_attrs` removes it",
            Advice::CheckModel => "`ModelSource::check` gives every problem",
            Advice::GiveShape => "give its shape with `WarmupOptions::with_shape`",
            Advice::RenameTensors => "keep their keys, or tell them apart with `TensorSource::with_renaming`",
            Advice::NamePrefix => "give `Destination::file` a prefix, such as out/model",
        })
    }
}
