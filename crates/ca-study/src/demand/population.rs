//! Urban land as a function of population, fitted to one zone's past, as in FUTURES (Meentemeyer et al. 2013).

use std::collections::BTreeMap;

use ca_core::Year;

/// A least-squares line of urban area against population, or against its logarithm if that fits better.
#[derive(Clone, Copy, Debug)]
pub(super) struct Regression {
    is_logarithmic: bool,
    slope: f64,
    /// The people and the square metres of urban land at the start.
    start: (f64, f64),
}

impl Regression {
    /// `areas` has the urban square metres on each map up to the start. The `people` of those years are interpolated.
    /// `None` unless they are known for the start and an earlier map, and land rose with them.
    pub(super) fn fit(people: &BTreeMap<Year, f64>, areas: &[(Year, f64)]) -> Option<Self> {
        let people_in = |year: Year| {
            let ((&from, &before), (&to, &after)) =
                (people.range(..=year).next_back()?, people.range(year..).next()?);
            Some(before + (after - before) * f64::from(year - from) / f64::from((to - from).max(1)))
                .filter(|&people| people > 0.0)
        };
        let point = |&(year, area): &(Year, f64)| Some((people_in(year)?, area));
        let start = point(areas.last()?)?;
        let points: Vec<_> = areas.iter().filter_map(point).collect();
        let line = |scale: fn(f64) -> f64| {
            let mean = |value: &dyn Fn(f64, f64) -> f64| {
                points.iter().map(|&(x, y)| value(scale(x), y)).sum::<f64>() / points.len() as f64
            };
            let (mean_x, mean_y) = (mean(&|x, _| x), mean(&|_, y| y));
            let covariance = mean(&|x, y| (x - mean_x) * (y - mean_y));
            let slope = covariance / mean(&|x, _| (x - mean_x).powi(2));
            // The slope, and the variance that it explains.
            (slope, slope * covariance)
        };
        let (linear, logarithmic) = (line(|people| people), line(f64::ln));
        let is_logarithmic = points.len() > 2 && logarithmic.1 > linear.1;
        let slope = if is_logarithmic { logarithmic.0 } else { linear.0 };
        (slope > 0.0 && slope.is_finite()).then_some(Self { is_logarithmic, slope, start })
    }

    /// The square metres of urban land for so many `people`: those of the start, and the change that the line gives.
    pub(super) fn area(self, people: f64) -> f64 {
        let (then, area) = self.start;
        area + self.slope * if self.is_logarithmic { (people.max(1.0) / then).ln() } else { people - then }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_curve_is_recovered_and_a_falling_population_fits_none() {
        let people = BTreeMap::from([(1990, 1000.0), (2010, 3000.0), (2020, 6000.0)]);
        let fit = |area: fn(f64) -> f64| {
            Regression::fit(
                &people,
                &[(1980, 1.0), (2000, area(2000.0)), (2010, area(3000.0)), (2020, area(6000.0))],
            )
        };
        assert!((fit(|people| 500.0 + 80.0 * people).unwrap().area(9000.0) - 720_500.0).abs() < 1e-3);
        assert!((fit(|people| 1e5 * people.ln()).unwrap().area(9000.0) - 1e5 * 9000f64.ln()).abs() < 1e-3);
        assert!(fit(|people| 1e6 - people).is_none() && Regression::fit(&people, &[(2020, 5.0)]).is_none());
    }
}
