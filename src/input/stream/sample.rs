//! The first messages of a file, and the type that they show.

use super::pieces::Piece;
use super::shard::Origin;
use super::syntax::{syntax_error, truncated_if_cut};
use crate::error::Result;
use crate::format::lowercase_name;
use crate::input::detect::Verdict;
use crate::schema::{MessageType, Schema};

/// How much of a file its type is told from.
pub(super) const SAMPLE_BYTES: usize = 4 << 20;
pub(super) const SAMPLE_RECORDS: usize = 32;

#[derive(Default)]
pub(in crate::input) struct Sample {
    pub(super) messages: Vec<Piece>,
    /// Whether a single message was read only as far as [`SAMPLE_BYTES`] or so.
    pub(super) is_partial: bool,
}

impl Sample {
    /// The types that fit, and the one that is sure or else why none is.
    pub(in crate::input) fn tell_type(
        &self,
        schema: &Schema,
        origin: &Origin,
    ) -> (Vec<MessageType>, Result<MessageType>) {
        let container = origin.container;
        let most = if container.is_stream { usize::MAX } else { SAMPLE_BYTES };
        let heads: Vec<&[u8]> = self.messages.iter().map(|piece| &piece.bytes[..piece.bytes.len().min(most)]).collect();
        let verdict = Verdict::on(schema, container.format, &heads, &lowercase_name(&origin.path));
        let candidates = verdict.candidates.clone();
        let ty = verdict.into_type(container, &heads);
        if ty.is_err() && !self.is_partial {
            // No type could mend these.
            for piece in &self.messages {
                if let Some(error) = syntax_error(container.format, &piece.bytes, schema.limits()) {
                    let error = truncated_if_cut(container, &piece.bytes, schema.limits(), error);
                    return (candidates, Err(piece.locate(container, error)));
                }
            }
        }
        (candidates, ty)
    }
}
