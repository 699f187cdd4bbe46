//! Agreement, pattern and area, with a column for each method.

use crate::{Page, Table, Value};
use ca_metrics::{GrowthPattern, LandscapeIndices, PatchCount, Scores};

use ca_core::Zones;
use ca_study::{Attempt, Dataset, Result, Trial};

/// A row's name, its decimals, and how to find it.
type Measure<T> = (&'static str, u8, fn(&T) -> Option<f64>);

const CHANGE: [Measure<Scores>; 9] = [
    ("cells scored", 0, |scores| Some(scores.cells as f64)),
    ("hits", 0, |scores| Some(scores.hits as f64)),
    ("misses", 0, |scores| Some(scores.misses as f64)),
    ("false alarms", 0, |scores| Some(scores.false_alarms as f64)),
    ("changed to the wrong class", 0, |scores| Some(scores.wrong_hits as f64)),
    ("share of real change that was hit", 3, |scores| scores.producers_accuracy),
    ("share of simulated change that hit", 3, |scores| scores.users_accuracy),
    ("h: hits, % of all cells", 3, |scores| Some(100.0 * scores.hit_rate?)),
    ("m: misses, % of all cells", 3, |scores| Some(100.0 * scores.miss_rate?)),
];

const AGREEMENT: [Measure<Scores>; 6] = [
    ("overall accuracy", 3, |scores| scores.overall_accuracy),
    ("Kappa", 3, |scores| scores.kappa),
    ("Kappa-simulation", 3, |scores| scores.kappa_simulation),
    ("quantity disagreement", 4, |scores| Some(scores.disagreement?.quantity)),
    ("exchange disagreement", 4, |scores| Some(scores.disagreement?.exchange)),
    ("shift disagreement", 4, |scores| Some(scores.disagreement?.shift)),
];

pub(super) const LANDSCAPE: [Measure<LandscapeIndices>; 7] = [
    ("patches", 0, |city| Some(city.patches as f64)),
    ("largest patch (% of area)", 2, |city| city.largest_patch_index),
    ("mean shape index", 3, |city| city.mean_shape_index),
    ("mean nearest neighbour (m)", 1, |city| city.mean_nearest_neighbour),
    ("edge density (m/ha)", 2, |city| city.edge_density),
    ("aggregation (%)", 1, |city| city.aggregation_index),
    ("cohesion (%)", 1, |city| city.cohesion),
];

const GROWTH: [Measure<GrowthPattern>; 7] = [
    ("new urban cells", 0, |growth| Some(growth.cells as f64)),
    ("new patches", 0, |growth| Some(growth.patches as f64)),
    ("mean patch (cells)", 1, |growth| Some(growth.cells as f64 / growth.patches as f64)),
    ("infill (% of cells)", 1, |growth| percent(&growth.infill, growth)),
    ("edge growth (% of cells)", 1, |growth| percent(&growth.edge, growth)),
    ("outlying (% of cells)", 1, |growth| percent(&growth.outlying, growth)),
    ("mean expansion index", 1, |growth| growth.mean_expansion_index),
];

fn percent(kind: &PatchCount, growth: &GrowthPattern) -> Option<f64> {
    (growth.cells > 0).then(|| 100.0 * kind.cells as f64 / growth.cells as f64)
}

fn table<T>(title: String, how_to_read: &str, measures: &[Measure<T>], columns: &[(&str, &T)]) -> Table {
    let mut table =
        Table::new(title, how_to_read, ["measure"].into_iter().chain(columns.iter().map(|own| own.0)));
    for &(name, decimals, measure) in measures {
        let values = columns.iter().map(|(_, own)| Value::number(measure(own), decimals));
        table.row([name.into()].into_iter().chain(values));
    }
    table
}

/// The sections on agreement, pattern and areas, for one or more `attempts` under the names given.
/// `of_period` ends each title.
pub(super) fn sections(
    page: &mut Page,
    dataset: &Dataset,
    trial: &Trial,
    attempts: &[(&str, &Attempt)],
    of_period: &str,
) -> Result<()> {
    let scores: Vec<_> = attempts.iter().map(|&(name, attempt)| (name, &attempt.scores)).collect();
    page.section("Agreement");
    page.table(table(
        format!("Hits and errors{of_period}"),
        "A hit is change simulated where it happened, a miss is change that was not simulated, and a false alarm \
         is simulated change that did not happen.",
        &CHANGE,
        &scores,
    ));
    page.table(table(
        format!("Whole-map agreement{of_period}"),
        "Kappa-simulation gives no credit for land that stays as it was. The last three split the error into \
         wrong totals, swapped pairs of cells and other misplacement.",
        &AGREEMENT,
        &scores,
    ));
    page.table(by_class(&scores, of_period));
    if let Some(districts) = &dataset.districts {
        page.table(by_district(trial, districts, attempts, of_period)?);
    }
    pattern(page, &scores, of_period);

    let (start, (from, to)) = (trial.start(), trial.period());
    let from = from.to_string();
    let to = format!("observed {to}");
    let mut maps = vec![(from.as_str(), trial.start_map()), (to.as_str(), trial.observed())];
    maps.extend(attempts.iter().map(|&(name, attempt)| (name, attempt.simulated.view())));
    page.section("Areas").table(Table::areas(
        format!("Class areas{of_period}"),
        start.grid(),
        start.legend(),
        &maps,
    )?);
    page.table(Table::transitions(
        format!("From-to change{of_period}"),
        start.grid(),
        start.legend(),
        trial.start_map(),
        &maps[1..],
    )?);
    Ok(())
}

/// With a column for the model if there are several.
fn by_class(scores: &[(&str, &Scores)], of_period: &str) -> Table {
    let first = usize::from(scores.len() == 1);
    let mut table = Table::new(
        format!("Agreement by class{of_period}"),
        "Producer's accuracy is the share of a class's real cells that were simulated so. User's accuracy is the \
         share of its simulated cells that were right.",
        ["model", "class", "observed cells", "simulated cells", "producer's accuracy", "user's accuracy"]
            .into_iter()
            .skip(first),
    );
    for (name, class) in
        scores.iter().flat_map(|&(name, scores)| scores.classes.iter().map(move |class| (name, class)))
    {
        let [producers, users] =
            [class.producers_accuracy, class.users_accuracy].map(|own| Value::number(own, 3));
        let values = [
            name.into(),
            class.name.as_str().into(),
            class.observed.into(),
            class.simulated.into(),
            producers,
            users,
        ];
        table.row(values.into_iter().skip(first));
    }
    table
}

fn by_district(
    trial: &Trial,
    districts: &Zones,
    attempts: &[(&str, &Attempt)],
    of_period: &str,
) -> Result<Table> {
    let mut table = Table::new(
        format!("Agreement by district{of_period}"),
        "Unless demand is by zone, a model may place too much change in one district and too little in another.",
        [
            "model",
            "district",
            "cells",
            "observed change",
            "simulated change",
            "hits",
            "figure of merit",
            "overall accuracy",
        ],
    );
    for (_, attempt) in attempts {
        for (name, own) in
            districts.names().iter().zip(trial.comparison(attempt.simulated.view())?.by_zone(districts)?)
        {
            let change = own.change;
            let counts = [change.cells, change.observed(), change.simulated(), change.hits].map(Value::from);
            let shares =
                [change.figure_of_merit(), own.overall_accuracy()].map(|share| Value::number(share, 3));
            table.row(
                [&attempt.name, name]
                    .map(|name| name.as_str().into())
                    .into_iter()
                    .chain(counts)
                    .chain(shares),
            );
        }
    }
    Ok(table)
}

fn pattern(page: &mut Page, scores: &[(&str, &Scores)], of_period: &str) {
    let urban: Vec<_> = scores
        .iter()
        .filter_map(|&(name, scores)| Some((name, scores.landscape.as_ref()?, scores.growth.as_ref()?)))
        .collect();
    let Some((_, city, growth)) = urban.first() else { return };
    let mut cities = vec![("observed", &city.observed)];
    let mut growths = vec![("observed", &growth.observed)];
    cities.extend(urban.iter().map(|&(name, city, _)| (name, &city.simulated)));
    growths.extend(urban.iter().map(|&(name, _, growth)| (name, &growth.simulated)));

    let mut landscape = table(
        format!("Landscape indices{of_period}"),
        "The form of all urban land; nearer the observed is better. Most of it was there at the start, so these \
         flatter any model.",
        &LANDSCAPE,
        &cities,
    );
    let similarities = urban.iter().map(|(_, city, _)| Value::number(city.similarity, 3));
    landscape.row(["similarity (1 is best)".into(), Value::Missing].into_iter().chain(similarities));
    page.section("Pattern").table(landscape).table(table(
        format!("Growth pattern{of_period}"),
        "The form of new urban land alone, a harder test. Infill is mostly enclosed by older urban land, edge \
         growth touches it, and outlying growth does not.",
        &GROWTH,
        &growths,
    ));
}
