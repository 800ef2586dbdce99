//! A curve in brief.

/// The count, last value, range and trend of one curve, in constant memory.
///
/// ```
/// let mut loss = tfreflect::tf::event::Series::new();
/// for value in [4.0, 2.0, 1.0, 2.0] {
///     loss.push(value);
/// }
/// assert_eq!(loss.min(), Some(1.0));
/// assert_eq!(loss.trend(2), [Some(3.0), Some(1.5)]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Series {
    count: u64,
    last: Option<f64>,
    range: Option<(f64, f64)>,
    /// Each stands for `1 << doublings` points in a row.
    buckets: Vec<Mean>,
    doublings: u32,
}

/// Of the finite values only.
#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    value: f64,
    count: u64,
}

impl Mean {
    /// Weighs the two, since a sum could overflow.
    fn join(self, other: Mean) -> Mean {
        let count = self.count + other.count;
        let share = other.count as f64 / count.max(1) as f64;
        let value =
            if self.value == other.value { self.value } else { self.value * (1.0 - share) + other.value * share };
        Mean { value, count }
    }
}

impl Series {
    const BUCKETS: usize = 256;

    /// No points yet.
    pub fn new() -> Self {
        Series::default()
    }

    /// Adds the next point.
    pub fn push(&mut self, value: f64) {
        if !value.is_nan() {
            self.range = Some(self.range.map_or((value, value), |(min, max)| (min.min(value), max.max(value))));
        }
        if self.count >> self.doublings == Self::BUCKETS as u64 {
            self.buckets = self.buckets.chunks_exact(2).map(|pair| pair[0].join(pair[1])).collect();
            self.doublings += 1;
        }
        let point = if value.is_finite() { Mean { value, count: 1 } } else { Mean::default() };
        match self.buckets.get_mut((self.count >> self.doublings) as usize) {
            Some(bucket) => *bucket = bucket.join(point),
            None => self.buckets.push(point),
        }
        self.count += 1;
        self.last = Some(value);
    }

    /// The number of points.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The value that came last.
    pub fn last(&self) -> Option<f64> {
        self.last
    }

    /// The least value that is not NaN.
    pub fn min(&self) -> Option<f64> {
        self.range.map(|(min, _)| min)
    }

    /// The greatest value that is not NaN.
    pub fn max(&self) -> Option<f64> {
        self.range.map(|(_, max)| max)
    }

    /// The means of up to `parts` stretches of about equal length, in order. `None` is one with no finite value.
    pub fn trend(&self, parts: usize) -> Vec<Option<f64>> {
        let size = self.buckets.len();
        let parts = parts.min(self.buckets.len());
        let mean = |part: usize| {
            let buckets = &self.buckets[part * size / parts..(part + 1) * size / parts];
            buckets.iter().copied().reduce(Mean::join).filter(|mean| mean.count > 0).map(|mean| mean.value)
        };
        (0..parts).map(mean).collect()
    }
}
