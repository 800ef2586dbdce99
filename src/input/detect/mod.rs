//! Telling the type of some messages from evidence.
//!
//! Each type earns credit for what it explains and doubt for what it does not. A type is named only if it has enough
//! credit, little doubt, and a lead over the rest; types that are saved as files have a head start.

mod binary;
mod evidence;
mod known;
mod outline;

use std::cmp::Reverse;

use evidence::Evidence;
pub(super) use outline::TextOutline;

use super::sniff::container::is_wire;
use super::sniff::prefixed::could_be_delimited;
use crate::error::{Advice, Error, ErrorKind, Result};
use crate::format::{Container, Format, hex};
use crate::schema::{MessageDef, MessageType, Schema};
use crate::text::{line_end, without_bom};

/// The score from which a saved type is named without a look at the others.
const CONCLUSIVE: i32 = 40;
/// The score from which a type is named if it is a saved one or the names are there to see, and from which any is.
const ENOUGH_IF_LIKELY: i32 = 9;
const ENOUGH: i32 = 15;
/// What being saved as files is worth, and how far the winner must be ahead after that.
const HEAD_START: i32 = 3;
const LEAD: i32 = 3;
/// The score below which a message has shown no more than a name, or a string and a number or two.
const PLAIN: i32 = 6;
const MOST_CANDIDATES: usize = 8;

/// Messages, made ready to be weighed against many types.
enum Sample<'a> {
    Binary(Vec<std::borrow::Cow<'a, [u8]>>),
    Named { outlines: Vec<TextOutline<'a>>, is_json: bool },
}

impl<'a> Sample<'a> {
    fn new(format: Format, messages: &[&'a [u8]]) -> Self {
        let is_json = format != Format::Text;
        match format {
            Format::Hex => {
                let whole_digits =
                    |text| hex::decode(text).or_else(|_| hex::decode(&text[..text.len().saturating_sub(1)]));
                Sample::Binary(messages.iter().filter_map(|&text| Some(whole_digits(text).ok()?.into())).collect())
            }
            _ if format.is_binary() => Sample::Binary(messages.iter().map(|&bytes| bytes.into()).collect()),
            _ => Sample::Named {
                outlines: messages.iter().map(|text| TextOutline::of(text, is_json)).collect(),
                is_json,
            },
        }
    }

    fn weigh(&self, schema: &Schema, def: &MessageDef) -> Evidence {
        match self {
            Sample::Binary(messages) => binary::weigh(schema, def, messages),
            Sample::Named { outlines, is_json } => {
                let mut evidence = Evidence::default();
                for outline in outlines.iter() {
                    outline.weigh(schema, def, *is_json, &mut evidence);
                }
                evidence
            }
        }
    }
}

/// Whether little in the message speaks against `ty`.
pub(super) fn fits(ty: &MessageType, format: Format, message: &[u8]) -> bool {
    let evidence = Sample::new(format, &[message]).weigh(ty.schema(), ty.def());
    !evidence.has_stray_root && evidence.doubt * 4 <= evidence.credit
}

/// The other type of the same short name that a text fits best, if it fits one without fault and `ty` does not.
pub(super) fn fitting_namesake(ty: &MessageType, format: Format, message: &[u8]) -> Option<MessageType> {
    let schema = ty.schema();
    let sample = Sample::new(format, &[message]);
    if matches!(sample, Sample::Binary(_)) || sample.weigh(schema, ty.def()).doubt == 0 {
        return None;
    }
    let weighed = ty.namesakes().map(|def| (def, sample.weigh(schema, def)));
    let fitting = weighed.filter(|(_, evidence)| evidence.doubt == 0 && evidence.credit > 0);
    fitting.min_by_key(|(_, evidence)| Reverse(evidence.credit)).map(|(def, _)| schema.message_type(def.id))
}

struct Candidate<'a> {
    def: &'a MessageDef,
    score: i32,
    /// Whether its doubt is small beside its credit.
    is_sound: bool,
    is_flawless: bool,
    hides_message: bool,
    /// The parts of names that its files go by, if it is a saved type.
    file_names: Option<&'static [&'static str]>,
}

impl Candidate<'_> {
    fn rank(&self) -> i32 {
        self.score + if self.file_names.is_some() { HEAD_START } else { 0 }
    }

    /// Whether there is reason to offer it: much speaks for it, or it explains all of the little that is there.
    fn has_evidence(&self) -> bool {
        self.is_sound && self.score >= ENOUGH_IF_LIKELY || self.is_flawless && !self.hides_message
    }

    fn is_wider_than(&self, other: &Candidate<'_>) -> bool {
        self.score <= other.score && known::WIDER.contains(&(&self.def.full_name, &other.def.full_name))
    }
}

/// What the evidence comes to.
pub(super) struct Verdict {
    pub(super) ty: Option<MessageType>,
    /// Best first.
    pub(super) candidates: Vec<MessageType>,
    /// Whether the messages are so plain that any list of the types that fit would be arbitrary.
    fits_too_many: bool,
}

impl Verdict {
    /// `file_name` is in lower case, and only breaks ties.
    pub(super) fn on(schema: &Schema, format: Format, messages: &[&[u8]], file_name: &str) -> Verdict {
        let verdict = Verdict::on_all(schema, format, messages, file_name);
        if verdict.ty.is_some() || messages.len() < 2 {
            return verdict;
        }
        // A few stray records must not hide the type of the rest: then they could not be reported.
        let mut parts = messages.chunks(messages.len().div_ceil(4));
        let Some(ty) = parts.find_map(|part| Verdict::on_all(schema, format, part, "").ty) else { return verdict };
        let most: Vec<&[u8]> = messages.iter().copied().filter(|message| fits(&ty, format, message)).collect();
        if 2 * most.len() < messages.len() { verdict } else { Verdict::on_all(schema, format, &most, file_name) }
    }

    fn on_all(schema: &Schema, format: Format, messages: &[&[u8]], file_name: &str) -> Verdict {
        let sample = Sample::new(format, messages);
        let sure = |def: &MessageDef| Verdict {
            ty: Some(schema.message_type(def.id)),
            candidates: Vec::new(),
            fits_too_many: false,
        };
        if let Some(declared) =
            messages.first().filter(|_| format == Format::Text).and_then(|text| declared(schema, text))
            && sample.weigh(schema, declared.def()).score() >= 0
        {
            return sure(declared.def());
        }
        if let Sample::Named { outlines, is_json: true } = &sample
            && outlines.first().is_some_and(|outline| outline.has("@type"))
            && let Some(any) = schema.def_named("google.protobuf.Any")
        {
            return sure(any);
        }
        let weigh = |def, file_names| {
            let evidence = sample.weigh(schema, def);
            let tolerance = match (&sample, evidence.has_stray_root) {
                (Sample::Binary(_), true) => 8,
                (Sample::Binary(_), false) => 4,
                (Sample::Named { .. }, true) => 3,
                (Sample::Named { .. }, false) => 2,
            };
            let is_sound = evidence.doubt * tolerance <= evidence.credit;
            let is_flawless = evidence.doubt == 0;
            (evidence.credit > evidence.doubt).then(|| Candidate {
                def,
                score: evidence.score(),
                is_sound,
                is_flawless,
                hides_message: evidence.hides_message,
                file_names,
            })
        };
        let saved = known::SAVED.iter().filter_map(|&(name, files)| weigh(schema.def_named(name)?, Some(files)));
        let mut candidates: Vec<Candidate<'_>> = saved.collect();
        if !candidates.iter().any(|candidate| candidate.score >= CONCLUSIVE && candidate.is_flawless) {
            let is_other =
                |def: &&MessageDef| !def.is_map_entry && known::SAVED.iter().all(|(name, _)| *name != def.full_name);
            candidates.extend(schema.tables().messages.iter().filter(is_other).filter_map(|def| weigh(def, None)));
        }
        candidates.sort_by_key(|candidate| Reverse(candidate.rank()));
        match winner(&candidates, file_name, matches!(sample, Sample::Named { .. })) {
            Some(winner) => sure(winner.def),
            None => {
                let floor = candidates.first().map_or(0, |best| best.score - HEAD_START - LEAD);
                candidates.retain(|candidate| candidate.has_evidence() && candidate.score >= floor);
                let is_plain = candidates.iter().all(|candidate| candidate.score < PLAIN);
                let fits_too_many = is_plain && candidates.len() > MOST_CANDIDATES;
                // Being saved as files is then all that sets a type apart.
                candidates.retain(|candidate| !fits_too_many || candidate.file_names.is_some());
                candidates.truncate(MOST_CANDIDATES);
                let candidates = candidates.iter().map(|candidate| schema.message_type(candidate.def.id));
                Verdict { ty: None, candidates: candidates.collect(), fits_too_many }
            }
        }
    }

    /// The type, or an error that says why there is none.
    pub(super) fn into_type(self, container: Container, messages: &[&[u8]]) -> Result<MessageType> {
        if let Some(ty) = self.ty {
            return Ok(ty);
        }
        let ambiguous = |reason: &str| Error::new(ErrorKind::Ambiguous, reason).with_advice(Advice::NameType);
        let is_protobuf = !container.format.is_binary() || messages.iter().all(|bytes| is_wire(bytes));
        let names: Vec<&str> = self.candidates.iter().map(MessageType::full_name).collect();
        Err(match (&names[..], container.is_stream) {
            _ if messages.is_empty() => ambiguous("there are no records to tell a type from"),
            (_, true) if !is_protobuf => {
                Error::mismatch("the records are not protobuf messages").with_advice(Advice::ReadUntyped)
            }
            _ if self.fits_too_many && is_protobuf => {
                ambiguous("the type is ambiguous: many types fit so plain a message")
            }
            ([], false) if !is_protobuf => {
                let advice = if could_be_delimited(messages[0]) {
                    Advice::NameTypeOrDelimited
                } else {
                    Advice::NameTypeToSeeDamage
                };
                Error::malformed("this is neither a sound protobuf message nor a known container").with_advice(advice)
            }
            ([], _)
                if container.format == Format::Text
                    && hex::decode(messages[0]).is_ok_and(|bytes| !bytes.is_empty()) =>
            {
                Error::not_found("no type of the schema fits").with_advice(Advice::ReadAsHex)
            }
            ([], _) => Error::not_found("no type of the schema fits").with_advice(Advice::NameTypeAndSchema),
            ([only], _) => ambiguous(&format!("the type is unsure: it may be {only}")),
            (names, _) => {
                let more = if names.len() == MOST_CANDIDATES { " or another" } else { "" };
                ambiguous(&format!("the type is ambiguous: it may be {}{more}", names.join(", ")))
            }
        })
    }
}

/// The candidate that the evidence, or failing that the file's name, singles out. They are sorted by rank.
fn winner<'a, 'b>(candidates: &'a [Candidate<'b>], file_name: &str, has_names: bool) -> Option<&'a Candidate<'b>> {
    let best = candidates.first()?;
    let close: Vec<&Candidate<'_>> = candidates.iter().take_while(|other| other.rank() + LEAD > best.rank()).collect();
    let close: Vec<&Candidate<'_>> =
        close.iter().filter(|wide| !close.iter().any(|narrow| wide.is_wider_than(narrow))).copied().collect();
    if let [only] = close[..] {
        let enough = if only.file_names.is_some() || has_names { ENOUGH_IF_LIKELY } else { ENOUGH };
        // One name is enough if no other type has it.
        let is_unrivalled = has_names && candidates.iter().filter(|other| other.score >= only.score).count() == 1;
        if only.is_sound && (only.score >= enough || is_unrivalled && only.is_flawless && only.file_names.is_some()) {
            return Some(only);
        }
    }
    let is_named =
        |candidate: &Candidate<'_>| candidate.file_names.into_iter().flatten().any(|part| file_name.contains(part));
    let mut named = close.into_iter().filter(|candidate| candidate.is_flawless && is_named(candidate));
    named.next().filter(|_| named.next().is_none())
}

/// The type that a `# proto-message:` comment at the top of a text names.
fn declared(schema: &Schema, text: &[u8]) -> Option<MessageType> {
    let end = line_end(text);
    let lines =
        without_bom(text).split(|&byte| byte == end).take(100).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let mut comments = lines.map_while(|line| line.strip_prefix(b"#"));
    let name = comments.find_map(|comment| comment.trim_ascii().strip_prefix(b"proto-message:"))?;
    schema.message(std::str::from_utf8(name.trim_ascii()).ok()?).ok()
}
