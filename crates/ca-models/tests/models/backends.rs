//! Every network on every backend that this build and machine have.

use ca_core::{Scope, synthetic_city};
use ca_models::{Device, FittedModel};

use crate::{brief, changed, every, fit, largest_gap, predict};

pub(crate) const NETWORKS: [&str; 8] = ["ann", "bp", "ga-bp", "cnn", "lenet", "mscnn", "deep-ca", "auto"];

fn agrees_with_the_cpu(device: ca_models::Result<Device>) {
    let device = match device {
        Ok(device) => device,
        Err(missing) => {
            assert!(std::env::var_os("LANDCA_ALL_BACKENDS").is_none(), "{missing}");
            return eprintln!("skipped: {missing}");
        }
    };
    let city = synthetic_city(48, 1).unwrap();
    let cells = every(1, &city);
    for kind in NETWORKS {
        // Gradient descent, since Adam magnifies rounding in gradients that are all but zero.
        let cuts = serde_json::json!({ "optimiser": "sgd", "learning_rate": 0.02, "epochs": 2, "batch": 16, "tiles": 8 });
        let settings = changed(brief(kind, 40), cuts);
        let [here, there] = [Device::cpu(), device.clone()]
            .map(|device| fit(&settings.clone().on(device), &city, 2015, Scope::All));
        for (here, there) in here.curves.iter().zip(&there.curves) {
            let same =
                here.training.iter().zip(&there.training).all(|(a, b)| (a - b).abs() < 1e-3 * a.max(1.0));
            assert!(same, "{kind} trains differently on {}: {here:?} against {there:?}", device.name());
        }
        let moved = FittedModel::from_bytes(&there.model.to_bytes().unwrap()).unwrap();
        let gap =
            largest_gap(&predict(&moved, &city, 2015, &cells), &predict(&*there.model, &city, 2015, &cells));
        assert!(gap < 1e-4, "{kind} predicts differently on {}, by {gap}", device.name());
    }
}

#[test]
fn flex_agrees_with_the_cpu_kernel() {
    agrees_with_the_cpu(Ok(Device::flex()));
}

#[test]
fn ndarray_agrees_with_the_cpu() {
    agrees_with_the_cpu(Device::ndarray());
}

#[test]
fn wgpu_agrees_with_the_cpu() {
    agrees_with_the_cpu(Device::gpu());
}

#[test]
fn auto_takes_the_cpu_while_no_gpu_has_been_measured() {
    assert_eq!(Device::auto().name(), "cpu");
}
