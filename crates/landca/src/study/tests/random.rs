//! Random studies.

use ca_core::{Progress, Stream};

use super::*;
use crate::{Options, Outlook};

/// A study of 12 by 12 cells with random maps, rules, policy and demand.
fn random_study(folder: &Folder, draws: Stream) -> String {
    let next = std::cell::Cell::new(0);
    let draw = |below: u64| draws.bits(next.replace(next.get() + 1)) % below;
    let pick = |options: &[&str]| options[draw(options.len() as u64) as usize].to_owned();
    let write = |name: &str, cells: &[u64]| {
        let rows = cells.chunks(12).map(|row| Vec::from_iter(row.iter().map(u64::to_string)).join(" "));
        folder.grid(name, &Vec::from_iter(rows).join("/"));
    };
    let mut cells = Vec::from_iter((0..144).map(|_| [1, 1, 1, 2, 3, 3, 4, 5, 6][draw(9) as usize]));
    let mut study = "[maps]\n".to_owned();
    for year in [2000, 2004, 2010].into_iter().skip(draw(5) as usize / 2) {
        let (change, growth) = (2 + draw(30), draw(3));
        cells
            .iter_mut()
            .filter(|_| draw(change) == 0)
            .for_each(|class| *class = if draw(2) < growth { 2 } else { 1 + draw(6) });
        write(&format!("{year}.asc"), &cells);
        study += &format!("{year} = '{year}.asc'\n");
    }
    study += "[classes]\n1 = 'farm'\n2 = { name = 'town', role = 'urban' }\n3 = 'wood'\n4 = { name = 'lake', role = 'water' }\n";
    study += &format!(
        "5 = {{ name = 'rock', role = 'fixed' }}\n6 = {{ name = 'yard', role = '{}' }}\n",
        pick(&["urban", "open"])
    );
    study += &format!(
        "[model]\nkind = '{}'\n[simulation]\nscope = '{}'\n",
        pick(&["constant", "constant", "logistic"]),
        pick(&["urban", "all"])
    );
    study += &pick(&[
        "",
        "",
        "rule = 'mscnn'\n",
        "rule = 'ann'\n",
        "allocator = 'patches'\n",
        "steps = 3\n",
        "neighbourhood = 3\n",
    ]);
    if draw(2) == 0 {
        study +=
            &format!("allow = {:?}\n", Vec::from_iter((0..1 + draw(8)).map(|_| [1 + draw(6), 1 + draw(3)])));
    }
    for area in 0..draw(3) {
        let share = 1 + draw(4);
        write(&format!("area{area}.asc"), &Vec::from_iter((0..144).map(|_| u64::from(draw(5) < share))));
        study += &format!(
            "[[protected]]\nfile = 'area{area}.asc'\n{}",
            pick(&["", "from = 2011\n", "from = 2016\n", "until = 2014\n"])
        );
    }
    write("zones.asc", &Vec::from_iter((0..144).map(|cell| cell / 50)));
    study += &format!("[zones]\nfile = 'zones.asc'\n[demand]\nmethod = '{}'\n", pick(&["markov", "trend"]));
    let count = |codes: &[u64]| cells.iter().filter(|class| codes.contains(class)).count() as u64;
    study
        + &match draw(5) {
            0 => "by_zone = true".to_owned(),
            1 => format!("{}.urban = {}", 2011 + draw(12), count(&[2, 6]) + draw(30)),
            2 => format!(
                "2015.wood = {}\n2021.urban = {}",
                count(&[3]) + draw(20) - 5,
                count(&[2, 6]) + draw(20)
            ),
            3 => format!("2010.population = 100\n2018.population = {}", 80 + draw(80)),
            _ => String::new(),
        }
}

#[test]
fn what_check_passes_runs() {
    let mut passed = 0;
    for case in 0..750 {
        let folder = Folder::new("1", "1");
        let text = random_study(&folder, Stream::new(case, "study"));
        let checkup = crate::check(folder.write("study.toml", &text).path("study.toml"));
        let Some(mut study) = checkup.study.filter(|_| checkup.problems.is_empty()) else { continue };
        passed += 1;
        let options = Options { seed: case, ..Options::default() };
        let method = study.method(None, &options).unwrap();
        let mut settings =
            study.outlook_settings([2011, 2017, 2025, 2060][case as usize % 4], &options).unwrap();
        settings.runs = 2;
        let forecast = Outlook::new(&study.history, settings)
            .and_then(|outlook| outlook.forecast(&method, Progress::NONE));
        assert!(forecast.is_ok(), "case {case}: {}\n{text}", forecast.unwrap_err());
        if study.history.years().len() == 3 && method.name() == "constant" {
            let scored = study
                .trial(2004, 2010, &options)
                .and_then(|trial| Ok(trial.validate(&method, Progress::NONE)?));
            assert!(scored.is_ok(), "case {case}: {}\n{text}", scored.unwrap_err());
        }
    }
    assert!(passed > 300, "only {passed} passed");
}
