//! Walks the function library of a graph or a model.

mod tool;

use std::io::Write;
use std::process::ExitCode;

use tfreflect::tf::model::{Caller, Model};
use tfreflect::{Result, input};

fn main() -> ExitCode {
    tool::main(run)
}

pub(crate) fn run(args: &[&str], out: &mut dyn Write) -> Result<()> {
    let [path] = args else { return tool::usage("functions MODEL") };
    let model = input::open(path)?.read_document()?;
    for graph in Model::new(model.view())?.graphs() {
        let calls = graph.call_graph();
        for function in graph.functions() {
            // What the helpers do not name is a path away.
            let inputs: Vec<&str> = function.view().vec("signature.input_arg[*].name")?;
            writeln!(out, "{:?} takes {inputs:?}", function.name())?;
            for callee in calls.callees(Caller::Function(function.name())) {
                writeln!(out, "  calls {callee:?}")?;
            }
            for (output, source) in function.view().vec::<(&str, &str)>("ret")? {
                writeln!(out, "  returns {output:?} from {source:?}")?;
            }
        }
    }
    Ok(())
}
