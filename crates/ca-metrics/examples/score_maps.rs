//! Scores another tool's simulation, with no model and no Burn: `score_maps START OBSERVED SIMULATED URBAN_CODE`.
//! Without arguments it scores three tiny maps of its own.

use ca_metrics::Comparison;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn figure_of_merit(paths: &[impl AsRef<std::path::Path>], urban_code: i64) -> Outcome<Option<f64>> {
    let set = ca_io::read_maps(paths)?;
    let urban = set.legend.index_of(urban_code).into_iter().collect();
    let maps = Comparison::new(set.maps[0].view(), set.maps[1].view(), set.maps[2].view())?;
    let scores = maps.urban_gain(&urban).scores(&set.georeference.grid()?)?;
    println!("figure of merit {:?}, Kappa {:?}", scores.fom, scores.kappa);
    Ok(scores.fom)
}

fn main() -> Outcome<()> {
    if let [paths @ .., code] = &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        let paths: &[String; 3] = paths.try_into().map_err(|_| "give three maps and the urban code")?;
        return figure_of_merit(paths, code.parse()?).map(drop);
    }
    let folder = tempfile::tempdir()?;
    let paths = ["start", "observed", "simulated"].map(|name| folder.path().join(format!("{name}.asc")));
    for (path, row) in paths.iter().zip(["9 2 2 2", "9 9 9 2", "9 9 2 9"]) {
        std::fs::write(path, format!("ncols 4\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 30\n{row}"))?;
    }
    assert_eq!(figure_of_merit(&paths, 9)?, Some(1.0 / 3.0));
    Ok(())
}
