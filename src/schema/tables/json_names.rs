//! JSON names that clash. protoc allows them in proto2, and then writes JSON that cannot be read back.

use foldhash::HashMap;

/// The positions of the fields that go by their `.proto` names instead: those that share a JSON name, and then those
/// whose JSON name one of these has taken. Each field is given as its `.proto` name and its JSON name.
pub(in crate::schema) fn clashing(fields: &[(&str, &str)]) -> Vec<usize> {
    let mut holders = HashMap::<&str, Vec<usize>>::default();
    for (at, &(_, json_name)) in fields.iter().enumerate() {
        holders.entry(json_name).or_default().push(at);
    }
    let mut clashing: Vec<usize> =
        holders.extract_if(|_, sharing| sharing.len() > 1).flat_map(|entry| entry.1).collect();
    let mut next = 0;
    while let Some(&at) = clashing.get(next) {
        clashing.extend(holders.remove(fields[at].0).unwrap_or_default());
        next += 1;
    }
    clashing.sort_unstable();
    clashing
}
