//! An error's advice, worked out and worded only when it is asked for.

use std::sync::{Arc, OnceLock};

use super::advice::Advice;
use super::kept_wording;

#[derive(Clone, Default)]
pub(super) struct Hint {
    at_hand: Option<Advice>,
    /// A costly search for better advice. A caller that only tests `is_ok` never runs it.
    search: Option<Arc<dyn Fn() -> Option<Advice> + Send + Sync>>,
    found: OnceLock<Option<Advice>>,
    text: OnceLock<String>,
}

impl Hint {
    pub(super) fn new(advice: Advice) -> Self {
        Hint { at_hand: Some(advice), ..Hint::default() }
    }

    pub(super) fn or_search(self, search: impl Fn() -> Option<Advice> + Send + Sync + 'static) -> Self {
        Hint { at_hand: self.at_hand, search: Some(Arc::new(search)), ..Hint::default() }
    }

    pub(super) fn advice(&self) -> Option<&Advice> {
        if let Some(search) = &self.search
            && let Some(better) = self.found.get_or_init(|| search())
        {
            return Some(better);
        }
        self.at_hand.as_ref()
    }

    pub(super) fn text(&self) -> Option<&str> {
        let advice = self.advice()?;
        Some(self.text.get_or_init(|| kept_wording::as_hint(advice)))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[test]
    fn a_search_runs_once_and_only_when_advice_is_asked_for() {
        static SEARCHES: AtomicU32 = AtomicU32::new(0);
        let hint = Hint::new(Advice::NameType).or_search(|| {
            SEARCHES.fetch_add(1, Ordering::Relaxed);
            Some(Advice::ReadAsHex)
        });
        assert_eq!(SEARCHES.load(Ordering::Relaxed), 0);
        assert_eq!(hint.advice(), Some(&Advice::ReadAsHex));
        assert_eq!(hint.text(), Some("hexadecimal digits need `Format::Hex`"));
        assert_eq!(SEARCHES.load(Ordering::Relaxed), 1);
    }
}
