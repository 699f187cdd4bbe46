//! What the commands that run a model share.

use std::path::Path;

use clap::ValueEnum;
use landca::core::{Rule, Scope};
use landca::models::{Device, Preset};
use landca::report::Contents;
use landca::{Options, OutputFolder, Study};

use crate::Outcome;
use crate::output::OutputArgs;

#[derive(Clone, Copy, ValueEnum)]
enum PresetName {
    /// The method's architecture with richer inputs, sized for two cores
    Default,
    /// The published settings and rule
    Paper,
}

#[derive(Clone, Copy, ValueEnum)]
enum RuleName {
    /// Suitability alone
    Plain,
    /// 3x3 neighbours and a random term
    Mscnn,
    /// 7x7 neighbours
    DeepCa,
    /// 5x5 neighbours with a floor, and a random term
    Cnn,
    /// A random term and a threshold, with no cap from demand
    Ann,
}

#[derive(Clone, Copy, ValueEnum)]
enum ScopeName {
    /// Gains of urban land only
    Urban,
    /// Change between all classes
    All,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum DeviceName {
    /// Whichever has been measured fastest, which so far is the CPU
    Auto,
    /// The CPU
    Cpu,
    /// Burn's ndarray backend
    Ndarray,
    /// Any GPU that wgpu finds
    Gpu,
}

#[derive(clap::Args)]
pub(crate) struct RunArgs {
    /// A kind (auto, pretrained, mscnn, lenet, deep-ca, cnn, ann, bp, ga-bp, logistic, maxent, forest, constant), a variant
    /// under the study's `models`, or a stored .landca file [default: the study's, else auto, or with one map pretrained]
    #[arg(long)]
    pub(crate) model: Option<String>,
    /// Where the model's settings start from [default: the study's, else default]
    #[arg(long, ignore_case = true)]
    preset: Option<PresetName>,
    /// One rule for every model, in place of the study's keys of the automaton [default: each model's own]
    #[arg(long, ignore_case = true)]
    rule: Option<RuleName>,
    /// Which changes to simulate [default: the study's, else that of the models' papers or files, else urban]
    #[arg(long, ignore_case = true)]
    scope: Option<ScopeName>,
    /// The seed of every random draw
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Where networks run
    #[arg(long, default_value = "auto", ignore_case = true)]
    device: DeviceName,
    #[command(flatten)]
    pub(crate) output: OutputArgs,
}

impl RunArgs {
    /// Sets up the threads and the device, and checks the output folder.
    pub(crate) fn start(&self, default_folder: &str) -> Outcome<(Options, OutputFolder)> {
        let folder = self.output.start(default_folder)?;
        let options = Options {
            preset: self.preset.map(|preset| match preset {
                PresetName::Default => Preset::Default,
                PresetName::Paper => Preset::Paper,
            }),
            scope: self.scope.map(|scope| match scope {
                ScopeName::Urban => Scope::Urban,
                ScopeName::All => Scope::All,
            }),
            rule: self.rule.map(|rule| match rule {
                RuleName::Plain => Rule::Plain,
                RuleName::Mscnn => Rule::Mscnn,
                RuleName::DeepCa => Rule::DeepCa,
                RuleName::Cnn => Rule::Cnn,
                RuleName::Ann => Rule::Ann,
            }),
            seed: self.seed,
            device: match self.device {
                DeviceName::Auto => Device::auto(),
                DeviceName::Cpu => Device::cpu(),
                DeviceName::Ndarray => Device::ndarray()?,
                DeviceName::Gpu => Device::gpu()?,
            },
            ..Options::default()
        };
        Ok((options, folder))
    }

    /// The last checks before the work, once `study` has read all that the run needs.
    pub(crate) fn check(&self, study: &Study, folder: &OutputFolder, contents: Contents<'_>) -> Outcome {
        self.output.check(study, folder, contents)
    }

    /// `options` with what `landca repeat` needs: the `command`, its `own` arguments and those that all share.
    pub(crate) fn recorded(
        &self,
        options: &Options,
        command: &str,
        study: &Path,
        own: impl IntoIterator<Item = String>,
    ) -> Outcome<Options> {
        let shared = [
            self.model.as_deref().map(|name| model_argument("model", name)),
            self.preset.map(|preset| argument("preset", &preset)),
            self.rule.map(|rule| argument("rule", &rule)),
            self.scope.map(|scope| argument("scope", &scope)),
            (self.seed != 1).then(|| format!("--seed={}", self.seed)),
            Some(format!("--device={}", options.device.name())),
        ];
        let invocation =
            self.output.invocation(command, study, own.into_iter().chain(shared.into_iter().flatten()))?;
        Ok(Options { invocation, ..options.clone() })
    }
}

pub(crate) fn argument(option: &str, choice: &impl ValueEnum) -> String {
    format!("--{option}={}", choice.to_possible_value().as_ref().map_or("", |value| value.get_name()))
}

/// A stored model is named so that it is found from any folder.
pub(crate) fn model_argument(option: &str, name: &str) -> String {
    let path = std::path::absolute(name).ok().filter(|_| name.ends_with(".landca"));
    format!("--{option}={}", path.unwrap_or_else(|| name.into()).display())
}
