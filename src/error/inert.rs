//! Text that a terminal only shows.

use std::fmt::{self, Write};

use crate::location::drives_terminals;

/// Text from a user's file, with nothing left in it that a terminal would act on.
pub(crate) struct Inert<'a>(pub(crate) &'a str);

impl fmt::Display for Inert<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for character in self.0.chars() {
            if drives_terminals(character) {
                write!(f, "{}", character.escape_default())?;
            } else {
                f.write_char(character)?;
            }
        }
        Ok(())
    }
}
