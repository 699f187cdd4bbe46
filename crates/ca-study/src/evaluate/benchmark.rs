//! The same methods, scored on many cities.

use std::collections::BTreeMap;

use ca_core::Year;
use ca_metrics::Interval;
use serde::Serialize;

use super::verdict::student_margin;
use super::{Evaluation, Skipped};
use crate::{Dataset, Input, Suspect};

/// The figures of merit of some methods and the null models on many cities. It keeps no maps.
///
/// ```
/// use ca_core::{Method, Progress, Scope, synthetic_city};
/// use ca_study::{Benchmark, Trial, TrialSettings};
///
/// let methods = [Method::ready("nearby", ca_features::Null::MultiScale(Scope::Urban))];
/// let mut benchmark = Benchmark::default();
/// for seed in 1..=3 {
///     let trial = Trial::new(&synthetic_city(64, seed)?, TrialSettings::new(2010, 2020))?;
///     benchmark.add(&format!("city {seed}"), "synthetic", None, &trial.compare(&methods, Progress::NONE)?);
/// }
/// let lead = benchmark.lead("nearby", "null: random").expect("both were scored");
/// assert_eq!((lead.wins, lead.losses), (3, 0));
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Benchmark {
    /// The methods' names, in the order given.
    pub models: Vec<String>,
    /// The cities that were scored.
    pub cases: Vec<CaseScores>,
    /// The cities that were not, and the methods that could not run on some city.
    pub failures: Vec<Skipped>,
}

/// One city's scores in a [`Benchmark`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CaseScores {
    /// Its name.
    pub name: String,
    /// The source of its maps. Cities of one product resemble each other.
    pub product: String,
    /// The years of the start map and of the scored one.
    pub period: (Year, Year),
    /// The figure of merit, 0 to 1, of each method and null model, without any suspect layers. The name of a null model
    /// starts with `null: `.
    pub fom: BTreeMap<String, f64>,
    /// The layers that seem to know the answer, and that the figures are therefore without.
    pub suspects: Vec<Suspect>,
    /// The wall-clock seconds that each method took to fit and predict.
    pub seconds: BTreeMap<String, f64>,
    /// What was assumed or found doubtful, as sentences.
    pub notes: Vec<String>,
    /// The files that were read.
    pub inputs: Vec<Input>,
}

/// How a method stands against a rival, over the cities on which both were scored.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Lead {
    /// The method.
    pub name: String,
    /// Another method, or a null model.
    pub rival: String,
    /// How many cities there are.
    pub cities: usize,
    /// Those on which the method's figure of merit is higher.
    pub wins: usize,
    /// Those on which it is lower.
    pub losses: usize,
    /// The mean difference in figure of merit.
    pub mean: f64,
    /// Student's 95% interval for that, with three or more cities. It takes the cities to be independent.
    pub interval: Option<Interval>,
}

impl Benchmark {
    /// Adds the `evaluation` of a city. Its `dataset` gives the files to record.
    pub fn add(&mut self, name: &str, product: &str, dataset: Option<&Dataset>, evaluation: &Evaluation) {
        let attempts = || evaluation.attempts().iter();
        let new: Vec<_> = attempts()
            .map(|attempt| attempt.name.clone())
            .filter(|name| !self.models.contains(name))
            .collect();
        self.models.extend(new);
        let methods = attempts().map(|attempt| (attempt.name.clone(), attempt.fair_fom()));
        let nulls = evaluation.nulls.iter().map(|null| (format!("null: {}", null.name), null.fom));
        self.cases.push(CaseScores {
            name: name.to_owned(),
            product: product.to_owned(),
            period: evaluation.trial.period(),
            fom: methods.chain(nulls).filter_map(|(name, fom)| Some((name, fom?))).collect(),
            suspects: evaluation
                .best()
                .verdict
                .suspicion
                .as_ref()
                .map_or(Vec::new(), |suspicion| suspicion.suspects.clone()),
            seconds: attempts()
                .map(|attempt| (attempt.name.clone(), attempt.seconds.fit + attempt.seconds.predict))
                .collect(),
            notes: evaluation.notes().iter().map(ToString::to_string).collect(),
            inputs: dataset.map_or(Vec::new(), |dataset| dataset.sources.inputs.clone()),
        });
        evaluation
            .skipped
            .iter()
            .for_each(|skipped| self.fail(&format!("{name}, {}", skipped.name), &skipped.reason));
    }

    /// Records that the city of this `name` could not be scored.
    pub fn fail(&mut self, name: &str, reason: &dyn std::fmt::Display) {
        self.failures.push(Skipped { name: name.to_owned(), reason: reason.to_string() });
    }

    /// A sentence for each failure, and for each city that was scored without its suspect layers.
    pub fn warnings(&self) -> Vec<String> {
        let failures = self
            .failures
            .iter()
            .map(|failure| format!("{} was not scored: {}", failure.name, failure.reason));
        let suspects = self.cases.iter().flat_map(|case| {
            case.suspects.iter().map(|suspect| {
                format!("{} was scored without {suspect}, which seems to know the answer.", case.name)
            })
        });
        failures.chain(suspects).collect()
    }

    /// The products, in the order in which they were added.
    pub fn products(&self) -> Vec<&str> {
        let mut products = Vec::new();
        for case in &self.cases {
            products.extend((!products.contains(&case.product.as_str())).then_some(case.product.as_str()));
        }
        products
    }

    /// The names of the null models, which start with `null: `, by falling mean figure of merit.
    pub fn nulls(&self) -> Vec<&str> {
        let names =
            self.cases.iter().flat_map(|case| case.fom.keys()).filter(|name| !self.models.contains(name));
        let mut names = Vec::from_iter(std::collections::BTreeSet::from_iter(names.map(String::as_str)));
        let mean = |name: &str| self.mean(name, None).unwrap_or(0.0);
        names.sort_by(|a, b| mean(b).total_cmp(&mean(a)));
        names
    }

    /// The cities that means are taken over: those on which every method was scored, of one `product` or of all.
    pub fn complete<'a>(&'a self, product: Option<&'a str>) -> impl Iterator<Item = &'a CaseScores> {
        let is_complete = |case: &&CaseScores| self.models.iter().all(|model| case.fom.contains_key(model));
        self.cases
            .iter()
            .filter(is_complete)
            .filter(move |case| product.is_none_or(|product| case.product == product))
    }

    /// The mean figure of merit of a method or null model over the [complete](Benchmark::complete) cities.
    pub fn mean(&self, name: &str, product: Option<&str>) -> Option<f64> {
        ndarray::Array1::from_iter(self.complete(product).filter_map(|case| case.fom.get(name).copied()))
            .mean()
    }

    /// How `name` stands against `rival`, if some city has both.
    pub fn lead(&self, name: &str, rival: &str) -> Option<Lead> {
        let differences: Vec<f64> =
            self.cases.iter().filter_map(|case| Some(case.fom.get(name)? - case.fom.get(rival)?)).collect();
        let mean = ndarray::aview1(&differences).mean()?;
        let margin = student_margin(&differences);
        Some(Lead {
            name: name.to_owned(),
            rival: rival.to_owned(),
            cities: differences.len(),
            wins: differences.iter().filter(|&&difference| difference > 0.0).count(),
            losses: differences.iter().filter(|&&difference| difference < 0.0).count(),
            mean,
            interval: (differences.len() > 2).then_some(Interval {
                estimate: mean,
                low: mean - margin,
                high: mean + margin,
            }),
        })
    }

    /// Each method against the null model with the highest mean, and against each method after it.
    pub fn leads(&self) -> Vec<Lead> {
        let null = self.nulls().first().copied();
        let of_model = |(number, name): (usize, &String)| {
            let rivals = null.into_iter().chain(self.models[number + 1..].iter().map(String::as_str));
            Vec::from_iter(rivals.filter_map(|rival| self.lead(name, rival)))
        };
        self.models.iter().enumerate().flat_map(of_model).collect()
    }
}

impl std::fmt::Display for Lead {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { name, rival, cities, wins, losses, mean, interval } = self;
        write!(
            f,
            "{name} is ahead of {rival} in {wins} of the {cities} scored, and behind in {losses}. The mean difference is {mean:+.3}"
        )?;
        match interval {
            Some(Interval { low, high, .. }) => write!(f, " (95% interval {low:+.3} to {high:+.3})."),
            None => f.write_str(", from too few cities for an interval."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Student's own data on two drugs, for which R's paired `t.test` gives 0.7001 to 2.4599.
    #[test]
    fn the_interval_is_that_of_a_paired_t_test() {
        let first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0];
        let second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
        let case = |(first, second)| CaseScores {
            name: String::new(),
            product: String::new(),
            period: (0, 1),
            fom: [("first".into(), first), ("second".into(), second)].into(),
            suspects: Vec::new(),
            seconds: BTreeMap::new(),
            notes: Vec::new(),
            inputs: Vec::new(),
        };
        let benchmark =
            Benchmark { cases: first.into_iter().zip(second).map(case).collect(), ..Benchmark::default() };
        let lead = benchmark.lead("second", "first").unwrap();
        let Interval { low, high, .. } = lead.interval.unwrap();
        assert!((low - 0.7001).abs() < 1e-3 && (high - 2.4599).abs() < 1e-3, "{lead:?}");
        assert_eq!((lead.wins, lead.losses, lead.cities), (9, 0, 10));
    }
}
