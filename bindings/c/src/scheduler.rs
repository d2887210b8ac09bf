//! The host's job system in place of a simulation's own threads.

use throng::Executor;

use crate::ThrongResult;
use crate::failure::{Failure, guard};
use crate::pointers::{In, User};

/// The work that a scheduler is given. Any thread may use it until the scheduler returns.
pub struct ThrongJob<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    tasks: usize,
}

/// Calls `throng_job_run` once for each task below `tasks`, on any threads and in any order, and returns
/// when all those calls have. It is called several times in a step, on the thread that steps.
///
/// There are no more tasks than the settings' `threads`. They share out the work among themselves and
/// never wait for one another, so the calling thread may run some or all of them.
pub type ThrongScheduler = Option<extern "C" fn(user: User, job: &ThrongJob, tasks: u32)>;

pub(crate) struct HostScheduler {
    pub(crate) run: extern "C" fn(User, &ThrongJob, u32),
    pub(crate) user: User,
    pub(crate) workers: usize,
}

impl Executor for HostScheduler {
    fn workers(&self) -> usize {
        self.workers
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        (self.run)(self.user, &ThrongJob { task, tasks }, tasks as u32);
    }
}

/// Runs one task of a job.
#[unsafe(no_mangle)]
pub extern "C" fn throng_job_run(job: In<ThrongJob>, task: u32) -> ThrongResult {
    guard(|| {
        let ThrongJob { task: run, tasks } = *job.get("job")?;
        if task as usize >= tasks {
            return Err(Failure::invalid(format_args!(
                "`task` is {task}, but the job has {tasks}"
            )));
        }
        run(task as usize);
        Ok(())
    })
}
