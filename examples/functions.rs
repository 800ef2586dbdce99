//! Walks the function library of a graph or a model: `functions INPUT`.

use tfreflect::{View, input};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = input::open(std::env::args().nth(1).ok_or("usage: functions INPUT")?)?.document()?;
    for function in model.view().vec::<View>("..function")? {
        let (name, inputs) =
            (function.get::<&str>("signature.name")?, function.vec::<&str>("signature.input_arg[*].name")?);
        println!("{name:?} takes {inputs:?}");
        for callee in function.vec::<&str>("node_def..func.name")? {
            println!("  calls {callee:?}");
        }
        for (output, source) in function.vec::<(&str, &str)>("ret")? {
            println!("  returns {output:?} from {source:?}");
        }
    }
    Ok(())
}
