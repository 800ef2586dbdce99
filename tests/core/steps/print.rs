//! Prints random cursor steps as JSON Lines, for `checks/test_cursors.py` to repeat: `cursor_steps TYPE...`

mod random;

use serde_json::json;
use tfreflect::{Result, Schema, Value, View};

fn main() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    for name in std::env::args().skip(1) {
        let ty = Schema::tensorflow().message(&name)?;
        for _ in 0..40 {
            random::run(&ty, 25, &mut |count| rng.usize(..count), &mut |step, before, after| {
                let way = step.way.iter().map(|turn| json!([turn.field.name(), turn.subscript.map(plain)]));
                let line = json!({
                    "type": ty.full_name(),
                    "way": way.collect::<Vec<_>>(),
                    "field": step.field.name(),
                    "operation": format!("{:?}", step.operation),
                    "first": step.first,
                    "second": step.second,
                    "key": step.key.map(plain),
                    "ranks": step.ranks,
                    "donor": hex(step.donor),
                    "before": hex(before),
                    "after": hex(after),
                });
                println!("{line}");
            })?;
        }
    }
    Ok(())
}

fn plain(key: Value<'_>) -> serde_json::Value {
    match key {
        Value::String(text) => text.into(),
        Value::Bool(flag) => flag.into(),
        Value::U64(number) => number.into(),
        number => number.to::<i64>().unwrap().into(),
    }
}

fn hex(message: View<'_>) -> String {
    message.encode().iter().map(|byte| format!("{byte:02x}")).collect()
}
