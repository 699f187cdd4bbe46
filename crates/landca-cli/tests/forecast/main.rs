//! Forecasts, through the program and through the library.

mod demand;
mod policy;
mod program;
mod scenarios;
mod tutorial;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use landca::OutputFolder;
use ndarray::Array2;
use tempfile::TempDir;

/// The demo city's code for urban land.
const URBAN: f32 = 50.0;

/// The demo city in a folder of its own.
struct City {
    folder: TempDir,
    study: String,
}

impl City {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let study = OutputFolder::new(folder.path()).unwrap().write_demo_city(1).unwrap();
        Self { study: std::fs::read_to_string(study).unwrap(), folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> &Self {
        std::fs::write(self.path(name), text).unwrap();
        self
    }

    /// Makes the study the demo's, followed by `tables`.
    fn with(&self, tables: &str) -> &Self {
        self.write("study.toml", &format!("{}\n{tables}\n", self.study))
    }

    fn run(&self, arguments: &str) -> String {
        succeeded(landca(self.folder.path(), arguments).output().unwrap())
    }

    /// The message of a command that must fail.
    fn refuse(&self, arguments: &str) -> String {
        let output = landca(self.folder.path(), arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{arguments}: {output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    fn read(&self, name: &str) -> Array2<f32> {
        read(&self.path(name))
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn count(&self, name: &str, code: f32) -> usize {
        self.read(name).iter().filter(|&&found| found == code).count()
    }

    fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.bytes(name)).unwrap()
    }
}

fn landca(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_landca"));
    command.current_dir(folder).args(arguments.split_whitespace());
    command
}

fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn read(path: &Path) -> Array2<f32> {
    landca::io::Raster::open(path).unwrap().read().unwrap()
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in:\n{text}"));
}
