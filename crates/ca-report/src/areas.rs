//! Tables of land in hectares.

use ca_core::{Grid, Legend, Result};
use ndarray::{ArrayView2, Zip, s};
use rayon::prelude::*;

use crate::{Table, Value};

const SQUARE_METRES_PER_HECTARE: f64 = 10_000.0;

/// Hectares by the class in `from` (rows) and in `to` (columns), with nodata as class 255.
fn hectares(grid: &Grid, from: ArrayView2<'_, u8>, to: ArrayView2<'_, u8>) -> Result<Vec<[f64; 256]>> {
    grid.check("the map", from.dim())?;
    grid.check("the map", to.dim())?;
    let mut square_metres = vec![[0.0; 256]; 256];
    for row in 0..grid.rows() {
        for (cols, cell) in grid.spans(row, 0..grid.cols()) {
            let mut run = ((0, 0), 0u32);
            let mut add = |((from, to), cells): ((u8, u8), u32)| {
                square_metres[usize::from(from)][usize::from(to)] += cell.area() * f64::from(cells);
            };
            let span = s![row, cols];
            Zip::from(from.slice(span)).and(to.slice(span)).for_each(|&from, &to| {
                if (from, to) != run.0 {
                    add(std::mem::replace(&mut run, ((from, to), 0)));
                }
                run.1 += 1;
            });
            add(run);
        }
    }
    Ok(square_metres.into_iter().map(|row| row.map(|area| area / SQUARE_METRES_PER_HECTARE)).collect())
}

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
        let tables =
            maps.par_iter().map(|(_, map)| hectares(grid, *map, *map)).collect::<Result<Vec<_>>>()?;
        let columns =
            ["class".to_owned()].into_iter().chain(maps.iter().map(|(name, _)| format!("{name} (ha)")));
        let mut table =
            Self::new(title, "Hectares of each class, over the cells with data in each map.", columns);
        for (index, class) in legend.classes().iter().enumerate() {
            let areas = tables.iter().map(|areas| Value::number(areas[index][index], decimals(grid)));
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
        let tables =
            maps.par_iter().map(|(_, map)| hectares(grid, start, *map)).collect::<Result<Vec<_>>>()?;
        let classes = legend.classes();
        let pairs = (0..classes.len()).flat_map(|from| (0..classes.len()).map(move |to| (from, to)));
        let total = |(from, to): (usize, usize)| tables.iter().map(|areas| areas[from][to]).sum::<f64>();
        let mut pairs: Vec<_> = pairs.filter(|&pair| pair.0 != pair.1 && total(pair) > 0.0).collect();
        pairs.sort_by(|&a, &b| total(b).total_cmp(&total(a)));

        let columns = ["from", "to"].map(String::from).into_iter();
        let columns = columns.chain(maps.iter().map(|(name, _)| format!("{name} (ha)")));
        let mut table =
            Self::new(title, "Hectares that went from one class to another, largest first.", columns);
        for (from, to) in pairs {
            let areas = tables.iter().map(|areas| Value::number(areas[from][to], decimals(grid)));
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

    #[test]
    fn each_column_of_cells_has_its_own_area() {
        let cell = |width| ca_core::CellShape { width, height: 100.0, shear: 40.0 };
        let grid = Grid::with_shapes(1, 3, array![[cell(100.0), cell(300.0)]]).unwrap();
        let found = hectares(&grid, array![[0, 0, 1]].view(), array![[0, 1, 1]].view()).unwrap();
        assert_eq!([found[0][0], found[0][1], found[1][1]], [1.0, 2.0, 3.0]);
    }

    #[test]
    fn each_row_of_cells_has_its_own_area() {
        let grid = Grid::with_row_widths(vec![100.0, 50.0], 3, 100.0).unwrap();
        let legend =
            Legend::new([Class::new(3, "farm", Role::Open), Class::new(9, "town", Role::Urban)]).unwrap();
        let (start, later) = (array![[0, 0, NODATA], [0, 0, 1]], array![[1, 0, 1], [1, 1, 0]]);
        let areas = Table::areas("", &grid, &legend, &[("a", start.view()), ("b", later.view())]).unwrap();
        assert_eq!(areas.csv(&[]), "\u{feff}class,a (ha),b (ha)\nfarm,3,1.5\ntown,0.5,3\n");
        let changes = Table::transitions("", &grid, &legend, start.view(), &[("b", later.view())]).unwrap();
        assert_eq!(changes.csv(&[]), "\u{feff}from,to,b (ha)\nfarm,town,2\ntown,farm,0.5\n");
    }
}
