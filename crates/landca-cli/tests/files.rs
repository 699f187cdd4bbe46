//! What commands do to the files that are already there, and what they leave when they are stopped.

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use landca::core::{Progress, Stage};
use landca::report::{Contents, Obstacle, WriteError};
use landca::{Error, Options, OutputFolder, Study};
use serde_json::Value;
use tempfile::TempDir;

const VALIDATE: &str = "validate study.toml --from 2010 --to 2020 --model logistic";
const COMPARE: &str = "compare study.toml --from 2010 --to 2020 --models logistic,constant";
const FORECAST: &str = "forecast study.toml --to 2023 --model logistic";
const MANIFEST: &str = ".written-by-landca";

/// A folder with a study of 32 by 32 cells, in which a town grows along a road.
struct Town(TempDir);

type Files = BTreeMap<String, Vec<u8>>;

impl Town {
    fn new() -> Self {
        let town = Self(tempfile::tempdir().unwrap());
        let grid = |name: &str, value: &dyn Fn(usize, usize) -> usize| {
            let cells = Vec::from_iter((0..32 * 32).map(|cell| value(cell / 32, cell % 32).to_string()));
            town.write(
                name,
                format!("ncols 32\nnrows 32\nxllcorner 0\nyllcorner 0\ncellsize 30\n{}", cells.join(" ")),
            );
        };
        for (year, reach) in [(2000, 9), (2010, 14), (2020, 18)] {
            grid(&format!("{year}.asc"), &|row, col| {
                usize::from(col + 2 * row.abs_diff(16) + row * col % 3 < reach)
            });
        }
        grid("road.asc", &|row, _| row.abs_diff(16));
        town.with("");
        town
    }

    fn with(&self, tables: &str) -> &Self {
        let study = "maps = { 2000 = '2000.asc', 2010 = '2010.asc', 2020 = '2020.asc' }\n\
            classes = { 0 = \"farm\\uffff\\u0001\", 1 = { name = 'town', role = 'urban' } }\n\
            drivers = [{ name = \"road\\ufffe\", file = 'road.asc' }]";
        self.write("study.toml", format!("{study}\n{tables}"))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_landca"));
        command.current_dir(&self.0).args(arguments.split(' ')).stdout(Stdio::null());
        command
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> &Self {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        self
    }

    /// Asserts that the command fails with `phrase`, and changes no file.
    #[track_caller]
    fn refuses(&self, arguments: &str, phrase: &str) {
        let before = self.files("");
        let output = self.command(arguments).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr).replace('\\', "/");
        assert!(
            output.status.code() == Some(1) && said.contains(phrase),
            "{arguments}: no `{phrase}` in {said}"
        );
        assert!(self.files("") == before, "{arguments}");
    }

    fn files(&self, folder: &str) -> Files {
        let (mut files, mut folders) = (Files::new(), vec![self.path(folder)]);
        while let Some(inner) = folders.pop() {
            for path in inner.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    folders.push(path);
                } else {
                    let name =
                        path.strip_prefix(self.path(folder)).unwrap().to_str().unwrap().replace('\\', "/");
                    files.insert(name, fs::read(&path).unwrap());
                }
            }
        }
        files
    }

    /// The files in `out` beyond `run.json`, the outputs that it lists and the manifest. None of those may be missing.
    #[track_caller]
    fn others(&self) -> Files {
        let mut files = self.files("out");
        let record: Value = serde_json::from_slice(&files["run.json"]).unwrap();
        let outputs = record["outputs"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
        for name in outputs.chain(["run.json", MANIFEST]) {
            assert!(files.remove(name).is_some(), "{name} is missing");
        }
        files
    }
}

/// Were the fitting to start, this period would be refused for having nothing to learn from.
#[test]
fn a_file_in_the_way_is_named_before_any_fitting() {
    let town = Town::new();
    town.write("2000.asc", town.read("2010.asc")).write("2020.asc", town.read("2010.asc"));
    town.refuses(FORECAST, "no change");
    for name in ["report.html", "run.json", "model.landca", "simulated.tif.ovr", "steps/2021.tif.msk"] {
        town.write(&format!("out/{name}"), "{}")
            .refuses(FORECAST, &format!("out/{name} (landca has no record"));
        fs::remove_dir_all(town.path("out")).unwrap();
    }
    fs::create_dir_all(town.path("out/simulated.tif")).unwrap();
    town.refuses(FORECAST, "a folder has that name");
    town.write("other/tables", "").refuses(&format!("{FORECAST} --out other"), "cannot write other/tables");
}

/// If this fails for a new output, add its name to `ca-report/src/output/contents.rs`.
#[test]
fn every_output_is_foreseen_by_the_early_check() {
    let town = Town::new();
    town.with(
        "[zones]\nfile = '2000.asc'\n[simulation]\nsteps = 2\n[scenarios.high]\ndemand.2023.urban = 300",
    );
    for (arguments, contents) in [
        (format!("{VALIDATE} --scope all"), Contents::Validation),
        (VALIDATE.replace("logistic", "ann"), Contents::Validation),
        (format!("{COMPARE} --roll --seeds 2"), Contents::Comparison),
        (format!("{FORECAST} --runs 2 --scope all"), Contents::Forecast),
    ] {
        let written = town.run(&arguments).files("out");
        let names =
            Vec::from_iter(written.keys().filter(|name| *name != MANIFEST && !name.starts_with("earlier")));
        names.iter().for_each(|name| _ = town.write(&format!("mine/{name}"), "mine"));
        let study = Study::open(town.path("study.toml")).unwrap();
        let refusal = OutputFolder::new(town.path("mine")).unwrap().check(&study, contents, Progress::NONE);
        let Err(Error::Output(WriteError::InTheWay(found))) = refusal else { panic!("{refusal:?}") };
        let is_foreseen = |name: &str| found.contains(&(town.path("mine").join(name), Obstacle::Foreign));
        assert_eq!(Vec::from_iter(names.into_iter().filter(|name| !is_foreseen(name))), [""; 0]);
        fs::remove_dir_all(town.path("mine")).unwrap();
    }
}

#[test]
fn an_edited_result_stops_any_run_that_would_remove_it() {
    let town = Town::new();
    town.run(FORECAST);
    for name in ["figures/urban-land.svg", "steps/2022.tif.aux.xml", "model.landca", "run.json", MANIFEST] {
        let (name, written) = (format!("out/{name}"), town.read(&format!("out/{name}")));
        town.write(&name, [&written[..], b"."].concat());
        for command in [VALIDATE, COMPARE, FORECAST] {
            town.refuses(command, &format!("{name} (it has been edited"));
        }
        town.write(&name, written);
    }
    fs::remove_file(town.path("out/report.html")).unwrap();
    town.run(VALIDATE);
}

#[test]
fn a_run_removes_all_of_the_last_but_its_model_and_nothing_of_the_users() {
    let town = Town::new();
    let mine = [
        ".landca-backup/notes.txt",
        "figures/mine.svg",
        "mine.tif",
        "mine.tif.ovr",
        "steps/mine.tif",
        "tables/mine.csv",
    ];
    mine.iter().for_each(|name| _ = town.write(&format!("out/{name}"), ""));

    let forecast = town.run(&format!("{FORECAST} --runs 2")).read("out/model.landca");
    let validation = town.run(VALIDATE).run(VALIDATE).read("out/model.landca");
    let (models, others): (Files, Files) = town
        .run(COMPARE)
        .run(VALIDATE)
        .run(COMPARE)
        .others()
        .into_iter()
        .partition(|(name, _)| name.ends_with("landca"));
    assert_eq!(Vec::from_iter(others.keys()), mine);
    let runs = Vec::from_iter(models.keys().map(|name| name.split_once('_').unwrap().0));
    assert_eq!(
        runs,
        [
            "earlier-models/forecast-2020-2023-logistic-seed-1",
            "earlier-models/validate-2010-2020-logistic-seed-1"
        ]
    );
    assert!(Vec::from_iter(models.into_values()) == [forecast, validation]);
    assert!(!town.run(FORECAST).path("out/maps").exists());
}

#[test]
fn files_that_the_study_names_stay_even_if_landca_wrote_them_and_the_run_does_not_read_them() {
    let town = Town::new();
    let written = town.run(FORECAST).files("out");
    town.write(
        "a.vrt",
        "<VRTDataset rasterXSize='32' rasterYSize='32'><VRTRasterBand dataType='Float32' band='1'>\
        <SimpleSource><SourceFilename relativeToVRT='1'>out/suitability.tif</SourceFilename></SimpleSource>\
        </VRTRasterBand></VRTDataset>",
    );
    for file in ["'out/suitability.tif'", "['./out/suitab*.tif']", "'a.vrt'"] {
        town.with(&format!("[models.other]\nkind = 'raster'\nfile = {file}"));
        town.refuses(VALIDATE, "out/suitability.tif (the study reads that file)");
    }
    town.with("[models.other]\nfile = 'out/model.landca'\n[models.last]\nkind = 'raster'\nfile = 'out/steps/2022.tif'");
    town.refuses(VALIDATE, "out/model.landca (the study reads that file)");
    let kept = town.run(COMPARE).others();
    assert_eq!(Vec::from_iter(kept.keys()), ["model.landca", "steps/2022.tif", "steps/2022.tif.aux.xml"]);
    assert!(kept.iter().all(|(name, bytes)| written[name] == *bytes));
    assert_eq!(town.with("").run(FORECAST).others(), Files::new());
}

#[test]
fn a_run_on_the_folders_own_model_keeps_it_under_the_name_of_the_run_that_fitted_it() {
    let town = Town::new();
    let model = town.run(VALIDATE).read("out/model.landca");
    town.run(&FORECAST.replace("logistic", "out/model.landca")).run("repeat out --out out");
    assert!(town.others() == [("model.landca".to_owned(), model)].into());
    let others = town.run(&FORECAST.replace("logistic", "constant")).others();
    assert!(others.len() == 1 && others.keys().all(|name| name.starts_with("earlier-models/validate-2010")));
}

#[test]
fn a_folder_with_no_manifest_is_known_by_its_record_and_the_times_of_its_files() {
    let town = Town::new();
    fs::remove_file(town.run(FORECAST).path(&format!("out/{MANIFEST}"))).unwrap();
    let date =
        |time| fs::File::options().write(true).open(town.path("out/steps/2021.tif"))?.set_modified(time);
    date(SystemTime::now() + Duration::from_secs(60)).unwrap();
    town.refuses(VALIDATE, "out/steps/2021.tif (it has been edited");
    date(SystemTime::UNIX_EPOCH).unwrap();
    let record = fs::File::options().write(true).open(town.path("out/run.json")).unwrap();
    let written = record.metadata().unwrap().modified().unwrap();
    record.set_modified(written + Duration::from_secs(60)).unwrap();
    town.refuses(VALIDATE, "(it has been edited");
    record.set_modified(written).unwrap();
    let others = town.run(VALIDATE).others();
    assert!(others.len() == 1 && others.keys().all(|name| name.starts_with("earlier-models/forecast-2020")));
}

#[test]
fn the_library_checks_again_when_files_move_in() {
    let town = Town::new();
    let (mut study, options) = (Study::open(town.path("study.toml")).unwrap(), Options::default());
    let method = study.method(Some("constant"), &options).unwrap();
    let evaluation = study.trial(2010, 2020, &options).unwrap().validate(&method, Progress::NONE).unwrap();
    for name in ["report.html", "simulated.tif.ovr"] {
        let meanwhile = |_: Stage<'_>, _, _| {
            town.write(&format!("out/{name}"), "mine");
            ControlFlow::Continue(())
        };
        let folder = OutputFolder::new(town.path("out")).unwrap();
        let refusal = folder.write_validation(&study, &options, &evaluation, Progress::new(&meanwhile));
        assert!(refusal.unwrap_err().to_string().contains(name));
        assert_eq!(town.files("out"), [(name.to_owned(), b"mine".to_vec())].into());
        fs::remove_dir_all(town.path("out")).unwrap();
    }
}

#[test]
fn align_replaces_only_its_own_unedited_output() {
    let town = Town::new();
    let align = |from: &str, to: &str| format!("align {from} --like 2000.asc --out {to}");
    town.run(VALIDATE).run(&align("road.asc", "a.tif")).run(&align("2020.asc", "b.tif"));
    assert!(town.run(&align("2020.asc", "a.tif")).read("a.tif") == town.read("b.tif"));
    town.refuses(&align("road.asc", "study.toml"), "study.toml (landca has no record");
    town.refuses(&align("road.asc", "out/simulated.tif"), "another landca command wrote it");
    town.refuses(&align("a.tif", "a.tif"), "one of the inputs");
    town.write("c.tif.aux.xml", "").refuses(&align("road.asc", "c.tif"), "c.tif.aux.xml");
    town.write("b.tif", "mine").refuses(&align("road.asc", "b.tif"), "b.tif (it has been edited");
    assert!(town.run(&align("road.asc", "a.tif")).run(&format!("{VALIDATE} --out .")).path("a.tif").exists());
}

#[test]
fn the_demo_replaces_only_its_own_unedited_files() {
    let town = Town::new();
    town.refuses("demo --out .", "study.toml (landca has no record");
    town.write("demo/forecast/report.html", "mine").refuses("demo", "demo/forecast/report.html");
    fs::remove_dir_all(town.path("demo")).unwrap();
    let write = |seed| OutputFolder::new(town.path("demo")).unwrap().write_demo_city(seed).unwrap();
    write(2);
    write(1);
    // The same bytes again are no loss, whoever wrote them.
    fs::remove_file(town.path("demo").join(MANIFEST)).unwrap();
    write(1);
    town.write("demo/plans/green_belt.tif", "mine").refuses("demo", "green_belt.tif (it has been edited");
}

#[cfg(unix)]
#[test]
fn a_link_in_place_of_a_result_is_the_users() {
    let town = Town::new();
    fs::rename(town.run(VALIDATE).path("out/report.html"), town.path("report.html")).unwrap();
    std::os::unix::fs::symlink("../report.html", town.path("out/report.html")).unwrap();
    town.refuses(VALIDATE, "out/report.html");
}

#[test]
fn runs_at_the_same_time_leave_one_of_them_whole() {
    let town = Town::new();
    let runs =
        [FORECAST, VALIDATE, COMPARE].repeat(2).into_iter().map(|run| town.command(run).spawn().unwrap());
    Vec::from_iter(runs).into_iter().for_each(|mut run| assert!(run.wait().unwrap().success()));
    assert!(town.others().keys().all(|name| name.starts_with("earlier-models/")));
    let left = town.files("out");
    town.run("repeat out --out again");
    assert!(town.files("again").iter().all(|(name, bytes)| !name.ends_with(".tif") || left[name] == *bytes));
}

/// Sends the signal once `command` has begun to write, and gives the exit status as a shell would.
#[cfg(unix)]
fn signal_while_writing(mut command: Command, out: &Path, signal: &str) -> i32 {
    use std::os::unix::process::ExitStatusExt;

    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    while !out.join(".landca-writing/new").exists() {
        assert!(child.try_wait().unwrap().is_none(), "it ended before the signal");
        std::thread::sleep(Duration::from_millis(1));
    }
    Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
    let status = child.wait().unwrap();
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap())
}

#[cfg(unix)]
#[test]
fn a_signal_while_writing_leaves_one_whole_run() {
    let town = Town::new();
    let (before, out) = (town.run(FORECAST).files("out"), town.path("out"));
    town.with("[simulation]\nsteps = 1000");
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        assert_eq!(signal_while_writing(town.command(FORECAST), &out, signal), status);
        assert!(town.files("out") == before, "{signal}");
    }
    assert_eq!(signal_while_writing(town.command(FORECAST), &out, "KILL"), 137);
    OutputFolder::new(&out).unwrap();
    assert!(town.files("out") == before);
    signal_while_writing(town.command(FORECAST), &out, "HUP");
    assert!(town.others().is_empty() && town.files("out").len() > 1000);
}

#[cfg(unix)]
#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    let town = Town::new();
    let mut command = Command::new("nohup");
    command.arg(env!("CARGO_BIN_EXE_landca")).args("demo --model constant".split(' '));
    command.current_dir(&town.0).stdout(Stdio::null());
    assert_eq!(signal_while_writing(command, &town.path("demo/validate"), "HUP"), 0);
    assert!(town.path("demo/forecast/run.json").exists());
}

#[test]
fn repeat_names_a_sidecar_that_has_appeared() {
    let town = Town::new();
    town.run(FORECAST).write("road.asc.aux.xml", "<PAMDataset/>");
    town.refuses("repeat out", "- road.asc.aux.xml is new");
    town.run("repeat out --anyway");
}

#[test]
fn repeat_follows_a_stored_model_that_moved_with_the_study_or_to_the_earlier_models() {
    let (town, moved) = (Town::new(), Town(tempfile::tempdir().unwrap()));
    let map = town
        .run(&format!("{VALIDATE} --out fit"))
        .run(&FORECAST.replace("logistic", "fit/model.landca"))
        .read("out/simulated.tif");
    fs::rename(town.0.path(), moved.path("town")).unwrap();
    assert!(moved.run("repeat town/out").read("repeat/simulated.tif") == map);
    fs::rename(moved.path("town/out"), moved.path("out")).unwrap();
    moved.run("forecast town --to 2021 --model forest --out town/fit");
    fs::rename(moved.path("town/study.toml"), moved.path("town/renamed.toml")).unwrap();
    assert!(moved.run("repeat out --study town/renamed.toml").read("repeat/simulated.tif") == map);
}

#[test]
fn a_closed_pipe_hides_no_failure_and_cuts_no_work_short() {
    let town = Town::new();
    let status = |arguments: &str| {
        let (_, closed) = std::io::pipe().unwrap();
        town.command(arguments).stderr(closed.try_clone().unwrap()).stdout(closed).status().unwrap().code()
    };
    assert_eq!([VALIDATE, "demo --model constant"].map(status), [Some(0); 2]);
    assert!(town.path("demo/forecast/run.json").exists());
    town.with("[demand.2030]\nurban = 99999");
    assert_eq!(["check .", "repeat out", "repeat out --anyway"].map(status), [1, 1, 0].map(Some));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_under_both_streams_is_a_failure_and_no_panic() {
    let town = Town::new();
    let full = || fs::File::options().write(true).open("/dev/full").unwrap();
    for arguments in
        [VALIDATE, "check .", "info road.asc", "score 2000.asc 2010.asc 2020.asc", "completions bash"]
    {
        assert_eq!(town.command(arguments).stdout(full()).stderr(full()).status().unwrap().code(), Some(1));
    }
}

#[test]
fn characters_that_xml_forbids_reach_no_sidecar_or_figure() {
    let town = Town::new();
    let mut files = town.run(&format!("{VALIDATE} --scope all")).files("out");
    files.retain(|name, _| name.ends_with(".xml") || name.ends_with(".svg"));
    assert!(String::from_utf8_lossy(&files["simulated.tif.aux.xml"]).contains("farm"));
    for (name, bytes) in files {
        assert!(!String::from_utf8(bytes).unwrap().contains(['\u{1}', '\u{fffe}', '\u{ffff}']), "{name}");
    }
}
