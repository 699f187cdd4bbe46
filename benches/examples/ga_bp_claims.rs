//! Tests the claims that Wei et al. (2014) make for GA-BP over BP, with the paper presets over 20 seeds:
//! `ga_bp_claims STUDY FROM TO`.

use landca::core::{Learner, Progress, Scope, Task, Year};
use landca::models::{ModelSettings, Preset, Sampling};
use landca::{Study, Trial, TrialSettings};
use landca_benches::Outcome;
use ndarray::{Array2, Axis};

const SEEDS: usize = 20;
const MEASURES: [(&str, usize); 4] = [
    ("accuracy on unseen years, %", 1),
    ("figure of merit", 3),
    ("validation RMSE", 3),
    ("epochs to the best", 0),
];

fn main() -> Outcome {
    let mut arguments = std::env::args().skip(1);
    let mut next = || arguments.next().ok_or("usage: ga_bp_claims STUDY FROM TO");
    let (city, from, to): (_, Year, Year) =
        (Study::open(next()?)?.history, next()?.parse()?, next()?.parse()?);
    // As many cells that changed as did not, from the scored period.
    let balanced = Sampling::plain(4000, 0.5, 0.0);
    let (unseen, start) = (balanced.draw(&city, (from, to), Scope::Urban, 0)?, city.landscape(from)?);

    let mut results = [0, 1].map(|_| Array2::zeros((SEEDS, MEASURES.len())));
    for (kind, results) in ["bp", "ga-bp"].into_iter().zip(&mut results) {
        let settings = ModelSettings::new(kind, Preset::Paper)?;
        for (mut row, seed) in results.rows_mut().into_iter().zip(1..) {
            let fit = settings
                .fit(&Task::new(&city, from, to.abs_diff(from), Scope::Urban, seed)?, Progress::NONE)?;
            let scores = fit.model.predict(&start, &unseen.cells, Progress::NONE)?;
            let right = scores
                .iter()
                .zip(&unseen.changed)
                .filter(|(score, changed)| (**score > 0.5) == **changed)
                .count();
            let errors = &fit.curves.last().ok_or("no curve")?.validation;
            let (lowest, epochs) =
                errors.iter().zip(1..).min_by(|a, b| a.0.total_cmp(b.0)).ok_or("no epoch")?;
            let trial = Trial::new(&city, TrialSettings { seed, ..TrialSettings::new(from, to) })?;
            let fom = trial
                .compare(&[settings.clone().into()], Progress::NONE)?
                .best()
                .scores
                .fom
                .ok_or("no change")?;
            row.assign(&ndarray::array![
                100.0 * right as f64 / unseen.cells.len() as f64,
                fom,
                f64::from(*lowest),
                f64::from(epochs)
            ]);
        }
    }
    println!("| Mean ± standard deviation | BP | GA-BP | GA-BP less BP, ± 95% interval |\n|---|---|---|---|");
    let lead = &results[1] - &results[0];
    for (column, (name, digits)) in MEASURES.into_iter().enumerate() {
        // Student's t for 19 degrees of freedom turns the paired spread into an interval.
        let cells = [(&results[0], 1.0), (&results[1], 1.0), (&lead, 2.093 / (SEEDS as f64).sqrt())].map(
            |(table, factor)| {
                let values = table.index_axis(Axis(1), column);
                format!("{:.digits$} ± {:.digits$}", values.sum() / SEEDS as f64, values.std(1.0) * factor)
            },
        );
        println!("| {name} | {} |", cells.join(" | "));
    }
    Ok(())
}
