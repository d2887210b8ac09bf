//! The sandbox. A VM holds a script's frozen top level and nothing else, so any VM can serve any call.

mod convert;
mod define;
mod freeze;
mod journal;
mod library;
mod meter;
mod rewrite;
mod tokens;
mod vm;

use std::sync::{Mutex, MutexGuard, PoisonError};

use self::journal::Journal;
use self::meter::Overrun;
use self::vm::{Code, Vm};
use super::definitions::Definitions;
use super::{CallError, Host, Limits, ScriptValue};
use crate::Result;

pub(super) struct Program {
    code: Code,
    idle: Mutex<Vec<Vm>>,
}

impl Program {
    pub(super) fn compile(text: &str) -> Result<(Self, Definitions)> {
        let code = Code::compile(text)?;
        let (vm, definitions) = Vm::new(&code)?;
        Ok((Self { code, idle: Mutex::new(vec![vm]) }, definitions))
    }

    /// A closure that calls the script's functions by index. It holds one VM until it is dropped.
    pub(super) fn runner(
        &self,
        limits: Limits,
    ) -> impl FnMut(usize, &ScriptValue, &mut dyn Host) -> Result<ScriptValue, CallError> {
        let mut lease = VmLease { program: self, vm: self.idle().pop() };
        move |function, argument, host| lease.run(function, argument, limits, host)
    }

    pub(super) fn release_scratch(&self) {
        *self.idle() = Vec::new();
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Vm>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct VmLease<'a> {
    program: &'a Program,
    vm: Option<Vm>,
}

impl VmLease<'_> {
    /// Where a used VM runs out of memory depends on what it ran before. So it gets only half of the limit,
    /// and a call that needs more is run again in a new VM, whose verdict is always the same. The journal
    /// answers for the host up to where the first run ended, so that nothing is done twice.
    fn run(
        &mut self,
        function: usize,
        argument: &ScriptValue,
        limits: Limits,
        host: &mut dyn Host,
    ) -> Result<ScriptValue, CallError> {
        let (journal, half) =
            (&mut Journal::new(host), Limits { memory: limits.memory / 2, ..limits });
        let mut done = self.vm()?.run(function, argument, half, journal);
        if matches!(done, Err((_, Some(Overrun::Memory | Overrun::Depth)))) {
            self.vm = None;
            done = self.vm()?.run(function, argument, limits, journal);
        }
        done.map_err(|(error, overrun)| CallError { error, is_overrun: overrun.is_some() })
    }

    fn vm(&mut self) -> Result<&mut Vm, CallError> {
        match &mut self.vm {
            Some(vm) => Ok(vm),
            none => match Vm::new(&self.program.code) {
                Ok((vm, _)) => Ok(none.insert(vm)),
                Err(error) => Err(CallError { error, is_overrun: true }),
            },
        }
    }
}

impl Drop for VmLease<'_> {
    fn drop(&mut self) {
        self.program.idle().extend(self.vm.take());
    }
}
