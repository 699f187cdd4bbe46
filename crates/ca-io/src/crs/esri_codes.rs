//! The few systems with an Esri code, and none from EPSG, in which land cover is often published.

use super::custom::{Custom, Method};

pub(super) fn wkt(code: u32) -> Option<String> {
    use Method::{Albers, CylindricalEqualArea, LambertConic, Mollweide, Robinson, Sinusoidal};
    let (method, datum, origin, parallels) = match code {
        54_008 => (Sinusoidal, "WGS84", [0.0, 0.0], [0.0, 0.0]),
        54_009 => (Mollweide, "WGS84", [0.0, 0.0], [0.0, 0.0]),
        54_017 => (CylindricalEqualArea, "WGS84", [0.0, 0.0], [30.0, 0.0]),
        54_030 => (Robinson, "WGS84", [0.0, 0.0], [0.0, 0.0]),
        54_034 => (CylindricalEqualArea, "WGS84", [0.0, 0.0], [0.0, 0.0]),
        102_001 => (Albers, "NAD83", [-96.0, 40.0], [50.0, 70.0]),
        102_003 => (Albers, "NAD83", [-96.0, 37.5], [29.5, 45.5]),
        102_008 => (Albers, "NAD83", [-96.0, 40.0], [20.0, 60.0]),
        102_012 => (LambertConic, "WGS84", [105.0, 0.0], [30.0, 62.0]),
        102_013 => (Albers, "European_1950", [10.0, 30.0], [43.0, 62.0]),
        102_022 => (Albers, "WGS84", [25.0, 0.0], [20.0, -23.0]),
        102_025 => (Albers, "WGS84", [95.0, 30.0], [15.0, 65.0]),
        102_027 => (LambertConic, "WGS84", [95.0, 30.0], [15.0, 65.0]),
        102_028 => (Albers, "WGS84", [125.0, -15.0], [7.0, -32.0]),
        102_033 => (Albers, "South_American_1969", [-60.0, -32.0], [-5.0, -42.0]),
        102_039 => (Albers, "NAD83", [-96.0, 23.0], [29.5, 45.5]),
        _ => return None,
    };
    let name = format!("ESRI:{code}");
    Some(Custom { name, method, origin, parallels, datum: datum.to_owned(), ..Custom::default() }.wkt())
}
