//! Printing. The layouts of integers are what NumPy prints.

use tfreflect::half::{bf16, f16};
use tfreflect::tf::tensor::Tensor;

fn counting(shape: &[u64]) -> Tensor {
    Tensor::new(shape, &(0..shape.iter().product()).collect::<Vec<u64>>()).unwrap()
}

#[test]
fn dimensions_nest_and_rows_wrap() {
    assert_eq!([counting(&[]).to_string(), counting(&[2, 0]).to_string()], ["0", "[]"]);
    assert_eq!(counting(&[2, 2, 3]).to_string(), "[[[ 0  1  2]\n  [ 3  4  5]]\n\n [[ 6  7  8]\n  [ 9 10 11]]]");
    assert_eq!(
        counting(&[26]).to_string(),
        "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n 24 25]"
    );
}

#[test]
fn more_than_a_thousand_elements_are_shortened() {
    assert!(!counting(&[1000]).to_string().contains("..."));
    assert_eq!(counting(&[1001]).to_string(), "[   0    1    2 ...  998  999 1000]");
    assert_eq!(
        counting(&[600, 2]).to_string(),
        "[[   0    1]\n [   2    3]\n [   4    5]\n ...\n [1194 1195]\n [1196 1197]\n [1198 1199]]"
    );
    assert_eq!(
        format!("{:#}", counting(&[1001])).split(|c: char| !c.is_numeric()).filter(|n| !n.is_empty()).count(),
        1001
    );
}

#[test]
fn floats_have_the_fewest_digits_for_their_type() {
    assert_eq!(Tensor::new(&[2], &[0.1, 65504.0].map(f16::from_f32)).unwrap().to_string(), "[    0.1 65504.0]");
    assert_eq!(Tensor::new(&[], &[bf16::from_f32(0.3)]).unwrap().to_string(), "0.3");
    assert_eq!(Tensor::new(&[3], &[0.1f32, -0.0, 1e-7]).unwrap().to_string(), "[ 0.1 -0.0 1e-7]");
    assert_eq!(Tensor::new(&[], &[[0.1f32, -2.0]]).unwrap().to_string(), "0.1-2.0j");
}

#[test]
fn strings_are_escaped_and_long_ones_cut() {
    assert_eq!(Tensor::from_strings(&[2], [&b"\x1b[0m"[..], b"\xff"]).unwrap().to_string(), r#"["\033[0m" "\377"]"#);
    let long = Tensor::from_strings(&[], ["x".repeat(500)]).unwrap();
    assert!(long.to_string().ends_with("x\"...(500 bytes)"));
    assert_eq!(format!("{long:#}").len(), 502);
}
