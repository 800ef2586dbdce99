//! Seeded random messages, for property tests.

use fastrand::Rng;

use super::Message;
use crate::error::Result;
use crate::schema::{FieldDef, Kind, MessageDef, MessageType, Schema};
use crate::wire::Writer;

impl Message {
    /// A random message of any type. In one release of this crate, the same seed gives the same message.
    ///
    /// It is small, rich in edge values, has its `required` fields, and survives binary, text and JSON: the well-known
    /// types are in range, and every `Any` holds a type of the schema.
    ///
    /// # Errors
    ///
    /// Only under very tight limits.
    pub fn random(ty: &MessageType, seed: u64) -> Result<Self> {
        let mut generator =
            Generator { schema: ty.schema(), rng: Rng::with_seed(seed), out: Writer::default(), budget: 200 };
        generator.message(ty.def(), 0);
        Message::decode(ty, generator.out.finish())
    }
}

struct Generator<'a> {
    schema: &'a Schema,
    rng: Rng,
    out: Writer,
    /// The values still to make, so that wide and recursive types stay small.
    budget: u32,
}

impl Generator<'_> {
    const DEPTH: u32 = 8;

    fn message(&mut self, def: &MessageDef, depth: u32) {
        if self.well_known(def, depth) {
            return;
        }
        // Shuffled, so that the budget does not always go to the first fields.
        let mut fields: Vec<&FieldDef> = def.fields.iter().collect();
        self.rng.shuffle(&mut fields);
        for field in fields {
            let has_room = self.budget > 0
                && (field.message.is_none() || depth + 2 <= Self::DEPTH.min(self.schema.limits().max_depth()));
            let is_needed = (field.is_required || def.is_map_entry) && depth < 2 * Self::DEPTH;
            if is_needed || has_room && self.rng.bool() {
                let count = if field.is_repeated() { self.rng.u32(1..=3) } else { 1 };
                (0..count).for_each(|_| self.value(field, depth));
            }
        }
    }

    /// Makes the types that JSON has only some values of, and says whether `def` is one.
    fn well_known(&mut self, def: &MessageDef, depth: u32) -> bool {
        match (def.full_name.strip_prefix("google.protobuf."), &def.fields[..]) {
            (_, [url, value]) if def.is_any() => {
                let all = &self.schema.tables().messages;
                let inner = &all[self.rng.usize(..all.len())];
                if !inner.is_map_entry && depth < Self::DEPTH {
                    let outer = std::mem::take(&mut self.out);
                    self.message(inner, depth + 1);
                    let bytes = std::mem::replace(&mut self.out, outer).finish();
                    // Only canonical bytes come back the same from JSON.
                    if let Ok(inner) = Message::decode(&self.schema.message_type(inner.id), bytes) {
                        self.out.bytes_field(url, format!("type.googleapis.com/{}", inner.message_type()).as_bytes());
                        self.out.bytes_field(value, &inner.encode());
                    }
                }
            }
            (Some("Duration" | "Timestamp"), [seconds, nanos])
                if seconds.kind.is_numeric() && nanos.kind.is_numeric() =>
            {
                self.out.bits_field(seconds, self.rng.u64(..253_402_300_800));
                self.out.bits_field(nanos, self.rng.u64(..1_000_000_000));
            }
            (Some("Value"), cases @ [_, _, _, _, _, _]) => {
                let case = &cases[self.rng.usize(..if depth + 2 < Self::DEPTH && self.budget > 0 { 6 } else { 4 })];
                match case.kind {
                    Kind::Enum => self.out.bits_field(case, 0),
                    Kind::Double => self.out.bits_field(case, (self.rng.f64() * 100.0).to_bits()),
                    _ if depth < 2 * Self::DEPTH => self.value(case, depth),
                    _ => {}
                }
            }
            (Some("FieldMask"), [paths]) if paths.kind == Kind::String => {
                self.out.bytes_field(paths, b"node.full_name")
            }
            _ => return false,
        }
        true
    }

    fn value(&mut self, field: &FieldDef, depth: u32) {
        self.budget = self.budget.saturating_sub(1);
        match (field.message, field.kind) {
            (Some(id), _) => {
                let record = self.out.open(field);
                self.message(self.schema.def(id), depth + 1);
                self.out.close(record);
            }
            (_, Kind::Bytes) => {
                let bytes: Vec<u8> = (0..self.length()).map(|_| self.rng.u8(..)).collect();
                self.out.bytes_field(field, &bytes);
            }
            (_, Kind::String) => {
                const AWKWARD: [char; 12] = ['"', '\'', '\\', '\n', '\0', '\x7f', ' ', '/', '?', 'é', '\u{2028}', '🦀'];
                let character = |rng: &mut Rng| {
                    if rng.u8(..4) == 0 { AWKWARD[rng.usize(..AWKWARD.len())] } else { rng.alphanumeric() }
                };
                let text: String = (0..self.length()).map(|_| character(&mut self.rng)).collect();
                self.out.bytes_field(field, text.as_bytes());
            }
            _ => {
                let bits = self.bits(field);
                self.out.bits_field(field, bits);
            }
        }
    }

    /// Now and then long enough to need a second byte of length.
    fn length(&mut self) -> usize {
        if self.rng.u8(..16) == 0 { self.rng.usize(120..140) } else { self.rng.usize(..10) }
    }

    fn bits(&mut self, field: &FieldDef) -> u64 {
        const FLOATS: [f64; 9] = [0.0, -0.0, 1.0, 0.1, -1e-7, 1e-40, f32::MAX as f64, f64::NEG_INFINITY, f64::NAN];
        const INTEGERS: [u64; 8] = [0, 1, u64::MAX, 1 << 31, (1 << 31) - 1, 1 << 63, (1 << 63) - 1, (1 << 53) + 1];
        let rng = &mut self.rng;
        let is_edge = rng.u8(..3) == 0;
        let float = FLOATS[rng.usize(..FLOATS.len())];
        let finite = |value: f64| if is_edge || value.is_nan() { float } else { value };
        match (field.kind, &field.enum_type) {
            (Kind::Float, _) => (finite(f32::from_bits(rng.u32(..)).into()) as f32).to_bits().into(),
            (Kind::Double, _) => finite(f64::from_bits(rng.u64(..))).to_bits(),
            (Kind::Bool, _) => rng.bool().into(),
            (_, Some(ty)) if ty.is_closed() || ty.full_name() == "google.protobuf.NullValue" || rng.u8(..8) > 0 => {
                rng.choice(ty.values()).map_or(0, |(_, number)| number as u64)
            }
            (kind, _) if is_edge => kind.bits_from_wire(INTEGERS[rng.usize(..INTEGERS.len())]),
            (kind, _) => kind.bits_from_wire(rng.u64(..) >> rng.u32(..64)),
        }
    }
}
