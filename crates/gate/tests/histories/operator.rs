//! An operator who cannot see the chain, believes what the product says, and follows the manual.
//!
//! They retry whenever docs/writes.md says that it is safe, and pay again what they are told is not
//! paid. So a wrong "not paid" becomes a double payment, which the oracle finds.

use std::time::Duration;

use alloy_primitives::B256;
use avalanche_ai_types::TaskId;
use fastrand::Rng;

use crate::{
    chain::{PAYEES, Payment, SHOP},
    commands::{Arguments, Command, Form, Listed, Purpose, Report, Request, Status, Verb},
    world::HOUR,
};

/// How many tasks the operator starts for one order before giving it up.
const MAX_TRIES: usize = 4;

/// Payments that the operator wants made exactly once.
pub(crate) struct Order {
    /// Those of its next try.
    pub arguments: Arguments,
    /// Whether a later order has the same transfer, or has overwritten its file.
    is_outdated: bool,
    /// Whether the database was restored since, and so may not know that it was reported as paid.
    is_restored: bool,
    /// Whether an earlier order has the same transfer or the same file.
    has_forerunner: bool,
    /// Whether a row was added to its file after some were sent.
    is_corrected: bool,
    /// The task that was last seen to have signed for it.
    sender: Option<TaskId>,
    /// When its first task was started.
    pub since: Duration,
}

/// What the operator knows of a task.
pub(crate) struct Task {
    pub id: TaskId,
    pub order: usize,
    pub purpose: Purpose,
    /// None if no command has said, since it crashed or the database was restored.
    pub status: Option<Status>,
    /// Whether a process has it, and so no other can.
    pub is_busy: bool,
    pub is_sender: bool,
    pub transactions: Vec<Listed>,
    /// Whether it had ended, and a restored database has it unfinished.
    pub is_reopened: bool,
    /// Whether the operator has tried to withdraw its request, and not looked at it since.
    is_withdrawn: bool,
    /// Whether the operator means to cancel it.
    is_unwanted: bool,
}

#[derive(Default)]
pub(crate) struct Operator {
    pub orders: Vec<Order>,
    pub tasks: Vec<Task>,
}

impl Task {
    pub(crate) fn pays(&self) -> bool {
        matches!(self.purpose, Purpose::Pay(_))
    }

    pub(crate) fn rows(&self) -> &[Payment] {
        if let Purpose::Pay(arguments) = &self.purpose { &arguments.rows } else { &[] }
    }

    pub(crate) fn has_ended(&self) -> bool {
        !self.is_reopened
            && !matches!(self.status, None | Some(Status::Parked(_) | Status::Running))
    }

    /// Whether it is said to have paid nothing, now or later.
    fn has_paid_nothing(&self) -> bool {
        let is_lost = |it: &Listed| ["dropped", "replaced", "reverted"].contains(&it.state);
        match &self.status {
            _ if !self.has_ended() => false,
            Some(Status::Failed(_)) if self.transactions.is_empty() => true,
            // Of several, one that was replaced may have been paid by its speed-up.
            Some(Status::Failed(code)) if self.transactions.len() == 1 => code != "tx-untraceable",
            Some(Status::Failed(_)) => {
                self.transactions.iter().all(|it| is_lost(it) && it.state != "replaced")
            }
            status => matches!(status, Some(Status::Gone)),
        }
    }

    fn command(&self, verb: Verb) -> Command {
        Command::Task(self.id, self.purpose.clone(), verb)
    }
}

/// Whether the product takes a call with the one's arguments for a retry of the other.
fn is_same_subject(one: &Arguments, other: &Arguments) -> bool {
    match (&one.form, &other.form) {
        (Form::Transfer, Form::Transfer) => one.rows == other.rows,
        (Form::File { name, .. }, Form::File { name: other, .. }) => name == other,
        _ => false,
    }
}

fn random_payment(random: &mut Rng) -> Payment {
    let to = random.choice(PAYEES).unwrap().1;
    Payment { to, amount: random.u64(1..=3), is_token: to != SHOP && random.u8(..6) == 0 }
}

impl Operator {
    pub(crate) fn task(&self, id: TaskId) -> &Task {
        self.tasks.iter().find(|it| it.id == id).unwrap()
    }

    pub(crate) fn task_mut(&mut self, id: TaskId) -> &mut Task {
        self.tasks.iter_mut().find(|it| it.id == id).unwrap()
    }

    /// The tasks that were started to pay an order, the first one first.
    pub(crate) fn tries(&self, order: usize) -> impl Iterator<Item = &Task> {
        self.tasks.iter().filter(move |it| it.order == order && it.pays())
    }

    pub(crate) fn is_done(&self, order: usize) -> bool {
        let rows = &self.orders[order].arguments.rows;
        let mut whole = self.tries(order).filter(|it| it.rows() == rows);
        whole.any(|it| matches!(it.status, Some(Status::Paid | Status::Exported)))
    }

    /// Makes up an order. Half have the rows of an earlier one, as salaries do.
    pub(crate) fn order(&mut self, form: Form, now: Duration, random: &mut Rng) -> Option<Command> {
        let earlier = random.choice(&self.orders).filter(|_| random.bool());
        let count = if form == Form::Transfer && random.u8(..4) > 0 { 1 } else { random.u8(2..=3) };
        let mut rows: Vec<_> = (0..count).map(|_| random_payment(random)).collect();
        if let Some(earlier) = earlier {
            let kept = if random.u8(..4) == 0 { 1 } else { usize::MAX };
            rows.truncate(if kept == 1 { rows.len() - 1 } else { 0 });
            rows.extend(earlier.arguments.rows.iter().take(kept));
        }
        let key = (random.u8(..4) == 0).then(|| format!("invoice-{}", self.tasks.len()));
        let mut arguments = Arguments { rows, form, key, again: false, continues: None };

        let is_same = |order: &usize| is_same_subject(&self.orders[*order].arguments, &arguments);
        let same: Vec<_> = (0..self.orders.len()).filter(is_same).collect();
        // Until a task has signed, nothing ties it to one of two orders that look the same.
        if same.iter().flat_map(|&it| self.tries(it)).any(|it| !it.has_ended() && !it.is_sender) {
            return None;
        }
        let has_forerunner = !same.is_empty();
        for order in same {
            let is_finished = self.is_done(order)
                && self.tries(order).all(Task::has_ended)
                && !self.orders[order].is_restored;
            let earlier = &mut self.orders[order];
            // A file that has changed is refused if there is doubt, so it needs no flag at first.
            let is_alike = earlier.arguments.form == arguments.form;
            arguments.again |= is_alike && !is_finished && arguments.key.is_none();
            earlier.is_outdated = true;
        }
        let purpose = Purpose::Pay(arguments.clone());
        self.orders.push(Order {
            arguments,
            is_outdated: false,
            is_restored: false,
            has_forerunner,
            is_corrected: false,
            sender: None,
            since: now,
        });
        Some(self.start(self.orders.len() - 1, purpose))
    }

    fn start(&mut self, order: usize, purpose: Purpose) -> Command {
        self.tasks.push(Task {
            id: TaskId::random().unwrap(),
            order,
            purpose,
            status: None,
            is_busy: false,
            is_sender: false,
            transactions: Vec::new(),
            is_reopened: false,
            is_withdrawn: false,
            is_unwanted: false,
        });
        self.tasks.last().unwrap().command(Verb::Start)
    }

    /// Asks for an order again, in a new task, if the manual has a safe way to.
    pub(crate) fn retry(&mut self, order: usize, random: &mut Rng) -> Option<Command> {
        let Order { arguments, is_outdated, is_corrected, sender, .. } = &self.orders[order];
        let (mut arguments, is_done) = (arguments.clone(), self.is_done(order));
        let all_ended = self.tries(order).all(Task::has_ended);
        let sender = *sender;
        let is_overwritten = *is_outdated && arguments.form != Form::Transfer;
        if self.tries(order).count() >= MAX_TRIES || (arguments.form == Form::Export && is_done) {
            return None;
        }
        match (&mut arguments.form, sender) {
            // With its key, the very same call is safe at any time.
            _ if arguments.key.is_some() && (is_done || !all_ended) && !is_overwritten => {}
            _ if is_done => return None,
            (Form::File { name, .. }, Some(_))
                if is_overwritten || *is_corrected || all_ended && random.bool() =>
            {
                if is_overwritten {
                    *name = format!("copy-{order}.csv");
                }
                (arguments.again, arguments.continues) = (false, sender);
            }
            _ if *is_outdated => return None,
            _ if self.tries(order).all(Task::has_paid_nothing) => {
                arguments.key = arguments.key.map(|_| format!("invoice-{}", self.tasks.len()));
            }
            _ if arguments.key.is_some() => return None,
            // The order has a run of its own, which the same call now joins or finishes.
            (_, Some(_)) => arguments.again = false,
            (Form::Export, None) => return None,
            (_, None) if arguments.again => return None,
            (_, None) => {}
        }
        self.orders[order].arguments = arguments.clone();
        Some(self.start(order, Purpose::Pay(arguments)))
    }

    /// Adds a forgotten row to a file that was paid within the last hours, and runs it again.
    pub(crate) fn correct(&mut self, now: Duration, random: &mut Rng) -> Option<Command> {
        let place = random.choice(0..self.orders.len())?;
        let all_ended = self.tries(place).all(Task::has_ended);
        let order = &mut self.orders[place];
        let is_recent = order.sender.is_some() && now < order.since + HOUR * 11;
        let Arguments { rows, form: Form::File { edition, .. }, key: None, again, continues } =
            &mut order.arguments
        else {
            return None;
        };
        if !all_ended || !is_recent || order.is_outdated || order.is_corrected {
            return None;
        }
        rows.push(random_payment(random));
        (*edition, *again, *continues, order.is_corrected) = (*edition + 100, false, None, true);
        let purpose = Purpose::Pay(order.arguments.clone());
        Some(self.start(place, purpose))
    }

    /// Speeds up or cancels a transaction that was last seen in flight.
    pub(crate) fn replace(
        &mut self,
        how: fn(B256) -> Purpose,
        random: &mut Rng,
    ) -> Option<Command> {
        let listed = self.tasks.iter().flat_map(|task| {
            task.transactions.iter().filter(|it| it.is_in_flight()).map(|it| (task.order, it.hash))
        });
        let (order, hash) = random.choice(listed.collect::<Vec<_>>())?;
        Some(self.start(order, how(hash)))
    }

    /// The unfinished tasks that no process has.
    pub(crate) fn waiting(&self) -> Vec<TaskId> {
        self.tasks.iter().filter(|it| !it.has_ended() && !it.is_busy).map(|it| it.id).collect()
    }

    /// Takes a task further: decides on its request, or resumes it.
    pub(crate) fn attend(&mut self, id: TaskId) -> Command {
        let task = self.task(id);
        match &task.status {
            _ if task.is_reopened || task.is_unwanted => task.command(Verb::Cancel),
            Some(Status::Parked(request)) if !request.is_approved && !task.is_withdrawn => {
                match self.is_wanted(task, request) {
                    true => task.command(Verb::Approve(request.id)),
                    false => self.withdraw(id).unwrap(),
                }
            }
            _ => task.command(Verb::Resume),
        }
    }

    pub(crate) fn withdraw(&mut self, id: TaskId) -> Option<Command> {
        let task = self.task_mut(id);
        let Some(Status::Parked(request)) = &task.status else { return None };
        task.is_withdrawn = true;
        Some(Command::Withdraw(request.id))
    }

    pub(crate) fn cancel(&self, id: TaskId) -> Command {
        self.task(id).command(Verb::Cancel)
    }

    /// Reads an approval screen. A warning that does not fit the order is reason to deny.
    fn is_wanted(&self, task: &Task, request: &Request) -> bool {
        if !task.pays() {
            return true;
        }
        let rivals =
            || self.tries(task.order).filter(|it| it.id != task.id && !it.has_paid_nothing());
        let fits = |(code, message): &(String, String)| match code.as_str() {
            "repeat" => rivals().next().is_none() || message.contains("pays it once"),
            "partly-paid" => self.tries(task.order).any(|it| message.contains(&it.id.to_string())),
            _ => true,
        };
        // A screen cannot warn of what was asked for after it. Files and keys need no warning.
        let Arguments { form, key, .. } = &self.orders[task.order].arguments;
        let mut later = self.tries(task.order).skip_while(|it| it.id != task.id).skip(1);
        let is_stale =
            *form == Form::Transfer && key.is_none() && !later.all(Task::has_paid_nothing);
        request.warnings.iter().all(fits) && !is_stale && !self.is_done(task.order)
    }

    pub(crate) fn read(&mut self, id: TaskId, report: &Report) {
        let order = self.task(id).order;
        // The product asks whether this is a new batch, and it is one if no task of it is named.
        let question = match &report.status {
            Status::Failed(code) if ["unfinished-run", "revised-file"].contains(&code.as_str()) => {
                Some(&report.text)
            }
            Status::Parked(it) => {
                it.warnings.iter().find(|it| it.0 == "partly-paid").map(|it| &it.1)
            }
            _ => None,
        };
        let is_own = |text: &String| self.tries(order).any(|it| text.contains(&it.id.to_string()));
        if question.is_some_and(|text| !is_own(text)) && self.orders[order].sender.is_none() {
            self.orders[order].arguments.again = true;
        }

        if report.is_sender && self.task(id).pays() && !self.task(id).is_sender {
            self.orders[order].sender = Some(id);
        }
        let task = self.task_mut(id);
        let is_open = matches!(report.status, Status::Parked(_) | Status::Running);
        (task.is_withdrawn, task.is_unwanted) = (false, false);
        task.is_sender |= report.is_sender;
        if task.is_reopened {
            task.is_reopened = is_open && report.is_sender;
        } else {
            (task.status, task.transactions) =
                (Some(report.status.clone()), report.transactions.clone());
        }
    }

    /// After a restore, the operator still knows how tasks have ended, and cancels those that the
    /// database has unfinished.
    pub(crate) fn note_restore(&mut self, unfinished: &[TaskId]) {
        for (place, order) in self.orders.iter_mut().enumerate() {
            order.is_restored = true;
            // The earlier order may be unfinished again, and a plain call would pass for its retry.
            if order.has_forerunner && order.arguments.key.is_none() {
                order.arguments.again = true;
                self.tasks
                    .iter_mut()
                    .filter(|it| it.order == place)
                    .for_each(|it| it.is_unwanted = true);
            }
        }
        for task in self.tasks.iter_mut().filter(|it| unfinished.contains(&it.id)) {
            match task.has_ended() || task.is_reopened {
                true => task.is_reopened = true,
                false => task.status = None,
            }
        }
    }
}
