//! Sweeps over the keys of a study file.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ca_core::{AutomatonSettings, Error, Legend, Year};
use toml::{Table, Value};

use super::model::Choice;
use super::{Options, automaton};
use crate::study::section::Section;
use crate::{Result, Study, StudyError, Sweep, SweepCase, Variation};

/// The keys that choose the trial. `model` chooses the method, and any other is one of its settings.
const TRIAL_KEYS: [&str; 2] = ["cell_size", "calibrate_from"];

/// Reads `KEY=V1,V2`, where each value is as in a study file and text needs no quotes.
///
/// ```
/// let variation = landca::variation("channels=[8,16], [16,32]")?;
/// assert_eq!((variation.key.as_str(), variation.values), ("channels", vec!["[8,16]".to_owned(), "[16,32]".to_owned()]));
/// # Ok::<(), landca::Error>(())
/// ```
///
/// # Errors
/// If it has no key, or a value is empty or given twice.
pub fn variation(text: &str) -> Result<Variation> {
    let refuse = |expected: &str| Err(Error::setting("vary", text, expected).into());
    let Some((key, values)) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()) else {
        return refuse("a key and its values, such as `k=1,2,3`");
    };
    let mut depth = 0;
    let mut is_quoted = false;
    let is_separator = |letter| {
        is_quoted ^= letter == '"';
        depth +=
            if is_quoted { 0 } else { i64::from("[{".contains(letter)) - i64::from("]}".contains(letter)) };
        letter == ',' && depth == 0 && !is_quoted
    };
    let values: Vec<_> = values.split(is_separator).map(|value| value.trim().to_owned()).collect();
    if values.iter().any(String::is_empty) || BTreeSet::from_iter(&values).len() < values.len() {
        return refuse("a list in which no value is empty or given twice");
    }
    Ok(Variation { key: key.trim().to_owned(), values })
}

fn value(text: &str) -> Value {
    text.parse().unwrap_or_else(|_| text.into())
}

/// The key of the automaton that `key` is or, as `weights.forest` is, lies within.
pub(super) fn automaton_key(key: &str) -> Option<&'static str> {
    let (first, is_dotted) = key.split_once('.').map_or((key, false), |(first, _)| (first, true));
    automaton::KEYS
        .iter()
        .copied()
        .find(|&known| known == first && (!is_dotted || ["weights", "costs"].contains(&known)))
}

/// `base` with each key of the automaton set to its value. A dotted key leaves the other weights or costs as they are.
pub(super) fn adjusted(
    base: AutomatonSettings,
    changes: &[(&str, &str)],
    legend: &Legend,
) -> Result<AutomatonSettings, StudyError> {
    let mut changes = changes.to_vec();
    // A rule resets the other keys.
    changes.sort_by_key(|(key, _)| *key != "rule");
    changes.into_iter().try_fold(base, |base, (key, text)| {
        let nested = key
            .rsplit('.')
            .fold(value(text), |inner, part| Table::from_iter([(part.to_owned(), inner)]).into());
        let mut new = automaton::adjust(
            base.clone(),
            &Section::new(format!("varying `{key}`"), &nested, key)?,
            legend,
        )?;
        if key.contains('.') {
            new.weights =
                BTreeMap::from_iter(base.weights.into_iter().chain(new.weights)).into_iter().collect();
            let costs = base.costs.into_iter().chain(new.costs).map(|(from, to, cost)| ((from, to), cost));
            new.costs =
                BTreeMap::from_iter(costs).into_iter().map(|((from, to), cost)| (from, to, cost)).collect();
        }
        Ok(new)
    })
}

/// Every way to take one value of each variation that `is_wanted`, as `(variation, value)` by position.
fn combinations(variations: &[Variation], is_wanted: impl Fn(&str) -> bool) -> Vec<Vec<(usize, usize)>> {
    let wanted = variations.iter().enumerate().filter(|(_, own)| is_wanted(&own.key));
    wanted.fold(vec![Vec::new()], |earlier, (number, own)| {
        let extend =
            |start: Vec<_>| (0..own.values.len()).map(move |at| [&start[..], &[(number, at)]].concat());
        earlier.into_iter().flat_map(extend).collect()
    })
}

fn is_about(error: &Error, key: &str) -> bool {
    matches!(error, Error::NoEffect { name, .. } if name == key)
}

fn check(variations: &[Variation], model: Option<&str>, options: &Options) -> Result<(), Error> {
    let runs =
        variations.iter().fold(options.seeds as usize, |runs, own| runs.saturating_mul(own.values.len()));
    Error::check_range("the number of runs", runs, 1..=Sweep::MAX_RUNS)?;
    for (number, Variation { key, .. }) in variations.iter().enumerate() {
        let expected = match key.as_str() {
            _ if variations[..number].iter().any(|other| other.key == *key) => {
                "given once, with all its values"
            }
            "model" if model.is_some() => "a key that the run does not set too",
            "preset" if options.preset.is_some() => "a key that the run does not set too",
            "kind" => "`model`, which takes kinds and variants",
            "seed" | "seeds" => "a setting; ask for a number of seeds instead",
            "scope" => "a setting of one scope, as scores of two cannot be compared",
            _ => continue,
        };
        return Err(Error::setting("vary", key, expected));
    }
    Ok(())
}

impl Study {
    /// The sweep of the method called `model` over every combination of `variations`, on the trial from `from` to `to`,
    /// with the seeds of `options`. The files that this reads are added to [`Study::inputs`].
    ///
    /// A key is one of the model or of the automaton, or `model`, `cell_size` or `calibrate_from`. One of the automaton
    /// needs to have an effect in only some combinations.
    ///
    /// # Errors
    /// As [`Study::method`], [`Study::trial`] and [`Sweep::new`] for any combination, or if a key never has an effect.
    pub fn sweep(
        &mut self,
        model: Option<&str>,
        (from, to): (Year, Year),
        variations: Vec<Variation>,
        options: &Options,
    ) -> Result<Sweep> {
        check(&variations, model, options)?;
        let words = |positions: &[(usize, usize)]| {
            Vec::from_iter(positions.iter().map(|&(number, at)| {
                (variations[number].key.as_str(), variations[number].values[at].as_str())
            }))
        };
        let settings = self.run_settings()?;
        let models =
            combinations(&variations, |key| !TRIAL_KEYS.contains(&key) && automaton_key(key).is_none());
        let choose = |positions: &Vec<(usize, usize)>| -> Result<Choice, StudyError> {
            let (named, changes): (Vec<_>, Vec<_>) =
                words(positions).into_iter().partition(|(key, _)| *key == "model");
            let choice = settings.models.choose(named.first().map(|(_, name)| *name).or(model))?;
            Ok(changes.into_iter().fold(choice, |choice, (key, text)| choice.with(key, value(text))))
        };
        let scope =
            self.scope_of(&models.iter().map(choose).collect::<Result<Vec<_>, _>>()?, &settings, options);
        let one_seed = Options { scope: Some(scope), seeds: 1, ..options.clone() };
        let automata = combinations(&variations, |key| automaton_key(key).is_some());

        let mut cases = Vec::new();
        let mut used = BTreeSet::new();
        let mut inactive = Vec::new();
        for of_trial in combinations(&variations, |key| TRIAL_KEYS.contains(&key)) {
            let mut study = words(&of_trial)
                .into_iter()
                .try_fold(self.clone(), |study, (key, text)| study.with_key(key, value(text)))?;
            let trial = Arc::new(study.trial(from, to, &one_seed)?);
            for of_model in &models {
                let method = choose(of_model)?.build(&mut study, &settings, scope, &one_seed)?;
                let mut points = Vec::new();
                for of_automaton in &automata {
                    let changes = words(of_automaton);
                    let mut automaton = adjusted(method.recipe().clone(), &changes, study.history.legend())?;
                    let cleared = automaton.clear_inactive(trial.transitions());
                    let is_cleared = |key: &str| cleared.iter().any(|error| is_about(error, key));
                    used.extend(
                        changes
                            .iter()
                            .filter_map(|(key, _)| automaton_key(key))
                            .filter(|key| !is_cleared(key)),
                    );
                    inactive.extend(cleared);

                    let point = BTreeMap::from_iter([&of_trial[..], of_model, of_automaton].concat());
                    points.push((point.into_values().collect(), automaton));
                }
                cases.push(SweepCase { trial: trial.clone(), method, points });
            }
            self.inputs.extend(Vec::from_iter(
                study.inputs.into_iter().filter(|input| !self.inputs.contains(input)),
            ));
        }
        let unused =
            variations.iter().filter_map(|own| automaton_key(&own.key)).find(|key| !used.contains(key));
        if let Some(error) = inactive.into_iter().find(|error| unused.is_some_and(|key| is_about(error, key)))
        {
            return Err(error.into());
        }
        let seeds = (0..options.seeds).map(|more| options.seed.wrapping_add(more.into())).collect();
        Ok(Sweep::new(variations, cases, seeds)?)
    }

    /// The same study with one of the [`TRIAL_KEYS`] set to `value`.
    fn with_key(mut self, key: &str, value: Value) -> Result<Self, StudyError> {
        if key == "cell_size" {
            return self.with_cell_size(value);
        }
        let mut simulation = self.table("simulation", "rule")?.table;
        simulation.insert(key.to_owned(), value);
        self.settings.insert("simulation".to_owned(), simulation.into());
        Ok(self)
    }
}
