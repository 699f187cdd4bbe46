//! A `SuitabilityModel` of one's own, scored beside a learned one.

use landca::core::{Cell, Landscape, Neighbourhood, Progress, Role, SuitabilityModel, row_major};
use landca::models::{ModelSettings, Preset};
use landca::ndarray::Array2;
use landca::{Method, Trial, TrialSettings};

/// Land is suitable where much is built nearby and a road is close.
struct Accessible;

impl SuitabilityModel for Accessible {
    fn predict(
        &self,
        land: &Landscape,
        cells: &[Cell],
        _: Progress<'_>,
    ) -> landca::core::Result<Array2<f32>> {
        let built = Neighbourhood::moore(5)?.share(land.map(), &land.legend().classes_of(Role::Urban));
        let (built, metres) = (row_major(built.view()), row_major(land.driver("distance_to_roads")?));
        // `max` turns a hole in the driver into 0, as scores must be finite.
        let score = |cell: usize| (built[cell] / (1.0 + metres[cell] / 300.0)).max(0.0);
        Ok(Array2::from_shape_fn((cells.len(), 1), |(i, _)| score(cells[i] as usize)))
    }
}

fn main() -> landca::Result<()> {
    let trial = Trial::new(&landca::core::synthetic_city(200, 1)?, TrialSettings::new(2010, 2020))?;
    let methods =
        [Method::ready("accessible", Accessible), ModelSettings::new("forest", Preset::Default)?.into()];
    let evaluation = trial.compare(&methods, Progress::NONE)?;
    evaluation.attempts().iter().for_each(|attempt| println!("{}", attempt.verdict));
    assert!(evaluation.attempts()[0].scores.fom > evaluation.nulls[1].fom, "it beats random allocation");
    Ok(())
}
