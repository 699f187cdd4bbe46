//! Tables of land in hectares.

use ca_core::{Grid, Legend, Result};
use ca_metrics::TransitionMatrix;
use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::{Table, Value};

const SQUARE_METRES_PER_HECTARE: f64 = 10_000.0;

/// Enough decimals that one cell is not shown as nothing.
fn decimals(grid: &Grid) -> u8 {
    (-(2.0 * grid.cell_area(grid.rows() / 2) / SQUARE_METRES_PER_HECTARE).log10()).ceil().clamp(0.0, 6.0)
        as u8
}

impl Table {
    /// Hectares of each class (rows) in each named map (columns). Each cell has its own area on the ground.
    ///
    /// # Errors
    /// If a map does not fit the grid.
    pub fn areas(
        title: impl Into<String>,
        grid: &Grid,
        legend: &Legend,
        maps: &[(&str, ArrayView2<'_, u8>)],
    ) -> Result<Self> {
        let tables = maps
            .par_iter()
            .map(|(_, map)| TransitionMatrix::new(grid, legend, *map, *map))
            .collect::<Result<Vec<_>>>()?;
        let columns =
            ["class".to_owned()].into_iter().chain(maps.iter().map(|(name, _)| format!("{name} (ha)")));
        let mut table =
            Self::new(title, "Hectares of each class, over the cells with data in each map.", columns);
        for (index, class) in legend.classes().iter().enumerate() {
            let areas =
                tables.iter().map(|areas| Value::number(areas.amounts()[(index, index)], decimals(grid)));
            table.row([class.name.as_str().into()].into_iter().chain(areas));
        }
        Ok(table)
    }

    /// Hectares of each change of class (rows, largest first) from `start` to each named map (columns).
    ///
    /// # Errors
    /// If a map does not fit the grid.
    pub fn transitions(
        title: impl Into<String>,
        grid: &Grid,
        legend: &Legend,
        start: ArrayView2<'_, u8>,
        maps: &[(&str, ArrayView2<'_, u8>)],
    ) -> Result<Self> {
        let tables = maps
            .par_iter()
            .map(|(_, map)| TransitionMatrix::new(grid, legend, start, *map))
            .collect::<Result<Vec<_>>>()?;
        let classes = legend.classes();
        let pairs = (0..classes.len()).flat_map(|from| (0..classes.len()).map(move |to| (from, to)));
        let total =
            |(from, to): (usize, usize)| tables.iter().map(|areas| areas.amounts()[(from, to)]).sum::<f64>();
        let mut pairs: Vec<_> = pairs.filter(|&pair| pair.0 != pair.1 && total(pair) > 0.0).collect();
        pairs.sort_by(|&a, &b| total(b).total_cmp(&total(a)));

        let columns = ["from", "to"].map(String::from).into_iter();
        let columns = columns.chain(maps.iter().map(|(name, _)| format!("{name} (ha)")));
        let mut table =
            Self::new(title, "Hectares that went from one class to another, largest first.", columns);
        for (from, to) in pairs {
            let areas = tables.iter().map(|areas| Value::number(areas.amounts()[(from, to)], decimals(grid)));
            table.row([from, to].map(|class| classes[class].name.as_str().into()).into_iter().chain(areas));
        }
        Ok(table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ca_core::{Class, NODATA, Role};
    use ndarray::array;

    fn legend() -> Legend {
        Legend::new([Class::new(3, "farm", Role::Open), Class::new(9, "town", Role::Urban)]).unwrap()
    }

    #[test]
    fn each_column_of_cells_has_its_own_area() {
        let cell = |width| ca_core::CellShape { width, height: 100.0, shear: 40.0 };
        let grid = Grid::with_shapes(1, 3, array![[cell(100.0), cell(300.0)]]).unwrap();
        let (start, later) = (array![[0, 0, 1]], array![[0, 1, 1]]);
        let areas = Table::areas("", &grid, &legend(), &[("a", start.view()), ("b", later.view())]).unwrap();
        assert_eq!(areas.csv(&[]), "\u{feff}class,a (ha),b (ha)\nfarm,3,1\ntown,3,5\n");
    }

    #[test]
    fn each_row_of_cells_has_its_own_area() {
        let grid = Grid::with_row_widths(vec![100.0, 50.0], 3, 100.0).unwrap();
        let legend = legend();
        let (start, later) = (array![[0, 0, NODATA], [0, 0, 1]], array![[1, 0, 1], [1, 1, 0]]);
        let areas = Table::areas("", &grid, &legend, &[("a", start.view()), ("b", later.view())]).unwrap();
        assert_eq!(areas.csv(&[]), "\u{feff}class,a (ha),b (ha)\nfarm,3,1.5\ntown,0.5,3\n");
        let changes = Table::transitions("", &grid, &legend, start.view(), &[("b", later.view())]).unwrap();
        assert_eq!(changes.csv(&[]), "\u{feff}from,to,b (ha)\nfarm,town,2\ntown,farm,0.5\n");
    }
}
