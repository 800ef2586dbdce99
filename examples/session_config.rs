//! Prints the bytes of a `ConfigProto` as a C array, for the C API's `TF_SetConfig`.

use tfreflect::{Message, Result, Schema};

fn main() -> Result<()> {
    let mut config = Message::new(&Schema::tensorflow().message("ConfigProto")?);
    config.set("intra_op_parallelism_threads", 4)?;
    config.set("gpu_options.allow_growth", true)?;
    config.set("device_count['GPU']", 1)?;
    let bytes: Vec<String> = config.encode().iter().map(|byte| format!("{byte:#04x}")).collect();
    println!("uint8_t config[] = {{{}}};", bytes.join(", "));
    Ok(())
}
