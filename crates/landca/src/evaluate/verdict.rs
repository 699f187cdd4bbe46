//! Whether one simulation has beaten another, in plain words.

use ca_metrics::{Blocks, Interval};
use serde::Serialize;

use crate::Result;

/// How a figure of merit stands against a rival's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// Ahead by more than chance in where change fell would explain.
    Ahead,
    /// Ahead, but the interval of the lead reaches zero, or there is too little change to give one.
    Unclear,
    /// Level or behind.
    NotAhead,
}

/// A lead in figure of merit over a rival. It displays as a sentence for a planner.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// Who is judged.
    pub name: String,
    /// The null model, or other method, that it is judged against.
    pub rival: String,
    /// The rival's figure of merit.
    pub rival_fom: Option<f64>,
    /// Its own figure of merit less the rival's.
    pub lead: Option<f64>,
    /// A paired 95% spatial block bootstrap interval for the lead.
    pub lead_interval: Option<Interval>,
    /// The conclusion.
    pub standing: Standing,
    #[serde(skip)]
    rival_is_null: bool,
}

impl Verdict {
    pub(super) fn new(
        own: (&str, &Blocks),
        rival: (&str, &Blocks),
        rival_is_null: bool,
        seed: u64,
    ) -> Result<Self> {
        let rival_fom = rival.1.total().figure_of_merit();
        let lead = own.1.total().figure_of_merit().zip(rival_fom).map(|(own, rival)| own - rival);
        let lead_interval = own.1.lead_over(rival.1, seed)?;
        let standing = match (lead, lead_interval) {
            (Some(lead), Some(interval)) if lead > 0.0 && interval.low > 0.0 => Standing::Ahead,
            (Some(lead), _) if lead > 0.0 => Standing::Unclear,
            _ => Standing::NotAhead,
        };
        Ok(Self {
            name: own.0.to_owned(),
            rival: rival.0.to_owned(),
            rival_fom,
            lead,
            lead_interval,
            standing,
            rival_is_null,
        })
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = &self.name;
        let rival = if self.rival_is_null {
            format!("the best null model ({})", self.rival)
        } else {
            self.rival.clone()
        };
        let Some((lead, theirs)) = self.lead.zip(self.rival_fom) else {
            return write!(
                f,
                "{name} has not beaten {rival}: nothing changed, so there is no figure of merit."
            );
        };
        let outcome = match self.standing {
            Standing::Ahead => "beats",
            Standing::Unclear => "has not clearly beaten",
            Standing::NotAhead => "has not beaten",
        };
        write!(
            f,
            "{name} {outcome} {rival}: its figure of merit is {:.3} against {theirs:.3}",
            theirs + lead
        )?;
        match self.lead_interval {
            Some(Interval { low, high, .. }) => {
                write!(f, " (lead {lead:+.3}, 95% interval {low:+.3} to {high:+.3}).")
            }
            None => write!(f, ", with too little change to rule out chance."),
        }
    }
}
