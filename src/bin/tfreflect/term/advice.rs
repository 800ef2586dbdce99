//! The library's advice, in the command's own words.

use std::fmt;

use tfreflect::tf::model::Problem;
use tfreflect::{Advice, Error, Limit, Remark};

/// What the command can say. Errors and remarks of the library go through this, and not straight through `Display`.
pub trait InFlags {
    /// As it displays, but with advice that names flags and subcommands in place of Rust functions.
    fn in_flags(&self) -> String;
}

impl InFlags for Error {
    fn in_flags(&self) -> String {
        let Some(advice) = self.advice() else { return self.to_string() };
        let Some(reason) = reason_in_flags(advice) else { return self.clone().with_hint(wording(advice)).to_string() };
        let mut restated = Error::new(self.kind(), reason);
        if let Some(file) = self.file() {
            restated = restated.in_file(file);
        }
        // In terms of flags, these two reasons say what to do.
        if !matches!(advice, Advice::IgnoreNothing | Advice::EditOneInput) {
            restated = restated.with_hint(wording(advice));
        }
        restated.to_string()
    }
}

impl InFlags for Remark {
    fn in_flags(&self) -> String {
        let Some(advice) = self.advice() else { return self.to_string() };
        let restated = reason_in_flags(advice).map_or_else(|| self.clone(), |text| Remark::new(self.kind(), text));
        restated.with_advice(Advice::Text(wording(advice))).to_string()
    }
}

impl InFlags for Problem {
    fn in_flags(&self) -> String {
        let Some(advice) = self.advice() else { return self.to_string() };
        self.clone().with_advice(Advice::Text(wording(advice))).to_string()
    }
}

impl InFlags for str {
    fn in_flags(&self) -> String {
        self.to_owned()
    }
}

impl InFlags for String {
    fn in_flags(&self) -> String {
        self.clone()
    }
}

impl InFlags for fmt::Arguments<'_> {
    fn in_flags(&self) -> String {
        self.to_string()
    }
}

impl<T: InFlags + ?Sized> InFlags for &T {
    fn in_flags(&self) -> String {
        T::in_flags(self)
    }
}

/// Where the fault lies in the settings, the reason names flags too. Each of these advices has one cause.
fn reason_in_flags(advice: &Advice) -> Option<&'static str> {
    Some(match advice {
        Advice::SliceList => "--skip and --limit count records, and this is one message",
        Advice::IgnoreNothing => "--ignore is for messages, and a checkpoint has only variables",
        Advice::EditOneInput => "--in-place needs one file or folder as its input",
        Advice::CompressAfterwards => "`get` compresses only records",
        Advice::WriteJson => "--proto-names, --defaults and --enum-numbers are for JSON",
        Advice::WriteText => "--expand-any and --single-line are for text and JSON",
        Advice::WriteTextOrRows => "--brief and --utf8 are for text format",
        Advice::WriteTable => "--flatten, --arrow-schema, --schema-only and --max-recursion are for Parquet and Arrow",
        Advice::WriteOneTable => "--skip, --limit and tables as input make one stream, with no shards",
        Advice::NameOneRelease => "--schema names more than one release",
        Advice::TakeColumnsFromTable => "--schema takes protobuf types, and this is a table",
        Advice::NameFolderForSources => "--to proto writes a folder",
        Advice::ExportElsewhere => "this would overwrite an input of --schema",
        _ => return None,
    })
}

pub fn wording(advice: &Advice) -> String {
    let fixed = match advice {
        Advice::RaiseLimit(Limit::Depth) => "raise it with --max-depth or Limits::with_max_depth",
        Advice::RaiseLimit(Limit::Size) => "raise it with --max-size or Limits::with_max_size",
        Advice::RaiseLimit(Limit::Expansion) => "raise it with --max-expansion or Limits::with_max_expansion",

        Advice::UseRelease(versions) => {
            return format!("in {}: pass --schema {}", versions.join(" and "), versions.last().unwrap_or(&""));
        }
        Advice::ExtendSchema => "add its file with --schema",
        Advice::SkipNumberedFields => "fields printed by number cannot be read back; --lenient skips them",

        Advice::NameType => "name the type with --type",
        Advice::NameTypeAndSchema => "name one with --type, and give --schema if it is not TensorFlow's",
        Advice::NameTypeOrDelimited => {
            "--type shows where it fails as one; length-delimited messages need --from delimited"
        }
        Advice::NameTypeToSeeDamage => "--type shows where it fails as one",
        Advice::NameTypeOfEmptyFile => "with --type it reads as a message with no field set",
        Advice::TryType(name) => return format!("this looks like {name}: try --type {name}"),
        Advice::UseOneType => "give inputs of one type at a time, or force one with --type",
        Advice::ReadAsSequenceExample => "if they are feature lists, pass --type SequenceExample",
        Advice::ReadAsHex => "hexadecimal digits need --from hex",
        Advice::ReadUntyped => "they can still be counted, verified, copied, and shown with --to hex",

        Advice::PickOneMessage => "pick one with --limit 1, after --skip or --where",
        Advice::WriteRecordsOrPickOne => "write tfrecord or delimited, or pick one with --limit 1",
        Advice::NameFilesIn(folder) => {
            return format!(
                "name the files in it, as in '{}'; `tfreflect info` lists them",
                folder.join("*").display()
            );
        }
        Advice::RescueRecords => "`tfreflect records rescue` saves the sound records",
        Advice::ReadTensors => "`tfreflect tensors` lists and prints them",
        Advice::ListFunctions => "`tfreflect model functions` lists them",

        Advice::ConvertTable => "`tfreflect cat` converts it to a TFRecord of Examples",
        Advice::LeaveOutFeatureOrRecord => "leave out the feature with --columns, or the record with --where",
        Advice::PickExampleColumns => {
            "rows come back only as Examples: pick columns of numbers, strings or lists of those with --columns"
        }
        Advice::PickFewerColumns => "pick the ones that are needed with --columns",
        Advice::GiveColumns => "select other records, or give the columns with --arrow-schema",

        Advice::NameFilesOrPickAll => "name the files in it, or leave out --where, --skip, --limit and --range",
        Advice::NameInputFormat => "--from names its format",
        Advice::Identify => "`tfreflect identify` says what it is",
        Advice::ListTensors => "`tfreflect tensors` lists what it holds",
        Advice::ListResources => "see `tfreflect model resources`",
        Advice::ListAllTags => "without --tag, all are listed",
        Advice::PickTags => "--tags picks one",
        Advice::LeaveOutTags => "leave out --tags",
        Advice::NameTensor => "give its NAME, or save all as .npz",

        Advice::WriteElsewhere => "write to another file; only `edit --in-place` changes an input",
        Advice::EditInPlace => "pass --in-place",
        Advice::Redirect => "give -o FILE, or redirect it",
        Advice::RedirectOrWriteHex => "give -o FILE, redirect it, or use --to hex",
        Advice::CompressAfterwards => "pipe it to gzip",
        Advice::PickOutputFormat => "--to picks another",
        Advice::NameMessageFormat => "give --to; `get --to binary` writes a field's bytes as they are",
        Advice::NameTensorFormat => "use .npy, .npz, .safetensors, .ckpt, .pb, .json or .txt, or give --to",
        Advice::SaveTensors => "`tfreflect tensors` saves tensors",
        Advice::UseConversion => "only `tfreflect cat` converts Parquet and Arrow, CSV and rows",
        Advice::WriteJson => "add --json",
        Advice::WriteText => "add --to text",
        Advice::WriteTfRecord => "write a TFRecord file, and convert that with `cat`",
        Advice::WriteTable => "add --to parquet or --to arrow",
        Advice::WriteOneTable => "give -o FILE",
        Advice::NameOutputFolder => "give -o FOLDER/",
        Advice::PrintInFull => "--full prints it whole",
        Advice::WriteTextOrRows => "`cat --to rows` gives JSON with text as text",
        Advice::ReadWithoutQuotes => {
            "a quote inside a cell is written twice; if quotes are plain text here, pass --no-quotes"
        }
        Advice::ReadArchive => "`tfreflect tensors` lists and converts what it holds",
        Advice::ReadAsRows => "if each line is a row of features, pass --from rows",
        Advice::NameDelimiter => "name the character between cells with --delimiter",
        Advice::IndexAgain => "`tfreflect records index` writes it again",

        Advice::TakeColumnsFromTable => "`cat --arrow-schema` takes the columns from one",
        Advice::NameSchemaFormat => "give --to proto, --to binpb or --to json-schema",
        Advice::NameSchemaFormatOrFolder => "give --to binpb, --to json-schema, or -o FOLDER for sources",
        Advice::NameFolderForSources => "give -o FOLDER",
        Advice::ExportElsewhere => "give another OUT",

        Advice::GiveOpList => "--ops takes the OpList of any other",
        Advice::StripDefaultAttrs => "`tfreflect model strip` removes it",
        Advice::CheckModel => "`tfreflect model check` lists every problem",
        Advice::GiveShape => "give its shape with --shape INPUT=SIZE,...",
        Advice::RenameTensors => "keep their keys, or tell them apart with --rename",
        Advice::NamePrefix => "give -o PREFIX, such as out/model",

        other => return other.to_string(),
    };
    fixed.to_owned()
}
