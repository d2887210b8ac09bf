//! Adding and removing the host's systems.

use throng_io::unknown_name;

use crate::core::check_name;
use crate::host::system::HostSystem;
use crate::{Chunk, Error, Result, Simulation, System};

impl Simulation {
    /// Has `work` called in every step for each chunk of agents, on any thread. A run stays reproducible if `work` reads
    /// and changes nothing but its chunk. An error that it returns comes as [`Event::Rejected`](crate::Event::Rejected).
    pub fn add_system(
        &mut self,
        system: System,
        work: impl Fn(&mut Chunk<'_>) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        check_name(
            "system",
            system.name,
            self.runtime.systems.iter().map(|other| other.system.name),
        )?;
        self.runtime.systems.push(HostSystem { system, work: Box::new(work) });
        Ok(())
    }

    /// Ends the system of that name.
    pub fn remove_system(&mut self, name: &str) -> Result<()> {
        let names = || self.runtime.systems.iter().map(|host| host.system.name);
        let index = names().position(|known| known == name);
        let index = index.ok_or_else(|| Error::invalid(unknown_name("system", name, names())))?;
        self.runtime.systems.remove(index);
        Ok(())
    }
}
