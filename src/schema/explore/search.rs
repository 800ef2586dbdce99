//! Symbols by a name that may be partial or misspelt.

use super::symbol::{Symbol, SymbolKind};
use crate::error::{Error, Result};
use crate::schema::Schema;
use crate::schema::model::field::Field;
use crate::schema::tables::{last_part, scope_of};

impl Schema {
    /// The types, fields, enum values, services and methods whose names are like `text`, best first.
    ///
    /// Case, underscores and spaces do not matter, and about one letter in four may be wrong. With a dot or a space in
    /// `text`, its words may also be spread over the full name.
    ///
    /// It computes an edit distance to every name in the schema.
    ///
    /// ```
    /// let found = tfreflect::Schema::tensorflow().search("resorce handle proto");
    /// assert_eq!(found[0].full_name(), "tensorflow.ResourceHandleProto");
    /// ```
    pub fn search(&self, text: &str) -> Vec<Symbol<'_>> {
        let query = folded(text);
        let words: Vec<Vec<u8>> = text.split(['.', ' ']).map(folded).filter(|word| !word.is_empty()).collect();
        let symbols =
            self.symbols().into_iter().filter(|symbol| symbol.kind() != SymbolKind::File && !symbol.is_implied());
        let mut found: Vec<_> =
            symbols.filter_map(|symbol| Some((likeness(&query, &words, symbol.full_name())?, symbol))).collect();
        found.sort_by_cached_key(|(likeness, symbol)| {
            let name = symbol.full_name();
            let is_core = symbol.file_name().starts_with("tensorflow/core/") && name.starts_with("tensorflow.");
            (*likeness, symbol.kind(), last_part(name).len(), !is_core, name.len(), name.to_owned())
        });
        found.into_iter().map(|(_, symbol)| symbol).collect()
    }

    /// Every message's field of this `.proto` or camelCase name, in order of the messages' names.
    ///
    /// ```
    /// let fields = tfreflect::Schema::tensorflow().fields_named("tensorContent")?;
    /// assert!(fields.iter().any(|field| field.to_string() == "tensorflow.TensorProto.tensor_content"));
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if no message has such a field, so the list is never empty.
    pub fn fields_named(&self, name: &str) -> Result<Vec<Field<'_>>> {
        let types = || self.tables.messages.iter().filter(|def| !def.is_map_entry);
        let mut fields: Vec<Field> = types().filter_map(|def| Some(Field::new(self, def.field_named(name)?))).collect();
        if fields.is_empty() {
            let names = types().flat_map(|def| &def.fields).map(|field| field.name.as_str());
            return Err(Error::not_found(format!("no message has a field `{name}`")).suggesting(name, names));
        }
        fields.sort_by_key(|field| &field.owner().full_name);
        Ok(fields)
    }
}

/// How much of a name the query accounts for, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MatchExtent {
    Whole,
    Start,
    Part,
    Spread,
}

/// The number of wrong letters, and the extent.
fn likeness(query: &[u8], words: &[Vec<u8>], full_name: &str) -> Option<(usize, MatchExtent)> {
    let name = folded(last_part(full_name));
    let in_name = wrong_letters(query, &name).map(|wrong| {
        if name.len().abs_diff(query.len()) <= wrong {
            (wrong, MatchExtent::Whole)
        } else if wrong_letters(query, &name[..query.len().min(name.len())]) == Some(wrong) {
            (wrong, MatchExtent::Start)
        } else {
            (wrong, MatchExtent::Part)
        }
    });
    // The name itself must have one of the words, or every field of a matching type would match too.
    let is_spread = words.len() > 1 && words.iter().any(|word| wrong_letters(word, &name).is_some());
    let spread = is_spread.then(|| {
        let whole = [folded(scope_of(full_name)), name].concat();
        let wrong = words.iter().map(|word| wrong_letters(word, &whole)).sum::<Option<usize>>()?;
        let is_suffix = whole.ends_with(query) && words.last() == Some(&folded(last_part(full_name)));
        Some((wrong, if is_suffix { MatchExtent::Whole } else { MatchExtent::Spread }))
    });
    in_name.into_iter().chain(spread.flatten()).min()
}

fn folded(text: &str) -> Vec<u8> {
    text.bytes().filter(|b| !b"_.- ".contains(b)).map(|b| b.to_ascii_lowercase()).collect()
}

/// The fewest insertions, deletions, substitutions and swaps that make `word` a part of `name`, if they are few.
fn wrong_letters(word: &[u8], name: &[u8]) -> Option<usize> {
    let allowed = ((word.len().max(1) - 1) / 4).min(3);
    if word.is_empty() || word.len() > name.len() + allowed {
        return None;
    }
    // Each row is for one more letter of the word. The first is all zeros, since a match may start anywhere.
    let [mut older, mut previous, mut row] = std::array::from_fn(|_| vec![0; name.len() + 1]);
    for (i, &letter) in word.iter().enumerate() {
        row[0] = i + 1;
        for (j, &other) in name.iter().enumerate() {
            row[j + 1] = (previous[j] + usize::from(letter != other)).min(previous[j + 1] + 1).min(row[j] + 1);
            if i > 0 && j > 0 && letter == name[j - 1] && other == word[i - 1] {
                row[j + 1] = row[j + 1].min(older[j - 1] + 1);
            }
        }
        (older, previous, row) = (previous, row, older);
    }
    previous.into_iter().min().filter(|&wrong| wrong <= allowed)
}
