//! A `TransitionRule` of one's own, watched step by step.

use std::sync::Arc;

use landca::core::{
    Automaton, Candidates, Constraints, Demand, Neighbourhood, Plan, Progress, Role, Scope, TransitionRule,
};
use landca::models::Null;

/// Fills gaps: a cell may change only once a third of its neighbours are built.
struct Infill(Neighbourhood);

impl TransitionRule for Infill {
    fn neighbourhood(&self) -> Option<&Neighbourhood> {
        Some(&self.0)
    }

    fn potentials(&self, candidates: &Candidates<'_>, potentials: &mut [f32]) -> landca::core::Result<()> {
        for (i, &cell) in candidates.cells.iter().enumerate() {
            let is_gap = candidates.share[i] >= 1.0 / 3.0;
            potentials[i] = if is_gap { candidates.suitability[i] * candidates.random(cell) } else { 0.0 };
        }
        Ok(())
    }

    fn is_stochastic(&self) -> bool {
        true
    }
}

fn main() -> landca::Result<()> {
    let (start, moore) = (landca::core::synthetic_city(128, 1)?.landscape(2020)?, Neighbourhood::moore(1)?);
    let (urban, anywhere) = (start.legend().classes_of(Role::Urban), Null::Constant(Scope::Urban));
    let plan = Plan::new(&start, &Demand::UrbanGain(vec![200]), &Constraints::default())?;
    let automaton = Automaton { rule: Arc::new(Infill(moore.clone())), steps: 4, ..Automaton::default() };

    let mut stepper = automaton.stepper(&anywhere, &plan, 1, Progress::NONE)?;
    for step in 1..=automaton.steps {
        let shares = moore.share(stepper.current_map(), &urban).into_flat();
        let changes = stepper.next().transpose()?.unwrap_or_default();
        println!("step {step}: {} cells built", changes.len());
        assert!(changes.len() == 50 && changes.iter().all(|change| shares[change.cell as usize] > 1.0 / 3.0));
    }
    Ok(())
}
