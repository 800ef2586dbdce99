//! Whether a value is made of integers, floats or bytes, for a path such as `@name` that leaves the kind open.

use crate::schema::Kind;
use crate::view::Value;

pub(super) fn of_value(value: Value<'_>) -> Option<Kind> {
    match value {
        Value::F32(_) | Value::F64(_) => Some(Kind::Float),
        Value::String(_) | Value::Bytes(_) => Some(Kind::Bytes),
        Value::List(list) => match list.field().kind() {
            Kind::Float | Kind::Double => Some(Kind::Float),
            Kind::String | Kind::Bytes => Some(Kind::Bytes),
            kind => kind.integer_range().map(|_| Kind::Int64),
        },
        other => other.integer().map(|_| Kind::Int64),
    }
}

/// Text that is no number counts as bytes, whose parser then says that it lacks quotes.
pub(super) fn of_text(text: &str) -> Kind {
    let of_word = |word: &str| {
        let word = word.to_ascii_lowercase();
        if word.starts_with("0x") || word.bytes().all(|byte| byte.is_ascii_digit()) {
            Kind::Int64
        } else if word.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            || matches!(&*word, "inf" | "infinity" | "nan")
        {
            Kind::Float
        } else {
            Kind::Bytes
        }
    };
    let without_comments = text.lines().map(|line| line.split('#').next().unwrap_or(line));
    let words = without_comments.flat_map(|line| line.split(|c: char| c.is_whitespace() || "[],-".contains(c)));
    widest(words.map(|word| Some(of_word(word)))).unwrap_or(Kind::Int64)
}

/// One float among integers makes them floats.
pub(super) fn widest(kinds: impl Iterator<Item = Option<Kind>>) -> Option<Kind> {
    kinds.flatten().max_by_key(|&kind| [Kind::Int64, Kind::Float, Kind::Bytes].iter().position(|&known| known == kind))
}
