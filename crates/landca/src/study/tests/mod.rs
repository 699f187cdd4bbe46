//! Whole studies, written to a folder and opened.

mod checking;
mod drafting;
mod drivers;
mod forms;
mod impact;
mod maps;
mod random;

use std::path::{Path, PathBuf};

use ndarray::Array2;

use super::{Study, StudyError};

/// Two maps, `a.asc` and `b.asc`, and three classes.
const BASE: &str = r#"
[maps]
2000 = "a.asc"
2010 = "b.asc"
[classes]
1 = "farm"
2 = { name = "town", role = "urban" }
3 = "forest"
"#;

/// A study's folder. Its grids have their south-west corner at (1000, 1000).
struct Folder(tempfile::TempDir);

impl Folder {
    /// With the two maps, whose rows are parted by `/`.
    fn new(first: &str, second: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.grid("a.asc", first).grid("b.asc", second);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    /// A grid of 100 m cells in which -1 is nodata.
    fn grid(&self, name: &str, rows: &str) -> &Self {
        self.grid_at(name, rows, 1000.0, 100.0)
    }

    fn grid_at(&self, name: &str, rows: &str, west: f64, cell: f64) -> &Self {
        let height = rows.split('/').count();
        let width = rows.split('/').next().unwrap().split_whitespace().count();
        let header =
            format!("ncols {width}\nnrows {height}\nxllcorner {west}\nyllcorner 1000\ncellsize {cell}");
        self.write(name, format!("{header}\nnodata_value -1\n{}", rows.replace('/', "\n")))
    }

    /// Strips of the full height, each from one x to another, with its `kind`.
    fn strips(&self, name: &str, strips: &[(i32, i32, &str)]) -> &Self {
        let feature = |&(west, east, kind): &(i32, i32, &str)| {
            let ring = [[west, 1000], [east, 1000], [east, 1100], [west, 1100], [west, 1000]];
            let geometry = serde_json::json!({ "type": "Polygon", "coordinates": [ring] });
            serde_json::json!({ "type": "Feature", "properties": { "kind": kind }, "geometry": geometry })
        };
        let features: Vec<_> = strips.iter().map(feature).collect();
        self.write(name, serde_json::json!({ "type": "FeatureCollection", "features": features }).to_string())
    }

    fn open(&self, study: &str) -> Result<Study, StudyError> {
        Study::open(self.write("study.toml", study).path("study.toml"))
    }

    fn error(&self, study: &str) -> String {
        self.open(study).unwrap_err().to_string()
    }
}

/// [`BASE`] with one driver, `d`, whose keys are parted by `;`.
fn with_driver(keys: &str) -> String {
    format!("{BASE}[[drivers]]\nname = 'd'\n{}\n", keys.replace(';', "\n"))
}

/// The first driver in `year`, with -1 for nodata.
fn driver_in(study: &Study, year: i32) -> Array2<f32> {
    study.history.drivers()[0].at(year).unwrap().mapv(|value| if value.is_nan() { -1.0 } else { value })
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} lacks one of {parts:?}");
}

/// The folder of a sample city, if the samples lie beside the repository.
fn city(name: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(name);
    if !path.is_dir() {
        let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
        assert!(!shared.is_dir(), "the shared folder lacks {}", path.display());
        println!("skipped: there is no {}", path.display());
    }
    path.is_dir().then_some(path)
}
