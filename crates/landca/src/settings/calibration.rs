//! Calibrating the automaton of a study, and the result as study-file text.

use std::fmt::Write;

use ca_core::{AutomatonSettings, Error, Legend, Year};
use toml::{Table, Value};

use super::sweep::{adjusted, automaton_key};
use super::{Options, automaton};
use crate::{Calibration, Calibrator, Objective, Result, SearchAxis, Study, Variation};

impl Study {
    /// A search on the [periods](Calibrator::periods) that end by the start of `test`, which is then scored. With no
    /// test they end at the latest map. Any `variations` of the automaton's keys take the place of the usual axes.
    ///
    /// The files that this reads are added to [`Study::inputs`].
    ///
    /// # Errors
    /// As [`Study::trial`], or if a variation is not of the automaton or has a wrong value.
    pub fn calibrator(
        &mut self,
        test: Option<(Year, Year)>,
        objective: Objective,
        variations: &[Variation],
        options: &Options,
    ) -> Result<Calibrator> {
        let axes =
            variations.iter().map(|own| axis(own, self.history.legend())).collect::<Result<Vec<_>>>()?;
        let one_seed = Options { seeds: 1, ..options.clone() };
        let test = test.map(|(from, to)| self.trial(from, to, &one_seed)).transpose()?;
        let years = self.history.years();
        let last = years.last().copied().unwrap_or_default();
        let (end, length) = match test.as_ref().map(|test| test.period()) {
            Some((from, to)) => (from, to.abs_diff(from)),
            None => (last, years.first().map_or(0, |first| first.abs_diff(last) / 3)),
        };
        // `calibrate_from` is set for the study's own period, and may be too late for these.
        let mut earlier = self.clone();
        earlier
            .settings
            .get_mut("simulation")
            .and_then(Value::as_table_mut)
            .map(|table| table.remove("calibrate_from"));
        let trials = Calibrator::periods(&years, end, length)
            .into_iter()
            .map(|(from, to)| earlier.trial(from, to, &one_seed));
        let mut calibrator = Calibrator::new(trials.collect::<Result<_>>()?, objective);
        self.inputs = earlier.inputs;
        calibrator.test = test;
        calibrator.seeds = options.seeds;
        if !axes.is_empty() {
            calibrator.axes = axes;
        }
        Ok(calibrator)
    }

    /// The name and the table of a variant, to add to the study file: the method called `model`, with the settings that
    /// `calibration` found for it under `options`.
    ///
    /// # Errors
    /// If there is no such method, or the study file's settings are wrong.
    pub fn calibrated_variant(
        &self,
        model: Option<&str>,
        calibration: &Calibration,
        options: &Options,
    ) -> Result<(String, String)> {
        let models = self.run_settings()?.models;
        let mut table = models.choose(model)?.table();
        table.retain(|key, _| !automaton::KEYS.contains(&key));
        if let Some(preset) = options
            .preset
            .filter(|_| !table.contains_key("file") && table["kind"].as_str() != Some("constant"))
        {
            table.extend(Value::try_from(preset).map(|preset| ("preset".to_owned(), preset)));
        }
        let names =
            ["calibrated".to_owned()].into_iter().chain((2..).map(|number| format!("calibrated-{number}")));
        let name = names
            .into_iter()
            .find(|name| models.names().all(|taken| taken != Some(name)))
            .expect("the names do not run out");
        let scope = calibration.trials[0].scope();
        let mut text = format!(
            "\n# Chosen for {} on {}, in scope {scope}. Those years are no test of it.\n[models.{name}]\n",
            calibration.objective,
            calibration.periods()
        );
        let keys = keys(calibration.method.recipe(), self.history.legend());
        for (key, value) in table.into_iter().chain([("rule".to_owned(), "plain".into())]).chain(keys) {
            _ = writeln!(text, "{key} = {value}");
        }
        Ok((name, text))
    }
}

fn axis(Variation { key, values }: &Variation, legend: &Legend) -> Result<SearchAxis> {
    if automaton_key(key).is_none() {
        return Err(Error::setting(
            "vary",
            key,
            format!("a key of the automaton: {}", automaton::KEYS.join(", ")),
        )
        .into());
    }
    for text in values {
        adjusted(AutomatonSettings::default(), &[(key, text)], legend)?;
    }
    let own = key.clone();
    let legend = legend.clone();
    Ok(SearchAxis::new(key, values.clone(), move |settings, text| {
        *settings = adjusted(settings.clone(), &[(&own, text)], &legend)
            .map_err(|error| Error::Model(error.into()))?;
        Ok(())
    }))
}

/// The keys that turn the plain rule into `settings`.
fn keys(settings: &AutomatonSettings, legend: &Legend) -> Table {
    let mut table = Table::try_from(settings).expect("the settings are plain data");
    if let Some(radius) = table.get("neighbourhood").and_then(|shape| shape.get("moore")?.as_integer()) {
        table.insert("neighbourhood".to_owned(), (2 * radius + 1).into());
    }
    let label = |class: u8| {
        let own = &legend.classes()[usize::from(class)];
        let namesakes =
            legend.classes().iter().filter(|other| other.name.eq_ignore_ascii_case(&own.name)).count();
        if namesakes == 1 { ca_io::label(&own.name) } else { own.code.to_string() }
    };
    if let Some(weights) = table.get_mut("weights") {
        *weights =
            Table::from_iter(settings.weights.iter().map(|&(class, weight)| (label(class), weight.into())))
                .into();
    }
    if let Some(costs) = table.get_mut("costs") {
        let row = |source: u8| {
            let own = settings.costs.iter().filter(|(from, ..)| *from == source);
            Table::from_iter(own.map(|&(_, to, cost)| (label(to), cost.into()))).into()
        };
        *costs = Table::from_iter(settings.costs.iter().map(|&(from, ..)| (label(from), row(from)))).into();
    }
    table
}
