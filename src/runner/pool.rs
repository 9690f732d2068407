//! The worker threads, and the gate at which large cases wait for memory.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::clock::watch_for_pauses;
use super::platform::{claim_cpus, pin_thread};

const TICK: Duration = Duration::from_millis(100);

pub(crate) struct Pool {
    threads: rayon::ThreadPool,
    pub gate: MemoryGate,
    pub is_pinned: bool,
    /// How many workers are pinned to a CPU that another run holds.
    pub contested: usize,
}

impl Pool {
    pub fn new(jobs: usize, memory: u64, pin: bool) -> io::Result<Self> {
        watch_for_pauses();
        let builder = rayon::ThreadPoolBuilder::new().num_threads(jobs).thread_name(|index| format!("worker-{index}"));
        // The stacks are large because users' solvers may recurse.
        let threads = builder.stack_size(32 << 20).build().map_err(io::Error::other)?;
        let mut contested = 0;
        if pin {
            let cpus = claim_cpus(jobs)?;
            let pinned = threads.broadcast(|worker| pin_thread(Some(cpus.numbers[worker.index()])));
            pinned.into_iter().collect::<io::Result<()>>()?;
            contested = cpus.contested;
        }
        Ok(Self { threads, gate: MemoryGate::new(memory, jobs), is_pinned: pin, contested })
    }

    pub fn jobs(&self) -> usize {
        self.threads.current_num_threads()
    }

    /// The bytes that all the running cases may use together.
    pub fn memory(&self) -> u64 {
        self.gate.limit
    }

    /// Runs `work` on every worker, with the worker's index. Meanwhile the calling thread calls `tick` ten times a
    /// second.
    pub fn broadcast(&self, work: impl Fn(usize) + Sync, mut tick: impl FnMut()) {
        // Nothing is sent: the channel closes when the last worker is done.
        let (working, workers) = mpsc::channel::<()>();
        self.threads.in_place_scope(|scope| {
            let work = &work;
            scope.spawn_broadcast(move |_, worker| {
                let _working = &working;
                work(worker.index());
            });
            while workers.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                tick();
            }
        });
    }

    /// Runs two closures side by side, if the pool has two workers.
    pub fn join<A: Send, B: Send>(&self, one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B + Send) -> (A, B) {
        self.threads.join(one, other)
    }
}

/// Cases up to this size pass without taking the lock.
const SMALL_BYTES: u64 = 1 << 20;

/// Keeps the running cases within the memory limit, by making large ones wait their turn.
pub(crate) struct MemoryGate {
    pub limit: u64,
    /// The bytes that a case may use without a permit. All the workers together can pass the limit by at most a
    /// sixteenth in this way.
    pub small: u64,
    queue: Mutex<Queue>,
    moved: Condvar,
}

/// Cases are admitted in the order of their tickets, so that a stream of middling cases cannot starve a large one.
#[derive(Default)]
struct Queue {
    in_use: u64,
    tickets: u64,
    serving: u64,
}

/// Memory that is given back on drop.
pub(crate) struct Permit<'a> {
    gate: &'a MemoryGate,
    bytes: u64,
}

impl MemoryGate {
    pub fn new(limit: u64, jobs: usize) -> Self {
        let small = SMALL_BYTES.min(limit / 16 / jobs as u64);
        Self { limit, small, queue: Mutex::default(), moved: Condvar::new() }
    }

    /// Waits until `bytes` are free, which must be within the limit. A small case needs no permit.
    pub fn admit(&self, bytes: u64) -> Option<Permit<'_>> {
        (bytes > self.small).then(|| {
            let mut queue = self.queue.lock();
            let ticket = queue.tickets;
            queue.tickets += 1;
            let must_wait = |queue: &mut Queue| queue.serving != ticket || bytes > self.limit - queue.in_use;
            self.moved.wait_while(&mut queue, must_wait);
            queue.in_use += bytes;
            queue.serving += 1;
            self.moved.notify_all();
            Permit { gate: self, bytes }
        })
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.gate.queue.lock().in_use -= self.bytes;
        self.gate.moved.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;
    use std::sync::atomic::Ordering::SeqCst;

    use super::*;

    #[test]
    fn admitted_cases_never_pass_the_limit_together() {
        let (gate, held) = (MemoryGate::new(100, 4), AtomicU64::new(0));
        std::thread::scope(|scope| {
            for bytes in [100, 60, 45, 30] {
                let (gate, held) = (&gate, &held);
                scope.spawn(move || {
                    for _ in 0..200 {
                        let _permit = gate.admit(bytes);
                        let together = held.fetch_add(bytes, SeqCst) + bytes;
                        std::thread::yield_now();
                        held.fetch_sub(bytes, SeqCst);
                        assert!(together <= 100);
                    }
                });
            }
        });
    }
}
