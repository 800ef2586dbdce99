//! How far two numbers may lie apart.

/// The margin and the fraction of C++'s `MessageDifferencer`: the one that allows more counts.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tolerance {
    pub(crate) absolute: f64,
    pub(crate) relative: f64,
}

impl Tolerance {
    pub(crate) fn absolute(absolute: f64) -> Self {
        Tolerance { absolute, relative: 0.0 }
    }

    pub(crate) fn is_exact(self) -> bool {
        !(self.absolute > 0.0 || self.relative > 0.0)
    }

    /// Whether two numbers may be `distance` apart, where the greater has this magnitude.
    #[inline]
    pub(crate) fn allows(self, distance: f64, magnitude: impl FnOnce() -> f64) -> bool {
        distance <= self.absolute.max(0.0)
            || self.relative > 0.0 && distance.is_finite() && distance <= self.relative * magnitude()
    }

    /// For floats whose bits differ. With any tolerance, all NaNs are equal.
    pub(crate) fn is_close(self, old: f64, new: f64) -> bool {
        let is_near = || old == new || self.allows((old - new).abs(), || old.abs().max(new.abs()));
        !self.is_exact() && (is_near() || old.is_nan() && new.is_nan())
    }
}
