//! The land of the past, as demand counts it.

use ca_core::{Cell, Census, Landscape, Result, Year, Zones};
use ndarray::{ArcArray2, Array2};

use super::cross_table_outside;

/// Land by zone and class, on each map up to the start.
pub(crate) trait PastLand {
    /// The years of the maps, rising.
    fn years(&self) -> Vec<Year>;

    fn census(&self, year: Year) -> Result<Census>;

    /// The cells of a zone that went `[from, to]` in a period, outside the land that is protected for good.
    fn changes(&self, period: (Year, Year), zone: usize) -> Result<Array2<u64>>;
}

/// That of maps in memory.
pub(crate) struct MappedPast<'a> {
    start: &'a Landscape,
    zones: Option<&'a Zones>,
    /// The cells of each zone.
    members: Option<Vec<Vec<Cell>>>,
    protected: Option<ArcArray2<bool>>,
}

impl<'a> MappedPast<'a> {
    pub(crate) fn new(
        start: &'a Landscape,
        zones: Option<&'a Zones>,
        protected: Option<ArcArray2<bool>>,
    ) -> Self {
        let members = zones.map(|zones| {
            let mut members = vec![Vec::new(); zones.names().len()];
            (0..).zip(zones.cells()).for_each(|(cell, &zone)| members[usize::from(zone)].push(cell));
            members
        });
        Self { start, zones, members, protected }
    }
}

impl PastLand for MappedPast<'_> {
    fn years(&self) -> Vec<Year> {
        self.start.past().years()
    }

    fn census(&self, year: Year) -> Result<Census> {
        Census::take(&self.start.past().landscape(year)?, self.zones, None)
    }

    fn changes(&self, period: (Year, Year), zone: usize) -> Result<Array2<u64>> {
        let cells = self.members.as_ref().map(|members| &members[zone][..]);
        cross_table_outside(
            self.start.past(),
            period,
            cells,
            self.protected.as_ref().map(|cells| cells.view()),
        )
    }
}
