//! Sizes as people write them.

/// Reads `1000`, `64K`, `256MiB` or `2GB`. Only `KB`, `MB` and so on are powers of 1000.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = unit.trim().to_lowercase();
    let power = unit.chars().next().and_then(|letter| "kmgt".find(letter)).map(|at| at as u32 + 1);
    let factor = match (power, unit.get(1..)) {
        (Some(power), Some("" | "ib")) => Some(1024_u64.pow(power)),
        (Some(power), Some("b")) => Some(1000_u64.pow(power)),
        _ => matches!(&unit[..], "" | "b").then_some(1),
    };
    let size = digits.parse::<u64>().ok().zip(factor).and_then(|(number, factor)| number.checked_mul(factor));
    size.ok_or_else(|| "expected a number of bytes, such as 1000, 64K or 2GiB".to_owned())
}
