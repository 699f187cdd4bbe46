//! The top of a report: whether to trust the model, and what the test was.

use super::glossary;
use super::overlays::overlays;
use crate::{Page, Tone, grouped};
use ca_core::Scope;

use ca_study::{Attempt, Dataset, Note, Protocol, Standing, Trial};

/// What the names of `attempt`'s model and of its rival mean.
pub(super) fn names(attempt: &Attempt) -> String {
    let sentences =
        glossary::model(&attempt.method).into_iter().chain([glossary::null(&attempt.verdict.rival)]);
    Vec::from_iter(sentences).join(" ")
}

/// A page whose every output names the protocol.
pub(super) fn page(dataset: &Dataset, subtitle: String, trial: &Trial, periods: String) -> Page {
    let mut page = Page::new(&dataset.title, subtitle);
    page.overlays =
        overlays(dataset, trial.start(), trial.period().1, None, std::slice::from_ref(trial.policy()));
    page.label("protocol", trial.protocol()).label("period", periods).label("scope", trial.scope());
    match trial.seeds() {
        1 => page.label("seed", trial.seed()),
        count => page.label("seeds", format!("{count}, with maps of seed {}", trial.seed())),
    };
    page
}

/// The tone and headline for how `who` stands against the best null model.
pub(super) fn headline(who: &str, standing: Standing, attempt: &Attempt, trial: &Trial) -> (Tone, String) {
    if let Some(suspicion) = &attempt.verdict.suspicion {
        let tone = if standing == Standing::NotAhead { Tone::Bad } else { Tone::Caution };
        return (
            tone,
            format!(
                "These scores may be too good: {} seems to know the answer",
                suspicion.names().replace('`', "\"")
            ),
        );
    }
    match (standing, trial.protocol()) {
        (Standing::NotAhead, _) => {
            (Tone::Bad, format!("{who} has not beaten a simple rule. Do not rely on it."))
        }
        (Standing::Unclear, _) => {
            (Tone::Caution, format!("{who} has not clearly beaten a simple rule: the difference may be luck"))
        }
        _ if attempt.notes.contains(&Note::MadeElsewhere) => (
            Tone::Caution,
            format!("{who} beats the simple rules, but landca cannot tell which years it had seen"),
        ),
        (_, Protocol::InSample) => {
            (Tone::Caution, format!("{who} beats the simple rules, but it had seen the answer"))
        }
        (_, Protocol::SpatialBlocks) => {
            (Tone::Good, format!("{who} beats the simple rules on land that it had not seen"))
        }
        (_, Protocol::OutOfTime) => {
            (Tone::Good, format!("{who} beats the simple rules on years that it had not seen"))
        }
    }
}

pub(super) fn standing(standing: Standing) -> &'static str {
    match standing {
        Standing::Ahead => "yes",
        Standing::Unclear => "not clearly",
        Standing::NotAhead => "no",
    }
}

/// What the protocol and the scope mean.
pub(super) fn explain_test(page: &mut Page, evaluation: &ca_study::Evaluation) {
    let trial = &evaluation.trial;
    let protocol = match trial.protocol() {
        Protocol::OutOfTime if trial.notes.iter().any(|note| matches!(note, Note::Suspect(..))) => {
            "Models learned from no map after the start of the period, but a suspect layer may show them one."
        }
        Protocol::OutOfTime
            if evaluation.attempts().iter().any(|attempt| attempt.notes.contains(&Note::MadeElsewhere)) =>
        {
            "Suitability that was made elsewhere is tested fairly only if it owes nothing to the years that are scored."
        }
        Protocol::OutOfTime => {
            "Models learned only from what was known at the start of the period, so this is a true test of \
             forecasting where change falls."
        }
        Protocol::SpatialBlocks => {
            "There is no map before the start to learn from, so each block of land was predicted by a fit on the \
             other blocks of the same period. That tests new places, not new years: a real forecast may do worse."
        }
        Protocol::InSample => {
            "Models learned from the very change that they are scored on, as in some papers. That flatters them, \
             and says little about a forecast."
        }
    };
    let scope = match trial.scope() {
        Scope::Urban => "Only gains of urban land are simulated and scored.",
        Scope::All => "Change between all classes is simulated and scored.",
    };
    page.text(format!(
        "The protocol is `{}`. {protocol} Scores under other protocols cannot be compared with these.",
        trial.protocol()
    ));
    page.text(format!(
        "{scope} Every model and null model is given the same amount of change to place, by default taken from the \
         observed map."
    ));
}

pub(super) fn facts(page: &mut Page, trial: &Trial, attempt: &Attempt) {
    let figure = |value: Option<f64>| value.map_or("–".to_owned(), |value| grouped(value, 3));
    let (scores, verdict) = (&attempt.scores, &attempt.verdict);
    let observed = grouped((scores.hits + scores.misses + scores.wrong_hits) as f64, 0);
    page.facts([
        (
            figure(verdict.suspicion.as_ref().and_then(|suspicion| suspicion.fom_without).or(attempt.fom())),
            match verdict.suspicion.as_ref().filter(|suspicion| suspicion.fom_without.is_some()) {
                Some(_) => {
                    "figure of merit without the suspect layers; all other figures are with them".to_owned()
                }
                None => "figure of merit: the overlap of simulated and real change, from 0 to 1".to_owned(),
            },
        ),
        (figure(verdict.rival_fom), format!("the same for the best null model ({})", verdict.rival)),
        (
            scores.producers_accuracy.map_or("–".to_owned(), |share| grouped(100.0 * share, 0) + "%"),
            "of real change was simulated in the very cell where it happened".to_owned(),
        ),
        (
            grouped(trial.change_count() as f64, 0),
            format!("cells were to be changed; {observed} really changed"),
        ),
    ]);
}

/// The warnings that belong in a verdict, which names any suspect layer itself.
pub(super) fn warnings(evaluation: &ca_study::Evaluation) -> impl Iterator<Item = String> {
    let is_wanted = |note: &Note| note.is_warning() && !matches!(note, Note::Suspect(..));
    evaluation.notes().into_iter().filter(is_wanted).map(|note| note.to_string())
}
