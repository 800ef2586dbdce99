//! `@name`: the one part of the path language that knows TensorFlow's Examples.

use super::bind::{Binder, Place, Rest, those_that_bind};
use super::program::{Op, OpId, OwnedKey};
use crate::error::{Error, Result};
use crate::schema::{Field, FieldDef, MessageDef};

impl<'s> Binder<'s> {
    /// `@name` is `features.feature["name"].kind.value`, and the like in a `SequenceExample`.
    pub(super) fn feature(&mut self, def: &'s MessageDef, name: &[u8], rest: Rest<'_>) -> Result<OpId> {
        let schema = self.schema;
        let inside = |def: &'s MessageDef, name: &str| {
            let field = Field::new(schema, def.field(name)?);
            Ok::<_, Error>((field, field.child().ok_or_else(|| Place::whole(field).is_not("a message"))?))
        };
        let op = match def.full_name.as_str() {
            "tensorflow.Example" => {
                let (field, features) = inside(def, "features")?;
                Op::Field((field.def.index as usize, self.feature(features, name, rest)?))
            }
            "tensorflow.SequenceExample" => {
                let mut through = |field: &str| {
                    let (field, child) = inside(def, field)?;
                    let op = Op::Field((field.def.index as usize, self.feature(child, name, rest)?));
                    Ok::<_, Error>(self.add(op))
                };
                Op::Both(through("context")?, through("feature_lists")?)
            }
            "tensorflow.Features" | "tensorflow.FeatureLists" => {
                let (map, entry) = inside(def, if def.name() == "Features" { "feature" } else { "feature_list" })?;
                let values = self.feature_values(inside(entry, "value")?.1, rest)?;
                let value = Op::Field((1, if rest.steps.is_empty() { self.add(Op::RemoveOr(values)) } else { values }));
                let entry = Op::Entry(OwnedKey::Text(name.into()), self.add(value));
                Op::Field((map.def.index as usize, self.add(entry)))
            }
            _ => return Err(Place::Message(def).is_not("an Example or a SequenceExample, which have features")),
        };
        Ok(self.add(op))
    }

    /// From a `Feature` or a `FeatureList` to its values.
    fn feature_values(&mut self, def: &'s MessageDef, rest: Rest<'_>) -> Result<OpId> {
        let schema = self.schema;
        let child = |field: &FieldDef| field.message.map(|id| schema.def(id)).ok_or_else(|| def.no_such_field("kind"));
        let steps = def.field_named("feature").filter(|_| def.name() == "FeatureList");
        let feature = steps.map_or(Ok(def), child)?;
        let by_kind = those_that_bind(feature.fields.iter().map(|case| {
            let list = child(case)?.field("value")?;
            let values = Op::Field(self.route(list, rest)?);
            Ok((list.kind, (case.index as usize, self.add(values))))
        }))?;
        let cases = by_kind.iter().map(|&(_, case)| case).collect();
        let mut op = self.add(Op::Oneof { cases, by_kind });
        if let Some(steps) = steps {
            let each = self.add(Op::Slice(None, None, op));
            op = self.add(Op::Field((steps.index as usize, each)));
        }
        Ok(op)
    }
}
