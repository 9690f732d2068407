//! A list of squares: pairs of a row and a column, or chess notation.

use super::{Coordinates, Reading, is_move, square};
use crate::board::Board;
use crate::case::Task;

pub(super) fn readings(text: &str, task: &Task) -> impl Iterator<Item = Reading> {
    // Any text may have a few lines with two numbers, or a few words such as `x1`.
    let is_path = |places: &Vec<Coordinates>| {
        let is_long = 2 * places.len() as u64 >= task.board.square_count();
        let from_one = |place: Coordinates| place.map(|number| number.saturating_sub(1));
        let has_move = |pair: &[Coordinates]| {
            is_move(pair[0], pair[1], task) || is_move(from_one(pair[0]), from_one(pair[1]), task)
        };
        is_long || places.windows(2).any(has_move)
    };
    let has_squares = |places: &Vec<Coordinates>| places.iter().all(|&place| square(place, task.board).is_some());
    let chess = Some(chess_squares(text, task.board)).filter(|places| has_squares(places) || is_path(places));
    let bare = [pairs_by_line(text), joined_pairs(text)].into_iter().filter(is_path);
    let pairs = Vec::from_iter([bracketed_pairs(text)].into_iter().chain(bare));
    let from_one = |pairs: &Vec<Coordinates>| {
        Vec::from_iter(pairs.iter().map(|place| place.map(|number| number.saturating_sub(1))))
    };
    let lists = chess.into_iter().chain(Vec::from_iter(pairs.iter().map(from_one))).chain(pairs).map(join_moves);
    lists.flat_map(move |places| stretches(&places, task)).map(|places| Reading { places, flaw: None })
}

/// In a list of moves, as `a1-b3 b3-c5`, each begins where the last ended.
fn join_moves(mut places: Vec<Coordinates>) -> Vec<Coordinates> {
    if places.len() > 3 && places[1..].chunks_exact(2).all(|pair| pair[0] == pair[1]) {
        places.dedup();
    }
    places
}

/// The parts of a list that may be the tour, since other text may name squares too: its start, or the board's size.
fn stretches(places: &[Coordinates], task: &Task) -> Vec<Vec<Coordinates>> {
    let squares = task.board.square_count() as usize;
    let (mut stretches, mut passed) = (Vec::new(), 0);
    let mut first_move = None;
    for chain in places.chunk_by(|&from, &to| is_move(from, to, task)) {
        if let Some(spare @ 0..=2) = chain.len().checked_sub(squares) {
            // A square too many is a fault, unless it closes the tour or is one of the tour's ends named again.
            let is_end = |extra: &Coordinates, tour: &[Coordinates]| [tour[0], tour[squares - 1]].contains(extra);
            let tours = (0..=spare).map(|skipped| (skipped, &chain[skipped..][..squares]));
            let tours = tours.filter(|&(skipped, tour)| {
                chain[..skipped].iter().chain(&chain[skipped + squares..]).all(|extra| is_end(extra, tour))
            });
            stretches.extend(tours.map(|(_, tour)| tour.to_vec()));
        }
        first_move = first_move.or((chain.len() > 1).then_some(passed));
        passed += chain.len();
    }
    // If all its squares are needed, a bad first move is part of the path.
    let begins = first_move.filter(|_| places.len() > squares).unwrap_or(0);
    stretches.push(places[begins..].to_vec());
    stretches
}

fn pair(text: &str) -> Option<Coordinates> {
    // A number may have a name, as in `row=0` or `"x": 0`.
    let is_name = |word: &&str| word.ends_with([':', '=']);
    let words = text.split([',', ';', '/', ' ', '\t']).flat_map(|word| word.split_inclusive([':', '=']));
    let mut numbers = words.filter(|word| !word.is_empty() && !is_name(word)).map(|word| word.trim().parse().ok());
    let place = [numbers.next()??, numbers.next()??];
    numbers.next().is_none().then_some(place)
}

/// As in `(0, 0)` or `[1,2]`.
fn bracketed_pairs(text: &str) -> Vec<Coordinates> {
    let insides = text.split(['(', '[', '{', '<']).skip(1).filter_map(|rest| rest.split_once([')', ']', '}', '>']));
    insides.filter_map(|(inside, _)| pair(&inside.replace(['\n', '\r'], " "))).collect()
}

/// A square on each line, perhaps after its move number.
fn pairs_by_line(text: &str) -> Vec<Coordinates> {
    let place = |line: &str| {
        let words = line.split(|letter: char| !letter.is_ascii_digit() && letter != '-');
        match Vec::from_iter(words.filter_map(|word| word.parse().ok()))[..] {
            [row, col] | [_, row, col] => Some([row, col]),
            _ => None,
        }
    };
    text.lines().filter_map(place).collect()
}

/// As in `0,0 1,2`, `1/1 2/3` or `0,0 -> 1,2`.
fn joined_pairs(text: &str) -> Vec<Coordinates> {
    let text = text.replace("->", " ").replace(", ", ",");
    text.split(|letter: char| !letter.is_ascii_digit() && !",/".contains(letter)).filter_map(pair).collect()
}

/// As in `a1 -> b3` or `1. Na1 2. Nb3`, where a1 is at the bottom left.
fn chess_squares(text: &str, board: &Board) -> Vec<Coordinates> {
    let place = |word: &str| {
        let (letters, rank) = word.split_at(word.find(|letter: char| letter.is_ascii_digit())?);
        let file = match letters.as_bytes() {
            [file] | [b'N' | b'S' | b'K', file] => file.to_ascii_lowercase(),
            _ => return None,
        };
        Some([i64::from(board.rows()) - i64::from(rank.parse::<u32>().ok()?), i64::from(file - b'a')])
    };
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter_map(place).collect()
}
