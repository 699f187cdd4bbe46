//! The legends of published land-cover products.

use ca_core::{Class, Legend, Role};

/// A land-cover product whose legend is built in.
///
/// ```
/// use ca_io::{Product, Role};
///
/// let legend = Product::WorldCover.legend();
/// let built = &legend.classes()[usize::from(legend.index_of(50).unwrap())];
/// assert_eq!((built.name.as_str(), built.role), ("built-up", Role::Urban));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Product {
    /// ESA WorldCover.
    WorldCover,
    /// The labels of Google's and WRI's Dynamic World.
    DynamicWorld,
    /// Esri's and Impact Observatory's Sentinel-2 land cover.
    Esri,
    /// The National Land Cover Database of the United States.
    Nlcd,
    /// CORINE Land Cover, by its three-digit codes or its rasters' 1 to 44. All artificial surfaces are urban.
    Corine,
    /// MapBiomas Brazil.
    MapBiomas,
    /// The China Land Cover Dataset.
    Clcd,
    /// The settlement model (SMOD) of the Global Human Settlement Layer. Suburban and denser cells are urban.
    Ghsl,
}

impl Product {
    /// Every product.
    pub const ALL: [Self; 8] = [
        Self::WorldCover,
        Self::DynamicWorld,
        Self::Esri,
        Self::Nlcd,
        Self::Corine,
        Self::MapBiomas,
        Self::Clcd,
        Self::Ghsl,
    ];

    /// Its name in lower case, such as `dynamic-world`.
    pub fn name(self) -> &'static str {
        match self {
            Self::WorldCover => "worldcover",
            Self::DynamicWorld => "dynamic-world",
            Self::Esri => "esri",
            Self::Nlcd => "nlcd",
            Self::Corine => "corine",
            Self::MapBiomas => "mapbiomas",
            Self::Clcd => "clcd",
            Self::Ghsl => "ghsl",
        }
    }

    /// Its classes, with their roles and the publisher's colours.
    pub fn legend(self) -> Legend {
        let rows = include_str!("legends.csv").lines().map(|line| Vec::from_iter(line.splitn(5, ',')));
        let classes = rows.filter(|row| row[0] == self.name()).flat_map(|row| {
            let role = match row[2] {
                "urban" => Role::Urban,
                "water" => Role::Water,
                "fixed" => Role::Fixed,
                _ => Role::Open,
            };
            let [_, colour @ ..] =
                u32::from_str_radix(row[3], 16).expect("colours are hexadecimal").to_be_bytes();
            let name = row[4];
            row[1].split(' ').map(move |code| Class {
                colour: Some(colour),
                ..Class::new(code.parse().expect("codes are whole numbers"), name, role)
            })
        });
        Legend::new(classes).expect("each product has classes with distinct codes")
    }

    /// The codes that it has for no data, cloud and unclassified land.
    pub fn nodata(self) -> &'static [i64] {
        match self {
            Self::WorldCover | Self::Clcd => &[0],
            Self::DynamicWorld => &[],
            Self::Esri => &[0, 10],
            Self::Nlcd => &[0, 127, 250],
            Self::Corine => &[-128, 0, 48, 49, 50, 128, 255, 990, 995, 999],
            Self::MapBiomas => &[0, 27],
            Self::Ghsl => &[-200],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_product_has_its_published_urban_codes() {
        let corine: Vec<_> =
            (1..=11).chain([111, 112, 121, 122, 123, 124, 131, 132, 133, 141, 142]).collect();
        let urban: [&[i64]; 8] =
            [&[50], &[6], &[7], &[21, 22, 23, 24], &corine, &[24], &[8], &[21, 22, 23, 30]];
        for (product, urban) in Product::ALL.into_iter().zip(urban) {
            let legend = product.legend();
            let found = legend.classes().iter().filter(|class| class.role == Role::Urban);
            assert_eq!(Vec::from_iter(found.map(|class| class.code)), urban, "{product:?}");
            assert!(product.nodata().iter().all(|&code| legend.index_of(code).is_none()), "{product:?}");
        }
        assert_eq!(Product::Corine.legend().classes().len(), 2 * 44);
    }
}
