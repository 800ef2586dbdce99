//! `tfreflect edit`.

mod requests;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use tfreflect::input::{Format, Input, OutputOptions};
use tfreflect::records::Compression;
use tfreflect::tf::model::ModelFolder;
use tfreflect::{BoundPredicate, Document, Error, ErrorKind, MessageType, Remarks, Result, View};

use crate::context::{Context, Outcome};
use crate::flags::{InputFlags, OutputFlags, is_stdin};
use crate::term::Out;
use requests::{Edits, Requests};

#[derive(clap::Args)]
#[command(mut_arg("filter", |flag| flag.help("Edit only the records that match; the others pass through").requires("inputs")))]
#[command(mut_arg("skip", |flag| flag.help("Leave the first N records that match unedited").requires("inputs")))]
#[command(mut_arg("limit", |flag| flag.help("Edit no more than N records").requires("inputs")))]
pub struct Args {
    /// Files, globs, NAME@SHARDS, a SavedModel folder, or - [default: the empty message of --type]
    #[arg(value_name = "INPUT", required_unless_present = "ty")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    edits: Requests,
    /// Replace the input, whole or not at all
    #[arg(long, short = 'i', requires = "inputs", conflicts_with_all = ["output", "to", "json", "compression", "range"])]
    in_place: bool,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    output: OutputFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let (edits, remarks) = if args.inputs.is_empty() {
        let ty = context.schema.message(args.input.source.ty.as_deref().unwrap_or_default())?;
        let edits = args.edits.bind(&ty)?;
        let remarks = build(&args, &edits, &ty, context)?;
        (edits, remarks)
    } else {
        let mut input = open(&args, context)?;
        let edits = input.message_type_if_any()?.map(|ty| args.edits.bind(&ty)).transpose()?.unwrap_or_default();
        let written = edit_input(&args, &edits, &mut input, context)?;
        if written.is_some() && input.container().format() == Format::Text {
            context.remark("the text is printed anew, without any comments that it had");
        }
        context.remarks(&input.take_remarks());
        (edits, written.unwrap_or_default())
    };
    context.remarks(&remarks);
    edits.report(context);
    Ok(Outcome::Done)
}

/// Every record is read, since those that the flags do not pick pass through.
fn open(args: &Args, context: &Context) -> Result<Input> {
    let flags = InputFlags { filter: None, skip: None, limit: None, ..args.input.clone() };
    // To count matches, the picker must see the records in order.
    let threads = if args.input.skip.or(args.input.limit).is_some() { 1 } else { context.threads };
    flags.open(&args.inputs, &Context { threads, ..context.clone() })
}

/// `--where`, `--skip` and `--limit`.
struct Picker<'a> {
    flags: &'a InputFlags,
    predicate: Option<BoundPredicate>,
    matches: AtomicU64,
}

impl Picker<'_> {
    fn picks(&self, view: View<'_>, context: &Context) -> Result<bool> {
        if let Some(predicate) = &self.predicate
            && !predicate.matches(view).inspect(|&matches| context.filter.note(matches))?
        {
            return Ok(false);
        }
        let position = self.matches.fetch_add(1, Ordering::Relaxed).checked_sub(self.flags.skip.unwrap_or(0));
        Ok(position.is_some_and(|position| self.flags.limit.is_none_or(|limit| position < limit)))
    }
}

/// Starts from the empty message.
fn build(args: &Args, edits: &Edits<'_>, ty: &MessageType, context: &Context) -> Result<Remarks> {
    let mut document = Document::new(ty);
    edits.apply(&mut document)?;
    let options = args.output.options(OutputOptions::new(Format::Text))?;
    let mut out = args.output.create(&options, &[], context)?;
    let remarks = options.write(document.view(), &mut out)?;
    out.finish().map(|()| remarks)
}

/// The SavedModel folder that is the input. The file that TensorFlow loads, if it is replaced, stands for its folder,
/// whose fingerprint would go stale.
fn model_folder(args: &Args, input: &Input) -> Option<ModelFolder> {
    let path = input.paths().first().filter(|_| !input.is_stream())?;
    let folder = ModelFolder::at(path)?;
    let is_loaded = folder.message_files().next()?.file_name() == path.file_name();
    (path.is_dir() || args.in_place && is_loaded && folder.has_fingerprint()).then_some(folder)
}

/// `None` if nothing was written: an input is not replaced for the sake of no change.
fn edit_input(args: &Args, edits: &Edits<'_>, input: &mut Input, context: &Context) -> Result<Option<Remarks>> {
    if args.in_place && (input.paths().len() > 1 || is_stdin(input.path())) {
        return Err(Error::new(ErrorKind::Unsupported, "--in-place needs one file or folder as its input"));
    }
    let picker = Picker { flags: &args.input, predicate: args.input.predicate(input)?, matches: AtomicU64::new(0) };
    let is_needless = || args.in_place && edits.count() == 0;
    let edited = |input: &mut Input| {
        let mut document = input.read_document()?;
        if picker.picks(document.view(), context)? {
            edits.apply(&mut document).map_err(|error| error.in_file(input.path()))?;
        }
        Ok::<_, Error>(document)
    };
    let folder = model_folder(args, input);
    let destination =
        if args.in_place { folder.as_ref().map(ModelFolder::path) } else { args.output.destination.path() };
    if let (Some(folder), Some(destination), None) = (&folder, destination, args.output.format()?) {
        if args.output.options(OutputOptions::like(input.container()))?.compression() != Compression::None {
            let error = Error::new(ErrorKind::Unsupported, "a SavedModel's folder cannot be compressed");
            return Err(error.with_hint("for its message alone, name a file such as model.pb.gz"));
        }
        if !args.in_place && destination.canonicalize().ok() == Some(folder.path().canonicalize()?) {
            return Err(Error::new(ErrorKind::Unsupported, "the output would overwrite this input")
                .in_file(folder.path())
                .with_hint("pass --in-place"));
        }
        let model = edited(input)?;
        return (!is_needless()).then(|| folder.write(&model, destination)).transpose();
    }

    let options = args.output.options(OutputOptions::like(input.container()))?;
    let mut out =
        if args.in_place { Out::file(input.path())? } else { args.output.create(&options, input.paths(), context)? };
    let remarks = if input.is_stream() {
        options.rewrite(input, &mut out, |item| {
            let mut changed = None;
            if picker.picks(item.view()?, context)? {
                let mut document = item.document()?.clone();
                changed = edits.apply(&mut document)?.then_some(document);
            }
            edits.note_kinds(changed.as_ref().unwrap_or(item.document()?).view())?;
            Ok(changed)
        })?
    } else {
        options.write(edited(input)?.view(), &mut out)?
    };
    (!is_needless()).then(|| out.finish().map(|()| remarks)).transpose()
}
