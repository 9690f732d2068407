//! A file's lines in blocks, which several threads prepare side by side.

use std::io::{self, Read};

use crate::turns::{Turn, in_turns};

/// Smaller blocks make the threads wake one another more often, and larger ones leave the cache with their parsed rows.
const BLOCK_BYTES: u64 = 512 << 10;

/// Calls `work` with each block of whole lines. Only the last block may lack its last line end.
///
/// The blocks get at `state` in the order of the file, and none does after one has failed.
pub(super) fn read_in_blocks<T: Send, E: Send>(
    source: impl Read + Send,
    bytes: u64,
    state: T,
    work: impl Fn(io::Result<&[u8]>, Turn<T, E>) + Sync,
) -> Result<T, E> {
    let mut cutter = Cutter { source, rest: Vec::new(), has_failed: false };
    let (blocks, cut) = (bytes.div_ceil(BLOCK_BYTES) as usize, |block: &mut _| cutter.cut(block));
    in_turns(blocks, state, Vec::new, cut, |block, read, turn| work(read.map(|()| &block[..]), turn))
}

struct Cutter<R> {
    source: R,
    /// The start of a line that the last block did not end.
    rest: Vec<u8>,
    has_failed: bool,
}

impl<R: Read> Cutter<R> {
    /// Fills `block` with the next one, if there is one.
    fn cut(&mut self, block: &mut Vec<u8>) -> Option<io::Result<()>> {
        if self.has_failed {
            return None;
        }
        let read = self.fill(block);
        self.has_failed = read.is_err();
        (self.has_failed || !block.is_empty()).then_some(read)
    }

    fn fill(&mut self, block: &mut Vec<u8>) -> io::Result<()> {
        block.clear();
        block.append(&mut self.rest);
        loop {
            let searched = block.len();
            block.reserve(BLOCK_BYTES as usize);
            if self.source.by_ref().take(BLOCK_BYTES).read_to_end(block)? == 0 {
                return Ok(());
            }
            if let Some(last_break) = memchr::memrchr(b'\n', &block[searched..]) {
                self.rest.extend(block.drain(searched + last_break + 1..));
                return Ok(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines() -> Vec<u8> {
        let long = "x".repeat(3 * BLOCK_BYTES as usize);
        (0..800_000).map(|number| format!("{number}\n")).chain([long, "\nlast".into()]).collect::<String>().into()
    }

    #[test]
    fn blocks_hold_whole_lines_and_come_in_order() {
        let text = lines();
        let blocks = read_in_blocks(&text[..], text.len() as u64, Vec::new(), |block, turn: Turn<_, ()>| {
            turn.take(|blocks| {
                blocks.push(block.unwrap().to_vec());
                Ok(())
            });
        });
        let blocks = blocks.unwrap();
        assert!(blocks.len() > 5 && blocks[..blocks.len() - 1].iter().all(|block| block.ends_with(b"\n")));
        assert_eq!(blocks.concat(), text);
    }

    #[test]
    fn the_first_failure_ends_the_reading() {
        let text = lines();
        let failure = read_in_blocks(&text[..], text.len() as u64, 0, |_, turn| {
            turn.take(|taken| {
                *taken += 1;
                if *taken >= 3 { Err(*taken) } else { Ok(()) }
            });
        });
        assert_eq!(failure, Err(3));
    }
}
