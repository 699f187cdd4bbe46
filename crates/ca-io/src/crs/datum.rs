//! Geodetic datums, and the shift from one to another.

use proj_core::{AreaOfInterest, Coord, CrsDef, GeographicCrsDef, SelectionOptions, Transform};
use proj4rs::Proj;

use super::wkt::{is_placeholder, simplify};
use crate::affine::Point;

const WGS84_CODE: u32 = 6326;
const ETRS89_CODE: u32 = 6258;
/// The codes of EPSG's datums "not specified, based on" an ellipsoid.
const ELLIPSOID_ONLY: std::ops::Range<u32> = 6000..6100;
pub(super) const WGS84_AXES: [f64; 2] = [6_378_137.0, 6_356_752.314_245];

/// What a file says of its datum.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Datum {
    pub(super) name: String,
    /// The EPSG code of the datum.
    pub(super) code: Option<u32>,
    /// The EPSG code of a system on it.
    pub(super) system: Option<u32>,
    /// The ellipsoid's semi-major and semi-minor axes, in metres.
    pub(super) axes: [f64; 2],
    /// The three or seven Helmert parameters that the file gives, parted by commas.
    pub(super) to_wgs84: Option<String>,
}

/// One stage of a datum shift, from degrees to degrees.
pub(super) enum Shift {
    Registered(Box<Transform>),
    Declared(Box<[Proj; 2]>),
}

impl Shift {
    pub(super) fn apply(&self, [lon, lat]: Point) -> Option<Point> {
        match self {
            Self::Registered(transform) => transform.convert((lon, lat)).ok().map(Point::from),
            Self::Declared(ends) => {
                let moved =
                    proj4rs::adaptors::transform_xy(&ends[0], &ends[1], lon.to_radians(), lat.to_radians());
                moved.ok().map(|moved| Point::from(moved).map(f64::to_degrees))
            }
        }
    }
}

impl Datum {
    /// Esri's programs write "no datum" by naming it after its ellipsoid, as in `D_Krasovsky_1940`.
    pub(super) fn name_unless_ellipsoid(name: &str, ellipsoid: &str) -> String {
        let is_ellipsoid = simplify(name.trim_start_matches("D_")) == simplify(ellipsoid);
        // WGS 84 and Xian 1980 are datums as well as ellipsoids.
        let code = || Self { name: name.to_owned(), ..Self::default() }.registered();
        let is_datum = || name.contains("WGS") || code().is_some_and(|code| !ELLIPSOID_ONLY.contains(&code));
        if is_ellipsoid && !is_datum() { String::new() } else { name.to_owned() }
    }

    /// The axes of the datum that EPSG knows by this name or alias.
    pub(super) fn axes_of(name: &str) -> Option<[f64; 2]> {
        Self { name: name.to_owned(), ..Self::default() }.registered_axes()
    }

    pub(super) fn registered_axes(&self) -> Option<[f64; 2]> {
        let ellipsoid = proj_core::lookup_datum_epsg(self.registered()?)?.ellipsoid();
        Some([ellipsoid.semi_major_axis(), ellipsoid.b()])
    }

    /// Whether only an ellipsoid is given. As in PROJ, such a datum is taken to be any other.
    pub(super) fn is_unspecified(&self) -> bool {
        let by_code = self.code.map(|code| ELLIPSOID_ONLY.contains(&code));
        let is_sphere = self.axes[0] == self.axes[1];
        self.to_wgs84.is_none() && (is_sphere || by_code.unwrap_or_else(|| is_placeholder(&self.name)))
    }

    /// Whether its ellipsoid is that of WGS 84 or GRS 80. Unless EPSG says otherwise, such a datum is centred on
    /// the Earth's mass, and so within a few metres of WGS 84.
    pub(super) fn is_on_wgs84_ellipsoid(&self) -> bool {
        (0..2).all(|axis| (self.axes[axis] - WGS84_AXES[axis]).abs() < 0.01)
    }

    /// The stages from this datum to `target` around the longitude and latitude `near`, or the datum for which no
    /// shift is known there.
    pub(super) fn shift_to<'a>(&'a self, target: &'a Self, near: Point) -> Result<Vec<Shift>, &'a Self> {
        let same_name = !is_placeholder(&self.name) && simplify(&self.name) == simplify(&target.name);
        if same_name || self.is_unspecified() || target.is_unspecified() {
            return Ok(Vec::new());
        }
        if let Some((from, to)) = self.registered().zip(target.registered()) {
            if from == to {
                return Ok(Vec::new());
            }
            let is_declared = self.to_wgs84.is_some() || target.to_wgs84.is_some();
            if let Some(direct) = registered_shift(from, to, near).filter(|_| !is_declared) {
                return Ok(vec![direct]);
            }
        }
        let stages = [self.wgs84_stage(true, near)?, target.wgs84_stage(false, near)?];
        Ok(stages.into_iter().flatten().collect())
    }

    /// The shift to WGS 84 if `forward`, or else from it.
    fn wgs84_stage(&self, forward: bool, near: Point) -> Result<Option<Shift>, &Self> {
        if let Some(parameters) = &self.to_wgs84 {
            let own = format!("+proj=longlat +a={} +b={} +towgs84={parameters}", self.axes[0], self.axes[1]);
            let parse = |text| Proj::from_proj_string(text).map_err(|_| self);
            let own = parse(&own)?;
            let wgs84 = parse("+proj=longlat +datum=WGS84")?;
            return Ok(Some(Shift::Declared(Box::new(if forward { [own, wgs84] } else { [wgs84, own] }))));
        }
        let registered = self.registered().filter(|&code| code != WGS84_CODE).and_then(|code| {
            // Some European datums are tied only to ETRS89, which is within a metre of WGS 84.
            let mut hubs = [WGS84_CODE, ETRS89_CODE].into_iter().filter(|&hub| hub != code);
            hubs.find_map(|hub| {
                if forward { registered_shift(code, hub, near) } else { registered_shift(hub, code, near) }
            })
        });
        if registered.is_some() || self.is_on_wgs84_ellipsoid() { Ok(registered) } else { Err(self) }
    }

    fn registered(&self) -> Option<u32> {
        let by_system =
            || Some(proj_core::lookup_epsg(self.system?)?.datum().epsg()).filter(|&code| code != 0);
        // A prime meridian is applied with the projection, so "NTF (Paris)" shifts as "NTF" does.
        let without_meridian =
            self.name.rsplit_once(['(', '_']).filter(|(rest, last)| *rest != "D" && is_meridian(last));
        let name = without_meridian.map_or(self.name.as_str(), |(name, _)| name);
        let by_name = || {
            let names = [name.to_owned(), format!("D_{name}"), name.trim_start_matches("D_").to_owned()];
            names.iter().find_map(|name| proj_core::lookup_datum_code_for_name(name))
        };
        let by_code = self.code.filter(|&code| proj_core::lookup_datum_epsg(code).is_some());
        if without_meridian.is_some() { by_name() } else { by_code.or_else(by_system).or_else(by_name) }
    }
}

fn is_meridian(name: &str) -> bool {
    let meridians = "athens bern bogota brussels ferro jakarta lisbon madrid oslo paris rome stockholm";
    meridians.split(' ').any(|meridian| meridian == simplify(name))
}

/// EPSG's most accurate transformation that needs no grid and holds at `near`; or, as in PROJ, its only one.
fn registered_shift(from: u32, to: u32, near: Point) -> Option<Shift> {
    let system =
        |code| Some(CrsDef::Geographic(GeographicCrsDef::new(0, proj_core::lookup_datum_epsg(code)?, "")));
    let (from, to) = (system(from)?, system(to)?);
    let near = Coord::new(near[0], near[1]);
    let options = || SelectionOptions::new().with_area_of_interest(AreaOfInterest::geographic_point(near));
    let mut ranked =
        proj_core::operation_candidates_between_with_selection_options(&from, &to, &options()).ok()?;
    ranked.retain(|operation| !operation.uses_grids && !operation.deprecated);
    let holds = |area: &proj_core::AreaOfUse| area.contains_point(near);
    let usable = ranked
        .iter()
        .filter(|operation| ranked.len() == 1 || operation.area_of_use.as_ref().is_some_and(holds));
    let mut transforms = usable.filter_map(|operation| {
        Transform::from_crs_defs_with_selection_options(&from, &to, options().with_operation(operation.id?))
            .ok()
    });
    transforms.next().map(|transform| Shift::Registered(Box::new(transform)))
}
