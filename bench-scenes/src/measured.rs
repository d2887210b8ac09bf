//! How people walked in the experiments of Forschungszentrum Jülich. docs/pedestrians.md gives the method.

/// Density in 1/m² and speed in m/s, in a one-way corridor 1.8 m wide.
pub const ONE_WAY: [(f64, f64); 9] = [
    (0.5, 1.34),
    (0.55, 1.39),
    (0.67, 1.35),
    (1.14, 1.21),
    (1.56, 1.01),
    (1.68, 0.96),
    (2.06, 0.66),
    (2.46, 0.44),
    (3.06, 0.34),
];
/// Density and speed in a two-way corridor 4 m wide.
pub const TWO_WAY: (f64, f64) = (1.0, 1.03);
/// People per second through a gate 0.5 m wide.
pub const GATE_FLOW: f32 = 1.15;
