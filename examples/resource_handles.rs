//! Lists the `ResourceHandleProto`s in any message: `resource_handles INPUT TYPE`.

use tfreflect::input::OpenOptions;
use tfreflect::{Schema, View};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, ty] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: resource_handles INPUT TYPE".into());
    };
    let schema = Schema::tensorflow();
    let document = OpenOptions::new().with_type(&schema.message(ty)?).open(path)?.document()?;
    for hit in document.view().find_all(&schema.message("ResourceHandleProto")?) {
        let handle: View = hit.value().to()?;
        println!("{}: {:?} on {:?}", hit.location(), handle.get::<&str>("name")?, handle.get::<&str>("device")?);
        for part in handle.vec::<View>("dtypes_and_shapes")? {
            println!("  {} {:?}", part.get::<&str>("dtype")?, part.vec::<i64>("shape.dim[*].size")?);
        }
    }
    Ok(())
}
