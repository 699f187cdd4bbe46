//! The commands and study files that the manual shows. The tutorial has a test of its own.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// Each page's name, with the language and text of its fenced blocks.
fn pages() -> Vec<(String, Vec<(String, String)>)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let paths = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths =
        paths.chain([root.join("README.md")]).filter(|path| path.is_file() && !path.ends_with("tutorial.md"));
    let page = |path: std::path::PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
        (path.display().to_string(), blocks.map(|(kind, text)| (kind.trim().into(), text.into())).collect())
    };
    paths.map(page).collect()
}

/// The demo city, and its bare layers again in `maps`.
fn city() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let maps = folder.path().join("maps");
    for place in [folder.path(), &maps] {
        landca::OutputFolder::new(place).unwrap().write_demo_city(1).unwrap();
    }
    std::fs::remove_file(maps.join("study.toml")).unwrap();
    std::fs::remove_dir_all(maps.join("plans")).unwrap();
    folder
}

#[test]
fn every_command_runs() {
    let mut commands = 0;
    for (page, blocks) in pages() {
        let folder = city();
        for (kind, text) in blocks {
            if let Some(file) = kind.split('"').nth(1).map(|name| folder.path().join(name)) {
                std::fs::write(&file, std::fs::read_to_string(&file).unwrap() + "\n" + &text).unwrap();
            }
            for line in text.lines().filter(|_| kind == "sh").filter_map(|line| line.strip_prefix("landca "))
            {
                let arguments = line.split_whitespace().take_while(|word| !["#", ">"].contains(word));
                let output =
                    Command::new(env!("CARGO_BIN_EXE_landca")).args(arguments).current_dir(&folder).output();
                let output = output.unwrap();
                assert!(
                    output.status.success(),
                    "{page}: {line}: {}",
                    String::from_utf8_lossy(&output.stderr)
                );
                commands += 1;
            }
        }
    }
    assert!(commands >= 8, "{commands}");
}

#[test]
fn every_piece_of_a_study_file_lacks_nothing_but_its_layers() {
    let (folder, mut pieces) = (city(), 0);
    let demo = std::fs::read_to_string(folder.path().join("study.toml")).unwrap();
    let tables =
        ["[maps]", "[classes]"].map(|name| (name, demo.split("\n\n").find(|own| own.starts_with(name))));
    for (page, blocks) in pages() {
        for (_, text) in
            blocks.iter().filter(|(kind, text)| kind.starts_with("toml") && !text.contains("[dep"))
        {
            let lacking =
                tables.iter().filter(|(name, _)| !text.contains(name)).map(|(_, table)| table.unwrap());
            // A variant can leave out only drivers that are there.
            let drivers =
                demo.split("\n\n").filter(|own| own.starts_with("[[drivers]]") && text.contains("without"));
            let study: Vec<_> = [text.as_str()].into_iter().chain(lacking).chain(drivers).collect();
            // Maps of its own must not be taken for the demo's.
            let path =
                folder.path().join(if text.contains("[maps]") { "plans/piece.toml" } else { "piece.toml" });
            std::fs::write(&path, study.join("\n")).unwrap();
            for problem in landca::check(&path).problems {
                assert!(problem.to_string().contains("there is no file"), "{page}: {problem}");
            }
            pieces += 1;
        }
    }
    assert!(pieces >= 9, "{pieces}");
}
