//! Moving points from one system to another, by way of longitude and latitude.

use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;

use super::datum::Shift;
use super::system::Crs;
use crate::affine::Point;

/// Systems that put points within this many metres of each other are one system.
const SAME_METRES: f64 = 1e-3;

/// The longitude that is within 180 degrees of `centre` and on the same meridian. Past two turns it is not one.
pub(crate) fn wrap_longitude(longitude: f64, centre: f64) -> f64 {
    let east = longitude - centre;
    if (180.0 + 1e-6..900.0).contains(&east.abs()) {
        longitude - 360.0 * (east / 360.0).round()
    } else {
        longitude
    }
}

/// The link between a system's coordinates and degrees east of Greenwich and north on its own datum.
///
/// Longitudes are not wrapped, so a projection carries on smoothly past its cut.
pub(crate) struct Projection {
    proj: Proj,
    degrees: Proj,
    /// What `proj` makes of one unit of the coordinates.
    scale: f64,
}

impl Projection {
    /// `None` if it cannot be computed.
    pub(crate) fn new(crs: &Crs) -> Option<Self> {
        let proj = Proj::from_proj_string(&format!("{} +over", crs.definition.projection.as_ref()?)).ok()?;
        let degrees: f64 = if crs.definition.in_grads { 0.9 } else { 1.0 };
        let scale = crs.metres_per_unit().map_or(degrees.to_radians(), |metres| metres / proj.to_meter());
        Some(Self { proj, degrees: Proj::from_proj_string("+proj=longlat").ok()?, scale })
    }

    /// NaN for a point that is off the globe.
    pub(crate) fn inverse(&self, point: Point) -> Point {
        convert(&self.proj, &self.degrees, point.map(|value| value * self.scale)).map(f64::to_degrees)
    }

    /// NaN for a point that the projection cannot hold.
    fn forward(&self, degrees: Point) -> Point {
        convert(&self.degrees, &self.proj, degrees.map(f64::to_radians)).map(|value| value / self.scale)
    }
}

fn convert(from: &Proj, to: &Proj, [x, y]: Point) -> Point {
    let converted = (x.is_finite() && y.is_finite()).then(|| transform_xy(from, to, x, y).ok());
    converted.flatten().map_or([f64::NAN; 2], Point::from)
}

/// The way from one system to another.
pub(crate) struct Reprojection {
    route: Route,
    /// The longitude that results are kept near, unless coordinates pass through as they are.
    meridian: Option<f64>,
    assumption: Option<String>,
}

enum Route {
    /// The systems are the same, or one is not given.
    Identity,
    Between {
        ends: Box<[Projection; 2]>,
        shifts: Vec<Shift>,
    },
    /// They differ and there is no way, for this reason and with this remedy.
    Unknown(String),
}

impl Reprojection {
    /// The datum shift is the one that holds at `from_centre`, or else at `to_centre`. Each is in its own system.
    /// Results are on the turn of longitude around `to_centre`.
    pub(crate) fn new(
        from: Option<&Crs>,
        from_centre: Option<Point>,
        to: Option<&Crs>,
        to_centre: Point,
    ) -> Self {
        let in_degrees = to.or(from).is_some_and(|crs| crs.metres_per_unit().is_none());
        let identity =
            Self { route: Route::Identity, meridian: in_degrees.then_some(to_centre[0]), assumption: None };
        let unknown =
            |reason: String| Self { route: Route::Unknown(reason), meridian: None, assumption: None };
        let Some((from, to)) = from.zip(to).filter(|(from, to)| !from.is_declared_as(to)) else {
            return identity;
        };
        let (source, target) = match (Projection::new(from), Projection::new(to)) {
            (Some(source), Some(target)) => (source, target),
            (source, _) => {
                let crs = if source.is_none() { from } else { to };
                return unknown(format!(
                    "the projection of {crs} is not supported; reproject that layer to a system with an EPSG code"
                ));
            }
        };
        let centre = target.inverse(to_centre);
        let near = from_centre
            .map(|point| source.inverse(point))
            .filter(|near| near[0].is_finite())
            .unwrap_or(centre);
        let datums = [&from.definition.datum, &to.definition.datum];
        let shifts = match datums[0].shift_to(datums[1], [wrap_longitude(near[0], 0.0), near[1]]) {
            Ok(shifts) => shifts,
            Err(datum) => {
                let crs = if datum == datums[0] { from } else { to };
                return unknown(format!(
                    "no datum shift is known there for `{}`, the datum of {crs}, so the two may be hundreds of metres \
                     apart; give that system as WKT with TOWGS84 parameters, or bring both layers onto one datum",
                    datum.name
                ));
            }
        };
        let assumption = [from, to].into_iter().find_map(|crs| {
            let datum = &crs.definition.datum;
            let is_in_doubt =
                datum.is_unspecified() && !datum.is_on_wgs84_ellipsoid() && datums[0].axes != datums[1].axes;
            is_in_doubt.then(|| format!("had no datum shift, since {crs} names an ellipsoid but no datum"))
        });
        let samples = [[0.0, 0.0], [0.1, 0.0], [0.0, 0.1]]
            .map(|[east, north]| source.forward([near[0] + east, near[1] + north]));
        let meridian = Some(if centre[0].is_finite() {
            centre[0]
        } else {
            target.proj.longitude_of_origin().to_degrees()
        });
        let between =
            Self { route: Route::Between { ends: Box::new([source, target]), shifts }, meridian, assumption };
        let tolerance = SAME_METRES / to.metres_per_unit().unwrap_or(111_000.0);
        let stays = |point: Point| {
            let (moved, unmoved) = (between.apply(point), identity.apply(point));
            (moved[0] - unmoved[0]).hypot(moved[1] - unmoved[1]) < tolerance
        };
        if samples.into_iter().all(stays) {
            Self { assumption: between.assumption, ..identity }
        } else {
            between
        }
    }

    /// Why there is no way between the systems, with the remedy. Points then pass through unchanged.
    pub(crate) fn obstacle(&self) -> Option<&str> {
        match &self.route {
            Route::Unknown(reason) => Some(reason),
            _ => None,
        }
    }

    /// What was assumed of the datums, as a phrase that follows a file's name.
    pub(crate) fn assumption(&self) -> Option<String> {
        self.assumption.clone()
    }

    /// The source's projection and the target's, if points move.
    pub(crate) fn projections(&self) -> Option<&[Projection; 2]> {
        match &self.route {
            Route::Between { ends, .. } => Some(ends),
            _ => None,
        }
    }

    /// The longitude that results are kept near, if the way is through degrees.
    pub(crate) fn meridian(&self) -> Option<f64> {
        self.meridian
    }

    /// NaN for a point that either system cannot hold.
    pub(crate) fn apply(&self, point: Point) -> Point {
        let Some(meridian) = self.meridian else { return point };
        let [lon, lat] = self.projections().map_or(point, |[source, _]| source.inverse(point));
        self.project_near([lon, lat], meridian)
    }

    /// The second half of [`Reprojection::apply`]: from degrees on the source's datum, whose turn is kept.
    pub(crate) fn project(&self, degrees: Point) -> Point {
        self.project_near(degrees, degrees[0])
    }

    /// The turn of longitude is chosen last, since a datum shift may carry a point across the target's cut.
    fn project_near(&self, [lon, lat]: Point, meridian: f64) -> Point {
        let Route::Between { ends, shifts } = &self.route else {
            return [wrap_longitude(lon, meridian), lat];
        };
        let shifted =
            shifts.iter().try_fold([wrap_longitude(lon, 0.0), lat], |point, shift| shift.apply(point));
        shifted
            .map_or([f64::NAN; 2], |[east, north]| ends[1].forward([wrap_longitude(east, meridian), north]))
    }
}
