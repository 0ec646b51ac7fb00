//! `kill -9` at seeded moments.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Command},
    thread,
};

use avalanche_ai_testkit::{Postgres, Ran, Served, World};
use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{
    Context, dice,
    life::{Life, Moment, Sign, Watch},
    rig::{Job, Rig},
    sized,
    tally::Tally,
};
use crate::paying::{PAYER, approval};

/// The process that is killed.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Victim {
    /// The command that makes the database and the ledger's key.
    FirstUse,
    /// The command that asks for a job.
    Asking(Job),
    /// `approvals approve`, which starts a signer of its own.
    Approving(Job),
    /// `tasks resume` of an approved transfer.
    Resuming,
    /// The unlocked signer, while it is asked to sign.
    Signer,
    /// `serve`, in a payment. Another server must finish it unasked.
    Server,
}

const VICTIMS: [(&str, Victim); 10] = [
    ("first use of a home", Victim::FirstUse),
    ("call balance_get", Victim::Asking(Job::Balance)),
    ("call transfer", Victim::Asking(Job::Transfer)),
    ("approvals approve, transfer", Victim::Approving(Job::Transfer)),
    ("approvals approve, batch_pay", Victim::Approving(Job::Batch)),
    ("tasks resume", Victim::Resuming),
    ("run, a question", Victim::Asking(Job::Question)),
    ("run, a payment", Victim::Asking(Job::Errand)),
    ("serve, a payment", Victim::Server),
    ("the signer", Victim::Signer),
];

// How far a victim had got, by what it left in the ledger, the signer's journal and the chain.
const NO_RECORD: &str = "1 no record";
const MID_TASK: &str = "2 mid-task";
const SIGNED: &str = "3 signed";
const STORED: &str = "4 stored";
const SENT: &str = "5 sent";
const LAST_RECORD: &str = "6 last record";
/// It had done its work before the signal came. This is no kill, and another is drawn.
const MISSED: &str = "finished (not counted)";

#[test]
fn on_sqlite() {
    kill_all("SQLite", None);
}

#[test]
fn on_postgres() {
    kill_all("PostgreSQL", Some(Postgres::trusting()));
}

fn kill_all(store: &str, postgres: Option<Postgres>) {
    let (rounds, kills_each) = sized((1, 1), (5, 10));
    let (mut rig, mut tally) = (Rig::start(World::default(), postgres), Tally::default());
    for round in 0..rounds {
        for (name, victim) in VICTIMS {
            let dice = &mut dice(&format!("{store} {round} {name}"));
            rig.set_signer(victim);
            let (life, _) = rig.trial(victim, Moment::NEVER, dice);
            let (mut kills, mut misses) = (0, 0);
            while kills < kills_each {
                let moment = match victim {
                    Victim::Signer => life.while_signing(dice),
                    _ => life.any_moment(dice),
                };
                let _context = Context(format!("{store}, {name}, {moment:?}"));
                let (_, phase) = rig.trial(victim, moment, dice);
                tally.count(name, phase);
                *(if phase == MISSED { &mut misses } else { &mut kills }) += 1;
                assert!(misses < 50 * (kills + 1), "the kills come too late");
            }
        }
        rig.audit();
        eprintln!("{store}: round {} of {rounds} is audited", round + 1);
    }
    tally.print(&format!("{} kills on {store}", rounds * kills_each * VICTIMS.len()));
    for phase in sized(&[][..], &[NO_RECORD, MID_TASK, SIGNED, STORED, SENT, LAST_RECORD]) {
        assert!(tally.total(phase) >= 5, "too few kills fell in the phase {phase:?}");
    }
}

impl Rig {
    /// Kills a victim, recovers, and judges. Gives the victim's life and the phase in which it died.
    fn trial(&mut self, victim: Victim, moment: Moment, dice: &mut Rng) -> (Life, &'static str) {
        let job = match victim {
            Victim::FirstUse => return self.first_use(moment),
            Victim::Asking(job) | Victim::Approving(job) => job,
            Victim::Resuming | Victim::Signer => Job::Transfer,
            Victim::Server => Job::Errand,
        };
        let order = self.order(job);
        let mut parked = match victim {
            Victim::Asking(_) | Victim::Server => None,
            _ => Some(self.cli(&order.command()).exits(4)),
        };
        if let (Victim::Resuming, Some(task)) = (victim, &mut parked) {
            *task = self.cli(&["approvals", "approve", approval(task), "--no-resume"]);
        }
        let args = match (victim, &parked) {
            (Victim::Resuming, Some(task)) => vec!["tasks", "resume", task.id()],
            (_, Some(task)) => vec!["approvals", "approve", approval(task)],
            (_, None) => order.command(),
        };

        let (journal, sent) = (self.signers_journal(), self.sent());
        let (life, was_killed, mut task) = match victim {
            Victim::Server => self.kill_server(args[1], moment),
            _ => self.kill_in_command(&args, victim, moment, parked.as_ref().map(Ran::id)),
        };
        let is_stored = task.as_ref().is_some_and(|it| it.json["transactions"][0].is_object());
        assert!(is_stored || self.sent() == sent, "a transaction was sent before it was stored");
        let phase = match &task {
            _ if !was_killed => MISSED,
            None => NO_RECORD,
            Some(task) if parked.as_ref().is_some_and(|it| it.json == task.json) => NO_RECORD,
            Some(task) if !task.json["receipt"].is_null() => LAST_RECORD,
            Some(task) if parked.is_none() && task.json["status"] != "running" => LAST_RECORD,
            _ if self.sent() > sent => SENT,
            _ if is_stored => STORED,
            _ => MID_TASK,
        };
        let is_signed = was_killed && !is_stored && self.signers_journal() != journal;

        let (is_overtaken, is_run_again) = (dice.u8(..4) == 0, dice.bool());
        if victim == Victim::Server {
            task = task.map(|task| self.await_takeover(task.id()));
        } else if is_overtaken && parked.is_some() {
            self.pay_another();
        }
        match task {
            Some(task) if job == Job::Batch && is_run_again && task.json["receipt"].is_null() => {
                self.see_through(&order, None);
                self.finish(task);
            }
            task => self.see_through(&order, task),
        }
        self.assert_paid_once();
        (life, if is_signed { SIGNED } else { phase })
    }

    fn kill_in_command(
        &mut self,
        args: &[&str],
        victim: Victim,
        moment: Moment,
        parked: Option<&str>,
    ) -> (Life, bool, Option<Ran>) {
        let signer = (victim == Victim::Signer).then(|| {
            self.set_signer(victim);
            Pid::from_raw(self.world.signer_process(PAYER)).unwrap()
        });
        let kill = |child: &mut Child| match signer {
            Some(signer) => kill_process(signer, Signal::KILL).unwrap(),
            None => child.kill().unwrap(),
        };
        let (life, ran) = run_until(&self.watch, self.world.command(args), moment, kill);
        // A signer that died before it answered leaves the task parked.
        let was_killed = ran.code == signer.map(|_| 4);
        assert!(was_killed || matches!(ran.code, Some(0 | 4)), "{ran:#?}");
        (life, was_killed, self.left_by(&ran, parked))
    }

    fn kill_server(&mut self, objective: &str, moment: Moment) -> (Life, bool, Option<Ran>) {
        let server = Served::start(&self.world);
        let start = self.watch.begin();
        let accepted = server.post("tasks", json!({ "objective": objective })).status(202);
        let id = accepted.text("/id");
        if moment == Moment::NEVER {
            server.until(&format!("tasks/{id}"), "/status", "completed");
            self.watch.witness.saw(Sign::End);
        }
        let life = self.watch.until(start, moment);
        drop(server);
        let task = self.newest(Some(id));
        (life, task.as_ref().is_some_and(|it| it.json["receipt"].is_null()), task)
    }

    fn await_takeover(&mut self, id: &str) -> Ran {
        Served::start(&self.world).until(&format!("tasks/{id}"), "/receipt/id", id);
        self.await_database();
        self.cli(&["tasks", "show", id])
    }

    fn first_use(&self, moment: Moment) -> (Life, &'static str) {
        let mut world = World::default();
        if let Some(postgres) = &self.postgres {
            postgres.sql("DROP DATABASE IF EXISTS team_new WITH (FORCE)");
            postgres.sql("CREATE DATABASE team_new OWNER team");
            world = world.configure(&format!("store.url = '{}_new'", postgres.url()));
        }
        let args = ["call", "calculate", "expression=1+1"];
        let kill = |child: &mut Child| child.kill().unwrap();
        let (life, ran) = run_until(&self.watch, world.command(&args), moment, kill);
        world.cli(&args).ok();
        world.cli(&["evidence", "verify"]).ok();
        let listed = world.cli(&["tasks", "list"]).ok();
        let phase = match listed.each("/tasks", "status")[..] {
            ["completed", "completed"] if ran.code == Some(0) => MISSED,
            ["completed", "completed"] => LAST_RECORD,
            ["completed"] if ran.code.is_none() && !ran.stderr.contains("receipt") => NO_RECORD,
            _ => panic!("{ran:#?} left {}", listed.stdout),
        };
        (life, phase)
    }

    /// Starts the signer for the victims that need it running, and stops it for the others.
    fn set_signer(&self, victim: Victim) {
        let args: &[&str] = match victim {
            Victim::Asking(Job::Errand) | Victim::Server | Victim::Signer => {
                &["signer", "unlock", "--for", "1h"]
            }
            Victim::FirstUse => &["signer", "lock"],
            _ => return,
        };
        self.world.cli(args).ok();
    }

    /// The first line, which changes as the signer commits to a nonce.
    fn signers_journal(&self) -> String {
        let path = self.world.home().join(format!("data/signer/accounts/{PAYER}/journal"));
        BufReader::new(fs::File::open(path).unwrap()).lines().next().unwrap().unwrap()
    }
}

/// Runs a command with `--json` and its stages, calls `kill` at `moment`, and gives all that it had printed.
fn run_until(
    watch: &Watch,
    mut command: Command,
    moment: Moment,
    kill: impl FnOnce(&mut Child),
) -> (Life, Ran) {
    let start = watch.begin();
    let mut child = command.args(["--json", "--verbose"]).spawn().unwrap();
    let (stderr, witness) = (BufReader::new(child.stderr.take().unwrap()), watch.witness.clone());
    let progress = thread::spawn(move || {
        let lines = stderr.lines().map_while(Result::ok).inspect(|line| {
            let is_executing = line.trim().starts_with("execution");
            witness.saw(if is_executing { Sign::Executing } else { Sign::Step });
        });
        let lines: Vec<_> = lines.collect();
        witness.saw(Sign::End);
        lines.join("\n")
    });
    let life = watch.until(start, moment);
    kill(&mut child);
    let ran = Ran::from(child.wait_with_output().unwrap());
    (life, Ran { stderr: progress.join().unwrap(), ..ran })
}
