//! Colours, as red, green and blue, that stay apart for readers with red-green colour blindness.
//!
//! They differ in lightness as well as hue. The strong ones are Okabe and Ito's.

use ca_core::{Class, Legend, Role};

/// Land where nothing happened.
pub const BACKGROUND: [u8; 3] = [0xf0, 0xed, 0xe5];
/// Old urban land, behind something that matters more.
pub const GREY: [u8; 3] = [0xb9, 0xb6, 0xb0];
/// The first of two things in contrast.
pub const BLUE: [u8; 3] = [0x00, 0x72, 0xb2];
/// The second of two things in contrast.
pub const ORANGE: [u8; 3] = [0xe6, 0x9f, 0x00];
/// New urban land.
pub const VERMILION: [u8; 3] = [0xd5, 0x5e, 0x00];
/// A third thing in contrast.
pub const PINK: [u8; 3] = [0xcc, 0x79, 0xa7];
/// What matters most.
pub const INK: [u8; 3] = [0x1c, 0x22, 0x2b];
/// The lines of a chart, in order.
pub const SERIES: [[u8; 3]; 7] = [BLUE, VERMILION, [0x00, 0x9e, 0x73], PINK, ORANGE, [0x56, 0xb4, 0xe9], INK];

const URBAN: [[u8; 3]; 3] = [[0x45, 0x38, 0x4f], [0x85, 0x6a, 0x94], [0x17, 0x12, 0x1c]];
const WATER: [[u8; 3]; 2] = [[0x7d, 0xb4, 0xe6], [0x3f, 0x82, 0xc4]];
const FIXED: [[u8; 3]; 2] = [[0xc9, 0xc9, 0xd1], [0x8f, 0x8f, 0x8f]];
/// With words for the land that each colour suits, since a yellow forest misleads.
const OPEN: [([u8; 3], &[&str]); 5] = [
    ([0xf5, 0xec, 0xc8], &["crop", "farm", "arable", "agri", "耕"]),
    ([0x5f, 0x9e, 0x88], &["forest", "wood", "tree", "林"]),
    ([0xbf, 0xcf, 0x6e], &["grass", "pasture", "meadow", "草"]),
    ([0xcf, 0xb3, 0xab], &["bare", "barren", "unused", "裸"]),
    ([0xbf, 0xe6, 0xf0], &["wetland", "marsh", "湿"]),
];

/// The legend with a colour for every class. Those that have one keep it, and no other gets the same.
///
/// Urban land is dark, water blue and other land pale. Past about eight classes, colour alone cannot tell them
/// all apart.
///
/// ```
/// use ca_core::{Class, Legend, Role};
///
/// let red = Class { colour: Some([255, 0, 0]), ..Class::new(1, "town", Role::Urban) };
/// let legend = ca_report::palette::coloured(&Legend::new([red, Class::new(2, "lake", Role::Water)])?);
/// assert_eq!(legend.classes()[0].colour, Some([255, 0, 0]));
/// assert!(legend.classes()[1].colour.is_some_and(|[red, _, blue]| blue > red));
/// # Ok::<(), ca_core::Error>(())
/// ```
pub fn coloured(legend: &Legend) -> Legend {
    let classes = legend.classes().iter().zip(class_colours(legend));
    let classes = classes.map(|(class, colour)| Class { colour: Some(colour), ..class.clone() });
    Legend::new(classes).unwrap_or_else(|_| legend.clone())
}

pub(crate) fn class_colours(legend: &Legend) -> Vec<[u8; 3]> {
    let classes = legend.classes();
    let mut colours: Vec<_> = classes.iter().map(|class| class.colour).collect();
    let suited = |class: &Class| {
        let name = class.name.to_lowercase();
        let found = OPEN.iter().find(|(_, words)| words.iter().any(|word| name.contains(word)));
        found.filter(|_| class.role == Role::Open).map(|(colour, _)| *colour)
    };
    let mut order: Vec<_> = (0..classes.len()).filter(|&index| colours[index].is_none()).collect();
    order.sort_by_key(|&index| suited(&classes[index]).is_none());
    for index in order {
        let family = match (suited(&classes[index]), classes[index].role) {
            (Some(colour), _) => vec![colour],
            (_, Role::Urban) => URBAN.to_vec(),
            (_, Role::Water) => WATER.to_vec(),
            (_, Role::Fixed) => FIXED.to_vec(),
            (_, Role::Open) => OPEN.map(|(colour, _)| colour).to_vec(),
        };
        let taken: Vec<_> = colours.iter().flatten().copied().collect();
        let tints = (1..=300).map(|number| tint(family[number as usize % family.len()], number));
        let unused = family.iter().copied().find(|colour| !taken.contains(colour));
        colours[index] = unused.or_else(|| tints.max_by_key(|&tint| clearance(tint, &taken)));
    }
    colours.into_iter().map(|colour| colour.unwrap_or(GREY)).collect()
}

/// Variations on a colour, mostly in lightness, that spread evenly as `number` rises.
fn tint(colour: [u8; 3], number: u32) -> [u8; 3] {
    let spread = |step: f64| (f64::from(number) * step).fract() - 0.5;
    let lighter = 90.0 * spread(0.618);
    [(0, 0.755), (1, 0.57), (2, 0.414)]
        .map(|(band, step)| (f64::from(colour[band]) + lighter + 30.0 * spread(step)).min(245.0) as u8)
}

/// How far a colour is from the nearest of `others`.
fn clearance(colour: [u8; 3], others: &[[u8; 3]]) -> u32 {
    others.iter().map(|&other| gap(colour, other)).min().unwrap_or(u32::MAX)
}

/// The sum of the differences in red, green and blue.
pub(crate) fn gap(colour: [u8; 3], other: [u8; 3]) -> u32 {
    (0..3).map(|band| u32::from(colour[band].abs_diff(other[band]))).sum()
}

/// A colour for new urban land: vermilion, unless the classes' own colours come near it.
pub(crate) fn standing_out_from(colours: &[[u8; 3]]) -> [u8; 3] {
    let choices = [[0xff, 0x00, 0xff], [0, 0, 0], [0xff, 0x99, 0x00], VERMILION];
    choices.into_iter().max_by_key(|&own| clearance(own, colours).min(200)).unwrap_or(VERMILION)
}

pub(crate) fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_classes_share_a_colour() {
        for role in [Role::Open, Role::Urban, Role::Water, Role::Fixed] {
            let legend = Legend::new((0..255).map(|code| Class::new(code, "forest", role))).unwrap();
            assert_eq!(
                class_colours(&legend).into_iter().collect::<std::collections::HashSet<_>>().len(),
                255
            );
        }
    }

    /// Protanopia and deuteranopia in linear RGB, after Viénot, Brettel and Mollon (1999).
    fn seen_with(weight_of_red: f64, to_blue: f64, colour: [u8; 3]) -> [f64; 3] {
        let [red, green, blue] = colour.map(|value| (f64::from(value) / 255.0).powf(2.2));
        let yellow = weight_of_red * red + (1.0 - weight_of_red) * green;
        [yellow, yellow, blue + to_blue * (red - green)].map(|value| 255.0 * value.max(0.0).powf(1.0 / 2.2))
    }

    #[test]
    fn colours_on_one_map_stay_apart_without_red_or_green_cones() {
        let land = [&OPEN.map(|(colour, _)| colour)[..], &[URBAN[0], WATER[0], VERMILION]].concat();
        for colours in [land, vec![BACKGROUND, GREY, BLUE, ORANGE, PINK, INK]] {
            for (weight, to_blue) in [(0.112, 0.004), (0.293, -0.022)] {
                let seen: Vec<_> = colours.iter().map(|&colour| seen_with(weight, to_blue, colour)).collect();
                for (first, second) in (0..seen.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                    let gap: f64 = (0..3).map(|band| (seen[first][band] - seen[second][band]).powi(2)).sum();
                    assert!(gap.sqrt() > 35.0, "{:x?} and {:x?}", colours[first], colours[second]);
                }
            }
        }
    }
}
