//! The moments, the bounds and the histogram of numbers, in one pass.

use crate::view::Value;

const BINS: usize = 20;

/// The numbers from [`Bin::left`] up to, but without, [`Bin::right`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    start: f64,
    end: f64,
    count: u64,
}

impl Bin {
    /// The least number that falls in it.
    pub fn left(&self) -> f64 {
        self.start
    }

    /// The left edge of the next.
    pub fn right(&self) -> f64 {
        self.end
    }

    /// How many numbers it holds.
    pub fn count(&self) -> u64 {
        self.count
    }
}

#[derive(Clone, Debug)]
pub(super) struct Numbers {
    are_integers: bool,
    pub(super) zeros: u64,
    pub(super) nans: u64,
    pub(super) infinities: u64,
    finite: u64,
    integer_bounds: [i64; 2],
    integer_sum: i128,
    float_sum: f64,
    /// The first integer. The others are measured from it, since a double cannot tell large ones apart.
    origin: Option<i64>,
    /// Welford's running mean, and sum of squared deviations.
    centre: f64,
    squares: f64,
    least: f64,
    most: f64,
    /// A power of two. Bins start at its multiples, so doubling it joins them in pairs, and no count is a guess.
    width: f64,
    /// The multiple at which the first bin starts.
    first: f64,
    bins: [u64; BINS],
}

impl Numbers {
    pub(super) fn new(are_integers: bool) -> Self {
        Numbers {
            are_integers,
            zeros: 0,
            nans: 0,
            infinities: 0,
            finite: 0,
            integer_bounds: [i64::MAX, i64::MIN],
            integer_sum: 0,
            float_sum: 0.0,
            origin: None,
            centre: 0.0,
            squares: 0.0,
            least: f64::INFINITY,
            most: f64::NEG_INFINITY,
            width: if are_integers { 1.0 } else { f32::from_bits(1).into() },
            first: 0.0,
            bins: [0; BINS],
        }
    }

    pub(super) fn add_integers(&mut self, values: &[i64]) {
        for &value in values {
            let origin = *self.origin.get_or_insert(value);
            self.integer_bounds = [self.integer_bounds[0].min(value), self.integer_bounds[1].max(value)];
            self.integer_sum += i128::from(value);
            self.add(
                value as f64,
                value.checked_sub(origin).map_or(value as f64 - origin as f64, |exact| exact as f64),
            );
        }
    }

    pub(super) fn add_floats(&mut self, values: &[f32]) {
        for &value in values {
            if value.is_finite() {
                self.float_sum += f64::from(value);
                self.add(value.into(), value.into());
            } else {
                self.nans += u64::from(value.is_nan());
                self.infinities += u64::from(value.is_infinite());
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, value: f64, from_origin: f64) {
        if value < self.least || value > self.most {
            self.widen(value);
        }
        // `floor` is a call, unless the build is for newer processors. The multiple is at most 2⁵².
        let multiple = value / self.width;
        let floor = multiple as i64 - i64::from(multiple as i64 as f64 > multiple);
        self.bins[((floor - self.first as i64) as usize).min(BINS - 1)] += 1;
        self.zeros += u64::from(value == 0.0);
        self.finite += 1;
        let deviation = from_origin - self.centre;
        self.centre += deviation * (1.0 / self.finite as f64);
        self.squares += deviation * (from_origin - self.centre);
    }

    #[inline(never)]
    fn widen(&mut self, value: f64) {
        let old_bins = std::mem::take(&mut self.bins);
        let old_width = self.width;
        let old_first = self.first;
        self.least = self.least.min(value);
        self.most = self.most.max(value);
        // A bin is never narrower than the step from one float to the next, so that its edges differ.
        let step =
            self.least.abs().max(self.most.abs()) * if self.are_integers { f64::EPSILON } else { f32::EPSILON.into() };
        while self.width < step || (self.most / self.width).floor() - (self.least / self.width).floor() >= BINS as f64 {
            self.width *= 2.0;
        }
        self.first = (self.least / self.width).floor();
        for (at, count) in old_bins.into_iter().enumerate().filter(|&(_, count)| count > 0) {
            let start = (old_first + at as f64) * old_width;
            self.bins[(((start / self.width).floor() - self.first) as usize).min(BINS - 1)] += count;
        }
    }

    pub(super) fn bounds(&self) -> Option<[Value<'static>; 2]> {
        (self.finite > 0).then(|| match self.are_integers {
            true => self.integer_bounds.map(Value::I64),
            false => [self.least, self.most].map(|bound| Value::F32(bound as f32)),
        })
    }

    pub(super) fn mean(&self) -> Option<f64> {
        let sum = if self.are_integers { self.integer_sum as f64 } else { self.float_sum };
        (self.finite > 0).then(|| sum / self.finite as f64)
    }

    pub(super) fn deviation(&self) -> Option<f64> {
        (self.finite > 0).then(|| (self.squares / self.finite as f64).sqrt())
    }

    pub(super) fn histogram(&self) -> Vec<Bin> {
        let used = self.bins.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1);
        let edge = |at: usize| (self.first + at as f64) * self.width;
        (0..used).map(|at| Bin { start: edge(at), end: edge(at + 1), count: self.bins[at] }).collect()
    }
}
