//! Unknown fields as `protoc` reads them in order to print them.

use crate::wire::{Strictness, Token, Tokens};

/// How many levels of unknown bytes are shown as messages.
pub(super) const GUESSED_LEVELS: u32 = 10;

pub(super) fn guessed_tokens(bytes: &[u8]) -> Tokens<'_> {
    Tokens::new(bytes, Strictness::Wrapping)
}

/// Whether `bytes` are shown as a message when `levels` more may be.
pub(super) fn looks_like_message(bytes: &[u8], levels: u32) -> bool {
    if bytes.is_empty() || levels == 0 {
        return false;
    }
    let mut tokens = guessed_tokens(bytes);
    let mut groups = Vec::new();
    for (number, token) in &mut tokens {
        match token {
            Token::GroupStart if groups.len() < levels as usize => groups.push(number),
            Token::GroupEnd if groups.last() == Some(&number) => drop(groups.pop()),
            Token::GroupStart | Token::GroupEnd => return false,
            _ => {}
        }
    }
    tokens.is_at_end() && groups.is_empty()
}
