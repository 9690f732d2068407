//! Tests of plans, schedules and shards: examples first, then a comparison with their definitions.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::*;
use crate::board::strategies::seeded;
use crate::board::{SeededRng, Sides};
use crate::config::{ListedBoard, Sizes, Snapshot};
use crate::solver::{About, Answer, Budget, Registry, Solver, Stop};

/// The plan of a config that names no file.
pub(crate) fn plan_with(config: &str, registry: &Registry) -> Result<Plan, InputError> {
    Plan::new(sweep(config, registry)?)
}

fn sweep(config: &str, registry: &Registry) -> Result<Sweep, InputError> {
    let snapshot = Snapshot { path: "sweep.toml".into(), config: config.into(), ..Snapshot::default() };
    Sweep::restore(snapshot, registry)
}

/// A solver whose cases both `orders` and `seeds` multiply, unlike those of any built-in solver.
struct OrderedAndSeeded;

impl Solver for OrderedAndSeeded {
    fn about(&self) -> About {
        About::new("ordered-and-seeded", &[Problem::Tour], "").ordered().seeded()
    }

    fn solve(&self, _: &Task, _: &mut Budget) -> Result<Answer, Stop> {
        Err(Stop::Timeout)
    }
}

fn plan_within(memory: u64, config: &str) -> Result<Plan, InputError> {
    build::plan(sweep(config, &Registry::default().with_solver(OrderedAndSeeded))?, memory)
}

pub(crate) fn plan(config: &str) -> Result<Plan, InputError> {
    plan_with(config, &Registry::default())
}

fn listed(config: &str, describe: fn(Case) -> String) -> String {
    plan(config).unwrap().cases().map(|case| describe(case.case())).collect::<Vec<_>>().join(", ")
}

#[test]
fn cases_go_by_block_shape_board_start_and_so_on_each_as_listed() {
    let config = "[[tour]]\nshapes = ['torus', 'rect']\nm = [4, 3]\nn = [6, 5]\nsolvers = 'construct'\n\
                  [[probability]]\nn = 3\nstarts = ['center', 'corner']\nk = [2, 1]\n\
                  [[tour]]\nn = 9\nclosed = [true, false]\nsolvers = ['pruned', 'construct']";
    let describe = |case: Case| case.to_string().replace(&format!(" ({})", case.id), "").replace(" from (0, 0)", "");
    assert_eq!(
        listed(config, describe),
        "construct on torus 4x6, construct on torus 4x5, construct on torus 3x6, construct on torus 3x5, \
         construct on rect 4x6, construct on rect 4x5, construct on rect 3x6, construct on rect 3x5, \
         dp on rect 3x3 from (1, 1), k = 2, dp on rect 3x3 from (1, 1), k = 1, \
         dp on rect 3x3, k = 2, dp on rect 3x3, k = 1, \
         pruned on rect 9x9, closed, construct on rect 9x9, closed, pruned on rect 9x9, construct on rect 9x9"
    );
}

#[test]
fn seeds_and_orders_multiply_only_the_cases_that_use_them() {
    let solvers = "[[tour]]\nn = 5\nsolvers = ['warnsdorff', 'rotation', 'construct']\norders = [12345678, 'reading']\nseeds = '1..2'";
    let variant = |case: Case| {
        format!("{}/{:?}", case.variant.order.map_or("-".into(), |order| order.to_string()), case.variant.seed)
    };
    assert_eq!(listed(solvers, variant), "12345678/None, 81726354/None, -/Some(1), -/Some(2), -/None");
    let boards = "[[probability]]\nn = 5\nk = 1\nshapes = ['rect', 'holes:0.1']\nstarts = ['corner', 'random']\nboard_seeds = [7, 8]";
    assert_eq!(
        listed(boards, |case| format!("{} {:?}", case.instance.start.into_str(), case.instance.board_seed)),
        "corner None, random Some(7), random Some(8), corner Some(7), random Some(7), corner Some(8), random Some(8)"
    );
    let idle = plan("[[probability]]\nn = 5\nk = 1\nseeds = '1..9'\nboard_seeds = '1..9'").unwrap();
    assert_eq!((idle.case_count(), idle.warnings().len()), (1, 2));
}

#[test]
fn a_case_that_two_blocks_name_runs_once_under_the_larger_limits() {
    let plan = plan(
        "[[tour]]\nn = [5, 6]\nsolvers = ['warnsdorff', 'pruned']\ntime_limit = 1\nnode_limit = 9\n\
         [[tour]]\nn = [6, 7]\nsolvers = ['construct', 'pruned']\ntime_limit = 2\nnode_limit = 5\n\
         [[tour]]\nn = 6\nsolvers = ['construct', 'warnsdorff']\ntime_limit = 1",
    )
    .unwrap();
    let describe = |case: PlannedCase| {
        let (limits, case) = (case.settings().limits, case.case());
        (case.instance.cols, case.variant.solver.as_bytes()[0], limits.time, limits.nodes)
    };
    let expected = [
        (5, b'w', 1, Some(9)),
        (5, b'p', 1, Some(9)),
        (6, b'w', 1, None),
        (6, b'p', 2, Some(9)),
        (6, b'c', 2, None),
        (7, b'c', 2, Some(5)),
        (7, b'p', 2, Some(5)),
    ];
    let expected = expected.map(|(n, solver, seconds, nodes)| (n, solver, Duration::from_secs(seconds), nodes));
    assert_eq!(plan.cases().map(describe).collect::<Vec<_>>(), expected);
    assert_eq!(plan.skipped.repeated, 3);
}

#[test]
fn two_names_for_one_square_are_two_cases_but_two_spellings_are_one() {
    let config = "[[probability]]\nn = 8\nk = 1\nstarts = ['center', '4,4', 'e4', [4, 4]]";
    assert_eq!(listed(config, |case| case.instance.start.into_str().into()), "center, fixed");
}

#[test]
fn where_sees_the_sides_the_squares_and_k() {
    let config = "[[probability]]\nshapes = 'cross'\nn = '3..1e5'\nk = '1..9'\nwhere = 'n < 5 and k * n == 12'\n\
                  [[probability]]\nshapes = 'cross'\nm = 3\nn = '3..6'\nk = 0\nwhere = 'squares == 8'";
    let describe = |case: Case| format!("{}x{} {}", case.instance.rows, case.instance.cols, case.instance.k.unwrap());
    assert_eq!(listed(config, describe), "3x3 4, 4x4 3, 3x4 0");
}

#[test]
fn missing_starts_are_skipped_with_one_warning() {
    let plan = plan("[[probability]]\nn = '3..6'\nk = 1\nstarts = ['4,4', 'a6']").unwrap();
    assert_eq!(plan.case_count(), 3);
    assert_eq!(plan.warnings(), ["skipped 5 of the starts, on boards that lack the square: 4,4 on 2; a6 on 3"]);
}

#[test]
fn the_piece_comes_before_the_shape_and_the_end_after_closed() {
    let config = "[[tour]]\npieces = 'king, 3:2'\nshapes = ['rect', 'torus']\nn = 2\nstarts = 'any'\nclosed = 'both'\n\
                  ends = ['last', '0,1', 'b1', '5,5']\nsolvers = 'warnsdorff'";
    let describe = |Case { instance, variant, .. }: Case| {
        format!("{} {} {} {}", instance.piece, instance.board_shape, instance.format_ends(), variant.order.is_some())
    };
    let cases = listed(config, describe).replace(" from any square", "");
    assert!(cases.starts_with("king rect to (1, 1) false, king rect to (0, 1) false, king rect false, king torus"));
    assert!(cases.ends_with("zebra torus to (0, 1) true, zebra torus true"), "{cases}");
    assert_eq!(plan(config).unwrap().warnings(), ["skipped 4 of the ends, on boards that lack the square: 5,5 on 4"]);
}

#[test]
fn a_shape_may_have_a_range_in_its_number() {
    let config = "[[probability]]\nn = 9\nk = 1\nshapes = 'holes:0%..30% step 10%, frame:1..2, holes:0.1'";
    let shapes = listed(config, |case| case.instance.board_shape.into());
    assert_eq!(shapes, "holes:0, holes:0.1, holes:0.2, holes:0.3, frame:1, frame:2");
}

#[test]
fn a_shard_is_a_balanced_share_of_whole_instances() {
    let plan = plan(
        "[[tour]]\nn = '5..9'\nstarts = 'all'\nclosed = 'both'\n[[tour]]\nn = 9\nstarts = 'all'\nsolvers = 'auto'",
    )
    .unwrap();
    let numbers = plan.shard_numbers(7);
    let (mut shard_of, mut loads) = (HashMap::new(), [(0u64, 0u64); 7]);
    for case in plan.cases() {
        let number = numbers[case.index as usize];
        assert_eq!(*shard_of.entry(case.case().instance_id).or_insert(number), number);
        let (cases, size) = &mut loads[usize::from(number) - 1];
        (*cases, *size) = (*cases + 1, *size + case.size());
    }
    assert!(
        loads.iter().all(|(cases, size)| cases.abs_diff(loads[0].0) <= 5 && size.abs_diff(loads[0].1) < size / 25),
        "{loads:?}"
    );
}

#[test]
fn the_schedule_holds_each_case_once_and_spreads_solvers_evenly() {
    let plan =
        plan("[[tour]]\nn = 8\nsolvers = ['warnsdorff', 'rotation']\norders = 'all'\nseeds = '1..10080'").unwrap();
    let order = plan.schedule(|_| true);
    assert_eq!((order.len(), order.iter().collect::<HashSet<_>>().len()), (50_400, 50_400));
    assert_eq!(order[..1000].iter().filter(|&&index| plan.case(index).solver_index() == 1).count(), 200);
}

#[test]
fn a_sweep_is_planned_in_the_bytes_that_the_manual_states() {
    let (case, instance, board, value) = (36, 64, 124, 8);
    let probability = "[[probability]]\nk = 1\n";
    for (config, bytes_each, last_case) in [
        ("[[tour]]\nn = 5\nsolvers = 'rotation'\nseeds = '1..1e5'".into(), case + value, "seed Some(100000)"),
        ("[[probability]]\nn = 8\nk = '1..1e5'".into(), case + instance + value, "k Some(100000)"),
        (format!("{probability}m = 100\nn = 1000\nstarts = 'all'"), case + instance, "(99, 999)"),
        (
            format!("{probability}n = 8\nstarts = 'random'\nboard_seeds = '1..1e5'"),
            case + instance + value,
            "board seed Some(100000)",
        ),
        (
            format!("{probability}n = 9\nshapes = 'holes:0.1'\nboard_seeds = '3..3e5 step 3'"),
            case + instance + board + value,
            "board seed Some(300000)",
        ),
    ] {
        assert!(plan_within(100_000 * (bytes_each - 1), &config).is_err(), "{config}");
        let plan = plan_within(100_000 * (bytes_each + 1), &config).unwrap();
        assert_eq!(plan.case_count(), 100_000, "{config}");
        let Case { instance, variant, .. } = plan.case(99_999).case();
        let Instance { board_seed, square, k, .. } = instance;
        let last = format!("board seed {board_seed:?}, {square}, k {k:?}, seed {:?}", variant.seed);
        assert!(last.contains(last_case), "{last}");
    }
}

#[test]
fn an_axis_has_each_listed_value_once() {
    let config = "[[probability]]\nn = 8\nk = ['4..8 step 2', '1..8 times 2', 6, 3]";
    assert_eq!(listed(config, |case| case.instance.k.unwrap().to_string()), "4, 6, 8, 1, 2, 3");
}

#[test]
fn long_ranges_that_overlap_raise_only_the_cases_that_they_share() {
    let plan =
        plan("[[probability]]\nn = 8\nk = '1..5e4'\n[[probability]]\nn = 8\nk = '10001..6e4'\nrepeats = 9").unwrap();
    assert_eq!((plan.case_count(), plan.skipped.repeated), (60_000, 40_000));
    for (index, repeats) in [(9_999, 3), (10_000, 9), (49_999, 9), (59_999, 9)] {
        let case = plan.case(index);
        assert_eq!((case.case().instance.k, case.settings().repeats), (Some(u64::from(index) + 1), repeats));
    }
}

#[test]
fn what_will_not_fit_is_refused_with_its_cause() {
    let seeds = "[[tour]]\nn = 5\nsolvers = 'rotation'\nseeds = '1..16000'\n";
    for (config, cause) in [
        ("[[tour]]\nm = '1..300'\nn = '1..300'", "the sweep's boards and 360,000 cases take more than the 1 MB"),
        ("[[tour]]\nn = 9\nshapes = 'holes:0.1'\nboard_seeds = '1..1e6'", "the 1,000,000 values of `board_seeds`"),
        ("[[tour]]\nn = 3000\nshapes = 'holes:0.1'", "making holes:0.1 3000x3000 takes about"),
        ("[[probability]]\nn = '1..99'\nk = '1..5e4'\nwhere = 'k > n'", "4,945,050 cases"),
        (&seeds.repeat(2), "32,000 cases"),
    ] {
        let error = plan_within(1_000_000, config).err().unwrap_or_else(|| panic!("accepted: {config}")).0;
        assert!(error.contains(cause) && error.contains("sweep.toml:"), "{error}");
    }
    // A start that lies off the board takes no memory.
    assert_eq!(plan_within(1_000_000, &format!("{seeds}starts = ['corner', '9,9']")).unwrap().case_count(), 16_000);
}

#[test]
fn planning_draws_no_holes_for_a_start_that_every_board_has() {
    let config = "[[tour]]\nn = 30000\nshapes = 'holes:10%'\nboard_seeds = '1..1000'\nstarts = ['center', '30000,0']";
    let plan = plan_within(u64::MAX, config).unwrap();
    assert_eq!((plan.case_count(), plan.case(3999).size()), (4000, 810_000_000));
}

#[test]
fn the_memory_of_a_large_sweep_is_sampled_and_its_largest_case_is_found() {
    let plan = plan("[[probability]]\nn = [9, 8]\nk = ['5e5..6e5', '1..499999']\nsolvers = ['dp', 'exact']").unwrap();
    let costs = plan.costs(500_000, |solver, task| task.k * solver as u64 + task.board.square_count());
    assert!(costs.is_sampled);
    assert_eq!((costs.total.cases, costs.total.largest_bytes), (2_400_000, 600_081));
    assert!(costs.total.too_large.abs_diff(200_000) < 10_000, "{}", costs.total.too_large);
}

#[test]
fn ordering_cases_takes_bytes_for_each_instance_and_each_case() {
    let plan = plan("[[probability]]\nn = 8\nk = '1..1000'\nsolvers = ['dp', 'monte-carlo']\nseeds = '1..9'").unwrap();
    assert_eq!(plan.schedule_bytes(10_000), 16 * 1000 + (4 + 8) * 10_000);
    assert_eq!(plan.schedule_bytes(5), (16 + 4 + 8) * 5);
    assert_eq!(plan.shard_bytes(), 32 * 1000 + 2 * 10_000);
}

/// The definition of a plan: make every board, ask it for its starts and ends, and tell cases apart by their ids.
/// The planner does none of these. It counts first, leaves squares unresolved, and compares cases by its own keys.
#[derive(Default)]
struct DefinedPlan {
    cases: Vec<(CaseId, CaseSettings)>,
    indices: HashMap<CaseId, usize>,
    repeated: u64,
}

impl DefinedPlan {
    fn add_block(&mut self, block: &Block, piece: &Piece) {
        let Sizes::Listed(boards) = &block.sizes else { panic!("the block has no `boards`") };
        for &shape in &block.shapes {
            for board in boards {
                let ListedBoard::Sides(sides) = board else { panic!("the block has a mask") };
                let spec = BoardSpec::Shaped(shape, *sides);
                for (index, seed) in block.board_seeds.values().enumerate() {
                    for &start in &block.starts {
                        if index == 0 || spec.is_seeded() || start == Start::Random {
                            self.add_start(block, piece, &spec, seed, start);
                        }
                    }
                }
            }
        }
    }

    fn add_start(&mut self, block: &Block, piece: &Piece, spec: &BoardSpec, board_seed: u64, start: Start) {
        let (board, Sides { rows, cols }, problem) = (spec.board(board_seed), spec.sides(), block.problem);
        let squares = board.square_count();
        let passes = |&k: &u64| {
            block.filter.as_ref().is_none_or(|condition| condition.holds(rows.into(), cols.into(), squares, k).unwrap())
        };
        let ends =
            |closed| if closed { &[End::Any][..] } else { &block.ends }.iter().flat_map(|end| end.squares(&board));
        let mut endings =
            Vec::from_iter(block.closed.iter().flat_map(|&closed| ends(closed).map(move |end| (closed, end))));
        let mut seen = HashSet::new();
        endings.retain(|&ending| seen.insert(ending));
        for square in start.squares(&board, board_seed) {
            for k in block.ks.values().filter(passes) {
                for &(closed, end) in &endings {
                    let instance = Instance {
                        problem,
                        board_shape: &spec.shape_name(),
                        rows,
                        cols,
                        squares,
                        board_seed: (spec.is_seeded() || start == Start::Random).then_some(board_seed),
                        start: start.into(),
                        piece: piece.name(),
                        k: (problem == Problem::Probability).then_some(k),
                        closed: (problem != Problem::Probability).then_some(closed),
                        ..Instance::BLANK.between((start != Start::Any).then_some(square), end)
                    };
                    self.add_instance(block, piece, instance.id(0));
                }
            }
        }
    }

    fn add_instance(&mut self, block: &Block, piece: &Piece, instance: InstanceId) {
        for about in block.solvers.iter().map(|solver| &solver.about) {
            let orders = block.orders.values().map(|rank| MoveOrder::from_rank(rank as u32));
            for order in values_if(about.ordered && piece.has_orders(), orders) {
                for seed in values_if(about.seeded, block.seeds.values()) {
                    self.add_case(Variant { solver: &about.name, order, seed }.id(instance, 0), block.settings);
                }
            }
        }
    }

    fn add_case(&mut self, id: CaseId, settings: CaseSettings) {
        if let Some(&index) = self.indices.get(&id) {
            self.cases[index].1 = self.cases[index].1.larger(settings);
            self.repeated += 1;
        } else {
            self.indices.insert(id, self.cases.len());
            self.cases.push((id, settings));
        }
    }
}

fn values_if<T>(is_used: bool, values: impl Iterator<Item = T>) -> Vec<Option<T>> {
    if is_used { values.map(Some).collect() } else { vec![None] }
}

fn instances(plan: &Plan, wanted: impl Fn(CaseIndex) -> bool) -> BTreeMap<InstanceId, Vec<CaseIndex>> {
    let mut instances = BTreeMap::<_, Vec<_>>::new();
    for case in plan.cases().filter(|case| wanted(case.index)) {
        instances.entry(case.case().instance_id).or_default().push(case.index);
    }
    instances
}

fn schedule(plan: &Plan, wanted: impl Fn(CaseIndex) -> bool) -> Vec<CaseIndex> {
    let mut turns = Vec::new();
    for (id, cases) in instances(plan, wanted) {
        let mut rng = SeededRng::new("schedule", &[id.0]);
        for own in cases.chunk_by(|&one, &next| plan.case(one).solver_index() == plan.case(next).solver_index()) {
            let phase = rng.bits() >> 32;
            turns.extend(
                own.iter().zip(0u64..).map(|(&case, turn)| (id, (turn << 32 | phase) / own.len() as u64, case)),
            );
        }
    }
    turns.sort();
    turns.into_iter().map(|(_, _, case)| case).collect()
}

fn shard_numbers(plan: &Plan, count: u16) -> Vec<u16> {
    let mut instances: Vec<_> = instances(plan, |_| true).into_values().collect();
    instances.sort_by_key(|cases| Reverse((cases.len(), plan.case(cases[0]).size())));
    let mut loads: Vec<_> = (1..=count).map(|number| (0, 0, number)).collect();
    let mut numbers = vec![0; plan.case_count() as usize];
    for cases in instances {
        let (held, work, number) = loads.iter_mut().min().unwrap();
        *held += cases.len();
        *work += plan.case(cases[0]).size();
        for case in cases {
            numbers[case as usize] = *number;
        }
    }
    numbers
}

/// A key with up to three of these values, in any order.
fn line(key: &'static str, values: &'static [&'static str]) -> BoxedStrategy<String> {
    let chosen = subsequence(values, 1..=values.len().min(3)).prop_shuffle();
    chosen.prop_map(move |chosen| format!("{key} = {chosen:?}\n")).boxed()
}

/// Blocks that often overlap.
fn block() -> impl Strategy<Value = String> {
    const NUMBERS: &[&str] = &["2", "1..4", "0..6 step 2", "3..5", "1..4 times 2"];
    const STARTS: &[&str] = &["any", "corner", "center", "random", "all", "0,0", "a3", "1,1", "b2", "0,3"];
    let common = vec![
        line("boards", &["3", "3x3", "2x4"]),
        line("shapes", &["rect", "diamond", "holes:0.3"]),
        line("board_seeds", NUMBERS),
        prop_oneof![2 => Just(String::new()), 1 => line("pieces", &["knight", "zebra", "king"])].boxed(),
        line("seeds", NUMBERS),
        select(&["", "repeats = 5\n", "time_limit = 20\n", "node_limit = 7\n"][..]).prop_map(String::from).boxed(),
    ];
    let probability = vec![
        Just("[[probability]]\n".to_owned()).boxed(),
        line("k", NUMBERS),
        line("starts", &STARTS[1..]),
        line("solvers", &["dp", "monte-carlo", "exact"]),
        select(&["", "where = 'k % 3 != 1'\n", "where = 'k + squares > 8'\n"][..]).prop_map(String::from).boxed(),
    ];
    let tour = vec![
        Just("[[tour]]\n".to_owned()).boxed(),
        line("starts", STARTS),
        line("closed", &["true", "false"]),
        line("ends", &["any", "last", "all", "center", "2,2", "c1", "0,3"]),
        line("solvers", &["warnsdorff", "ordered-and-seeded", "rotation", "construct"]),
        line("orders", &["reading", "12345678", "12345687"]),
    ];
    (prop_oneof![probability, tour], common).prop_map(|(own, common)| own.concat() + &common.concat())
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn plans_schedules_and_shards_follow_their_definitions(blocks in prop::collection::vec(block(), 1..5)) {
        let plan = match plan_within(u64::MAX, &blocks.concat()) {
            Err(error) if error.0.contains("has no case") => return Err(TestCaseError::reject("no case")),
            plan => plan.unwrap(),
        };
        let mut defined = DefinedPlan::default();
        for block in &plan.sweep.blocks {
            block.pieces.iter().for_each(|piece| defined.add_block(block, piece));
        }
        prop_assert!(plan.cases().map(|case| (case.case().id, case.settings())).eq(defined.cases.iter().copied()));
        prop_assert!(plan.case_ids().into_iter().eq(defined.cases.iter().map(|case| case.0)));
        prop_assert_eq!(plan.skipped.repeated, defined.repeated);

        let wanted = |index| index % 7 != 3;
        prop_assert!(plan.schedule(wanted) == schedule(&plan, wanted));
        prop_assert!(plan.shard_numbers(5) == shard_numbers(&plan, 5));

        let total = plan.costs(0, |_, _| 1).total;
        prop_assert_eq!((total.cases, total.too_large), (defined.cases.len() as u64, defined.cases.len() as u64));
        prop_assert_eq!(total.worst_seconds, defined.cases.iter().map(|(_, settings)| settings.worst_seconds()).sum::<f64>());
    }
}
