//! Typed values, statistics and comparison.

use tfreflect::ErrorKind;
use tfreflect::half::{bf16, f16};
use tfreflect::tf::tensor::{DataType, Element, Tensor};

fn vector<T: tfreflect::tf::tensor::Number>(values: &[T]) -> Tensor {
    Tensor::new(&[values.len() as u64], values).unwrap()
}

#[test]
fn values_read_only_as_a_type_that_holds_them() {
    let half = vector(&[f16::from_f32(1.5)]);
    assert_eq!((half.values::<f16>().unwrap()[0].to_bits(), half.values::<f32>().unwrap()[0]), (15872, 1.5));
    assert_eq!(half.values::<bf16>().unwrap_err().kind(), ErrorKind::Mismatch);
    assert!(half.values::<u16>().is_err() && half.strings().is_err() && half.messages().is_err());
    let nibbles = Tensor::from_le_bytes(DataType::Int4, &[3], vec![0x0e, 0xfe, 0x07]).unwrap();
    assert_eq!(*nibbles.values::<i8>().unwrap(), [-2, -2, 7]);
    assert_eq!(
        *Tensor::from_le_bytes(DataType::Bool, &[2], vec![0, 2]).unwrap().values::<bool>().unwrap(),
        [false, true]
    );
    assert_eq!(vector(&[[1.0f32, -2.0]]).element(0), Some(Element::Complex(1.0, -2.0)));
    assert_eq!(half.element(1), None);
    assert!(Tensor::new(&[2, 2], &[1u8; 3]).is_err() && Tensor::from_le_bytes(DataType::String, &[0], vec![]).is_err());
}

#[test]
fn statistics_leave_out_nans_and_keep_integers_exact() {
    let line = |tensor: Tensor| tensor.statistics().unwrap().to_string();
    assert_eq!(line(vector(&[f32::NAN, 0.1, -1.0, 3.9])), "min -1.0, max 3.9, mean 1.0, 1 NaN");
    assert_eq!(line(vector(&[true, false, true, true])), "min false, max true, mean 0.75, 0 NaN");
    assert_eq!(line(vector(&[f32::INFINITY, f32::NEG_INFINITY])), "min -inf, max inf, mean nan, 0 NaN");
    assert_eq!([line(vector(&[f64::NAN])), line(vector(&[[0.0, f64::NAN]]))], ["1 NaN"; 2]);
    assert_eq!(line(vector::<i32>(&[])), "0 NaN");
    assert_eq!(vector(&[f64::MAX; 2]).statistics().unwrap().mean(), Some(f64::MAX));
    let large = vector(&[u64::MAX, u64::MAX - 1]);
    assert_eq!(large.statistics().unwrap().min(), Some(Element::Integer((u64::MAX - 1).into())));
    assert_eq!(Tensor::from_strings(&[], ["x"]).unwrap().statistics(), None);
}

#[test]
fn a_difference_says_how_many_and_by_how_much() {
    let old = Tensor::new(&[2, 3], &[0.0f32, f32::NAN, 2.0, 4.0, f32::INFINITY, 6.0]).unwrap();
    let new = Tensor::new(&[2, 3], &[-0.0f32, -f32::NAN, 2.25, 4.5, f32::INFINITY, 6.0]).unwrap();
    let difference = old.difference(&new, 0.0).unwrap();
    assert_eq!(difference.to_string(), "2 of 6 elements differ, by at most 0.5 at [1, 0]: 4.0 -> 4.5");
    assert_eq!((difference.largest(), difference.position()), (Some(0.5), Some(&[1, 0][..])));
    assert_eq!(old.difference(&new, 0.25).unwrap().count(), Some(1));
    assert_eq!(old.difference(&new, 0.5), None);
}

#[test]
fn a_tolerance_hides_only_distances_between_numbers() {
    let told = |a: Tensor, b: Tensor| a.difference(&b, 1e30).unwrap().to_string();
    assert_eq!(told(vector(&[1i32]), vector(&[1i64])), "int32 [1] -> int64 [1]");
    assert_eq!(told(vector(&[1u8]), Tensor::new(&[], &[1u8]).unwrap()), "uint8 [1] -> uint8 []");
    assert_eq!(told(vector(&[1.0]), vector(&[f64::NAN])), "1 of 1 elements differs, by at most inf at [0]: 1.0 -> nan");
    let words = |last| Tensor::from_strings(&[2], ["a", last]).unwrap();
    assert_eq!(told(words("b"), words("c")), r#"1 of 2 elements differs, first at [1]: "b" -> "c""#);
    assert_eq!(vector(&[i64::MAX]).difference(&vector(&[i64::MAX - 1]), 0.0).unwrap().largest(), Some(1.0));
    assert_eq!(vector(&[[0.0, 0.0]]).difference(&vector(&[[3.0, 4.0]]), 4.9).unwrap().largest(), Some(5.0));
}

#[cfg(feature = "ndarray")]
#[test]
fn arrays_convert_in_row_major_order() {
    let array = ndarray::array![[1, 2, 3], [4, 5, 6]];
    let tensor = Tensor::from_ndarray(&array.t()).unwrap();
    assert_eq!(tensor, Tensor::new(&[3, 2], &[1, 4, 2, 5, 3, 6]).unwrap());
    assert_eq!(tensor.to_ndarray::<i32>().unwrap(), array.t().into_dyn());
    assert!(tensor.to_ndarray::<f32>().is_err());
}
