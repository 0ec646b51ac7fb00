//! Moments in the life of a process, measured from what it is seen to do.
//!
//! A moment is so many signs of life and then a pause. Unlike a time since the start, it falls in
//! the same step on a busy machine as on an idle one.

use std::{
    sync::mpsc::{self, Receiver, Sender},
    time::{Duration, Instant},
};

use fastrand::Rng;

/// Long enough for a loaded machine. Only a failing test waits for it.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    /// A request to the node or the model, or a line of progress.
    Step,
    /// The line that says that signed bytes are stored.
    Executing,
    End,
}

#[derive(Clone)]
pub(super) struct Witness(Sender<(Sign, Instant)>);

impl Witness {
    pub(super) fn saw(&self, sign: Sign) {
        self.0.send((sign, Instant::now())).ok();
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Moment {
    signs: usize,
    pause: Duration,
}

impl Moment {
    pub(super) const NEVER: Self = Self { signs: usize::MAX, pause: Duration::ZERO };
}

pub(super) struct Watch {
    pub(super) witness: Witness,
    signs: Receiver<(Sign, Instant)>,
}

impl Watch {
    pub(super) fn new() -> Self {
        let (sender, signs) = mpsc::channel();
        Self { witness: Witness(sender), signs }
    }

    /// Forgets the signs of earlier processes.
    pub(super) fn begin(&self) -> Instant {
        self.signs.try_iter().for_each(drop);
        Instant::now()
    }

    /// Returns at `moment`, or at the end, with the life so far.
    pub(super) fn until(&self, mut last: Instant, moment: Moment) -> Life {
        let mut steps = Vec::new();
        while steps.len() < moment.signs {
            let (sign, time) = self.signs.recv_timeout(PATIENCE).expect("the process hangs");
            steps.push((time.saturating_duration_since(last), sign));
            if sign == Sign::End {
                return Life(steps);
            }
            last = time;
        }
        self.signs.recv_timeout(moment.pause.saturating_sub(last.elapsed())).ok();
        Life(steps)
    }
}

/// How long each step took, and the sign that ended it.
pub(super) struct Life(Vec<(Duration, Sign)>);

impl Life {
    /// Half are even over time, and half over steps, or the short ones would hardly be hit.
    pub(super) fn any_moment(&self, dice: &mut Rng) -> Moment {
        let (by_time, share) = (dice.bool(), dice.f64());
        let weight = |length: Duration| if by_time { length } else { Duration::from_secs(1) };
        let mut left = self.0.iter().map(|it| weight(it.0)).sum::<Duration>().mul_f64(share);
        let step = self
            .0
            .iter()
            .position(|it| left.checked_sub(weight(it.0)).map(|rest| left = rest).is_none());
        self.within(step.unwrap_or_default(), dice)
    }

    /// In the step during which the signer works.
    pub(super) fn while_signing(&self, dice: &mut Rng) -> Moment {
        self.within(self.0.iter().position(|it| it.1 == Sign::Executing).unwrap(), dice)
    }

    fn within(&self, step: usize, dice: &mut Rng) -> Moment {
        Moment { signs: step, pause: self.0[step].0.mul_f64(dice.f64()) }
    }
}
