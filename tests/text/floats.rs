//! Floats, against C's `%g` as built from the standard library's exact digits.

use tfreflect::Value;

use super::{decode, parse};

fn percent_g(value: f64, precision: i32) -> String {
    let trimmed = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    let scientific = format!("{value:.*e}", precision as usize - 1);
    let (digits, exponent) = scientific.split_once('e').unwrap();
    match exponent.parse::<i32>().unwrap() {
        exponent if (-4..precision).contains(&exponent) => {
            trimmed(&format!("{value:.*}", (precision - 1 - exponent) as usize))
        }
        exponent => format!("{}e{exponent:+03}", trimmed(digits)),
    }
}

#[test]
fn known_values_print_as_in_protoc() {
    let floats = [(1.0, "1"), (1e-7, "1e-07"), (0.333_333_34, "0.333333343"), (f32::NAN, "nan"), (1e6, "1e+06")];
    let more = [(f32::MIN, "-3.40282347e+38"), (1e-45, "1.40129846e-45"), (f32::NEG_INFINITY, "-inf")];
    for (value, text) in floats.into_iter().chain(more) {
        assert_eq!(Value::F32(value).to_string(), text);
    }
    for (value, text) in [(0.1 + 0.2, "0.30000000000000004"), (1e100, "1e+100"), (5e-324, "4.94065645841247e-324")] {
        assert_eq!(Value::F64(value).to_string(), text);
    }
    assert_eq!(decode("HistogramProto", "090000000000000080").to_string(), "min: -0\n");
    assert_eq!(parse("HistogramProto", "min: -0"), decode("HistogramProto", "090000000000000080"));
}

/// Short decimals of every size, which sit near ties and near powers of ten.
fn decimal(random: &mut fastrand::Rng) -> f64 {
    let digits = [1, 5, 999_999, 9_999_995, random.u64(..1000), random.u64(..10_000_000), random.u64(..1 << 53)];
    format!("{}e{}", digits[random.usize(..digits.len())], random.i32(-50..50)).parse().unwrap()
}

#[test]
fn floats_print_as_in_c_and_read_back() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut values: Vec<f32> =
        (1..255u32).flat_map(|e| [(e << 23) - 1, e << 23, (e << 23) + 1]).map(f32::from_bits).collect();
    values.extend((0..15_000).flat_map(|_| [f32::from_bits(random.u32(..)), decimal(&mut random) as f32]));
    // Those printed without an exponent have a path of their own.
    values.extend((0..10_000).map(|_| f32::from_bits(random.u32(0.9e-4_f32.to_bits()..1.1e6_f32.to_bits()))));
    let decades = (-5..8).map(|power| (10_f64.powi(power) as f32).to_bits());
    values.extend(decades.flat_map(|bits| bits - 3..=bits + 3).map(|bits| -f32::from_bits(bits)));
    values.retain(|value| value.is_normal());
    let mut text = String::new();
    for &value in &values {
        let short = Some(percent_g(value.into(), 6)).filter(|short| short.parse() == Ok(value));
        text += &format!("value: {}\n", short.unwrap_or_else(|| percent_g(value.into(), 9)));
    }
    let list = parse("FloatList", &text);
    assert!(list.as_bytes().ends_with(bytemuck::cast_slice(&values)));
    list.to_string().lines().zip(text.lines()).for_each(|(ours, expected)| assert_eq!(ours, expected));
}

#[test]
fn doubles_print_as_in_c_and_read_back() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut values: Vec<f64> =
        (900..1200u64).flat_map(|e| [(e << 52) - 1, e << 52, (e << 52) + 1]).map(f64::from_bits).collect();
    values.extend((0..10_000).flat_map(|_| [random.f64() * decimal(&mut random), decimal(&mut random)]));
    values.extend((0..1000).map(|_| f64::from_bits(random.u64(..))).filter(|value| value.is_finite()));
    let mut text = String::new();
    for &value in &values {
        let short = Some(percent_g(value, 15)).filter(|short| short.parse() == Ok(value));
        text += &format!("bucket: {}\n", short.unwrap_or_else(|| percent_g(value, 17)));
    }
    let histogram = parse("HistogramProto", &text);
    assert!(histogram.as_bytes().ends_with(bytemuck::cast_slice(&values)));
    histogram.to_string().lines().zip(text.lines()).for_each(|(ours, expected)| assert_eq!(ours, expected));
}

#[test]
fn integers_of_every_length_print_and_read_back() {
    let values =
        (0..19).map(|power| 10i64.pow(power)).flat_map(|n| [n - 1, n, -n, n / 81 * 73]).chain([i64::MIN, i64::MAX]);
    let text: String = values.map(|value| format!("value: {value}\n")).collect();
    assert_eq!(parse("Int64List", &text).to_string(), text);
}
