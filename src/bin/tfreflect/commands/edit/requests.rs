//! `--set`, `--push` and `--clear`, from the command line to a document.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};
use tfreflect::{BoundPath, Document, FieldPath, Kind, MessageType, Result, Text, View};

use crate::context::Context;
use crate::flags::counted;
use crate::term::{blame, inert};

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
pub struct Requests(Vec<(Verb, &'static str, String)>);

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

impl Requests {
    pub fn bind(&self, ty: &MessageType) -> Result<Edits<'_>> {
        let mut edits = Vec::new();
        for &(verb, flag, ref text) in &self.0 {
            let flag = format!("--{flag}");
            let parsed = match verb {
                Verb::Clear => FieldPath::parse(text).map(|path| (path, "")),
                Verb::Set | Verb::Push => FieldPath::parse_assignment(text),
            };
            let (path, value) = parsed.and_then(|(path, value)| Ok((path.bind(ty)?, value))).map_err(blame(&flag))?;
            let makes_feature = !matches!(verb, Verb::Clear) && text.trim_start().starts_with('@');
            edits.push(Edit {
                verb,
                flag,
                path,
                value,
                count: AtomicUsize::new(0),
                kinds: makes_feature.then(Mutex::default),
            });
        }
        Ok(Edits(edits))
    }
}

/// The requests, bound to a type, and what they have done so far on any thread.
#[derive(Default)]
pub struct Edits<'a>(Vec<Edit<'a>>);

struct Edit<'a> {
    verb: Verb,
    flag: String,
    path: BoundPath,
    value: &'a str,
    count: AtomicUsize,
    /// For a feature, the kinds that it has in the output. A record that lacked it gives it the kind of the value.
    kinds: Option<Mutex<Vec<Kind>>>,
}

impl Edits<'_> {
    /// Whether anything changed.
    pub fn apply(&self, document: &mut Document) -> Result<bool> {
        let mut is_changed = false;
        for edit in &self.0 {
            let count = match edit.verb {
                Verb::Set => document.set(&edit.path, Text(edit.value)),
                Verb::Push => document.push(&edit.path, Text(edit.value)),
                Verb::Clear => document.clear(&edit.path),
            };
            let count = count.map_err(blame(&edit.flag))?;
            edit.count.fetch_add(count, Ordering::Relaxed);
            is_changed |= count > 0;
        }
        Ok(is_changed)
    }

    /// Looks at a record of the output, edited or not.
    pub fn note_kinds(&self, record: View<'_>) -> Result<()> {
        for edit in &self.0 {
            let Some(kinds) = &edit.kinds else { continue };
            for kind in edit.path.select(record)?.iter().filter_map(|hit| Some(hit.field()?.kind())) {
                kinds.lock().into_iter().filter(|kinds| !kinds.contains(&kind)).for_each(|mut kinds| kinds.push(kind));
            }
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|edit| edit.count.load(Ordering::Relaxed)).sum()
    }

    pub fn report(self, context: &Context) {
        let total = self.count();
        for Edit { flag, path, count, kinds, .. } in self.0 {
            let path = inert(&path.to_string()).into_owned();
            if count.into_inner() == 0 {
                context.remark(format_args!("{flag} `{path}` matched nothing"));
            }
            let kinds = kinds.and_then(|kinds| kinds.into_inner().ok()).unwrap_or_default();
            let mut kinds: Vec<String> = kinds.iter().map(Kind::to_string).collect();
            kinds.sort();
            if kinds.len() > 1 {
                let advice = if kinds == ["float", "int64"] { "; for a float, write 5.0 rather than 5" } else { "" };
                let kinds = kinds.join(" in some records and ");
                context.remark(format_args!("`{path}` is now {kinds} in others{advice}"));
            }
        }
        context.remark(counted(total as u64, "change"));
    }
}
