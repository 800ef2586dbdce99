//! Writing an input's messages in another format.

use std::path::Path;

use super::comments::DroppedComments;
use crate::atomic_file::descriptor_at;
use crate::error::{Advice, Result};
use crate::format::Format;
use crate::input::{Input, Query};
use crate::output::{Destination, OutputOptions};
use crate::remark::{Remark, RemarkKind};
use crate::storage::FileSystem;

/// Writes the wanted messages of `paths` to `destination`, as text format unless that says otherwise.
///
/// It uses all cores and constant memory. Records that stay binary keep their bytes, and are parsed only if the query
/// has a type or a predicate. What the format cannot carry is a remark, and so are comments that a file does not get.
/// See the [module](super) for an example.
///
/// # Errors
///
/// Fails as [`Query::open`], [`Destination::create`] and [`OutputOptions::copy`] do, and if the destination's format
/// holds no messages or has no use for its printing options.
pub fn copy(paths: &[impl AsRef<Path>], query: &Query, destination: Destination<'_>) -> Result<()> {
    copy_input(query.open(paths)?, query, destination)
}

pub(super) fn copy_input(input: Input, query: &Query, destination: Destination<'_>) -> Result<()> {
    let options = destination.message_options(OutputOptions::new(Format::Text))?;
    let has_no_format = destination.message_format()?.is_none();
    let path = destination.path().map(Path::to_owned);
    // Records that are only copied need no type, but one that is given is held to.
    let keeps_binary = options.format().is_binary() || options.format() == Format::Hex;
    let mut input = input.with_parsing(!keeps_binary || query.given_type().is_some());
    let is_stored = destination.is_stored();
    let mut out = destination.create_for(&options, input.paths(), query)?;
    let comments = DroppedComments::default();
    let copied = options.rewrite(&mut input, &mut out, |item| {
        if is_stored {
            comments.note(item);
        }
        Ok(None)
    });
    let written = copied.and_then(|remarks| out.finish().map(|()| remarks));
    query.say_all(input.take_remarks());
    query.say_all(written?);
    comments.tell(query);
    if has_no_format && path.is_some_and(|path| FileSystem::local().is_file(&path) && descriptor_at(&path).is_none()) {
        let remark = Remark::new(RemarkKind::Doubt, "the output's name suggests no format, so it is text format");
        query.say(remark.with_advice(Advice::PickOutputFormat));
    }
    Ok(())
}
