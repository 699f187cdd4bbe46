//! What release 0.1.0 stored still opens. `stored/v1` was written by commit 9994fd1.

use std::path::{Path, PathBuf};
use std::process::Command;

use landca::io::Raster;
use tempfile::TempDir;

fn stored() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/v1")
}

fn succeed(arguments: &str) -> TempDir {
    let out = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_landca"));
    command.current_dir(stored()).args(arguments.split(' ')).arg("--out").arg(out.path());
    let output = command.output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    out
}

fn simulated(folder: &Path) -> ndarray::Array2<f32> {
    Raster::open(folder.join("simulated.tif")).unwrap().read().unwrap()
}

#[test]
fn a_run_of_format_1_repeats_and_its_model_gives_the_same_map() {
    for arguments in ["repeat out/run.json", "forecast study.toml --to 2030 --model out/model.landca"] {
        assert_eq!(simulated(succeed(arguments).path()), simulated(&stored().join("out")), "{arguments}");
    }
}

#[test]
fn every_model_of_a_study_file_of_version_1_runs_with_its_settings() {
    let out = succeed("compare study.toml --from 2010 --to 2020 --models logistic,tuned,paper,rule-alone");
    let run: serde_json::Value =
        serde_json::from_slice(&std::fs::read(out.path().join("run.json")).unwrap()).unwrap();
    let settings = |method: usize| &run["methods"][method]["model"]["settings"];
    assert_eq!(settings(0)["ridge"].as_f64(), Some(2.0));
    assert_eq!(settings(1)["growth_ratio_weight"], 0.3);
    assert_eq!(settings(1).get("momentum"), None);
    assert_eq!(settings(2)["momentum"], 0.4);
    assert_eq!(run["methods"][3]["automaton"]["floor"], 0.1);
}
