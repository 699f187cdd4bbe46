//! A linear axis with round ticks.

use crate::text::{grouped, round_down};

pub(super) struct Axis {
    low: f64,
    high: f64,
    step: f64,
}

impl Axis {
    /// Covers the finite `values`, with at most `most` intervals between ticks.
    pub(super) fn covering(values: impl Iterator<Item = f64> + Clone, most: f64) -> Self {
        let values = values.filter(|value| value.abs() < 1e300);
        let (low, high) =
            values.clone().reduce(f64::min).zip(values.clone().reduce(f64::max)).unwrap_or((0.0, 1.0));
        let high = if high - low > (1e-9 * high.abs()).max(1e-100) { high } else { low + low.abs().max(1.0) };
        let step = round_down(2.5 * (high - low) / most);
        let is_whole = values.into_iter().all(|value| value.fract() == 0.0) && high - low > 1.0;
        Self { low, high, step: if is_whole { step.max(1.0) } else { step } }
    }

    /// Where `value` lies, from 0 to 1.
    pub(super) fn share(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    /// Each tick's share and label.
    pub(super) fn ticks(&self) -> Vec<(f64, String)> {
        let (unit, suffix) = match self.step {
            1e12.. => (self.step, format!("×{:.0e}", self.step)),
            2e5.. => (1e6, "M".to_owned()),
            5e3.. => (1e3, "k".to_owned()),
            ..1e-5 => (self.step, format!("×{:.0e}", self.step)),
            _ => (1.0, String::new()),
        };
        let decimals = (-(self.step / unit).log10() - 1e-9).ceil().max(0.0) as u8;
        let label = |value: f64| match value.abs() {
            0.0 => "0".to_owned(),
            // Years take no comma.
            1e3..1e4 if unit == 1.0 => grouped(value, decimals).replace(',', ""),
            _ => grouped(value / unit, decimals) + &suffix,
        };
        let (first, last) = ((self.low / self.step - 1e-6).ceil(), (self.high / self.step + 1e-6).floor());
        let values = (first as i64..=last as i64).map(|tick| tick as f64 * self.step);
        values.map(|value| (self.share(value), label(value))).collect()
    }
}

#[cfg(test)]
mod tests {
    fn labels(values: &[f64]) -> Vec<String> {
        super::Axis::covering(values.iter().copied(), 6.0)
            .ticks()
            .into_iter()
            .map(|(_, label)| label)
            .collect()
    }

    #[test]
    fn ticks_are_round_for_any_range() {
        assert_eq!(labels(&[0.0, 0.33]), ["0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels(&[2018.0, 2020.0]), ["2018", "2019", "2020"]);
        assert_eq!(labels(&[0.0, 1.3e6]), ["0", "0.5M", "1.0M"]);
        for odd in [&[][..], &[f64::NAN], &[3.0], &[-1e299, 1e299], &[0.0, 1e-320], &[1e17, 1e17 + 16.0]] {
            assert!((1..=7).contains(&labels(odd).len()), "{odd:?}");
        }
    }
}
