//! `tfreflect edit`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};
use tfreflect::input::{Format, Input, OutputOptions};
use tfreflect::tf::model::ModelFolder;
use tfreflect::{
    BoundPath, Document, Error, ErrorKind, FieldPath, MessageType, Predicate, Remarks, Result, Text, View,
};

use crate::common::{InputFlags, Out, OutputFlags, counted, inert, is_stdin};
use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Files, globs, NAME@SHARDS, a SavedModel folder, or - [default: the empty message of --type]
    #[arg(value_name = "INPUT", required_unless_present = "ty")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    edits: Requests,
    /// Replace the input, whole or not at all
    #[arg(long, short = 'i', requires = "inputs", conflicts_with_all = ["output", "to", "json", "compression", "skip", "limit", "range"])]
    in_place: bool,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    output: OutputFlags,
}

#[derive(Clone, Copy)]
enum Verb {
    Set,
    Push,
    Clear,
}

const VERBS: [(Verb, &str, &str, &str); 3] = [
    (Verb::Set, "set", "PATH=VALUE", "Set every place that PATH names; VALUE is in text format"),
    (Verb::Push, "push", "PATH=VALUE", "Append to every list or map that PATH names"),
    (Verb::Clear, "clear", "PATH", "Unset or remove all that PATH matches"),
];

/// The edits in the order given, which derived arguments would lose.
struct Requests(Vec<(Verb, &'static str, String)>);

impl clap::Args for Requests {
    fn augment_args(command: Command) -> Command {
        command.args(VERBS.map(|(_, flag, value, help)| {
            Arg::new(flag).long(flag).value_name(value).help(help).action(ArgAction::Append)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Requests {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut requests = Vec::new();
        for (verb, flag, ..) in VERBS {
            let given = matches
                .indices_of(flag)
                .into_iter()
                .flatten()
                .zip(matches.get_many::<String>(flag).into_iter().flatten());
            requests.extend(given.map(|(position, text)| (position, (verb, flag, text.clone()))));
        }
        requests.sort_by_key(|&(position, _)| position);
        Ok(Requests(requests.into_iter().map(|(_, request)| request).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|requests| *self = requests)
    }
}

struct Edit<'a> {
    verb: Verb,
    flag: &'static str,
    path: BoundPath,
    value: &'a str,
    count: AtomicUsize,
}

impl Requests {
    fn bind(&self, ty: &MessageType) -> Result<Vec<Edit<'_>>> {
        let mut edits = Vec::new();
        for &(verb, flag, ref text) in &self.0 {
            let (path, value) = match verb {
                Verb::Clear => (FieldPath::parse(text)?, ""),
                Verb::Set | Verb::Push => FieldPath::parse_assignment(text)?,
            };
            edits.push(Edit { verb, flag, path: path.bind(ty)?, value, count: AtomicUsize::new(0) });
        }
        Ok(edits)
    }
}

/// Whether anything changed.
fn apply(edits: &[Edit<'_>], document: &mut Document) -> Result<bool> {
    let mut is_changed = false;
    for edit in edits {
        let count = match edit.verb {
            Verb::Set => document.set(&edit.path, Text(edit.value)),
            Verb::Push => document.push(&edit.path, Text(edit.value)),
            Verb::Clear => document.clear(&edit.path),
        }?;
        edit.count.fetch_add(count, Ordering::Relaxed);
        is_changed |= count > 0;
    }
    Ok(is_changed)
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    // Here `--where` picks the records to edit, and the others pass through.
    let flags = InputFlags { filter: None, ..args.input.clone() };
    let mut input = (!args.inputs.is_empty()).then(|| flags.open(&args.inputs, context)).transpose()?;
    let ty = input.as_ref().map_or_else(|| given_type(&args, context).map(Some), Input::message_type_if_any)?;
    let edits = ty.map_or(Ok(Vec::new()), |ty| args.edits.bind(&ty))?;
    let remarks = match &mut input {
        Some(input) => edit_input(&args, &edits, input, context)?,
        None => build(&args, &edits, context)?,
    };
    input.iter_mut().for_each(|input| context.remarks(&input.take_remarks()));
    context.remarks(&remarks);
    if input.is_some_and(|input| input.container().format() == Format::Text && !input.is_stream()) {
        context.remark("the text is printed anew, without any comments that it had");
    }
    let mut total = 0;
    for edit in edits {
        let count = edit.count.into_inner();
        if count == 0 {
            context.remark(format_args!("--{} `{}` matched nothing", edit.flag, inert(&edit.path.to_string())));
        }
        total += count as u64;
    }
    context.remark(counted(total, "change"));
    Ok(Outcome::Done)
}

fn given_type(args: &Args, context: &Context) -> Result<MessageType> {
    context.schema.message(args.input.source.ty.as_deref().unwrap_or_default())
}

/// Starts from the empty message.
fn build(args: &Args, edits: &[Edit<'_>], context: &Context) -> Result<Remarks> {
    let mut document = Document::new(&given_type(args, context)?);
    apply(edits, &mut document)?;
    let options = args.output.options(OutputOptions::new(Format::Text))?;
    let mut out = args.output.create(&options, &[], context)?;
    let remarks = options.write(document.view(), &mut out)?;
    out.finish().map(|()| remarks)
}

/// The SavedModel folder that is the input. A model's file that is replaced stands for its folder, whose fingerprint
/// would go stale.
fn model_folder(args: &Args, input: &Input) -> Option<ModelFolder> {
    let path = args.inputs.first().filter(|_| !input.is_stream())?;
    ModelFolder::at(path).filter(|folder| path.is_dir() || args.in_place && folder.has_fingerprint())
}

fn edit_input(args: &Args, edits: &[Edit<'_>], input: &mut Input, context: &Context) -> Result<Remarks> {
    if args.in_place && (input.paths().len() > 1 || is_stdin(input.path())) {
        return Err(Error::new(ErrorKind::Unsupported, "--in-place needs one file or folder as its input"));
    }
    let predicate = args.input.filter.as_deref().map(Predicate::parse).transpose()?.zip(input.message_type_if_any()?);
    let predicate = predicate.map(|(predicate, ty)| predicate.bind(&ty)).transpose()?;
    let is_picked = |view: View<'_>| {
        predicate
            .as_ref()
            .map_or(Ok(true), |predicate| predicate.matches(view).inspect(|&matches| context.filter.note(matches)))
    };
    let edited = |input: &mut Input| {
        let mut document = input.document()?;
        if is_picked(document.view())? {
            apply(edits, &mut document).map_err(|error| error.in_file(input.path()))?;
        }
        Ok::<_, Error>(document)
    };
    let folder = model_folder(args, input);
    let destination =
        if args.in_place { folder.as_ref().map(ModelFolder::path) } else { args.output.destination.path() };
    if let (Some(folder), Some(destination), None) = (&folder, destination, args.output.format()?) {
        if !args.in_place && destination.canonicalize().ok() == Some(folder.path().canonicalize()?) {
            return Err(Error::new(ErrorKind::Unsupported, "the output would overwrite this input")
                .in_file(folder.path())
                .with_hint("pass --in-place"));
        }
        return folder.write(&edited(input)?, destination);
    }

    let options = args.output.options(OutputOptions::like(input.container()))?;
    let mut out =
        if args.in_place { Out::file(input.path())? } else { args.output.create(&options, input.paths(), context)? };
    let remarks = if input.is_stream() {
        options.rewrite(input, &mut out, |item| {
            if !is_picked(item.view()?)? {
                return Ok(None);
            }
            let mut document = item.document()?.clone();
            Ok(apply(edits, &mut document)?.then_some(document))
        })?
    } else {
        options.write(edited(input)?.view(), &mut out)?
    };
    out.finish()?;
    Ok(remarks)
}
