//! Whether one simulation has beaten another, in plain words.

use ca_metrics::{Blocks, Interval};
use serde::Serialize;

use crate::{Result, Suspect};

/// How a figure of merit stands against a rival's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// Ahead, and the whole 95% interval of the difference is above zero.
    Ahead,
    /// Ahead, but the interval of the difference reaches zero, or there is none, or the test was not a fair one.
    Unclear,
    /// Level or behind.
    NotAhead,
}

/// A difference in figure of merit from a rival. It displays as a sentence for a planner.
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
    #[doc(alias = "difference")]
    pub lead: Option<f64>,
    /// A 95% interval for that: a paired spatial block bootstrap, widened by the spread over seeds if there are several.
    pub lead_interval: Option<Interval>,
    /// The conclusion.
    pub standing: Standing,
    /// How many runs the figures of merit are taken over.
    pub seeds: usize,
    /// Set if a layer seems to know the answer. The figures above are then those of a run without it, if one can be made.
    pub suspicion: Option<Suspicion>,
    #[serde(skip)]
    rival_is_null: bool,
    /// Whether both were trained, with one seed each.
    #[serde(skip)]
    needs_seeds: bool,
    /// Whether one of two methods is a stored model.
    #[serde(skip)]
    is_of_one_fit: bool,
}

/// Layers that seem to know the scored change, and what they do to a method's score.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Suspicion {
    /// The layers.
    pub suspects: Vec<Suspect>,
    /// The figure of merit with them.
    pub fom_with: Option<f64>,
    /// The figure of merit without them. `None` if the model cannot run without.
    pub fom_without: Option<f64>,
}

impl Suspicion {
    /// The layers, as words in a sentence.
    pub fn names(&self) -> String {
        Vec::from_iter(self.suspects.iter().map(Suspect::to_string)).join(" and ")
    }
}

/// The counts of one or more runs of a method or null model.
#[derive(Clone, Debug)]
pub(super) struct Tally {
    /// Of all runs together.
    pub(super) blocks: Blocks,
    /// The figure of merit of each run.
    pub(super) foms: Vec<f64>,
    pub(super) is_trained: bool,
    /// Whether it is of a stored model, which is one fit whatever the seed.
    pub(super) is_stored: bool,
}

impl Tally {
    pub(super) fn new(blocks: Blocks, is_trained: bool) -> Self {
        Self { foms: Vec::from_iter(blocks.total().figure_of_merit()), blocks, is_trained, is_stored: false }
    }

    pub(super) fn add(&mut self, run: &Blocks) -> Result<()> {
        self.foms.extend(run.total().figure_of_merit());
        self.blocks = self.blocks.pooled_with(run)?;
        Ok(())
    }

    pub(super) fn fom(&self) -> Option<f64> {
        self.blocks.total().figure_of_merit()
    }

    /// The bootstrap interval of the figure of merit, widened by the spread over runs.
    pub(super) fn interval(&self, seed: u64) -> Option<Interval> {
        self.blocks.figure_of_merit(seed).map(|interval| widen(interval, student_margin(&self.foms)))
    }
}

/// Half the width of Student's 95% interval for the mean of `values`, or 0 for one value.
pub(super) fn student_margin(values: &[f64]) -> f64 {
    const T: [f64; 9] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262];
    let Some(index) = values.len().checked_sub(2) else { return 0.0 };

    let count = values.len() as f64;
    T.get(index).copied().unwrap_or(1.96 + 2.7 / (count - 1.0)) * ndarray::aview1(values).std(1.0)
        / count.sqrt()
}

/// Adds `margin` to each side in quadrature.
fn widen(interval @ Interval { estimate, low, high }: Interval, margin: f64) -> Interval {
    if margin == 0.0 {
        return interval;
    }
    Interval {
        estimate,
        low: estimate - margin.hypot(estimate - low),
        high: estimate + margin.hypot(high - estimate),
    }
}

impl Verdict {
    pub(super) fn new(
        own: (&str, &Tally),
        rival: (&str, &Tally),
        rival_is_null: bool,
        seed: u64,
    ) -> Result<Self> {
        let rival_fom = rival.1.fom();
        let lead = own.1.fom().zip(rival_fom).map(|(own, rival)| own - rival);
        let over_seeds = student_margin(&own.1.foms).hypot(student_margin(&rival.1.foms));
        let lead_interval =
            own.1.blocks.lead_over(&rival.1.blocks, seed)?.map(|interval| widen(interval, over_seeds));
        let seeds = own.1.foms.len().max(1);
        let needs_seeds = own.1.is_trained && rival.1.is_trained && seeds == 1;
        let is_of_one_fit = !rival_is_null && (own.1.is_stored || rival.1.is_stored);
        let standing = match (lead, lead_interval) {
            (Some(lead), Some(interval)) if lead > 0.0 && interval.low > 0.0 && !needs_seeds => {
                Standing::Ahead
            }
            (Some(lead), _) if lead > 0.0 => Standing::Unclear,
            _ => Standing::NotAhead,
        };
        let (name, rival) = (own.0.to_owned(), rival.0.to_owned());
        Ok(Self {
            name,
            rival,
            rival_fom,
            lead,
            lead_interval,
            standing,
            seeds,
            suspicion: None,
            rival_is_null,
            is_of_one_fit,
            needs_seeds,
        })
    }

    /// The verdict on a run that had `suspects`, given that on one `without` them if it could be made.
    pub(super) fn suspecting(self, suspects: Vec<Suspect>, without: Option<Self>) -> Self {
        let suspicion = Some(Suspicion {
            suspects,
            fom_with: self.fom(),
            fom_without: without.as_ref().and_then(Self::fom),
        });
        let standing = if self.standing == Standing::Ahead { Standing::Unclear } else { self.standing };
        Self { suspicion, ..without.unwrap_or(Self { standing, ..self }) }
    }

    fn fom(&self) -> Option<f64> {
        Some(self.rival_fom? + self.lead?)
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = &self.name;
        if let Some(suspicion @ Suspicion { fom_with: Some(with), .. }) = &self.suspicion {
            write!(
                f,
                "This may be no true test: {} may have been made after the start. ",
                suspicion.names()
            )?;
            let Some(without) = suspicion.fom_without else {
                return write!(
                    f,
                    "{name} cannot run without that, so its figure of merit of {with:.3} proves nothing."
                );
            };
            write!(
                f,
                "The figure of merit is {without:.3} without that, and {with:.3} with it. Without it, "
            )?;
        }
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
        if self.needs_seeds {
            return write!(
                f,
                "{name} scores {:.3} and {rival} {theirs:.3}, but one seed cannot rank two trained models; run several seeds.",
                theirs + lead
            );
        }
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
        if self.seeds > 1 {
            write!(f, " over {} seeds", self.seeds)?;
        }
        match self.lead_interval {
            Some(Interval { low, high, .. }) => {
                write!(f, " (difference {lead:+.3}, 95% interval {low:+.3} to {high:+.3}).")
            }
            None => write!(f, ", with too little change to rule out luck."),
        }?;
        if self.is_of_one_fit {
            write!(f, " A stored model is one fit, so this holds for that file and not for its method.")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    /// A run that finds `hits` of every 20 changed cells.
    fn run(hits: usize) -> Blocks {
        let map = |is_urban: &dyn Fn(usize) -> bool| {
            Array2::from_shape_fn((160, 160), |(row, col)| u8::from(is_urban((row * 3 + col) % 40)))
        };
        let (start, observed) = (map(&|_| false), map(&|place| place < 20));
        let simulated = map(&|place| (20 - hits..40 - hits).contains(&place));
        ca_metrics::Comparison::new(start.view(), observed.view(), simulated.view()).unwrap().blocks()
    }

    fn standing(own: &[usize], rival: &[usize]) -> Standing {
        let tally = |hits: &[usize]| {
            let mut tally = Tally::new(run(hits[0]), true);
            hits[1..].iter().for_each(|&hits| tally.add(&run(hits)).unwrap());
            tally
        };
        Verdict::new(("a", &tally(own)), ("b", &tally(rival)), false, 1).unwrap().standing
    }

    #[test]
    fn a_claim_about_two_trained_models_covers_the_spread_over_seeds() {
        assert_eq!(standing(&[15], &[8]), Standing::Unclear);
        assert_eq!(standing(&[15, 6, 14], &[8, 13, 9]), Standing::Unclear);
        assert_eq!(standing(&[15, 14, 15], &[8, 8, 9]), Standing::Ahead);
    }
}
