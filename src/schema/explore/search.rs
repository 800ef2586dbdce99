//! Symbols by a name that may be partial or misspelt, or by words of their descriptions.

use foldhash::HashSet;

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
        self.matching_names(text).into_iter().map(|(_, symbol)| symbol).collect()
    }

    /// Best first, each with its number of wrong letters.
    fn matching_names(&self, text: &str) -> Vec<(usize, Symbol<'_>)> {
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
        found.into_iter().map(|((wrong, _), symbol)| (wrong, symbol)).collect()
    }

    /// What [`Schema::search`] finds, and what has the words of `text` in its
    /// [description](crate::schema::Declaration::description).
    ///
    /// Each word must start a word of the description, or be in the symbol's own name. Case and order do not matter, and
    /// about one letter in four may be wrong, though not the first. Names go before descriptions, but a description spelt as
    /// `text` is goes before a name that is not.
    ///
    /// It also reads every comment and description of the schema.
    ///
    /// ```
    /// let found = tfreflect::Schema::tensorflow().search_with_descriptions("stereo");
    /// assert_eq!(found[0].full_name(), "tensorflow.Summary.Audio.num_channels");
    /// ```
    pub fn search_with_descriptions(&self, text: &str) -> Vec<Symbol<'_>> {
        let mut found = self.matching_names(text);
        found.extend(self.matching_descriptions(text));
        found.sort_by_key(|&(wrong, _)| wrong > 0);
        let mut seen = HashSet::default();
        found.retain(|(_, symbol)| seen.insert(symbol.full_name().to_owned()));
        found.into_iter().map(|(_, symbol)| symbol).collect()
    }

    /// Best first, each with its number of wrong letters.
    fn matching_descriptions(&self, text: &str) -> Vec<(usize, Symbol<'_>)> {
        let query = words_of(text);
        let mut found = Vec::new();
        for symbol in self.symbols() {
            if symbol.kind() != SymbolKind::File
                && let Some(description) = symbol.description()
                && let Some(wrong) = wrong_letters_in_prose(&query, &description, last_part(symbol.full_name()))
            {
                found.push((wrong, description.len(), symbol));
            }
        }
        // The shorter a description, the likelier that the words are its subject.
        found.sort_by_key(|&(wrong, length, _)| (wrong, length));
        found.into_iter().map(|(wrong, _, symbol)| (wrong, symbol)).collect()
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

/// Over all words of `query`, if each is in the description or the name, and one at least is in the description.
fn wrong_letters_in_prose(query: &[String], description: &str, name: &str) -> Option<usize> {
    let prose = words_of(description);
    let name = name.to_lowercase();
    let mut wrong = None;
    for wanted in query {
        let alike = prose.iter().filter(|word| word.chars().next() == wanted.chars().next());
        let starts = alike.map(|word| &word.as_bytes()[..word.len().min(wanted.len())]);
        match starts.filter_map(|start| wrong_letters(wanted.as_bytes(), start)).min() {
            Some(more) => wrong = Some(wrong.unwrap_or(0) + more),
            None if name.contains(wanted) => {}
            None => return None,
        }
    }
    wrong
}

fn words_of(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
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
