//! The end of a search as a graph of up to 64 squares, whose sets of squares are words.

use super::cells::Grid;

/// While a region is gathered, its cells hold this plus their number in it, which is below any other cell.
const NUMBERED: i8 = i8::MIN;

/// The last squares of a path, and every unvisited square that can be reached from them.
pub(super) struct Region {
    cells: [u32; 64],
    len: usize,
    /// The squares a move from each.
    pub neighbours: [u64; 64],
    /// The length of the path up to the earliest square of it that is in the region.
    /// The search stays in the region until it takes that square back.
    pub depth: usize,
}

impl Region {
    /// Goes back along the path as far as 64 squares allow, if they allow for its last square.
    pub fn gather<const MOVES: usize>(
        grid: &mut impl Grid<MOVES>,
        path: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator,
    ) -> Option<Self> {
        let mut builder =
            RegionBuilder { region: Self { cells: [0; 64], len: 0, neighbours: [0; 64], depth: 0 }, values: [0; 64] };
        let (mut len, mut depth) = (0, 0);
        for (place, cell) in path.enumerate().rev() {
            if builder.flood(grid, cell).is_none() {
                break;
            }
            (len, depth) = (builder.region.len, place + 1);
        }
        let RegionBuilder { region, values } = builder;
        for (&cell, value) in region.cells[..region.len].iter().zip(values) {
            grid.cells_mut()[cell as usize] = value;
        }
        (len > 0).then_some(Self { len, depth, ..region })
    }

    /// The length of the longest path that the search could make in the region.
    pub fn longest_path(&self) -> usize {
        self.depth - 1 + self.len
    }

    /// The squares whose cells pass a test.
    #[inline]
    pub fn squares(&self, test: impl Fn(usize) -> bool) -> u64 {
        self.cells[..self.len].iter().rev().fold(0, |set, &cell| set << 1 | u64::from(test(cell as usize)))
    }

    /// The squares a move from a cell of the region.
    #[inline]
    pub fn around(&self, cell: usize) -> u64 {
        let number = self.cells.iter().position(|&other| other as usize == cell);
        self.neighbours[number.expect("the search stays in the region")]
    }
}

struct RegionBuilder {
    region: Region,
    /// What the region's cells held before they were numbered.
    values: [i8; 64],
}

impl RegionBuilder {
    /// Adds a cell and the unvisited squares that it leads to, unless they are too many.
    fn flood<const MOVES: usize>(&mut self, grid: &mut impl Grid<MOVES>, cell: usize) -> Option<()> {
        let mut from = self.add(grid, cell)?;
        while from < self.region.len {
            for cell in grid.around(self.region.cells[from] as usize) {
                let to = match grid.cells()[cell] {
                    -64..=0 => continue,
                    1.. => self.add(grid, cell)?,
                    numbered => (numbered - NUMBERED) as usize,
                };
                self.region.neighbours[from] |= 1 << to;
                self.region.neighbours[to] |= 1 << from;
            }
            from += 1;
        }
        Some(())
    }

    fn add<const MOVES: usize>(&mut self, grid: &mut impl Grid<MOVES>, cell: usize) -> Option<usize> {
        let number = self.region.len;
        *self.region.cells.get_mut(number)? = cell as u32;
        self.values[number] = grid.cells()[cell];
        grid.cells_mut()[cell] = NUMBERED + number as i8;
        self.region.len += 1;
        Some(number)
    }
}
