//! Comparisons of a field with a literal.

use std::cmp::Ordering;

use regex::bytes::Regex;

use super::syntax::{Comparison, Literal, Operator};
use crate::error::{Error, Result};
use crate::schema::{Field, Kind};
use crate::view::Raw;

pub(super) struct Test {
    operator: Operator,
    kind: Kind,
    operand: Operand,
}

enum Operand {
    Integer(i128),
    Float(f64),
    Bytes(Vec<u8>),
    Pattern(Regex),
    /// The enum numbers whose names match a pattern.
    OneOf(Vec<i32>),
}

impl Test {
    /// Fails unless the literal suits the field's values.
    pub(super) fn new(field: Field<'_>, comparison: &Comparison) -> Result<Test> {
        let operand = operand(field, comparison).map_err(|error| comparison.span.blame(error))?;
        Ok(Test { operator: comparison.operator, kind: field.kind(), operand })
    }

    pub(super) fn passes(&self, raw: Raw<'_>) -> bool {
        let bits = match raw {
            Raw::List(list) => return list.raw_iter().any(|element| self.passes(element)),
            _ => raw.bits(),
        };
        let order = match (&self.operand, self.kind) {
            (Operand::Pattern(pattern), _) => return pattern.is_match(raw.bytes()),
            (Operand::OneOf(numbers), _) => return numbers.contains(&(bits as i32)),
            (Operand::Bytes(bytes), _) => Some(raw.bytes().cmp(bytes)),
            (Operand::Integer(integer), kind) if kind.is_signed() => Some(i128::from(bits as i64).cmp(integer)),
            (Operand::Integer(integer), _) => Some(i128::from(bits).cmp(integer)),
            (&Operand::Float(float), Kind::Float) => float_order(f32::from_bits(bits as u32).into(), float),
            (&Operand::Float(float), Kind::Double) => float_order(f64::from_bits(bits), float),
            (&Operand::Float(float), kind) if kind.is_signed() => float_order(bits as i64 as f64, float),
            (&Operand::Float(float), _) => float_order(bits as f64, float),
        };
        match self.operator {
            Operator::Equal | Operator::Matches => order.is_some_and(Ordering::is_eq),
            Operator::NotEqual => !order.is_some_and(Ordering::is_eq),
            Operator::Less => order.is_some_and(Ordering::is_lt),
            Operator::LessOrEqual => order.is_some_and(Ordering::is_le),
            Operator::Greater => order.is_some_and(Ordering::is_gt),
            Operator::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        }
    }
}

/// IEEE 754's order, except that `== nan` finds NaNs: nobody who writes it wants no matches.
fn float_order(value: f64, literal: f64) -> Option<Ordering> {
    if value.is_nan() && literal.is_nan() { Some(Ordering::Equal) } else { value.partial_cmp(&literal) }
}

fn operand(field: Field<'_>, Comparison { operator, literal, span }: &Comparison) -> Result<Operand> {
    let unsuitable = || {
        let reason =
            format!("{field} holds {}, which cannot be compared with {}", field.element_type_name(), span.text());
        Error::mismatch(reason)
    };
    let kind = field.kind();
    let is_text = matches!(field.kind(), Kind::String | Kind::Bytes);
    if *operator == Operator::Matches {
        let Literal::Text(pattern) = literal else {
            return Err(Error::mismatch("`=~` takes a regular expression in quotes"));
        };
        if pattern.contains(&b'\x08') {
            return Err(Error::malformed("in a string, `\\b` is a backspace").with_hint("a word boundary is `\\\\b`"));
        }
        let pattern = Regex::new(&String::from_utf8_lossy(pattern)).map_err(|error| {
            let reason = error.to_string();
            let reason = reason.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Error::malformed(format!("this is not a regular expression: {reason}"))
        })?;
        return match field.enum_type() {
            Some(ty) => {
                Ok(Operand::OneOf(ty.values().filter(|v| pattern.is_match(v.0.as_bytes())).map(|v| v.1).collect()))
            }
            None if is_text => Ok(Operand::Pattern(pattern)),
            None => Err(unsuitable()),
        };
    }
    Ok(match (literal, kind, field.enum_type()) {
        (Literal::Name(name), _, Some(ty)) => Operand::Integer(ty.value_named(name)?.number().into()),
        (Literal::Text(name), _, Some(ty)) => {
            Operand::Integer(ty.value_named(&String::from_utf8_lossy(name))?.number().into())
        }
        (Literal::Text(text), ..) if is_text => Operand::Bytes(text.clone()),
        (Literal::Name(name), ..) if is_text => {
            return Err(unsuitable().with_hint(format!("put it in quotes: \"{name}\"")));
        }
        (&Literal::Bool(value), Kind::Bool, _) => Operand::Integer(value.into()),
        (Literal::Name(name), Kind::Float | Kind::Double, _) => Operand::Float(name.parse().map_err(|_| unsuitable())?),
        (&Literal::Integer(integer), Kind::Float, _) => Operand::Float((integer as f32).into()),
        (&Literal::Integer(integer), Kind::Double, _) => Operand::Float(integer as f64),
        (&Literal::Float(_, float), Kind::Float, _) => Operand::Float(float.into()),
        (&Literal::Float(double, _), _, None) if kind.is_numeric() && kind != Kind::Bool => Operand::Float(double),
        (&Literal::Integer(integer), ..) if kind.integer_range().is_some() => Operand::Integer(integer),
        _ if kind.is_message() => return Err(unsuitable().with_hint("compare one of its fields")),
        _ => return Err(unsuitable()),
    })
}
