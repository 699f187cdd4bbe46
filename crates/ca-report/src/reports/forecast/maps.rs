//! The maps of a forecast's report.

use crate::{Category, Map, Page, Panel, Ramp, palette};
use ca_core::{NODATA, Role, Scope};
use ndarray::Array2;

use super::titled;
use ca_study::{Forecast, Result, ScenarioResult, Step};

/// The start, each scenario's end, and when its cells change.
pub(super) fn futures(page: &mut Page, forecast: &Forecast) -> Result<()> {
    let (start, settings) = (forecast.outlook.start(), forecast.outlook.settings());
    let (grid, legend) = (start.grid(), start.legend());
    let draw = if settings.scope == Scope::Urban { Map::growth } else { Map::change };
    let realisation = |future: &ScenarioResult| {
        let title = titled(&format!("Realisation {}", settings.to), forecast, &future.name);
        Ok(draw(title, grid, legend, start.map(), future.realisation.map.view())?.caption("One random run."))
    };
    let end = |future: &ScenarioResult| {
        let title = titled(&settings.to.to_string(), forecast, &future.name);
        Ok(draw(title, grid, legend, start.map(), future.simulated.view())?.caption("The likeliest map."))
    };
    let timeline = |future: &ScenarioResult| {
        let mut steps = Array2::from_elem(grid.shape(), u16::MAX);
        for (number, step) in (0..).zip(&future.steps) {
            let cells = step.changes.iter().map(|change| change.cell as usize);
            cells.for_each(|cell| steps[(cell / grid.cols(), cell % grid.cols())] = number);
        }
        let title = titled("Year of change", forecast, &future.name);
        let dates = Vec::from_iter(future.steps.iter().map(Step::label));
        let map = Map::timeline(title, grid, legend, start.map(), &dates, |row, col| {
            Some(steps[(row, col)].into())
        })?;
        Ok(map.caption(
            "The likeliest map year by year, with its likeliest cells first. These are not dates to plan by.",
        ))
    };
    page.text(crate::reports::TWO_MAPS).maps([
        Map::classes(format!("{}: observed", start.year()), grid, legend, start.map())?.into(),
        Panel::choice(forecast.results().iter().map(end).collect::<Result<Vec<_>>>()?),
        Panel::choice(forecast.results().iter().map(realisation).collect::<Result<Vec<_>>>()?),
        Panel::choice(forecast.results().iter().map(timeline).collect::<Result<Vec<_>>>()?),
    ]);
    Ok(())
}

/// Each scenario against the baseline.
pub(super) fn differences(page: &mut Page, forecast: &Forecast) {
    let (start, baseline) = (forecast.outlook.start(), forecast.baseline());
    let urban = start.legend().classes_of(Role::Urban);
    let origin = start.map();
    let is_all = forecast.outlook.settings().scope == Scope::All;
    let difference = |future: &ScenarioResult| {
        let key = vec![
            Category::new("urban only in this scenario", palette::VERMILION).prominent(),
            Category::new(format!("urban only in the {}", baseline.name), palette::BLUE).prominent(),
            Category::new(if is_all { "other difference" } else { "" }, palette::PINK).prominent(),
            Category::new("new in both", palette::INK),
            Category::new("already urban", palette::GREY),
            Category::new("not urban in either", palette::BACKGROUND),
        ];
        Map::categories(format!("Difference: {}", future.name), start.grid(), key, |row, col| {
            let (own, base) = (future.simulated[(row, col)], baseline.simulated[(row, col)]);
            (own != NODATA).then(|| match (urban.contains(own), urban.contains(base)) {
                (true, false) => 0,
                (false, true) => 1,
                _ if is_all && own != base => 2,
                (true, true) => 3 + usize::from(urban.contains(origin[(row, col)])),
                (false, false) => 5,
            })
        })
    };
    for three in forecast.results()[1..].chunks(3) {
        page.maps(three.iter().map(difference));
    }
}

pub(super) fn uncertainty(page: &mut Page, forecast: &Forecast) -> Result<()> {
    let (start, settings) = (forecast.outlook.start(), forecast.outlook.settings());
    let grid = start.grid();
    let urban = start.legend().classes_of(Role::Urban);
    let origin = start.map();
    let (mut probabilities, mut dates, mut extrapolated) = (Vec::new(), Vec::new(), Vec::new());
    for future in forecast.results() {
        let title = |title| titled(title, forecast, &future.name);
        if let Some(chances) = &future.chances {
            let map = |title: String, mut new: Array2<f32>| {
                new.zip_mut_with(&origin, |probability, &class| {
                    *probability = if urban.contains(class) { f32::NAN } else { *probability }
                });
                Map::quantity(title, grid, new.view(), Ramp::Linear(0.0, 1.0))
            };
            let at_end = map(title("Probability of being urban"), chances.urban.clone())?;
            probabilities
                .push(at_end.caption(format!("By {}. Land that is already urban is blank.", settings.to)));
            for (year, earlier) in chances.earlier() {
                let title = titled(&format!("Probability of being urban by {year}"), forecast, &future.name);
                dates.push(map(title, earlier)?.caption("The same, by an earlier date."));
            }
        }
        if let Some(unfamiliar) = &future.unfamiliar {
            let key = vec![
                Category::new("within the range", palette::BACKGROUND),
                Category::new("outside it", palette::VERMILION).prominent(),
            ];
            let category = |row, col| {
                (origin[(row, col)] != NODATA).then(|| usize::from(unfamiliar.drivers[(row, col)] > 0))
            };
            let map = Map::categories(title("Drivers out of range"), grid, key, category);
            extrapolated.push(map.caption(
                "Where a driver lies outside the range that the model learned from, so that it is guessing.",
            ));
        }
    }
    if !probabilities.is_empty() {
        let demand = if settings.vary_demand { "" } else { "the demand and about " };
        page.text(format!(
            "The probabilities add up to the hectares in the tables. They are tempered by back-tests, in which even the \
             likeliest cells often stayed open. They leave out doubt about {demand}plans that no driver foretells."
        ));
    }
    page.maps([probabilities, dates, extrapolated].map(Panel::choice));
    Ok(())
}

pub(super) fn suitability(page: &mut Page, forecast: &Forecast) -> Result<()> {
    let start = forecast.outlook.start();
    let names = forecast.outlook.transitions().target_names();
    let map = |(name, layer): (&String, &Array2<f32>)| {
        let map =
            Map::quantity(format!("Suitability for {name}"), start.grid(), layer.view(), Ramp::FromZero)?;
        Ok(map.caption(format!("The model's scores in {}, before any incentive.", start.year())))
    };
    page.maps([Panel::choice(names.iter().zip(&forecast.suitability).map(map).collect::<Result<Vec<_>>>()?)]);
    Ok(())
}
