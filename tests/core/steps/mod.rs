//! Seeded sequences of cursor operations.

mod random;

use std::collections::HashMap;

use crate::support::{compile, ty};

#[test]
fn cursors_do_what_a_documents_edits_do() -> tfreflect::Result<()> {
    let names = ["GraphDef", "FunctionDef", "NodeDef", "TensorProto", "SequenceExample", "Event", "ConfigProto"];
    let types = names.into_iter().map(ty).chain([super::old(), compile("json.proto").message("json.All")?]);
    let mut changes = HashMap::new();
    for (ty, seed) in types.zip(0..) {
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..20 {
            random::run(&ty, 25, &mut |count| rng.usize(..count), &mut |step, before, after| {
                *changes.entry(step.operation).or_insert(0) += usize::from(before != after);
            })?;
        }
    }
    assert_eq!(changes.len(), random::Operation::MergeIntoValues as usize + 1);
    assert!(changes.values().all(|&count| count > 2), "{changes:?}");
    Ok(())
}
