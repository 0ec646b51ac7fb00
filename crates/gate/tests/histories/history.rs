//! One history: commands run as processes while events happen, and each reply goes to the oracle
//! and then to the operator.

use std::{path::PathBuf, sync::Arc, time::Duration};

use avalanche_ai_types::TaskId;
use fastrand::Rng;
use tokio::task::JoinSet;

use crate::{
    chain::Call,
    commands::{Command, Listed, Reply, Report, Status, Verb},
    events::Events,
    operator::Operator,
    oracle::{Export, Facts, Oracle, Verdict},
    process::{Point, Process},
    product::Home,
    story::Story,
    world::{ACCOUNT, Lane, World},
};

/// How often the operator goes over the unfinished tasks at the end, before one counts as stuck.
const MAX_ROUNDS: usize = 16;

/// No process is suspended here, so a command takes this long only in a deadlock.
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

/// A process's lane and command, with its reply or else the point at which it died.
type Exit = (Lane, Command, Result<Reply, Point>);

pub(crate) struct History {
    pub random: Rng,
    pub world: World,
    pub home: Home,
    pub operator: Operator,
    pub oracle: Oracle,
    pub story: Story,
    pub backup: Option<PathBuf>,
    /// One process in so many is likely to crash. None if none does.
    pub crash_odds: Option<u8>,
    processes: Vec<Arc<Process>>,
    exits: JoinSet<Exit>,
}

/// Plays the history of `seed`.
pub(crate) fn play(seed: u64) -> (Story, Verdict) {
    // The product draws its pauses between retries from this thread's generator.
    fastrand::seed(seed);
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_time().start_paused(true).build().unwrap().block_on(async {
        let mut history = History::new(Rng::with_seed(seed)).await;
        let verdict = Box::pin(history.play()).await;
        verdict.iter().for_each(|()| history.story.count("history"));
        if let Err(broken) = &verdict {
            history.tell(format!("BROKEN: {broken}"));
        }
        (history.story, verdict)
    })
}

impl History {
    async fn new(mut random: Rng) -> Self {
        let (world, daily_cap) = (World::new(random.fork()), random.choice([8, 14, 1000]).unwrap());
        let (mut oracle, mut story) = (Oracle::default(), Story::default());
        oracle.daily_cap = daily_cap;
        story.tell(world.now(), format!("policy caps a day at {daily_cap} AVAX"));
        Self {
            home: Home::new(world.clone(), daily_cap).await,
            crash_odds: random.choice([None, Some(5), Some(2)]).unwrap(),
            operator: Operator::default(),
            backup: None,
            processes: Vec::new(),
            exits: JoinSet::new(),
            random,
            world,
            oracle,
            story,
        }
    }

    async fn play(&mut self) -> Verdict {
        let mut events = Events::choose(&mut self.random);
        while events.happen(self).await? {}
        self.finish_processes().await?;
        crate::events::calm(self);
        self.finish_tasks().await?;
        let outbox = self.run(Command::ListOutbox).await?;
        match outbox {
            Some(Reply::Outbox(all)) if !all.iter().any(Listed::is_in_flight) => Ok(()),
            _ => Err("stuck: the outbox does not empty".to_owned()),
        }
    }

    /// With all faults gone, the operator must be able to bring every task to an end.
    async fn finish_tasks(&mut self) -> Verdict {
        let mut retried = 0;
        for round in 1..=MAX_ROUNDS {
            // Each order that is not paid gets one more try, once its other tasks have ended.
            while self.operator.waiting().is_empty() && retried < self.operator.orders.len() {
                let last = retried..self.operator.orders.len();
                for order in last.filter(|it| !self.operator.is_done(*it)).collect::<Vec<_>>() {
                    if let Some(command) = self.operator.retry(order, &mut self.random) {
                        self.run(command).await?;
                    }
                }
                retried = self.operator.orders.len();
            }
            if self.operator.waiting().is_empty() {
                return Ok(());
            }
            for task in self.operator.waiting() {
                let command = self.operator.attend(task);
                self.run(command).await?;
            }
            // The manual says that a gap in the nonces ends with the account's next transaction.
            if round % 2 == 0
                && self.operator.tasks.iter().any(|it| matches!(it.status, Some(Status::Running)))
                && self.has_gap()
            {
                self.use_nonce_elsewhere();
            }
        }
        Err(format!("stuck: {} never ends", self.operator.waiting()[0]))
    }

    /// Whether something was signed for the account's next nonce or a later one.
    fn has_gap(&self) -> bool {
        let state = self.world.state();
        let mut signed = state.signings.iter().flat_map(|it| &it.transactions);
        signed.any(|tx| tx.nonce >= state.chain.head().next_nonce)
    }

    pub(crate) fn use_nonce_elsewhere(&mut self) {
        let call = Call { to: ACCOUNT, ..Call::default() };
        let hash = self.world.state().chain.send_elsewhere(vec![call], self.world.now())[0];
        self.tell(format!("another wallet uses the next nonce for {hash}"));
    }

    pub(crate) fn tell(&mut self, line: impl ToString) {
        self.story.tell(self.world.now(), line);
    }

    pub(crate) fn has_room(&self) -> bool {
        self.processes.len() < Lane::of_processes().count()
    }

    /// Starts a command in a process of its own.
    pub(crate) fn launch(&mut self, command: Command, is_server: bool) {
        if let Command::Task(id, _, verb) = command {
            let task = self.operator.task_mut(id);
            task.is_busy = true;
            if let (Verb::Approve(id), Some(Status::Parked(request))) = (verb, &task.status) {
                self.oracle.approved.insert(id, request.calls.clone());
            }
        }
        if !self.processes.is_empty() {
            self.story.count("processes overlap");
        }
        self.tell(format!("> {command}{}", if is_server { " (on a server)" } else { "" }));
        let is_free = |lane: &Lane| self.processes.iter().all(|it| it.lane != *lane);
        let lane = Lane::of_processes().find(is_free).unwrap();
        let is_fragile = self.crash_odds.is_some_and(|odds| self.random.u8(..odds) == 0);
        let (world, time) = (self.world.clone(), self.home.time.clone());
        time.set(world.now());
        let process = Arc::new(Process::new(world, time, lane, self.random.u64(..), is_fragile));
        let waits = self.crash_odds.is_none() || self.random.bool();
        let session =
            self.home.session(process.clone(), Duration::from_millis(if waits { 100 } else { 0 }));
        self.processes.push(process.clone());
        self.exits.spawn(async move {
            let reply = process.run(Box::pin(session.run(command.clone(), is_server))).await;
            (lane, command, reply)
        });
    }

    /// Runs a command alone. None if it crashed.
    pub(crate) async fn run(&mut self, command: Command) -> Result<Option<Reply>, String> {
        self.finish_processes().await?;
        self.launch(command, false);
        let exit = self.exits.join_next().await.unwrap().unwrap();
        let reply = self.reap(exit).await?;
        self.pass(Duration::ZERO).await.map(|()| reply)
    }

    /// Lets time go by, and the processes with it.
    pub(crate) async fn pass(&mut self, pause: Duration) -> Verdict {
        let (world, end) = (self.world.clone(), self.world.now() + pause);
        loop {
            tokio::select! {
                biased;
                Some(exit) = self.exits.join_next() => drop(self.reap(exit.unwrap()).await?),
                () = world.wait(Lane::OWN, end.saturating_sub(world.now())) => break,
            }
        }
        self.oracle.check_state(Facts { world: &world.state(), operator: &self.operator })
    }

    pub(crate) async fn finish_processes(&mut self) -> Verdict {
        while let Some(exit) = self.exits.join_next().await {
            self.reap(exit.unwrap()).await?;
        }
        self.pass(Duration::ZERO).await
    }

    /// Kills every process, and goes back to a backup of the database.
    pub(crate) async fn restore(&mut self, backup: PathBuf) -> Verdict {
        for process in self.processes.clone() {
            process.kill(Point::AtRead);
            let exit = self.exits.join_next().await.unwrap().unwrap();
            self.reap(exit).await?;
        }
        self.home.restore(backup).await;
        self.oracle.exports.iter_mut().for_each(|it| it.is_restored = true);
        // Until one command has caught up with the signer, another could miss a task.
        while self.run(Command::ListOutbox).await?.is_none() {}
        let mut unfinished = Vec::new();
        for task in &self.operator.tasks {
            unfinished.extend(self.home.show(task.id).await.is_none().then_some(task.id));
        }
        self.operator.note_restore(&unfinished);
        Ok(())
    }

    async fn reap(&mut self, (lane, command, reply): Exit) -> Result<Option<Reply>, String> {
        let process =
            self.processes.remove(self.processes.iter().position(|it| it.lane == lane).unwrap());
        if self.world.now() - process.start >= LOCK_TIMEOUT {
            return Err(format!("stuck: `{command}` waited for a lock that nobody would free"));
        }
        let task = if let Command::Task(id, ..) = command { Some(id) } else { None };
        if let Some(task) = task.map(|id| self.operator.task_mut(id)) {
            task.is_busy = false;
            if !task.is_reopened && !matches!(reply, Ok(Reply::Task(_))) {
                task.status = None;
            }
        }
        let reply = match reply {
            Ok(reply) => reply,
            Err(point) => {
                self.tell(format!("< {command}: the process dies at {point:?}"));
                self.story.count(format!("crash {point:?}"));
                let last = self.world.state().signings.last().map(|it| (it.task, it.time));
                let has_just_signed = last.is_some_and(|(signer, time)| {
                    Some(signer) == task && self.world.now() < time + Duration::from_millis(10)
                });
                if has_just_signed && point == Point::BeforeCommit {
                    self.story.count("crash between signing and its commit");
                }
                // The operator looks whether the task had ended, before doing anything about it.
                let Some(task) = task else { return Ok(None) };
                let Some(report) = self.home.show(task).await else { return Ok(None) };
                Reply::Task(report)
            }
        };
        self.tell(format!("< {}: {reply}", task.map_or(command.to_string(), |it| it.to_string())));
        self.judge(&command, &reply).map(|()| Some(reply))
    }

    fn judge(&mut self, command: &Command, reply: &Reply) -> Verdict {
        let world = self.world.clone();
        let state = world.state();
        let facts = Facts { world: &state, operator: &self.operator };
        crate::census::count(&mut self.story, facts, command, reply);
        match (command, reply) {
            (Command::Task(id, ..), Reply::Task(report)) => {
                self.oracle.check_report(facts, *id, report)?;
                self.note_export(*id, report);
                self.operator.read(*id, report);
            }
            (Command::Withdraw(id), Reply::Accepted) => self.oracle.withdrawn.push(*id),
            (Command::Revoke(id), Reply::Accepted) => {
                let (_, revoked) = self.oracle.grants.iter_mut().find(|it| it.0.id == *id).unwrap();
                revoked.get_or_insert(world.now());
            }
            (
                Command::Reconcile(task, hashes),
                Reply::Reconciled { is_verified, is_settled, .. },
            ) => {
                self.oracle.check_reconciled(
                    facts,
                    (*task, hashes),
                    (*is_verified, *is_settled),
                )?;
            }
            (_, Reply::Outbox(all)) => all.iter().try_for_each(|it| facts.check_listed(it))?,
            _ => {}
        }
        Ok(())
    }

    fn note_export(&mut self, task: TaskId, report: &Report) {
        let order = self.operator.task(task).order;
        if matches!(report.status, Status::Exported) && !self.operator.is_done(order) {
            let start = self.operator.orders[order].since;
            let (counted, hashes) = ((start, self.world.now()), Vec::new());
            let export = Export { task, counted, hashes, is_restored: false, is_settled: false };
            self.oracle.exports.push(export);
        }
    }
}
