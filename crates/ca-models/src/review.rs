//! Finding all that is wrong with a model's settings, and which of them have no effect.

use std::fmt::Display;
use std::ops::RangeInclusive;

use ca_core::Error;
use ca_features::{Design, Sampling};

#[derive(Default)]
pub(crate) struct Review {
    /// Settings that are out of range. NaN is in no range.
    pub(crate) problems: Vec<Error>,
    /// Settings that have no effect, each with the reason, as [`Error::NoEffect`] takes it.
    pub(crate) inactive: Vec<(&'static str, String)>,
}

impl Review {
    pub(crate) fn add(&mut self, outcome: ca_core::Result<()>) {
        self.problems.extend(outcome.err());
    }

    pub(crate) fn within<T: PartialOrd + Display>(&mut self, name: &str, value: T, range: RangeInclusive<T>) {
        self.add(Error::check_range(name, value, range));
    }

    /// A window has a centre cell only if its side is odd.
    pub(crate) fn odd_within(&mut self, name: &str, side: usize, range: RangeInclusive<usize>) {
        if side.is_multiple_of(2) || !range.contains(&side) {
            let expected = format!("an odd number from {} to {}", range.start(), range.end());
            self.problems.push(Error::setting(name, side, expected));
        }
    }

    /// The channels or units of some layers.
    pub(crate) fn widths(&mut self, name: &str, widths: &[usize]) {
        self.add(widths.iter().try_for_each(|&width| Error::check_range(name, width, 1..=4096)));
    }

    pub(crate) fn sampling(&mut self, sampling: &Sampling) {
        self.add(sampling.check());
        self.inactive_if(sampling.design == Design::Random, "changed_share", "while `design` is \"random\"");
    }

    pub(crate) fn inactive_if(&mut self, condition: bool, name: &'static str, reason: impl Into<String>) {
        if condition && !self.is_inactive(name) {
            self.inactive.push((name, reason.into()));
        }
    }

    /// Fails with the settings that are out of range.
    pub(crate) fn into_result(self) -> crate::Result<()> {
        crate::Error::unless_none(self.problems)
    }

    pub(crate) fn is_inactive(&self, name: &str) -> bool {
        self.inactive.iter().any(|(inactive, _)| *inactive == name)
    }
}
