//! A study file's text, as a table.

use std::path::{Path, PathBuf};

use ca_io::{Raster, Vector};

use super::error::{Result, StudyError, Within};
use super::section::Section;

pub(super) const TOP_LEVEL: &str = "the study file";

/// The study file that `path` stands for, and its folder.
pub(crate) fn locate(path: &Path) -> (PathBuf, PathBuf) {
    let file = super::Study::file_at(path);
    let folder = file.parent().unwrap_or(Path::new("")).to_owned();
    (file, folder)
}

/// The tables of `text`, which may only say how to run a study.
pub(crate) fn settings(text: &str) -> Result<toml::Table> {
    let name = "the settings";
    let settings = Section { name: name.to_owned(), ..parse(text, Path::new(name))? };
    settings.allow(&[super::load::SETTINGS]).map(|()| settings.table)
}

pub(crate) fn read(path: &Path) -> Result<Section> {
    parse(&ca_io::read_text(path).within(TOP_LEVEL)?, path)
}

pub(super) fn parse(text: &str, path: &Path) -> Result<Section> {
    let text = with_forward_slashes(text);
    let table = text.parse().map_err(|cause: toml::de::Error| StudyError::Syntax {
        path: path.to_owned(),
        cause: cause.to_string().trim_end().to_owned()
            + &cause.span().and_then(|span| look_alike(&text, span.start)).unwrap_or_default(),
    })?;
    Ok(Section { name: TOP_LEVEL.to_owned(), table })
}

/// Names a character on the line at byte `at` that only looks like punctuation, as pasted or typed through an IME.
fn look_alike(text: &str, at: usize) -> Option<String> {
    let start = text.get(..at)?.rfind('\n').map_or(0, |end| end + 1);
    let found =
        text[start..].lines().next()?.chars().find(|&c| "\u{a0}\u{3000}“”‘’＝，［］【】｛｝".contains(c))?;
    Some(format!("\nthe line has `{found}` (U+{:04X}); type its plain ASCII form", u32::from(found)))
}

/// Rewrites quoted Windows paths, since TOML would refuse `"data\map.tif"` and misread `"data\roads.shp"`.
fn with_forward_slashes(text: &str) -> String {
    let rewrite = |piece: &str| {
        let extension =
            piece.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
        let known = [&Raster::EXTENSIONS[..], &["txt", "nc", "adf"]].concat();
        let is_path =
            (known.contains(&extension.as_str()) || Vector::recognises(piece)) && !piece.contains('\n');
        if is_path && !is_escaped(piece) { piece.replace('\\', "/") } else { piece.to_owned() }
    };
    text.split('"').map(rewrite).collect::<Vec<_>>().join("\"")
}

/// Whether every backslash is doubled or starts a Unicode escape, as when a program wrote the path.
fn is_escaped(path: &str) -> bool {
    let is_unicode = |rest: &str| {
        let digits = rest.strip_prefix('u').and_then(|rest| rest.get(..4));
        // `\u2010.tif` is far likelier to be the urban map of 2010 than a hyphen.
        digits.is_some_and(|d| {
            d.bytes().all(|b| b.is_ascii_hexdigit()) && !d.starts_with("19") && !d.starts_with("20")
        })
    };
    path.replace("\\\\", "").split('\\').skip(1).all(is_unicode)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn curly_quotes_are_named() {
        let message = parse("a = 1\ntitle = “Wuhan”", Path::new("s.toml")).unwrap_err().to_string();
        assert!(message.contains("line 2") && message.contains("U+201C"), "{message}");
    }

    #[test]
    fn windows_paths_mean_what_was_typed() {
        let file = |typed: &str| {
            with_forward_slashes(typed).parse::<toml::Table>().unwrap()["f"].as_str().unwrap().to_owned()
        };
        assert_eq!(file(r#"f = "new\roads\2000.SHP""#), "new/roads/2000.SHP");
        assert_eq!(file(r#"f = "\\server\土地 利用\u2010.tif""#), "//server/土地 利用/u2010.tif");
        assert_eq!(file(r#"f = "a\\\u6b66.tif""#), "a\\武.tif");
        assert_eq!(file(r#"f = "a \"title\"\n""#), "a \"title\"\n");
    }
}
