//! The time, as a value that is passed in.

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use avalanche_ai_types::{Period, Timestamp};

/// Where the write path reads the time. The default is the system's clock.
///
/// Expiry, rolling caps and retries all depend on hours or days going by, so a test needs a clock
/// that it can move. Clones show the same time.
#[derive(Clone, Debug, Default)]
pub struct Clock(Option<Arc<AtomicI64>>);

impl Clock {
    /// The present.
    pub fn now(&self) -> Timestamp {
        let read = |millis: &AtomicI64| Timestamp::from_millis(millis.load(Ordering::SeqCst));
        self.0.as_deref().map_or_else(Timestamp::now, read)
    }
}

/// Moves a [`Clock`] that otherwise stands still.
#[derive(Clone, Debug)]
pub struct ManualClock(Arc<AtomicI64>);

impl ManualClock {
    /// One that shows `time` until it is moved.
    pub fn at(time: Timestamp) -> Self {
        Self(Arc::new(time.millis().into()))
    }

    /// The clock that it moves.
    pub fn clock(&self) -> Clock {
        Clock(Some(Arc::clone(&self.0)))
    }

    /// Sets the time, forwards or backwards.
    pub fn set(&self, time: Timestamp) {
        self.0.store(time.millis(), Ordering::SeqCst);
    }

    /// Lets `period` go by.
    pub fn advance(&self, period: Period) {
        self.set(self.clock().now().plus(period));
    }
}
