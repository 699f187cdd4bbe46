//! Lengths on the WGS 84 ellipsoid.

use ca_core::CellShape;

use crate::affine::Point;

const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_14;
const MEAN_RADIUS: f64 = 6_371_008.8;

/// Metres along three perpendicular axes.
pub(crate) type Vector3 = [f64; 3];

/// The length in metres of a degree eastward and northward.
pub(crate) fn metres_per_degree(latitude: f64) -> Point {
    let (sin, cos) = latitude.to_radians().sin_cos();
    let w_squared = 1.0 - ECCENTRICITY_SQUARED * sin * sin;
    let prime_vertical = EQUATORIAL_RADIUS / w_squared.sqrt();
    [prime_vertical * cos, prime_vertical * (1.0 - ECCENTRICITY_SQUARED) / w_squared].map(f64::to_radians)
}

/// The geocentric position of a longitude and latitude in degrees.
pub(crate) fn geocentric([lon, lat]: Point) -> Vector3 {
    let (sin_lon, cos_lon) = lon.to_radians().sin_cos();
    let (sin_lat, cos_lat) = lat.to_radians().sin_cos();
    let prime_vertical = EQUATORIAL_RADIUS / (1.0 - ECCENTRICITY_SQUARED * sin_lat * sin_lat).sqrt();
    [cos_lat * cos_lon, cos_lat * sin_lon, (1.0 - ECCENTRICITY_SQUARED) * sin_lat]
        .map(|part| part * prime_vertical)
}

/// The step from one position to another.
pub(crate) fn step(from: Vector3, to: Vector3) -> Vector3 {
    [0, 1, 2].map(|axis| to[axis] - from[axis])
}

/// Metres over the surface between two longitudes and latitudes: the arc over their chord, which is within 0.01% of
/// the geodesic up to 2,000 km.
pub(crate) fn distance(from: Point, to: Point) -> f64 {
    let chord = step(geocentric(from), geocentric(to));
    2.0 * MEAN_RADIUS * (dot(chord, chord).sqrt() / (2.0 * MEAN_RADIUS)).clamp(0.0, 1.0).asin()
}

/// The cell whose sides are the step to the next column and the step to the next row.
pub(crate) fn cell_shape(across: Vector3, down: Vector3) -> CellShape {
    let width = dot(across, across).sqrt();
    let shear = dot(across, down) / width;
    CellShape { width, height: (dot(down, down) - shear * shear).sqrt(), shear }
}

fn dot(a: Vector3, b: Vector3) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
