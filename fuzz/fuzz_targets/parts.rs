//! A graph that is read in parts is accepted, and has its nodes, exactly as when it is parsed whole.
#![no_main]

use tfreflect::input::Parts;
use tfreflect::{Document, Result, View};
use tfreflect_fuzz::{TENSORFLOW, accepted};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let ty = TENSORFLOW.message("GraphDef").unwrap();
    let nodes_in_parts = || -> Result<Vec<Vec<u8>>> {
        let mut parts = Parts::new(&ty, ["node", "library.function.node_def", "library.function.attr"], input)?;
        let mut nodes = Vec::new();
        while let Some(part) = parts.next_part()? {
            let view = part.view()?;
            if part.path() == "node[*]" {
                nodes.push(view.encode());
            }
        }
        Ok(nodes)
    };
    let whole = accepted(Document::parse_slice(&ty, input));
    let nodes = whole.map(|graph| graph.vec::<View>("node").unwrap().iter().map(View::encode).collect());
    assert_eq!(accepted(nodes_in_parts()), nodes);
});
