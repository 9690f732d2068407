//! The names and sizes of the stored walks.

/// The name of a stored walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BlockId {
    /// A closed tour of so many rows and columns, from the top left corner.
    Cycle(u8, u8),
    /// An open tour of so many rows and columns, from a row and a column.
    Path(u8, u8, u8, u8),
    /// A way from one end of `STORED_PORT` to the other, through the tile of so many rows to its right.
    /// With four rows it covers half of that tile, and its mirror image from the bottom corner covers the rest.
    Detour(u8),
}

/// How an arm lengthens a core.
pub(super) struct ArmGrowth {
    /// The shortest core that grows.
    pub shortest_core: u32,
    pub tile_length: u32,
}

/// The growth along an arm of this breadth.
pub(super) fn growth(breadth: u32) -> ArmGrowth {
    match breadth {
        3 => ArmGrowth { shortest_core: 9, tile_length: 4 },
        4 => ArmGrowth { shortest_core: 5, tile_length: 3 },
        _ => ArmGrowth { shortest_core: 6, tile_length: 6 },
    }
}
