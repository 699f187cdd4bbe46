//! Which cells a model learns from.

use ca_core::{
    BlockGrid, Cell, Error, FitNote, History, NODATA, Result, Scope, Stream, Task, Transitions, Year,
    row_major,
};
use serde::{Deserialize, Serialize};

use crate::features::{Marks, Padded};
use crate::rect::assemble;
use crate::{Cover, Mask, update};

const FEWEST: usize = Task::FEWEST_CELLS;

/// How a sample is drawn and split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Design {
    /// As in the papers: unchanged cells at random, a random split, and scores left as the sample has them.
    Plain,
    /// Every cell is as likely as any other, so change is as rare as on the map and `changed_share` is not used. A map
    /// with no more cells than are asked for is taken whole. The split is random.
    Random,
    /// Half the unchanged cells come from within three cells of urban land, where they are hardest to tell from changed
    /// ones, and are weighted to undo that. Whole blocks are held out, and scores are scaled back to probabilities on
    /// the map.
    Focused,
}

/// Settings for drawing [`Samples`].
///
/// ```
/// use ca_core::Scope;
///
/// let city = ca_core::synthetic_city(128, 1)?;
/// let samples = ca_features::Sampling::focused(600).draw(&city, (2000, 2010), Scope::Urban, 1)?;
/// assert_eq!(samples.changed.iter().filter(|&&changed| changed).count(), 200);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sampling {
    /// How many cells to draw, 20 to 5,000,000. If fewer exist, all are taken.
    pub samples: usize,
    /// The share of them that changed, 0.001 to 0.999.
    pub changed_share: f64,
    /// The share of them held out for validation, 0 to 0.9.
    pub validation_share: f64,
    /// How they are drawn and split.
    pub design: Design,
    #[doc(hidden)]
    #[serde(skip)]
    pub non_exhaustive: (),
}

/// Cells that could change in a period, and what they did.
#[derive(Clone, Debug)]
pub struct Samples {
    /// Where they are, rising.
    pub cells: Vec<Cell>,
    /// Each cell's [label](Transitions::label) at the end.
    pub labels: Vec<u8>,
    /// Whether each changed.
    pub changed: Vec<bool>,
    /// Each cell's weight in a loss. They average 1.
    pub weights: Vec<f32>,
    /// The positions of those to train on.
    pub training: Vec<usize>,
    /// The positions of those held out.
    pub validation: Vec<usize>,
    /// The odds of no change on the map, over those in the weighted sample.
    pub stay_weight: f32,
    /// Set if fewer cells exist than were asked for.
    pub note: Option<FitNote>,
}

impl Samples {
    /// The label and weight of each of the samples at `positions`.
    pub fn labelled<'a>(&'a self, positions: &'a [usize]) -> impl Iterator<Item = (u8, f32)> + 'a {
        positions.iter().filter_map(|&i| Some((*self.labels.get(i)?, *self.weights.get(i)?)))
    }

    /// How many cells of the map the sample at `position` stands for, relative to the others.
    pub fn area_weight(&self, position: usize) -> f32 {
        let share =
            |(weight, &changed): (&f32, &bool)| if changed { *weight } else { weight * self.stay_weight };
        self.weights.get(position).zip(self.changed.get(position)).map_or(0.0, share)
    }

    /// These samples followed by `later` ones, whose `stay_weight` and `note` it keeps. Cells then rise within each
    /// part only.
    #[must_use]
    pub fn followed_by(mut self, later: &Self) -> Self {
        let first = self.cells.len();
        self.cells.extend(&later.cells);
        self.labels.extend(&later.labels);
        self.changed.extend(&later.changed);
        self.weights.extend(&later.weights);
        self.training.extend(later.training.iter().map(|position| first + position));
        self.validation.extend(later.validation.iter().map(|position| first + position));
        Self { stay_weight: later.stay_weight, note: later.note.clone(), ..self }
    }

    /// Whether each of the samples at `positions` has `label`, with its weight.
    pub fn truth(&self, positions: &[usize], label: u8) -> Vec<(bool, f32)> {
        self.labelled(positions).map(|(found, weight)| (found == label, weight)).collect()
    }
}

const CHANGED: u8 = 0;
const NEAR: u8 = 1;
const FAR: u8 = 2;
const UNUSABLE: u8 = 3;

impl Sampling {
    /// `samples` cells by the [`Design::Focused`], a third of them changed and a fifth held out.
    pub fn focused(samples: usize) -> Self {
        Self {
            samples,
            changed_share: 1.0 / 3.0,
            validation_share: 0.2,
            design: Design::Focused,
            non_exhaustive: (),
        }
    }

    /// `samples` cells by the [`Design::Plain`], with these shares changed and held out.
    pub fn plain(samples: usize, changed_share: f64, validation_share: f64) -> Self {
        Self { samples, changed_share, validation_share, design: Design::Plain, non_exhaustive: () }
    }

    /// `samples` cells by the [`Design::Random`], with this share held out.
    pub fn random(samples: usize, validation_share: f64) -> Self {
        Self { design: Design::Random, ..Self::plain(samples, 0.5, validation_share) }
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        Error::check_range("samples", self.samples, 4 * FEWEST..=5_000_000)?;
        Error::check_range("changed_share", self.changed_share, 0.001..=0.999)?;
        Error::check_range("validation_share", self.validation_share, 0.0..=0.9)
    }

    /// How many training samples, and how many held-out ones, [`Sampling::draw`] gives for a `period` of `task`. It
    /// draws none, so it is quick.
    ///
    /// # Errors
    /// As [`Sampling::draw`].
    pub fn count(&self, task: &Task, period: (Year, Year)) -> Result<[usize; 2]> {
        self.check()?;
        task.check_change(period)?;
        let before = row_major(task.history().map(period.0)?);
        let after = row_major(task.history().map(period.1)?);
        if self.design == Design::Random {
            let usable =
                before.iter().zip(&*after).filter_map(|(&from, &to)| task.transitions().outcome(from, to));
            let drawn = usable.take(self.samples).count();
            return Ok([drawn - self.held_out(drawn), self.held_out(drawn)]);
        }
        let mut counts = [0; 2];
        for (changed, asked) in [true, false].into_iter().zip(self.asked()) {
            let is_of_kind =
                |(from, to): &(&u8, &u8)| task.transitions().outcome(**from, **to) == Some(changed);
            let drawn = before.iter().zip(&*after).filter(is_of_kind).take(asked).count();
            counts = [counts[0] + drawn - self.held_out(drawn), counts[1] + self.held_out(drawn)];
        }
        Ok(counts)
    }

    /// The changed and the unchanged cells that the settings ask for.
    fn asked(&self) -> [usize; 2] {
        let changed = ((self.samples as f64 * self.changed_share).round() as usize)
            .clamp(FEWEST, self.samples - FEWEST);
        [changed, self.samples - changed]
    }

    fn held_out(&self, drawn: usize) -> usize {
        ((drawn as f64 * self.validation_share).round() as usize).min(drawn - 1)
    }

    /// Draws from the cells that have data at both ends of `period` and could change in `scope`.
    ///
    /// # Errors
    /// [`Error::NoChange`] if hardly any cell changed, or hardly any did not.
    pub fn draw(&self, history: &History, period: (Year, Year), scope: Scope, seed: u64) -> Result<Samples> {
        self.check()?;
        let transitions = Transitions::new(scope, history.legend())?;
        let (strata, sizes) = self.stratify(history, period, &transitions)?;
        let changed = sizes[0];
        let stayed = sizes[1] + sizes[2];
        if changed.min(stayed) < FEWEST {
            return Err(Error::NoChange { period, scope, changed, stayed });
        }
        let stream = Stream::new(seed, "sampling").split(period.0 as u64);
        let asked = match self.design {
            Design::Random => {
                let drawn = self.samples.min(changed + stayed);
                let ranks = rand::seq::index::sample(&mut stream.split(1).rng(), changed + stayed, drawn);
                let changes = ranks.into_iter().filter(|&rank| rank < changed).count();
                [changes, drawn - changes]
            }
            _ => self.asked(),
        };
        let changes = asked[0].min(changed);
        let stays = asked[1].min(stayed);
        let near = (stays / 2).max(stays.saturating_sub(sizes[2])).min(sizes[1]);
        let counts = [changes, near, stays - near];
        let cells = pick(&strata, sizes, counts, stream);

        // A plain sample stands as it is; a focused one is weighted to the asked share however few changed.
        let stay_total = match self.design {
            Design::Plain | Design::Random => stays as f64,
            Design::Focused => changes as f64 * (1.0 - self.changed_share) / self.changed_share,
        };
        let stands_for = |stratum: usize| sizes[stratum] as f64 / counts[stratum].max(1) as f64;
        let stay_weight =
            if self.design == Design::Random { 1.0 } else { stayed as f64 / stay_total / stands_for(0) };
        let scale = cells.len() as f64 / (changes as f64 + stay_total);
        let weights = [1.0, stands_for(1), stands_for(2)];
        let weight = |stratum: u8| match stratum {
            CHANGED => scale,
            _ => scale * weights[usize::from(stratum)] * stay_total / stayed as f64,
        };
        let after = row_major(history.map(period.1)?);
        let changed: Vec<bool> = cells.iter().map(|&cell| strata[cell as usize] == CHANGED).collect();
        let [training, validation] = self.split(&cells, &changed, history.grid().shape(), seed);
        Ok(Samples {
            labels: cells.iter().map(|&cell| transitions.label(after[cell as usize])).collect(),
            weights: cells.iter().map(|&cell| weight(strata[cell as usize]) as f32).collect(),
            stay_weight: stay_weight as f32,
            note: (cells.len() < asked[0] + asked[1]).then_some(FitNote::FewSamples {
                period,
                asked,
                drawn: [changes, stays],
            }),
            cells,
            changed,
            training,
            validation,
        })
    }

    /// Each cell's stratum, and the sizes of the three that are drawn from.
    fn stratify(
        &self,
        history: &History,
        period: (Year, Year),
        transitions: &Transitions,
    ) -> Result<(Vec<u8>, [usize; 3])> {
        let (before, after) = (history.map(period.0)?, history.map(period.1)?);
        let urban = (self.design == Design::Focused && transitions.scope() == Scope::Urban)
            .then(|| Marks::new(Mask::Is(Cover::URBAN), history.legend(), None))
            .flatten();
        let start = history.landscape(period.0)?;
        let stratum = |pair: usize| match transitions.outcome((pair / 256) as u8, pair as u8) {
            Some(true) => CHANGED,
            Some(false) => FAR,
            None => UNUSABLE,
        };
        let of_pair: Vec<u8> = (0..1 << 16).map(stratum).collect();
        let of_pair: &[u8; 1 << 16] = of_pair.as_array().expect("there is one for each pair of classes");
        let strata = assemble(before.dim(), (32, 1024), |rect| {
            let mut strata = rect.cut(before, NODATA);
            for (stratum, to) in strata.iter_mut().zip(rect.cut(after, NODATA)) {
                *stratum = of_pair[usize::from(*stratum) << 8 | usize::from(to)];
            }
            if let Some(urban) = &urban {
                let around = Padded::new(rect, 3, |outer| urban.read(&start, outer));
                let counts = rect.padded(rect, &around.count::<u8>(), around.stride, 0);
                update(
                    &mut strata,
                    &counts,
                    |stratum, count| if stratum == FAR && count > 0 { NEAR } else { stratum },
                );
            }
            strata
        });
        let strata = strata.into_raw_vec_and_offset().0;
        let sizes =
            [CHANGED, NEAR, FAR].map(|wanted| strata.chunks(BLOCK).map(|block| count(block, wanted)).sum());
        Ok((strata, sizes))
    }

    /// Holds out the same share of changed and of unchanged cells, so that neither part lacks either. A random sample is
    /// split as one.
    fn split(&self, cells: &[Cell], changed: &[bool], shape: (usize, usize), seed: u64) -> [Vec<usize>; 2] {
        let blocks = HoldoutBlocks::new(shape, seed);
        let ties = Stream::new(seed, "validation cells");
        let mut parts = [Vec::new(), Vec::new()];
        let kinds = if self.design == Design::Random { &[None][..] } else { &[Some(true), Some(false)] };
        for kind in kinds {
            let mut order: Vec<usize> =
                (0..cells.len()).filter(|&i| kind.is_none_or(|kind| changed[i] == kind)).collect();
            let block = |cell| if self.design == Design::Focused { blocks.order(cell).to_bits() } else { 0 };
            order.sort_by_cached_key(|&i| (block(cells[i]), ties.bits(cells[i].into())));
            parts[0].extend(order.split_off(self.held_out(order.len())));
            parts[1].extend(order);
        }
        parts.iter_mut().for_each(|part| part.sort_unstable());
        parts
    }
}

/// Square blocks of a grid in a random order. A [`Design::Focused`] sample holds out the first of them.
#[derive(Clone, Copy, Debug)]
pub struct HoldoutBlocks {
    blocks: BlockGrid,
    draws: Stream,
}

impl HoldoutBlocks {
    /// The blocks of a grid of `shape`, as `(rows, columns)`: about 24 to a side, of 4 to 32 cells.
    pub fn new(shape: (usize, usize), seed: u64) -> Self {
        let side = (shape.0.saturating_mul(shape.1).isqrt() / 24).clamp(4, 32);
        Self { blocks: BlockGrid::new(shape, (side, side)), draws: Stream::new(seed, "validation blocks") }
    }

    /// Where the block of `cell` comes in the order: uniform on (0, 1].
    pub fn order(&self, cell: Cell) -> f32 {
        self.draws.uniform(self.number(cell) as u64)
    }

    /// The side of a block, in cells.
    pub(crate) fn side(&self) -> usize {
        self.blocks.size().0
    }

    /// A number that only the cells of the same block share.
    pub fn number(&self, cell: Cell) -> usize {
        let (row, col) = self.blocks.block_of(cell);
        row * self.blocks.shape().1 + col
    }
}

/// Cells that are counted at once: few enough for a byte to hold their number.
const BLOCK: usize = 64;

fn count(block: &[u8], wanted: u8) -> usize {
    block.iter().map(|&stratum| u8::from(stratum == wanted)).sum::<u8>().into()
}

/// `counts` cells of each stratum, without replacement, in rising order.
fn pick(strata: &[u8], sizes: [usize; 3], counts: [usize; 3], stream: Stream) -> Vec<Cell> {
    let mut rng = stream.rng();
    let mut cells = Vec::new();
    for (stratum, (size, wanted)) in (0..).zip(sizes.into_iter().zip(counts)) {
        let mut ranks = rand::seq::index::sample(&mut rng, size, wanted).into_vec();
        ranks.sort_unstable();
        let mut ranks = ranks.into_iter().peekable();
        let mut seen = 0;
        for (block, first) in strata.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
            let end = seen + count(block, stratum);
            if ranks.peek().is_some_and(|&rank| rank < end) {
                let mut members = [0; BLOCK];
                let mut found = 0;
                for (place, &own) in block.iter().enumerate() {
                    members[found % BLOCK] = place as u8;
                    found += usize::from(own == stratum);
                }
                let here = std::iter::from_fn(|| ranks.next_if(|&rank| rank < end));
                cells.extend(here.map(|rank| (first + usize::from(members[rank - seen])) as Cell));
            }
            seen = end;
        }
    }
    cells.sort();
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weighted_sample_gives_back_the_odds_on_the_map() {
        let city = ca_core::synthetic_city(128, 1).unwrap();
        let all = Sampling::plain(1_000_000, 0.5, 0.0).draw(&city, (2000, 2010), Scope::Urban, 1).unwrap();
        let changes = all.changed.iter().filter(|&&changed| changed).count();
        assert!(all.note.is_some());
        let task = Task::new(&city, 2010, 10, Scope::Urban, 1).unwrap();
        let counts = Sampling::plain(1_000_000, 0.5, 0.0).count(&task, (2000, 2010)).unwrap();
        assert_eq!(counts, [all.cells.len(), 0]);
        for sampling in [Sampling::focused(600), Sampling::plain(600, 0.25, 0.2)] {
            let samples = sampling.draw(&city, (2000, 2010), Scope::Urban, 1).unwrap();
            let total = |kind| {
                samples
                    .weights
                    .iter()
                    .zip(&samples.changed)
                    .filter(|(_, c)| **c == kind)
                    .map(|(w, _)| w)
                    .sum::<f32>()
            };
            let odds = total(false) * samples.stay_weight / total(true);
            assert!((odds / ((all.cells.len() - changes) as f32 / changes as f32) - 1.0).abs() < 1e-3);
            assert_eq!((samples.training.len(), samples.validation.len()), (480, 120));
            assert_eq!(sampling.count(&task, (2000, 2010)).unwrap(), [480, 120]);
            assert!(samples.cells.iter().all(|cell| all.cells.binary_search(cell).is_ok()));
        }
    }

    #[test]
    fn a_period_without_change_is_refused() {
        let city = ca_core::synthetic_city(64, 1).unwrap();
        let still = city.clone().with_map(2005, city.map(2000).unwrap().to_owned()).unwrap();
        let error = Sampling::focused(100).draw(&still, (2000, 2005), Scope::Urban, 1).unwrap_err();
        assert!(error.to_string().contains("from 2000 to 2005, 0 cells became urban"));
    }

    #[test]
    fn a_random_sample_has_the_change_of_the_map_and_takes_a_small_map_whole() {
        let task = Task::new(&ca_core::synthetic_city(128, 1).unwrap(), 2010, 10, Scope::All, 1).unwrap();
        let draw = |samples, seed| {
            Sampling::random(samples, 0.2).draw(task.history(), task.period(), task.scope(), seed).unwrap()
        };
        let share = |samples: &Samples| {
            samples.changed.iter().filter(|&&changed| changed).count() as f64 / samples.cells.len() as f64
        };
        let whole = draw(1_000_000, 1);
        assert_eq!((whole.cells.len(), &whole.note), (128 * 128, &None));
        assert_eq!(
            Sampling::random(1_000_000, 0.2).count(&task, task.period()).unwrap(),
            [whole.training.len(), whole.validation.len()]
        );
        let shares = ndarray::Array1::from_iter((0..40).map(|seed| share(&draw(300, seed))));
        let binomial = (share(&whole) * (1.0 - share(&whole)) / 300.0).sqrt();
        assert!(
            (shares.mean().unwrap() - share(&whole)).abs() < binomial / 2.0
                && shares.std(1.0) > binomial / 2.0
        );
        assert!(draw(300, 1).weights.iter().all(|weight| (weight - 1.0).abs() < 1e-6));
    }
}
