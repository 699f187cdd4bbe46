//! The maps of a forecast's report. They follow the page's scenario and year.

use ca_core::{Cell, NODATA, Role, Scope};
use ca_study::{Forecast, Result, ScenarioResult, Step};
use ndarray::Array2;

use crate::controls::Choice;
use crate::map::{Date, Recolouring, change_key, growth_key};
use crate::{Category, Map, Page, Panel, Ramp, palette};

/// The colours of the land in each exposure layer, which repeat if there are more layers.
const LAYER_COLOURS: [[u8; 3]; 4] =
    [[0xa9, 0xd3, 0xee], [0xc5, 0xdf, 0xa5], [0xe3, 0xc4, 0xe0], [0xf3, 0xdc, 0x92]];

/// A panel with the maps that `draw` gives for each scenario.
fn by_scenario<M: IntoIterator<Item = Map>>(
    forecast: &Forecast,
    draw: impl Fn(&ScenarioResult) -> Result<M>,
) -> Result<Panel> {
    let mut maps = Vec::new();
    for future in forecast.results() {
        maps.extend(draw(future)?.into_iter().map(|map| map.shown_for(choice(forecast, future))));
    }
    Ok(Panel::choice(maps))
}

fn choice(forecast: &Forecast, future: &ScenarioResult) -> Choice {
    Choice {
        menu: "Scenario",
        option: future.name.clone(),
        is_default: std::ptr::eq(future, forecast.baseline()),
    }
}

fn date(step: &Step) -> Date {
    Date { position: step.year, label: step.label() }
}

fn place(forecast: &Forecast, cell: Cell) -> (usize, usize) {
    let cols = forecast.outlook.start().grid().cols();
    (cell as usize / cols, cell as usize % cols)
}

/// The map of each of `steps`, titled `name` and the last year. `category` is that of a cell while it has a class.
fn by_step(
    forecast: &Forecast,
    name: &str,
    key: Vec<Category>,
    steps: &[Step],
    category: impl Fn((usize, usize), u8) -> Option<usize> + Sync,
) -> Map {
    let start = forecast.outlook.start();
    let origin = start.map();
    let recolouring = |step: &Step| {
        let cells = step.changes.iter().filter_map(|change| {
            Some((change.cell, category(place(forecast, change.cell), change.to)? as u16))
        });
        Recolouring { date: date(step), cells: cells.collect() }
    };
    Map::dated(
        format!("{name} {}", forecast.outlook.settings().to),
        start.grid(),
        key,
        Date::year(start.year()),
        |row, col| category((row, col), origin[(row, col)]),
        &Vec::from_iter(steps.iter().map(recolouring)),
    )
}

/// The start, the likeliest map and the realisation.
pub(super) fn futures(page: &mut Page, forecast: &Forecast) -> Result<()> {
    let start = forecast.outlook.start();
    let origin = start.map();
    let land = |name: &str, steps: &[Step]| match forecast.outlook.settings().scope {
        Scope::Urban => {
            let (key, category) = growth_key(start.legend());
            by_step(forecast, name, key, steps, |cell, class| category(origin[cell], class))
        }
        Scope::All => {
            let (key, category) = change_key(start.legend());
            by_step(forecast, name, key, steps, |cell, class| category(origin[cell], class))
        }
    };
    page.maps([
        Map::classes(format!("Observed {}", start.year()), start.grid(), start.legend(), origin)?.into(),
        by_scenario(forecast, |future| {
            Ok([land("Simulated", &future.steps).caption("The likeliest map.").animated("growth")])
        })?,
        by_scenario(forecast, |future| {
            Ok([land("Realisation", &future.realisation.steps).caption("One random run.")])
        })?,
    ]);
    page.text(crate::reports::TWO_MAPS).text(crate::reports::MOVING_MAPS);
    Ok(())
}

/// Each scenario against the baseline.
pub(super) fn differences(page: &mut Page, forecast: &Forecast) {
    let (start, baseline) = (forecast.outlook.start(), forecast.baseline());
    let urban = start.legend().classes_of(Role::Urban);
    let origin = start.map();
    let is_all = forecast.outlook.settings().scope == Scope::All;
    let key = vec![
        Category::new("urban only in this scenario", palette::VERMILION).prominent(),
        Category::new(format!("urban only in the {}", baseline.name), palette::BLUE).prominent(),
        Category::new(if is_all { "other difference" } else { "" }, palette::PINK).prominent(),
        Category::new("new in both", palette::INK),
        Category::new("already urban", palette::GREY),
        Category::new("not urban in either", palette::BACKGROUND),
    ];
    let category = |first: u8, own: u8, base: u8| match (urban.contains(own), urban.contains(base)) {
        (true, false) => 0,
        (false, true) => 1,
        _ if is_all && own != base => 2,
        (true, true) => 3 + u16::from(urban.contains(first)),
        (false, false) => 5,
    };
    let difference = |future: &ScenarioResult| {
        let mut maps = [origin.to_owned(), origin.to_owned()];
        let mut steps = Vec::from_iter(future.steps.iter().map(|step| (0, step)));
        steps.extend(baseline.steps.iter().map(|step| (1, step)));
        steps.sort_by(|a, b| a.1.year.total_cmp(&b.1.year));
        let changes = steps.chunk_by(|a, b| a.1.year == b.1.year).map(|together| {
            together.iter().for_each(|(side, step)| step.apply(&mut maps[*side]));
            let cells = together.iter().flat_map(|(_, step)| &step.changes).map(|change| {
                let cell = place(forecast, change.cell);
                (change.cell, category(origin[cell], maps[0][cell], maps[1][cell]))
            });
            Recolouring { date: date(together[0].1), cells: cells.collect() }
        });
        let at_start = |row, col| {
            Some(origin[(row, col)]).filter(|&own| own != NODATA).map(|own| category(own, own, own).into())
        };
        let title = format!("Difference in {}", forecast.outlook.settings().to);
        Map::dated(
            title,
            start.grid(),
            key.clone(),
            Date::year(start.year()),
            at_start,
            &Vec::from_iter(changes),
        )
        .shown_for(choice(forecast, future))
    };
    page.maps(forecast.results()[1..].iter().map(difference));
}

/// The likeliest map's new urban land, inside and outside the exposure layers.
pub(super) fn exposure(page: &mut Page, forecast: &Forecast) -> Result<()> {
    let start = forecast.outlook.start();
    let layers = &forecast.outlook.settings().exposure;
    let urban = start.legend().classes_of(Role::Urban);
    let origin = start.map();
    let mut key = vec![
        Category::new("new urban land in a layer", palette::VERMILION).prominent(),
        Category::new("other new urban land", palette::INK),
        Category::new("already urban", palette::GREY),
        Category::new("other land", palette::BACKGROUND),
    ];
    let first_layer = key.len();
    key.extend(
        layers
            .iter()
            .zip(LAYER_COLOURS.iter().cycle())
            .map(|(layer, &colour)| Category::new(&layer.name, colour)),
    );
    let category = |cell: (usize, usize), class: u8| {
        let layer = layers.iter().position(|layer| layer.cells[cell]);
        (class != NODATA).then(|| match (urban.contains(class), urban.contains(origin[cell])) {
            (true, false) => usize::from(layer.is_none()),
            (true, true) => 2,
            (false, _) => layer.map_or(3, |layer| first_layer + layer),
        })
    };
    let overlap = if layers.len() > 1 { " Where layers overlap, the first is drawn." } else { "" };
    page.maps([by_scenario(forecast, |future| {
        let map = by_step(forecast, "Exposure in", key.clone(), &future.steps, category);
        Ok([map.caption(format!("In the likeliest map.{overlap}"))])
    })?]);
    Ok(())
}

/// How likely each cell is to be built on, when the likeliest map changes it, and where the model is guessing.
pub(super) fn uncertainty(page: &mut Page, forecast: &Forecast) -> Result<()> {
    if forecast.baseline().chances.is_some() {
        let demand = if forecast.outlook.settings().vary_demand { "" } else { "the demand and about " };
        page.text(format!(
            "The probabilities add up to the hectares in the tables. They are tempered by back-tests, in which even the \
             likeliest cells often stayed open. They leave out doubt about {demand}plans that no driver foretells."
        ));
    }
    page.maps([
        by_scenario(forecast, |future| probabilities(forecast, future))?,
        by_scenario(forecast, |future| Ok([years_of_change(forecast, future)?]))?,
        by_scenario(forecast, |future| Ok(extrapolation(forecast, future)))?,
    ]);
    Ok(())
}

/// A map for each date that has one, earliest first.
fn probabilities(forecast: &Forecast, future: &ScenarioResult) -> Result<Vec<Map>> {
    let Some(chances) = &future.chances else { return Ok(Vec::new()) };
    let start = forecast.outlook.start();
    let urban = start.legend().classes_of(Role::Urban);
    let last = std::iter::once_with(|| (forecast.outlook.settings().to, chances.urban.clone()));
    let map = |(year, mut probabilities): (_, Array2<f32>)| {
        probabilities.zip_mut_with(&start.map(), |own, &class| {
            *own = if urban.contains(class) { f32::NAN } else { *own }
        });
        let title = format!("Probability of being urban by {year}");
        let draw = if year == forecast.outlook.settings().to { Map::quantity } else { Map::coarse_quantity };
        let map = draw(title, start.grid(), probabilities.view(), Ramp::Linear(0.0, 1.0))?;
        Ok(map.caption("Land that is already urban is blank.").at(Date::year(year)))
    };
    chances.earlier().chain(last).map(map).collect()
}

fn years_of_change(forecast: &Forecast, future: &ScenarioResult) -> Result<Map> {
    let start = forecast.outlook.start();
    let mut steps = Array2::from_elem(start.grid().shape(), u16::MAX);
    for (number, step) in (0..).zip(&future.steps) {
        step.changes.iter().for_each(|change| steps[place(forecast, change.cell)] = number);
    }
    let dates = Vec::from_iter(future.steps.iter().map(Step::label));
    let step = |row, col| Some(steps[(row, col)].into());
    let map = Map::timeline("Year of change", start.grid(), start.legend(), start.map(), &dates, step)?;
    Ok(map.starting(Date::year(start.year())).caption(
        "The likeliest map year by year, with its likeliest cells first. These are not dates to plan by.",
    ))
}

fn extrapolation(forecast: &Forecast, future: &ScenarioResult) -> Option<Map> {
    let start = forecast.outlook.start();
    let origin = start.map();
    let drivers = &future.unfamiliar.as_ref()?.drivers;
    let key = vec![
        Category::new("within the range", palette::BACKGROUND),
        Category::new("outside it", palette::VERMILION).prominent(),
    ];
    let category = |row, col| (origin[(row, col)] != NODATA).then(|| usize::from(drivers[(row, col)] > 0));
    let map = Map::categories("Drivers out of range", start.grid(), key, category);
    Some(map.caption(
        "Where a driver lies outside the range that the model learned from, so that it is guessing.",
    ))
}

pub(super) fn suitability(page: &mut Page, forecast: &Forecast) -> Result<()> {
    let start = forecast.outlook.start();
    let caption = format!("The model's scores in {}, before any incentive.", start.year());
    let names = forecast.outlook.transitions().target_names();
    page.maps([crate::reports::validation::suitability_maps(
        start.grid(),
        names,
        &forecast.suitability,
        &caption,
    )?]);
    Ok(())
}
