//! Every chunk of every job runs exactly once, whatever the executor.

use std::sync::{Barrier, Mutex};
use std::thread;

use throng_jobs::*;

const LARGE: usize = 1 << 30;

fn rayon(workers: usize) -> Box<dyn Executor> {
    Box::new(RayonExecutor::new(workers).unwrap())
}

#[test]
fn jobs_of_a_phase_cover_their_chunks_once() {
    for executor in [rayon(2), rayon(7), Box::new(SerialExecutor), Box::new(ReverseExecutor)] {
        let mut scheduler = Scheduler::new(executor);
        let (mut first, mut second) = (vec![0; 1000], vec![0; 10]);
        let mut phase = scheduler.phase("both");
        phase.job("first", LARGE, first.chunks_mut(7), |chunk, arena| {
            let ones = arena.alloc_slice_fill_copy(chunk.len(), 1);
            chunk.iter_mut().zip(ones).for_each(|(item, one)| *item += *one);
        });
        phase.job("unused", 0, [(); 0], |(), _| unreachable!());
        let mut rest = &mut second[..];
        let pieces = [1, 0, 3, 6].map(|length| take_front(&mut rest, length));
        phase.job("second", 0, pieces, |chunk, _| chunk.fill(chunk.len()));
        phase.run();

        assert_eq!(first, [1; 1000]);
        assert_eq!(second, [1, 3, 3, 3, 6, 6, 6, 6, 6, 6]);
        let mut times = Default::default();
        scheduler.swap_stage_times(&mut times);
        let names: Vec<_> = times.as_slice().iter().map(|s| s.0).collect();
        assert_eq!(names, ["first", "second"]);
    }
}

#[test]
fn any_number_of_workers_runs_any_number_of_tasks_once() {
    for executor in [rayon(2), rayon(5), rayon(40)] {
        for count in [0, 1, 2, 4, 31, 33, 41, 1000] {
            let done = Mutex::new(Vec::new());
            executor.run(count, &|index, _| done.lock().unwrap().push(index));
            let mut done = done.into_inner().unwrap();
            done.sort_unstable();
            assert_eq!(done, Vec::from_iter(0..count));
        }
    }
}

#[test]
fn the_tasks_of_a_worker_that_is_held_up_go_to_another() {
    // Tasks 0 and 1 are in one worker's range, and each waits for the other.
    let (both, workers) = (Barrier::new(2), Mutex::new(Vec::new()));
    rayon(2).run(100, &|index, worker| {
        if index < 2 {
            both.wait();
            workers.lock().unwrap().push(worker);
        }
    });
    let workers = workers.into_inner().unwrap();
    assert_ne!(workers[0], workers[1]);
}

#[test]
fn the_reverse_executor_reverses_even_small_phases() {
    let order = Mutex::new(Vec::new());
    let mut scheduler = Scheduler::new(Box::new(ReverseExecutor));
    let mut phase = scheduler.phase("phase");
    phase.job("job", 0, 0..4, |index, _| order.lock().unwrap().push(index));
    phase.run();
    assert_eq!(*order.lock().unwrap(), [3, 2, 1, 0]);
}

#[test]
fn large_phases_use_every_worker_and_small_ones_only_the_caller() {
    let mut scheduler = Scheduler::new(rayon(3));
    let (all_running, threads) = (Barrier::new(3), Mutex::new(std::collections::HashSet::new()));
    let mut phase = scheduler.phase("large");
    phase.job("meet", LARGE, 0..3, |_, _| {
        all_running.wait();
        threads.lock().unwrap().insert(thread::current().id());
    });
    phase.run();
    assert_eq!(threads.lock().unwrap().len(), 3);

    let caller = thread::current().id();
    let mut phase = scheduler.phase("small");
    phase.job("stay", 10, 0..1000, |_, _| assert_eq!(thread::current().id(), caller));
    phase.run();
}

#[test]
fn a_mailbox_keeps_the_order_of_each_sender() {
    let mailbox = Mailbox::default();
    thread::scope(|scope| {
        for name in 0..3 {
            let sender = mailbox.sender();
            scope.spawn(move || (0..100).for_each(|n| sender.send((name, n)).unwrap()));
        }
    });
    let messages = mailbox.take_waiting();
    for name in 0..3 {
        assert!(messages.iter().filter(|m| m.0 == name).map(|m| m.1).eq(0..100));
    }
    let sender = mailbox.sender();
    drop(mailbox);
    assert_eq!(sender.send((0, 0)), Err((0, 0)));
}
