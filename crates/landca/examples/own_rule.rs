//! A `TransitionRule` of one's own, watched step by step.

use std::sync::Arc;

use landca::core::{
    Automaton, Constraints, Demand, Neighbourhood, Plan, Progress, Role, Scope, TransitionRule,
};
use landca::models::Null;

/// Fills gaps: a cell may change only once a third of its neighbours are built.
struct Infill(Neighbourhood);

impl TransitionRule for Infill {
    fn neighbourhood(&self) -> Option<&Neighbourhood> {
        Some(&self.0)
    }

    fn potential(&self, suitability: f32, share: f32, chance: f32) -> f32 {
        if share < 1.0 / 3.0 { 0.0 } else { suitability * chance }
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
