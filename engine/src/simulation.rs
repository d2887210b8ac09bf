//! The public face of the engine: making a simulation, changing it and stepping it.

use std::fmt;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use throng_jobs::{Mailbox, Scheduler};

use crate::remote::Command;
use crate::saves::{Call, Journalled};
use crate::state::State;
use crate::tick::{self, Runtime};
use crate::{
    Agent, AgentId, Crowd, CrowdId, Error, ErrorKind, Event, Exit, ExitId, Formation, Gauge,
    GaugeId, GroupId, Map, Obstacle, ObstacleId, Place, Remote, Result, Routing, Scatter, Settings,
    Simd, Source, SourceId, StepReport,
};

/// A world of agents. A call that returns an error has changed nothing.
pub struct Simulation {
    pub(crate) state: Journalled,
    pub(crate) runtime: Runtime,
    /// Why a step broke off, which leaves the state unfit for another.
    pub(crate) failure: Option<Error>,
    /// Shared with its snapshots, to tell them from those of others.
    pub(crate) identity: Arc<()>,
    simd: Simd,
    remote: Remote,
}

impl Simulation {
    /// A world without agents.
    pub fn new(settings: Settings) -> Result<Self> {
        let state = State::new(&settings)?;
        let (simd, set) = settings.simd.resolve()?;
        let mailbox = Mailbox::default();
        let remote = Remote::new(&mailbox);
        let runtime = Runtime {
            scheduler: Scheduler::new(settings.start_executor()?),
            set,
            scratch: Default::default(),
            mailbox,
            systems: Vec::new(),
            events: Vec::new(),
            report: StepReport::default(),
        };
        Ok(Self {
            state: Journalled::new(state),
            runtime,
            failure: None,
            identity: Arc::default(),
            simd,
            remote,
        })
    }

    /// Adds an exit. Add exits before the crowds that leave by them.
    pub fn add_exit(&mut self, exit: Exit) -> Result<ExitId> {
        self.state.add_exit(&exit)
    }

    /// Adds a gauge, which [`Self::readings`] reports on.
    pub fn add_gauge(&mut self, gauge: Gauge) -> Result<GaugeId> {
        self.state.add_gauge(&gauge)
    }

    /// Adds a crowd that has no agents yet.
    pub fn add_crowd(&mut self, crowd: Crowd) -> Result<CrowdId> {
        self.state.add_crowd(&crowd)
    }

    /// Adds one agent to a crowd.
    pub fn spawn(&mut self, crowd: CrowdId, agent: Agent) -> Result<AgentId> {
        Ok(self.state.logged(|| Call::Spawn(crowd, vec![agent.clone()])).spawn(
            crowd,
            &[agent],
            |_, error| error,
        )?[0])
    }

    /// Adds all of `agents` to a crowd, or on an error none. The ids are in the same order.
    pub fn spawn_batch(
        &mut self,
        crowd: CrowdId,
        agents: impl IntoIterator<Item = Agent>,
    ) -> Result<Vec<AgentId>> {
        let agents: Vec<Agent> = agents.into_iter().collect();
        self.state.logged(|| Call::Spawn(crowd, agents.clone())).spawn(
            crowd,
            &agents,
            |index, error| error.about(format_args!("item {index} of the batch")),
        )
    }

    /// Adds agents to a crowd at random free spots. It is an error if they do not all fit.
    pub fn scatter(&mut self, crowd: CrowdId, scatter: Scatter) -> Result<Vec<AgentId>> {
        self.state.logged(|| Call::Scatter(crowd, scatter.clone())).scatter(crowd, &scatter)
    }

    /// Has agents come into a crowd over time, each with an [`Event::Entered`].
    pub fn add_source(&mut self, crowd: CrowdId, source: Source) -> Result<SourceId> {
        self.state.add_source(crowd, &source)
    }

    /// Has the rest of `members`, who are 2 to 256 in all, follow the first. They leave any groups that
    /// they were in.
    ///
    /// Orders go to the leader; one to a follower takes it out of the group. If the leader is despawned,
    /// another takes over with its goal. A group ends when fewer than two are left.
    pub fn form_group(&mut self, members: &[AgentId], formation: Formation) -> Result<GroupId> {
        self.state
            .logged(|| Call::FormGroup(members.to_vec(), formation))
            .form_group(members, formation)
    }

    /// Has a group take up another formation.
    pub fn set_formation(&mut self, group: GroupId, formation: Formation) -> Result<()> {
        self.state.logged(|| Call::SetFormation(group, formation)).set_formation(group, formation)
    }

    /// Ends a group. Its leader keeps its order, and the followers stop.
    pub fn disband(&mut self, group: GroupId) -> Result<()> {
        self.state.logged(|| Call::Disband(group)).disband(group)
    }

    /// Removes an agent.
    pub fn despawn(&mut self, agent: AgentId) -> Result<()> {
        self.despawn_batch(&[agent])
    }

    /// Removes all of `agents`, or on an error none. An id may be given more than once.
    pub fn despawn_batch(&mut self, agents: &[AgentId]) -> Result<()> {
        agents.iter().try_for_each(|&agent| self.state.slots.locate(agent).map(drop))?;
        let state = self.state.logged(|| Call::Despawn(agents.to_vec()));
        for &agent in agents {
            if state.slots.find(agent).is_some() {
                state.despawn(agent)?;
            }
        }
        Ok(())
    }

    /// Sends an agent to `goal`, by a path if there is a map. Repeating the order that it has
    /// costs nothing and gives no new event, and a goal near the last keeps the path. A goal in a wall
    /// is not an error but unreachable.
    pub fn move_to(&mut self, agent: AgentId, goal: impl Into<Place>) -> Result<()> {
        let goal = Some(goal.into());
        self.state.logged(|| Call::Order(agent, goal)).order(agent, goal)
    }

    /// Gives all of `orders`, or on an error none. For many it is far faster than [`Self::move_to`].
    pub fn move_to_batch(
        &mut self,
        orders: impl IntoIterator<Item = (AgentId, impl Into<Place>)>,
    ) -> Result<()> {
        let given: Vec<_> = orders.into_iter().map(|(agent, goal)| (agent, goal.into())).collect();
        let mut orders = Vec::with_capacity(given.len());
        for (index, &(agent, goal)) in given.iter().enumerate() {
            let order = self.state.check_order(agent, Some(goal));
            orders.push(
                order.map_err(|error| error.about(format_args!("item {index} of the batch")))?,
            );
        }
        self.state.logged(|| Call::MoveTo(given)).order_all(&orders);
        Ok(())
    }

    /// Ends an agent's order. It stands, and makes way for others.
    pub fn stop(&mut self, agent: AgentId) -> Result<()> {
        self.state.logged(|| Call::Order(agent, None)).order(agent, None)
    }

    /// Puts an agent at a walkable place, at rest and off any link. It keeps its order.
    pub fn teleport(&mut self, agent: AgentId, place: impl Into<Place>) -> Result<()> {
        let place = place.into();
        self.state.logged(|| Call::Teleport(agent, place)).teleport(agent, place)
    }

    /// Has a [kinematic](crate::Model::Kinematic) body, such as a player, go straight to a walkable place
    /// in the next step, whatever its speed and order, and whatever is in between. Others foresee its
    /// motion and make way, which they cannot for [`Self::teleport`].
    pub fn drive(&mut self, agent: AgentId, place: impl Into<Place>) -> Result<()> {
        let place = place.into();
        self.state.logged(|| Call::Drive(agent, place)).drive(agent, place)
    }

    /// Sets whom an agent's behaviours mean by [`Target::Agent`](crate::Target::Agent). With `None`, or
    /// once that agent is gone, it is the nearest that it sees.
    pub fn set_target(&mut self, agent: AgentId, target: Option<AgentId>) -> Result<()> {
        self.state.logged(|| Call::SetTarget(agent, target)).set_target(agent, target)
    }

    /// Changes the [panic](crate::SocialForce::panic) of a crowd that moves by social forces.
    pub fn set_panic(&mut self, crowd: CrowdId, panic: f32) -> Result<()> {
        self.state.logged(|| Call::SetPanic(crowd, panic)).set_panic(crowd, panic)
    }

    /// Gives an agent a routing in place of its crowd's, and a new path by it.
    pub fn set_routing(&mut self, agent: AgentId, routing: impl Into<Routing>) -> Result<()> {
        let routing = routing.into();
        self.state.logged(|| Call::SetRouting(agent, routing.clone())).set_routing(agent, &routing)
    }

    /// Adds an obstacle to the map. [`Self::map`] shows it at once, and agents heed it from the next
    /// step. Only those whose way it cuts search anew. Without a map it is an error.
    pub fn add_obstacle(&mut self, obstacle: Obstacle) -> Result<ObstacleId> {
        self.state.logged(|| Call::AddObstacle(obstacle.clone())).add_obstacle(&obstacle)
    }

    /// Removes an obstacle. Agents that it may have sent the long way round, or cut off, search anew.
    pub fn remove_obstacle(&mut self, obstacle: ObstacleId) -> Result<()> {
        self.state.logged(|| Call::RemoveObstacle(obstacle)).remove_obstacle(obstacle)
    }

    /// Opens or closes an obstacle, which acts like removing or adding it.
    pub fn set_open(&mut self, obstacle: ObstacleId, open: bool) -> Result<()> {
        self.state.logged(|| Call::SetOpen(obstacle, open)).set_open(obstacle, open)
    }

    /// Swaps the map for one that differs from it only in the box between two opposite corners, as
    /// after [`BakedLevel::rebake`](crate::BakedLevel::rebake). The obstacles carry over.
    ///
    /// It must be flat, a level or an airspace as the old one is, and have as many links.
    pub fn replace_map(
        &mut self,
        map: Map,
        corner: impl Into<[f32; 2]>,
        opposite: impl Into<[f32; 2]>,
    ) -> Result<()> {
        self.state.replace_map(map, [corner.into(), opposite.into()])
    }

    /// A handle by which other threads send commands.
    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// Advances the world by [`Self::dt`]. A panic in the host's code, on whichever thread, gives [`ErrorKind::Panicked`].
    pub fn step(&mut self) -> Result<&StepReport> {
        self.check_is_sound()?;
        self.step_with(self.runtime.mailbox.take_waiting())?;
        Ok(&self.runtime.report)
    }

    pub(crate) fn step_with(&mut self, commands: Vec<Command>) -> Result<()> {
        self.check_is_sound()?;
        let (number, runtime) = (self.tick() + 1, &mut self.runtime);
        let step = |state: &mut State, commands| {
            catch_panic(number, || tick::step(state, runtime, commands))
        };
        // A recording calls the host too, to save its components.
        let done = catch_panic(number, || self.state.step(commands, step)).flatten();
        self.failure = done.clone().err().filter(|error| error.kind() == ErrorKind::Panicked);
        done
    }

    pub(crate) fn check_is_sound(&self) -> Result<()> {
        if self.failure.is_none() && self.state.is_halting {
            return Err(panicked("a leaf has panicked as it was halted"));
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// What happened in the last step. The next step replaces it.
    pub fn events(&self) -> &[Event] {
        &self.runtime.events
    }

    /// The report of the last step.
    pub fn report(&self) -> &StepReport {
        &self.runtime.report
    }

    /// The number of threads that work on a step.
    pub fn threads(&self) -> usize {
        self.runtime.scheduler.workers()
    }

    /// The instruction set in use; never [`Simd::Auto`].
    pub fn simd(&self) -> Simd {
        self.simd
    }

    /// Frees the memory that only makes steps fast. The next step is slower, and no result changes.
    pub fn release_scratch(&mut self) {
        self.runtime.scratch = Default::default();
        self.runtime.scheduler.release_scratch();
        self.state.unlogged().release_scratch();
    }

    /// Records every stage and chunk from now on, at 64 bytes or less each, until
    /// [`Self::finish_trace`].
    pub fn start_trace(&mut self) {
        self.runtime.scheduler.start_trace();
    }

    /// Ends the recording and writes it as a Chrome trace, which Perfetto opens.
    pub fn finish_trace(&mut self, out: impl Write) -> Result<()> {
        let trace = self.runtime.scheduler.trace();
        let trace = trace
            .ok_or_else(|| Error::invalid("no trace is being recorded; call start_trace first"))?;
        trace.write_json(out).map_err(|cause| {
            Error::new(ErrorKind::Io, format!("cannot write the trace: {cause}"))
        })?;
        self.runtime.scheduler.end_trace();
        Ok(())
    }
}

fn panicked(cause: &str) -> Error {
    Error::new(ErrorKind::Panicked, format!("{cause}; restore a snapshot or load a save to go on"))
}

/// Does some of the step with that `number`.
fn catch_panic<T>(number: u64, work: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|cause| {
        let text = cause.downcast_ref::<String>().map(String::as_str);
        let text = text.or(cause.downcast_ref::<&str>().copied()).unwrap_or("without a message");
        panicked(&format!("step {number} broke off with a panic ({text})"))
    })
}

const _: () = {
    const fn is_send<T: Send>() {}
    is_send::<Simulation>();
    is_send::<crate::Snapshot>();
};

impl fmt::Debug for Simulation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("Simulation");
        fields
            .field("tick", &self.tick())
            .field("agents", &self.agent_count())
            .finish_non_exhaustive()
    }
}
