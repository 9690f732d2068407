use std::time::Duration;

use proptest::prelude::*;

use super::*;
use crate::board::strategies::{board_and_start, order, seeded};

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn rows_and_edges_are_the_moves_of_the_task(
        (board, start) in board_and_start(1..=14, 1..=14), order in order(), closed: bool,
    ) {
        let (task, budget) = (Task { order, ..Task::tour(&board, start, closed) }, &mut Budget::new(Duration::from_secs(600)));
        let graph = Graph::in_move_order(&task, budget).unwrap();
        let numbered = Graph::new(&task, budget).unwrap().with_edges(budget).unwrap();
        prop_assert!(graph.vertices().map(|vertex| graph.square(vertex)).eq(board.squares()));
        for vertex in graph.vertices() {
            let row = graph.neighbours(vertex);
            prop_assert!(row.iter().map(|&to| graph.square(to)).eq(task.neighbours(graph.square(vertex))));
            prop_assert!(!graph.is_bipartite() || row.iter().all(|&to| graph.is_dark(to) != graph.is_dark(vertex)));
            let links = numbered.links(vertex).iter().filter(|link| Some(link.to) != numbered.hub());
            prop_assert_eq!(links.clone().count(), row.len());
            for link in links {
                prop_assert!(row.contains(&link.to));
                prop_assert_eq!(numbered.other_end(link.edge, vertex), link.to);
            }
        }
    }
}
