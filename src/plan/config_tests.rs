//! Configs as people write them, and the plans and errors that they give.

use proptest::prelude::*;
use proptest::sample::select;

use super::tests::plan;
use crate::board::strategies::seeded;
use crate::config::{Snapshot, Sweep};
use crate::record::CaseId;
use crate::runner::CaseSettings;
use crate::solver::Registry;

fn cases(config: &str) -> Vec<(CaseId, CaseSettings)> {
    let plan = plan(config).unwrap_or_else(|error| panic!("{error}"));
    plan.cases().map(|case| (case.case().id, case.settings())).collect()
}

#[test]
fn other_spellings_give_the_clean_configs_cases() {
    for (clean, typed) in [
        ("[[tour]]\nn = '5..8'", "[Tour]\nN = ' 5 - 8 '"),
        ("[[tour]]\nn = [5, 6, 7]", "[[TOUR]]\nn = ['5..=6', 6.0, '7']"),
        ("[[tour]]\nboards = [8, '3x10']", "[[tour]]\nboard = ['8 X 8', '3×10', '8x8']"),
        ("[[tour]]\nn = 8\nstarts = '2,3'", "[[tour]]\nn = 8\nstart = [2, 3]"),
        ("[[tour]]\nn = 8\nstarts = ['2,3', 'center']", "[[tour]]\nn = 8\nstarts = [[2, 3], 'Centre']"),
        ("[[tour]]\nn = 8\nclosed = [true, false]", "[[tour]]\nn = 8\nclosed = ['TRUE', 'False']"),
        ("[[tour]]\nn = 8\norders = '56781234'", "[[tour]]\nn = 8\norder = 56781234"),
        (
            "[[tour]]\nn = 8\nsolvers = ['auto', 'warnsdorff:center']",
            "[[tour]]\nn = 8\nsolver = 'AUTO, Warnsdorff: Centre'",
        ),
        ("[[tour]]\nn = 8\nshapes = 'holes:0.05'", "[[tour]]\nn = 8\nShape = 'Holes:5%'"),
        ("[[probability]]\nn = 8\nk = [10, 100, 5]", "[[probability]]\nn = 8\nk = ['[10, 100]', '10,5']"),
        (
            "[[probability]]\nn = 8\nk = 1\nsolvers = ['monte-carlo:1000', 'dp-plain']",
            "[[probability]]\nn = 8\nk = 1\nsolvers = 'Monte_Carlo:1_000,dp_plain'",
        ),
        ("time_limit = '90s'\n[[tour]]\nn = 8", "[[tour]]\nn = 8\ntime-limit = '1.5 min'"),
        ("time_limit = '500ms'\n[[tour]]\nn = 8", "time_limit = 0.5\n[[tour]]\nn = 8"),
        ("node_limit = 1000000\n[[tour]]\nn = 8", "node_limit = 1e6\n[[tour]]\nn = 8"),
        ("[[tour]]\nn = 8", "node_limit = 1_000\n[[tour]]\nn = 8\nnode_limit = 'none'"),
        ("[[probability]]\nn = 8\nk = 1000", "[[probability]]\nn = 8\nk = [1_000, 1e3, '1e3']"),
    ] {
        assert_eq!(cases(typed), cases(clean), "{typed}");
    }
}

#[test]
fn a_mistake_is_refused_with_its_line_and_its_fix() {
    for (config, line, message) in [
        ("[[tour]]\nn = 8\nsovlers = 'auto'", 3, "did you mean `solvers`?"),
        ("\n[[tuor]]\nn = 8", 2, "did you mean `tour`?"),
        ("[[tour]]\nn = 8\nshapes = [\n'rect',\n'dimond']", 5, "did you mean `diamond`?"),
        ("[[tour]]\nn = 8\nsolvers = 'warnsdorff:poll'", 3, "did you mean `pohl`?"),
        ("[[tour]]\nn = 8\nsolvers = 'dp'", 3, "does not solve tour"),
        ("[[tour]]\nn = 8\nsolver = 'auto'\nsolvers = 'pruned'", 4, "given twice"),
        ("[[tour]]\nn = 8\nk = 3", 3, "does not apply"),
        ("n = 8\n[[tour]]", 1, "belongs in a block"),
        ("[[tour]]\nn = 5..8", 2, "in quotes"),
        ("[[tour]]\nn = 8\nclosed = TRUE", 3, "true and false in lower case"),
        ("[[tour]]\nn = “8”", 2, "straight quotes"),
        ("[tour]\nn = 5\n[tour]\nn = 6", 3, "double brackets"),
        ("[[tour]]\nn = '1.000'", 2, "could mean 1000 or 1"),
        ("[[tour]]\nn = 8\nwhere = 'n < 1.000'", 3, "could mean 1000 or 1"),
        ("node_limit = 1.000.000\n[[tour]]\nn = 8", 1, "write 1000000"),
        ("node_limit = 1,000\n[[tour]]\nn = 8", 1, "write 1000"),
        ("[[tour]]\nn = [8, 1,000]", 2, "write \"[8, 1000]\""),
        ("[[tour]]\nn = 10,100", 2, "write 10100, or \"[10, 100]\""),
        ("[[tour]]\nn = 8\nshapes = 'rect,holes:0,05'", 3, "write 0.05"),
        ("[[probability]]\nn = 8\nk = 1\nsolvers = 'monte-carlo:1,000,000'", 4, "write 1000000"),
        ("[[tour]]\nn = []", 2, "list is empty"),
        ("[[tour]]\nn = '0..8'", 2, "no square"),
        ("[[tour]]\nn = 8\nboards = 8", 3, "in place of"),
        ("[[tour]]\nn = 8\nstarts = [1, 2, 3]", 3, "a row and a column"),
        ("[[tour]]\nn = 8\norders = 1234567", 3, "digits 1 to 8"),
        ("[[tour]]\nn = 8\nwhere = 'k > 1'", 3, "unknown variable `k`"),
        ("[[tour]]\nn = 8\nwhere = '1 / (n - 8) > 1'", 3, "on 8x8, the condition divides by zero"),
        ("\n[[tour]]\nn = 8\nwhere = 'n > 8'", 2, "lets none through"),
        ("[[tour]]\nn = 8\nstarts = '8,8'", 1, "none of its boards has"),
        ("[[tour]]\nm = 8", 1, "lacks `n`"),
        ("[[probability]]\nn = 8", 1, "lacks `k`"),
        ("repeats = 0\n[[tour]]\nn = 8", 1, "from 1 to"),
        ("time_limit = '3 fortnights'\n[[tour]]\nn = 8", 1, "not a duration"),
        ("# nothing", 1, "no block"),
        ("[[tour]]\nn = '1..1e9'", 2, "limit of 1,000,000,000 squares"),
        ("[[tour]]\nn = 8\nseeds = 9007199254740992", 3, "limit of 9007199254740991"),
        ("[[probability]]\nn = 8\nk = 1e18", 3, "limit of 1,000,000,000,000,000 moves"),
        ("[[probability]]\nn = 8\nk = '0..1e15'", 1, "limit of 100,000,000"),
        ("[[tour]]\nn = '1..30000'\nstarts = 'all'", 1, "limit of 100,000,000"),
        ("[[tour]]\nm = '1..1e9'\nn = '1..1e9'\nwhere = 'm == 1'", 1, "limit of 100,000,000"),
    ] {
        let error = plan(config).err().unwrap_or_else(|| panic!("accepted: {config}")).0;
        assert!(error.contains(message) && error.contains(&format!("sweep.toml:{line}:")), "{config}\n{error}");
    }
}

#[test]
fn a_mistake_in_where_is_marked_inside_its_string() {
    for (condition, position) in [
        ("'m < rows'", "3:14"),
        ("'m < 1 / (n - 8)'", "3:14"),
        ("'''\nm < 1 or\n  x > 1'''", "5:3"),
        (r#""m\t< x""#, "3:9"),
    ] {
        let error = plan(&format!("[[tour]]\nn = 8\nwhere = {condition}")).err().unwrap().0;
        assert!(error.contains(&format!("sweep.toml:{position}\n")), "{error}");
    }
}

#[test]
fn a_bare_number_that_may_be_in_thousands_is_read_as_toml_has_it_with_a_warning() {
    let plan = plan("time_limit = 2.000\n[[probability]]\nn = 8.0\nk = [1.000]").unwrap();
    assert_eq!(plan.case(0).case().instance.k, Some(1));
    assert_eq!(plan.warnings(), ["at line 4, `1.000` is read as 1; write 1000 if you meant that"]);
}

#[test]
fn different_masks_with_one_stem_are_refused() {
    let restore = |second: &str| {
        let masks = [("a/m.txt".into(), "..\n".into()), ("b/m.csv".into(), second.into())].into();
        let config = "[[tour]]\nboards = ['a/m.txt', 'b/m.csv']".into();
        Sweep::restore(Snapshot { config, masks, ..Snapshot::default() }, &Registry::default()).err()
    };
    assert_eq!(restore("1,1"), None);
    assert!(restore("1,0").unwrap().0.contains("both `mask:m`"));
}

fn line() -> impl Strategy<Value = String> {
    let keys =
        "n m k boards shapes starts solvers orders seeds board_seeds closed where repeats time_limit node_limit é";
    let values = "0|3|-1|1e400|nan|0x10|true|TRUE|[]|[[]]|[2, 3]|[[1, 2], 3]|{ a = 1 }|1979-05-27|''|'3..5'|'é'|'all'|\
                  'random'|'holes:0.5'|'frame:99999999999'|'2x3'|'z99999999999'|'n % 2 == 1'|'1..1e19'|\"\\u0000\"|'|“";
    let assignment = (select(Vec::from_iter(keys.split(' '))), select(Vec::from_iter(values.split('|'))));
    prop_oneof![
        8 => assignment.prop_map(|(key, value)| format!("{key} = {value}")),
        1 => select(&["[[tour]]", "[tour]", "[[count]]", "tour = 3", "[tour.n]"][..]).prop_map(String::from),
        1 => "\\PC{0,8}",
    ]
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_config_has_cases_or_is_refused_with_a_line(
        head in select(&["", "[[tour]]\nn = 4", "[[probability]]\nk = 2\nn = 3", "[[count]]"][..]),
        lines in prop::collection::vec(line(), 0..4),
    ) {
        match plan(&format!("{head}\n{}", lines.join("\n"))) {
            Ok(plan) => prop_assert!(plan.cases().count() > 0),
            Err(error) => prop_assert!(error.0.contains("sweep.toml:"), "{}", error),
        }
    }
}
