use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::board::strategies::{board_and_start, order, seeded};

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn rows_and_edges_are_the_moves_of_the_task(
        (board, start) in board_and_start(1..=14, 1..=14), order in order(), closed: bool,
        piece in select(&["knight", "wazir", "king", "camel", "antelope", "fiveleaper", "2:17"][..]),
    ) {
        let (piece, budget) = (piece.parse().unwrap(), &mut Budget::new(Duration::from_secs(600)));
        let task = Task { order, ..Task::tour(&board, start, closed).with_piece(&piece) };
        let graph = Graph::in_move_order(&task, budget).unwrap();
        let numbered = Graph::new(&task, budget).unwrap().with_edges(budget).unwrap();
        prop_assert!(graph.vertices().map(|vertex| graph.square(vertex)).eq(board.squares()));
        for vertex in graph.vertices() {
            let row = graph.neighbours(vertex);
            prop_assert!(row.iter().map(|&to| graph.square(to)).eq(task.neighbours(graph.square(vertex))));
            prop_assert!(!graph.is_bipartite() || row.iter().all(|&to| graph.is_dark(to) != graph.is_dark(vertex)));
            let links = numbered.links(vertex).iter().filter(|link| !numbered.is_hub(link.to));
            prop_assert_eq!(links.clone().count(), row.len());
            for link in links {
                prop_assert!(row.contains(&link.to));
                prop_assert_eq!(numbered.other_end(link.edge, vertex), link.to);
            }
        }
    }
}
