//! "Did you mean": the name nearest to a misspelt one.

use std::fmt;

use super::{Advice, Error, Result};

impl Error {
    /// Advises the candidate nearest to a misspelt name, if any is near.
    pub(crate) fn suggesting<'a>(self, wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(wrong, candidates) {
            Some(name) => self.with_advice(Advice::DidYouMean(name.to_owned())),
            None => self,
        }
    }
}

/// The candidate nearest to `wrong`, ignoring case and underscores, if any is near enough to be what was meant.
pub(crate) fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |name: &str| name.chars().filter(|&c| c != '_').take(200).collect::<String>().to_lowercase();
    let wrong = fold(wrong);
    candidates
        .into_iter()
        .filter_map(|candidate| {
            let folded = fold(candidate);
            let distance = strsim::osa_distance(&wrong, &folded);
            let is_part = wrong.len().min(folded.len()) >= 3 && (folded.contains(&wrong) || wrong.contains(&folded));
            (distance <= wrong.len().div_ceil(3) || is_part).then_some((distance, candidate))
        })
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// The one of `all` that displays as `name`. `what` says what they are.
pub(crate) fn named<T: fmt::Display>(what: &str, name: &str, all: impl IntoIterator<Item = T>) -> Result<T> {
    let mut names = Vec::new();
    for value in all {
        match value.to_string() {
            shown if shown == name => return Ok(value),
            shown => names.push(shown),
        }
    }
    Err(Error::not_found(format!("there is no {what} `{name}`")).suggesting(name, names.iter().map(String::as_str)))
}
