//! The automaton's promises, on generated maps.

use std::sync::Arc;

use ca_core::*;
use ndarray::{Array2, array};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SIDE: usize = 24;

fn landscape(roles: &[Role], map: Array2<u8>) -> Landscape {
    let classes = roles.iter().zip(0..).map(|(&role, i)| Class::new(i * 10, format!("class {i}"), role));
    let grid = Grid::new(map.nrows(), map.ncols(), 30.0, 30.0).unwrap();
    History::new(grid, Legend::new(classes).unwrap()).with_map(2000, map).unwrap().landscape(2000).unwrap()
}

fn noise<T>(seed: u64, purpose: &str, value: impl Fn(u64) -> T) -> Array2<T> {
    Array2::from_shape_fn((SIDE, SIDE), |(r, c)| {
        value(Stream::new(seed, purpose).bits((r * SIDE + c) as u64))
    })
}

fn random_surface(seed: u64, targets: usize) -> Surface {
    Surface::new((0..targets as u64).map(|t| noise(seed + t, "score", |x| (x % 5) as f32 / 4.0)).collect())
        .unwrap()
}

fn mscnn_rule() -> Arc<ProductRule> {
    let rule = ProductRule::default().with_neighbourhood(Neighbourhood::moore(1).unwrap(), 0.0);
    Arc::new(rule.unwrap().with_random_term(2.0).unwrap())
}

fn allocators(scope: Scope) -> Vec<Arc<dyn Allocator>> {
    let task = Task::new(&synthetic_city(48, 1).unwrap(), 2010, 5, scope, 1).unwrap();
    let patches = Arc::new(PatchGrower::calibrate(&task).unwrap());
    vec![Arc::new(Ranked), Arc::new(Roulette), patches, Arc::new(Threshold::new(0.9).unwrap())]
}

fn gain(start: &Landscape, cells: u64) -> Plan {
    Plan::new(start, &Demand::UrbanGain(vec![cells]), &Constraints::default()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// Demand is made feasible by walking a copy of the map through random allowed moves.
    #[test]
    fn no_allocator_breaks_a_constraint_or_misses_feasible_demand(seed in 0..1u64 << 32, steps in 1..5usize, urban_only: bool) {
        let roles = [Role::Open, Role::Open, Role::Urban, Role::Water, Role::Fixed, Role::Urban];
        let start = landscape(&roles, noise(seed, "map", |x| [0, 0, 1, 1, 2, 3, 4, 5, NODATA][x as usize % 9]));
        let (protected, zones) = (noise(seed, "protected", |x| x % 5 == 0), noise(seed, "zones", |x| (x % 3) as u16));
        let pairs = (0..36u8).filter(|&pair| !Stream::new(seed, "allow").bits(pair.into()).is_multiple_of(3));
        let constraints = Constraints {
            protected: Some(protected.clone().into()),
            allow: Some(pairs.map(|pair| (pair / 6, pair % 6)).collect()),
            zones: Some(Zones::new(["a", "b", "c"].map(String::from).to_vec(), zones.clone()).unwrap()),
        };
        let allowed = constraints.transitions(start.legend()).unwrap();
        let is_urban = |class: u8| class == 2 || class == 5;
        let mut goal = start.map().to_owned();
        for round in 0..2 {
            for (place, &to) in noise(seed + round, "moves", |x| (x % 9) as u8).indexed_iter() {
                let from = goal[place];
                let in_scope = !urban_only || (from < 2 && is_urban(to));
                if in_scope && !protected[place] && allowed.get((from.into(), to.into())) == Some(&true) {
                    goal[place] = to;
                }
            }
        }
        let totals = |map: ndarray::ArrayView2<'_, u8>| {
            Array2::from_shape_fn((3, 6), |(zone, class)| {
                map.iter().zip(&zones).filter(|(c, z)| usize::from(**c) == class && usize::from(**z) == zone).count() as u64
            })
        };
        let urban = |totals: Array2<u64>| &totals.column(2) + &totals.column(5);
        let demand = if urban_only {
            Demand::UrbanGain((urban(totals(goal.view())) - urban(totals(start.map()))).to_vec())
        } else {
            Demand::Totals { totals: totals(goal.view()), pattern: Array2::from_shape_fn((6, 6), |(i, j)| (seed >> (i + 3 * j)) % 4) }
        };
        let plan = Plan::new(&start, &demand, &constraints).unwrap();
        let model = random_surface(seed, if urban_only { 1 } else { 6 });
        for allocator in allocators(plan.scope()) {
            let automaton = Automaton { rule: mscnn_rule(), allocator, steps };
            let mut stepper = automaton.stepper(&model, &plan, seed, Progress::NONE).unwrap();
            for change in stepper.by_ref().flat_map(Result::unwrap) {
                prop_assert!(!protected[(change.cell as usize / SIDE, change.cell as usize % SIDE)]);
                prop_assert!(change.from != change.to && allowed[(change.from.into(), change.to.into())]);
            }
            if urban_only {
                prop_assert_eq!(urban(totals(stepper.current_map())), urban(totals(goal.view())));
            } else {
                prop_assert_eq!(totals(stepper.current_map()), totals(goal.view()));
            }
        }
    }
}

/// Scores a cell by its urban neighbours and a trace of its position, so it must be asked again each step.
struct Neighbourly(Reach);

impl SuitabilityModel for Neighbourly {
    fn predict(&self, landscape: &Landscape, cells: &[Cell], progress: Progress<'_>) -> Result<Array2<f32>> {
        let share = Neighbourhood::moore(2)?.share(landscape.map(), &[1].into_iter().collect());
        Surface::new(vec![share + noise(1, "trace", |x| (x % 1000) as f32 * 1e-6)])?
            .predict(landscape, cells, progress)
    }

    fn reach(&self) -> Reach {
        self.0
    }
}

#[test]
fn asking_again_near_changes_equals_asking_everywhere_and_equals_the_rule() {
    let start = landscape(&[Role::Open, Role::Urban], noise(1, "map", |x| u8::from(x % 20 == 0)));
    let (plan, plain) = (gain(&start, 60), Automaton { steps: 12, ..Automaton::default() });
    let run = |reach| plain.simulate(&Neighbourly(reach), &plan, 1, Progress::NONE).unwrap();
    assert_eq!(run(Reach::Radius(2)), run(Reach::Everywhere));
    assert_ne!(run(Reach::Radius(2)), run(Reach::Nowhere));

    struct Sum(Neighbourhood);
    impl TransitionRule for Sum {
        fn neighbourhood(&self) -> Option<&Neighbourhood> {
            Some(&self.0)
        }
        fn potentials(&self, candidates: &Candidates<'_>, potentials: &mut [f32]) -> Result<()> {
            (0..potentials.len())
                .for_each(|i| potentials[i] = candidates.share[i] + candidates.suitability[i]);
            Ok(())
        }

        fn is_stochastic(&self) -> bool {
            false
        }
    }
    let by_rule = Automaton { rule: Arc::new(Sum(Neighbourhood::moore(2).unwrap())), ..plain.clone() };
    let trace = Surface::new(vec![noise(1, "trace", |x| (x % 1000) as f32 * 1e-6)]).unwrap();
    assert_eq!(by_rule.simulate(&trace, &plan, 1, Progress::NONE).unwrap(), run(Reach::Everywhere));
}

#[test]
fn cells_of_zero_potential_follow_in_order_of_suitability() {
    let start = landscape(&[Role::Open, Role::Urban], array![[1, 0, 0, 0, 0, 0]]);
    let model = Surface::new(vec![array![[0.0, 0.01, 0.2, 0.1, 0.3, 0.0]]]).unwrap();
    let automaton = Automaton { rule: mscnn_rule(), ..Automaton::default() };
    assert_eq!(
        automaton.simulate(&model, &gain(&start, 2), 1, Progress::NONE).unwrap(),
        array![[1, 1, 0, 0, 1, 0]]
    );
}

#[test]
fn ties_break_by_seed_and_not_in_scan_order_at_any_thread_count() {
    let start = landscape(&[Role::Open, Role::Urban], Array2::zeros((300, 300)));
    let (plan, model) = (gain(&start, 9000), Surface::new(vec![Array2::ones((300, 300))]).unwrap());
    let run = |seed, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Automaton::default().simulate(&model, &plan, seed, Progress::NONE).unwrap())
    };
    let in_the_north = run(1, 1).iter().take(45_000).filter(|&&class| class == 1).count();
    assert!((4300..4700).contains(&in_the_north), "{in_the_north}");
    assert_eq!(run(1, 1), run(1, 4));
    assert_ne!(run(1, 1), run(2, 1));
}

#[test]
fn roulette_draws_in_proportion_to_potential() {
    let start = landscape(&[Role::Open, Role::Urban], array![[0, 0]]);
    let (plan, model) = (gain(&start, 1), Surface::new(vec![array![[0.1, 0.3]]]).unwrap());
    let automaton = Automaton { allocator: Arc::new(Roulette), ..Automaton::default() };
    let second = (0..2000)
        .filter(|&seed| automaton.simulate(&model, &plan, seed, Progress::NONE).unwrap()[(0, 1)] == 1);
    assert!((1440..1560).contains(&second.count()));
}

#[test]
fn patches_repeat_the_sizes_of_the_past_even_where_the_best_land_is_cramped() {
    let city = synthetic_city(192, 1).unwrap();
    let task = Task::new(&city, 2010, 10, Scope::Urban, 1).unwrap();
    let (start, urban) = (city.landscape(2010).unwrap(), city.legend().classes_of(Role::Urban));
    let by_doublings = |before: ndarray::ArrayView2<'_, u8>, after: ndarray::ArrayView2<'_, u8>| {
        let is_new = ndarray::Zip::from(before)
            .and(after)
            .map_collect(|&a, &b| !urban.contains(a) && urban.contains(b));
        let mut counts = [0u32; 16];
        let patches = Patches::find(is_new.view(), Connectivity::Eight, |&is_new| is_new).unwrap();
        patches.sizes().iter().for_each(|size| counts[size.ilog2() as usize] += 1);
        (counts, patches.sizes().iter().sum::<u32>())
    };
    let (past, cells) = by_doublings(city.map(2000).unwrap(), start.map());
    // Gaps in the town score highest, and are too small for most patches.
    let gaps = Surface::new(vec![Neighbourhood::moore(2).unwrap().share(start.map(), &urban)]).unwrap();
    let automaton =
        Automaton { allocator: Arc::new(PatchGrower::calibrate(&task).unwrap()), ..Automaton::default() };
    let end = automaton.simulate(&gaps, &gain(&start, cells.into()), 1, Progress::NONE).unwrap();
    let (found, _) = by_doublings(start.map(), end.view());
    assert!(
        found.iter().zip(past).all(|(found, past)| found.abs_diff(past) <= 2 + past / 3),
        "{found:?} for {past:?}"
    );
}

#[test]
fn the_form_of_growth_is_that_of_the_past_in_any_number_of_steps() {
    let city = synthetic_city(192, 1).unwrap();
    let (start, urban) = (city.landscape(2010).unwrap(), city.legend().classes_of(Role::Urban));
    // The new cells, their patches, and the cells of those that touch no older land.
    let form = |before: ndarray::ArrayView2<'_, u8>, after: ndarray::ArrayView2<'_, u8>| {
        let is_new = ndarray::Zip::from(before)
            .and(after)
            .map_collect(|&a, &b| !urban.contains(a) && urban.contains(b));
        let patches = Patches::find(is_new.view(), Connectivity::Eight, |&is_new| is_new).unwrap();
        let (beside, mut apart) =
            (Neighbourhood::moore(1).unwrap().share(before, &urban), patches.sizes().to_vec());
        patches
            .runs()
            .filter(|(row, run)| run.cols().any(|col| beside[(*row, col)] > 0.0))
            .for_each(|(_, run)| apart[run.patch()] = 0);
        [patches.sizes().iter().sum(), patches.len() as u32, apart.iter().sum()].map(f64::from)
    };
    let [cells, patches, apart] = form(city.map(2000).unwrap(), start.map());
    let grower =
        Arc::new(PatchGrower::calibrate(&Task::new(&city, 2010, 10, Scope::Urban, 1).unwrap()).unwrap());
    let nearby =
        Surface::new(vec![Neighbourhood::moore(4).unwrap().share(start.map(), &urban) + 0.01]).unwrap();
    let found = [1, 4, 20].map(|steps| {
        let automaton = Automaton { allocator: grower.clone(), steps, ..Automaton::default() };
        form(
            start.map(),
            automaton.simulate(&nearby, &gain(&start, cells as u64), 1, Progress::NONE).unwrap().view(),
        )
    });
    assert!(
        apart > 0.03 * cells && (found[0][1] / patches - 1.0).abs() < 0.3,
        "{cells} {patches} {apart} {found:?}"
    );
    assert!(
        found
            .iter()
            .all(|own| (own[1] / found[0][1] - 1.0).abs() < 0.15 && (own[2] - apart).abs() < 0.02 * cells),
        "{apart} {found:?}"
    );
}

#[test]
fn a_bar_on_one_change_is_kept_to_its_last_cell_while_others_go_on() {
    // Farms may become either kind of town only in the first 4 rows, where the wood would most like to spread too.
    let start = landscape(&[Role::Open, Role::Open, Role::Urban, Role::Urban], Array2::zeros((SIDE, SIDE)));
    let beyond = Array2::from_shape_fn((SIDE, SIDE), |(row, _)| row >= 4);
    let supply = ca_core::Supply::new(&start, Scope::All, &Constraints::default()).unwrap();
    let supply = supply.barring([(beyond.to_shared(), &[(0, 2), (0, 3)][..])]).unwrap();
    let side = SIDE as u64;
    let plan = |town: u64| {
        let totals = array![[side * side - 30 - 2 * side - town, 30, town, 2 * side]];
        Plan::for_totals(supply.clone(), totals.view(), Array2::zeros((4, 4)).view())
    };
    assert!(plan(2 * side + 1).is_err());
    let model = Surface::new(vec![beyond.mapv(|beyond| if beyond { 0.1 } else { 0.9 }); 4]).unwrap();
    for allocator in allocators(Scope::All) {
        let automaton = Automaton { allocator, steps: 3, ..Automaton::default() };
        let map = automaton.simulate(&model, &plan(2 * side).unwrap(), 1, Progress::NONE).unwrap();
        assert!(map.iter().zip(&beyond).all(|(&class, &beyond)| (class >= 2) != beyond));
        assert_eq!(map.iter().filter(|&&class| class == 1).count(), 30);
    }
}

#[test]
fn a_patch_with_no_room_becomes_the_largest_that_have() {
    // One patch of 225 cells was built, and what is left is in plots of 7 by 7.
    let legend =
        Legend::new([Class::new(0, "farm", Role::Open), Class::new(1, "town", Role::Urban)]).unwrap();
    let now = Array2::from_shape_fn((48, 48), |(r, c)| u8::from(r < 16 || r % 8 == 0 || c % 8 == 0));
    let mut before = now.clone();
    before.slice_mut(ndarray::s![..15, ..15]).fill(0);
    let city = History::new(Grid::new(48, 48, 30.0, 30.0).unwrap(), legend);
    let city = city.with_map(2000, before).unwrap().with_map(2010, now.clone()).unwrap();
    let grower = PatchGrower::calibrate(&Task::new(&city, 2010, 10, Scope::Urban, 1).unwrap()).unwrap();
    let automaton = Automaton { allocator: Arc::new(grower), ..Automaton::default() };
    let (level, plan) =
        (Surface::new(vec![Array2::ones((48, 48))]).unwrap(), gain(&city.landscape(2010).unwrap(), 225));
    let new = automaton.simulate(&level, &plan, 1, Progress::NONE).unwrap() - now;
    let mut sizes = Patches::find(new.view(), Connectivity::Eight, |&new| new == 1).unwrap().sizes().to_vec();
    sizes.sort_unstable();
    assert_eq!(sizes, [29, 49, 49, 49, 49]);
}

#[test]
fn a_threshold_without_top_up_leaves_demand_unmet() {
    let start = landscape(&[Role::Open, Role::Urban], array![[0, 0, 0]]);
    let model = Surface::new(vec![array![[0.95, 0.5, 0.4]]]).unwrap();
    let run = |allocator: Threshold| {
        let automaton = Automaton { allocator: Arc::new(allocator), steps: 2, ..Automaton::default() };
        automaton.simulate(&model, &gain(&start, 2), 1, Progress::NONE).unwrap()
    };
    assert_eq!(run(Threshold::new(0.9).unwrap()), array![[1, 1, 0]]);
    assert_eq!(run(Threshold::new(0.9).unwrap().without_top_up()), array![[1, 0, 0]]);
}

#[test]
fn a_new_cell_takes_the_urban_class_commonest_nearby() {
    let start = landscape(&[Role::Open, Role::Urban, Role::Urban], array![[1, 1, 1, 0, 0, 0, 0, 2]]);
    let model = Surface::new(vec![array![[0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0]]]).unwrap();
    let map = Automaton::default().simulate(&model, &gain(&start, 2), 1, Progress::NONE).unwrap();
    assert_eq!(map, array![[1, 1, 1, 1, 0, 2, 0, 2]]);
}

#[test]
fn impossible_demand_names_the_class_the_shortfall_and_the_rule() {
    let start = landscape(&[Role::Open, Role::Urban, Role::Water], array![[0, 0, 0, 1, 2]]);
    let constraints = Constraints {
        protected: Some(array![[true, true, false, false, false]].into()),
        ..Default::default()
    };
    let message = |demand| Plan::new(&start, &demand, &constraints).unwrap_err().to_string();
    assert!(message(Demand::UrbanGain(vec![3])).contains(
        "`urban` falls short by 2 cells: it must reach 4 but can reach only 2; of the other cells, 2 are protected"));
    assert!(
        message(Demand::Totals { totals: array![[1, 3, 1]], pattern: Array2::zeros((3, 3)) })
            .contains("2 are protected")
    );
}

#[test]
fn a_model_or_allocator_that_breaks_its_contract_is_an_error() {
    struct Lazy;
    impl Allocator for Lazy {
        fn allocate(&self, _: &Pool<'_>) -> Vec<Pick> {
            Vec::new()
        }
    }
    let plan = gain(&landscape(&[Role::Open, Role::Urban], Array2::zeros((SIDE, SIDE))), 5);
    let lazy = Automaton { allocator: Arc::new(Lazy), ..Automaton::default() };
    assert!(matches!(
        lazy.simulate(&random_surface(1, 1), &plan, 1, Progress::NONE),
        Err(Error::Contract { part: "allocator", .. })
    ));
    let two_targets = Automaton::default().simulate(&random_surface(1, 2), &plan, 1, Progress::NONE);
    assert!(matches!(two_targets, Err(Error::Contract { part: "model", .. })));
}

#[test]
fn a_rule_sees_the_step_and_can_fail() {
    struct UntilStep(usize);
    impl TransitionRule for UntilStep {
        fn potentials(&self, candidates: &Candidates<'_>, _: &mut [f32]) -> Result<()> {
            Error::check_range("step", candidates.step, 0..=self.0)
        }

        fn is_stochastic(&self) -> bool {
            false
        }
    }
    let plan = gain(&landscape(&[Role::Open, Role::Urban], Array2::zeros((SIDE, SIDE))), 9);
    let run = |last| {
        let automaton = Automaton { rule: Arc::new(UntilStep(last)), steps: 3, ..Automaton::default() };
        automaton.simulate(&random_surface(1, 1), &plan, 1, Progress::NONE)
    };
    assert!(run(2).is_ok());
    assert!(run(1).unwrap_err().to_string().starts_with("`step` is 2"));
}

#[test]
fn a_weight_decides_which_class_gets_a_cell_that_both_want() {
    let start = landscape(&[Role::Open; 3], array![[0, 0]]);
    let demand = Demand::Totals { totals: array![[0, 1, 1]], pattern: Array2::zeros((3, 3)) };
    let plan = Plan::new(&start, &demand, &Constraints::default()).unwrap();
    let model = Surface::new(vec![array![[0.0, 0.0]], array![[0.9, 0.1]], array![[0.6, 0.1]]]).unwrap();
    let run = |weight| {
        let rule = Arc::new(ProductRule::default().with_weight(2, weight).unwrap());
        Automaton { rule, ..Automaton::default() }.simulate(&model, &plan, 1, Progress::NONE).unwrap()
    };
    assert_eq!((run(1.0), run(2.0)), (array![[1, 2]], array![[2, 1]]));
}
