//! Prints any type's fields by tag: `show_type TYPE`.

use tfreflect::Schema;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let ty = Schema::tensorflow().message(&std::env::args().nth(1).ok_or("usage: show_type TYPE")?)?;
    println!("{ty}, in {}", ty.file_name());
    for (tag, field) in ty.fields_by_tag() {
        let oneof = field.oneof().map_or(String::new(), |oneof| format!(" (a case of {})", oneof.name()));
        println!("{tag:>4}  {}: {}{oneof}", field.name(), field.type_name());
    }
    Ok(())
}
