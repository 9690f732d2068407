//! Masks that could be read as another board, and masks past the limits.

use std::path::Path;

use crate::common::{Ran, Sandbox};

fn board(mask: impl AsRef<[u8]>, flags: &str) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("m", mask);
    sandbox.run(&format!("board m {flags}"))
}

#[test]
fn a_row_with_a_word_is_not_taken_for_a_title() {
    for (row, other, word) in [
        ("start,1,1,1", "1,1,0,1", "start"),
        ("hole,1,1,hole", "1,1,0,1", "hole"),
        ("hole;hole;hole;hole", "1;1;0;1", "hole"),
        ("#REF!,1,1,1", "1,1,0,1", "#REF!"),
        ("1,NA,1,1", "1,1,0,1", "NA"),
        ("1\tstart here\t1\t1", "1\t1\t0\t1", "start"),
        ("TRUE,TRUE,start,TRUE", "TRUE,TRUE,FALSE,TRUE", "start"),
        ("1.0 start 1.0 1.0", "1.0 1.0 0.0 1.0", "start"),
        ("| go | . | . | . |", "| . | . | # | . |", "go"),
        (". . . END", ". . # .", "END"),
        (". . . the end", ". . # .", "the"),
        ("start hole hole end", "1 1 0 1", "start"),
        (".start", "..", ".start"),
        ("...END", "..#.", "...END"),
        ("[\"start\", 1, 1, 1],", "[1, 1, 0, 1],", "start"),
    ] {
        for mask in [format!("{row}\n{other}\n{other}\n"), format!("{other}\n{other}\n{row}\n")] {
            for flags in ["", "--square-marks .1"] {
                let ran = board(&mask, flags);
                assert!(ran.code == Some(2) && ran.stderr.contains(&format!("`{word}`")), "{mask}{flags}{ran:?}");
            }
        }
    }
    board(",start,\nx,x,x\n,x,\n", "--square-marks x").exits(2).says("`start`");
    board("oooo\noooo\noooEND\n", "--square-marks o").exits(2).says("`oooEND`");
    for title in ["My board,,,", "Board of 4 squares", "Made by Ann, in May,,,"] {
        assert_eq!(board(format!("{title}\n1,1,1,0\n1,1,1,1\n"), "").exits(0).stdout, "...#\n....\n");
    }
}

#[test]
fn a_number_of_two_digits_is_not_taken_for_two_marks() {
    for mask in ["1 0 0 10\n12 0 0 0\n0 0 0 0\n", " 1  0 10\n    0  0\n", "10,11\n11,10\n", "0 0 10\n0 0 10\n"] {
        board(mask, "--square-marks 0123456789").exits(2).says("`10`");
    }
    board("10,11\n11,10\n", "").exits(2).says("`10`");
    board("00 00\n00 00\n", "--square-marks 0").exits(2).says("`00`");
    board("x x x\nx XX x\n  x x\n", "--square-marks x").exits(2).says("`XX`");
    for clues in ["1 2 3\n0 0 0\n0 0 0\n", "1 0 0\n2 0 0\n3 0 0\n"] {
        board(clues, "--square-marks 0123").exits(2).says("labels or squares");
    }
}

#[test]
fn a_raw_image_begins_where_its_header_ends() {
    for image in [&b"P4\n8 2#c\n\xff\xf0"[..], b"P4#a\n8#b\n2 \xff\xf0", b"P4\n8 2\n\xff\xf0\n"] {
        assert_eq!(board(image, "").exits(0).stdout, "........\n....####\n");
    }
    for image in [&b"P4\n8 2\n#c\n\xff\xf0"[..], b"P4\r\n8 2\r\n\xff\xf0", b"P4\n8 2\n\xff"] {
        board(image, "").exits(2).says("takes 2 bytes");
    }
}

#[test]
fn an_ambiguous_mask_is_refused_until_its_meaning_is_given() {
    let sparse = "000\n010\n000\n";
    board(sparse, "").exits(2).says("m --square-marks 1").says("m --square-marks 0");
    assert_eq!(board(sparse, "--square-marks 1").exits(0).stdout, "###\n#.#\n###\n");
    assert_eq!(board(sparse, "--square-marks 0").exits(0).stdout, "...\n.#.\n...\n");
    for flags in ["", "--square-marks ."] {
        board("..#\n...\n\n#..\n", flags).exits(2).says("line 3 is empty");
        board(". .  #\n. . .\n", flags).exits(2).says("all rows alike");
    }
    board("..#\n ...\n#..\n", "").exits(2).says("line 2: it has blanks");
    board("o o  o\no o o\n", "--square-marks o").exits(2).says("unevenly spaced");
}

#[test]
fn a_mask_past_a_limit_is_refused_with_that_limit() {
    for mask in [".\n".repeat(10_002_000), "[]".repeat(10_002_000), ".".repeat(10_002_000)] {
        board(mask, "").exits(2).says("limit of 10,000,000 squares along a side");
    }
    board("P4\n20000 20000\n", "").exits(2).says("limit of 256,000,000 places");
}

/// Release 0.1.0 wrote this folder. It read three of its masks with a warning, and dropped a row of the fourth.
#[test]
fn a_folder_opens_with_the_boards_that_it_was_run_on() {
    let sandbox = Sandbox::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/ambiguous-masks");
    assert!(sandbox.shell("cp -R \"$FIXTURE\"/. .").env("FIXTURE", fixture).status().unwrap().success());
    let rows = sandbox.rows("out/results.csv");
    for command in ["status out", "compare out", "report out", "export out --out cases.csv", "merge out --out merged"] {
        sandbox.ok(command);
    }
    let boards = |name| Vec::from_iter(sandbox.rows(name).iter().map(|row| row["case_id"].clone() + &row["squares"]));
    assert_eq!(boards("cases.csv"), boards("out/results.csv"));
    assert_eq!(sandbox.rows_without_last_square("merged/results.csv"), rows);
    for row in &rows {
        let shown = sandbox.ok(&format!("show merged {} --format json", row["case_id"])).json();
        assert_eq!(
            (shown["squares"].to_string(), &shown["status"]),
            (row["squares"].clone(), &(*row["status"]).into())
        );
    }

    sandbox.run("run sweep.toml --out out").exits(2).says("line 3 is empty");
    sandbox.write("masks/empty-line.txt", "...\n.#.\n...\n");
    sandbox.write("masks/indented.txt", "....\n....\n...#\n");
    sandbox.write("masks/word.csv", "1,1,1,1\n".repeat(3));
    sandbox.run("run sweep.toml --out out").exits(2).says("looks inverted");
    sandbox.write("sweep.toml", format!("square_marks = '.1'\n{}", sandbox.read("sweep.toml")));
    sandbox.ok("run sweep.toml --out out").says("nothing to run");
    assert_eq!(sandbox.rows_without_last_square("out/results.csv"), rows);
}
