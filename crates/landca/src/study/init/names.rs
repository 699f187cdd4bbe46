//! What a file's name says of it. Names are in lower case.

use ca_core::Year;

/// Words that tell tiles apart.
const SIDES: [&str; 16] = [
    "north", "south", "east", "west", "ne", "nw", "se", "sw", "left", "right", "top", "bottom", "upper",
    "lower", "centre", "center",
];

pub(super) fn says(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| name.contains(word))
}

/// Whether `word` stands by itself, between digits or punctuation.
pub(super) fn has_word(name: &str, word: &str) -> bool {
    name.split(|c: char| !c.is_alphabetic()).any(|own| own == word)
}

/// The first year, alone or starting a date, in a path's file name, or else in the nearest folder's.
pub(super) fn year_in(path: &str) -> Option<Year> {
    // CORINE's names start with the year of their update, as in `u2018_clc2012_v2020`.
    let corine = path.rsplit_once("_clc").and_then(|(_, rest)| rest.get(..4));
    let numbers = path.rsplit('/').flat_map(|part| part.split(|c: char| !c.is_ascii_digit()));
    let dates = corine.into_iter().chain(numbers.filter(|digits| matches!(digits.len(), 4 | 6 | 8)));
    dates.filter_map(|digits| as_year(digits.get(..4)?)).next()
}

/// Every year that stands alone in a path's file name.
pub(super) fn years_in(path: &str) -> Vec<Year> {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split(|c: char| !c.is_ascii_digit()).filter(|digits| digits.len() == 4).filter_map(as_year).collect()
}

fn as_year(digits: &str) -> Option<Year> {
    digits.parse().ok().filter(|year| (1800..=2100).contains(year))
}

/// The name with `#` for each run of years, versions and tile numbers, so that one product's files share it.
pub(super) fn family(path: &str) -> String {
    let of_part = |part: &str| {
        let mut words = Vec::new();
        for token in part.split(|c: char| !c.is_alphanumeric()).filter(|token| !token.is_empty()) {
            let is_word = |run: &&str| run.len() > 1 && !SIDES.contains(run);
            words.extend(
                token.split(|c: char| c.is_ascii_digit()).map(|run| if is_word(&run) { run } else { "#" }),
            );
        }
        words.dedup_by(|a, b| *a == "#" && *b == "#");
        words.join("_")
    };
    Vec::from_iter(path.split('/').map(of_part)).join("/")
}

/// Whether it is elevation or made from it, and so the same at every date.
pub(super) fn is_terrain(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let mut words = name.split(|c: char| !c.is_alphabetic());
    let stems = ["elev", "slope", "aspect", "srtm", "altitud", "terrain", "topograph", "hillshade", "relief"];
    says(name, &stems)
        || says(name, &["aw3d", "pendiente", "decliv", "高程", "坡度", "坡向"])
        || words.any(|word| word.ends_with("dem") || ["dtm", "mde", "mnt"].contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_is_told_from_other_numbers() {
        let names = [
            ("clcd_v01_2010_30m", Some(2010)),
            ("epsg4326_wh2003", Some(2003)),
            ("1990/lu", Some(1990)),
            ("1990/lu_20050701", Some(2005)),
            ("u2018_clc2012_v2020_20u1", Some(2012)),
            ("dem_12000", None),
            ("lu90", None),
        ];
        for (name, year) in names {
            assert_eq!(year_in(name), year, "{name}");
        }
    }

    #[test]
    fn tiles_and_releases_are_one_family() {
        let pairs = [
            ["esa_worldcover_10m_2020_v100_n30e114_map", "esa_worldcover_10m_2021_v200_s03w060_map"],
            ["43p_20170101-20180101", "44n_20230101-20240101"],
            ["wsfevolution_v1_-102_24", "wsfevolution_v1_-100_26"],
            ["lc_2000_west", "lc_2000_east"],
        ];
        for [one, other] in pairs {
            assert_eq!(family(one), family(other));
        }
        assert_ne!(family("dem_west"), family("slope_east"));
    }

    #[test]
    fn terrain_is_told_from_words_that_hold_its_letters() {
        assert!(["town_dem_2016_utm", "nasadem2020", "a/slope"].into_iter().all(is_terrain));
        assert!(!["demand_2016", "academy", "dem/population"].into_iter().any(is_terrain));
    }
}
