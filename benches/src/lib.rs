//! Generated inputs that the benchmarks share.

use landca::core::{
    Cell, Constraints, Demand, Driver, History, Plan, Role, Scope, Task, class_totals, cross_table,
};
use landca::models::Device;

/// The result of setting up a benchmark.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A synthetic city with `drivers` drivers; past four, they repeat under other names.
///
/// # Errors
/// If `side` is out of range.
pub fn city(side: usize, drivers: usize) -> Outcome<History> {
    let mut city = landca::core::synthetic_city(side, 1)?;
    for number in city.drivers().len()..drivers {
        let model = &city.drivers()[number % 4];
        let copy = Driver::timeless(
            format!("copy {number}"),
            model.kind(),
            model.at(2000).ok_or("undated")?.to_owned(),
        );
        city = city.with_driver(copy)?;
    }
    Ok(city)
}

/// Learning five years of urban growth up to 2015.
///
/// # Errors
/// If the city lacks those maps.
pub fn task(city: &History) -> Outcome<Task> {
    Ok(Task::new(city, 2015, 5, Scope::Urban, 1)?)
}

/// Every cell of the grid.
pub fn all_cells(city: &History) -> Vec<Cell> {
    (0..city.grid().cell_count() as Cell).collect()
}

/// The change that the city made from 2010 to 2020.
///
/// # Errors
/// If the city lacks those maps.
pub fn plan(city: &History, scope: Scope) -> Outcome<Plan> {
    let (legend, before, after) = (city.legend(), city.map(2010)?, city.map(2020)?);
    let urban = |map| -> u64 {
        legend.classes_of(Role::Urban).iter().map(|class| class_totals(map, legend)[usize::from(class)]).sum()
    };
    let demand = match scope {
        Scope::Urban => Demand::UrbanGain(vec![urban(after) - urban(before)]),
        Scope::All => Demand::Totals {
            totals: ndarray::Array1::from(class_totals(after, legend)).insert_axis(ndarray::Axis(0)),
            pattern: cross_table(before, after, legend)?,
        },
    };
    Ok(Plan::new(&city.landscape(2010)?, &demand, &Constraints::default())?)
}

/// The backends that this build and machine have.
pub fn devices() -> Vec<Device> {
    let gpu = Device::gpu().ok();
    [Device::cpu(), Device::flex()].into_iter().chain(Device::ndarray().ok()).chain(gpu).collect()
}

/// Times `work`, after making sure that it succeeds and that its result `is_right`.
///
/// # Panics
/// If it fails or is wrong.
pub fn checked<T, E: std::fmt::Debug>(
    work: impl Fn() -> Result<T, E>,
    is_right: impl Fn(T) -> bool,
) -> impl FnMut(&mut criterion::Bencher<'_>) {
    let mut is_checked = false;
    move |bencher| {
        assert!(
            std::mem::replace(&mut is_checked, true) || is_right(work().expect("the work succeeds")),
            "the result is wrong"
        );
        bencher.iter(&work);
    }
}

/// Work that cannot fail, for [`checked`].
///
/// # Errors
/// Never.
pub fn sure<T>(value: T) -> Result<T, std::convert::Infallible> {
    Ok(value)
}
