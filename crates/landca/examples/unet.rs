//! A U-Net of one's own. landca samples, scales, trains and calibrates it, runs it by tiles, and stores it.

use landca::core::{Progress, StoredModel, synthetic_city};
use landca::models::burn::{self, module::Module};
use landca::models::nn::{Convolution, Initialiser, Maps, Pool};
use landca::models::{Activation, Channels, Field, FittedNetwork, Network, NetworkLearner, Sampling};
use landca::{Method, Outlook, OutlookSettings, Trial, TrialSettings};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
struct UNetConfig {
    /// The channels at full, half and a quarter of the map's resolution.
    widths: [usize; 3],
}

/// After Ronneberger, Fischer and Brox (2015).
#[derive(Module, Debug)]
struct UNet {
    down: [Convolution; 3],
    pool: Pool,
    /// From the coarsest level to the finest.
    up: [Convolution; 2],
    output: Convolution,
}

impl Network for UNet {
    type Config = UNetConfig;

    fn new(config: &UNetConfig, channels: Channels, layers: &mut Initialiser) -> Self {
        let [full, half, quarter] = config.widths;
        let mut block = |channels| layers.convolution(channels, 3, Activation::Relu).padded();
        Self {
            down: [[channels.inputs, full], [full, half], [half, quarter]].map(&mut block),
            pool: Pool::mean(2),
            up: [[quarter + half, half], [half + full, full]].map(&mut block),
            output: layers.convolution([full, channels.labels], 1, Activation::Linear),
        }
    }

    /// An output depends on cells up to 13 away, and sizes must divide by 4 for the two pools.
    fn field(_: &UNetConfig) -> Field {
        Field::Raster { margin: 16, crop: 24 }
    }

    /// `[batch, rows, cols, inputs]` in, `[batch, rows, cols, labels]` out.
    fn forward(&self, inputs: Maps) -> Maps {
        let full = self.down[0].forward(inputs);
        let half = self.down[1].forward(self.pool.forward(full.clone()));
        let quarter = self.down[2].forward(self.pool.forward(half.clone()));
        let half = self.up[0].forward(quarter.upsampled().joined([half]));
        self.output.forward(self.up[1].forward(half.upsampled().joined([full])))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let city = synthetic_city(200, 1)?;
    let mut learner = NetworkLearner::<UNet>::new("U-Net", UNetConfig { widths: [8, 16, 16] });
    learner.sampling = Sampling::focused(400);
    learner.training.epochs = 3;
    learner.training.learning_rate = 0.01;

    // Learn from the maps up to 2010, and score against that of 2020.
    let trial = Trial::new(&city, TrialSettings::new(2010, 2020))?;
    let evaluation = trial.clone().validate(&learner.clone().into(), Progress::NONE)?;
    let attempt = evaluation.best();
    println!("{}", attempt.verdict);
    assert!(attempt.toc.auc > Some(0.8));

    // The stored model gives the same map.
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("unet.landca");
    std::fs::write(&file, attempt.fit.model.to_bytes().ok_or("the model cannot be stored")?)?;
    let stored = StoredModel::<FittedNetwork<UNet>>::from_bytes(&std::fs::read(&file)?)?;
    println!("{} weights", stored.model().module()?.num_params());
    assert_eq!(trial.validate(&Method::from(stored), Progress::NONE)?.best().simulated, attempt.simulated);

    // Learn from every map, and simulate on.
    let forecast =
        Outlook::new(&city, OutlookSettings::new(2030))?.forecast(&learner.into(), Progress::NONE)?;
    let changed =
        forecast.baseline().simulated.iter().zip(city.map(2020)?).filter(|(now, then)| now != then).count();
    println!("{changed} cells are built on by 2030");
    assert!(changed > 0);
    Ok(())
}
