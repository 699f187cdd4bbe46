//! Prints, as JSON, the seconds that each feature takes in the library with nothing written: `features STUDY`.

use std::time::Instant;

use landca::core::{Progress, Role, Scope};
use landca::metrics::Comparison;
use landca::{ChangeAnalysis, DriverAnalysis, Objective, Options, Outlook, Study, variation};
use landca_benches::Outcome;

fn main() -> Outcome {
    let path = std::env::args().nth(1).ok_or("usage: features STUDY")?;
    let years = Study::open(&path)?.history.years();
    let [first, .., from, to] = years[..] else { return Err("the study needs three maps".into()) };
    let (options, none) = (&Options::default(), Progress::NONE);
    let vary = || variation("neighbourhood=3,7").map(|own| vec![own]);
    let mut seconds = Vec::new();
    let mut time = |name: &str, work: &dyn Fn(&mut Study) -> Outcome| -> Outcome {
        let began = Instant::now();
        work(&mut Study::open(&path)?)?;
        seconds.push(format!("\"{name}\": {}", began.elapsed().as_secs_f64()));
        Ok(())
    };
    time("validate", &|study| {
        let method = study.method(None, options)?;
        Ok(study.trial(from, to, options)?.validate(&method, none).map(drop)?)
    })?;
    time("forecast", &|study| {
        let method = study.method(None, options)?;
        let settings = study.outlook_settings(to + 10, options)?;
        Ok(Outlook::new(&study.history, settings)?.forecast(&method, none).map(drop)?)
    })?;
    time("compare", &|study| {
        let methods = [study.method(Some("logistic"), options)?, study.method(Some("pretrained"), options)?];
        Ok(study.trial(from, to, options)?.compare(&methods, none).map(drop)?)
    })?;
    time("sweep", &|study| {
        let sweep = study.sweep(Some("logistic"), (from, to), vary()?, options)?;
        Ok(sweep.run(&Default::default(), |_, _| Ok(()), none).map(drop)?)
    })?;
    time("change", &|study| Ok(ChangeAnalysis::new(&study.history, &Default::default(), none).map(drop)?))?;
    time("score", &|Study { history, .. }| {
        let maps = Comparison::new(history.map(from)?, history.map(to)?, history.map(first)?)?;
        Ok(maps.urban_gain(&history.legend().classes_of(Role::Urban)).scores(history.grid()).map(drop)?)
    })?;
    time("drivers", &|study| {
        let method = study.method(None, options)?;
        let analysis = DriverAnalysis::new(&study.history, first, none)?;
        Ok(analysis.explain(&study.history, to, &method, Scope::Urban, 1, none).map(drop)?)
    })?;
    time("calibrate", &|study| {
        let method = study.method(Some("logistic"), options)?;
        let thrice = Options { seeds: 3, ..options.clone() };
        Ok(study
            .calibrator(None, Objective::FigureOfMerit, &vary()?, &thrice)?
            .run(&method, none)
            .map(drop)?)
    })?;
    println!("{{{}}}", seconds.join(", "));
    Ok(())
}
