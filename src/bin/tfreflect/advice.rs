//! The library's advice, in the command's own words.

use std::fmt;

use tfreflect::{Advice, Error, Limit, Remark};

/// What the command can say. Errors and remarks of the library go through this, and not straight through `Display`.
pub trait InFlags {
    /// As it displays, but with advice that names flags and subcommands in place of Rust functions.
    fn in_flags(&self) -> String;
}

impl InFlags for Error {
    fn in_flags(&self) -> String {
        match self.advice() {
            Some(advice) => self.clone().with_hint(wording(advice)).to_string(),
            None => self.to_string(),
        }
    }
}

impl InFlags for Remark {
    fn in_flags(&self) -> String {
        match self.advice() {
            Some(advice) => self.clone().with_advice(Advice::Text(wording(advice))).to_string(),
            None => self.to_string(),
        }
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

fn wording(advice: &Advice) -> String {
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
        Advice::GiveColumns => "select other records, or give the columns with --arrow-schema",

        other => return other.to_string(),
    };
    fixed.to_owned()
}
