//! A file's lines in blocks, which several threads prepare side by side and then hand in one after another.

use std::io::{self, Read};
use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// Small enough that a block and its parsed rows stay in a core's own cache.
const BLOCK_BYTES: u64 = 128 << 10;
/// Handing in takes about a quarter of the work, so more threads would only wait.
const MOST_THREADS: usize = 4;

/// Calls `work` with each block of whole lines. Only the last block may lack its last line end.
///
/// The blocks get at `state` in the order of the file, and none does after one has failed.
pub(super) fn read_in_blocks<T: Send, E: Send>(
    source: impl Read + Send,
    bytes: u64,
    state: T,
    work: impl Fn(io::Result<&[u8]>, Turn<T, E>) + Sync,
) -> Result<T, E> {
    let cutter = Mutex::new(Cutter { source, rest: Vec::new(), blocks: 0, has_failed: false });
    let queue = Queue { desk: Mutex::new(Desk { serving: 0, state: Ok(state) }), moved: Condvar::new() };
    let take_blocks = || {
        let mut block = Vec::new();
        while hold(&queue.desk).state.is_ok() {
            let Some((number, read)) = hold(&cutter).cut(&mut block) else { return };
            work(read.map(|()| &block[..]), Turn { number, queue: &queue });
        }
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let threads = cores.min(MOST_THREADS).min(bytes.div_ceil(BLOCK_BYTES) as usize);
    thread::scope(|scope| {
        for _ in 1..threads {
            // If the system refuses a thread, the others do its share.
            thread::Builder::new().spawn_scoped(scope, take_blocks).ok();
        }
        take_blocks();
    });
    queue.desk.into_inner().unwrap_or_else(PoisonError::into_inner).state
}

fn hold<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Cutter<R> {
    source: R,
    /// The start of a line that the last block did not end.
    rest: Vec<u8>,
    blocks: u64,
    has_failed: bool,
}

impl<R: Read> Cutter<R> {
    /// Fills `block` with the next one, and gives its number.
    fn cut(&mut self, block: &mut Vec<u8>) -> Option<(u64, io::Result<()>)> {
        if self.has_failed {
            return None;
        }
        let read = self.fill(block);
        self.has_failed = read.is_err();
        if block.is_empty() && read.is_ok() {
            return None;
        }
        self.blocks += 1;
        Some((self.blocks - 1, read))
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

struct Queue<T, E> {
    desk: Mutex<Desk<T, E>>,
    moved: Condvar,
}

struct Desk<T, E> {
    /// The number of the block whose turn it is.
    serving: u64,
    state: Result<T, E>,
}

/// A block's place in the queue. Dropping it lets the next one through, so that a panic leaves no thread waiting.
pub(super) struct Turn<'a, T, E> {
    number: u64,
    queue: &'a Queue<T, E>,
}

impl<T, E> Turn<'_, T, E> {
    /// Waits for the blocks before this one, and then acts on the state.
    pub fn take(self, act: impl FnOnce(&mut T) -> Result<(), E>) {
        let mut desk = self.wait();
        if let Ok(Err(failure)) = desk.state.as_mut().map(act) {
            desk.state = Err(failure);
        }
    }

    fn wait(&self) -> MutexGuard<'_, Desk<T, E>> {
        let waited = self.queue.moved.wait_while(hold(&self.queue.desk), |desk| desk.serving != self.number);
        waited.unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T, E> Drop for Turn<'_, T, E> {
    fn drop(&mut self) {
        self.wait().serving += 1;
        self.queue.moved.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines() -> Vec<u8> {
        let long = "x".repeat(3 * BLOCK_BYTES as usize);
        (0..200_000).map(|number| format!("{number}\n")).chain([long, "\nlast".into()]).collect::<String>().into()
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
