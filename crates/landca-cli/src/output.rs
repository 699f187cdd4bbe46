//! What the commands that write a folder of results share.

use std::path::{Path, PathBuf};

use landca::report::Contents;
use landca::{Invocation, OutputFolder, Study};

use crate::Outcome;
use crate::repeat::Repeat;

#[derive(clap::Args)]
pub(crate) struct OutputArgs {
    /// How many threads to use; the result does not depend on it [default: one for each core]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Write figures without their title and footer, for a journal
    #[arg(long)]
    plain_figures: bool,
    /// The folder for the results [default: out; for the demo, demo]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(skip)]
    pub(crate) repeat: Option<Box<Repeat>>,
}

impl OutputArgs {
    /// Sets up the threads, and checks the output folder.
    pub(crate) fn start(&self, default_folder: &str) -> Outcome<OutputFolder> {
        crate::signals::catch()?;
        rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from)).build_global()?;
        self.folder(self.out.clone().unwrap_or_else(|| default_folder.into()))
    }

    /// The folder at `path`, with these choices.
    pub(crate) fn folder(&self, path: PathBuf) -> Outcome<OutputFolder> {
        Ok(OutputFolder::new(path)?.plain_figures(self.plain_figures))
    }

    /// The last checks before the work, once `study` has read all that the run needs.
    pub(crate) fn check(&self, study: &Study, folder: &OutputFolder, contents: Contents<'_>) -> Outcome {
        if let Some(repeat) = &self.repeat {
            repeat.check(repeat.past.new_inputs(study))?;
        }
        Ok(crate::progress::writing(|progress| folder.check(study, contents, progress))?)
    }

    /// What `landca repeat` needs: the `command`, its `own` arguments and these.
    pub(crate) fn invocation(
        &self,
        command: &str,
        study: &Path,
        own: impl IntoIterator<Item = String>,
    ) -> Outcome<Option<Invocation>> {
        let plain = self.plain_figures.then(|| "--plain-figures".to_owned());
        let arguments = [command.to_owned()].into_iter().chain(own).chain(plain).collect();
        let study = std::path::absolute(Study::file_at(study))?;
        // JSON cannot hold a path that is not Unicode.
        Ok(study.to_str().is_some().then_some(Invocation { study, arguments }))
    }
}
