//! What a mistyped name was meant to be.

/// The one of `known` of which `word` could be a misspelling, ignoring case. `None` if no name is that close.
///
/// ```
/// let known = ["title", "drivers", "elevation"];
/// assert_eq!(ca_core::closest_name("Driver", known), Some("drivers"));
/// assert_eq!(ca_core::closest_name("station", known), None);
/// ```
pub fn closest_name<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let edits = |name: &'a str| {
        let lower = name.to_lowercase();
        let [shorter, longer] =
            [usize::min, usize::max].map(|pick| pick(word.chars().count(), lower.chars().count()));
        let edits = strsim::damerau_levenshtein(&word, &lower);
        let starts_alike = word.chars().next() == lower.chars().next();
        let most = if starts_alike { longer / 3 } else { usize::from(longer > 3) };
        let is_abbreviation = shorter >= 3 && (lower.starts_with(&word) || word.starts_with(&lower));
        (edits <= most || is_abbreviation).then_some((edits, name))
    };
    known.into_iter().filter_map(edits).min_by_key(|(edits, _)| *edits).map(|(_, name)| name)
}

/// The remedy for a `word` that is not among `known`: the [`closest_name`], or else a list of the first names.
///
/// ```
/// assert_eq!(ca_core::suggest_name("titel", ["title", "maps"]), "did you mean `title`?");
/// assert_eq!(ca_core::suggest_name("station", ["title", "maps"]), "the choices are `title`, `maps`");
/// ```
pub fn suggest_name<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 40;
    let known: Vec<_> = known.into_iter().collect();
    match (closest_name(word, known.iter().copied()), known.len()) {
        (Some(name), _) => format!("did you mean `{name}`?"),
        (None, 0) => "there is none to choose from".to_owned(),
        (None, ..=MOST_LISTED) => format!("the choices are `{}`", known.join("`, `")),
        (None, count) => {
            format!(
                "the choices are `{}` and {} more",
                known[..MOST_LISTED].join("`, `"),
                count - MOST_LISTED
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::closest_name;

    const KNOWN: [&str; 11] = [
        "title",
        "maps",
        "drivers",
        "model",
        "models",
        "colour",
        "k",
        "file",
        "elevation",
        "mutation",
        "neighbourhood",
    ];

    #[test]
    fn common_slips_find_their_name() {
        for (typed, meant) in [
            ("driver", "drivers"),
            ("Maps", "maps"),
            ("color", "colour"),
            ("modle", "model"),
            ("ifle", "file"),
            ("elev", "elevation"),
            ("neighborhood", "neighbourhood"),
        ] {
            assert_eq!(closest_name(typed, KNOWN), Some(meant));
        }
    }

    #[test]
    fn other_words_find_none() {
        for word in ["station", "x", "path", "roads", "", "北京"] {
            assert_eq!(closest_name(word, KNOWN), None, "{word}");
        }
    }
}
